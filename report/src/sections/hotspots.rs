//! The treemap of what is large and changes often.

use anyhow::Result;

use crate::chart;
use crate::page::{Page, shown};
use crate::tally::ByName;

const TILES: usize = 120;

/// By path: its size, and how much it has changed.
pub type Hotspots = ByName<[f64; 2]>;

pub fn add(hotspots: &Hotspots, caption: &str, page: &mut Page) -> Result<()> {
    let mut tiles = hotspots.top(TILES, |[size, change]| size.max(0.0).sqrt() * change);
    tiles.retain(|tile| tile.1[0] > 0.0);
    let (hottest, mut folders) =
        (tiles.iter().map(|tile| tile.1[1]).fold(1.0, f64::max), ByName::<Vec<_>>::default());
    for (path, [size, change]) in &tiles {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        folders.of(folder).push((name.to_owned(), *size, change / hottest));
    }
    if !tiles.is_empty() {
        let caption = format!(
            "{caption}{}",
            shown(TILES, hotspots.0.values().filter(|it| it[0] > 0.0).count(), "largest and most changed")
        );
        page.chart("Hotspots", &caption, chart::treemap(&Vec::from_iter(folders.0))?);
    }
    Ok(())
}
