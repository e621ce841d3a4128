//! The results of one case, as lines of text or as JSON.

use super::contender::{Contender, Role};
use super::shapes::Regime;
use super::work::{bytes, operations};
use super::workbench::Accuracy;
use crate::routines::{Argument, Case};
use anyblas::Result;
use serde::Serialize;
use std::fmt;

/// The operations for each element moved, under which a product's rate is shown in bytes.
const BALANCE: f64 = 24.0;
/// A product of fewer bytes than this is limited by its overhead instead.
const CACHED: f64 = 1e6;

pub const SKIPPED: &str = "skipped: the device lacks the type, or the interface the routine";

fn is_limited_by_memory(product: &Case) -> bool {
    bytes(product) >= CACHED && operations(product) < BALANCE * bytes(product) / product.routine.input.size() as f64
}

#[derive(Serialize)]
pub struct Measurement {
    pub seconds: f64,
    pub tflops: f64,
    pub gbps: f64,
    correct: bool,
    #[serde(flatten)]
    accuracy: Accuracy,
}

impl Measurement {
    pub fn new(case: &Case, seconds: f64, accuracy: Accuracy) -> Self {
        let (tflops, gbps) = (operations(case) / seconds / 1e12, bytes(case) / seconds / 1e9);
        Self { seconds, tflops, gbps, correct: accuracy.share_of_bound <= 1.0, accuracy }
    }

    pub fn time(&self) -> String {
        let units = [(1.0, "s "), (1e-3, "ms"), (1e-6, "µs")];
        let (scale, unit) = units.into_iter().find(|unit| self.seconds >= unit.0).unwrap_or((1e-9, "ns"));
        format!("{} {unit}", rounded(self.seconds / scale))
    }

    pub fn strategy(&self) -> &str {
        self.accuracy.strategy.as_deref().unwrap_or_default()
    }
}

/// One library's part in a case.
#[derive(Serialize)]
pub struct Entry {
    library: String,
    #[serde(flatten)]
    measurement: Option<Measurement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failure: Option<String>,
    #[serde(skip)]
    role: Role,
}

impl Entry {
    pub fn new(contender: &Contender, result: Result<Measurement>) -> Self {
        let failure = result.as_ref().err().map(ToString::to_string);
        Self { library: contender.name.clone(), measurement: result.ok(), failure, role: contender.role }
    }

    /// The measurement of a right result.
    fn right(&self) -> Option<&Measurement> {
        self.measurement.as_ref().filter(|measurement| measurement.correct)
    }
}

/// One case.
#[derive(Serialize)]
pub struct Row {
    #[serde(skip)]
    pub case: Case,
    routine: String,
    level: u8,
    options: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    activation: Option<String>,
    shape: Vec<isize>,
    batch: usize,
    #[serde(rename = "class", skip_serializing_if = "Option::is_none")]
    pub regime: Option<Regime>,
    results: Vec<Entry>,
    /// The time of the fastest peer over that of anyblas.
    pub ratio: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share_of_ceiling: Option<f64>,
    /// The time of a fused product over that of the plain one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fused_cost: Option<f64>,
    /// Whether it does so little with each byte that memory sets its speed.
    memory_bound: bool,
}

impl Row {
    pub fn new(case: &Case, results: Vec<Entry>) -> Self {
        let best = |wanted: fn(Role) -> bool| {
            results
                .iter()
                .filter(|entry| wanted(entry.role))
                .filter_map(Entry::right)
                .map(|it| it.seconds)
                .reduce(f64::min)
        };
        let ours = best(|role| role == Role::Ours);
        let sizes = case.routine.sizes().into_iter().chain(case.routine.has(Argument::Ku).then_some(Argument::Ku));
        Self {
            case: *case,
            regime: None,
            share_of_ceiling: None,
            routine: case.routine.to_string(),
            level: case.routine.level(),
            options: case.letters(),
            activation: case.routine.has(Argument::Bias).then(|| case.epilogue.activation.to_string()),
            shape: sizes.filter_map(|size| case.integer(size)).collect(),
            batch: case.groups.map_or(case.batch, |groups| groups.count),
            ratio: best(Role::is_peer).zip(ours).map(|(peer, ours)| peer / ours),
            fused_cost: best(|role| role == Role::Unfused).zip(ours).map(|(plain, ours)| ours / plain),
            memory_bound: case.routine.level() < 3 || ours.is_some() && is_limited_by_memory(case),
            results,
        }
    }

    /// A case that only anyblas ran.
    #[cfg(test)]
    pub fn at_rate(case: &Case, tflops: f64) -> Self {
        let accuracy = Accuracy { error: 0.0, share_of_bound: 0.0, strategy: None };
        let measurement = Some(Measurement::new(case, operations(case) / tflops / 1e12, accuracy));
        Self::new(case, vec![Entry { library: String::new(), measurement, failure: None, role: Role::Ours }])
    }

    /// Each library that was right, with its measurement.
    pub fn right_results(&self) -> impl Iterator<Item = (&str, &Measurement)> {
        self.results.iter().filter_map(|entry| Some((&*entry.library, entry.right()?)))
    }

    /// The measurement of anyblas, if it was right.
    pub fn ours(&self) -> Option<&Measurement> {
        self.results.iter().find(|entry| entry.role == Role::Ours)?.right()
    }

    /// Its rate in the unit of the routine's level.
    pub fn speed(&self) -> Option<f64> {
        self.ours().map(|ours| if self.level == 3 { ours.tflops } else { ours.gbps })
    }

    pub fn fastest_peer(&self) -> Option<&str> {
        let peers = self
            .results
            .iter()
            .filter(|entry| entry.role.is_peer())
            .filter_map(|entry| Some((entry.right()?.seconds, entry)));
        peers.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, entry)| &*entry.library)
    }

    /// Whether no library was wrong or failed, apart from peers that nobody asked for.
    pub fn is_right(&self) -> bool {
        self.results.iter().all(|entry| entry.right().is_some() || entry.role == Role::Found)
    }

    pub fn is_skipped(&self) -> bool {
        self.results.iter().all(|entry| entry.role != Role::Ours)
    }

    pub fn rate(&self, measurement: &Measurement) -> String {
        if self.memory_bound { rounded(measurement.gbps) + " GB/s" } else { rounded(measurement.tflops) + " TFLOP/s" }
    }

    pub fn name(&self) -> String {
        self.title().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn title(&self) -> String {
        let shape = self.shape.iter().map(isize::to_string).collect::<Vec<_>>().join("x");
        let batch = if self.batch == 1 { String::new() } else { format!(" *{}", self.batch) };
        let activation = self.activation.as_ref().map_or(String::new(), |activation| format!(" {activation}"));
        format!("{:<7} {:<5}{shape}{batch}{activation}", self.routine, self.options)
    }
}

pub fn geometric_mean(figures: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = figures.map(f64::ln).collect();
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

/// A figure to four significant digits, or to five decimals if that is fewer.
pub fn rounded(figure: f64) -> String {
    format!("{figure:.*}", (3.0 - figure.log10().floor()).clamp(0.0, 5.0) as usize)
}

/// Rows are printed as they are measured, so the columns have fixed widths.
pub fn line([title, library, time, rate, error, ratio, remark]: [&str; 7]) -> String {
    format!("{title:<41} {library:<10}{time:>11}{rate:>17}{error:>10} {ratio:>7}  {remark}").trim_end().into()
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.results.iter().enumerate().map(|(index, entry)| {
            let title = if index == 0 { self.title() } else { String::new() };
            let Some(measurement @ Measurement { correct, accuracy, .. }) = &entry.measurement else {
                let failure = entry.failure.as_deref().unwrap_or_default();
                return format!("{title:<41} {:<10}FAILED: {failure}", entry.library);
            };
            let (time, rate) = (measurement.time(), self.rate(measurement));
            let ratio =
                self.ratio.filter(|_| entry.role == Role::Ours).map_or(String::new(), |ratio| format!("{ratio:.2}x"));
            let mut remark = measurement.strategy().to_owned();
            if let Some(cost) = self.fused_cost.filter(|_| entry.role == Role::Unfused) {
                remark += &format!("; the epilogue costs {:+.1}%", 100.0 * (cost - 1.0));
            }
            if !correct {
                remark = format!("WRONG, at {:.1e} times the bound  {remark}", accuracy.share_of_bound);
            }
            line([&title, &entry.library, &time, &rate, &format!("{:.1e}", accuracy.error), &ratio, &remark])
        });
        let lines: Vec<_> = lines.collect();
        if self.is_skipped() {
            write!(formatter, "{:<41} {SKIPPED}", self.title())
        } else {
            formatter.write_str(&lines.join("\n"))
        }
    }
}
