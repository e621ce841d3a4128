//! Runs a test again in a new process, for what a process reads or loads only once.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

const MARK: &str = "ANYBLAS_TEST_CHILD";

/// Whether this process was started by [`start`].
pub fn is_child() -> bool {
    std::env::var_os(MARK).is_some()
}

pub fn start(test: &str, prepare: impl FnOnce(&mut Command)) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", test, "--nocapture"]).env(MARK, "1").stdout(Stdio::piped()).stderr(Stdio::piped());
    prepare(&mut command);
    command.spawn().unwrap()
}

/// Checks that the child ran its test and passed, and returns what it printed.
pub fn finish(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains(" 1 passed"), "{}: {printed}", output.status);
    printed
}

/// Runs `body`, which is all of `test`, in a process of its own.
pub fn alone(test: &str, prepare: impl FnOnce(&mut Command), body: impl FnOnce()) {
    if is_child() { body() } else { drop(finish(start(test, prepare))) }
}

/// Waits until `library` starts to load, or until `gives_up`.
pub fn await_library(library: &str, gives_up: impl Fn() -> bool) {
    while !gives_up() && !std::fs::read_to_string("/proc/self/maps").unwrap().contains(library) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Builds a shared library for such a process from C.
pub fn build_library(source: &str, library: &Path, options: &[&str]) {
    let file = library.with_file_name("source.c");
    std::fs::write(&file, source).unwrap();
    let mut compiler = Command::new("cc");
    assert!(compiler.args(["-shared", "-fPIC", "-o"]).args([library, &file]).args(options).status().unwrap().success());
}
