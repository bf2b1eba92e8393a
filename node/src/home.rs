//! Where a user's config and this machine's state are.
//!
//! Config, with the secret, may be shared among machines. State is for one machine, on a local disk,
//! and is made anew when it is missing.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gleaner_analyses::Scratch;

use crate::invite::Invite;

pub const HOME_VARIABLE: &str = "GLEANER_HOME";
pub const STATE_VARIABLE: &str = "GLEANER_STATE";
const SOCKET_VARIABLE: &str = "GLEANER_SOCKET";

/// What `statfs` calls NFS, SMB, SMB2, CIFS, the two kinds of AFS, Ceph, Lustre, GPFS and BeeGFS.
const NETWORK_FILE_SYSTEMS: [u32; 10] = [
    0x6969,
    0x517b,
    0xfe53_4d42,
    0xff53_4d42,
    0x5346_414f,
    0x6b41_4653,
    0x00c3_6400,
    0x0bd0_0bd0,
    0x4750_4653,
    0x1983_0326,
];

#[derive(Clone)]
pub struct Home {
    pub config: PathBuf,
    pub state: PathBuf,
    /// The user has not chosen it.
    pub is_usual: bool,
}

/// Where a node that is shared among a machine's users listens for them.
pub fn shared_socket() -> PathBuf {
    variable(SOCKET_VARIABLE).unwrap_or("/run/gleaner/control".into())
}

fn variable(name: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(name)?).ok()
}

impl Home {
    pub fn find() -> Result<Self> {
        if let Some(config) = variable(HOME_VARIABLE) {
            return Ok(Self {
                state: variable(STATE_VARIABLE).unwrap_or(config.join("state")),
                config,
                is_usual: false,
            });
        }
        let config =
            dirs::config_dir().with_context(|| format!("you have no home folder. Set {HOME_VARIABLE}"))?;
        let state = match dirs::state_dir().filter(|folder| is_local(folder)) {
            Some(folder) => folder.join("gleaner"),
            None => format!("/var/tmp/gleaner-{}", rustix::process::geteuid().as_raw()).into(),
        };
        Ok(Self {
            config: config.join("gleaner"),
            state: variable(STATE_VARIABLE).unwrap_or(state),
            is_usual: true,
        })
    }

    /// Makes the state folder, for this user alone.
    pub fn prepare(&self) -> Result<()> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&self.state);
        made.with_context(|| {
            format!("cannot make {}. Set {HOME_VARIABLE} to a folder of yours", self.state.display())
        })?;
        self.check_owner(&self.state.symlink_metadata()?)?;
        self.check_owner(&self.state.metadata()?)
    }

    /// In `/var/tmp`, someone else could have made it first.
    fn check_owner(&self, state: &fs::Metadata) -> Result<()> {
        ensure!(
            state.uid() == rustix::process::geteuid().as_raw(),
            "{} belongs to another user. Set {HOME_VARIABLE} to a folder of yours",
            self.state.display()
        );
        Ok(())
    }

    /// Held by the node while it runs.
    pub fn lock(&self) -> Result<File> {
        self.prepare()?;
        let file = File::create(self.lock_path()).with_context(|| self.lock_path().display().to_string())?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => bail!(
                "a node is already running on {}. See it with `gleaner status`, stop it with `gleaner leave`, or \
                 give a second one another {HOME_VARIABLE}",
                self.state.display()
            ),
            Err(TryLockError::Error(error)) => {
                Err(error).with_context(|| self.lock_path().display().to_string())
            }
        }
    }

    pub fn lock_path(&self) -> PathBuf {
        self.state.join("lock")
    }

    /// A socket's path has at most 107 bytes, so it goes through the open folder, which comes with it.
    pub fn socket(&self) -> Result<Option<(PathBuf, File)>> {
        let Some(folder) = absent_is_none(File::open(&self.state), &self.state)? else { return Ok(None) };
        self.check_owner(&folder.metadata()?)?;
        Ok(Some((format!("/proc/self/fd/{}/control", folder.as_raw_fd()).into(), folder)))
    }

    pub fn store(&self, invite: &Invite) -> PathBuf {
        self.state.join(format!("store-{:08x}", invite.cluster))
    }

    /// A temporary folder on the local disk.
    pub fn scratch(&self) -> Result<Scratch> {
        self.prepare()?;
        Scratch::new(&self.state.join("scratch"))
            .with_context(|| format!("cannot write to {}", self.state.display()))
    }

    pub fn clones(&self) -> PathBuf {
        self.state.join("clones")
    }

    pub fn cache(&self) -> PathBuf {
        self.state.join("cache")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("node.log")
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// systemd hands a service its secret in a folder of its own.
    pub fn secret(&self) -> PathBuf {
        let handed = variable("CREDENTIALS_DIRECTORY").map(|folder| folder.join("gleaner-secret"));
        handed.filter(|path| path.exists()).unwrap_or(self.config.join("secret"))
    }

    /// The invite with which this user last founded or joined a cluster.
    pub fn invite(&self) -> Result<Option<Invite>> {
        let text = read_text(&self.secret())?;
        text.map(|text| Invite::parse(&text)).transpose().with_context(|| self.secret().display().to_string())
    }

    pub fn save_invite(&self, invite: &Invite) -> Result<()> {
        write_private(&self.secret(), &format!("{}\n", invite.reveal()))
    }
}

fn is_local(path: &Path) -> bool {
    let system = path.ancestors().find_map(|folder| rustix::fs::statfs(folder).ok());
    system.is_some_and(|system| !NETWORK_FILE_SYSTEMS.contains(&(system.f_type as u32)))
}

fn absent_is_none<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_text(path: &Path) -> Result<Option<String>> {
    absent_is_none(read_document(path), path)
}

/// A file that someone may have saved with a byte order mark, or in UTF-16.
pub fn read_document(path: &Path) -> io::Result<String> {
    io::read_to_string(
        encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(fs::File::open(path)?),
    )
}

/// Replaces a file at one stroke. Only this user can read the new one.
pub fn write_private(path: &Path, content: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content.as_ref())?;
        draft.as_file().sync_all()?;
        io::Result::Ok(draft.persist(path)?)
    };
    write().map(drop).with_context(|| format!("cannot write {}", path.display()))
}
