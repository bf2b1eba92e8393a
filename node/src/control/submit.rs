//! Takes a job from a command: for each wave first its inputs, one by one, and then the rest.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gleaner_protocol::{Entry, Job, JobId, Peer, Status, encode};
use serde_bytes::ByteBuf;

use super::server::Session;
use super::{Copies, Submission};
use crate::cluster::policy::Role;
use crate::cluster::{Node, pass_on};
use crate::manifest::{Bundle, Manifest};
use crate::store::inputs::{Held, Input};

/// Copies of a job are given up on after this, and a second more for each of these bytes of input.
const SPREAD_TIME: Duration = Duration::from_secs(20);
const SLOW_LINK_BYTES: u64 = 2 << 20;

/// A local run's store has one job, which is the same when it is resumed.
const LOCAL_JOB: JobId = JobId(1);

impl Session {
    pub async fn take_input(&mut self, bundle: Bundle) -> Result<()> {
        let (node, wanted) = (self.node.clone(), bundle.clone());
        if let Some(input) = node.read(move |node, _| node.store.inputs.get(&wanted)).await {
            self.inputs.push(input);
            return self.reply(false).await;
        }
        let (folder, size) = (node.store.folder.display(), indicatif::HumanBytes(bundle.size()));
        ensure!(
            node.has_room(bundle.size(), true).await,
            "{folder} has no room for an input of {size}. Free some with `gleaner forget`, raise `disk` in \
             config.toml, or submit from a larger machine"
        );
        self.reply(true).await?;
        let input =
            self.receive_input(bundle).await.with_context(|| format!("cannot store an input in {folder}"))?;
        self.inputs.push(input);
        self.reply(()).await
    }

    async fn receive_input(&mut self, bundle: Bundle) -> Result<Input> {
        let chunks = bundle.chunks();
        let draft = Arc::new(self.node.read(move |node, _| node.store.inputs.draft(&bundle)).await?);
        for chunk in chunks {
            let (bytes, draft): (ByteBuf, _) = (self.channel.receive().await?, draft.clone());
            self.node.read(move |_, _| draft.write(chunk, &bytes)).await?;
        }
        Ok(self.node.read(move |node, _| node.store.inputs.commit(&draft)).await?)
    }

    pub async fn lend(&mut self, folders: Vec<PathBuf>) -> Result<()> {
        ensure!(self.node.policy.role == Role::Local, "only a local run reads its inputs where they are");
        self.inputs
            .extend(folders.into_iter().map(|folder| Arc::new(Held { folder, bundle: Bundle::default() })));
        self.reply(()).await
    }

    pub async fn submit(&mut self, Submission { job, spec, routes, needs, cache }: Submission) -> Result<()> {
        let node = self.node.clone();
        let stays = node.ask(|peer| peer.profile().stays()).await;
        ensure!(stays, "this machine's node is leaving. Run the job with --local, or on another member");
        let is_member = node.policy.role == Role::Member;
        let new = || if is_member { JobId(rand::random::<u64>().min(u64::MAX << 32)) } else { LOCAL_JOB };
        let first = self.unfinished.filter(|_| job.wave > 0).unwrap_or_else(new);
        let (id, is_last) = (first.wave(job.wave), job.later_waves == 0);
        self.unfinished = Some(first);
        let (inputs, count) = (self.inputs.clone(), self.inputs.len() as u32);
        let bundles = inputs.iter().map(|input| input.bundle.clone()).collect();
        let manifest = Manifest::new(spec, bundles, routes, cache);
        let user = if is_member { self.caller.name().await } else { String::new() };
        let job = Job {
            submitter: format!("{user}@{}", node.name),
            inputs: count,
            tasks: manifest.root().head().tasks,
            terms: encode(&node.policy.demands(id, manifest.hash(), needs, self.caller.is_own)).into(),
            ..job
        };
        let entry = Entry { id, status: Status::Open, collected: false, job: Some(Arc::new(job.clone())) };
        let saved = node.change(move |store, permit| {
            store.save_entry(permit, entry)?;
            let mut news = store.save_manifest(permit, id, Arc::new(manifest))?;
            for (index, input) in (0..).zip(inputs) {
                news.extend(store.add_input(permit, id, index, input)?);
            }
            std::io::Result::Ok(news)
        });
        let news = saved.await.with_context(|| format!("cannot write to {}", node.store.folder.display()))?;
        if is_last {
            tracing::info!("job {first} is submitted by {user}");
            self.unfinished = None;
        }
        let resumed = node.act(move |peer| {
            peer.submit(id, job);
            pass_on(peer, news);
            peer.progress(id).map_or(0, |progress| progress.done)
        });
        self.inputs.clear();
        self.reply((first, resumed.await)).await
    }
}

pub async fn spread(node: &Node, job: JobId) -> Copies {
    let copies = move |peer: &Peer| {
        let others = || peer.members().filter(|(node, profile)| *node != peer.id() && profile.stays());
        let (full, made) = (
            others().filter(|(_, profile)| profile.is_full).count() as u32,
            peer.progress(job).map_or(0, |it| it.copies),
        );
        (Copies { made, others: others().count() as u32 }, full)
    };
    let manifests =
        node.ask(move |peer| peer.waves(job)).await.into_iter().filter_map(|wave| node.store.manifest(wave));
    let bytes: u64 = manifests.map(|manifest| manifest.bundles.iter().map(Bundle::size).sum::<u64>()).sum();
    let enough =
        node.until(move |peer| Some(copies(peer)).filter(|(it, full)| it.made >= (it.others - full).min(2)));
    match tokio::time::timeout(SPREAD_TIME + Duration::from_secs(bytes / SLOW_LINK_BYTES), enough).await {
        Ok(copies) => copies.0,
        Err(_) => node.ask(move |peer| copies(peer).0).await,
    }
}
