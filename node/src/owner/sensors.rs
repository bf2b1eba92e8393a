//! Signs that the machine is not free.

use std::time::{Duration, Instant, SystemTime};

use sysinfo::{MemoryRefreshKind, System};

use crate::os::desktop::{Logind, TERMINAL_GRAIN, last_terminal_input};
use crate::os::process::own_cpu_seconds;

/// Other programs are the owner's work if they use so many cores, in so many looks in a row.
const BUSY_CORES: f64 = 0.5;
const BUSY_LOOKS: u32 = 2;

/// After a sign other than input, work resumes so soon, unless the quiet time is shorter.
const CALM_TIME: Duration = Duration::from_secs(20);

/// The share of memory that must be available.
const FREE_MEMORY: f64 = 0.05;

const BATTERY_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Memory,
    Input,
    Load,
    Battery,
}

impl Sign {
    /// It completes "this node".
    pub fn reason(self) -> &'static str {
        match self {
            Self::Memory => "is short of memory",
            Self::Input => "has someone at its keyboard",
            Self::Load => "is busy with other programs",
            Self::Battery => "runs on battery",
        }
    }
}

pub struct Sensors {
    quiet: Duration,
    system: System,
    /// Each sign counts until then.
    until: [(Sign, Instant); 4],
    typed: Option<SystemTime>,
    /// When the CPU was last looked at, and what this node had used by then.
    cpu: (Instant, f64),
    busy_looks: u32,
    next_battery: Instant,
}

impl Sensors {
    /// Work resumes when nobody has typed for `quiet`.
    pub fn new(quiet: Duration) -> anyhow::Result<Self> {
        let (now, mut system) = (Instant::now(), System::new()?);
        system.refresh_cpu_usage();
        let until = [Sign::Memory, Sign::Input, Sign::Load, Sign::Battery].map(|sign| (sign, now));
        Ok(Self {
            quiet,
            system,
            until,
            typed: None,
            cpu: (now, own_cpu_seconds()),
            busy_looks: 0,
            next_battery: now,
        })
    }

    fn note(&mut self, sign: Sign, lasting: Duration) {
        let until = &mut self.until[sign as usize].1;
        *until = (Instant::now() + lasting).max(*until);
    }

    /// The weightiest sign that still counts.
    pub async fn look(&mut self, logind: Option<&Logind>) -> Option<Sign> {
        let (calm, typed) = (CALM_TIME.min(self.quiet), last_terminal_input());
        if let Some(time) = typed.filter(|_| typed > self.typed) {
            // The wall clock may jump, so it is believed only of what came before the first look.
            let age = if self.typed.is_none() { time.elapsed().unwrap_or_default() } else { Duration::ZERO };
            self.note(Sign::Input, (self.quiet + TERMINAL_GRAIN).saturating_sub(age));
        }
        self.typed = typed.or(Some(SystemTime::UNIX_EPOCH));
        if let Some(logind) = logind
            && logind.is_screen_in_use().await.unwrap_or(false)
        {
            // The desktop has a quiet time of its own before it says that it is idle.
            self.note(Sign::Input, calm);
        }
        if self.others_are_busy() {
            self.note(Sign::Load, calm);
        }
        self.system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        if (self.system.available_memory() as f64) < FREE_MEMORY * self.system.total_memory() as f64 {
            self.note(Sign::Memory, calm);
        }
        if self.next_battery <= Instant::now() {
            self.next_battery = Instant::now() + BATTERY_INTERVAL;
            if is_discharging() {
                self.note(Sign::Battery, 2 * BATTERY_INTERVAL);
            }
        }
        self.until.iter().find(|(_, until)| *until > Instant::now()).map(|(sign, _)| *sign)
    }

    fn others_are_busy(&mut self) -> bool {
        if self.cpu.0.elapsed() > sysinfo::MINIMUM_CPU_UPDATE_INTERVAL {
            self.system.refresh_cpu_usage();
            let (since, before) = std::mem::replace(&mut self.cpu, (Instant::now(), own_cpu_seconds()));
            let all = f64::from(self.system.global_cpu_usage()) / 100.0 * self.system.cpus().len() as f64;
            let own = (self.cpu.1 - before) / (self.cpu.0 - since).as_secs_f64();
            self.busy_looks = if all - own > BUSY_CORES { self.busy_looks + 1 } else { 0 };
        }
        self.busy_looks >= BUSY_LOOKS
    }
}

fn is_discharging() -> bool {
    let batteries = starship_battery::Manager::new().and_then(|manager| manager.batteries());
    batteries
        .into_iter()
        .flatten()
        .flatten()
        .any(|battery| battery.state() == starship_battery::State::Discharging)
}
