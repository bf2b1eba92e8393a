//! Sets up what a tool sees: its folder, its item, its arguments and its environment.
//!
//! In the worker's scratch folder, `work` is where the tool runs, `out` and `home` are its own, `with`
//! has what was shipped, and `repo` is the private repository. The first three are empty for each run.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use foldhash::HashMap;

use super::checkout::{Checkout, make_repository};
use super::command::{fill, find_program, not_an_option, uses};
use super::items::{self, Item, Subject};
use super::{Each, Options};
use crate::git::{FileChange, History, ObjectId};
use crate::group::{self, Entry, inside};
use crate::scratch::{clear, create, in_memory};
use crate::task::{Context, Site};
use crate::{Error, Result};

const WORK: &str = "work";
const HOME: &str = "home";

#[derive(Default)]
pub struct Workplace {
    has_unpacked: bool,
    checkout: Checkout,
    /// The programs that were looked for.
    programs: HashMap<OsString, PathBuf>,
}

pub struct Prepared {
    pub command: Command,
    /// The folder for `{out}`, if that is used.
    pub out: Option<PathBuf>,
}

/// Placeholders, each with what it stands for.
type Values = Vec<(&'static str, OsString)>;

impl Workplace {
    /// A reducer has no item.
    pub fn prepare(
        &mut self,
        options: &Options,
        words: &[String],
        item: Option<&Item>,
        context: &Context,
    ) -> Result<Prepared> {
        let site = context.site;
        let [work, out, home, with] = [WORK, "out", HOME, "with"].map(|name| site.scratch.join(name));
        let out = uses(words, "{out}").then_some(out);
        clear_up(out.as_deref(), site)?;
        if !self.has_unpacked {
            let data = items::common(site)?.join(group::DATA);
            clear(&with).map_err(Error::file(&with))?;
            items::group(site, None)?.unpack(File::open(&data).map_err(Error::file(&data))?, &with)?;
            self.has_unpacked = true;
        }
        let mut values = vec![("{with}", with.clone().into())];
        values.extend(out.clone().map(|out| ("{out}", out.into())));
        let stdin = match item {
            Some(item) => self.present(options.each, words, item, (&work, &mut values), context)?,
            None => Stdio::null(),
        };
        let value = |name: &str| values.iter().find(|value| value.0 == name).map(|value| value.1.clone());
        let mut arguments =
            words.iter().map(|word| match options.shipped(word).map(|path| with.join(path)) {
                // So `--with tool.py -- python3 tool.py` means what it seems to.
                Some(path) if path.exists() => path.into(),
                _ => fill(word, value),
            });

        let name = arguments.next().unwrap_or_default();
        let mut command = Command::new(self.program(&name, options, &work)?);
        command.arg0(&name).args(arguments).current_dir(&work).stdin(stdin);
        if !site.in_place {
            // Java takes no notice of the other two.
            let java = format!("\"-Djava.io.tmpdir={0}\" \"-Duser.home={0}\"", home.display());
            command.env("HOME", &home).env("TMPDIR", &home).env("JAVA_TOOL_OPTIONS", java);
        }
        command.envs(options.env.iter().map(|(name, text)| (name, fill(text, value))));
        Ok(Prepared { command, out })
    }

    /// With a whole path, the standard library starts a program the quick way.
    fn program(&mut self, name: &OsStr, options: &Options, work: &Path) -> Result<PathBuf> {
        if name.as_bytes().contains(&b'/') {
            return Ok(work.join(name));
        }
        if !self.programs.contains_key(name) {
            let search = options.env.get("PATH").map(Into::into).or_else(|| std::env::var_os("PATH"));
            let found = find_program(name, &search.unwrap_or_default());
            self.programs
                .insert(name.into(), found.ok_or_else(|| Error::NoProgram(name.to_string_lossy().into()))?);
        }
        Ok(self.programs[name].clone())
    }

    /// Puts the item where the tool finds it, and gives the tool's input.
    fn present(
        &mut self,
        each: Each,
        words: &[String],
        item: &Item,
        (work, values): (&Path, &mut Values),
        context: &Context,
    ) -> Result<Stdio> {
        let site = context.site;
        let share = |at: usize| site.shares.get(at).ok_or(Error::damaged("a task lacks its input"));
        let name = if each == Each::Line { (*item.name).into() } else { not_an_option(item.name.as_bytes()) };
        values.extend([("{item}", name), ("{project}", not_an_option(item.project.as_bytes()))]);
        values.extend(item.path().map(|path| ("{path}", not_an_option(path))));
        // As in Hadoop Streaming, a tool that is not told of its item reads it.
        let is_piped = !["{}", "{item}", "{path}"].iter().any(|name| uses(words, name));
        match item.subject.as_deref() {
            None => {
                values.push(("{}", (*item.name).into()));
                if is_piped {
                    let line = in_memory(format!("{}\n", item.name).as_bytes());
                    return Ok(line.map_err(Error::file(work))?.into());
                }
            }
            Some(Subject::File(entry)) => {
                entry.write(work, entry.open(share(0)?, site.in_place)?)?;
                values.push(("{}", not_an_option(&entry.path)));
                if is_piped {
                    return Ok(File::open(inside(work, &entry.path)?).map_err(Error::file(work))?.into());
                }
            }
            Some(Subject::Pair(sides)) => {
                let is_one = sides[0].0 == sides[1].0;
                for (at, (number, project)) in sides.iter().enumerate().take(if is_one { 1 } else { 2 }) {
                    let folder = inside(&work.join(["a", "b"][at]), project.as_bytes())?;
                    let write = |entry: &Entry| entry.write(&folder, entry.open(share(at)?, site.in_place)?);
                    items::group(site, Some(*number))?.files.iter().try_for_each(write)?;
                }
                values.extend(
                    [("{}", "."), ("{old}", "a"), ("{new}", if is_one { "a" } else { "b" })]
                        .map(|it| (it.0, it.1.into())),
                );
            }
            Some(Subject::Commit { id, parent, file }) => {
                let repository = site.scratch.join("repo");
                let has_tree = file.is_none() && uses(words, "{}");
                if has_tree {
                    self.checkout.update(&repository, context.objects()?, *id)?;
                    values.push(("{}", repository.clone().into()));
                } else if uses(words, "{repo}") {
                    clear(&repository).map_err(Error::file(&repository))?;
                }
                if has_tree || uses(words, "{repo}") {
                    let history: History =
                        context.parts().next().ok_or(Error::damaged("a task lacks its history"))??;
                    make_repository(&repository, share(0)?, &history, *id, has_tree)?;
                }
                let parent = parent.map_or_default(|parent| parent.to_string());
                values.extend([
                    ("{repo}", repository.into()),
                    ("{commit}", id.to_string().into()),
                    ("{parent}", parent.into()),
                ]);
                if let Some(file) = file {
                    present_versions(file, (work, values), context)?;
                }
            }
        }
        Ok(Stdio::null())
    }
}

/// Empties the folders in which a run may have left something.
pub fn clear_up(out: Option<&Path>, site: &Site) -> Result<()> {
    let (work, home) = (site.scratch.join(WORK), (!site.in_place).then(|| site.scratch.join(HOME)));
    [Some(&*work), out, home.as_deref()]
        .into_iter()
        .flatten()
        .try_for_each(|folder| clear(folder).map_err(Error::file(folder)))
}

/// The version that an added or deleted file lacks is an empty file.
fn present_versions(
    file: &FileChange,
    (work, values): (&Path, &mut Values),
    context: &Context,
) -> Result<()> {
    let write = |side: &str, path: &[u8], id: Option<ObjectId>| {
        let path = inside(Path::new(side), path)?;
        let mut target = create(&work.join(&path))?;
        if let Some(id) = id {
            target.write_all(&context.objects()?.read(id)?).map_err(Error::file(&path))?;
        }
        Ok::<_, Error>(path.into_os_string())
    };
    let old = write("old", file.old_path.as_ref().unwrap_or(&file.path), file.old)?;
    let new = write("new", &file.path, file.new)?;
    values.extend([
        ("{}", if file.new.is_some() { &new } else { &old }.clone()),
        ("{old}", old),
        ("{new}", new),
    ]);
    Ok(())
}
