//! `--reduce`, in Hadoop Streaming's convention: a line's key is what comes before its first tab.
//!
//! Each reducer gets the lines of some keys, sorted by key. Lines with one key keep the order of their
//! items. The sorting is `sort`'s, which spills to the disk.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{BufWriter, Write};
use std::process::Command;

use serde_bytes::ByteBuf;

use super::items::Item;
use super::tool::{self, Ran};
use super::workplace::Workplace;
use super::{Options, rows};
use crate::bytes::HASHER;
use crate::output::{Address, Sink};
use crate::scratch::{clear, create};
use crate::table::{Table, Type};
use crate::task::Context;
use crate::{Error, Result};

const PART_BYTES: usize = 256 << 10;

pub static REDUCED: Table =
    Table { name: "reduced", columns: &[("key", Type::Text), ("value", Type::Text)], tally: "" };

/// The key, and the value if there is a tab.
fn split(line: &[u8]) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(b'\t', line).map_or((line, None), |tab| (&line[..tab], Some(&line[tab + 1..])))
}

/// Sends a mapper's lines to the reducers.
pub fn send(ran: &mut Ran, reducers: u32, sink: &mut Sink) -> Result<()> {
    let mut parts = vec![ByteBuf::new(); reducers as usize];
    ran.stdout.for_each_line(|line| {
        let number = (HASHER.hash_one(split(line).0) % u64::from(reducers)) as u32;
        let part = &mut parts[number as usize];
        part.extend(line.iter().chain(b"\n"));
        if part.len() >= PART_BYTES {
            sink.send(number, &std::mem::take(part));
        }
    })?;
    // Empty ones go too. A plan is then a range of sources for each reducer, not a list.
    (0..).zip(&parts).for_each(|(number, part)| sink.send(number, part));
    sink.address_parts(Address::NoShare);
    ran.stdout.is_used = true;
    Ok(())
}

pub fn run(
    options: &Options,
    reducer: &[String],
    workplace: &mut Workplace,
    context: &Context,
    sink: &mut Sink,
) -> Result<()> {
    let folder = context.site.scratch.join("sort");
    clear(&folder).map_err(Error::file(&folder))?;
    let (path, mut is_empty) = (folder.join("lines"), true);
    let mut lines = BufWriter::new(create(&path)?);
    for part in context.parts::<ByteBuf>() {
        let part = part?;
        is_empty &= part.is_empty();
        lines.write_all(&part).map_err(Error::file(&path))?;
    }
    lines.flush().map_err(Error::file(&path))?;
    if is_empty {
        return Ok(());
    }
    let mut sort = Command::new("sort");
    sort.env("LC_ALL", "C")
        .args(["-s", "-t", "\t", "-k1,1", "-S", "32M", "-T"])
        .arg(&folder)
        .arg("-o")
        .args([&path, &path]);
    sort.stdin(std::process::Stdio::null());
    let plain = Options { ok_exit: vec![0], timeout_seconds: Options::TIMEOUT_SECONDS, ..options.clone() };
    let mut ran = tool::run(sort, &plain, None, context)?;
    let mut out = None;
    if ran.failure.is_none() {
        let mut prepared = workplace.prepare(options, reducer, None, context)?;
        prepared.command.stdin(File::open(&path).map_err(Error::file(&path))?);
        out = prepared.out;
        ran = tool::run(prepared.command, options, out.as_deref(), context)?;
    }
    if ran.failure.is_none() {
        let mut is_exact = true;
        ran.stdout.for_each_line(|line| {
            is_exact &= str::from_utf8(line).is_ok();
            let (key, value) = split(line);
            sink.row(
                &REDUCED,
                &[
                    (*String::from_utf8_lossy(key)).into(),
                    value.map(String::from_utf8_lossy).as_deref().into(),
                ],
            );
        })?;
        ran.stdout.is_used = is_exact;
    }
    clear(&folder).map_err(Error::file(&folder))?;
    let item = Item::new(&"".into(), format!("reducer {}", context.site.index + 1), None, None);
    rows::write(&rows::REDUCE_RUNS, &item, ran, out.as_deref(), context.site, sink)
}
