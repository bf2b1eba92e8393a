//! `init`, `join`, `invite`, `pause` and `leave`: the life of this machine's node.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::text::{count, note, plain, print};
use crate::cluster::daemon;
use crate::control::client::{Client, HungUp};
use crate::control::{Overview, Request};
use crate::home::{HOME_VARIABLE, Home, STATE_VARIABLE};
use crate::invite::{Invite, MAX_ADDRESSES};
use crate::os::process::{Interrupts, own_command, take_name};
use crate::owner::Pause;
use crate::settings::Settings;

pub const NO_CLUSTER: &str = "this machine is in no cluster yet. Run `gleaner join INVITE` with what `gleaner invite` \
                          prints on a member, or found one with `gleaner init`";

pub async fn init(home: &Home, flags: Settings, new_secret: bool) -> Result<()> {
    let known = home.invite()?;
    let invite = match known {
        Some(known) if new_secret => Some(Invite { cluster: known.cluster, ..Invite::found() }),
        Some(_) => None,
        None => Some(Invite::found()),
    };
    if prepare(home, flags, invite.as_ref())? {
        return be_node(home, false, true).await;
    }
    detach(home)?;
    if invite.is_none() {
        note("This machine was in a cluster already, and stays in it. `--new-secret` would start afresh.");
    }
    let overview = greet(home).await?;
    note("On each other machine, run `gleaner join` with this invite. Whoever has it can use the cluster:");
    print(invitation(home, Some(overview))?)
}

pub async fn join(home: &Home, flags: Settings, invite: Option<String>) -> Result<()> {
    let given = invite.filter(|text| !text.is_empty()).map(|text| Invite::parse(&text)).transpose()?;
    ensure!(given.is_some() || home.invite()?.is_some(), NO_CLUSTER);
    if prepare(home, flags, given.as_ref())? {
        // The process list would show the invite for as long as this process ran.
        return Err(own_command().arg("node").exec()).context("cannot start the node");
    }
    detach(home)?;
    if given.is_some() && !Client::connect(home).await?.call::<bool>(Request::Company).await? {
        note(
            "No member has answered yet. The node keeps trying. If `gleaner status` stays alone, the invite",
        );
        note(
            "may be old or a firewall in the way: get a new invite, or name a member with --peer HOST:PORT.",
        );
    }
    greet(home).await.map(drop)
}

/// Saves what the node is to start with. Returns whether it is to stay in the foreground.
fn prepare(home: &Home, flags: Settings, invite: Option<&Invite>) -> Result<bool> {
    let (flags, configured) = (flags.checked()?, Settings::configured(home)?);
    let _lock = home.lock()?;
    if flags.has_flags() {
        flags.remember(home)?;
    }
    if let Some(invite) = invite {
        home.save_invite(invite)?;
    }
    Ok(flags.or(configured)?.foreground)
}

/// Starts the node in the background. It closes its output when it is up, or writes there why not.
fn detach(home: &Home) -> Result<()> {
    let log = File::options().append(true).create(true).open(home.log())?;
    let mut command = own_command();
    command
        .args(["node", "--detached"])
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log);
    command.env(HOME_VARIABLE, &home.config).env(STATE_VARIABLE, &home.state);
    let mut child = command.spawn().context("cannot start the node")?;
    let mut complaint = String::new();
    child.stdout.take().context("it has no output")?.read_to_string(&mut complaint)?;
    ensure!(complaint.is_empty(), complaint);
    if let Some(status) = child.try_wait()? {
        bail!("the node ended at once ({status}). See {}", home.log().display());
    }
    Ok(())
}

async fn greet(home: &Home) -> Result<Overview> {
    let overview: Overview = Client::connect(home).await?.call(Request::Overview).await?;
    let (me, nodes) = (&overview.nodes[0], count(overview.nodes.len(), "node"));
    let addresses = me.addresses.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    note(format!(
        "Node {} is up on {addresses} with {}. It sees {nodes}.",
        plain(&me.name),
        count(me.workers, "worker")
    ));
    Ok(overview)
}

/// Runs the node in this process, until it leaves.
pub async fn be_node(home: &Home, detached: bool, show_invite: bool) -> Result<()> {
    take_name();
    // libp2p warns of every stranger that knocks, and of every broadcast that nobody hears.
    let targets = Targets::new().with_target("gleaner", Level::INFO).with_default(Level::ERROR);
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).finish().with(targets).init();
    let start = async {
        if detached {
            rustix::process::setsid()?;
        }
        let (interrupts, lock) = (Interrupts::catch()?, home.lock()?);
        let settings = Settings::current(home)?;
        anyhow::Ok((
            daemon::start(home, &home.invite()?.context(NO_CLUSTER)?, &settings).await?,
            interrupts,
            lock,
        ))
    };
    let started = start.await;
    if detached {
        if let Err(error) = &started {
            _ = write!(io::stdout(), "{error:#}");
        }
        io::stdout().flush()?;
        rustix::stdio::dup2_stdout(File::options().write(true).open("/dev/null")?)?;
    }
    let (node, interrupts, lock) = started?;
    if show_invite {
        invite(home).await?;
    }
    daemon::run(&node, interrupts).await;
    // The lock goes with the process, when the port and the socket do.
    std::mem::forget(lock);
    Ok(())
}

pub async fn invite(home: &Home) -> Result<()> {
    let overview = match Client::try_connect(home).await? {
        Some(mut client) => Some(client.call(Request::Overview).await?),
        None => None,
    };
    print(invitation(home, overview)?)
}

/// Without a running node, it has the addresses that this machine joined with.
pub fn invitation(home: &Home, overview: Option<Overview>) -> Result<String> {
    let mut invite = home.invite()?.context(NO_CLUSTER)?;
    match overview {
        Some(Overview { mut nodes, .. }) => {
            // After this one come the nodes that are likeliest to be up.
            nodes[1..].sort_by_key(|node| (node.leaving, !node.durable));
            let own = nodes[0].addresses.iter();
            let others = nodes[1..].iter().filter_map(|node| node.addresses.first());
            invite.addresses = own.chain(others).copied().take(MAX_ADDRESSES).collect();
        }
        None => {
            note("This machine's node is not running, so the addresses in the invite may be out of date.")
        }
    }
    Ok(invite.reveal())
}

pub async fn pause(home: &Home, pause: Pause) -> Result<()> {
    let mut client = Client::connect(home).await?;
    client.call::<()>(Request::Pause(pause)).await?;
    let Overview { nodes, .. } = client.call(Request::Overview).await?;
    note(format!("This node {}.", plain(nodes[0].reason.as_deref().unwrap_or("is free to work"))));
    Ok(())
}

pub async fn leave(home: &Home) -> Result<()> {
    let Some(mut client) = Client::try_connect(home).await? else {
        note("No node is running on this machine.");
        return Ok(());
    };
    let mut left: u32 = client.call(Request::Leave).await?;
    if left > 0 {
        note(format!("Handing over what no other node has: {}.", count(left, "item")));
    }
    loop {
        match client.receive().await {
            Ok(now) => left = now,
            Err(error) if error.is::<HungUp>() => break,
            Err(error) => return Err(error),
        }
    }
    // A shared node has a home of its own.
    _ = File::open(home.lock_path()).and_then(|lock| lock.lock_shared());
    if left > 0 {
        note(format!(
            "No node took {}. They stay on this disk, and come back with `gleaner join`.",
            count(left, "item")
        ));
    }
    note("The node has left.");
    Ok(())
}
