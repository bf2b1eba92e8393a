//! Keeps a local clone of each URL that was mined.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::command::{git, run};
use crate::{Error, Result};

/// Where the remote's default branch is kept, as that may change.
const HEAD: &str = "refs/gleaner/head";

/// What git says when a server throttles or falters, and the waits before each new try.
const PASSING: [&str; 8] = [
    "error: 429",
    "http 429",
    "error: 502",
    "error: 503",
    "error: 504",
    "rate limit",
    "early eof",
    "connection reset",
];
const RETRY_SECONDS: [u64; 4] = [1, 5, 20, 60];

pub struct Url {
    given: String,
    /// Without a password or token.
    pub public: String,
}

impl Url {
    /// Recognises `scheme://…` and `user@host:path`.
    pub fn parse(text: &str) -> Option<Self> {
        let public = match text.split_once("://") {
            Some((scheme, rest)) => {
                let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
                let path = path.split('?').next().unwrap_or(path);
                match authority.rsplit_once('@') {
                    // Over ssh the name says who logs in. Elsewhere it is often a token.
                    Some((user, _)) if scheme.contains("ssh") && !user.contains(':') => text.into(),
                    Some((_, host)) => format!("{scheme}://{host}{path}"),
                    None => format!("{scheme}://{authority}{path}"),
                }
            }
            None => text
                .split_once(':')
                .filter(|(host, _)| host.contains('@') && !host.contains('/'))
                .map(|_| text.into())?,
        };
        Some(Self { given: text.into(), public })
    }

    /// `owner/name`, without `.git`.
    pub fn project(&self) -> String {
        let path = match self.public.split_once("://") {
            Some((_, rest)) => rest.split_once('/').map_or(rest, |(_, path)| path),
            None => self.public.split_once(':').map_or("", |(_, path)| path),
        };
        let path = path.trim_end_matches('/');
        let parts: Vec<_> = path.trim_suffix(".git").split('/').filter(|it| !it.is_empty()).collect();
        parts[parts.len().saturating_sub(2)..].join("/")
    }

    /// Where its clone is, if it has one.
    pub fn clone_in(&self, cache: &Path) -> PathBuf {
        cache.join(&blake3::hash(self.public.as_bytes()).to_hex()[..32])
    }
}

/// Clones `url` into `cache` with the user's own git settings, or brings the clone up to date.
pub fn mirror(url: &Url, cache: &Path) -> Result<PathBuf> {
    let may_pass = |message: &str| PASSING.iter().any(|sign| message.to_lowercase().contains(sign));
    for seconds in RETRY_SECONDS {
        match try_mirror(url, cache) {
            Err(Error::GitCommand { message, .. }) if may_pass(&message) => {
                std::thread::sleep(Duration::from_secs(seconds))
            }
            outcome => return outcome,
        }
    }
    try_mirror(url, cache)
}

fn try_mirror(url: &Url, cache: &Path) -> Result<PathBuf> {
    let clone = url.clone_in(cache);
    fs::create_dir_all(cache).map_err(Error::file(cache))?;
    let lock = fs::File::create(clone.with_extension("lock")).and_then(|file| file.lock().map(|()| file));
    let _lock = lock.map_err(Error::file(cache))?;
    let action = format!("fetch {} (check the URL, and that `git clone` works for you)", url.public);
    let in_clone = |clone: &Path, args: &[&str]| run(git().env("GIT_DIR", clone).args(args), "", &action);
    let outcome = if clone.exists() {
        let refs = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", &format!("+HEAD:{HEAD}")];
        let fetch =
            ["-c", "gc.auto=0", "fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", &url.given];
        in_clone(&clone, &[&fetch[..], &refs].concat())
            .and_then(|_| in_clone(&clone, &["symbolic-ref", "HEAD", HEAD]))
    } else {
        let fresh = crate::Scratch::new(cache).map_err(Error::file(cache))?;
        let args = ["clone", "--quiet", "--bare", "--origin", "origin", "--", &url.given];
        run(git().args(args).arg(fresh.path()), "", &action)
            .and_then(|_| in_clone(fresh.path(), &["config", "remote.origin.url", &url.public]))
            .and_then(|text| fs::rename(fresh.path(), &clone).map(|()| text).map_err(Error::file(&clone)))
    };
    match outcome {
        Err(Error::GitCommand { action, message }) => {
            Err(Error::GitCommand { action, message: message.replace(&url.given, &url.public) })
        }
        other => other.map(|_| clone),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_lose_their_credentials_and_name_a_project() {
        for (given, public, project) in [
            ("https://me:p@ss@example.org/a/b.git/", "https://example.org/a/b.git/", "a/b"),
            ("https://token@example.org/x/a/b?key=1", "https://example.org/x/a/b", "a/b"),
            ("ssh://git@example.org/b.git", "ssh://git@example.org/b.git", "b"),
            ("git@example.org:a/b.git", "git@example.org:a/b.git", "a/b"),
            ("file:///srv/a/b/.git", "file:///srv/a/b/.git", "a/b"),
        ] {
            let url = Url::parse(given).unwrap();
            assert_eq!((url.public.as_str(), url.project().as_str()), (public, project));
        }
        assert!(Url::parse("dir/me@home:x").is_none());
    }
}
