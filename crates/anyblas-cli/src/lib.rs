//! The `anyblas` command: lists devices, and tests and times anyblas or any other BLAS.

mod array;
mod bench;
mod devices;
mod oracle;
mod output;
mod routines;
mod sizes;
mod subject;
#[cfg(feature = "gpu")]
mod targets;
mod test;
mod worker;

pub use routines::Routine;
pub use subject::Interpreter;

use anyblas::{Device, Result};
use clap::{Parser, Subcommand};
use std::ffi::OsString;
use std::{panic, thread};

/// One BLAS for CPUs and for NVIDIA, AMD and Vulkan GPUs
#[derive(Parser)]
#[command(name = "anyblas", version, args_override_self = true)]
struct Arguments {
    /// Do this part of the command for a parent process
    #[arg(long, hide = true)]
    worker: Option<OsString>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices, and say why a back end has none
    Devices(devices::Options),
    /// Time routines beside every other BLAS that is installed, and check their results
    Bench(Box<bench::Options>),
    /// Test that routines give right results, in anyblas or in any other BLAS
    Test(test::Options),
    /// Print the instructions of a GPU kernel, with no GPU present
    #[cfg(feature = "gpu")]
    Isa(targets::Options),
}

/// The device that `--device` names, else the default one.
fn open_device(name: Option<&str>) -> Result<Device> {
    name.map_or_else(Device::best, Device::open)
}

/// How many threads work side by side. More than 16 would only add to the memory in use.
fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from).min(16)
}

/// Runs `work` on this thread and on as many more as can start, up to `threads` in all.
fn side_by_side<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let others: Vec<_> =
            (1..threads).map_while(|_| thread::Builder::new().spawn_scoped(scope, &work).ok()).collect();
        let joined = others.into_iter().map(|other| other.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
        [work()].into_iter().chain(joined).collect()
    })
}

/// The name that is most like a mistyped one.
fn nearest(typed: &str, names: impl IntoIterator<Item = String>) -> String {
    let distance = |name: &String| (strsim::damerau_levenshtein(name, typed), name.len().abs_diff(typed.len()));
    names.into_iter().min_by_key(distance).unwrap_or_default()
}

/// Whether every result was right.
fn execute(Arguments { worker, command }: Arguments, python: Option<Interpreter>) -> Result<bool> {
    if worker.is_some() {
        worker::follow_parent();
    }
    match (command, worker) {
        (Command::Devices(options), _) => devices::run(&options).map(|()| true),
        (Command::Bench(options), None) => bench::run(&options, python),
        (Command::Bench(options), Some(task)) => {
            bench::serve(&options, &task);
            Ok(true)
        }
        #[cfg(feature = "gpu")]
        (Command::Isa(options), _) => targets::disassemble(&options).map(|()| true),
        (Command::Test(options), None) => test::run(&options),
        (Command::Test(options), Some(routine)) => test::serve(&options, &routine).map(|()| true),
    }
}

/// The command line, with what the environment and CLBlast's spellings add to `test`.
fn complete(mut words: Vec<OsString>) -> Result<Vec<OsString>> {
    let command = if words.get(1).is_some_and(|word| word == "--worker") { 3 } else { 1 };
    if words.get(command).is_some_and(|word| word == "test") {
        let options = words.split_off(command + 1);
        words.extend(test::complete_arguments(options)?);
    }
    Ok(words)
}

/// Runs the command line. The status is 1 for a wrong result, and 2 for a command that could not be carried out.
///
/// `launcher` is a program and any first arguments that start this command again. `words` begins with its name.
/// `python` is given by the Python package, so that the benchmark can time it.
pub fn main(launcher: Vec<OsString>, words: Vec<OsString>, python: Option<Interpreter>) -> u8 {
    worker::remember(launcher, words.iter().skip(1).cloned().collect());
    let outcome = complete(words).and_then(|words| match Arguments::try_parse_from(words) {
        Ok(arguments) => execute(arguments, python),
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => output::written(help.print()).map(|()| true),
    });
    match outcome {
        Ok(right) => u8::from(!right),
        Err(error) => {
            output::complain(format_args!("error: {error}"));
            2
        }
    }
}
