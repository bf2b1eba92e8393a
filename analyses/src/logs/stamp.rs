//! Reads a timestamp in any of the usual spellings. What its numbers mean is left to a [calendar](super::calendar).

use wide::u8x32;

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;

const MONTHS: [&[u8; 3]; 12] =
    [b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec"];
const WEEKDAYS: [&[u8; 3]; 7] = [b"mon", b"tue", b"wed", b"thu", b"fri", b"sat", b"sun"];

/// With their hours east of UTC.
const ZONES: [(&[u8], i64); 14] = [
    (b"UTC", 0),
    (b"GMT", 0),
    (b"CET", 1),
    (b"CEST", 2),
    (b"EET", 2),
    (b"EEST", 3),
    (b"JST", 9),
    (b"EDT", -4),
    (b"EST", -5),
    (b"CDT", -5),
    (b"MDT", -6),
    (b"MST", -7),
    (b"PDT", -7),
    (b"PST", -8),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Date {
    /// There is only a time of day.
    Absent,
    /// The time counts from 1970.
    Epoch,
    /// It counts from the machine's start.
    Uptime,
    /// Year, month and day.
    Known(Option<i16>, i8, i8),
    /// Month and day in some order, and the year.
    Pair(i8, i8, Option<i16>),
    /// All three in some order.
    Triple(i8, i8, i8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub date: Date,
    /// Since the date began in UTC.
    pub micros: i64,
}

/// The timestamp at the start of `text`, and its length.
pub fn scan(text: &[u8]) -> Option<(Stamp, usize)> {
    let mut scanner = Scanner(text);
    let stamp = if text.first()?.is_ascii_digit() { scanner.numeric() } else { scanner.worded() }?;
    (!scanner.0.first().is_some_and(u8::is_ascii_alphanumeric))
        .then_some((stamp, text.len() - scanner.0.len()))
}

/// It holds the rest of the text.
#[derive(Clone, Copy)]
struct Scanner<'a>(&'a [u8]);

impl Scanner<'_> {
    /// Moves on only if `read` gives something.
    #[inline]
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        read(&mut trial).inspect(|_| *self = trial)
    }

    #[inline]
    fn mark<const N: usize>(&mut self, marks: &[u8; N]) -> Option<u8> {
        let (first, rest) =
            self.0.split_first().filter(|(first, _)| marks.iter().any(|mark| mark == *first))?;
        self.0 = rest;
        Some(*first)
    }

    fn spaces(&mut self) -> &mut Self {
        while self.mark(b" ").is_some() {}
        self
    }

    /// Its value, and how many digits it has.
    #[inline]
    fn number(&mut self) -> Option<(i64, usize)> {
        let (mut value, mut digits) = (0_i64, 0);
        while let Some(digit @ b'0'..=b'9') = self.0.get(digits) {
            (value, digits) = (value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0')), digits + 1);
        }
        self.0 = &self.0[digits..];
        (1..20).contains(&digits).then_some((value, digits))
    }

    #[inline]
    fn small(&mut self) -> Option<i8> {
        self.number().filter(|(_, digits)| *digits <= 2).map(|(value, _)| value as i8)
    }

    fn year(&mut self) -> Option<i16> {
        self.number().filter(|(value, _)| (1970..2200).contains(value)).map(|(value, _)| value as i16)
    }

    fn word(&mut self) -> &[u8] {
        let word;
        (word, self.0) = self.0.split_at(self.0.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        word
    }

    /// The number of a name, from 1. It may be written out.
    fn name(&mut self, names: &[&[u8; 3]]) -> Option<i8> {
        self.attempt(|it| {
            let start = it.word().first_chunk::<3>()?.map(|letter| letter | 0x20);
            Some(names.iter().position(|name| **name == start)? as i8 + 1)
        })
    }

    fn worded(&mut self) -> Option<Stamp> {
        // glog has a level's letter, and then month and day.
        if let [b'I' | b'W' | b'E' | b'F', b'0'..=b'9', ..] = self.0 {
            self.0 = &self.0[1..];
            return match self.attempt(|it| it.number().filter(|number| number.1 == 4)) {
                Some((date, _)) => self.with_clock(Date::Known(None, (date / 100) as i8, (date % 100) as i8)),
                None => self.numeric(),
            };
        }
        if self.name(&WEEKDAYS).is_some() {
            self.mark(b",");
            if self.spaces().0.first()?.is_ascii_digit() {
                return self.numeric();
            }
        }
        let (month, day) = (self.name(&MONTHS)?, self.spaces().small()?);
        self.mark(b",");
        let year = self.attempt(|it| it.spaces().year().inspect(|_| _ = it.mark(b",")));
        let micros = self.spaces().clock()?;
        let is_whole = |it: &Self| it.0.first().is_none_or(|next| b" ]:".contains(next));
        let year = year.or_else(|| self.attempt(|it| it.mark(b" ").and(it.year()).filter(|_| is_whole(it))));
        Some(Stamp { date: Date::Known(year, month, day), micros })
    }

    fn numeric(&mut self) -> Option<Stamp> {
        let start = *self;
        let (first, digits) = self.number()?;
        let packed =
            |year: i64| Date::Known(Some(year as i16), (first / 100 % 100) as i8, (first % 100) as i8);
        match (digits, self.0.first()) {
            (10 | 13 | 16 | 19, _) if start.0[0] == b'1' => {
                let whole = (i128::from(first) * i128::from(SECOND) / 10_i128.pow(digits as u32 - 10)) as i64;
                let fraction =
                    self.attempt(|it| it.mark(b".").and_then(|_| it.fraction())).filter(|_| digits == 10);
                Some(Stamp { date: Date::Epoch, micros: whole + fraction.unwrap_or(0) })
            }
            (8, Some(b' ' | b'-' | b'_' | b'T')) => self.with_clock(packed(first / 10_000)),
            (6, Some(b' ')) => self.with_clock(packed(2_000 + first / 10_000)),
            (1 | 2, Some(b':')) => {
                *self = start;
                Some(Stamp { date: Date::Absent, micros: self.clock()? })
            }
            (..=9, _) => {
                self.attempt(|it| it.date(first, digits).and_then(|date| it.with_clock(date))).or_else(|| {
                    let fraction = self.mark(b".").and_then(|_| self.fraction())?;
                    self.mark(b"s");
                    self.0.starts_with(b"]").then_some(())?;
                    Some(Stamp { date: Date::Uptime, micros: first * SECOND + fraction })
                })
            }
            _ => None,
        }
    }

    /// The rest of a date, after its first number.
    fn date(&mut self, first: i64, digits: usize) -> Option<Date> {
        let mark = self.mark(b"-/. ")?;
        let named = self.0.first()?.is_ascii_alphabetic().then(|| self.name(&MONTHS)).flatten();
        let second = named.or_else(|| self.small().filter(|_| mark != b' '))?;
        let third = self.attempt(|it| {
            it.mark(&[mark]).and_then(|_| it.number()).filter(|_| digits == 4 || !it.is_clock())
        });
        let (small, year) =
            (first as i8, |value: i64| Some((if value < 100 { 2_000 + value } else { value }) as i16));
        match (digits, third) {
            (4, Some((day, ..=2))) => Some(Date::Known(Some(first as i16), second, day as i8)),
            (3.., _) | (_, Some((_, 1 | 3 | 5..))) => None,
            _ if named.is_some() => Some(Date::Known(third.and_then(|it| year(it.0)), second, small)),
            // Nobody writes the month first with dots and a whole year.
            (_, Some((value, 4))) if mark == b'.' => Some(Date::Known(year(value), second, small)),
            (_, Some((value, 2))) => Some(Date::Triple(small, second, value as i8)),
            _ => Some(Date::Pair(small, second, third.and_then(|it| year(it.0)))),
        }
    }

    /// Whether the number just read was an hour.
    fn is_clock(&self) -> bool {
        matches!(self.0, [b':', _, _, b':', _, _, rest @ ..] if !rest.starts_with(b":"))
    }

    fn with_clock(&mut self, date: Date) -> Option<Stamp> {
        self.mark(b"T -_:,")?;
        Some(Stamp { date, micros: self.spaces().clock()? })
    }

    fn clock(&mut self) -> Option<i64> {
        let (mut hour, minute, second) = match self.number()? {
            (packed, 6) => (packed / 10_000, packed / 100 % 100, packed % 100),
            (hour, _) => {
                let mark = self.mark(b":.-")?;
                (hour, self.small()?.into(), self.mark(&[mark]).and_then(|_| self.small())?.into())
            }
        };
        // After a colon come milliseconds, with or without their leading zeros.
        let fraction = self.attempt(|it| match it.mark(b".,:")? {
            b':' => it.number().filter(|it| it.1 <= 3).map(|it| it.0 * 1_000),
            _ => it.fraction(),
        });
        if let [b' ', half @ (b'A' | b'P'), b'M', rest @ ..] = self.0
            && !rest.first().is_some_and(u8::is_ascii_alphanumeric)
        {
            (hour, self.0) = (hour % 12 + if *half == b'P' { 12 } else { 0 }, rest);
        }
        let minutes = ((0..24).contains(&hour) && minute < 60 && second < 61).then(|| hour * 60 + minute)?;
        Some(
            ((minutes - self.attempt(Self::zone).unwrap_or(0)) * 60 + second) * SECOND
                + fraction.unwrap_or(0),
        )
    }

    fn fraction(&mut self) -> Option<i64> {
        let (value, digits) = self.number().filter(|it| it.1 <= 12)?;
        Some(if digits <= 6 {
            value * 10_i64.pow(6 - digits as u32)
        } else {
            value / 10_i64.pow(digits as u32 - 6)
        })
    }

    /// Minutes east of UTC.
    fn zone(&mut self) -> Option<i64> {
        if self.mark(b"Z").is_some() {
            return Some(0);
        }
        self.mark(b" ");
        let Some(sign) = self.mark(b"+-") else {
            let [_, _, b'T' | b'C' | b'S', ..] = self.0 else { return None };
            let word = self.word();
            return ZONES.iter().find(|zone| zone.0 == word).map(|zone| 60 * zone.1);
        };
        let minutes = match self.number()? {
            (packed @ ..=1400, 4) => packed / 100 * 60 + packed % 100,
            (hours @ ..=14, 2) => {
                hours * 60 + self.attempt(|it| it.mark(b":").and(it.small())).map_or(0, i64::from)
            }
            _ => return None,
        };
        Some(if sign == b'+' { minutes } else { -minutes })
    }
}

/// So many bytes are compared at once.
const WINDOW: usize = 32;

/// As [`scan`], for text after text. Mostly only the seconds differ from the last, and only those are read.
#[derive(Default)]
pub struct Follower {
    /// The start of the last text that was scanned, and what it gave.
    text: [u8; WINDOW],
    found: Option<(Stamp, usize)>,
    /// A bit for each byte that must be the same.
    fixed: u32,
    /// The others: the place and the microseconds of each digit.
    digits: Vec<(usize, i64)>,
}

impl Follower {
    #[inline]
    pub fn scan(&mut self, text: &[u8]) -> Option<(Stamp, usize)> {
        let Some(window) = text.first_chunk::<WINDOW>() else { return scan(text) };
        let equal = u8x32::from_array(*window).simd_eq(u8x32::from_array(self.text)).to_bitmask();
        if let Some((mut stamp, length)) = self.found.filter(|_| equal & self.fixed == self.fixed) {
            let mut are_digits = true;
            for &(at, micros) in &self.digits {
                are_digits &= window[at].is_ascii_digit();
                stamp.micros += (i64::from(window[at]) - i64::from(self.text[at])) * micros;
            }
            if are_digits {
                return Some((stamp, length));
            }
        }
        self.learn(window, scan(text)?)
    }

    fn learn(&mut self, window: &[u8; WINDOW], (stamp, length): (Stamp, usize)) -> Option<(Stamp, usize)> {
        (self.text, self.found) = (*window, (length < WINDOW).then_some((stamp, length)));
        self.fixed = u32::MAX >> WINDOW.saturating_sub(length + 1);
        self.digits.clear();
        let is_clock =
            |bytes: &[u8]| matches!(bytes, [b':', b'0'..=b'9', b'0'..=b'9', b':', b'0'..=b'9', b'0'..=b'9']);
        if let Some(at) = window[..length.min(WINDOW)].windows(6).rposition(is_clock).map(|at| at + 4) {
            let has_fraction = window.get(at + 2).is_some_and(|mark| b".,".contains(mark));
            let fraction =
                (at + 3..length.min(WINDOW)).take_while(|&at| has_fraction && window[at].is_ascii_digit());
            let micros = std::iter::successors(Some(10 * SECOND), |micros| Some(micros / 10));
            self.digits.extend([at, at + 1].into_iter().chain(fraction).zip(micros));
            self.digits.iter().for_each(|digit| self.fixed &= !(1 << digit.0));
        }
        Some((stamp, length))
    }
}
