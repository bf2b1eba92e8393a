//! Converts a CVS repository to git, once for each state of it, with `cvs-fast-export`.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use regex::bytes::Regex;
use walkdir::WalkDir;

use super::command::{git, run};
use crate::bytes::is_binary;
use crate::{Error, Result, Scratch};

const PROGRAM: &str = "cvs-fast-export";
const ADMINISTRATION: &str = "CVSROOT";

/// The converter ends each message with such a line for each file.
const REVISION: &str = "CVS-ID: ";

/// Whether `path` is a CVS root or a module, be it a copy without its root.
pub fn is_repository(path: &Path) -> Result<bool> {
    if let Ok(root) = std::fs::read_to_string(path.join("CVS/Root")) {
        return Err(Error::CvsWorkingCopy { path: path.into(), root: root.trim().into() });
    }
    let near = WalkDir::new(path).max_depth(2).into_iter().flatten();
    Ok(path.ancestors().any(|folder| folder.join(ADMINISTRATION).is_dir())
        || near.take(10_000).any(|file| is_master(file.path())))
}

fn is_master(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b",v")
}

/// A git repository in `cache` with the history of `path`, which is only read.
pub fn convert(path: &Path, cache: &Path) -> Result<PathBuf> {
    let (mut list, mut state) = (Vec::new(), blake3::Hasher::new());
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    for file in walk.filter_entry(|file| file.depth() == 0 || file.file_name() != ADMINISTRATION) {
        let file = file.map_err(|cause| Error::file(path)(cause.into()))?;
        if is_master(file.path()) {
            let metadata = file.path().metadata().map_err(Error::file(file.path()))?;
            let name = file.path().strip_prefix(path).unwrap_or(file.path()).as_os_str().as_encoded_bytes();
            list.extend([b"./", name, b"\n"].concat());
            state.update(&crate::bytes::encode(&(
                name,
                metadata.len(),
                metadata.mtime(),
                metadata.mtime_nsec(),
            )));
        }
    }
    if list.is_empty() {
        return Err(Error::EmptyRepository(path.display().to_string()));
    }
    let folder =
        cache.join(&blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..32]).with_extension("cvs");
    let converted = folder.join(&state.finalize().to_hex()[..32]);
    if !converted.exists() {
        std::fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
        let draft = Scratch::new(cache).map_err(Error::file(cache))?;
        import(path, &list, draft.path())?;
        folder.read_dir().into_iter().flatten().flatten().filter(|it| it.path() != converted).for_each(
            |outdated| {
                _ = crate::scratch::remove(&outdated.path());
            },
        );
        // Another run may have got there first.
        std::fs::rename(draft.path(), &converted)
            .or_else(|cause| converted.exists().ok_or(cause))
            .map_err(Error::file(&converted))?;
    }
    Ok(converted)
}

fn import(path: &Path, list: &[u8], draft: &Path) -> Result<()> {
    let action = format!("import {}", path.display());
    let mut init = git();
    run(
        init.args(["init", "--quiet", "--bare", "--template=", "--initial-branch=master"]).arg(draft),
        "",
        &action,
    )?;
    let (names, messages) = (draft.join("masters"), draft.join("messages"));
    std::fs::write(&names, list).map_err(Error::file(&names))?;
    let mut export = Command::new(PROGRAM);
    export
        .args(["--quiet", "--embed-id", "--strip=."])
        .current_dir(path)
        .env("TZ", "UTC")
        .stdout(Stdio::piped());
    export
        .stdin(std::fs::File::open(&names).map_err(Error::file(&names))?)
        .stderr(crate::scratch::create(&messages)?);
    let mut export = export.spawn().map_err(Error::NoCvsConverter)?;
    let mut import = git();
    import
        .env("GIT_DIR", draft)
        .args(["fast-import", "--quiet"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped());
    let mut import = import.spawn().map_err(Error::NoGit)?;
    let (stream, input) = export.stdout.take().zip(import.stdin.take()).expect("piped above");
    let copied = tidy(BufReader::new(stream), BufWriter::new(input));
    let (exported, imported) =
        (export.wait().map_err(Error::NoCvsConverter)?, import.wait_with_output().map_err(Error::NoGit)?);
    if exported.success() && imported.status.success() {
        return copied.map_err(Error::file(path));
    }
    let message = [std::fs::read(&messages).unwrap_or_default(), imported.stderr].concat();
    Err(Error::GitCommand { action, message: format!("{:.2000}", String::from_utf8_lossy(&message).trim()) })
}

/// Copies the converter's stream without what no commit did: the values of keywords such as `$Id$`, which would
/// differ in every revision, and the `.gitignore` that it makes up.
fn tidy(mut stream: impl BufRead, mut out: impl Write) -> io::Result<()> {
    let keyword =
        r"(?-u)\$(Author|CVSHeader|Date|Header|Id|Locker|Name|RCSfile|Revision|Source|State): [^$\n]*\$";
    let keyword = Regex::new(keyword).expect("the pattern is valid");
    let (mut line, mut is_file, mut is_made_up) = (Vec::new(), false, false);
    while stream.read_until(b'\n', &mut line)? > 0 {
        let size =
            line.strip_prefix(b"data ").and_then(|size| str::from_utf8(size).ok()?.trim().parse().ok());
        if let Some(size) = size {
            let mut data = Vec::new();
            stream.by_ref().take(size).read_to_end(&mut data)?;
            let is_text = std::mem::take(&mut is_file) && !is_binary(&data);
            let data = if is_text { keyword.replace_all(&data, b"$$$1$$") } else { data.into() };
            if !is_made_up {
                writeln!(out, "data {}", data.len()).and_then(|()| out.write_all(&data))?;
            }
        } else if !(is_made_up && line == b"\n") {
            (is_file, is_made_up) = (is_file || line == b"blob\n", line == b"M 100644 inline .gitignore\n");
            out.write_all(if is_made_up { b"" } else { &line })?;
        }
        line.clear();
    }
    out.flush()
}

/// A converted commit's own message, and the path and revision number of each file in it.
pub fn split_message(message: &str) -> (&str, impl Iterator<Item = (&str, &str)>) {
    // An empty line comes before them, also where there are none, as for files that were removed.
    let end = message.rfind(&format!("\n\n{REVISION}")).map(|at| at + 1);
    let (own, rest) = message.split_at(end.unwrap_or(message.trim_suffix('\n').len()));
    (own, rest.lines().filter_map(|line| line.strip_prefix(REVISION)?.rsplit_once(' ')))
}
