//! Lists the commits of a history.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::objects::{ObjectId, Objects, Unreadable};

/// The commits that `tip` or one of `branches` reaches, and `base` does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub tip: ObjectId,
    pub base: Option<ObjectId>,
    pub branches: Vec<ObjectId>,
    /// Sorted: the commits whose parents a shallow clone left out.
    pub shallow: Vec<ObjectId>,
    /// Commits outside the history that must travel with it. Only the submitter knows them.
    #[serde(skip)]
    pub also: Vec<ObjectId>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Commit {
    pub id: ObjectId,
    pub author_email: String,
    /// Seconds since 1970.
    pub author_time: i64,
}

impl Commit {
    /// The author's time, unless it is of a year outside 0 to 9999, for which RFC 3339 has no spelling.
    pub fn printable_time(&self) -> Option<i64> {
        Some(self.author_time)
            .filter(|&seconds| seconds >= -62_167_219_200 && jiff::Timestamp::from_second(seconds).is_ok())
    }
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

/// A commit, and its place in the graph.
#[derive(Clone, Debug)]
pub struct Node {
    pub commit: Commit,
    /// The committer's.
    pub time: i64,
    pub tree: ObjectId,
    pub parents: Vec<ObjectId>,
    /// It has parents, which a shallow clone left out. They are not listed.
    pub is_edge: bool,
}

impl History {
    pub fn is_sha256(&self) -> bool {
        self.tip.0.as_bytes().len() == 32
    }

    /// The revision that pins this history.
    pub fn rev(&self) -> String {
        let first = self.base.map_or_else(|| self.tip.to_string(), |base| format!("{base}..{}", self.tip));
        self.branches.iter().fold(first, |rev, branch| format!("{rev},{branch}"))
    }

    pub fn node(&self, objects: &Objects, id: ObjectId) -> Result<Node, Unreadable> {
        let commit = objects.commit(id)?;
        let (author, is_edge) =
            (commit.author(), commit.parent_count() > 0 && self.shallow.binary_search(&id).is_ok());
        let author_email = String::from_utf8_lossy(author.email_bytes()).into_owned();
        Ok(Node {
            commit: Commit { id, author_email, author_time: author.when().seconds() },
            time: commit.time().seconds(),
            tree: ObjectId(commit.tree_id()),
            parents: commit.parent_ids().filter(|_| !is_edge).map(ObjectId).collect(),
            is_edge,
        })
    }

    /// Calls `found` for every commit: parents first, and first parents before others, so that new
    /// commits on the branch leave the order of the old ones alone.
    pub fn commits(&self, objects: &Objects, mut found: impl FnMut(Result<Node, (ObjectId, Gap)>)) {
        let mut seen = HashSet::default();
        let tips = [&self.tip].into_iter().chain(&self.branches).map(|tip| (Some(*tip), true));
        for (start, counts) in [(self.base, false)].into_iter().chain(tips) {
            // Each commit with the number of its parents that have been visited.
            let (mut stack, mut next) = (Vec::<(Node, usize)>::new(), start);
            loop {
                if let Some(id) = next.filter(|id| seen.insert(*id)) {
                    match self.node(objects, id) {
                        Ok(node) => stack.push((node, 0)),
                        Err(cause) => found(Err((id, Gap::Unreadable(cause)))),
                    }
                }
                let Some((top, visited)) = stack.last_mut() else { break };
                next = top.parents.get(*visited).copied();
                *visited += 1;
                if let Some((done, _)) = stack.pop_if(|_| next.is_none()).filter(|_| counts) {
                    found(Ok(done));
                }
            }
        }
    }

    /// As [`History::commits`], without the merges.
    pub fn steps(&self, objects: &Objects, mut found: impl FnMut(Result<Step, (ObjectId, Gap)>)) {
        self.commits(objects, |node| match node {
            Err(gap) => found(Err(gap)),
            Ok(node) if node.is_edge => found(Err((node.commit.id, Gap::ShallowEdge))),
            Ok(node) if node.parents.len() > 1 => {}
            Ok(Node { commit, tree, parents, .. }) => {
                found(match parents.first().map(|parent| objects.commit(*parent)).transpose() {
                    Ok(parent) => {
                        Ok(Step { commit, old_tree: parent.map(|it| ObjectId(it.tree_id())), new_tree: tree })
                    }
                    Err(cause) => Err((commit.id, Gap::Unreadable(cause))),
                });
            }
        });
    }
}
