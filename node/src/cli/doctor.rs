//! `gleaner doctor`: why this node does not join or work.

use std::net::{SocketAddr, UdpSocket};
use std::process::ExitCode;

use anyhow::Result;
use gleaner_protocol::State;
use indicatif::HumanBytes;

use super::start::NO_CLUSTER;
use super::text::{count, plain, print};
use crate::cluster::room::disk_level;
use crate::control::client::Client;
use crate::control::{Overview, Request};
use crate::home::Home;
use crate::network::book::Book;
use crate::network::probe::{Finding, probe};
use crate::os::sandbox;
use crate::settings::Settings;

/// Of the addresses that the node remembers, so many are tried.
const REMEMBERED: usize = 4;

#[derive(Default)]
struct Findings {
    lines: Vec<String>,
    faults: usize,
}

impl Findings {
    fn fine(&mut self, text: impl AsRef<str>) {
        self.lines.push(format!("ok       {}", plain(text.as_ref())));
    }

    fn remark(&mut self, text: impl AsRef<str>) {
        self.lines.push(format!("note     {}", plain(text.as_ref())));
    }

    fn fault(&mut self, text: impl AsRef<str>) {
        self.lines.push(format!("PROBLEM  {}", plain(text.as_ref())));
        self.faults += 1;
    }
}

/// Ends with 1 if it finds a problem.
pub async fn run(home: &Home) -> Result<ExitCode> {
    let mut found = Findings::default();
    let settings = Settings::current(home)
        .inspect_err(|error| found.fault(format!("{error:#}").replace('\n', " ")))
        .unwrap_or_default();
    let overview = match Client::try_connect(home).await {
        Ok(Some(mut client)) => {
            if client.engine != gleaner_analyses::ENGINE {
                found.fault("The node runs another version than this command. Restart it: `gleaner leave`, `gleaner join`.");
            }
            Some(client.call::<Overview>(Request::Overview).await?)
        }
        Ok(None) => {
            found.fault(format!(
                "No node is running. `gleaner join` starts it; its log is {}.",
                home.log().display()
            ));
            None
        }
        Err(error) => {
            found.fault(format!("{error:#}"));
            None
        }
    };
    if let Some(overview) = &overview {
        check_cluster(overview, &mut found);
    }
    check_network(home, &settings, overview.as_ref(), &mut found).await;

    let level = disk_level(home.state.ancestors().find(|folder| folder.exists()).unwrap_or(&home.state));
    let room = format!("{} has {} free beyond its reserve", home.state.display(), HumanBytes(level.left));
    if level.is_full() {
        found.fault(format!("The disk is full: {room}. Free some, or `gleaner forget` jobs."))
    } else {
        found.fine(room)
    }
    match sandbox::fault() {
        _ if settings.no_sandbox => {
            found.remark("The sandbox is turned off, so tools have all of this user's rights.")
        }
        Some(fault) if settings.allow_exec => {
            found.fault(format!("There is no sandbox: {fault}. Other members' tools are refused."))
        }
        Some(fault) => found.remark(format!("There is no sandbox: {fault}.")),
        None => found.fine("The sandbox works."),
    }
    if !settings.allow_exec {
        found.remark("Other members' tools do not run here. --allow-exec would let them.");
    }
    print(found.lines.join("\n"))?;
    Ok(if found.faults > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn check_cluster(Overview { nodes, jobs, key }: &Overview, found: &mut Findings) {
    found.fine(format!(
        "The node is up, and sees {}. Its key is {}.",
        count(nodes.len(), "node"),
        key.as_deref().unwrap_or("unknown")
    ));
    nodes[0].reason.iter().for_each(|reason| found.remark(format!("It {reason}.")));
    if nodes[0].workers == 0 {
        found.remark("It has no workers, so it only submits and stores.");
    }
    for node in nodes.iter().filter(|node| node.engine != nodes[0].engine) {
        found.fault(format!("{} runs another version of Gleaner. Install the same one on both.", node.name));
    }
    for job in jobs.iter().filter(|job| job.progress.state == State::Waiting) {
        found.remark(format!(
            "Job {} waits: {}.",
            job.id,
            job.progress.reason.as_deref().unwrap_or_default()
        ));
    }
}

async fn check_network(home: &Home, settings: &Settings, overview: Option<&Overview>, found: &mut Findings) {
    let invite = match home.invite() {
        Ok(Some(invite)) => invite,
        Ok(None) if overview.is_some() => {
            return found.remark("The node is shared, so only root can test its network.");
        }
        Ok(None) => return found.fault(NO_CLUSTER),
        Err(error) => return found.fault(format!("{error:#}")),
    };
    let nodes = overview.map_or(&[][..], |overview| &overview.nodes);
    let mut addresses: Vec<SocketAddr> =
        nodes.iter().skip(1).filter_map(|node| node.addresses.first().copied()).collect();
    // With company, the rest are only nodes that have gone.
    let is_alone = addresses.is_empty();
    if is_alone {
        addresses.extend(
            invite
                .addresses
                .iter()
                .copied()
                .chain(Book::load(&home.store(&invite)).sample(REMEMBERED, |_| true)),
        );
    }
    for peer in settings.peers() {
        match tokio::net::lookup_host(&peer).await {
            Ok(mut resolved) => addresses.extend(resolved.next()),
            Err(error) => found.fault(format!("The peer {peer} is not known: {error}.")),
        }
    }
    addresses.retain(|address| nodes.first().is_none_or(|me| !me.addresses.contains(address)));
    addresses.sort();
    addresses.dedup();
    let findings =
        futures::future::join_all(addresses.iter().map(|address| probe(invite.secret, *address))).await;
    let reaches_one = findings.contains(&Finding::Member);
    for (address, finding) in addresses.iter().zip(findings) {
        let text = match finding {
            Finding::Member => "is a member, and answers",
            Finding::Closed => {
                "has nothing on its port: that node is down, or a firewall turns this one away"
            }
            Finding::Silent => "does not answer: the machine is off, or a firewall has blocked the port",
            Finding::OtherSecret => {
                "has another secret: the invite is wrong or old. Get a new one with `gleaner invite` there"
            }
            Finding::OtherVersion => {
                "speaks another version of the protocol. Install the same Gleaner on both"
            }
        };
        let report = match finding {
            Finding::Member => Findings::fine,
            Finding::Closed | Finding::Silent if reaches_one => Findings::remark,
            _ => Findings::fault,
        };
        report(found, format!("{address} {text}."));
    }
    // To connect a datagram socket asks for a route, and sends nothing.
    let route = || UdpSocket::bind("0.0.0.0:0")?.connect((libp2p::mdns::IPV4_MDNS_MULTICAST_ADDRESS, 5353));
    if settings.listen.is_some_and(|address| address.ip().is_loopback()) {
        found.remark("It listens on loopback, so there is no multicast, and no other machine can reach it.");
    } else if let Err(error) = route() {
        found.remark(format!(
            "There is no route for multicast ({error}), so nodes may need --peer HOST:PORT."
        ));
    } else if is_alone {
        found.remark("Multicast has found no member. It stays in one subnet, and needs UDP port 5353; else use --peer.");
    }
}
