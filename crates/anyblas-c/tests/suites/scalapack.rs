//! ScaLAPACK's LU and PBLAS testers, from Debian's `scalapack-mpi-test`, on four ranks of this machine.

use crate::netlib::TYPES;
use crate::package::{assert_loads_anyblas, command, stdout, system};
use crate::trial;
use libtest_mimic::Trial;
use std::fs;
use std::sync::{Mutex, PoisonError};

const MPIRUN_OPTIONS: &str =
    "--allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo -np 4";

fn report(program: &str, input: &str) -> String {
    // Open MPI's launchers race to make their session folder.
    static TURN: Mutex<()> = Mutex::new(());
    let [program, input] = [program, input].map(|file| system(&format!("scalapack/openmpi-tests/{file}")));
    assert_loads_anyblas(&program);
    let (folder, _turn) = (tempfile::tempdir().unwrap(), TURN.lock().unwrap_or_else(PoisonError::into_inner));
    fs::copy(&input, folder.path().join(input.file_name().unwrap())).unwrap();
    stdout(
        command("mpirun.openmpi")
            .args(MPIRUN_OPTIONS.split(' '))
            .arg(program)
            .current_dir(&folder)
            .env("ANYBLAS_NUM_THREADS", "1"),
    )
}

fn lu(scalar: char) {
    let report = report(&format!("x{scalar}lu"), "LU.dat");
    let count = |outcome| {
        let line = report.lines().find(|line| line.contains(outcome)).unwrap_or_else(|| panic!("{report}"));
        line.split_whitespace().next().unwrap().parse::<u32>().unwrap()
    };
    assert!(count("completed and passed") > 0 && count("completed and failed") == 0, "{report}");
}

fn pblas(scalar: char, level: u8) {
    let input = format!("PBLAS/P{}BLAS{level}TST.dat", scalar.to_ascii_uppercase());
    let report = report(&format!("PBLAS/{scalar}pb{level}tst"), &input);
    // A row of the summary is a bar, a routine, and its total, passed, failed and skipped tests.
    let rows =
        report.lines().map(|line| Vec::from_iter(line.split_whitespace())).filter(|row| row.first() == Some(&"|"));
    let rows = Vec::from_iter(rows);
    assert!(!rows.is_empty() && rows.iter().all(|row| row[3] != "0" && row[4] == "0"), "{rows:?}");
}

pub fn trials() -> Vec<Trial> {
    let mut trials = vec![];
    for scalar in TYPES {
        trials.push(trial(format!("scalapack::lu_{scalar}"), move || lu(scalar)));
        trials.extend(
            (1..=3).map(|level| trial(format!("scalapack::pblas_{scalar}{level}"), move || pblas(scalar, level))),
        );
    }
    trials
}
