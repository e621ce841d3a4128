//! The results of a whole run, as text, as JSON or as a chart.

use super::cases::Purpose;
use super::ceiling::Ceiling;
use super::contender::Contender;
use super::goals::{self, Standing};
use super::ranking::{self, Cliff};
use super::row::{Row, SKIPPED, geometric_mean, line};
use super::{Options, plot};
use anyblas::{Error, ErrorKind, Precision, Properties, Result};
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt::Display;
use std::fs::{self, File};
use std::path::Path;

#[derive(Serialize)]
pub struct Report<'a> {
    #[serde(skip)]
    options: &'a Options,
    #[serde(skip)]
    properties: &'a Properties,
    /// The name and the path of each shared library, and whether it is a peer.
    #[serde(skip)]
    files: Vec<(String, String, bool)>,
    device: Value,
    precision: String,
    seed: u64,
    positive: bool,
    peers: Vec<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ceiling: Option<Ceiling>,
    /// In a new process.
    #[serde(skip_serializing_if = "Option::is_none")]
    first_product: Option<Row>,
    cases: Vec<Row>,
    /// The cases that the budget left no time for.
    left_out: usize,
    /// The geometric mean of the ratios.
    mean_ratio: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    targets: Vec<Standing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cliffs: Option<Vec<Cliff>>,
}

impl<'a> Report<'a> {
    pub fn new(
        properties: &'a Properties,
        precision: Precision,
        options: &'a Options,
        contenders: &[Contender],
    ) -> Self {
        let file = |it: &Contender| Some((it.name.clone(), it.path.clone()?, it.role.is_peer()));
        let files: Vec<_> = contenders.iter().filter_map(file).collect();
        Self {
            options,
            properties,
            device: crate::devices::to_json(properties),
            precision: precision.to_string(),
            seed: options.seed,
            positive: options.positive,
            peers: files
                .iter()
                .filter(|file| file.2)
                .map(|(name, path, _)| json!({"name": name, "path": path}))
                .collect(),
            files,
            ceiling: options.ranks().then(|| Ceiling::new(properties)),
            first_product: None,
            cases: vec![],
            left_out: 0,
            mean_ratio: None,
            targets: vec![],
            cliffs: None,
        }
    }

    pub fn heading(&self) -> String {
        let Properties { name, model, architecture, .. } = self.properties;
        let mut heading = format!("{name}: {model} ({architecture}), {} precision\n", self.precision);
        heading.extend(self.files.iter().map(|(name, path, _)| format!("{name}: {path}\n")));
        if self.peers.is_empty() {
            heading += "No peer takes part: install one, or name it with --peer.\n";
        }
        if !self.options.is_long() {
            heading += &format!("\n{}", line(["case", "library", "time", "rate", "error", "ratio", "strategy"]));
        }
        heading
    }

    pub fn push(&mut self, mut row: Row, purpose: Purpose) {
        match (purpose, &mut self.ceiling) {
            (Purpose::Probe, Some(ceiling)) if row.is_right() => return ceiling.raise(&row),
            (Purpose::First, _) if row.is_right() => return self.first_product = Some(row),
            (Purpose::Drawn(regime), Some(ceiling)) => {
                (row.regime, row.share_of_ceiling) = (Some(regime), ceiling.share(&row))
            }
            _ => {}
        }
        self.cases.push(row);
    }

    pub fn finish(&mut self, left_out: usize) {
        (self.left_out, self.mean_ratio) = (left_out, geometric_mean(self.cases.iter().filter_map(|row| row.ratio)));
        self.cliffs = self.options.sweep.as_ref().map(|_| ranking::cliffs(&self.cases));
        if self.options.ranks() {
            ranking::rank(&mut self.cases);
            self.targets = goals::standings(self.properties.name.backend, &self.cases, self.first_product.as_ref());
        }
    }

    /// Whether anyblas ran, and it and the peers that were asked for gave nothing but right results.
    pub fn is_right(&self) -> bool {
        self.cases.iter().any(|row| row.ours().is_some()) && self.cases.iter().all(Row::is_right)
    }

    pub fn summary(&self) -> String {
        let mut parts = vec![];
        if let Some(ceiling) = &self.ceiling {
            parts.extend([ranking::table(self.cases.iter().take(self.options.top)), ceiling.to_string()]);
        }
        if let Some(row) = &self.first_product {
            let times: Vec<_> = row.right_results().map(|(library, it)| format!("{library} {}", it.time())).collect();
            parts.push(format!("First {} in a process: {}", row.name(), times.join(", ")));
        }
        if let Some(cliffs) = &self.cliffs {
            parts.extend([ranking::table(self.cases.iter()), ranking::describe_cliffs(cliffs)]);
        }
        parts.push(self.targets.iter().map(Standing::to_string).collect::<Vec<_>>().join("\n"));
        let ratios = self.cases.iter().filter_map(|row| Some((row.ratio?, row)));
        if let (Some(mean), Some((ratio, row))) = (self.mean_ratio, ratios.min_by(|a, b| a.0.total_cmp(&b.0))) {
            parts.push(format!(
                "Against the fastest peer: geometric mean {mean:.2}x, worst {ratio:.2}x ({}).",
                row.name()
            ));
        }
        if self.left_out > 0 {
            parts.push(format!("The budget ended after {} cases, and left out {}.", self.cases.len(), self.left_out));
        }
        let skipped = self.cases.iter().filter(|row| row.is_skipped()).count();
        if skipped > 0 {
            parts.push(format!("{skipped} of {} cases were {SKIPPED}.", self.cases.len()));
        }
        parts.extend((!self.cases.iter().all(Row::is_right)).then(|| "Not every case gave a right result.".into()));
        parts.iter().filter(|part| !part.is_empty()).map(|part| format!("\n{part}")).collect::<Vec<_>>().join("\n")
    }

    /// Refuses a chart before the run, if it can be told then that it would fail. The file stays as it is.
    pub fn check_plot(&self, path: &Path) -> Result {
        if self.peers.is_empty() && self.options.sweep.is_none() {
            return Err(cannot_draw(path, plot::NO_PEER));
        }
        let is_new = path.symlink_metadata().is_err();
        let opened = File::options().append(true).create(true).open(path).map(drop);
        opened
            .and_then(|()| if is_new { fs::remove_file(path) } else { Ok(()) })
            .map_err(|error| cannot_draw(path, error))
    }

    pub fn plot(&self, path: &Path) -> Result {
        let peers: Vec<_> = self.files.iter().filter(|file| file.2).map(|file| &*file.0).collect();
        let against = if peers.is_empty() { String::new() } else { format!(" against {}", peers.join(", ")) };
        let title = format!("anyblas{against} on {}", self.properties.model);
        let svg =
            if self.cliffs.is_some() { plot::sweep(&title, &self.cases) } else { plot::ratios(&title, &self.cases) };
        svg.and_then(|svg| Ok(fs::write(path, svg)?)).map_err(|error| cannot_draw(path, error))
    }
}

fn cannot_draw(path: &Path, cause: impl Display) -> Error {
    ErrorKind::Invalid.error(format_args!("cannot draw {}: {cause}", path.display()))
}
