//! The command, as its users run it. These tests need a C compiler, Debian's `libblas3`, and OpenBLAS.

mod bench;
mod inspect;
mod limits;
mod tester;

use assert_cmd::Command;
use serde_json::Value;
use std::path::{Path, PathBuf};

/// Netlib's reference BLAS, whichever library the system prefers.
fn netlib() -> String {
    let path = format!("/usr/lib/{}-linux-gnu/blas/libblas.so.3", std::env::consts::ARCH);
    assert!(Path::new(&path).exists(), "{path} is missing: install libblas3");
    path
}

/// Builds a library from one of the C files beside this one.
fn build(source: &str, library: PathBuf) -> PathBuf {
    let source = format!("{}/tests/command/{source}", env!("CARGO_MANIFEST_DIR"));
    let options = ["-shared", "-fPIC", &format!("-DCORRECT={:?}", netlib()), &source, "-ldl", "-o"];
    Command::new("cc").args(options).arg(&library).assert().success();
    library
}

fn faulty_library(folder: &Path) -> PathBuf {
    build("faulty.c", folder.join("a faulty blas.so"))
}

/// The command on the CPU, with arguments split at spaces.
fn anyblas(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_anyblas"));
    command.args(arguments.split_whitespace()).env("ANYBLAS_DEVICE", "cpu").env_remove("ANYBLAS_ARGUMENTS");
    command
}

/// A command that can start no thread, and neither can its workers.
fn threadless(mut command: Command, folder: &Path) -> Command {
    command.env("LD_PRELOAD", build("no_threads.c", folder.join("no_threads.so")));
    command
}

/// All that a command prints, which must end with this status.
#[track_caller]
fn text(command: &mut Command, status: i32) -> String {
    let output = command.assert().code(status).get_output().clone();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[track_caller]
fn json(command: &mut Command, status: i32) -> Value {
    serde_json::from_slice(&command.arg("--json").assert().code(status).get_output().stdout).unwrap()
}

#[track_caller]
fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in:\n{text}"));
}
