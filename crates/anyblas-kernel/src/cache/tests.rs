use super::*;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;
use tempfile::TempDir;

fn cache(max_bytes: u64) -> (TempDir, Cache) {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("new/folder");
    (root, Cache { folder, max_bytes })
}

fn path(cache: &Cache, key: u128) -> PathBuf {
    cache.folder.join(format!("{key:032x}{SUFFIX}"))
}

/// Asks for an entry, checks what comes back, and says whether it came from the disk.
fn hits(cache: &Cache, key: u128) -> bool {
    let (sections, mut made) = ([vec![key as u8; 20], Vec::new(), vec![7]], false);
    let make = || {
        made = true;
        Ok(sections.clone())
    };
    assert_eq!(cache.get_or_make(key, make).unwrap(), sections);
    !made
}

#[test]
fn a_damaged_entry_is_replaced() {
    let (_root, cache) = cache(1 << 20);
    assert!(!hits(&cache, 1) && !hits(&cache, 2));
    let whole = fs::read(path(&cache, 1)).unwrap();
    let truncated = (0..whole.len()).map(|len| whole[..len].to_vec());
    let flipped = (0..whole.len()).map(|at| [&whole[..at], &[whole[at] ^ 0x10], &whole[at + 1..]].concat());
    let others = [[&whole[..], &[0]].concat(), fs::read(path(&cache, 2)).unwrap(), encode(1, &[vec![1]])];
    for damaged in truncated.chain(flipped).chain(others) {
        fs::write(path(&cache, 1), &damaged).unwrap();
        assert!(!hits(&cache, 1) && hits(&cache, 1), "{damaged:?}");
    }
}

#[test]
fn an_unusable_folder_or_entry_only_costs_time() {
    let (root, blocked) = cache(1 << 20);
    fs::write(root.path().join("new"), "a file where a folder should be").unwrap();
    assert!(!hits(&blocked, 1) && !hits(&blocked, 1));

    let (_root, cache) = cache(1 << 20);
    fs::create_dir_all(path(&cache, 1)).unwrap();
    assert!(!hits(&cache, 1) && !hits(&cache, 1));
    assert_eq!(fs::read_dir(&cache.folder).unwrap().count(), 1, "an unfinished entry was left");
}

#[test]
fn entries_are_private_and_one_that_others_can_write_is_not_used() {
    let (_root, cache) = cache(1 << 20);
    hits(&cache, 1);
    for made in [cache.folder.clone(), path(&cache, 1)] {
        assert_eq!(fs::metadata(made).unwrap().permissions().mode() & 0o077, 0);
    }
    fs::set_permissions(path(&cache, 1), fs::Permissions::from_mode(0o666)).unwrap();
    assert!(!hits(&cache, 1) && hits(&cache, 1));
}

#[test]
fn the_least_recently_used_entries_go_and_other_files_stay() {
    let entry_bytes = encode(0, &[vec![0; 20], Vec::new(), vec![7]]).len() as u64;
    let (_root, cache) = cache(3 * entry_bytes);
    for key in 1..=3 {
        hits(&cache, key);
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(key as u64);
        File::open(path(&cache, key)).unwrap().set_modified(long_ago).unwrap();
    }
    fs::write(cache.folder.join("notes.txt"), [0; 1000]).unwrap();
    assert!(hits(&cache, 1) && !hits(&cache, 4));
    assert_eq!([1, 2, 3, 4].map(|key| path(&cache, key).exists()), [true, false, true, true]);
    assert!(cache.folder.join("notes.txt").exists());
}
