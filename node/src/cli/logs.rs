//! The options of `gleaner run logs`.

use std::ffi::OsString;

use gleaner_analyses::logs::{self, DateOrder, Pattern};
use gleaner_analyses::spec::Options;

use super::filter::Paths;
use super::one_of;
use super::run::Order;
use crate::values::Span;

#[derive(clap::Args)]
pub struct Logs {
    /// A log or a folder of logs (plain, gzip or zstd), or @LIST
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// Compare with a good run: its log, its folder of logs, or its result folder
    #[arg(long, value_name = "INPUT")]
    baseline: Vec<String>,
    /// Link entries by the values of these fields, such as request_id or thread [default: chosen from the logs]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    key: Vec<String>,
    /// What comes before the message, such as '<time> [<thread>] <level> <message>' [default: inferred]
    #[arg(long, value_name = "PATTERN", value_parser = header, allow_hyphen_values = true)]
    header: Option<String>,
    /// Which comes first in a date such as 03/04/05 [default: inferred]
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    #[arg(value_parser = one_of(DateOrder::ALL.map(|order| (order.name(), order))))]
    date_order: Option<DateOrder>,
    /// Leave out the entries of so long at the start, such as 5m
    #[arg(long, value_name = "DURATION")]
    warm_up: Option<Span>,
    /// Leave out the entries of so long at the end
    #[arg(long, value_name = "DURATION")]
    cool_down: Option<Span>,
    #[command(flatten)]
    paths: Paths,
}

impl Logs {
    pub fn order(&self) -> Order {
        let seconds = |span: Option<Span>| span.map_or(0.0, |span| span.0.as_secs_f64());
        let options = logs::Options {
            baseline: self.baseline.clone(),
            keys: self.key.clone(),
            header: self.header.clone(),
            date_order: self.date_order,
            warm_up_seconds: seconds(self.warm_up),
            cool_down_seconds: seconds(self.cool_down),
            glob: self.paths.glob.clone(),
            exclude: self.paths.exclude.clone(),
        };
        Order { options: Options::Logs(options), inputs: self.inputs.clone(), rev: None }
    }
}

fn header(text: &str) -> Result<String, String> {
    text.parse::<Pattern>().map(|_| text.into())
}
