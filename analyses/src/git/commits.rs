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
    /// If it is not empty, only this folder counts, and paths start from it.
    #[serde(default)]
    pub folder: String,
    /// Where an analysis needs them.
    #[serde(default)]
    pub tags: Vec<(String, ObjectId)>,
    /// Whether it was converted from CVS.
    #[serde(default)]
    pub is_cvs: bool,
    /// Commits outside the history that must travel with it. Only the submitter knows them.
    #[serde(skip)]
    pub also: Vec<ObjectId>,
}

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct Commit {
    pub id: ObjectId,
    /// Its place in the walk, from the oldest.
    pub number: u32,
    pub author_email: String,
    /// Seconds since 1970.
    pub author_time: i64,
}

impl Commit {
    pub fn printable_time(&self) -> Option<i64> {
        printable(self.author_time)
    }
}

/// A time, unless it is of a year outside 0 to 9999, for which RFC 3339 has no spelling.
pub fn printable(seconds: i64) -> Option<i64> {
    (seconds >= -62_167_219_200 && jiff::Timestamp::from_second(seconds).is_ok()).then_some(seconds)
}

/// A commit, with the old and the new tree to compare. A root commit has no old one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub commit: Commit,
    pub trees: (Option<ObjectId>, Option<ObjectId>),
}

/// Which commits are steps.
#[derive(Clone, Copy, PartialEq)]
pub enum Walk {
    WithoutMerges,
    /// Merges too, but with no trees, so that no change counts twice.
    All,
    /// The tip and its first parents, each against the one before, and the oldest against nothing.
    FirstParents,
    /// As that, but of the commits with a tag.
    Tags,
    /// The tip against nothing.
    Tip,
}

impl Walk {
    /// Whether the steps add up to whole trees.
    pub fn is_linear(self) -> bool {
        !matches!(self, Self::WithoutMerges | Self::All)
    }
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
            commit: Commit { id, number: 0, author_email, author_time: author.when().seconds() },
            time: commit.time().seconds(),
            tree: ObjectId(commit.tree_id()),
            parents: commit.parent_ids().filter(|_| !is_edge).map(ObjectId).collect(),
            is_edge,
        })
    }

    /// Calls `found` for every commit: parents first, and first parents before others, so that new
    /// commits on the branch leave the order of the old ones alone.
    pub fn commits(&self, objects: &Objects, found: impl FnMut(Result<Node, (ObjectId, Gap)>)) {
        self.walk(objects, usize::MAX, found);
    }

    /// Follows so many of the branches, and of each commit's parents.
    fn walk(&self, objects: &Objects, width: usize, mut found: impl FnMut(Result<Node, (ObjectId, Gap)>)) {
        let (mut seen, mut numbers) = (HashSet::default(), 0..);
        let tips = [&self.tip].into_iter().chain(&self.branches).take(width).map(|tip| (Some(*tip), true));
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
                next = top.parents.get(*visited).copied().filter(|_| *visited < width || !counts);
                *visited += 1;
                if let Some((mut done, _)) = stack.pop_if(|_| next.is_none()).filter(|_| counts) {
                    done.commit.number = numbers.next().unwrap_or_default();
                    found(Ok(done));
                }
            }
        }
    }

    /// As [`History::commits`]. With a folder, only those that change it.
    pub fn steps(&self, objects: &Objects, walk: Walk, mut found: impl FnMut(Result<Step, (ObjectId, Gap)>)) {
        let (tagged, mut last): (HashSet<_>, _) = (self.tags.iter().map(|tag| tag.1).collect(), None);
        let mut take = |node: Result<Node, (ObjectId, Gap)>| {
            let Ok(Node { commit, tree, parents, is_edge, .. }) = node.map_err(|gap| found(Err(gap))) else {
                return;
            };
            let is_blind = !walk.is_linear() && (is_edge || parents.len() > 1);
            if is_blind && is_edge {
                found(Err((commit.id, Gap::ShallowEdge)));
            }
            if is_blind && walk == Walk::WithoutMerges || walk == Walk::Tags && !tagged.contains(&commit.id) {
                return;
            }
            let mut trees = || {
                let parent =
                    || parents.first().map(|id| Ok(ObjectId(objects.commit(*id)?.tree_id()))).transpose();
                let old = if walk.is_linear() { last.replace(tree) } else { parent()? };
                Ok((self.own_tree(objects, old)?, self.own_tree(objects, Some(tree))?))
            };
            match trees() {
                Ok((old, new)) if old == new && !self.folder.is_empty() && walk != Walk::Tags => {}
                Ok(trees) => found(Ok(Step { commit, trees: if is_blind { (None, None) } else { trees } })),
                Err(cause) => found(Err((commit.id, Gap::Unreadable(cause)))),
            }
        };
        match walk {
            Walk::Tip => {
                take(self.node(objects, self.tip).map_err(|cause| (self.tip, Gap::Unreadable(cause))))
            }
            _ => self.walk(objects, if walk == Walk::FirstParents { 1 } else { usize::MAX }, take),
        }
    }

    /// The tree of the history's folder, in that of a commit.
    pub fn own_tree(
        &self,
        objects: &Objects,
        root: Option<ObjectId>,
    ) -> Result<Option<ObjectId>, Unreadable> {
        self.folder.split_terminator('/').try_fold(root, |tree, name| {
            let entry = tree
                .map(|id| objects.tree(id))
                .transpose()?
                .and_then(|it| Some(it.get_name(name)?.to_owned()));
            Ok(entry.filter(|it| it.kind() == Some(git2::ObjectType::Tree)).map(|it| ObjectId(it.id())))
        })
    }
}
