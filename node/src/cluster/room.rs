//! Keeps a node within its quota, and a reserve of the disk free.
//!
//! When room is short, the cache goes first, and then what the cluster can spare. The node also says
//! that it is full, so that it is sent no copies and a collector takes its results early. With next to
//! no room it takes no work. A result that nobody has collected is never dropped.

use std::os::unix::fs::MetadataExt;
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use gleaner_protocol::{Activity, Topic};

use super::{Node, Parts};

/// The reserve is this share of the disk, up to so many bytes.
const RESERVE_SHARE: u64 = 20;
const MAX_RESERVE_BYTES: u64 = 4 << 30;

const ALERT_INTERVAL: Duration = Duration::from_millis(100);
const IDLE_INTERVAL: Duration = Duration::from_secs(5);

/// Measuring the store takes at most about this share of the time.
const MEASURE_SHARE: u32 = 20;

/// A node that lacked room for an input stays full for so long. Otherwise it would be sent it again.
const SQUEEZE_TIME: Duration = Duration::from_secs(300);

pub struct Room {
    quota: Option<u64>,
    squeezed: Mutex<Option<Instant>>,
}

#[derive(Clone, Copy)]
pub struct Level {
    /// What may still be written.
    pub left: u64,
    /// With less left than this, the node is full.
    margin: u64,
}

impl Level {
    pub fn is_full(self) -> bool {
        self.left < self.margin
    }

    fn fits(self, bytes: u64) -> bool {
        self.left >= bytes.saturating_add(self.margin / 3)
    }
}

impl Room {
    pub fn new(quota: Option<u64>) -> Self {
        Self { quota, squeezed: Mutex::new(None) }
    }

    fn squeezed(&self) -> std::sync::MutexGuard<'_, Option<Instant>> {
        self.squeezed.lock().expect("a panic ends the process")
    }
}

/// What the disk of `folder` allows, whatever the quota.
pub fn disk_level(folder: &std::path::Path) -> Level {
    let Ok(disk) = rustix::fs::statvfs(folder) else { return Level { left: 0, margin: 1 } };
    let reserve = (disk.f_blocks * disk.f_frsize / RESERVE_SHARE).min(MAX_RESERVE_BYTES);
    Level { left: (disk.f_bavail * disk.f_frsize).saturating_sub(reserve), margin: reserve }
}

pub fn disk_use(folder: &std::path::Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten();
    files.filter_map(|it| it.path().symlink_metadata().ok()).map(|it| it.blocks() * 512).sum()
}

fn level(node: &Parts, room: &Room) -> Level {
    let disk = disk_level(&node.store.folder);
    let Some(quota) = room.quota else { return disk };
    let used = disk_use(&node.store.folder) + disk_use(node.cache.folder());
    let within_quota = Level { left: quota.saturating_sub(used), margin: quota / 3 };
    if within_quota.left <= disk.left {
        within_quota
    } else {
        Level { margin: disk.margin.min(quota / 3), ..disk }
    }
}

impl Node {
    /// None for a local run, which may fill its user's disk as any program may.
    async fn level(&self) -> Option<Level> {
        self.read(|node, _| node.room.as_ref().map(|room| level(node, room))).await
    }

    /// Whether so many bytes may be written. If they are `needed` here, room is made for them.
    pub async fn has_room(&self, bytes: u64, needed: bool) -> bool {
        let (Some(room), Some(level)) = (&self.room, self.level().await) else { return true };
        let level = self.make_room(level, bytes, needed).await;
        let fits = if needed { level.fits(bytes) } else { level.left >= bytes.saturating_add(level.margin) };
        if !fits {
            *room.squeezed() = Some(Instant::now());
        }
        fits
    }

    /// Drops things until so many bytes can be written without being full.
    async fn make_room(&self, mut level: Level, bytes: u64, drops_inputs: bool) -> Level {
        let lacking = move |level: Level| bytes.saturating_add(level.margin).saturating_sub(level.left);
        if lacking(level) == 0 {
            return level;
        }
        self.read(move |node, _| node.cache.shrink(lacking(level))).await;
        let mut spare = self.ask(|peer| peer.spare()).await;
        spare.retain(|(_, topic, _)| drops_inputs || *topic != Topic::Inputs);
        spare.sort_by_key(|(_, topic, _)| *topic == Topic::Inputs);
        level = self.level().await.unwrap_or(level);
        for (job, topic, indices) in spare {
            let steps = if topic == Topic::Inputs {
                indices.iter().map(gleaner_protocol::Indices::one).collect()
            } else {
                vec![indices]
            };
            for indices in steps {
                if lacking(level) == 0 {
                    return level;
                }
                if let (Topic::Inputs, Some(room)) = (topic, &self.room) {
                    *room.squeezed() = Some(Instant::now());
                }
                self.keep(job, move |store, permit| Ok(store.drop_spare(permit, job, topic, &indices))).await;
                level = self.level().await.unwrap_or(level);
            }
        }
        level
    }
}

pub async fn watch(node: Node) {
    let Some(room) = &node.room else { return };
    loop {
        let started = Instant::now();
        let Some(level) = node.level().await else { return };
        let took = started.elapsed();
        let after = node.make_room(level, 0, true).await;
        let is_full = after.is_full() || room.squeezed().is_some_and(|when| when.elapsed() < SQUEEZE_TIME);
        node.is_out_of_room.store(after.left == 0, Ordering::Relaxed);
        node.cache.set_frozen(level.is_full());
        node.set_disk_full(is_full, !after.fits(0));
        let is_working = node.ask(|peer| peer.profile().activity == Activity::Working).await;
        tokio::time::sleep(ALERT_INTERVAL.max(took * MEASURE_SHARE)).await;
        if !is_working && !after.is_full() {
            let starts = node.until(|peer| (peer.profile().activity == Activity::Working).then_some(()));
            _ = tokio::time::timeout(IDLE_INTERVAL, starts).await;
        }
    }
}
