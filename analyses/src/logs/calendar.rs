//! Settles what a log's timestamps leave open: the order of day and month, and the year.

use jiff::civil;
use serde::{Deserialize, Serialize};

use super::stamp::{DAY, Date, Stamp};

/// A date without a year may be so long after the log's last, and still be of the same year.
const DISORDER: i64 = 31 * DAY;

/// A reading of the dates is taken for true if in every other the log jumps by so much more.
const TELLING_JUMP: i64 = 20 * DAY;

named_enum! {
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum DateOrder {
        MonthFirst = "mdy",
        DayFirst = "dmy",
        YearFirst = "ymd",
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Calendar {
    order: DateOrder,
    /// A date without a year is the last such before this time.
    horizon: i64,
    /// A time of day before this is of the next day.
    dawn: i64,
    /// The log's dates can be read in more than one way.
    pub is_ambiguous: bool,
}

impl Calendar {
    /// From some of a log's timestamps in their order, and the time at which it was last written.
    pub fn infer(stamps: &[Stamp], written: i64, order: Option<DateOrder>) -> Self {
        let dawn = stamps.first().map_or(0, |first| first.micros - DAY / 24);
        let reading = |order| {
            let mut calendar = Self { order, horizon: written + DAY, dawn, is_ambiguous: false };
            let last = stamps.iter().rev().find_map(|stamp| calendar.time(*stamp));
            calendar.horizon = last.map_or(calendar.horizon, |last| last + DISORDER);
            let times: Vec<_> = stamps.iter().filter_map(|stamp| calendar.time(*stamp)).collect();
            let jumps: i64 =
                times.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0, i64::saturating_add);
            (stamps.len() - times.len(), jumps, times, calendar)
        };
        let mut readings: Vec<_> = DateOrder::ALL
            .into_iter()
            .filter(|it| order.is_none_or(|order| order == *it))
            .map(reading)
            .collect();
        readings.sort_by_key(|it| (it.0, it.1));
        let (invalid, jumps, times, calendar) = &readings[0];
        let is_ambiguous =
            readings.iter().any(|it| it.0 == *invalid && it.1 - jumps < TELLING_JUMP && it.2 != *times);
        Self { is_ambiguous, ..*calendar }
    }

    /// Microseconds since 1970, or since some other start if the stamp has no date.
    pub fn time(&self, stamp: Stamp) -> Option<i64> {
        let is_next_day = stamp.date == Date::Absent && stamp.micros < self.dawn;
        Some(self.midnight(stamp.date)? + stamp.micros + i64::from(is_next_day) * DAY)
    }

    /// Whether its time is a point in history.
    pub fn is_sure_of(&self, stamp: Stamp) -> bool {
        !self.is_ambiguous && !matches!(stamp.date, Date::Absent | Date::Uptime)
    }

    fn midnight(&self, date: Date) -> Option<i64> {
        let century = |year: i8| Some(i16::from(year) + if year < 70 { 2_000 } else { 1_900 });
        let (year, month, day) = match (date, self.order) {
            (Date::Absent | Date::Epoch | Date::Uptime, _) => return Some(0),
            (Date::Known(year, month, day), _) => (year, month, day),
            (Date::Pair(day, month, year), DateOrder::DayFirst) | (Date::Pair(month, day, year), _) => {
                (year, month, day)
            }
            (Date::Triple(year, month, day), DateOrder::YearFirst)
            | (Date::Triple(day, month, year), DateOrder::DayFirst)
            | (Date::Triple(month, day, year), DateOrder::MonthFirst) => (century(year), month, day),
        };
        let of_year = |year| {
            let since = civil::Date::new(year, month, day).ok()?.duration_since(civil::date(1970, 1, 1));
            Some(since.as_secs() * super::stamp::SECOND)
        };
        match year {
            // Some programs write the year 1 or 9999 for no time at all.
            Some(year) => of_year(year).filter(|_| (1970..2200).contains(&year)),
            None => {
                let latest = 1971 + (self.horizon / DAY / 365).clamp(0, 1_000) as i16;
                (latest - 8..=latest).rev().filter_map(of_year).find(|midnight| *midnight <= self.horizon)
            }
        }
    }
}

/// A calendar that remembers the last date, which is nearly always the next one too.
pub struct Clock {
    pub calendar: Calendar,
    last: (Date, Option<i64>),
}

impl Clock {
    pub fn new(calendar: Calendar) -> Self {
        Self { calendar, last: (Date::Epoch, Some(0)) }
    }

    pub fn time(&mut self, stamp: Stamp) -> Option<i64> {
        if stamp.date == Date::Absent {
            return self.calendar.time(stamp);
        } else if stamp.date != self.last.0 {
            self.last = (stamp.date, self.calendar.midnight(stamp.date));
        }
        Some(self.last.1? + stamp.micros)
    }
}

#[cfg(test)]
mod tests {
    use super::super::stamp::scan;
    use super::*;

    /// The times of a log that was last written in April 2024, or none if they are ambiguous.
    fn read(texts: &[&str]) -> Option<Vec<String>> {
        let whole = |text: &&str| scan(text.as_bytes()).filter(|it| it.1 == text.len()).expect(text).0;
        let stamps: Vec<_> = texts.iter().map(whole).collect();
        let calendar = Calendar::infer(&stamps, 19_830 * DAY, None);
        let spell =
            |stamp| jiff::Timestamp::from_microsecond(calendar.time(stamp).unwrap()).unwrap().to_string();
        (!calendar.is_ambiguous).then(|| stamps.into_iter().map(spell).collect())
    }

    #[test]
    fn every_usual_spelling_gives_the_same_time() {
        let whole_seconds = "2024-03-17T14:05:09Z|2024-03-17 15:05:09 +01:00|2024/03/17 14:05:09|2024-03-17 14:05:09 UTC|\
            17/Mar/2024:09:05:09 -0500|Mar 17 14:05:09|Sun Mar 17 14:05:09 2024|Sun Mar 17 15:05:09 CET 2024|\
            Sun, 17 Mar 2024 14:05:09 GMT|Mar 17, 2024 2:05:09 PM|17-Mar-2024 14:05:09|17.03.2024 14:05:09|\
            3/17/2024 2:05:09 PM|17/03/2024 14:05:09|240317 140509|20240317T140509Z|1710684309|17 Mar 14:05:09";
        let fractions = "2024-03-17 14:05:09,050|2024-03-17T14:05:09.050000000Z|20240317-14:5:9:50|03-17 14:05:09.050|\
            I0317 14:05:09.050000|1710684309050|1710684309.05|2024-03-17-14.05.09.050000";
        for (texts, time) in [(whole_seconds, "2024-03-17T14:05:09Z"), (fractions, "2024-03-17T14:05:09.05Z")]
        {
            texts.split('|').for_each(|text| assert_eq!(read(&[text]), Some(vec![time.into()]), "{text}"));
        }
    }

    #[test]
    fn following_gives_what_scanning_does() {
        for format in
            ["%F %T,%3f", "%FT%T.%9fZ", "%d/%b/%Y:%T %z", "%b %e %T", "%-d.%-m.%Y %-H:%-M:%-S", "%s.%3f"]
        {
            let mut follower = super::super::stamp::Follower::default();
            for step in 0..2_000_i64 {
                let time = jiff::Timestamp::from_microsecond(19_830 * DAY + step.pow(3) * 37).unwrap();
                let line = format!("{} and a message of some length", time.strftime(format));
                assert_eq!(follower.scan(line.as_bytes()), Some(scan(line.as_bytes()).unwrap()), "{line}");
            }
        }
    }

    #[test]
    fn other_numbers_are_no_times() {
        for text in
            ["10.0.0.1", "1.2.3 4", "12:61:00", "2024-03-17", "123456", "Mar 17", "10.10.34.11:3888", "1/2 3"]
        {
            assert_eq!(scan(text.as_bytes()), None, "{text}");
        }
    }

    #[test]
    fn the_year_turns_where_none_is_written() {
        let times = read(&["Dec 31 23:59:59", "Jan  1 00:00:00"]).unwrap();
        assert_eq!(times, ["2023-12-31T23:59:59Z", "2024-01-01T00:00:00Z"]);
    }

    #[test]
    fn a_change_of_date_tells_the_day_from_the_month() {
        assert_eq!(read(&["03/04/2023 10:00:00", "03/04/2023 11:00:00"]), None);
        assert_eq!(read(&["03/04/2023 23:00:00", "04/04/2023 01:00:00"]).unwrap()[0], "2023-04-03T23:00:00Z");
        assert_eq!(read(&["03/04/2023 23:00:00", "03/05/2023 01:00:00"]).unwrap()[0], "2023-03-04T23:00:00Z");
    }
}
