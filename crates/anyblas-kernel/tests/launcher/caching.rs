//! The cache on disk, from one process to the next.
#![cfg(target_os = "linux")]

use crate::kernels::Step;
use crate::process::{finish, is_child, start};
use anyblas_kernel::compile;
use anyblas_kernel::prelude::*;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

/// [`Step`], which says when it is expanded. Its number changes its name, but not its source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Noisy(pub u32);

impl Kernel for Noisy {
    type Arguments = <Step as Kernel>::Arguments;

    fn block(&self, target: &Target) -> Block {
        Step.block(target)
    }

    fn define(&self, scope: &Scope, arguments: Expand<Self::Arguments>) {
        println!("expanded");
        Step.define(scope, arguments);
    }
}

/// What the other tests' processes run.
#[test]
fn a_process_compiles_a_kernel() {
    let number = std::env::var("KERNEL_NUMBER").map_or(0, |number| number.parse().unwrap());
    let binary = compile(&Noisy(number), &"sm_80".parse().unwrap()).unwrap();
    assert!(binary.code.starts_with(b"\x7fELF") && binary.registers().is_some());
    if is_child() && std::fs::read_to_string("/proc/self/maps").unwrap().contains("libnvrtc") {
        println!("loaded NVRTC");
    }
}

fn start_with(folder: &Path, prepare: impl FnOnce(&mut Command)) -> Child {
    start("caching::a_process_compiles_a_kernel", |command| prepare(command.env("ANYBLAS_CACHE_DIR", folder)))
}

/// Whether the process expanded the kernel, and whether it loaded NVRTC.
fn work(child: Child) -> [bool; 2] {
    let printed = finish(child);
    ["expanded", "loaded NVRTC"].map(|step| printed.contains(step))
}

#[test]
fn a_warm_start_skips_both_compilers_and_a_known_source_skips_nvrtc() {
    let folder = tempfile::tempdir().unwrap();
    let run = |number: &str| work(start_with(folder.path(), |command| _ = command.env("KERNEL_NUMBER", number)));
    assert_eq!(["1", "1", "2"].map(run), [[true, true], [false, false], [true, false]]);
}

#[test]
fn sixteen_processes_fill_one_cache_together() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("not/yet/made");
    let children = [(); 16].map(|()| start_with(&folder, |_| ()));
    assert!(children.map(work).contains(&[true, true]));
    assert_eq!(folder.read_dir().unwrap().count(), 2);
    assert_eq!(work(start_with(&folder, |_| ())), [false, false]);
}

#[test]
fn a_full_disk_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let limit_files = || {
        // SAFETY: both calls may be made between `fork` and `exec`.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 100, rlim_max: 100 });
        }
        Ok(())
    };
    // SAFETY: as above.
    assert_eq!(work(start_with(folder.path(), |command| _ = unsafe { command.pre_exec(limit_files) })), [true, true]);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_read_only_folder_serves_what_it_has() {
    const OVERRIDE_PERMISSIONS: libc::c_ulong = 1;
    let folder = tempfile::tempdir().unwrap();
    work(start_with(folder.path(), |command| _ = command.env("KERNEL_NUMBER", "1")));
    let set_mode = |mode| std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(mode)).unwrap();
    set_mode(0o500);
    let obey_permissions = || {
        // SAFETY: this call may be made between `fork` and `exec`. It fails for a user who must obey them anyway.
        unsafe { libc::prctl(libc::PR_CAPBSET_DROP, OVERRIDE_PERMISSIONS) };
        Ok(())
    };
    let run = |number| {
        // SAFETY: as above.
        work(start_with(folder.path(), |it| _ = unsafe { it.env("KERNEL_NUMBER", number).pre_exec(obey_permissions) }))
    };
    assert_eq!(["1", "2", "2"].map(run), [[false, false], [true, false], [true, false]]);
    set_mode(0o700);
}

#[test]
fn the_default_folder_is_under_home_and_a_home_is_not_needed() {
    let root = tempfile::tempdir().unwrap();
    let run = |home: &Path| work(start_with(Path::new(""), |it| _ = it.env("HOME", home).env_remove("XDG_CACHE_HOME")));
    assert_eq!(run(root.path()), [true, true]);
    assert_eq!(root.path().join(".cache/anyblas").read_dir().unwrap().count(), 2);
    assert_eq!(run(Path::new("/dev/null/home")), [true, true]);
}

#[test]
fn a_tilde_stands_for_the_home_folder() {
    let home = tempfile::tempdir().unwrap();
    work(start_with(Path::new("~/kernels"), |it| _ = it.env("HOME", home.path()).current_dir(&home)));
    assert!(home.path().join("kernels").is_dir() && !home.path().join("~").exists());
}

#[test]
fn no_file_in_the_working_folder_configures_the_compiler() {
    let folder = tempfile::tempdir().unwrap();
    let settings = "[compilation.logger]\nlevel = \"full\"\nfile = \"log\"\nthis is not TOML";
    std::fs::write(folder.path().join("cubecl.toml"), settings).unwrap();
    let printed = finish(start_with(&folder.path().join("cache"), |command| _ = command.current_dir(&folder)));
    assert!(!printed.contains("toml") && !folder.path().join("log").exists(), "{printed}");
}
