//! A file of values, any one of which can be read without the others.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bytes::{pack, unpack};
use crate::{Error, Result};

const MAX_RECORD_BYTES: usize = 256 << 20;

/// The values go to `path`, and where each ends goes to a second file beside it.
pub fn write(path: &Path, values: impl Iterator<Item = impl Serialize>) -> Result<()> {
    let write = || {
        let (mut file, mut end, mut ends) = (BufWriter::new(File::create(path)?), 0_u64, vec![0; 8]);
        for bytes in values.map(|value| pack(&value)) {
            file.write_all(&bytes)?;
            end += bytes.len() as u64;
            ends.extend(end.to_le_bytes());
        }
        file.flush()?;
        std::fs::write(path.with_extension("index"), ends)
    };
    write().map_err(Error::file(path))
}

pub fn read<T: DeserializeOwned>(path: &Path, index: u32) -> Result<T> {
    let read = || {
        let mut ends = [[0; 8]; 2];
        File::open(path.with_extension("index"))?
            .read_exact_at(ends.as_flattened_mut(), 8 * u64::from(index))?;
        let [start, end] = ends.map(u64::from_le_bytes);
        let mut bytes = vec![0; (end.saturating_sub(start) as usize).min(MAX_RECORD_BYTES)];
        File::open(path)?.read_exact_at(&mut bytes, start).map(|()| bytes)
    };
    unpack(&read().map_err(Error::file(path))?, MAX_RECORD_BYTES)
}
