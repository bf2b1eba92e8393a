//! A task's result, as nodes keep it and hand it on.

use gleaner_analyses::folder::{Origin, Span};
use gleaner_analyses::output::Output;
use gleaner_protocol::{Digest, Route, Summary};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::manifest::Bundle;

/// The largest result, and the largest task. Either is held in memory and sent as one message.
pub const MAX_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Of the parts alone: the next stage depends on nothing else.
    pub digest: Digest,
    /// The input that the tasks made of its parts will have.
    pub input: Option<u32>,
    /// They will have the input that their number names.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub names_inputs: bool,
    /// The name of the node that ran the task.
    pub node: String,
    /// The task's stage, when that node began and ended it, and how it came by it, as in a [`Span`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<(u32, u64, u64, Origin)>,
    pub cached: bool,
    /// Some of its items failed.
    pub failed: bool,
    pub parts: Vec<(u32, ByteBuf)>,
    /// The [`Output`] without its parts.
    pub rows: ByteBuf,
    /// The contents of its files, if they are large. They are kept and sent as an input is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Bundle>,
}

/// How much of an outcome is wanted. What is not wanted comes empty.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum View {
    Whole,
    /// Enough to seal its stage.
    Summary,
    /// The parts with this number.
    Part(u32),
    Rows,
}

impl Outcome {
    pub fn new(mut output: Output) -> Self {
        let parts = std::mem::take(&mut output.parts);
        let mut hasher = blake3::Hasher::new_derive_key("gleaner parts");
        for (number, bytes) in &parts {
            hasher.update(&number.to_le_bytes()).update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        }
        let digest = Digest(short(hasher.finalize()));
        Self { digest, failed: output.failed > 0, parts, rows: output.encode().into(), ..Self::default() }
    }

    pub fn span(&self) -> Option<Span> {
        self.run.clone().map(|(stage, start, end, origin)| Span {
            node: self.node.clone(),
            stage,
            origin,
            start,
            end,
            tasks: 1,
        })
    }

    pub fn summary(&self) -> Summary {
        let routes = self
            .parts
            .iter()
            .map(|&(number, _)| Route { input: self.input, paired: self.names_inputs, number })
            .collect();
        Summary { digest: self.digest, routes }
    }

    /// About what it takes in memory or in a message.
    pub fn size(&self) -> usize {
        let parts = self.parts.iter().map(|part| size_of_val(part) + part.1.len());
        size_of::<Self>() + self.rows.len() + parts.sum::<usize>()
    }
}

/// The start of a hash, where 64 bits are enough.
pub fn short(hash: blake3::Hash) -> u64 {
    u64::from_le_bytes(hash.as_bytes().as_chunks().0[0])
}
