//! The options that choose commits, files and languages, and say who is who.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValue, TypedValueParser};
use gleaner_analyses::input::lines;
use gleaner_analyses::{LanguageId, history};
use jiff::civil::Date;
use jiff::tz::Offset;

use super::one_of;

#[derive(clap::Args)]
#[group(skip)]
pub struct Languages {
    /// Only these languages [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = languages(), ignore_case = true)]
    language: Vec<&'static str>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Paths {
    /// Only the files that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    pub glob: Vec<String>,
    /// Leave out the files that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct People {
    /// Merge authors by this file too, which is in the format of git's .mailmap
    #[arg(long, value_name = "FILE")]
    mailmap: Option<PathBuf>,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Filter {
    /// Only commits written on or after this day (UTC) or time
    #[arg(long, value_name = "DATE", value_parser = |text: &str| second(text, 0))]
    since: Option<i64>,
    /// Only commits written on or before this day (UTC) or time
    #[arg(long, value_name = "DATE", value_parser = |text: &str| second(text, 24 * 3600 - 1))]
    until: Option<i64>,
    #[command(flatten)]
    paths: Paths,
    #[command(flatten)]
    people: People,
}

impl Languages {
    pub fn names(&self) -> Vec<String> {
        let names =
            LanguageId::names().filter(|name| self.language.is_empty() || self.language.contains(name));
        names.map(String::from).collect()
    }
}

impl People {
    pub fn mailmap(&self) -> Result<String> {
        let mut mailmap = String::new();
        if let Some(file) = &self.mailmap {
            lines::read(file, |line| {
                mailmap.extend([line, "\n"]);
                let is_entry = line.trim_start().starts_with('#') || line.contains('<') && line.contains('>');
                if is_entry {
                    Ok(())
                } else {
                    Err("expected `Proper Name <proper@address> <other@address>`".into())
                }
            })?;
        }
        Ok(mailmap)
    }
}

impl Filter {
    pub fn read(&self) -> Result<history::Filter> {
        let (glob, exclude) = (self.paths.glob.clone(), self.paths.exclude.clone());
        Ok(history::Filter {
            mailmap: self.people.mailmap()?,
            since: self.since,
            until: self.until,
            glob,
            exclude,
        })
    }
}

fn languages() -> impl TypedValueParser<Value = &'static str> {
    let aliases = |name| LanguageId::ALIASES.iter().filter(move |alias| alias.1 == name).map(|alias| alias.0);
    one_of(LanguageId::names().map(move |name| (PossibleValue::new(name).aliases(aliases(name)), name)))
}

/// A day stands for its second with this number.
fn second(text: &str, of_day: i64) -> Result<i64, &'static str> {
    let day = || {
        let day: Date = text.replace(['/', '.'], "-").parse().ok().filter(|_| !text.contains(':'))?;
        Some(Offset::UTC.to_timestamp(day.into()).ok()?.as_second() + of_day)
    };
    let time = text.parse().ok().map(jiff::Timestamp::as_second);
    time.or_else(day)
        .ok_or("expected a day such as 2024-01-31, or a time with its zone such as 2024-01-31T12:00Z")
}
