//! Values as people type them, in flags and in TOML.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// So many bytes. A bare number counts in `UNIT`s.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size<const UNIT: u64 = 1>(pub u64);

pub type Memory = Size<{ 1 << 20 }>;

/// A bare number is seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub Duration);

impl<const UNIT: u64> FromStr for Size<UNIT> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let factor = match unit.trim_end_matches("/s").trim_end_matches('b').trim_end_matches('i') {
            _ if unit.is_empty() => Some(UNIT),
            prefix => {
                ["", "k", "m", "g", "t"].iter().position(|it| *it == prefix).map(|power| 1 << (10 * power))
            }
        };
        let bytes =
            number.trim().parse::<f64>().ok().zip(factor).map(|(number, factor)| number * factor as f64);
        bytes
            .filter(|bytes| (1.0..1e18).contains(bytes))
            .map(|bytes| Self(bytes as u64))
            .ok_or("expected a size such as 500M or 2G")
    }
}

impl FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let seconds = text.parse().ok().or_else(|| {
            let days = jiff::SpanRelativeTo::days_are_24_hours();
            Some(text.parse::<jiff::Span>().ok()?.to_duration(days).ok()?.as_secs_f64())
        });
        let seconds = seconds.filter(|seconds| (0.001..1e9).contains(seconds));
        seconds.map(|it| Self(Duration::from_secs_f64(it))).ok_or("expected a time such as 90s, 5m or 1h30m")
    }
}

impl<const UNIT: u64> Serialize for Size<UNIT> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{}B", self.0))
    }
}

impl Serialize for Span {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_secs_f64().serialize(serializer)
    }
}

impl<'de, const UNIT: u64> Deserialize<'de> for Size<UNIT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(deserializer)
    }
}

/// A TOML string or number, read as a flag's value would be.
fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: fmt::Display>>(deserializer: D) -> Result<T, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(serde::de::Error::custom)
}

/// A list, or one value for a list of one.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    let values = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(values) => values,
        value => vec![value],
    };
    values
        .into_iter()
        .map(|value| {
            value.try_into().map_err(|error: toml::de::Error| serde::de::Error::custom(error.message()))
        })
        .collect()
}

/// Reads a TOML file's text. For a key or value that is not known, the error names the nearest that is.
pub fn from_toml<T: serde::de::DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    toml::from_str(text).map_err(|error| {
        // serde says: unknown field `given`, expected one of `a`, `b`.
        let mut names = error.message().split('`').skip(1).step_by(2);
        let given = names.next().filter(|_| error.message().starts_with("unknown"));
        let nearest = given.and_then(|given| {
            names.min_by_key(|name| strsim::damerau_levenshtein(&given.to_lowercase(), name))
        });
        let whole = error.to_string();
        match nearest.zip(whole.split_once(", expected")) {
            Some((nearest, (start, _))) => anyhow::anyhow!("{start}. Did you mean `{nearest}`?"),
            None => anyhow::anyhow!("{}", whole.trim_end()),
        }
    })
}

/// Flags over the content of a file: `top`, with each field that is unset, false or empty taken from `bottom`.
pub fn overlay<T: Serialize + serde::de::DeserializeOwned>(top: &T, bottom: &T) -> anyhow::Result<T> {
    let mut fields = toml::Table::try_from(bottom)?;
    let is_set = |value: &toml::Value| {
        value.as_bool() != Some(false) && value.as_array().is_none_or(|list| !list.is_empty())
    };
    fields.extend(toml::Table::try_from(top)?.into_iter().filter(|(_, value)| is_set(value)));
    Ok(fields.try_into()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_spellings_are_read() {
        assert_eq!(
            ["1536M", "1.5 GiB", "1.5gb", "1536"].map(|it| it.parse()),
            [Ok(Size::<{ 1 << 20 }>(1536 << 20)); 4]
        );
        assert_eq!(
            ["5400", "90m", "1h30m", "1.5H", "90 minutes"].map(|it| it.parse()),
            [Ok(Span(Duration::from_secs(5400))); 5]
        );
        for bad in ["", "-1", "0", "nan", "inf", "1,5G", "5 months", "1e400"] {
            assert!(bad.parse::<Size>().is_err() && bad.parse::<Span>().is_err(), "{bad}");
        }
    }
}
