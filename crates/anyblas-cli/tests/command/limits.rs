//! The command where threads or room for its output run out.

use super::*;

/// The command with a shell's redirection of its output.
fn redirected(arguments: &str, redirection: &str) -> Command {
    let mut command = Command::new("bash");
    let line = format!(r#""$0" {arguments} {redirection}"#);
    command.args(["-o", "pipefail", "-c", &line, env!("CARGO_BIN_EXE_anyblas")]).env("ANYBLAS_DEVICE", "cpu");
    command
}

#[test]
fn the_tester_and_the_benchmark_need_no_second_thread() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        json(&mut threadless(anyblas("test saxpy sdot --jobs 2"), folder.path()), 0),
        json(&mut anyblas("test saxpy sdot"), 0)
    );
    let report = json(
        threadless(anyblas("bench sgemm --class tiny --time 0 --no-search --peer"), folder.path()).arg(netlib()),
        0,
    );
    assert!(report["mean_ratio"].is_f64() && report["ceiling"]["tflops"]["f64"].as_f64() > Some(0.0), "{report:#}");
}

#[test]
fn a_peer_that_is_installed_and_cannot_start_is_named() {
    let folder = tempfile::tempdir().unwrap();
    // A library with BLIS's name, which loads and is then refused.
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    build("no_threads.c", folder.path().join("lib/libblis.so.4"));
    let report = text(anyblas("bench sgemm --shape 2 --time 0").env("CONDA_PREFIX", folder.path()), 0);
    assert_has(&report, &["warning: BLIS is left out: ", "is not a BLAS library"]);
    assert_eq!(report.matches("left out").count(), 1, "{report}");
}

#[test]
fn output_that_cannot_be_written_is_an_error() {
    let bench = "bench saxpy --shape 2 --time 0 --no-search";
    for arguments in ["test saxpy", "test saxpy --json", bench, &format!("{bench} --json"), "devices", "--help"] {
        assert_has(&text(&mut redirected(arguments, "> /dev/full"), 2), &["cannot write the output: No space"]);
    }
    text(&mut redirected("test gem", "2> /dev/full"), 2);
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    assert_eq!(text(&mut redirected("test saxpy --verbose", "| true"), 0), "");
}
