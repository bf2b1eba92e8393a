//! The owner watch: it closes the [`Gate`] when the machine is not free, or when the owner says so.

pub mod hours;
mod sensors;

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use gleaner_protocol::{Activity, Rest};
use hours::Hours;
use sensors::{Sensors, Sign};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use crate::cluster::Node;
use crate::os::desktop::Logind;
use crate::store::file::load;

/// Between two looks, while tasks run and while none does.
const ALERT_INTERVAL: Duration = Duration::from_millis(250);
const IDLE_INTERVAL: Duration = Duration::from_secs(2);

const FILE: &str = "pause";

/// Whose tasks may run.
#[derive(Clone, Default, PartialEq)]
pub struct Gate {
    /// If set, no other member's.
    pub rest: Option<Rest>,
    /// Frozen tasks are to end, so that their memory is free.
    pub evicts: bool,
}

impl Gate {
    /// Someone who submits a job wants it run, even while typing.
    pub fn bars(&self, is_own: bool) -> Option<&str> {
        self.rest.as_ref().filter(|rest| rest.is_paused || !is_own).map(|rest| &*rest.reason)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Pause {
    #[default]
    None,
    Until(SystemTime),
    /// Until `gleaner resume`.
    Open,
}

pub struct Watch {
    /// None on a dedicated machine.
    sensors: Option<Sensors>,
    hours: Vec<Hours>,
    /// For so long tasks stay frozen.
    patience: Duration,
}

impl Watch {
    /// With no `quiet` time, nobody sits at the machine.
    pub fn new(quiet: Option<Duration>, hours: Vec<Hours>, patience: Duration) -> anyhow::Result<Self> {
        Ok(Self { sensors: quiet.map(Sensors::new).transpose()?, hours, patience })
    }

    /// Tells `ready` when the gate has first been set.
    pub async fn run(
        mut self,
        node: Node,
        mut pause: watch::Receiver<Pause>,
        ready: tokio::sync::oneshot::Sender<()>,
    ) {
        let (logind, mut ready) = (Logind::connect().await, Some(ready));
        let (mut closed, mut awake) = (None::<Instant>, None);
        loop {
            let sign = match &mut self.sensors {
                Some(sensors) => sensors.look(logind.as_ref()).await,
                None => None,
            };
            let rest = self.rest(*pause.borrow_and_update(), sign);
            closed = rest.as_ref().and(closed.or(Some(Instant::now())));
            let evicts =
                closed.is_some_and(|since| since.elapsed() > self.patience || sign == Some(Sign::Memory));
            let is_free = rest.is_none();
            node.set_gate(Gate { rest, evicts });
            if let Some(ready) = ready.take() {
                _ = ready.send(());
            }

            let is_working = node.ask(|peer| peer.profile().activity == Activity::Working).await;
            awake = match (&logind, awake) {
                (Some(logind), None) if is_working && is_free => Some(logind.stay_awake().await),
                (_, awake) => awake.filter(|_| is_working && is_free),
            };
            let starts = node.until(|peer| (peer.profile().activity == Activity::Working).then_some(()));
            tokio::select! {
                () = tokio::time::sleep(if is_working { ALERT_INTERVAL } else { IDLE_INTERVAL }) => {}
                _ = pause.changed() => {}
                () = starts, if !is_working => {}
            }
        }
    }

    fn rest(&self, pause: Pause, sign: Option<Sign>) -> Option<Rest> {
        let rest = |is_paused, reason: &str| Some(Rest { is_paused, reason: reason.into() });
        let is_off_hours = || {
            let now = jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now());
            !self.hours.iter().any(|hours| hours.contain(now))
        };
        match pause {
            Pause::Open => rest(true, "is paused until `gleaner resume`"),
            Pause::Until(time) if time > SystemTime::now() => rest(
                true,
                &format!("is paused until {:.0}", jiff::Timestamp::try_from(time).unwrap_or_default()),
            ),
            _ if !self.hours.is_empty() && is_off_hours() => rest(false, "is outside its working hours"),
            _ => rest(false, sign?.reason()),
        }
    }
}

impl Pause {
    /// It outlasts a restart of the node.
    pub fn load(store: &std::path::Path) -> Self {
        load(&Self::path(store)).unwrap_or_default()
    }

    pub fn path(store: &std::path::Path) -> PathBuf {
        store.join(FILE)
    }
}
