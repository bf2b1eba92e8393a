//! Fingerprints everything that decides a result, so that no cache outlives a change to it.

use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    let mut hasher = blake3::Hasher::new();
    for root in ["src", "../Cargo.lock"].map(Path::new).into_iter().filter(|root| root.exists()) {
        println!("cargo::rerun-if-changed={}", root.display());
        add(root, &mut hasher)?;
    }
    println!("cargo::rustc-env=GLEANER_ENGINE={}", &hasher.finalize().to_hex()[..16]);
    Ok(())
}

fn add(path: &Path, hasher: &mut blake3::Hasher) -> std::io::Result<()> {
    if path.is_dir() {
        let mut entries: Vec<PathBuf> =
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
        entries.sort();
        return entries.iter().try_for_each(|entry| add(entry, hasher));
    }
    if path.extension().is_some_and(|extension| extension == "rs" || extension == "lock") {
        hasher.update(&std::fs::read(path)?);
    }
    Ok(())
}
