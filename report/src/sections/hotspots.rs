//! The treemap of what is large and changes often.

use anyhow::Result;

use crate::chart;
use crate::page::{Page, shown};
use crate::tally::ByName;

const TILES: usize = 120;

#[derive(Clone, Copy, Default)]
pub struct Spot {
    pub lines: f64,
    /// How much it has changed, in any unit.
    pub change: f64,
}

/// By path.
pub type Hotspots = ByName<Spot>;

pub fn add(hotspots: &Hotspots, caption: &str, page: &mut Page) -> Result<()> {
    let mut tiles = hotspots.top(TILES, |spot| spot.lines.max(0.0).sqrt() * spot.change);
    tiles.retain(|tile| tile.1.lines > 0.0);
    let (hottest, mut folders) =
        (tiles.iter().map(|tile| tile.1.change).fold(1.0, f64::max), ByName::<Vec<_>>::default());
    for (path, Spot { lines, change }) in &tiles {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        folders.of(folder).push((name.to_owned(), *lines, change / hottest));
    }
    if !tiles.is_empty() {
        let caption = format!(
            "{caption}{}",
            shown(TILES, hotspots.0.values().filter(|it| it.lines > 0.0).count(), "largest and most changed")
        );
        page.chart("Hotspots", &caption, chart::treemap(&Vec::from_iter(folders.0))?);
    }
    Ok(())
}
