//! Finds the constant text of each kind of message, for `logs` and for the failures of `exec`.
//!
//! Messages with one [form](forms) are counted together, which is all that most of them cost. Forms become
//! [`Template`]s, which merge where there is [`evidence`] that a word varies. Templates that were mined apart
//! merge in the same way.

mod evidence;
mod forms;
mod template;
#[cfg(test)]
mod tests;
mod words;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

pub use self::forms::MAX_BYTES;
use self::forms::{Constants, Cutter};
pub use self::template::Template;

/// In a message, it stands for a value.
pub const VARIABLE: &str = "0";

/// What is new is merged with the rest when it has about so many bytes, which bounds memory.
const FRESH_BYTES: usize = 2 << 20;

/// Rules are applied until nothing changes, or so many times.
const MAX_ROUNDS: usize = 6;

/// A template, and how many messages it has.
pub type Counted = (Template, u64);

/// Gives each message a ticket, and in the end each ticket's template.
pub struct Miner {
    /// Past so many templates, the rarest become [`Template::other`].
    limit: usize,
    cutter: Cutter,
    /// Those of the last tickets, each with its count.
    forms: IndexMap<Box<[u8]>, (Constants, u64), RandomState>,
    fresh_bytes: usize,
    templates: Vec<Counted>,
    /// For each ticket before those of `forms`, its index in `templates`.
    tickets: Vec<u32>,
}

impl Miner {
    pub fn new(limit: usize) -> Self {
        let (cutter, forms, fresh_bytes, templates, tickets) = Default::default();
        Self { limit, cutter, forms, fresh_bytes, templates, tickets }
    }

    /// Tickets count from 0, and like messages mostly get the same.
    pub fn add(&mut self, message: &[u8]) -> u32 {
        let message = &message[..message.len().min(MAX_BYTES)];
        self.cutter.cut(message);
        if let Some((index, _, (constants, count))) = self.forms.get_full_mut(&self.cutter.form[..]) {
            constants.check(&self.cutter, message);
            *count += 1;
            return (self.tickets.len() + index) as u32;
        }
        self.make_room(self.cutter.form.len());
        self.forms.insert(self.cutter.form[..].into(), (Constants::new(&self.cutter, message), 1));
        (self.tickets.len() + self.forms.len() - 1) as u32
    }

    /// One that another miner has found.
    pub fn add_template(&mut self, counted: Counted) -> u32 {
        self.make_room(counted.0.tokens.iter().map(|token| token.text.len()).sum());
        self.take(counted)
    }

    fn take(&mut self, counted: Counted) -> u32 {
        self.tickets.push(self.templates.len() as u32);
        self.templates.push(counted);
        self.tickets.len() as u32 - 1
    }

    fn make_room(&mut self, bytes: usize) {
        self.fresh_bytes += bytes + size_of::<Counted>();
        if self.fresh_bytes > FRESH_BYTES {
            self.merge();
        }
    }

    /// The templates, commonest first, and for each ticket the index of its own.
    pub fn finish(mut self) -> (Vec<Counted>, Vec<u32>) {
        self.merge();
        (self.templates, self.tickets)
    }

    fn merge(&mut self) {
        self.fresh_bytes = 0;
        for (form, (constants, count)) in std::mem::take(&mut self.forms) {
            self.take((Template::of_form(&crate::bytes::text(&constants.put_back(&form))), count));
        }
        // For each template that there was, the index that it has now.
        let mut moves: Vec<u32> = (0..self.templates.len() as u32).collect();
        self.join_equal(&mut moves);
        let mut unchanged = 0;
        for rule in evidence::RULES.iter().cycle().take(MAX_ROUNDS * evidence::RULES.len()) {
            let places = rule(&self.templates.iter().map(|it| &it.0).collect::<Vec<_>>());
            unchanged = if places.is_empty() { unchanged + 1 } else { 0 };
            if unchanged == evidence::RULES.len() {
                break;
            } else if unchanged == 0 {
                places.iter().for_each(|&(index, at)| self.templates[index].0.tokens[at].mask());
                self.templates.iter_mut().for_each(|it| it.0.join_variables());
                self.join_equal(&mut moves);
            }
        }
        if self.templates.len() > self.limit {
            self.templates[self.limit..].iter_mut().for_each(|it| it.0 = Template::other());
            self.join_equal(&mut moves);
        }
        self.tickets.iter_mut().for_each(|index| *index = moves[*index as usize]);
    }

    /// Leaves the commonest first.
    fn join_equal(&mut self, moves: &mut [u32]) {
        let identities: Vec<_> = self.templates.iter().map(|it| it.0.identity()).collect();
        let mut joined = IndexMap::<u64, Counted, RandomState>::default();
        for (identity, (template, count)) in identities.iter().zip(self.templates.drain(..)) {
            let first = joined.entry(*identity).and_modify(|first| first.0.absorb(&template));
            first.or_insert((template, 0)).1 += count;
        }
        joined.sort_by(|_, a, _, b| b.1.cmp(&a.1));
        let indices: HashMap<u64, u32> = joined.keys().copied().zip(0..).collect();
        moves.iter_mut().for_each(|index| *index = indices[&identities[*index as usize]]);
        self.templates = joined.into_values().collect();
    }
}
