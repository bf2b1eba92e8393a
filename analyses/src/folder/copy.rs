//! A whole small result as one value, so that the same run again need not even write its tables.

use std::fs;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use serde_json::Value;

use super::{Destination, Findings, MANIFEST, Provenance};
use crate::bytes::{decode, encode};
use crate::group::inside;
use crate::{Error, Result};

const MAX_BYTES: u64 = 128 << 20;

#[derive(Serialize, Deserialize)]
struct Snapshot {
    findings: Findings,
    tasks: usize,
    files: Vec<(String, ByteBuf)>,
}

/// Of a finished draft, unless it is too large, or another try may give more.
pub fn take(destination: &Destination, findings: &Findings, provenance: &Provenance) -> Option<Vec<u8>> {
    let files: Vec<_> = destination.draft().read_dir().ok()?.collect::<Result<_, _>>().ok()?;
    let size: u64 = files.iter().map(|file| Some(file.metadata().ok()?.len())).sum::<Option<_>>()?;
    if size > MAX_BYTES || findings.has_failures || findings.files > 0 || provenance.partial {
        return None;
    }
    let read = |file: &fs::DirEntry| {
        Some((file.file_name().into_string().ok()?, fs::read(file.path()).ok()?.into()))
    };
    let files = files.iter().map(read).collect::<Option<_>>()?;
    Some(encode(&Snapshot { findings: findings.clone(), tasks: provenance.tasks, files }))
}

/// Makes the draft that `bytes` were taken from, with all its tasks counted as cached.
pub fn restore(destination: &Destination, bytes: &[u8]) -> Result<(Findings, Provenance)> {
    let Snapshot { findings, tasks, files } = decode(bytes)?;
    for (name, mut content) in files {
        if name == MANIFEST {
            let mut manifest: Value = serde_json::from_slice(&content).map_err(Error::damaged)?;
            manifest["tasks"]["cached"] = tasks.into();
            content = format!("{manifest:#}\n").into_bytes().into();
        }
        let path = inside(destination.draft(), name.as_bytes())?;
        let written = fs::write(&path, content).and_then(|()| fs::File::open(&path)?.sync_all());
        written.map_err(|cause| destination.unwritable(cause))?;
    }
    Ok((findings, Provenance { tasks, cached: tasks, ..Provenance::default() }))
}
