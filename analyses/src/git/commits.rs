//! Lists the commits of a history.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::objects::{ObjectId, Objects, Unreadable};

/// The commits that `tip` reaches and `base` does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub tip: ObjectId,
    pub base: Option<ObjectId>,
    /// Sorted: the commits whose parents a shallow clone left out.
    pub shallow: Vec<ObjectId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub id: ObjectId,
    pub author_email: String,
    /// Seconds since 1970.
    pub author_time: i64,
}

/// A commit that is no merge, with the trees to compare.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub commit: Commit,
    /// None for a root commit.
    pub old_tree: Option<ObjectId>,
    pub new_tree: ObjectId,
}

/// Why the changes of a commit cannot be known.
#[derive(Debug)]
pub enum Gap {
    ShallowEdge,
    Unreadable(Unreadable),
}

struct Visit {
    commit: Commit,
    tree: ObjectId,
    parents: Vec<ObjectId>,
    next_parent: usize,
}

impl History {
    pub fn is_sha256(&self) -> bool {
        self.tip.0.as_bytes().len() == 32
    }

    /// The revision that pins this history.
    pub fn rev(&self) -> String {
        self.base.map_or_else(|| self.tip.to_string(), |base| format!("{base}..{}", self.tip))
    }

    /// Calls `found` for every commit but the merges: parents first, and first parents before others,
    /// so that new commits on the branch leave the order of the old ones alone.
    pub fn walk(&self, objects: &Objects, mut found: impl FnMut(Result<Step, (ObjectId, Gap)>)) {
        let mut trees = HashMap::default();
        if let Some(base) = self.base {
            self.visit(objects, base, &mut trees, &mut |step| {
                if matches!(step, Err((_, Gap::Unreadable(_)))) {
                    found(step);
                }
            });
        }
        self.visit(objects, self.tip, &mut trees, &mut found);
    }

    fn visit(
        &self,
        objects: &Objects,
        start: ObjectId,
        trees: &mut HashMap<ObjectId, Result<ObjectId, Unreadable>>,
        found: &mut dyn FnMut(Result<Step, (ObjectId, Gap)>),
    ) {
        let (mut stack, mut next) = (Vec::new(), Some(start));
        loop {
            if let Some(id) = next.filter(|id| !trees.contains_key(id)) {
                let visit = read(objects, id);
                trees.insert(id, visit.as_ref().map(|visit| visit.tree).map_err(Clone::clone));
                match visit {
                    Ok(visit) if !visit.parents.is_empty() && self.shallow.binary_search(&id).is_ok() => {
                        found(Err((id, Gap::ShallowEdge)));
                    }
                    Ok(visit) => stack.push(visit),
                    Err(cause) => found(Err((id, Gap::Unreadable(cause)))),
                }
            }
            let Some(top) = stack.last_mut() else { return };
            next = top.parents.get(top.next_parent).copied();
            top.next_parent += 1;
            if let Some(done) = stack.pop_if(|_| next.is_none()).filter(|done| done.parents.len() < 2) {
                found(match done.parents.first().map(|parent| trees[parent].clone()).transpose() {
                    Ok(old_tree) => Ok(Step { commit: done.commit, old_tree, new_tree: done.tree }),
                    Err(cause) => Err((done.commit.id, Gap::Unreadable(cause))),
                });
            }
        }
    }
}

fn read(objects: &Objects, id: ObjectId) -> Result<Visit, Unreadable> {
    let commit = objects.commit(id)?;
    let author = commit.author();
    let author_email = String::from_utf8_lossy(author.email_bytes()).into_owned();
    Ok(Visit {
        commit: Commit { id, author_email, author_time: author.when().seconds() },
        tree: ObjectId(commit.tree_id()),
        parents: commit.parent_ids().map(ObjectId).collect(),
        next_parent: 0,
    })
}
