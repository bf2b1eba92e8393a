//! What follows when tasks fail: a try on another node, or the end of a job in which nothing works.

use crate::work::{Context, Work};
use crate::{Indices, PlanId, TaskId, Topic};

/// So many failed tasks are looked at, when a worker is free, for one that is this node's to try.
const RETRIES_IN_VIEW: usize = 64;

impl Work {
    /// Whether a failure here is final, and if so how many more tries this node may make.
    pub fn last_try(&self, task: TaskId, cx: &Context) -> Option<u32> {
        let (topic, one) = (Topic::Tried(task.plan), Indices::one(task.index));
        let (before, is_last) = if self.stock.get(topic).any.contains(task.index) {
            let before = cx.members.live().filter(|(_, record)| record.lists(self.id, topic, task.index));
            let is_again = self.stock.get(topic).own.contains(task.index);
            (before.count() as u32, is_again || self.untried_elsewhere(topic, &one, cx).is_empty())
        } else {
            (0, self.able(cx).all(|(node, _)| node == cx.members.me))
        };
        let spare = self.job.tries.saturating_sub(before + 1);
        (is_last || spare == 0).then_some(spare)
    }

    /// Of `tasks`, those that some other able node has not tried yet.
    pub fn untried_elsewhere(&self, topic: Topic, tasks: &Indices, cx: &Context) -> Indices {
        let mut untried = Indices::default();
        for (node, _) in self.able(cx).filter(|(node, _)| *node != cx.members.me) {
            if untried == *tasks {
                break;
            }
            let tried = cx.members.get(node).map(|record| record.listed(self.id, topic, tasks));
            untried.add(&tasks.without(&tried.unwrap_or_default()));
        }
        untried
    }

    /// Takes up what has failed elsewhere, so that a failure is reported soon and not at the job's end.
    pub fn claim_retries(&mut self, cx: &mut Context) {
        let Some(head) = self.lease.as_ref().map(|lease| lease.plan.head()) else { return };
        let (topic, me) = (Topic::Tried(head.id), cx.members.me);
        let tried = self.stock.get(topic);
        if tried.any.is_empty() {
            return;
        }
        let mut waiting = Indices::from(0..head.tasks).without(self.stock.done(head.id)).within(&tried.any);
        waiting.subtract(&tried.own);
        self.rivals(cx).for_each(|(_, stance)| waiting.subtract(&stance.tasks));
        // It falls to the first node, in an order of the task's own, that has not tried it.
        let is_mine = |task: &u32| {
            let mut order: Vec<_> = self.able(cx).map(|(node, _)| node).collect();
            order.sort_by_cached_key(|node| node.rendezvous((*task).into()));
            let has_tried = |node| cx.members.get(node).is_some_and(|it| it.lists(self.id, topic, *task));
            order.into_iter().find(|node| *node == me || !has_tried(*node)) == Some(me)
        };
        let mine = waiting.iter().take(RETRIES_IN_VIEW).filter(is_mine).collect::<Indices>();
        if !mine.is_empty() {
            self.claim(&mine, cx);
        }
    }

    pub fn note_success(&mut self) {
        let root = PlanId::default();
        if !self.has_succeeded && self.job.patience.is_some() {
            self.has_succeeded =
                !self.stock.done(root).without(&self.stock.get(Topic::Failed(root)).any).is_empty();
        }
    }

    /// So much has failed that this node starts no new task until one succeeds.
    pub fn is_discouraged(&self) -> bool {
        let root = PlanId::default();
        self.job.patience.filter(|_| !self.has_succeeded).is_some_and(|patience| {
            let mut failed = self.load.unsaved(root);
            failed.add(&self.stock.get(Topic::Failed(root)).any);
            failed.add(&self.stock.get(Topic::Tried(root)).own);
            failed.len() >= patience
        })
    }

    /// Enough has failed, and no task is under way that might yet succeed.
    pub fn is_hopeless(&self, cx: &Context) -> bool {
        let root = self.chain[0];
        let mut leases = cx.members.live().filter_map(|(_, record)| record.stance(self.id));
        !self.has_succeeded
            && self
                .job
                .patience
                .is_some_and(|patience| self.stock.get(Topic::Failed(root.id)).any.len() >= patience)
            && !self.stock.is_whole(root)
            && leases.all(|stance| stance.tasks.without(self.stock.done(stance.plan)).is_empty())
    }
}
