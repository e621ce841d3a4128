//! `anyblas bench`: checks and times anyblas and its peers on the same cases, in turns.

mod cases;
mod ceiling;
mod contender;
mod first;
mod goals;
mod options;
mod plot;
mod ranking;
mod report;
mod row;
mod shapes;
mod timing;
mod warm;
mod work;
mod workbench;

pub use contender::serve;
pub use options::Options;

use crate::output::Progress;
use crate::sizes::Class;
use crate::subject::Interpreter;
use anyblas::Result;
use cases::Purpose;
use contender::Contender;
use report::Report;
use row::Row;
use std::time::Instant;

/// The cases whose kernels are compiled together.
const COMPILED_TOGETHER: usize = 48;

/// Whether every result was right.
pub fn run(options: &Options, python: Option<Interpreter>) -> Result<bool> {
    let (start, device) = (Instant::now(), crate::open_device(options.device.as_deref())?);
    let properties = device.properties();
    let class = Class::of(&properties);
    let (cases, purposes): (Vec<_>, Vec<_>) = options.cases(class)?.into_iter().unzip();
    let mut contenders = Contender::all(options, &device, python)?;
    let mut report = Report::new(&properties, options.precision()?, options, &contenders);
    options.plot.as_deref().map_or(Ok(()), |path| report.check_plot(path))?;
    let progress = Progress::new(cases.len(), options.json);
    progress.show(report.heading())?;
    let (mut left_out, mut health) = (0, Ok(()));
    for (number, (case, &purpose)) in cases.iter().zip(&purposes).enumerate() {
        let has_begun = number > 0 && matches!(purposes[number - 1], Purpose::Asked | Purpose::Drawn(_));
        if has_begun && options.budget.is_some_and(|budget| start.elapsed().as_secs_f64() > budget) {
            left_out = cases.len() - number;
            break;
        }
        progress.bar.set_message(case.routine.to_string());
        if !matches!(class, Class::Cpu) && cases.len() > 1 && number % COMPILED_TOGETHER == 0 {
            _ = warm::compile(&device, &cases[number..cases.len().min(number + COMPILED_TOGETHER)]);
        }
        let measure = if options.first || purpose == Purpose::First { timing::measure_first } else { timing::measure };
        let row = Row::new(case, measure(options, class, &mut contenders, number, case));
        if !options.is_long() || !row.is_right() {
            progress.show(&row)?;
        }
        if !row.is_right() {
            health = device.synchronize();
        }
        report.push(row, purpose);
        progress.bar.inc(1);
        // On a lost device every later case would fail too.
        if health.is_err() {
            break;
        }
    }
    report.finish(left_out);
    progress.finish(report.summary(), &report)?;
    options.plot.as_deref().map_or(Ok(()), |path| report.plot(path))?;
    health.map(|()| report.is_right())
}
