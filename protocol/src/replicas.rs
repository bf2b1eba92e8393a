//! Sees to it that what this node holds is on other nodes too.
//!
//! The holder asks and the keeper pulls, so a node that can only dial out gets its copies made. One
//! rule covers first copies, repair and a polite leave: ask while the live records show too few.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::Rng;

use crate::message::Keep;
use crate::stock::Copies;
use crate::work::{Context, Work};
use crate::{Action, Indices, Message, NodeId, Rule, Time, Topic};

/// A request stands for so long. Then it is made again, to another node if it had no answer.
const REQUEST_TIME: Duration = Duration::from_secs(3);

/// By then a record has come round, in a cluster of any size.
const RUMOUR_TIME: Duration = Duration::from_secs(30);

/// So long a node that gave no answer is the last to be asked.
const SHUN_TIME: Duration = Duration::from_secs(60);

/// Which copy on another node is lacking.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Durable,
    First,
    Second,
}

struct Request {
    keeper: NodeId,
    topic: Topic,
    indices: Indices,
    until: Time,
    answered: bool,
}

#[derive(Default)]
pub struct Replicas {
    requests: Vec<Request>,
    shunned: BTreeMap<NodeId, Time>,
    /// Some input is on no other node.
    pub has_sole_inputs: bool,
    /// So it is with an earlier wave, whose inputs are to have the link first.
    pub is_behind: bool,
}

impl Replicas {
    /// `asker` holds what it asks this node to keep, though its record may not show that for a while.
    /// Were that not counted, this node would ask a third for a copy, and that a fourth.
    pub fn credit(&mut self, asker: NodeId, topic: Topic, indices: &Indices, now: Time) {
        let until = now + RUMOUR_TIME;
        self.requests.push(Request { keeper: asker, topic, indices: indices.clone(), until, answered: true });
    }

    pub fn answered(&mut self, keeper: NodeId, topic: Topic) {
        let requests = self.requests.iter_mut().filter(|it| (it.keeper, it.topic) == (keeper, topic));
        requests.for_each(|request| request.answered = true);
        self.shunned.remove(&keeper);
    }
}

/// On how many other nodes a thing should be. What cannot be computed again gets two.
fn copies_wanted(topic: Topic) -> u32 {
    match topic {
        Topic::Inputs if Rule::CopyInputsTwice.is_broken() => 1,
        Topic::Manifest | Topic::Inputs => 2,
        Topic::Plan(_) | Topic::Results(_) => 1,
        _ => 0,
    }
}

impl Work {
    pub fn replicate(&mut self, cx: &mut Context) {
        let (Replicas { requests, shunned, has_sole_inputs, .. }, inputs) =
            (&mut self.replicas, self.stock.get(Topic::Inputs));
        *has_sole_inputs = !inputs.own.without(&inputs.once).is_empty();
        shunned.retain(|_, until| *until > cx.now);
        requests.retain_mut(|request| {
            let Some(record) = cx.members.get(request.keeper).filter(|it| it.profile().takes_copies()) else {
                return false;
            };
            request.indices.subtract(&record.listed(self.id, request.topic, &request.indices));
            if request.until <= cx.now && !request.answered && !request.indices.is_empty() {
                shunned.insert(request.keeper, cx.now + SHUN_TIME);
            }
            request.until > cx.now && !request.indices.is_empty()
        });

        if cx.members.count() == 1 {
            return;
        }
        let own = cx.members.own().profile();
        let seeks_durable = !(own.durable && own.stays())
            && cx
                .members
                .others()
                .any(|(_, record)| record.profile().durable && record.profile().takes_copies());
        let may_wait = self.replicas.is_behind && own.stays();
        let topics = self.kept().map(|(topic, _)| topic).filter(|&topic| topic != Topic::Inputs || !may_wait);
        for topic in topics.collect::<Vec<_>>() {
            for (need, applies) in [
                (Need::Durable, seeks_durable),
                (Need::First, true),
                (Need::Second, copies_wanted(topic) > 1),
            ] {
                if applies {
                    self.ask(topic, need, cx);
                }
            }
        }
        if let Some(until) = self.replicas.requests.iter().map(|request| request.until).min() {
            self.is_due(until, cx.now);
        }
    }

    /// What has no such copy, made or promised.
    fn lacking(&self, topic: Topic, need: Need, cx: &Context) -> Indices {
        let copies = self.stock.get(topic);
        let mut lacking = copies.own.without(match need {
            Need::Durable => &copies.durable,
            Need::First => &copies.once,
            Need::Second => &copies.twice,
        });
        let mut once = lacking.within(&copies.once);
        for request in self.replicas.requests.iter().filter(|request| request.topic == topic) {
            let is_durable = cx.members.get(request.keeper).is_some_and(|record| record.profile().durable);
            match need {
                _ if self.replicas.shunned.contains_key(&request.keeper) => {}
                Need::Durable if !is_durable => {}
                Need::Durable | Need::First => lacking.subtract(&request.indices),
                Need::Second => {
                    lacking.subtract(&request.indices.within(&once));
                    once.add(&request.indices);
                }
            }
        }
        lacking
    }

    fn ask(&mut self, topic: Topic, need: Need, cx: &mut Context) {
        let mut lacking = self.lacking(topic, need, cx);
        if lacking.is_empty() {
            return;
        }
        // Results go to a peer chosen afresh. For the rest all holders choose alike, so that two of
        // them do not each have a copy made.
        let salt = if matches!(topic, Topic::Results(_)) { cx.rng.next_u64() } else { self.id.0 };
        let keepers = cx.members.others().map(|(node, record)| (node, record, record.profile()));
        let mut keepers: Vec<_> =
            keepers.filter(|it| it.2.takes_copies() && (it.2.durable || need != Need::Durable)).collect();
        keepers.sort_by_cached_key(|(node, _, profile)| {
            (
                self.replicas.shunned.get(node).copied(),
                !profile.durable,
                profile.workers == 0,
                node.rendezvous(salt),
            )
        });
        for (keeper, record, _) in keepers {
            let mut indices = lacking.without(&record.listed(self.id, topic, &lacking));
            let asked = self.replicas.requests.iter().filter(|it| (it.keeper, it.topic) == (keeper, topic));
            asked.for_each(|request| indices.subtract(&request.indices));
            if !indices.is_empty() {
                lacking.subtract(&indices);
                // A new job's first copies may be asked for before word of the job has come round.
                let job = (!matches!(topic, Topic::Results(_))).then(|| self.job.clone());
                let keep =
                    Keep { id: self.id, job, topic, indices: indices.clone(), version: record.version };
                cx.actions.push_back(Action::Send(keeper, Message::Keep(keep)));
                let until = cx.now + REQUEST_TIME;
                self.replicas.requests.push(Request { keeper, topic, indices, until, answered: false });
            }
            if lacking.is_empty() {
                break;
            }
        }
    }

    /// What this node holds that is worth a copy.
    fn kept(&self) -> impl Iterator<Item = (Topic, &Copies)> {
        self.stock.topics().filter(|(topic, copies)| copies_wanted(*topic) > 0 && !copies.own.is_empty())
    }

    /// How many things no other node that stays has.
    pub fn last_copies(&self) -> u32 {
        self.kept().map(|(_, copies)| copies.own.without(&copies.once).len()).sum()
    }

    /// On how many other nodes the manifest and each input are, up to two.
    pub fn input_copies(&self) -> u32 {
        let count = |topic, all: u32| {
            let copies = self.stock.get(topic);
            u32::from(copies.once.len() >= all) + u32::from(copies.twice.len() >= all)
        };
        count(Topic::Manifest, 1).min(count(Topic::Inputs, self.job.inputs))
    }
}
