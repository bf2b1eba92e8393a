//! Cuts a stretch of time into days, months or the like, and sums values over those.

use anyhow::Result;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{Span, Timestamp};

use crate::Results;
use crate::chart::Series;
use crate::tally::{ByName, COLOURED, others};

const MAX_PERIODS: usize = 80;

/// Each with the form of its label.
const LENGTHS: [(&str, &str); 16] = [
    ("10 milliseconds", "%T%.3f"),
    ("100 milliseconds", "%T%.1f"),
    ("1 second", "%T"),
    ("5 seconds", "%T"),
    ("15 seconds", "%T"),
    ("1 minute", "%H:%M"),
    ("5 minutes", "%H:%M"),
    ("15 minutes", "%H:%M"),
    ("1 hour", "%b %-d %H:%M"),
    ("6 hours", "%b %-d %H:%M"),
    ("1 day", "%F"),
    ("7 days", "%F"),
    ("1 month", "%Y-%m"),
    ("3 months", "%Y-%m"),
    ("1 year", "%Y"),
    ("200 years", "%Y"),
];

#[derive(Default)]
pub struct Periods {
    starts: Vec<i64>,
    pub labels: Vec<String>,
    /// Completes "for each".
    pub length: String,
}

impl Periods {
    /// Those that cover a column of times. There are none if it has none.
    pub fn of(results: &Results, table: &str, column: &str) -> Result<Self> {
        let (mut first, mut last) = (i64::MAX, i64::MIN);
        results.each(table, [column], |[time]| {
            time.time().into_iter().for_each(|time| (first, last) = (first.min(time), last.max(time)))
        })?;
        Ok(LENGTHS.iter().find_map(|length| Self::cut(first, last, length)).unwrap_or_default())
    }

    fn cut(first: i64, last: i64, (length, form): &(&str, &str)) -> Option<Self> {
        let step: Span = length.parse().ok()?;
        let civil = |micros| Some(Offset::UTC.to_datetime(Timestamp::from_microsecond(micros).ok()?));
        let start = match step.to_duration(jiff::SpanRelativeTo::days_are_24_hours()) {
            Ok(duration) => civil(first - first.rem_euclid(duration.as_micros() as i64))?,
            Err(_) => civil(first)?.first_of_year().start_of_day(),
        };
        let micros = |time: DateTime| Some(Offset::UTC.to_timestamp(time).ok()?.as_microsecond());
        let starts =
            start.series(step).map_while(|time| Some((micros(time)?, time.strftime(form).to_string())));
        // Months and longer are counted from January, so up to a year of them come before the first time.
        let mut starts: Vec<_> = starts.take_while(|start| start.0 <= last).take(MAX_PERIODS + 13).collect();
        starts.drain(..starts.partition_point(|start| start.0 <= first).checked_sub(1)?);
        let (starts, labels): (Vec<_>, _) = starts.into_iter().unzip();
        (starts.len() <= MAX_PERIODS).then(|| Self {
            starts,
            labels,
            length: length.trim_prefix("1 ").into(),
        })
    }

    /// Of rows that have no times: equal stretches of so many.
    pub fn of_rows(rows: u64) -> Self {
        let length = rows.div_ceil(MAX_PERIODS as u64).max(1);
        let starts: Vec<_> = (0..rows as i64).step_by(length as usize).collect();
        Self {
            labels: starts.iter().map(|start| (start + 1).to_string()).collect(),
            starts,
            length: crate::text::count(length, "row"),
        }
    }

    pub fn index(&self, time: Option<i64>) -> Option<usize> {
        self.starts.partition_point(|start| Some(*start) <= time).checked_sub(1)
    }
}

/// For each name, a value in each period.
pub struct OverTime<'a> {
    pub periods: &'a Periods,
    values: ByName<Vec<f64>>,
}

impl<'a> OverTime<'a> {
    pub fn new(periods: &'a Periods) -> Self {
        Self { periods, values: ByName::default() }
    }

    /// These come first, whatever their size, so that they keep their colours.
    pub fn with(periods: &'a Periods, names: &[&str]) -> Self {
        let mut own = Self::new(periods);
        names.iter().for_each(|name| own.values.of(name).resize(periods.starts.len(), 0.0));
        own
    }

    pub fn add(&mut self, name: &str, time: Option<i64>, value: f64) {
        if let Some(at) = self.periods.index(time) {
            let values = self.values.of(name);
            values.resize(self.periods.starts.len(), 0.0);
            values[at] += value;
        }
    }

    /// Makes each value the sum of all up to it, or 0 if that is negative.
    pub fn accumulate(mut self) -> Self {
        for values in self.values.0.values_mut() {
            let mut sum = 0.0_f64;
            for value in values {
                sum += *value;
                *value = sum.max(0.0);
            }
        }
        self
    }

    pub fn in_order(&self) -> Vec<Series> {
        self.values.0.iter().map(|(name, values)| (name.clone(), values.clone())).collect()
    }

    /// The largest, and the rest as one.
    pub fn largest(&self) -> Vec<Series> {
        let all = self.values.top(usize::MAX, |values| values.iter().sum());
        let (named, rest) = all.split_at(all.len().min(COLOURED));
        let rest = (0..self.periods.starts.len()).map(|at| rest.iter().map(|it| it.1[at]).sum()).collect();
        named.iter().map(|(name, values)| (name.to_string(), values.to_vec())).chain(others(rest)).collect()
    }
}
