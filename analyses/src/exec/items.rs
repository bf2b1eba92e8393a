//! The items of a job, and the files in which they travel to every node.

use std::path::Path;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::records;
use crate::bytes::encode;
use crate::git::{FileChange, ObjectId};
use crate::group::{Entry, Group};
use crate::task::Site;
use crate::{Error, Result};

const ITEMS: &str = "items";

/// The lists of what `--with` ships, and then of each group of a `pair` job.
const GROUPS: &str = "groups";

/// Items are stored, and read, so many at a time.
const PAGE: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub project: Rc<str>,
    /// What the user knows it by.
    pub name: Box<str>,
    /// How many items before it have the same project and name.
    pub repeat: u32,
    /// The share that it needs.
    pub share: Option<u32>,
    /// A line has none but its name.
    pub subject: Option<Box<Subject>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Subject {
    File(Entry),
    Commit {
        id: ObjectId,
        parent: Option<ObjectId>,
        file: Option<FileChange>,
    },
    /// Each group's number, and the project whose files it has.
    Pair([(u32, Rc<str>); 2]),
}

impl Item {
    pub fn new(
        project: &Rc<str>,
        name: impl Into<Box<str>>,
        share: Option<u32>,
        subject: Option<Subject>,
    ) -> Self {
        Self { project: project.clone(), name: name.into(), repeat: 0, share, subject: subject.map(Box::new) }
    }

    pub fn commit(&self) -> Option<ObjectId> {
        if let Some(Subject::Commit { id, .. }) = self.subject.as_deref() { Some(*id) } else { None }
    }

    pub fn path(&self) -> Option<&[u8]> {
        match self.subject.as_deref()? {
            Subject::File(entry) => Some(&entry.path),
            Subject::Commit { file, .. } => Some(&file.as_ref()?.path),
            Subject::Pair(_) => None,
        }
    }

    /// A name for its folder under `files/`, which is the same in every job.
    pub fn slug(&self) -> String {
        let last = self.name.rsplit('/').next().unwrap_or_default().chars().take(48);
        let last: String = last
            .map(|letter| if letter.is_ascii_alphanumeric() || letter == '.' { letter } else { '_' })
            .collect();
        let hash = blake3::hash(&encode(&(&self.project, &self.name, self.repeat))).to_hex();
        format!(
            "{}-{}",
            if last.starts_with(char::is_alphanumeric) { last } else { format!("_{last}") },
            &hash[..12]
        )
    }
}

pub fn write(common: &Path, items: &[Item], with: &Group, groups: &[&Group]) -> Result<()> {
    records::write(&common.join(ITEMS), items.chunks(PAGE))?;
    records::write(&common.join(GROUPS), [with].into_iter().chain(groups.iter().copied()))
}

pub fn common(site: &Site) -> Result<&Path> {
    site.common.as_deref().ok_or(Error::damaged("a task lacks the list of items"))
}

/// With no number, what `--with` ships.
pub fn group(site: &Site, number: Option<u32>) -> Result<Group> {
    records::read(&common(site)?.join(GROUPS), number.map_or(0, |number| number.saturating_add(1)))
}

/// The task's item, without what says where it is in this job.
pub fn identity(site: &Site) -> Result<Vec<u8>> {
    let mut item = Item { share: None, ..Catalogue::default().item(site)?.clone() };
    let mut groups = Vec::new();
    match item.subject.as_deref_mut() {
        Some(Subject::File(entry)) => entry.offset = 0,
        Some(Subject::Pair(pair)) => {
            groups = pair.iter().map(|it| group(site, Some(it.0))).collect::<Result<_>>()?
        }
        _ => {}
    }
    Ok(encode(&(item, groups)))
}

/// Remembers the page that it read last. A worker serves one job, so that cannot be another's.
#[derive(Default)]
pub struct Catalogue(Option<(u32, Vec<Item>)>);

impl Catalogue {
    pub fn item(&mut self, site: &Site) -> Result<&Item> {
        let number = site.index / PAGE as u32;
        let page = match self.0.take().filter(|page| page.0 == number) {
            Some(page) => page,
            None => (number, records::read(&common(site)?.join(ITEMS), number)?),
        };
        self.0.insert(page).1.get(site.index as usize % PAGE).ok_or(Error::damaged("a task has no item"))
    }
}
