//! Pins and lays out a job's inputs, and hands the job to a node.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use futures::StreamExt;
use gleaner_analyses::exec::{self, find_program};
use gleaner_analyses::layout::{Layout, Share, Sources, Span};
use gleaner_analyses::spec::Spec;
use gleaner_analyses::table::Format;
use gleaner_analyses::{ENGINE, Scratch};
use gleaner_protocol::{Job, JobId, Route, encode, wave_sizes};
use serde_bytes::ByteBuf;

use super::progress::Meter;
use super::run::Order;
use crate::cluster::policy::{Needs, platform};
use crate::control::client::Client;
use crate::control::{Request, Submission};
use crate::home::Home;
use crate::manifest::Bundle;

/// A built-in task that fails is tried on so many nodes.
const TRIES: u32 = 2;

/// A job stops if so many runs of its tool fail, and none succeeds.
const PATIENCE: u32 = 25;

pub struct Prepared {
    spec: Spec,
    /// The common one is the last.
    shares: Vec<Arc<Share>>,
    has_common: bool,
    tasks: Vec<Span>,
    /// How many of the shares each has.
    waves: Vec<u32>,
    cache: bool,
    _scratch: Scratch,
}

impl Prepared {
    pub fn new(home: &Home, mut spec: Spec, order: &Order, cache: bool) -> Result<Self> {
        let (scratch, clones) = (home.scratch()?, home.clones());
        let sources = Sources {
            arguments: &order.inputs,
            rev: order.rev.as_deref(),
            clones: &clones,
            scratch: scratch.path(),
        };
        let Layout { mut shares, common, tasks, are_separate, .. } = spec.lay_out(&sources)?;
        let has_common = common.is_some();
        shares.extend(common.map(Share::Folder));
        let cache = cache && spec.options.tool().is_none_or(|tool| tool.reuse);
        Ok(Self {
            spec,
            waves: if are_separate { wave_sizes(shares.len() as u32) } else { vec![shares.len() as u32] },
            shares: shares.into_iter().map(Arc::new).collect(),
            has_common,
            tasks,
            cache,
            _scratch: scratch,
        })
    }

    pub fn result_key(&self, format: Format) -> Option<[u8; 32]> {
        self.spec.result_key(format).filter(|_| self.cache)
    }

    /// Equal for two runs of a tool with the same items, words and programs. Other jobs resume by the cache.
    pub fn identity(&self) -> Option<String> {
        let (tool, search_path) = (self.spec.options.tool()?, std::env::var_os("PATH").unwrap_or_default());
        let common = Bundle::describe(&self.shares.last()?.pack(Path::new("")).ok()?).ok()?;
        let programs =
            tool.programs().into_iter().filter_map(|program| find_program(program.as_ref(), &search_path));
        let words = tool
            .command
            .iter()
            .chain(tool.reduce.iter().flatten())
            .map(PathBuf::from)
            .filter(|it| it.is_absolute());
        let files =
            programs.chain(words).filter_map(|path| path.metadata().ok()).filter(|file| file.is_file());
        let versions: Vec<_> = files.map(|file| (file.len(), file.mtime(), file.mtime_nsec())).collect();
        Some(blake3::hash(&encode(&(ENGINE, &self.spec, common, versions))).to_hex()[..32].into())
    }

    /// Tells `handed` after each wave of the job's id, and of how many of its tasks are done already. A node that
    /// reads `in_place` gets no copies.
    pub async fn submit(
        &self,
        home: &Home,
        client: &mut Client,
        in_place: bool,
        meter: &Meter,
        mut handed: impl FnMut(JobId, u32),
    ) -> Result<JobId> {
        // The next are packed on other cores while one is handed over.
        let pack = |share: &Arc<Share>| {
            let (share, scratch) = (share.clone(), home.scratch());
            in_thread(move || Packed::new(&share, scratch?))
        };
        let packed = futures::stream::iter(self.shares.iter().filter(|_| !in_place)).map(pack);
        let mut packed = packed.buffered(gleaner_analyses::cores() + 1).enumerate();
        meter.announce("packing the input".into());
        let (mut job, mut shares) = (JobId::default(), 0..0);
        for (wave, &size) in (0..).zip(&self.waves) {
            shares = shares.end..shares.end + size as usize;
            if in_place {
                let folders = self.shares[shares.clone()].iter().map(|share| share.in_place().into());
                client.call::<()>(Request::Lend(folders.collect())).await?;
            }
            let mut own = packed.by_ref().take(shares.len());
            while let Some((at, share)) = own.next().await {
                meter.announce(format!("packing input {} of {}", at + 1, self.shares.len()));
                share?.upload(client).await?;
            }
            let done;
            (job, done) = client.call(Request::Submit(self.submission(wave, shares.clone()).into())).await?;
            handed(job, done);
        }
        Ok(job)
    }

    fn submission(&self, wave: u32, shares: Range<usize>) -> Submission {
        let tasks = if self.waves.len() > 1 { &self.tasks[shares.clone()] } else { &self.tasks };
        let route = |span: &Span| Route {
            input: span.share.map(|share| share - shares.start as u32),
            paired: span.partner.is_some(),
            number: span.partner.unwrap_or(0),
        };
        Submission {
            job: Job { wave, later_waves: self.waves.len() as u32 - wave - 1, ..self.describe() },
            routes: tasks.iter().map(|span| (route(span), span.count)).collect(),
            spec: self.spec.encode(shares).into(),
            needs: self.spec.options.tool().map(needs),
            cache: self.cache,
        }
    }

    fn describe(&self) -> Job {
        let (Spec { inputs, options, .. }, analysis) = (&self.spec, self.spec.options.analysis());
        let more = if inputs.len() > 1 { format!(" and {} more", inputs.len() - 1) } else { String::new() };
        Job {
            analysis: analysis.name().into(),
            title: format!("{:.60}{more}", inputs.first().map_or("", |input| &input.project)),
            engine: ENGINE.into(),
            submitted: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
            has_common_input: self.has_common,
            stages: analysis.stages().len() as u32,
            tries: options.tool().map_or(TRIES, |tool| tool.retries + 1),
            patience: options.tool().filter(|tool| !tool.keep_going).map(|_| PATIENCE),
            ..Job::default()
        }
    }
}

fn needs(tool: &exec::Options) -> Needs {
    let is_machine_code = |path: &Path| {
        let mut start = [0; 4];
        path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == *b"\x7fELF"
    };
    let mut shipped =
        tool.with.iter().flat_map(|path| walkdir::WalkDir::new(path).follow_links(true)).flatten();
    // A path with a placeholder leads into what is shipped, which no node has yet.
    let search_path = tool.env.get("PATH").cloned();
    Needs {
        programs: if search_path.as_ref().is_some_and(|path| path.contains('{')) {
            Vec::new()
        } else {
            tool.programs()
        },
        search_path,
        platform: shipped.any(|found| is_machine_code(found.path())).then(platform),
        memory_mib: tool.memory_mib,
        cpus: tool.cpus,
    }
}

/// Slow work goes here, since the command's own thread must stay free to notice a Ctrl-C, and then not wait for it.
pub fn in_thread<T: Send + 'static, F: FnOnce() -> Result<T> + Send + 'static>(
    work: F,
) -> impl Future<Output = Result<T>> + use<T, F> {
    let (sender, result) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || _ = sender.send(work()));
    async { result.await? }
}

struct Packed {
    files: Vec<(String, PathBuf)>,
    bundle: Bundle,
    _scratch: Scratch,
}

impl Packed {
    fn new(share: &Share, scratch: Scratch) -> Result<Self> {
        let files = share.pack(scratch.path())?;
        Ok(Self { bundle: Bundle::describe(&files)?, files, _scratch: scratch })
    }

    async fn upload(self, client: &mut Client) -> Result<()> {
        if client.call(Request::Input(self.bundle.clone())).await? {
            for chunk in self.bundle.chunks() {
                client.send(&ByteBuf::from(chunk.read(&self.files[chunk.file].1)?)).await?;
            }
            client.receive::<()>().await?;
        }
        Ok(())
    }
}
