//! Does for a simulated node what the actors do for a real one: carries out its actions.

use std::sync::Arc;
use std::time::Duration;

use gleaner_protocol::{
    Action, Assignment, End, Indices, PlanId, Presence, Sealer, Shortfall, Status, TaskId, Topic, Transfer,
};
use rand::RngExt;

use crate::machine::{Item, Process};
use crate::world::{Event, World};

impl World {
    pub fn process(&mut self, machine: usize) -> &mut Process {
        self.machines[machine].process.as_mut().expect("events reach only running nodes")
    }

    pub fn handle(&mut self, machine: usize, event: Event) {
        let (now, clock) = (self.now, self.machines[machine].clock(self.now));
        let process = self.process(machine);
        match event {
            Event::Wake => _ = process.wake.take_if(|wake| *wake <= now),
            Event::Message(from, message) => process.peer.handle_message(clock, from, message),
            Event::Contact(node) => process.peer.handle_contact(clock, node),
            Event::Refusal(node) => process.peer.handle_refusal(clock, node),
            Event::Void(job, plan) => process.peer.handle_void(job, plan),
            Event::Stored(items) => self.machines[machine].store(items),
            Event::Fetched(Transfer { job, topic, indices, .. }, items) => {
                self.machines[machine].store(items);
                self.process(machine).peer.handle_fetched(clock, job, topic, &indices);
            }
            Event::Ended(task, run, end, item) => {
                if process.running.get(&task).is_some_and(|running| running.0 == run) {
                    self.end(machine, task, end, item);
                }
            }
            Event::Read(job, results, are_early) => self.take_read(machine, job, results, are_early),
        }
    }

    /// Carries out all that the node wants done now.
    pub fn drive(&mut self, machine: usize) {
        let clock = self.machines[machine].clock(self.now);
        while let Some(action) = self.process(machine).peer.poll_action(clock) {
            self.act(machine, action);
        }
        if self.collect(machine) {
            return self.drive(machine);
        }
        let (now, rate) = (self.now, self.machines[machine].kind.clock_rate);
        let process = self.process(machine);
        let peer = &mut process.peer;
        match peer.profile().presence {
            Presence::Leaving if peer.is_at_rest() && peer.last_copies() == 0 => {
                peer.change_profile(|profile| profile.presence = Presence::Gone);
                self.drive(machine);
            }
            Presence::Gone => self.kill(machine),
            _ => {
                let wait = peer.poll_timeout().saturating_sub(clock).div_f64(rate) + Duration::from_micros(1);
                if process.wake.is_none_or(|wake| now + wait < wake) {
                    process.wake = Some(now + wait);
                    self.schedule(machine, wait, Event::Wake);
                }
            }
        }
    }

    fn act(&mut self, machine: usize, action: Action) {
        match action {
            Action::Send(node, message) => self.send(machine, node, &message),
            Action::Broadcast(message) => self.broadcast(machine, &message),
            Action::Search => {
                let other = self.random.random_range(0..self.machines.len());
                self.connect(machine, other);
            }
            Action::Meet(..) | Action::Lose(_) => {}
            Action::Save(entry) => {
                let disk = &mut self.machines[machine].disk;
                if entry.status == Status::Forgotten {
                    disk.forget(entry.id);
                }
                disk.entries.insert(entry.id, entry);
            }
            Action::Run(assignment) => self.run(machine, &assignment),
            Action::Abort(task) => {
                if let Some(&(run, _)) = self.process(machine).running.get(&task) {
                    self.schedule(machine, Duration::ZERO, Event::Ended(task, run, End::Dropped, None));
                }
            }
            Action::Flush => {
                let items = std::mem::take(&mut self.process(machine).unsaved);
                self.schedule(machine, self.sync_time(machine), Event::Stored(items));
            }
            Action::Fetch(transfer) => {
                let mut took = self.sync_time(machine);
                let items = self.fetch(machine, &transfer, &mut took);
                self.schedule(machine, took, Event::Fetched(transfer, items));
            }
        }
    }

    pub fn connect(&mut self, machine: usize, other: usize) {
        let mut took = self.latency();
        if let Some(node) = self.machines[other].id().filter(|_| other != machine)
            && self.call(machine, node, &mut took).is_some()
        {
            self.schedule(machine, took, Event::Contact(node));
        }
    }

    fn sync_time(&self, machine: usize) -> Duration {
        Duration::from_secs_f64(self.machines[machine].kind.sync_seconds)
    }

    fn run(&mut self, machine: usize, assignment: &Assignment) {
        let (task, now) = (assignment.task, self.now);
        self.runs += 1;
        let run = self.runs;
        let twice = self.process(machine).running.insert(task, (run, now)).is_some();
        self.require(!twice, "a node started a task that it is running");
        let is_overfull = self.process(machine).running.len() > self.machines[machine].kind.workers as usize;
        self.require(!is_overfull, "a node started more tasks than it has workers");

        let mut took = Duration::ZERO;
        let (end, item) = match self.compute(machine, assignment, &mut took) {
            Ok(Item::Result(_, outcome)) if outcome.failed && !assignment.last_try => (End::Failed, None),
            Ok(Item::Result(task, outcome)) if outcome.failed => {
                (End::Reported, Some(Item::Result(task, outcome)))
            }
            Ok(item) => (End::Finished, Some(item)),
            Err(shortfall) => {
                if shortfall == Shortfall::Changed {
                    self.schedule(machine, took, Event::Void(task.job, task.plan));
                }
                (End::Dropped, None)
            }
        };
        self.schedule(machine, took, Event::Ended(task, run, end, item));
    }

    fn compute(
        &mut self,
        machine: usize,
        assignment: &Assignment,
        took: &mut Duration,
    ) -> Result<Item, Shortfall> {
        let Assignment { task, plan, .. } = assignment;
        let Some((route, sources)) = plan.task(task.index) else {
            let peer = &mut self.process(machine).peer;
            let (gather, void) =
                (peer.gather(task.job, task.plan, (0..task.index).into()), peer.void_plans(task.job));
            let results = self.gather(machine, (task.job, task.plan), gather, None, took)?;
            *took += self.sync_time(machine);
            let mut sealer = Sealer::default();
            sealer.extend(results.iter().map(|(_, outcome)| outcome.summary()));
            let next = plan.seal(sealer, &void);
            return Ok(Item::Plan(task.job, Arc::new(next)));
        };
        let disk = &self.machines[machine].disk;
        let has_input = route.inputs().all(|input| disk.plain.contains(&(task.job, Topic::Inputs, input)));
        self.require(has_input, "a node started a task without its input");
        let parent = plan.head().parent;
        let gather = self.process(machine).peer.gather(task.job, parent, sources.clone());
        let sources = self.gather(machine, (task.job, parent), gather, Some(plan), took)?;
        let sources = sources.iter().map(|(_, outcome)| outcome.digest).collect();
        let workload = self.scenario.workload(task.job);
        *took += Duration::from_secs_f64(
            workload.seconds(plan.stage, task.index) / self.machines[machine].kind.speed,
        );
        Ok(Item::Result(*task, workload.run((task.job, plan.stage), route, sources, &mut self.random)))
    }

    fn end(&mut self, machine: usize, task: TaskId, end: End, item: Option<Item>) {
        let clock = self.machines[machine].clock(self.now);
        if let Some((_, since)) = self.process(machine).running.remove(&task) {
            self.busy += (self.now - since).as_secs_f64() * self.machines[machine].kind.speed;
        }
        match item {
            Some(plan @ Item::Plan(..)) => self.machines[machine].store(vec![plan]),
            result => self.process(machine).unsaved.extend(result),
        }
        self.process(machine).peer.handle_end(clock, task, end);
    }

    fn fetch(&mut self, machine: usize, transfer: &Transfer, took: &mut Duration) -> Vec<Item> {
        let Transfer { job, topic, .. } = *transfer;
        if let Topic::Results(plan) = topic {
            let results =
                self.gather(machine, (job, plan), transfer.gather(), None, took).unwrap_or_default();
            return results
                .into_iter()
                .map(|(index, it)| Item::Result(TaskId { job, plan, index }, it))
                .collect();
        }
        let index = Indices::first(&transfer.indices).unwrap_or_default();
        for (node, _) in &transfer.holders {
            let Some(from) = self.call(machine, *node, took) else { continue };
            let holder = &self.machines[from];
            let id = if let Topic::Plan(head) = topic { head.id } else { PlanId::default() };
            if let Some(plan) = holder.disk.plans.get(&(job, id)).filter(|_| topic != Topic::Inputs) {
                return vec![Item::Plan(job, plan.clone())];
            }
            if holder.disk.plain.contains(&(job, topic, index)) {
                if topic == Topic::Inputs {
                    *took += self.send_input(from, machine, (job, index));
                }
                return vec![Item::Plain(job, topic, index)];
            }
        }
        Vec::new()
    }
}
