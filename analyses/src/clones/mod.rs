//! The `clones` analysis: code that is there more than once.
//!
//! 1. Each group of files is cut into [`segment`]s, whose [`prints`] go to the partition of their hash.
//! 2. A partition finds the prints that are there twice, and asks for the segments of those [`candidates`]. Functions
//!    are chosen as [`partners`] by their [`sketch`]es.
//! 3. Each group sends those, which it kept by way of stage 2, to whoever verifies them.
//! 4. Real tokens are compared: [`repeats`] finds exact and renamed classes, and [`gapped`] like functions.
//!
//! The collector joins those into [`families`], numbers the classes, and sums them up in a [`report`].

mod candidates;
mod code;
mod families;
mod gapped;
mod pairs;
mod partners;
mod plan;
mod prints;
mod repeats;
mod report;
mod segment;
mod sketch;
#[cfg(test)]
mod tests;
mod verify;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::analysis::{Analysis, Merger};
use crate::bytes::Packed;
use crate::layout::{Layout, Sources};
use crate::output::{Address, Sink};
use crate::spec::Spec;
use crate::table::Table;
use crate::task::Context;
use crate::{Error, Result};

named_enum! {
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum CloneKind {
        Exact = "exact",
        Renamed = "renamed",
        Gapped = "gapped",
    }
}

named_enum! {
    /// What is left out unless it is asked for.
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Extra {
        Imports = "imports",
        Tables = "tables",
        Accessors = "accessors",
        Repeats = "repeats",
        Lookalikes = "lookalikes",
        Crossings = "crossings",
        Generated = "generated",
        Ignored = "ignored",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub min_tokens: u32,
    pub kinds: Vec<CloneKind>,
    pub similarity: f32,
    pub keep: Vec<Extra>,
    pub cross_project: bool,
    pub pairs: bool,
    pub languages: Vec<String>,
    pub glob: Vec<String>,
    pub exclude: Vec<String>,
}

impl Options {
    fn keeps(&self, extra: Extra) -> bool {
        self.keep.contains(&extra)
    }

    fn wants(&self, kind: CloneKind) -> bool {
        self.kinds.contains(&kind)
    }
}

/// The number of a group, and of a segment in it.
type SegmentId = (u32, u32);

/// Where a copy is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
struct Place {
    file: u32,
    /// Of the file's tokens, the index of its first and the one after its last.
    tokens: [u32; 2],
    /// Its first and last, from 1.
    lines: [u32; 2],
}

/// What one stage sends to the next. Partitions have the first numbers, and groups those after them.
#[derive(Serialize, Deserialize)]
enum Part {
    Prints {
        partitions: u32,
        group: u32,
        prints: prints::Prints,
    },
    /// A group's packed segments, for the task with this number.
    Kept {
        number: u32,
        group: u32,
        segments: Packed,
    },
    /// Segments of a group, each with the partition that needs it.
    Wanted(Vec<(u32, u32)>),
    /// For the partition with this number to verify.
    Candidates(u32, candidates::Candidates),
    Segments(Vec<(SegmentId, segment::Segment)>),
}

fn misplaced() -> Error {
    Error::damaged("a part is of another stage")
}

pub struct Clones {
    options: Options,
    reader: segment::Reader,
}

impl Clones {
    pub fn new(options: Options) -> Self {
        Self { options, reader: segment::Reader::default() }
    }
}

impl Analysis for Clones {
    fn name(&self) -> &'static str {
        "clones"
    }

    fn tables(&self) -> Vec<&'static Table> {
        report::tables()
    }

    fn stages(&self) -> &'static [&'static str] {
        &["reading files", "finding candidates", "fetching their code", "verifying"]
    }

    fn reads_git(&self) -> bool {
        false
    }

    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        plan::lay_out(&self.options, sources, problems)
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        vec![&report::FILES]
    }

    fn merger(&self, _: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Ok(Some(Box::new(report::Report::new(&self.options, scratch)?)))
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        sink.address_parts(Address::NoShare);
        match context.task.stage {
            0 => plan::read_group(&self.options, &mut self.reader, context, sink),
            1 => candidates::find(&self.options, context, sink),
            2 => candidates::fetch(context, sink),
            _ => verify::run(&self.options, context, sink),
        }
    }
}
