//! The line that lets a machine join: the cluster's secret, and where some members are.

use std::net::SocketAddr;

use data_encoding::BASE32_NOPAD;

const PREFIX: &str = "gleaner-";
const VERSION: u8 = 1;
const CHECKSUM_BYTES: usize = 4;

/// An invite holds no more, so that it stays a line.
pub const MAX_ADDRESSES: usize = 4;

/// It has no `Debug` or `Display`, so that it cannot reach a log by accident.
#[derive(Clone, PartialEq)]
pub struct Invite {
    /// Outlasts a change of the secret. A node keeps the jobs of different clusters apart by it.
    pub cluster: u32,
    pub secret: [u8; 32],
    pub addresses: Vec<SocketAddr>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadInvite {
    #[error("this is not an invite: one starts with `{PREFIX}`. Get it with `gleaner invite` on a member")]
    Foreign,
    #[error("the invite is mistyped or cut short. Copy the whole line from `gleaner invite` on a member")]
    Mistyped,
    #[error("the invite is from a newer Gleaner. Upgrade this one")]
    Newer,
}

impl Invite {
    pub fn found() -> Self {
        Self { cluster: rand::random(), secret: rand::random(), addresses: Vec::new() }
    }

    pub fn reveal(&self) -> String {
        let mut bytes = vec![VERSION];
        let fields = (self.cluster, serde_bytes::ByteArray::new(self.secret), &self.addresses);
        bytes.extend(gleaner_protocol::encode(&fields));
        bytes.extend(checksum(&bytes));
        format!("{PREFIX}{}", BASE32_NOPAD.encode(&bytes).to_ascii_lowercase())
    }

    /// Mail and chat programs add line breaks and quotes, and change the case of letters.
    pub fn parse(text: &str) -> Result<Self, BadInvite> {
        let text = text.split_whitespace().collect::<String>().to_ascii_uppercase();
        let text = text.trim_matches(|edge: char| !edge.is_ascii_alphanumeric());
        let text = text.strip_prefix(&PREFIX.to_ascii_uppercase()).ok_or(BadInvite::Foreign)?;
        let bytes = BASE32_NOPAD.decode(text.as_bytes()).map_err(|_| BadInvite::Mistyped)?;
        match bytes.split_last_chunk().filter(|(body, sum)| checksum(body) == **sum) {
            Some(([VERSION, fields @ ..], _)) => {
                let (cluster, secret, addresses): (_, serde_bytes::ByteArray<32>, _) =
                    gleaner_protocol::decode(fields).map_err(|_| BadInvite::Mistyped)?;
                Ok(Self { cluster, secret: *secret, addresses })
            }
            Some(([_, ..], _)) => Err(BadInvite::Newer),
            _ => Err(BadInvite::Mistyped),
        }
    }
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    blake3::hash(bytes).as_bytes().as_chunks().0[0]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Invite {
        let addresses = ["192.0.2.7:7645", "[2001:db8::1]:80"].map(|text| text.parse().unwrap()).into();
        Invite { cluster: 7, secret: [9; 32], addresses }
    }

    #[test]
    fn it_survives_being_pasted() {
        let line = sample().reveal();
        let wrapped = format!("{}\r\n  {}", &line[..50], &line[50..]);
        for text in [&line, &line.to_uppercase(), &format!("\u{feff}`{line}`\r\n"), &wrapped] {
            assert!(Invite::parse(text) == Ok(sample()), "{text}");
        }
    }

    #[test]
    fn every_slip_is_caught() {
        let line = sample().reveal();
        for at in PREFIX.len()..line.len() {
            let other = if &line[at..=at] == "a" { "b" } else { "a" };
            for text in [
                [&line[..at], other, &line[at + 1..]].concat(),
                line[..at + 1].to_owned() + "a",
                line[..at].into(),
            ] {
                assert!(text == line || Invite::parse(&text).is_err(), "{text}");
            }
        }
    }
}
