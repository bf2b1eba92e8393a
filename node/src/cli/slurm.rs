//! `gleaner slurm`: borrows nodes from a batch scheduler, as pilot jobs that join this cluster.

use std::io::Write;
use std::net::SocketAddr;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::start::invitation;
use super::text::{count, note, print};
use crate::control::client::Client;
use crate::control::{Overview, Request};
use crate::home::{Home, write_private};
use crate::values::Span;

const SCRIPT: &str = include_str!("../../templates/pilot.sh");

/// Slurm warns a pilot so many seconds before its time limit, give or take a minute.
const WARNING_SECONDS: u32 = 120;

#[derive(clap::Args)]
pub struct Slurm {
    /// How many pilot jobs to submit; each runs one node
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    pilots: u32,
    /// A pilot leaves when it has had no work for so long
    #[arg(long, default_value = "5m", value_name = "TIME")]
    idle: Span,
    /// Where a pilot listens [default: any free port, on loopback if this node is]
    #[arg(long, value_name = "IP:PORT")]
    listen: Option<SocketAddr>,
    /// Let pilots run other members' tools too, in a sandbox; they always run yours
    #[arg(long)]
    allow_exec: bool,
    /// Run those with all your rights on the batch cluster
    #[arg(long, requires = "allow_exec")]
    no_sandbox: bool,
    /// Options for sbatch
    #[arg(last = true, value_name = "SBATCH_OPTION")]
    options: Vec<String>,
}

impl Slurm {
    pub async fn run(self, home: &Home) -> Result<()> {
        let overview: Overview = Client::connect(home).await?.call(Request::Overview).await?;
        let (key, is_loopback) =
            (overview.key.clone(), overview.nodes[0].addresses.iter().all(|it| it.ip().is_loopback()));
        // Slurm keeps a job's script and environment, so the secret goes by a file of this user's.
        let invite = home.config.join("pilot-invite");
        write_private(&invite, &invitation(home, Some(overview))?)?;
        let listen = self
            .listen
            .map_or(if is_loopback { "127.0.0.1:0" } else { "0.0.0.0:0" }.into(), |it| it.to_string());
        let idle = self.idle.0.as_secs_f64().to_string();
        let mut flags = vec!["--listen", &listen, "--leave-when-idle", &idle];
        flags.extend(key.iter().flat_map(|key| ["--trust", key]));
        flags.extend(self.allow_exec.then_some("--allow-exec"));
        flags.extend(self.no_sandbox.then_some("--no-sandbox"));

        let [binary, invite] =
            [std::env::current_exe()?, invite].map(|path| path.to_string_lossy().into_owned());
        let (binary, invite, flags) =
            (shlex::try_quote(&binary)?, shlex::try_quote(&invite)?, shlex::try_join(flags)?);
        let script = format!("#!/bin/sh\nGLEANER={binary}\nINVITE_FILE={invite}\nset -- {flags}\n{SCRIPT}");
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--parsable", "--job-name=gleaner", "--nodes=1", "--ntasks=1", "--no-requeue"]);
        sbatch
            .arg(format!("--signal=B:TERM@{WARNING_SECONDS}"))
            .args((self.pilots > 1).then(|| format!("--array=1-{}", self.pilots)));
        sbatch
            .args(&self.options)
            .env_remove(crate::os::process::INVITE_VARIABLE)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child =
            sbatch.spawn().context("cannot start sbatch. Run this on a machine that can submit to Slurm")?;
        // If sbatch has refused its options, its status says so.
        _ = child.stdin.take().context("it has no input")?.write_all(script.as_bytes());
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success(),
            "sbatch took no job ({}). Check the options after --",
            output.status
        );
        note(format!(
            "Slurm has {}, as this job. Each shows in `gleaner status` once it runs:",
            count(self.pilots, "pilot")
        ));
        print(String::from_utf8_lossy(&output.stdout).trim())
    }
}
