//! A template: constant words and variables, each with the marks and space before it.

use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};

use super::forms::{HOLE, is_in_atom, is_seed};
use super::words;
use crate::bytes::HASHER;

pub const MASK: &str = "<*>";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub lead: String,
    /// Of a variable, what all its values have in common, or else [`MASK`].
    pub text: String,
    pub is_variable: bool,
}

/// No two variables are neighbours, so that a list of values is one variable whatever its length.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Template {
    pub tokens: Vec<Token>,
    tail: String,
}

impl Token {
    /// The same for all variables.
    pub fn hash(&self) -> u64 {
        if self.is_variable { 1 } else { HASHER.hash_one(&self.text) }
    }

    pub fn mask(&mut self) {
        (self.text, self.is_variable) = (MASK.into(), true);
    }
}

pub fn chain(hash: u64, next: u64) -> u64 {
    HASHER.hash_one((hash, next))
}

impl Template {
    /// Stands for all that is past a limit. No message has it, since no atom has a bracket.
    pub fn other() -> Self {
        let token = Token { lead: String::new(), text: "(all other entries)".into(), is_variable: false };
        Self { tokens: vec![token], tail: String::new() }
    }

    pub fn of_form(form: &str) -> Self {
        let (bytes, mut template, mut at, mut done) = (form.as_bytes(), Self::default(), 0, 0);
        let is_in =
            |at: usize| bytes[at] == HOLE || is_in_atom(if at > 0 { bytes[at - 1] } else { 0 }, bytes[at]);
        while at < bytes.len() {
            let first_where = |is_end: &dyn Fn(usize) -> bool| {
                (at..bytes.len()).find(|&at| is_end(at)).unwrap_or(bytes.len())
            };
            let mut end = first_where(&|at| !is_in(at));
            // The query and the escapes of an address are part of it.
            if bytes[at] == HOLE
                && matches!(bytes[end..], [b'?' | b'%', next, ..] if next.is_ascii_alphabetic() || next == HOLE)
            {
                end = first_where(&|at| b" \t\"'".contains(&bytes[at]));
            }
            let atom = form.get(at..end).unwrap_or_default().trim_end_matches(['.', '-']);
            let is_variable = atom.bytes().any(|byte| byte == HOLE || is_seed(byte));
            if is_variable || atom.contains(char::is_alphabetic) {
                let text = if atom.contains(char::from(HOLE)) { MASK } else { atom }.into();
                template.tokens.push(Token { lead: form[done..at].into(), text, is_variable });
                done = at + atom.len();
            }
            at = end + 1;
        }
        template.tail = form[done..].trim_end().into();
        template.find_values();
        template.join_variables();
        template
    }

    /// The marks and space after a token.
    pub fn after(&self, at: usize) -> &str {
        self.tokens.get(at + 1).map_or(&self.tail, |next| &next.lead)
    }

    /// Finds the words that are values by their look alone, and the values that are empty.
    fn find_values(&mut self) {
        let is_variable = |tokens: &[Token], at: usize| tokens.get(at).is_some_and(|it| it.is_variable);
        for at in (0..self.tokens.len()).rev() {
            let (Token { lead, text, .. }, after) = (&self.tokens[at], self.after(at));
            let is_key = after.starts_with('=');
            let is_setting = at == 0 && [": ", " : ", " = "].contains(&after);
            let is_value = words::is_value(text) && !is_setting
                || text.contains('.') && after == ":" && is_variable(&self.tokens, at + 1)
                || words::is_date_word(text) && is_variable(&self.tokens, at + 1)
                || words::is_unit(text) && lead == " " && is_variable(&self.tokens, at.wrapping_sub(1))
                || words::is_hex(text) && text.len() <= 4 && (lead == ":" || after == ":" && text.len() == 2)
                || lead == "@"
                || after == "@";
            let is_last = at + 1 == self.tokens.len();
            let is_empty = is_key && (is_last || after.len() > 1 && self.after(at + 1).starts_with('='));
            self.tokens[at].is_variable |= is_value && !is_key;
            if is_empty {
                self.tokens.get_mut(at + 1).map_or(&mut self.tail, |next| &mut next.lead).remove(0);
                self.tokens
                    .insert(at + 1, Token { lead: "=".into(), text: String::new(), is_variable: true });
            }
        }
    }

    pub fn join_variables(&mut self) {
        self.tokens.dedup_by(|next, last| {
            let joins = last.is_variable && next.is_variable;
            if joins {
                last.text.extend([next.lead.as_str(), &next.text]);
            }
            joins
        });
        // A variable takes the end of a bracket that it opens, so that masking it leaves none behind.
        for at in 0..self.tokens.len() {
            let count = |marks: [char; 2]| self.tokens[at].text.matches(marks).count();
            if count(['(', '[']) > count([')', ']']) && self.after(at).starts_with([')', ']']) {
                let close =
                    self.tokens.get_mut(at + 1).map_or(&mut self.tail, |next| &mut next.lead).remove(0);
                self.tokens[at].text.push(close);
            }
        }
    }

    /// Equal for templates with the same words, and variables in the same places. Marks do not count.
    pub fn identity(&self) -> u64 {
        self.tokens.iter().map(Token::hash).fold(1, chain)
    }

    /// Keeps what this has in common with another of its identity.
    pub fn absorb(&mut self, other: &Self) {
        let common = |ours: &mut String, theirs: &str| {
            if ours != theirs {
                ours.retain(|mark| mark == ' ' || theirs.contains(mark));
                *ours = ours.replace("  ", " ");
            }
        };
        for (at, (ours, theirs)) in self.tokens.iter_mut().zip(&other.tokens).enumerate() {
            common(&mut ours.lead, &theirs.lead);
            ours.lead.extend((at > 0 && ours.lead.is_empty()).then_some(' '));
            if ours.text != theirs.text {
                ours.mask();
            }
        }
        common(&mut self.tail, &other.tail);
    }

    pub fn text(&self) -> String {
        let text: String = self.tokens.iter().flat_map(|it| [it.lead.as_str(), &it.text]).collect();
        (text + &self.tail).trim().into()
    }
}
