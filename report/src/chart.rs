//! The kinds of chart. Each is drawn twice, for wide and for narrow screens, so that its text stays readable.

use anyhow::Result;
use charts_rs::{
    BarChart, GanttChart, GraphChart, HorizontalBarChart, LineChart, ScatterChart, TreemapChart,
};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use crate::tally::{ByName, OTHERS};
use crate::text;

/// A name, and a value for each label.
pub type Series = (String, Vec<f64>);

/// Paul Tol's, which people with any kind of colour blindness tell apart.
pub const COLOURS: [&str; 7] = ["#4477AA", "#EE7733", "#228833", "#CC3311", "#33BBEE", "#AA3377", "#CCBB44"];
pub const GREY: &str = "#A8AFB8";

/// The style sheet turns these four for a dark screen. A saved chart keeps them.
const PAPER: &str = "#FFFFFE";
const INK: &str = "#1F2328";
const FAINT_INK: &str = "#59636E";
const RULE: &str = "#D8DEE4";

/// The lines of a graph. It shows on light and on dark.
const LINK: &str = "#8C959F80";

const WIDTHS: [usize; 2] = [1_000, 380];

/// As SVG.
pub struct Chart {
    pub wide: String,
    pub narrow: String,
}

fn overlay(base: &mut Value, more: Value) {
    match (base, more) {
        (Value::Object(base), Value::Object(more)) => {
            more.into_iter().for_each(|(key, value)| overlay(base.entry(key).or_insert(Value::Null), value))
        }
        (base, more) => *base = more,
    }
}

fn axis(more: Value) -> Value {
    let mut axis = json!({"axis_font_size": 12, "axis_font_color": FAINT_INK, "axis_formatter": "{t}", "axis_split_number": 4});
    overlay(&mut axis, more);
    axis
}

/// Draws a chart of this kind in each width. `own` takes the width, and gives the chart's own options.
macro_rules! draw {
    ($kind:ident, $own:expr) => {{
        let [wide, narrow] = WIDTHS.map(|width| {
            let mut chart = $kind::from_json(&options(width, $own(width)))?;
            chart.background_color = PAPER.into();
            chart.svg()
        });
        Ok(Chart { wide: wide?, narrow: narrow? })
    }};
}

/// Those that all charts share, under a chart's `own`.
fn options(width: usize, own: Value) -> String {
    let mut options = json!({
        "width": width, "height": 320, "margin": {"left": 4, "top": 8, "right": 28, "bottom": 4}, "tooltip_show": true,
        "series_colors": COLOURS, "grid_stroke_color": RULE,
        "legend_margin": {"bottom": 14}, "legend_align": "left", "legend_category": "round_rect", "legend_font_size": 12, "legend_font_color": INK,
        "x_axis_font_size": 12, "x_axis_font_color": FAINT_INK, "x_axis_stroke_color": RULE,
        "series_label_font_size": 12, "series_label_font_color": INK, "y_axis_configs": [axis(json!({}))],
    });
    overlay(&mut options, own);
    options.to_string()
}

/// Where an axis of four round steps ends that reaches so far.
fn round_end(most: f64) -> f64 {
    let steps = (0..16).flat_map(|power| {
        [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0].map(|step| step * 10_f64.powi(power))
    });
    steps.filter(|step| step.fract() == 0.0).map(|step| 4.0 * step).find(|end| *end >= most).unwrap_or(most)
}

fn stacked(labels: Vec<String>, series: &[Series], width: usize, height: usize) -> Value {
    let one =
        |(name, values): &Series| json!({"name": text::start(name, 44), "data": values, "stack": "all"});
    let colours = series
        .iter()
        .zip(COLOURS.iter().cycle())
        .map(|(it, colour)| if it.0 == OTHERS { GREY } else { colour });
    let legend_letters: usize = series.iter().map(|it| it.0.len().min(44) + 7).sum();
    let totals = (0..labels.len()).map(|at| series.iter().map(|it| it.1[at]).sum::<f64>());
    json!({
        "y_axis_configs": [axis(json!({"axis_min": 0, "axis_max": round_end(totals.fold(0.0, f64::max))}))],
        "height": height + usize::from(series.len() > 1) * 24 * (7 * legend_letters).div_ceil(width),
        "x_axis_data": labels,
        "series_list": Value::from_iter(series.iter().map(one)),
        "series_colors": Value::from_iter(colours),
        "legend_show": series.len() > 1,
    })
}

/// Stacked, from left to right.
pub fn columns(labels: &[String], series: &[Series]) -> Result<Chart> {
    let chart: Result<_> = draw!(BarChart, |width| stacked(labels.into(), series, width, 280));
    // So many would be hairs on a narrow screen.
    if labels.len() > 24 { Ok(Chart { narrow: areas(labels, series)?.narrow, ..chart? }) } else { chart }
}

pub fn areas(labels: &[String], series: &[Series]) -> Result<Chart> {
    if labels.len() < 3 {
        return columns(labels, series);
    }
    draw!(LineChart, |width| {
        let mut options = stacked(labels.into(), series, width, 280);
        overlay(
            &mut options,
            json!({"series_fill": true, "series_fill_opacity": 0.8, "series_stroke_width": 1, "series_symbol": {"type": "none"}}),
        );
        options
    })
}

/// Stacked, from top to bottom.
pub fn bars((labels, series): &(Vec<String>, Vec<Series>)) -> Result<Chart> {
    let upwards: Vec<_> =
        series.iter().map(|(name, values)| (name.clone(), values.iter().rev().copied().collect())).collect();
    draw!(HorizontalBarChart, |width: usize| {
        let names = labels.iter().rev().map(|label| text::start(label, 10 + width / 32)).collect();
        stacked(names, &upwards, width, 50 + 24 * labels.len())
    })
}

/// A name, an area, and a heat from 0 to 1.
pub type Tile = (String, f64, f64);

pub fn treemap(groups: &[(String, Vec<Tile>)]) -> Result<Chart> {
    let tile = |(name, area, heat): &Tile| {
        let [red, green, blue] = [(253.0, 179.0), (236.0, 28.0), (200.0, 24.0)]
            .map(|(cold, hot)| (cold + (hot - cold) * heat) as u8);
        json!({"name": text::end(name, 40), "value": area, "color": format!("rgb({red}, {green}, {blue})")})
    };
    let group = |(name, tiles): &(String, Vec<_>)| json!({"name": text::end(name, 40), "children": Value::from_iter(tiles.iter().map(tile))});
    draw!(
        TreemapChart,
        |_| json!({"height": 520, "margin": 0, "item_gap": 1.5, "legend_show": false, "series_data": Value::from_iter(groups.iter().map(group))})
    )
}

/// Points are x, y and a weight. Both axes go from 0 to `size`.
pub fn scatter(series: &[(String, Vec<[f64; 3]>)], size: f64, unit: &str) -> Result<Chart> {
    let scale = axis(json!({"axis_min": 0, "axis_max": round_end(size), "axis_title": unit}));
    let list = Value::from_iter(
        series.iter().map(|(name, points)| json!({"name": name, "data": points.as_flattened()})),
    );
    draw!(ScatterChart, |width: usize| json!({
        "width": width.min(760), "height": width.min(760), "series_list": list, "series_symbols": vec!["circle"; series.len()],
        "bubble": true, "bubble_min_size": 1.2, "bubble_max_size": width.min(760) as f64 / 130.0, "tooltip_show": false,
        "y_axis_configs": [scale], "x_axis_config": scale, "x_axis_title": unit,
    }))
}

/// A node is a label, a size and the index of its colour; a link is the indices of its ends, and a weight.
pub fn graph(
    nodes: &[(String, f64, usize)],
    links: &[(usize, usize, f64)],
    is_whole_width: bool,
) -> Result<Chart> {
    let node = |(name, size, colour): &(String, f64, usize)| json!({"name": name, "value": size, "color": COLOURS[colour % COLOURS.len()]});
    let link = |&(a, b, weight): &(usize, usize, f64)| json!({"source": nodes[a].0, "target": nodes[b].0, "value": weight});
    draw!(GraphChart, |width: usize| json!({
        "width": if is_whole_width { width } else { width.min(480) }, "height": (140 + 20 * nodes.len()).min(width.max(520)).min(720),
        "margin": {"left": 70, "top": 8, "right": 70, "bottom": 12}, "symbol_size": 8, "grid_stroke_color": LINK, "series_label_font_size": 11, "tooltip_show": false,
        "nodes": Value::from_iter(nodes.iter().map(node)), "links": Value::from_iter(links.iter().map(link)),
    }))
}

/// A bar on a timeline, or a mark if it has no length.
pub struct Bar {
    pub row: String,
    pub category: &'static str,
    pub name: String,
    pub seconds: [f64; 2],
}

/// The chart knows a row by its label, so names that are alike once they are cut short get a number.
fn row_labels<'a>(names: impl Iterator<Item = &'a str>) -> IndexMap<&'a str, String> {
    let (mut labels, mut uses) = (IndexMap::new(), ByName::<usize>::default());
    for name in names {
        labels.entry(name).or_insert_with(|| {
            let short = text::start(name, 24);
            let uses = uses.of(&short);
            *uses += 1;
            if *uses == 1 { short } else { format!("{short} ({uses})") }
        });
    }
    labels
}

/// `categories` have the colours, in their order.
pub fn timeline(bars: &[Bar], categories: &[&str]) -> Result<Chart> {
    let rows = row_labels(bars.iter().map(|bar| &*bar.row));
    let used: IndexSet<_> = bars.iter().map(|bar| bar.category).collect();
    let colours = Value::from_iter(
        used.iter().map(|it| COLOURS[categories.iter().position(|own| own == it).unwrap_or(0)]),
    );
    let task = |Bar { row, category, name, seconds }: &Bar| json!({"row": rows[&**row], "category": category, "name": text::plain(name), "start": seconds[0], "end": seconds[1]});
    draw!(GanttChart, |width: usize| json!({
        "height": 90 + 28 * rows.len() + if width < 500 { 24 } else { 0 }, "x_axis_type": "value", "x_axis_formatter": "{c} s", "label_show": false,
        "radius": 1, "series_colors": colours, "tasks": Value::from_iter(bars.iter().map(task)),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_that_start_alike_keep_their_own_rows_on_a_timeline() {
        let bar = |job| Bar {
            row: format!("compute-rack-12-blade-07-{job}"),
            category: "own",
            name: String::new(),
            seconds: [0.0, 1.0],
        };
        let svg = timeline(&[bar(4711), bar(4711), bar(4712)], &["own"]).unwrap().wide;
        assert!(svg.contains("blade-0… (2)") && !svg.contains("… (3)"), "{svg}");
    }
}
