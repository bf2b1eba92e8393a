//! The `authors` analysis: how many commits each author made. It is the manual's example.

use std::collections::BTreeMap;

use crate::Result;
use crate::analysis::Analysis;
use crate::git::History;
use crate::output::Sink;
use crate::table::{Table, Type};
use crate::task::Context;

static AUTHORS: Table = Table {
    name: "authors",
    columns: &[("project", Type::Name), ("author_email", Type::Text), ("commits", Type::Integer)],
    tally: "project",
};

pub struct Authors;

impl Analysis for Authors {
    fn name(&self) -> &'static str {
        "authors"
    }

    fn tables(&self) -> Vec<&'static Table> {
        vec![&AUTHORS]
    }

    fn stages(&self) -> &'static [&'static str] {
        &["counting commits"]
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        let mut counts = BTreeMap::<String, i64>::new();
        for history in context.parts::<History>() {
            history?.commits(context.objects()?, |found| match found {
                Ok(node) => *counts.entry(node.commit.author_email.to_lowercase()).or_default() += 1,
                Err(gap) => sink.problem(gap.into()),
            });
        }
        for (email, commits) in &counts {
            sink.row(
                &AUTHORS,
                &[context.task.project.as_str().into(), email.as_str().into(), (*commits).into()],
            );
        }
        Ok(())
    }
}
