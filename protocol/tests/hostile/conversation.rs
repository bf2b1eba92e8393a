//! Two peers run a job, and some bytes of what they say to each other are changed on the way.

use std::sync::Arc;
use std::time::Duration;

use gleaner_protocol::{
    Action, End, Indices, Job, JobId, Message, NodeId, Peer, Plan, Profile, Route, Topic, decode, encode,
};

const ROUNDS: u32 = 12;

/// A peer that wants more done at one instant is going round in a circle.
const MOST_ACTIONS: usize = 10_000;

/// Values for MessagePack's integers, which a change of one byte would seldom give.
const EXTREMES: [&[u8]; 3] = [
    &[0xce, 0xff, 0xff, 0xff, 0xff],
    &[0xce, 0x7f, 0xff, 0xff, 0xff],
    &[0xcf, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff],
];

/// `edits` is tried as a message itself. Then each four of its bytes name a message, a place and a change.
pub fn garble(edits: &[u8]) {
    let ids = [NodeId(1), NodeId(2)];
    let mut peers = ids.map(|id| Peer::new(id, Profile { workers: 2, ..Profile::default() }));
    let (job, root) = (JobId(7), Arc::new(Plan::root([(Route::to(0, 0), 30)])));
    peers[0]
        .submit(job, Job { inputs: 1, tasks: 30, stages: 1, tries: 2, patience: Some(9), ..Job::default() });
    peers[0].handle_plan(job, root.clone());
    peers[0].handle_stored(job, Topic::Inputs, &Indices::one(0));
    peers[1].handle_contact(Duration::ZERO, ids[0]);
    let (mut post, mut count) = (vec![(0, edits.to_vec())], 0_u8);
    let mut running = Vec::new();
    for now in (1..=ROUNDS).map(|round| round * Duration::from_millis(200)) {
        for (to, bytes) in std::mem::take(&mut post) {
            if let Ok(message) = decode::<Message>(&bytes) {
                peers[to].handle_message(now, ids[1 - to], message);
            }
        }
        for (at, task) in std::mem::take(&mut running) {
            let (peer, task): (&mut Peer, gleaner_protocol::TaskId) = (&mut peers[at], task);
            let has_failed = task.index % 5 == at as u32;
            peer.handle_end(now, task, if has_failed { End::Failed } else { End::Finished });
            peer.handle_stored(
                task.job,
                Topic::Results(task.plan),
                &(!has_failed).then_some(task.index).into_iter().collect(),
            );
        }
        for (at, peer) in peers.iter_mut().enumerate() {
            for turn in 0.. {
                assert!(turn < MOST_ACTIONS);
                match peer.poll_action(now) {
                    None => break,
                    Some(Action::Send(_, message) | Action::Broadcast(message)) => {
                        count = count.wrapping_add(1);
                        post.push((1 - at, edited(encode(&message), count, edits)));
                    }
                    Some(Action::Run(assignment)) => running.push((at, assignment.task)),
                    Some(Action::Fetch(transfer)) => {
                        match transfer.topic {
                            Topic::Manifest => peer.handle_plan(transfer.job, root.clone()),
                            topic @ (Topic::Inputs | Topic::Results(_))
                                if transfer.indices.last(1).first() < Some(30) =>
                            {
                                peer.handle_stored(transfer.job, topic, &transfer.indices);
                            }
                            _ => {}
                        }
                        peer.handle_fetched(now, transfer.job, transfer.topic, &transfer.indices);
                    }
                    Some(_) => {}
                }
            }
            for job in peer.entries().map(|entry| entry.id).collect::<Vec<_>>() {
                let mut cursor = peer.open_cursor(job, false);
                _ = (peer.progress(job), peer.poll_cursor(&mut cursor), peer.spare(), peer.last_copies());
                peer.close_cursor(&cursor);
            }
        }
    }
}

fn edited(mut bytes: Vec<u8>, number: u8, edits: &[u8]) -> Vec<u8> {
    for [_, low, high, value] in edits.as_chunks().0.iter().filter(|edit| edit[0] % 64 == number % 64) {
        let at = usize::from(u16::from_le_bytes([*low, *high])) % bytes.len();
        match EXTREMES.get(usize::from(!value) / 16) {
            Some(extreme) => _ = bytes.splice(at..=at, extreme.iter().copied()),
            None => bytes[at] = *value,
        }
    }
    bytes
}
