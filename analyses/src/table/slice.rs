//! One column of some rows, as the writers take it: each value is spelt or hashed once, however many rows have it.

use super::{Batch, Cell};

pub struct Slice<'a> {
    pub cells: Vec<Cell<'a>>,
    /// For each row, the index of its cell.
    pub picks: Vec<u32>,
}

impl<'a> Slice<'a> {
    /// With a cell for each row.
    pub fn plain(cells: Vec<Cell<'a>>) -> Self {
        Self { picks: (0..cells.len() as u32).collect(), cells }
    }

    /// A pick past the cells gives a null.
    pub fn picked(cells: &[Cell<'a>], picks: impl ExactSizeIterator<Item = u32>) -> Self {
        if cells.len() > picks.len() {
            return Self::plain(picks.map(|pick| cells.get(pick as usize).copied().into()).collect());
        }
        let picks: Vec<_> = picks.map(|pick| pick.min(cells.len() as u32)).collect();
        let null = picks.contains(&(cells.len() as u32)).then_some(Cell::Null);
        Self { cells: cells.iter().copied().chain(null).collect(), picks }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Cell<'a>> {
        self.picks.iter().map(|&pick| self.cells[pick as usize])
    }
}

impl Batch {
    pub fn slices(&self) -> Vec<Slice<'_>> {
        let slices = self.columns().iter().map(|column| {
            let mut slice = Slice { cells: Vec::new(), picks: Vec::with_capacity(self.rows()) };
            for (cell, rows) in column.runs() {
                slice.picks.extend(std::iter::repeat_n(slice.cells.len() as u32, rows));
                slice.cells.push(cell);
            }
            slice
        });
        slices.collect()
    }
}

pub fn for_each_row<'a, E>(
    slices: &[Slice<'a>],
    mut take: impl FnMut(&[Cell<'a>]) -> Result<(), E>,
) -> Result<(), E> {
    let mut row = Vec::new();
    (0..slices[0].picks.len()).try_for_each(|at| {
        row.clear();
        row.extend(slices.iter().map(|slice| slice.cells[slice.picks[at] as usize]));
        take(&row)
    })
}
