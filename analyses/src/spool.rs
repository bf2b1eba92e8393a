//! Keeps rows on the collector's disk, and gives them back project by project.
//!
//! The first column of each table is the project, and a batch has the rows of one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use crate::bytes::{decode, encode};
use crate::table::{Batch, Cell, Table};
use crate::{Error, Result};

/// After the header, the file is these in MessagePack: the name of a table, and a packed batch.
type Record = (String, ByteBuf);

/// The table, offset and length of a record.
type Place = (&'static str, u64, usize);

pub struct Spool {
    pub path: PathBuf,
    file: File,
    length: u64,
    /// By project and section.
    index: BTreeMap<String, BTreeMap<i64, Vec<Place>>>,
}

impl Spool {
    pub fn create(path: PathBuf, header: &impl Serialize) -> Result<Self> {
        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .open(&path)
            .map_err(Error::file(&path))?;
        let mut spool = Self { path, file, length: 0, index: BTreeMap::new() };
        spool.append(&encode(header)).map(|()| spool)
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes).map_err(Error::file(&self.path))
    }

    pub fn add(&mut self, table: &'static Table, batch: &Batch) -> Result<()> {
        self.add_to(0, table, batch)
    }

    /// A project's rows may be kept in sections, which are read one at a time.
    pub fn add_to(&mut self, section: i64, table: &'static Table, batch: &Batch) -> Result<()> {
        let project = batch.columns()[0].runs().next().and_then(|(cell, _)| cell.text()).unwrap_or_default();
        let record = encode(&(table.name, ByteBuf::from(batch.pack())));
        self.index.entry(project.into()).or_default().entry(section).or_default().push((
            table.name,
            self.length,
            record.len(),
        ));
        self.append(&record)
    }

    /// Their rows stay in the file.
    pub fn forget_projects(&mut self) {
        self.index.clear();
    }

    /// Sorted.
    pub fn projects(&self) -> impl Iterator<Item = &str> {
        self.index.keys().map(String::as_str)
    }

    /// Sorted.
    pub fn sections(&self, project: &str) -> impl Iterator<Item = i64> {
        self.index.get(project).into_iter().flat_map(BTreeMap::keys).copied()
    }

    /// In the order in which they came.
    pub fn batches(&self, project: &str, section: i64, table: &Table) -> impl Iterator<Item = Result<Batch>> {
        let places =
            self.index.get(project).and_then(|sections| sections.get(&section)).into_iter().flatten();
        places.filter(|place| place.0 == table.name).map(|&(_, offset, length)| {
            let mut bytes = vec![0; length];
            self.file.read_exact_at(&mut bytes, offset).map_err(Error::file(&self.path))?;
            Batch::unpack(table, &decode::<Record>(&bytes)?.1)
        })
    }

    /// Calls `take` for each row that was added to no section.
    pub fn rows(
        &self,
        project: &str,
        table: &Table,
        mut take: impl FnMut(&[Cell]) -> Result<()>,
    ) -> Result<()> {
        self.batches(project, 0, table).try_for_each(|batch| batch?.for_each_row(&mut take))
    }
}

/// The header of a spool's file, and then each table's name with a packed batch.
pub fn read<H: DeserializeOwned>(
    mut file: impl BufRead,
    path: &Path,
) -> Result<(H, impl Iterator<Item = Result<Record>>)> {
    let damaged = move |cause: &dyn std::fmt::Display| Error::damaged(format!("{}: {cause}", path.display()));
    let header = rmp_serde::from_read(&mut file).map_err(|cause| damaged(&cause))?;
    let records = std::iter::from_fn(move || match file.fill_buf() {
        Ok([]) => None,
        Ok(_) => Some(rmp_serde::from_read(&mut file).map_err(|cause| damaged(&cause))),
        Err(cause) => Some(Err(damaged(&cause))),
    });
    Ok((header, records))
}
