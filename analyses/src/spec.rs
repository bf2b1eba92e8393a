//! What a job is to compute.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::bytes::{decode, encode, pack};
use crate::input::Input;
use crate::table::{PROBLEMS, Table};
use crate::task::{Analysis, Task};
use crate::{Error, Result, changes};

/// An analysis, with the options that are its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "analysis", content = "options")]
pub enum Options {
    Changes(changes::Options),
}

impl Options {
    pub fn analysis(&self) -> Box<dyn Analysis> {
        match self {
            Self::Changes(options) => Box::new(changes::Changes::new(options.clone())),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub options: Options,
    /// The names of the tables to keep; `problems` is always the last.
    pub tables: Vec<String>,
    pub inputs: Vec<Input>,
}

impl Spec {
    /// Keeps the tables that are `wanted`, or all if none is named.
    pub fn new(options: Options, wanted: &[String], inputs: Vec<Input>) -> Result<Self> {
        let known: Vec<_> = all_tables(&options).map(|table| table.name).collect();
        if let Some(name) = wanted.iter().find(|name| !known.iter().any(|it| it.eq_ignore_ascii_case(name))) {
            return Err(Error::UnknownTable { name: name.clone(), known: known.join(", ") });
        }
        let keeps = |name: &&str| {
            wanted.is_empty()
                || *name == PROBLEMS.name
                || wanted.iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        Ok(Self { options, tables: known.into_iter().filter(keeps).map(String::from).collect(), inputs })
    }

    pub fn kept_tables(&self) -> impl Iterator<Item = &'static Table> {
        all_tables(&self.options).filter(|table| self.tables.iter().any(|name| name == table.name))
    }

    /// A task for the input at `index`. The first stage has one for each input, and needs no parts.
    pub fn task(&self, stage: u32, index: u32, parts: Vec<ByteBuf>) -> Result<Task> {
        let input =
            self.inputs.get(index as usize).ok_or(Error::damaged("a task names no input of its job"))?;
        Ok(Task {
            options: self.options.clone(),
            tables: self.tables.clone(),
            stage,
            project: input.project.clone(),
            sha256: input.history.is_sha256(),
            parts: if stage == 0 { vec![ByteBuf::from(pack(&input.history))] } else { parts },
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }
}

fn all_tables(options: &Options) -> impl Iterator<Item = &'static Table> + use<> {
    options.analysis().tables().iter().copied().chain([&PROBLEMS])
}
