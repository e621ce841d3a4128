//! Runs a test again in a new process, for what a process reads or loads only once.

use std::process::{Child, Command, Stdio};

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
