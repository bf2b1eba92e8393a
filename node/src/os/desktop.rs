//! Whether someone is at the machine: its terminals, and what logind knows of its screens.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use zbus::{OwnedFd, OwnedObjectPath, OwnedVariant};

const LOGIND: Option<&str> = Some("org.freedesktop.login1");
const MANAGER_PATH: &str = "/org/freedesktop/login1";
const MANAGER: Option<&str> = Some("org.freedesktop.login1.Manager");
const ANSWER_TIME: Duration = Duration::from_millis(500);

/// The kernel notes input on a terminal at most so often.
pub const TERMINAL_GRAIN: Duration = Duration::from_secs(8);

/// When anything was last typed on a console, in a terminal window or over ssh.
pub fn last_terminal_input() -> Option<SystemTime> {
    let windows = Path::new("/dev/pts")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|it| it.file_name() != "ptmx");
    let consoles = (1..=6).map(|number| format!("/dev/tty{number}").into());
    let typed = |path: std::path::PathBuf| path.metadata().ok()?.accessed().ok();
    windows.map(|entry| entry.path()).chain(consoles).filter_map(typed).max()
}

pub struct Logind(zbus::Connection);

/// While it exists, the machine does not fall asleep.
pub struct Wakefulness(#[expect(dead_code, reason = "closing it ends the lock")] OwnedFd);

impl Logind {
    pub async fn connect() -> Option<Self> {
        let connection = zbus::connection::Builder::system().method_timeout(ANSWER_TIME).build();
        tokio::time::timeout(ANSWER_TIME, connection).await.ok()?.ok().map(Self)
    }

    /// Whether a user's desktop is on a screen, and does not say that it is idle.
    pub async fn is_screen_in_use(&self) -> zbus::Result<bool> {
        let list = self.0.call_method(LOGIND, MANAGER_PATH, MANAGER, "ListSessions", &()).await?;
        let sessions: Vec<(String, u32, String, String, OwnedObjectPath)> = list.body().deserialize()?;
        for (.., path) in sessions.iter().filter(|(.., seat, _)| !seat.is_empty()) {
            let all = ("org.freedesktop.login1.Session",);
            let reply = self
                .0
                .call_method(LOGIND, path, Some("org.freedesktop.DBus.Properties"), "GetAll", &all)
                .await?;
            let facts: HashMap<String, OwnedVariant> = reply.body().deserialize()?;
            let text =
                |name| facts.get(name).and_then(|value| <&str>::try_from(value).ok()).unwrap_or_default();
            let flag =
                |name| facts.get(name).and_then(|value| bool::try_from(value).ok()).unwrap_or_default();
            let is_desktop = ["x11", "wayland", "mir"].contains(&text("Type")) && text("Class") == "user";
            if is_desktop && flag("Active") && !flag("IdleHint") && !flag("LockedHint") {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub async fn stay_awake(&self) -> Option<Wakefulness> {
        // A process outside any session may be allowed only the second.
        for what in ["sleep:idle", "idle"] {
            let request = (what, "Gleaner", "it is working on a job", "block");
            if let Ok(reply) = self.0.call_method(LOGIND, MANAGER_PATH, MANAGER, "Inhibit", &request).await {
                return reply.body().deserialize().ok().map(Wakefulness);
            }
        }
        None
    }
}
