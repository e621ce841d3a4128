//! Draws a run as an SVG chart.

use super::ranking::series;
use super::row::{Row, geometric_mean};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::error::Error;

pub const NO_PEER: &str = "no case has a peer to compare with";

const WIDTH: i32 = 880;
/// The pixels above the first bar, and those that each bar takes.
const HEADING: i32 = 84;
const PITCH: i32 = 22;
/// Up to this many cases have a bar each. More are gathered by family.
const MOST_CASES: usize = 30;

const INK: RGBColor = RGBColor(36, 41, 47);
const FAINT: RGBColor = RGBColor(101, 109, 118);
const GRID: RGBColor = RGBColor(225, 228, 232);
/// Colours that stay distinct under the common kinds of colour blindness. The first two are for faster and slower.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn<T = ()> = Result<T, Box<dyn Error>>;

fn write(area: &Area, text: &str, at: (i32, i32), (size, colour, side): (u32, RGBColor, HPos)) -> Drawn {
    Ok(area.draw_text(text, &("sans-serif", size).into_font().color(&colour).pos(Pos::new(side, VPos::Center)), at)?)
}

fn draw([title, subtitle]: [&str; 2], height: i32, body: impl FnOnce(&Area) -> Drawn) -> Drawn<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area();
        area.fill(&WHITE)?;
        write(&area, title, (16, 22), (22, INK, HPos::Left))?;
        write(&area, subtitle, (16, 46), (15, FAINT, HPos::Left))?;
        body(&area)?;
        area.present()?;
    }
    Ok(svg)
}

/// A bar for each case or family, from 1 to its ratio against the fastest peer, on a logarithmic axis.
pub fn ratios(title: &str, rows: &[Row]) -> Drawn<String> {
    let rated: Vec<_> = rows.iter().filter_map(|row| Some((row, row.ratio?))).collect();
    let mut bars: Vec<(String, Vec<f64>)> = vec![];
    for &(row, ratio) in &rated {
        let label = if rated.len() <= MOST_CASES { row.name() } else { row.case.routine.family.name.into() };
        match bars.iter_mut().find(|bar| bar.0 == label) {
            Some(bar) => bar.1.push(ratio),
            None => bars.push((label, vec![ratio])),
        }
    }
    let mut bars: Vec<_> =
        bars.into_iter().filter_map(|(label, all)| Some((geometric_mean(all.iter().copied())?, label, all))).collect();
    bars.sort_by(|a, b| b.0.total_cmp(&a.0));
    let longest = bars.iter().map(|bar| bar.1.len()).max().ok_or(NO_PEER)?;

    let powers = rated.iter().map(|(_, ratio)| ratio.log2());
    let (least, most) = (powers.clone().fold(-1.0, f64::min).floor(), powers.fold(1.0, f64::max).ceil());
    let (left, right, bottom) = (32 + 7 * longest as i32, WIDTH - 84, HEADING + PITCH * bars.len() as i32);
    let x = |ratio: f64| left + ((ratio.log2() - least) / (most - least) * f64::from(right - left)) as i32;
    let dots = if bars.len() < rated.len() { " Bars are geometric means, and dots are cases." } else { "" };
    draw([title, &format!("Speed over that of the fastest peer in each case.{dots}")], bottom + 16, |area| {
        for ratio in (least as i32..=most as i32).map(|power| 2f64.powi(power)) {
            let line = [(x(ratio), HEADING - 4), (x(ratio), bottom)];
            area.draw(&PathElement::new(line, if ratio == 1.0 { INK } else { GRID }))?;
            let label = if ratio < 0.25 { format!("1/{}", ratio.recip()) } else { format!("{ratio}x") };
            write(area, &label, (x(ratio), HEADING - 13), (14, FAINT, HPos::Center))?;
        }
        for (y, (mean, label, all)) in (HEADING + PITCH / 2..).step_by(PITCH as usize).zip(&bars) {
            let (colour, ends) = (COLOURS[usize::from(*mean < 1.0)], [x(mean.min(1.0)), x(mean.max(1.0)) + 1]);
            area.draw(&Rectangle::new([(ends[0], y - 7), (ends[1], y + 7)], colour.mix(0.8).filled()))?;
            for &ratio in all.iter().filter(|_| all.len() > 1) {
                area.draw(&Circle::new((x(ratio), y), 2, INK.mix(0.55).filled()))?;
            }
            write(area, label, (left - 12, y), (15, INK, HPos::Right))?;
            write(area, &format!("{mean:.2}x"), (WIDTH - 16, y), (15, colour, HPos::Right))?;
        }
        Ok(())
    })
}

/// A panel for each call of a sweep, with each library's rate against the size.
pub fn sweep(title: &str, rows: &[Row]) -> Drawn<String> {
    let panels: Vec<_> = series(rows).collect();
    draw([title, "Rate against size."], HEADING + 320 * panels.len() as i32, |area| {
        let areas = area.margin(HEADING - 20, 0, 0, 0).split_evenly((panels.len().max(1), 1));
        areas.iter().zip(&panels).try_for_each(|(area, rows)| panel(area, rows))
    })
}

fn panel(area: &Area, rows: &[Row]) -> Drawn {
    let in_bytes = rows[0].case.routine.level() < 3;
    let mut lines: Vec<(&str, Vec<(f64, f64)>)> = vec![];
    for (row, (library, measurement)) in
        rows.iter().flat_map(|row| row.right_results().map(move |result| (row, result)))
    {
        let point = (row.case.n as f64, if in_bytes { measurement.gbps } else { measurement.tflops });
        match lines.iter_mut().find(|line| line.0 == library) {
            Some(line) => line.1.push(point),
            None => lines.push((library, vec![point])),
        }
    }
    let top = lines.iter().flat_map(|line| &line.1).map(|point| point.1).fold(f64::MIN_POSITIVE, f64::max);
    let sizes = rows[0].case.n as f64..rows[rows.len() - 1].case.n as f64 + 1.0;
    let mut builder = ChartBuilder::on(area);
    builder.margin(16).x_label_area_size(28).y_label_area_size(64);
    let mut chart = builder.build_cartesian_2d(sizes.log_scale().base(2.0), 0.0..1.05 * top)?;
    let unit =
        format!("{} {}, {}", rows[0].case.routine, rows[0].case.letters(), if in_bytes { "GB/s" } else { "TFLOP/s" });
    let font = ("sans-serif", 15).into_font().color(&INK);
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(GRID).label_style(font.clone()).y_desc(unit).x_labels(14).y_labels(6);
    mesh.x_label_formatter(&|size| format!("{size:.0}")).draw()?;
    for ((library, points), colour) in lines.into_iter().zip(COLOURS.into_iter().cycle()) {
        let style = colour.stroke_width(2);
        chart
            .draw_series([PathElement::new(points, style)])?
            .label(library)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    Ok(chart.configure_series_labels().position(SeriesLabelPosition::UpperLeft).label_font(font).draw()?)
}
