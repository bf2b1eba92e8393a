//! The data that nodes ask of each other, and how it is answered from the store.

use std::sync::Arc;

use gleaner_protocol::{Indices, JobId, NodeId, Plan, PlanId};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Node;
use crate::manifest::{Chunk, Manifest};
use crate::network::Inquiry;
use crate::outcome::{Outcome, View};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Query {
    Manifest(JobId),
    Plan(JobId, PlanId),
    /// Of the input or attachment with this id.
    Chunk(String, Chunk),
    /// The same, from a node that would also take it from another and [pass it on](super::relay).
    RelayedChunk(String, Chunk, NodeId),
    /// It is answered with some of the first that are there.
    Results {
        job: JobId,
        plan: PlanId,
        tasks: Indices,
        view: View,
    },
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub enum Answer {
    /// Also stands for a node that could not be reached.
    #[default]
    Nothing,
    Manifest(Arc<Manifest>),
    Plan(Arc<Plan>),
    Chunk(ByteBuf),
    AskThere(NodeId),
    Results(Vec<(u32, Outcome)>),
}

impl Node {
    /// Asks any node, this one too.
    pub async fn query(&self, holder: NodeId, query: Query) -> Answer {
        match &self.network {
            Some(network) if holder != self.id => {
                let (sender, answer) = tokio::sync::oneshot::channel();
                network.do_send(Inquiry(holder, query, sender));
                self.paced(answer.await.unwrap_or_default()).await
            }
            _ => self.answer(query).await,
        }
    }

    /// For another node.
    pub async fn serve(&self, query: Query) -> Answer {
        let arriving = match &query {
            Query::RelayedChunk(bundle, chunk, asker)
                if self.store.inputs.named(bundle).is_some_and(|it| it.bundle.file_of(*chunk).is_some()) =>
            {
                if let Some(before) = self.relay.swap_asker(bundle, *chunk, *asker) {
                    return Answer::AskThere(before);
                }
                None
            }
            Query::Chunk(bundle, chunk) => self.relay.wait_for(bundle, *chunk).await.map(|it| (it, *chunk)),
            _ => None,
        };
        let _turn = self.answers.acquire().await;
        let relayed = match arriving {
            Some((arriving, chunk)) => self.read(move |_, _| arriving.draft.read(chunk)).await,
            None => None,
        };
        // The draft may have been completed, and moved, meanwhile.
        let answer = match relayed {
            Some(bytes) => Answer::Chunk(bytes.into()),
            None => self.answer(query).await,
        };
        self.paced(answer).await
    }

    async fn paced(&self, answer: Answer) -> Answer {
        match (&self.bandwidth, &answer) {
            (Some(pace), Answer::Chunk(bytes)) => pace.wait(bytes.len()).await,
            (Some(pace), Answer::Results(results)) => {
                pace.wait(results.iter().map(|it| it.1.size()).sum()).await
            }
            _ => {}
        }
        answer
    }

    async fn answer(&self, query: Query) -> Answer {
        let answer = self.read(move |node, news| match query {
            Query::Manifest(job) => node.store.manifest(job).map(Answer::Manifest),
            Query::Plan(job, plan) => node.store.plan(job, plan).map(Answer::Plan),
            Query::Chunk(bundle, chunk) | Query::RelayedChunk(bundle, chunk, _) => {
                node.store.chunk(&bundle, chunk, news).map(|bytes| Answer::Chunk(bytes.into()))
            }
            Query::Results { job, plan, tasks, view } => {
                Some(Answer::Results(node.store.results((job, plan), &tasks, view, news)))
            }
        });
        answer.await.unwrap_or_default()
    }
}
