//! What the commands share in showing their results.

use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use std::fmt::Display;
use std::io::Write;

/// Prints a line. A reader that has gone away, such as `head`, is no error.
pub fn print(line: impl Display) {
    _ = writeln!(std::io::stdout(), "{line}");
}

pub fn print_json(value: &impl Serialize) {
    print(serde_json::to_string_pretty(value).expect("reports have only text for keys"));
}

/// A table without borders.
pub fn table(header: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table
}

/// A progress bar on standard error, if that is a terminal.
pub fn progress(steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {msg}").expect("the template is valid");
    let bar = ProgressBar::new(steps as u64).with_style(style);
    if !bar.is_hidden() {
        bar.enable_steady_tick(std::time::Duration::from_secs(1));
    }
    bar
}
