//! What the commands share in showing their results.

use anyblas::{ErrorKind, Result};
use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::fmt::Display;
use std::io::{self, Write};
use std::thread;
use std::time::Duration;

/// The outcome of a write to standard output. A reader that has gone away, such as `head`, is no error.
pub fn written(outcome: io::Result<()>) -> Result {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(ErrorKind::Unavailable.error(format_args!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line.
pub fn print(line: impl Display) -> Result {
    written(writeln!(io::stdout(), "{line}"))
}

pub fn print_json(value: &impl Serialize) -> Result {
    print(serde_json::to_string_pretty(value).expect("reports have only text for keys"))
}

/// Prints a line to standard error. Unlike `eprintln!`, it does not panic if that fails.
pub fn complain(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// A table without borders.
pub fn table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table
}

/// The lines of a run as they come, above a progress bar if standard error is a terminal.
pub struct Progress {
    pub bar: ProgressBar,
    /// Whether the lines are left out, for JSON at the end.
    json: bool,
}

impl Progress {
    pub fn new(steps: usize, json: bool) -> Self {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}").expect("it is valid");
        let bar = ProgressBar::new(steps as u64).with_style(style);
        if !bar.is_hidden() {
            // The bar's own ticker would panic where no thread can start.
            let weak = bar.downgrade();
            _ = thread::Builder::new().spawn(move || {
                while weak.upgrade().map(|bar| bar.tick()).is_some() {
                    thread::sleep(Duration::from_secs(1));
                }
            });
        }
        Self { bar, json }
    }

    pub fn show(&self, text: impl Display) -> Result {
        if self.json { Ok(()) } else { self.bar.suspend(|| print(text)) }
    }

    /// Ends a run with its summary, or with its whole report as JSON.
    pub fn finish(self, summary: impl Display, report: &impl Serialize) -> Result {
        self.bar.finish_and_clear();
        if self.json { print_json(report) } else { print(summary) }
    }
}
