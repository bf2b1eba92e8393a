//! The times of the week in which a node may work, such as `Mon-Fri 18:00-08:00` or `Sat,Sun`.

use std::str::FromStr;

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

const DAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_MINUTES: u32 = 24 * 60;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Hours {
    text: String,
    /// On which it starts, from Monday.
    days: [bool; 7],
    /// The minute of the day at which it starts, and how many it lasts.
    start: u32,
    minutes: u32,
}

impl Hours {
    pub fn contain(&self, time: DateTime) -> bool {
        let (day, minute) =
            (time.weekday().to_monday_zero_offset() as usize, time.hour() as u32 * 60 + time.minute() as u32);
        let started = [(day, minute), ((day + 6) % 7, minute + DAY_MINUTES)];
        started
            .iter()
            .any(|(day, minute)| self.days[*day] && (self.start..self.start + self.minutes).contains(minute))
    }

    fn parse(text: &str) -> Option<Self> {
        let lower = text.to_lowercase().replace('–', "-");
        let (days, times) = lower.split_at(lower.find(|it: char| it.is_ascii_digit()).unwrap_or(lower.len()));
        let mut hours =
            Self { text: text.into(), days: [days.trim().is_empty(); 7], start: 0, minutes: DAY_MINUTES };
        for range in days.split(',').filter(|range| !range.trim().is_empty()) {
            let day = |name: &str| {
                DAYS.iter().position(|day| name.trim().len() > 1 && day.starts_with(name.trim()))
            };
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (first, last) = (day(first)?, day(last)?);
            (0..=(last + 7 - first) % 7).for_each(|step| hours.days[(first + step) % 7] = true);
        }
        if !times.is_empty() {
            let minute = |time: &str| {
                let (hour, minute) = time.trim().split_once(':').unwrap_or((time.trim(), "0"));
                let (hour, minute) =
                    (hour.parse::<u8>().ok()?, minute.parse::<u32>().ok().filter(|it| *it < 60)?);
                Some(u32::from(hour) * 60 + minute).filter(|minute| *minute <= DAY_MINUTES)
            };
            let (start, end) = times.split_once('-')?;
            hours.start = minute(start)?;
            hours.minutes = (minute(end)? + 2 * DAY_MINUTES - hours.start - 1) % DAY_MINUTES + 1;
        }
        Some(hours).filter(|hours| !text.trim().is_empty() && hours.days.contains(&true))
    }
}

impl FromStr for Hours {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::parse(text)
            .ok_or("expected days, times or both, such as \"Mon-Fri 18:00-08:00\" or \"Sat,Sun\"")
    }
}

impl TryFrom<String> for Hours {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Hours> for String {
    fn from(hours: Hours) -> Self {
        hours.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_night_belongs_to_the_day_on_which_it_starts() {
        // 1 January 2027 is a Friday.
        let times = [(1, 17, 59), (1, 18, 0), (2, 7, 59), (2, 8, 0), (2, 18, 0), (4, 7, 0)];
        let check = |text: &str| {
            let hours: Hours = text.parse().unwrap();
            times.map(|(day, hour, minute)| {
                u8::from(hours.contain(jiff::civil::datetime(2027, 1, day, hour, minute, 0, 0)))
            })
        };
        assert_eq!(check("Mon-Fri 18:00-08:00"), [0, 1, 1, 0, 0, 0]);
        assert_eq!(check("18 - 8"), [0, 1, 1, 0, 1, 1]);
        assert_eq!(check("SAT, sunday"), [0, 0, 1, 1, 1, 0]);
        assert_eq!(check("sun-fri 0:00-24:00"), [1, 1, 0, 0, 0, 1]);
        assert!(
            ["", ",", ", 18-8", "s", "Mon 18", "25:00-3:00", "6pm-8am"]
                .iter()
                .all(|text| text.parse::<Hours>().is_err())
        );
    }
}
