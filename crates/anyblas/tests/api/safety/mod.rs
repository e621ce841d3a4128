//! No safe call reaches outside a buffer or panics, whatever its arguments.

mod arena;
mod calls;
mod draw;

use anyblas::settings;
use std::collections::HashMap;
use std::process::Command;

/// Prints the bytes of a call that panics, which the fuzzer can take as a file and shrink.
struct Witness([u8; 256]);

impl Drop for Witness {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the call's bytes: {:?}", self.0);
        }
    }
}

fn make_calls(seed: u64, count: usize) {
    let full = settings::is_on("ANYBLAS_FULL").unwrap();
    let (mut random, mut tally) = (fastrand::Rng::with_seed(seed), HashMap::new());
    for _ in 0..if full { 20 * count } else { count } {
        let witness = Witness(std::array::from_fn(|_| random.u8(..)));
        *tally.entry(calls::call(&witness.0)).or_insert(0) += 1;
    }
    // A draw that never got past the checks, or never met one, would show nothing.
    for outcome in calls::OPERATIONS.into_iter().flat_map(|name| [(name, false), (name, true)]) {
        assert!(tally.get(&outcome).is_some_and(|&times| times > count / 2000), "{outcome:?} is too rare in {tally:?}");
    }
}

#[test]
fn no_safe_call_reaches_outside_a_buffer_or_panics() {
    make_calls(1, 200_000);
}

#[test]
#[ignore = "the next test runs it under valgrind"]
fn a_sample_of_calls() {
    make_calls(2, 8000);
}

/// It sees what guard pages cannot: the library's own workspace, and memory that was never written. It has no AVX-512,
/// so this is the AVX2 path.
#[test]
fn valgrind_finds_no_fault_on_the_cpu() {
    let mut valgrind = Command::new("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=9", "--fair-sched=yes"]);
    // Its translator runs out of room on longer runs of masked vector instructions.
    valgrind.arg("--vex-guest-max-insns=25").arg(std::env::current_exe().unwrap());
    let output = valgrind
        .args(["--ignored", "a_sample_of_calls"])
        .env_remove("ANYBLAS_CPU")
        .output()
        .expect("valgrind is installed");
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
}
