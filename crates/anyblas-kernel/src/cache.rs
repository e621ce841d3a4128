//! Compiled kernels on disk. The cache only ever saves time: whatever is wrong with it, the kernel is compiled instead.
//!
//! An entry is a checksum and then its sections, each after its length. It appears by an atomic rename.

#[cfg(all(test, unix))]
mod tests;

use crate::toolkit;
use anyblas_core::{Result, settings};
use findshlibs::{SharedLibrary, SharedLibraryId};
use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

/// Room for some thousands of kernels.
const MAX_BYTES: u64 = 512 << 20;
/// Ends the name of every file that we write, unfinished ones too. No other file is ever removed.
const SUFFIX: &str = ".anyblas";

/// A name for the entry that depends on exactly these things.
pub(crate) fn key(dependencies: &impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    dependencies.hash(&mut hasher);
    hasher.digest128()
}

/// The linker's hash of the executable or library that holds `code`. Any change to a kernel's source changes it.
pub(crate) fn build_id(code: *const ()) -> Option<Vec<u8>> {
    toolkit::holder_of(code, |library| library.id().as_ref().map(SharedLibraryId::as_bytes).map(<[u8]>::to_vec))?
}

/// The entry named `key`, from the user's cache or else from `make`.
pub(crate) fn get_or_make<const N: usize>(
    key: u128,
    make: impl FnOnce() -> Result<[Vec<u8>; N]>,
) -> Result<[Vec<u8>; N]> {
    let chosen = settings::from_environment("ANYBLAS_CACHE_DIR", |folder| Ok(expand_home(Path::new(folder))))?;
    match chosen.or_else(|| Some(dirs::cache_dir()?.join("anyblas"))) {
        Some(folder) => Cache { folder, max_bytes: MAX_BYTES }.get_or_make(key, make),
        None => make(),
    }
}

/// No shell has seen a value that comes from a Dockerfile, a service or a quoted string.
fn expand_home(folder: &Path) -> PathBuf {
    let under_home = folder.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    under_home.unwrap_or_else(|| folder.into())
}

struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    fn get_or_make<const N: usize>(
        &self,
        key: u128,
        make: impl FnOnce() -> Result<[Vec<u8>; N]>,
    ) -> Result<[Vec<u8>; N]> {
        let path = self.folder.join(format!("{key:032x}{SUFFIX}"));
        if let Some(sections) = self.read(&path).and_then(|entry| decode(key, &entry)) {
            return Ok(sections);
        }
        let sections = make()?;
        _ = self.write(&path, &encode(key, &sections));
        Ok(sections)
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let trusted = |metadata: Metadata| metadata.is_file() && metadata.len() <= self.max_bytes && is_ours(&metadata);
        // Opening a pipe would block, so the path is checked too, and not only what was opened.
        let mut file = trusted(fs::metadata(path).ok()?).then(|| File::open(path).ok())??;
        let mut entry = Vec::new();
        trusted(file.metadata().ok()?).then(|| file.read_to_end(&mut entry).ok())??;
        _ = file.set_modified(SystemTime::now());
        Some(entry)
    }

    fn write(&self, path: &Path, entry: &[u8]) -> io::Result<()> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(entry)?;
        file.persist(path)?;
        self.evict()
    }

    /// Keeps the most recently used entries that fit.
    fn evict(&self) -> io::Result<()> {
        let files = fs::read_dir(&self.folder)?.flatten();
        let ours = files.filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX));
        let mut entries: Vec<_> = ours.filter_map(|file| Some((file.metadata().ok()?, file.path()))).collect();
        entries.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (metadata, path) in entries {
            total += metadata.len();
            if total > self.max_bytes {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// An entry is code that we will run, so nobody else may have been able to write it.
#[cfg(unix)]
fn is_ours(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` takes nothing and cannot fail.
    metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0
}

#[cfg(not(unix))]
fn is_ours(_: &Metadata) -> bool {
    true
}

/// It covers the key too, so that an entry under another's name is refused.
fn checksum(key: u128, body: &[u8]) -> [u8; 16] {
    xxh3_128_with_seed(body, key as u64).to_le_bytes()
}

fn encode(key: u128, sections: &[Vec<u8>]) -> Vec<u8> {
    let mut body = Vec::new();
    for section in sections {
        body.extend((section.len() as u64).to_le_bytes());
        body.extend(section);
    }
    [&checksum(key, &body), &*body].concat()
}

fn decode<const N: usize>(key: u128, entry: &[u8]) -> Option<[Vec<u8>; N]> {
    let (_, mut body) = entry.split_first_chunk().filter(|(stored, body)| **stored == checksum(key, body))?;
    let mut sections = Vec::new();
    while let Some((len, rest)) = body.split_first_chunk() {
        let (section, rest) = rest.split_at_checked(u64::from_le_bytes(*len).try_into().ok()?)?;
        sections.push(section.to_vec());
        body = rest;
    }
    sections.try_into().ok()
}
