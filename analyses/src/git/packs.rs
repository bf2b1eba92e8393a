//! Reads objects from packs, and keeps the bases of their deltas.
//!
//! libgit2 copies each base twice, keeps none over 1 MiB, and follows a chain to its end just to tell a size.
//! This is only a short cut: whatever it does not give, libgit2 reads or names the fault of.

use std::num::NonZeroUsize;
use std::path::Path;
use std::rc::Rc;

use clru::{CLruCache, CLruCacheConfig, WeightScale};
use foldhash::fast::RandomState;
use gix_pack::Bundle;
use gix_pack::data::Entry;
use gix_pack::data::entry::Header;

use super::delta;
use crate::bytes::Content;

/// For each of the two caches.
const CACHE_BYTES: NonZeroUsize = NonZeroUsize::new(12 << 20).unwrap();

/// `git fast-import` makes each file a delta of another, so reading by file goes through all chains again and
/// again. Of small objects, each so many-th of a chain is kept apart, where the rest cannot push it out.
const LANDMARK_DEPTH: u32 = 8;
const LANDMARK_BYTES: usize = 4 << 10;

/// Git makes no longer chain, so this one goes round in a circle.
const MAX_DEPTH: usize = 4_096;

/// The number of a pack, and an offset in it.
type Place = (usize, u64);

/// Each with its depth in its chain.
type Cache = CLruCache<Place, (Content, u32), RandomState, ByBytes>;

struct ByBytes;

impl WeightScale<Place, (Content, u32)> for ByBytes {
    fn weight(&self, _: &Place, (content, _): &(Content, u32)) -> usize {
        content.len() + 128
    }
}

pub struct Packs {
    bundles: Vec<Bundle>,
    inflate: gix_zlib::Inflate,
    recent: Cache,
    landmarks: Cache,
    delta: Vec<u8>,
}

impl Packs {
    /// Opens those in a folder such as `.git/objects`.
    pub fn open(folder: &Path, sha256: bool) -> Self {
        let kind = if sha256 { gix_hash::Kind::Sha256 } else { gix_hash::Kind::Sha1 };
        let files = folder.join("pack").read_dir().into_iter().flatten().flatten().map(|file| file.path());
        let indices = files.filter(|path| path.extension().is_some_and(|it| it == "idx"));
        let mut bundles: Vec<_> = indices.filter_map(|path| Bundle::at(path, kind).ok()).collect();
        bundles.sort_by_key(|bundle| std::cmp::Reverse(bundle.index.num_objects()));
        let config = || CLruCacheConfig::new(CACHE_BYTES).with_hasher(RandomState::default());
        let [recent, landmarks] = [(); 2].map(|()| Cache::with_config(config().with_scale(ByBytes)));
        Self { bundles, inflate: Default::default(), recent, landmarks, delta: Vec::new() }
    }

    /// Gives nothing if the object is in no pack or damaged, or if it or a base of it is larger than `limit`.
    pub fn read(&mut self, id: &[u8], limit: usize) -> Option<Content> {
        let id = gix_hash::oid::try_from_bytes(id).ok()?;
        let (number, mut offset) =
            self.bundles.iter().enumerate().find_map(|(number, it)| Some((number, offset_of(it, id)?)))?;
        let mut chain = Vec::<(u64, Entry)>::new();
        let (mut content, mut depth) = loop {
            let place = (number, offset);
            if let Some(known) = self.recent.get(&place).or_else(|| self.landmarks.get(&place)) {
                break known.clone();
            }
            let bundle = &self.bundles[number];
            let entry = bundle.pack.entry(offset).ok()?;
            if entry.decompressed_size > limit as u64 || chain.len() == MAX_DEPTH {
                return None;
            }
            let base = match entry.header {
                Header::OfsDelta { base_distance } => entry.checked_base_pack_offset(base_distance)?,
                Header::RefDelta { base_id } => offset_of(bundle, &base_id)?,
                _ => {
                    let mut whole = Vec::new();
                    bundle.pack.decompress_entry_into(&entry, &mut self.inflate, &mut whole).ok()?;
                    let whole = (Rc::new(whole), 0);
                    _ = self.recent.put_with_weight(place, whole.clone());
                    break whole;
                }
            };
            chain.push((std::mem::replace(&mut offset, base), entry));
        };
        while let Some((offset, entry)) = chain.pop() {
            let pack = &self.bundles[number].pack;
            pack.decompress_entry_into(&entry, &mut self.inflate, &mut self.delta).ok()?;
            (content, depth) = (Rc::new(delta::apply(&content, &self.delta, limit)?), depth + 1);
            let is_small = content.len() <= LANDMARK_BYTES;
            let cache = match () {
                () if is_small && depth % LANDMARK_DEPTH == 0 => &mut self.landmarks,
                // It is made again from a landmark more quickly than it is kept.
                () if is_small && !chain.is_empty() => continue,
                () => &mut self.recent,
            };
            _ = cache.put_with_weight((number, offset), (content.clone(), depth));
        }
        Some(content).filter(|content| content.len() <= limit)
    }
}

fn offset_of(bundle: &Bundle, id: &gix_hash::oid) -> Option<u64> {
    bundle.index.pack_offset_at_index(bundle.index.lookup(id)?).ok()
}

#[cfg(test)]
mod tests {
    use super::super::command::{git, run};
    use super::*;

    #[test]
    fn every_object_is_what_git_was_given() {
        for (format, by_offset) in [("sha1", true), ("sha1", false), ("sha256", true)] {
            let folder = tempfile::tempdir().unwrap();
            let git = |line: &str, input: &str| {
                run(git().env("GIT_DIR", folder.path()).args(line.split(' ')), input, line).unwrap()
            };
            let texts: Vec<String> =
                (0..300).map(|at| (at..at + 80).map(|line| format!("line {line}\n")).collect()).collect();
            let blob = |(at, text): (usize, &String)| {
                format!("blob\nmark :{0}\ndata {1}\n{text}\nget-mark :{0}\n", at + 1, text.len())
            };
            git(&format!("init --bare --object-format {format}"), "");
            let ids = git("fast-import --quiet", &texts.iter().enumerate().map(blob).collect::<String>());
            if !by_offset {
                git(
                    &format!("pack-objects --quiet {}/objects/pack/other", folder.path().display()),
                    &format!("{ids}\n"),
                );
            }
            let mut packs = Packs::open(&folder.path().join("objects"), format == "sha256");
            packs.bundles.retain(|it| by_offset || it.pack.path().to_string_lossy().contains("other"));
            assert_eq!(ids.lines().count(), texts.len());
            for (id, text) in ids.lines().rev().zip(texts.iter().rev()) {
                let id = gix_hash::ObjectId::from_hex(id.as_bytes()).unwrap();
                assert_eq!(packs.read(id.as_bytes(), 1_000).unwrap()[..], *text.as_bytes());
                assert_eq!(packs.read(id.as_bytes(), text.len() - 1), None);
            }
            assert!(!packs.landmarks.is_empty());
        }
    }
}
