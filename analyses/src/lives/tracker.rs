//! Gives each file and member an id that it keeps, and finds the members that a commit moved.
//!
//! A thing is known by its parent's id and its own key, so members follow a type or file that is renamed.
//! An old name still leads to it, as another branch may go on using that, until something new takes the name.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Event;
use super::column::*;
use crate::Result;
use crate::folder::Tables;
use crate::table::Cell;
use crate::timeline::Follower;

/// A member with a name of its own must keep so many of the eight bytes of its sketch to count as moved.
const ALIKE: usize = 3;

/// Under another name, or among namesakes, it must be the same, and have so many lines.
const DISTINCTIVE_LINES: i64 = 4;

/// What a commit did to one thing.
#[derive(Clone, Copy)]
pub struct Life<'a> {
    pub id: u64,
    pub event: Event,
    pub row: &'a [Cell<'a>],
    /// Where it was, if it is somewhere else now.
    pub old_path: Option<&'a str>,
}

impl<'a> Life<'a> {
    pub fn text(self, column: usize) -> &'a str {
        self.row[column].text().unwrap_or_default()
    }

    fn number(self, column: usize) -> i64 {
        self.row[column].number().unwrap_or_default()
    }

    pub fn is_file(self) -> bool {
        self.number(DEPTH) == 0
    }

    /// A type, function or field.
    pub fn is_entity(self) -> bool {
        self.row[KIND] != Cell::Null
    }
}

/// As a [`Follower`], but of things with ids.
pub trait Story {
    fn commit(&mut self, lives: &[Life], tables: &mut Tables) -> Result<()>;

    fn end_project(&mut self, _project: &str, _: &mut Tables) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, _: &mut Tables) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

pub struct Tracker<S> {
    story: S,
    /// For each place, the id of what is or was there, and whether that has left it.
    places: HashMap<u64, (u64, bool)>,
}

/// The members that a commit removed, by their indices.
#[derive(Default)]
struct Removed<'a> {
    by_id: HashMap<u64, usize>,
    by_key: HashMap<(&'a str, &'a str), Vec<usize>>,
    by_sketch: HashMap<i64, usize>,
}

fn place(parent: u64, key: &str) -> u64 {
    xxh3_64_with_seed(key.as_bytes(), parent)
}

impl<S> Tracker<S> {
    pub fn new(story: S) -> Self {
        Self { story, places: HashMap::default() }
    }

    /// The id of what `life` is about, under `parent`.
    fn identify(&mut self, life: Life, parent: u64) -> u64 {
        let here = place(parent, life.text(KEY));
        let before = life.row[OLD_KEY].text().map_or(here, |key| place(parent, key));
        let known =
            self.places.get(&before).filter(|(_, has_left)| !(*has_left && life.event == Event::Added));
        let id = known.map_or_else(|| place(before, life.text(COMMIT)), |known| known.0);
        if before != here {
            self.places.insert(before, (id, true));
        }
        if before != here || self.places.get(&here).is_none_or(|known| known.0 != id) {
            self.places.insert(here, (id, false));
        }
        id
    }
}

impl<'a> Removed<'a> {
    fn add(&mut self, index: usize, life: Life<'a>) {
        self.by_id.insert(life.id, index);
        self.by_key.entry((life.text(KIND), life.text(KEY))).or_default().push(index);
        if life.text(KIND) == "function" && life.number(LINES) >= DISTINCTIVE_LINES {
            self.by_sketch.entry(life.number(SKETCH)).or_insert(index);
        }
    }

    /// The one that `added` was. It has the id `known` if it only came along with its type.
    fn take(&mut self, added: Life<'a>, known: Option<u64>, lives: &[Life]) -> Option<usize> {
        let alike = |index: &usize| {
            let [old, new] = [lives[*index], added].map(|life| life.number(SKETCH).to_le_bytes());
            old.iter().zip(new).filter(|(old, new)| **old == *new).count() >= ALIKE
        };
        let namesake = || match self.by_key.get(&(added.text(KIND), added.text(KEY)))?[..] {
            [only] => Some(only).filter(alike),
            _ => None,
        };
        let twin =
            || self.by_sketch.get(&added.number(SKETCH)).copied().filter(|_| added.text(KIND) == "function");
        let index = known.and_then(|id| self.by_id.get(&id).copied()).or_else(namesake).or_else(twin)?;
        self.by_id.remove(&lives[index].id)
    }
}

impl<S: Story> Follower for Tracker<S> {
    fn commit(&mut self, rows: &[&[Cell]], tables: &mut Tables) -> Result<()> {
        let event = |row: &[Cell]| Event::ALL.get(row[EVENT].number().unwrap_or_default() as usize).copied();
        let mut lives: Vec<_> = rows
            .iter()
            .map(|row| Life { id: 0, event: event(row).unwrap_or(Event::Modified), row, old_path: None })
            .collect();
        // What came is looked at last, as it may be what went.
        let (mut removed, mut homes) = (Removed::default(), HashMap::default());
        let (mut parents, mut claimed) =
            (vec![place(0, lives[0].text(PROJECT))], foldhash::HashSet::default());
        for is_coming in [false, true] {
            for index in 0..lives.len() {
                let life = lives[index];
                parents.truncate(life.number(DEPTH) as usize + 1);
                let parent = *parents.last().expect("the project stays");
                let here = place(parent, life.text(KEY));
                if is_coming == (life.event == Event::Added) {
                    let known = self.places.get(&here).map(|known| known.0);
                    match (is_coming && life.is_entity()).then(|| removed.take(life, known, &lives)).flatten()
                    {
                        Some(was) => {
                            let Life { id, row, .. } = lives[was];
                            self.places.extend([(homes[&was], (id, true)), (here, (id, false))]);
                            let old_path = row[PATH].text().filter(|path| *path != life.text(PATH));
                            lives[index] = Life { id, event: Event::Moved, old_path, ..life };
                            claimed.insert(was);
                        }
                        None => lives[index].id = self.identify(life, parent),
                    }
                    if life.event == Event::Removed && life.is_entity() {
                        removed.add(index, lives[index]);
                        homes.insert(index, here);
                    }
                }
                parents.push(lives[index].id);
            }
        }
        let mut indices = 0..;
        lives.retain(|_| !indices.next().is_some_and(|index| claimed.contains(&index)));
        let mut old_path = None;
        for life in &mut lives {
            old_path = if life.is_file() { life.row[OLD_KEY].text() } else { old_path };
            life.old_path = life.old_path.or(old_path);
        }
        self.story.commit(&lives, tables)
    }

    fn end_project(&mut self, project: &str, tables: &mut Tables) -> Result<()> {
        self.places.clear();
        self.story.end_project(project, tables)
    }

    fn finish(&mut self, tables: &mut Tables) -> Result<Vec<String>> {
        self.story.finish(tables)
    }
}
