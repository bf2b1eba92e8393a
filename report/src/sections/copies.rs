//! Two copies of a clone side by side, with their differences marked. The code is read from the inputs.

use gleaner_analyses::input::source_file;
use imara_diff::{Algorithm, Diff, InternedInput};
use maud::{Markup, html};

use super::clones::{Class, Copy, KINDS};
use crate::Results;
use crate::page::Page;
use crate::text::{self, plain};

/// So many classes of each kind are shown, with so much of each copy.
const CLASSES: usize = 2;
const LINES: usize = 36;
const LINE_LETTERS: usize = 200;

impl Copy {
    pub fn place(&self) -> String {
        format!("{}/{}:{}–{}", self.project, self.path, self.lines[0], self.lines[1])
    }

    /// Its first lines without their common indentation, or why they cannot be had.
    fn read(&self, results: &Results) -> Result<String, String> {
        let input = results
            .manifest
            .inputs
            .iter()
            .find(|input| input.project == self.project)
            .ok_or("it is of no input")?;
        let whole = source_file(&input.source, input.rev.as_deref(), &self.path, &results.clones)
            .map_err(|error| error.to_string())?;
        if self.file_lines.is_some_and(|lines| lines != whole.lines().count()) {
            return Err("the file has changed since it was mined".into());
        }
        let count = (self.lines[1] + 1).saturating_sub(self.lines[0]).min(LINES);
        let lines = whole.lines().skip(self.lines[0].saturating_sub(1)).take(count);
        let lines: Vec<_> =
            lines.map(|line| text::start(&line.replace('\t', "    "), LINE_LETTERS)).collect();
        let indent = lines.iter().filter_map(|line| line.find(|letter| letter != ' ')).min().unwrap_or(0);
        Ok(lines.iter().map(|line| line.get(indent..).unwrap_or_default()).collect::<Vec<_>>().join("\n"))
    }
}

/// Words, runs of space and single marks.
fn pieces(code: &str) -> Vec<&str> {
    let joins =
        |a: char, b: char| [a, b].iter().all(|it| it.is_alphanumeric() || *it == '_') || (a, b) == (' ', ' ');
    let letters: Vec<_> = code.char_indices().collect();
    let range = |run: &[(usize, char)]| run[0].0..run[run.len() - 1].0 + run[run.len() - 1].1.len_utf8();
    letters.chunk_by(|a, b| joins(a.1, b.1)).map(|run| &code[range(run)]).collect()
}

fn marked(codes: &[String; 2], first_lines: [usize; 2]) -> [Markup; 2] {
    let (sides, is_token) =
        (codes.each_ref().map(|code| pieces(code)), |piece: &&str| !piece.trim().is_empty());
    let mut input = InternedInput::default();
    input.update_before(sides[0].iter().copied().filter(is_token));
    input.update_after(sides[1].iter().copied().filter(is_token));
    let diff = Diff::compute(Algorithm::MyersMinimal, &input);
    [0, 1].map(|side| {
        let (mut tokens, mut lines) = (0.., first_lines[side]..);
        let mut differs = || {
            tokens.next().is_some_and(|at| if side == 0 { diff.is_removed(at) } else { diff.is_added(at) })
        };
        let mut number = || html! { span.line { (format!("{:>5}  ", lines.next().unwrap_or_default())) } };
        html! { pre { (number()) @for piece in &sides[side] {
            @if is_token(piece) && differs() { mark { (piece) } } @else { (piece) }
            @if *piece == "\n" { (number()) }
        } } }
    })
}

fn side_by_side(results: &Results, copies: [&Copy; 2]) -> Markup {
    match copies.map(|copy| copy.read(results)) {
        [Ok(a), Ok(b)] => {
            html! { .pair { @for (copy, code) in copies.iter().zip(marked(&[a, b], copies.map(|it| it.lines[0]))) {
                div { .code.place title=(plain(&copy.place())) { (text::end(&copy.place(), 62)) } (code) }
            } } }
        }
        [Err(cause), _] | [_, Err(cause)] => html! {
            p.caption { "The code of " (plain(&copies.map(Copy::place).join(" and "))) " cannot be shown: " (plain(&cause)) "." }
        },
    }
}

/// Takes each kind's classes, largest first.
pub fn add(results: &Results, by_kind: &[Vec<Class>], page: &mut Page) {
    let body = html! { @for classes in by_kind { @for class in classes.iter().take(CLASSES) {
        @if let [a, b] = &class.copies[..] {
            h3 { "Class " (class.id) ": " (class.count) " " (KINDS[class.kind]) " copies" }
            (side_by_side(results, [a, b]))
        }
    } } };
    page.section("Side by side", &format!("Two copies of the largest classes of each kind, up to their first {LINES} lines. What differs is marked."), body);
}
