//! `gleaner service`: a systemd unit that starts the node with the machine.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::start::NO_CLUSTER;
use super::text::note;
use crate::control::client::Client;
use crate::home::{Home, write_private};
use crate::invite::Invite;
use crate::settings::Settings;

// The templates are links into `configs/`, so that a package of this crate has them too.
const USER_UNIT: &str = include_str!("../../templates/user.service");
const SYSTEM_UNIT: &str = include_str!("../../templates/system.service");
const NAME: &str = "gleaner.service";

#[derive(clap::Subcommand)]
pub enum Service {
    /// Run the node as a service, in the cluster that you are in
    Install {
        #[command(flatten)]
        scope: Scope,
        /// With --system, the group whose members may submit jobs
        #[arg(long, default_value = "gleaner", requires = "system")]
        group: String,
        /// With --system, the cluster to join, if you are in none
        #[arg(long, env = crate::os::process::INVITE_VARIABLE, hide_env_values = true, hide = true)]
        invite: Option<String>,
    },
    /// Stop the service and remove its unit; the store and the secret stay
    Uninstall {
        #[command(flatten)]
        scope: Scope,
    },
}

#[derive(clap::Args)]
pub struct Scope {
    /// For the whole machine, as a user of its own; needs root
    #[arg(long)]
    system: bool,
    /// With --system, work on the disk image that is mounted here, and start nothing
    #[arg(long, value_name = "FOLDER", requires = "system")]
    root: Option<PathBuf>,
}

impl Service {
    pub async fn run(self, home: &Home) -> Result<()> {
        match self {
            Self::Install { scope, group, invite } => scope.install(home, &group, invite).await,
            Self::Uninstall { scope } => {
                let unit = scope.unit()?;
                ensure!(
                    unit.exists(),
                    "there is no {}. The other kind is removed with or without --system",
                    unit.display()
                );
                scope.control(if scope.root.is_some() {
                    &["disable", NAME]
                } else {
                    &["disable", "--now", NAME]
                })?;
                fs::remove_file(&unit).with_context(|| format!("cannot remove {}", unit.display()))?;
                note("The service is removed. The node's store and the secret are kept.");
                scope.reload()
            }
        }
    }
}

impl Scope {
    fn path(&self, path: &str) -> PathBuf {
        self.root.as_deref().unwrap_or(Path::new("/")).join(path)
    }

    fn unit(&self) -> Result<PathBuf> {
        let folder = if self.system {
            Some(self.path("etc/systemd/system"))
        } else {
            dirs::config_dir().map(|it| it.join("systemd/user"))
        };
        Ok(folder.context("you have no home folder")?.join(NAME))
    }

    fn control(&self, arguments: &[&str]) -> Result<()> {
        let mut command = Command::new("systemctl");
        command
            .args((!self.system).then_some("--user"))
            .args(self.root.iter().flat_map(|root| [Path::new("--root"), root]));
        let status = command
            .args(arguments)
            .status()
            .context("cannot start systemctl. Without systemd, run `gleaner join` at boot")?;
        ensure!(status.success(), "`systemctl {}` failed", arguments.join(" "));
        Ok(())
    }

    fn reload(&self) -> Result<()> {
        if self.root.is_some() { Ok(()) } else { self.control(&["daemon-reload"]) }
    }

    async fn install(&self, home: &Home, group: &str, invite: Option<String>) -> Result<()> {
        let given = invite.map(|text| Invite::parse(&text)).transpose()?;
        let settings = Settings::current(home)?;
        let invite = given.map_or_else(|| home.invite(), |invite| Ok(Some(invite)))?.context(NO_CLUSTER)?;
        let unit = if self.system {
            ensure!(
                !group.is_empty()
                    && group.bytes().all(|it| it.is_ascii_alphanumeric() || b"._-".contains(&it)),
                "{group:?} is no group's name"
            );
            self.copy_to_system(&invite, settings)
                .context("cannot install for the whole machine. That needs root")?;
            SYSTEM_UNIT.replace("--group gleaner", &format!("--group {group}"))
        } else {
            home.save_invite(&invite)?;
            let chosen =
                [(crate::home::HOME_VARIABLE, &home.config), (crate::home::STATE_VARIABLE, &home.state)];
            let chosen = chosen.iter().filter(|_| !home.is_usual).map(|(name, path)| {
                format!("Environment={}\n", quoted(&format!("{name}={}", path.display())))
            });
            let start = format!(
                "{}ExecStart={}",
                chosen.collect::<String>(),
                quoted(&std::env::current_exe()?.to_string_lossy())
            );
            USER_UNIT.replace("ExecStart=gleaner", &start)
        };
        publish(&self.unit()?, unit.as_bytes(), 0o644)?;
        self.reload()?;
        self.control(&["enable", NAME])?;
        if self.root.is_none() {
            if Client::try_connect(&Home { is_usual: false, ..home.clone() }).await?.is_some() {
                super::start::leave(home).await?;
            }
            self.control(&["restart", NAME])?;
        }
        if !self.system
            && !Command::new("loginctl").arg("enable-linger").status().is_ok_and(|status| status.success())
        {
            note(
                "The node will stop when you log out, until root runs `loginctl enable-linger` with your name.",
            );
        }
        note(format!("The node now starts with the machine. Its unit is {}.", self.unit()?.display()));
        Ok(())
    }

    /// The service's user can read nothing in anyone's home.
    fn copy_to_system(&self, invite: &Invite, settings: Settings) -> Result<()> {
        publish(&self.path("usr/local/bin/gleaner"), &fs::read("/proc/self/exe")?, 0o755)?;
        if !self.path("etc/gleaner/config.toml").exists() {
            publish(&self.path("etc/gleaner/config.toml"), toml::to_string(&settings)?.as_bytes(), 0o644)?;
        }
        write_private(&self.path("etc/gleaner/secret"), &invite.reveal())
    }
}

fn publish(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    write_private(path, content)?;
    Ok(fs::set_permissions(path, fs::Permissions::from_mode(mode))?)
}

/// One word of a unit file, in which nothing is expanded.
fn quoted(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('%', "%%"))
}
