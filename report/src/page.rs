//! The frame of a page, and the parts that sections are made of.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::chart::Chart;
use crate::text::{self, plain};

/// Nothing may be loaded and no script may run, whatever were to get into the page.
pub const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; base-uri 'none'; form-action 'none'";

/// A cell of a table shows so many letters.
const CELL_LETTERS: usize = 400;

pub struct Page {
    title: String,
    pub subtitle: Markup,
    figures: Vec<(String, String)>,
    sections: Vec<(String, Markup)>,
}

pub enum Cell {
    Text(String),
    /// From an input: a path, a template, a message.
    Code(String),
    Number(String),
    Markup(Markup),
}

pub fn code(text: impl ToString) -> Cell {
    Cell::Code(text.to_string())
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(text::number(number))
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [Cell; N]>) -> Markup {
    let rows: Vec<_> = rows.into_iter().collect();
    let is_number = |at: usize| rows.first().is_some_and(|row| matches!(row[at], Cell::Number(_)));
    html! { .scroll { table {
        thead { tr { @for (at, name) in header.iter().enumerate() { th.number[is_number(at)] { (name) } } } }
        tbody { @for row in &rows { tr { @for cell in row { @match cell {
            Cell::Text(words) => td { (text::start(words, CELL_LETTERS)) },
            Cell::Code(words) => td.code { (text::start(words, CELL_LETTERS)) },
            Cell::Number(number) => td.number { (number) },
            Cell::Markup(markup) => td { (markup) },
        } } } } }
    } } }
}

pub fn figure(name: &str, chart: &Chart) -> Markup {
    let file: String =
        name.to_lowercase().split(|it: char| !it.is_ascii_alphanumeric()).collect::<Vec<_>>().join("-");
    let data = data_encoding::BASE64.encode(
        chart
            .wide
            .replace(r#"font-family="Roboto""#, r#"font-family="Roboto, Arial, sans-serif""#)
            .as_bytes(),
    );
    html! { figure role="group" aria-label=(name) {
        .wide { (PreEscaped(&chart.wide)) }
        .narrow { (PreEscaped(&chart.narrow)) }
        a.save download={ (file) ".svg" } href={ "data:image/svg+xml;base64," (data) } { "Save as SVG" }
    } }
}

/// Says how many of some things are shown, unless that is all of them.
pub fn shown(limit: usize, all: impl TryInto<u64>, which: &str) -> String {
    let all: u64 = all.try_into().unwrap_or_default();
    if all > limit as u64 {
        format!(" Shown: the {} {which}, of {}.", text::number(limit as f64), text::number(all as f64))
    } else {
        String::new()
    }
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { title: text::start(title, 120), subtitle: html! {}, figures: Vec::new(), sections: Vec::new() }
    }

    /// One of the figures at the top.
    pub fn headline(&mut self, figure: impl Into<Cell>, what: &str) {
        if let Cell::Text(figure) | Cell::Number(figure) = figure.into() {
            self.figures.push((figure, what.into()));
        }
    }

    pub fn section(&mut self, title: &str, caption: &str, body: Markup) {
        self.sections.push((
            title.into(),
            html! { @if !caption.is_empty() { p.caption {
            @for (at, words) in plain(caption).split('`').enumerate() { @if at % 2 == 0 { (words) } @else { code { (words) } } }
        } } (body) },
        ));
    }

    pub fn chart(&mut self, title: &str, caption: &str, chart: Chart) {
        self.section(title, caption, figure(title, &chart));
    }

    /// The page may ask to be loaded again after so many seconds.
    pub fn finish(self, refresh: Option<u32>) -> String {
        // The charts are laid out for it.
        let font = data_encoding::BASE64.encode(charts_rs::DEFAULT_FONT_DATA);
        let font = format!("@font-face {{ font-family: Roboto; src: url(data:font/ttf;base64,{font}); }}");
        let page = html! { (DOCTYPE) html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(gleaner_analyses::folder::REPORT_MARK))
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                @if let Some(seconds) = refresh { meta http-equiv="refresh" content=(seconds); }
                link rel="icon" href="data:,";
                title { (self.title) " · Gleaner" }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(font)) }
            }
            body {
                header {
                    p.brand { "Gleaner" }
                    h1 { (self.title) }
                    (self.subtitle)
                    dl { @for (figure, what) in &self.figures { div { dt { (what) } dd { (figure) } } } }
                    @if self.sections.len() > 4 {
                        nav { @for (at, (title, _)) in self.sections.iter().enumerate() { a href={ "#s" (at) } { (title) } } }
                    }
                }
                main { @for (at, (title, body)) in self.sections.iter().enumerate() { section id={ "s" (at) } { h2 { (title) } (body) } } }
            }
        } };
        page.into_string()
    }
}
