//! `pairs.csv`, which has a line for every two copies of a class, in the form that BigCloneEval reads.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::Place;
use crate::folder::Tables;
use crate::table::inert;
use crate::{Error, Result};

const NAME: &str = "pairs.csv";

pub struct Pairs {
    path: PathBuf,
    writer: csv::Writer<File>,
}

impl Pairs {
    pub fn create(scratch: &Path) -> Result<Self> {
        let path = scratch.join(NAME);
        Ok(Self { writer: csv::Writer::from_writer(crate::scratch::create(&path)?), path })
    }

    /// Each copy comes with its project and path.
    pub fn add_class<'a>(
        &mut self,
        copies: impl Iterator<Item = (&'a str, &'a str, &'a Place)>,
    ) -> Result<()> {
        let side = |(project, path, place): (&str, &str, &Place)| {
            let (folders, name) = path.rsplit_once('/').unwrap_or((project, path));
            let folder = folders.rsplit('/').next().unwrap_or_default();
            let [first, last] = place.lines.map(|line| line.to_string());
            [inert(folder).into(), inert(name).into(), first, last]
        };
        let sides: Vec<_> = copies.map(side).collect();
        for (at, first) in sides.iter().enumerate() {
            for second in &sides[at + 1..] {
                let written = self.writer.write_record(first.iter().chain(second));
                written.map_err(|cause| Error::file(&self.path)(cause.into()))?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, tables: &mut Tables) -> Result<()> {
        self.writer.flush().map_err(Error::file(&self.path))?;
        tables.adopt(&self.path, NAME)
    }
}
