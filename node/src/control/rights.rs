//! Who is calling the control socket, and what they may ask.

use anyhow::{Result, ensure};

use super::Request;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    /// Anyone at a machine whose node is shared.
    Guest,
    /// In the group that may submit.
    Submitter,
    /// The node's own user, or root.
    Keeper,
}

pub struct Caller {
    rank: Rank,
    /// Has the node's own user id.
    pub is_own: bool,
    id: u32,
    /// That may submit.
    group: Option<String>,
}

impl Caller {
    pub fn myself() -> Self {
        Self { rank: Rank::Keeper, is_own: true, id: rustix::process::geteuid().as_raw(), group: None }
    }

    /// Gives nothing for a user who is to be turned away. `group` is set if the node is shared.
    pub async fn identify(id: u32, group: Option<String>) -> Option<Self> {
        let me = Self::myself();
        let rank = match &group {
            _ if id == me.id || id == 0 => Rank::Keeper,
            Some(group) if look_up(id, "-Gn").await.split_whitespace().any(|name| name == group) => {
                Rank::Submitter
            }
            Some(_) => Rank::Guest,
            None => return None,
        };
        Some(Self { rank, is_own: id == me.id, id, group })
    }

    pub async fn name(&self) -> String {
        Some(look_up(self.id, "-un").await)
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| self.id.to_string())
    }

    /// How many bytes a request may have. A guest has no long ones to make.
    pub fn limit(&self, for_jobs: usize) -> usize {
        if self.rank == Rank::Guest { 1 << 20 } else { for_jobs }
    }

    pub fn check(&self, request: &Request) -> Result<()> {
        let group = self.group.as_deref().unwrap_or_default();
        let (needed, who) = match request {
            Request::Overview | Request::Company | Request::Find(_) | Request::Pause(_) => {
                (Rank::Guest, String::new())
            }
            Request::Leave | Request::Lend(_) => {
                (Rank::Keeper, "root. `gleaner pause` keeps the machine for you".into())
            }
            _ => {
                (Rank::Submitter, format!("the group `{group}`. Ask to be added to it, or run with --local"))
            }
        };
        ensure!(self.rank >= needed, "this machine's node takes that only from {who}");
        Ok(())
    }
}

/// `id` asks wherever the system keeps its users, such as LDAP.
async fn look_up(user: u32, what: &str) -> String {
    let output = tokio::process::Command::new("id").args([what, &user.to_string()]).output().await;
    output.map_or_default(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
