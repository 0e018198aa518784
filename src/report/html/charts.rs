//! Charts with a row for each tool or contender. `style.css` maps these colours to the reader's theme.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::base::text::{printable, shortened};
use crate::report::bench::Summary;
use crate::report::or_blank;
use crate::report::terminal::bench::short;
use crate::report::terminal::percent;
use crate::report::tools::CallSummary;

const INK: RGBColor = RGBColor(0, 0, 1);
const GRID: RGBColor = RGBColor(0, 0, 2);
const MARK: RGBColor = RGBColor(0, 0, 3);
const WIDTH: u32 = 560;
const ROW: u32 = 24;
const AXIS: u32 = 30;

struct Row<'a> {
    name: &'a str,
    /// The positions of the line's start, the dot and the line's end.
    marks: Option<[f64; 3]>,
    figure: String,
}

/// Returns SVG. The axis runs from 0 to `end`, and `tick` formats its labels.
fn draw<'a>(
    rows: impl Iterator<Item = Row<'a>>,
    end: f64,
    tick: &dyn Fn(&f64) -> String,
) -> Option<String> {
    let rows: Vec<Row> = rows.collect();
    let mut svg = String::new();
    let root = SVGBackend::with_string(&mut svg, (WIDTH, ROW * rows.len() as u32 + AXIS))
        .into_drawing_area();
    let font = |side| ("sans-serif", 15).into_font().color(&INK).pos(Pos::new(side, VPos::Center));
    let mut chart = ChartBuilder::on(&root)
        .margin_left(160)
        .margin_right(150)
        .x_label_area_size(AXIS)
        .build_cartesian_2d(0.0..end, rows.len() as f64..0.0)
        .ok()?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().disable_y_axis().x_labels(5).max_light_lines(0).x_label_formatter(tick);
    mesh.axis_style(GRID)
        .bold_line_style(GRID)
        .label_style(("sans-serif", 14).into_font().color(&INK))
        .draw()
        .ok()?;
    for (index, row) in rows.iter().enumerate() {
        let y = index as f64 + 0.5;
        let [(left, middle), (right, _)] = [0.0, end].map(|x| chart.backend_coord(&(x, y)));
        let name = shortened(&printable(row.name), 23);
        root.draw_text(&name, &font(HPos::Right), (left - 10, middle)).ok()?;
        root.draw_text(&row.figure, &font(HPos::Left), (right + 14, middle)).ok()?;
        if let Some([from, at, to]) = row.marks {
            let line = PathElement::new([(from, y), (to, y)], MARK.mix(0.45).stroke_width(5));
            chart.draw_series([line]).ok()?;
            chart.draw_series([Circle::new((at, y), 5, MARK.filled())]).ok()?;
        }
    }
    root.present().ok()?;
    drop((chart, root));
    Some(svg.replace('\n', ""))
}

/// Each tool's pass rate, with its 95% interval.
pub fn pass_rates(tools: &[&CallSummary]) -> Option<String> {
    let rows = tools.iter().map(|CallSummary { name, tally, .. }| {
        let rate = tally.pass_rate.zip(tally.interval);
        let figure = rate.map_or("none counted".to_owned(), |(rate, _)| {
            format!("{}%, {} of {}", percent(rate), tally.passed, tally.counted)
        });
        Row { name, marks: rate.map(|(rate, [low, high])| [low, rate, high]), figure }
    });
    draw(rows, 1.0, &|rate| format!("{:.0}%", 100.0 * rate))
}

/// Each tool's median latency, with a line to its 95th percentile. `None` if no call passed.
pub fn latency(tools: &[&CallSummary]) -> Option<String> {
    let rows = tools.iter().map(|CallSummary { name, tally, .. }| {
        let times = tally.p50_ms.zip(tally.p95_ms);
        let figure =
            times.map_or("none passed".to_owned(), |(p50, p95)| format!("{p50} ms, p95 {p95}"));
        let marks = times.map(|(p50, p95)| [p50, p50, p95].map(|ms| ms as f64 / 1e3));
        Row { name, marks, figure }
    });
    let end = tools.iter().filter_map(|tool| tool.tally.p95_ms).max()?.max(10) as f64 * 1.05 / 1e3;
    draw(rows, end, &|seconds| format!("{} s", (seconds * 1e3).round() / 1e3))
}

fn ratio_suffix(ratio: Option<f64>) -> String {
    or_blank(ratio.map(|ratio| format!(", {}×", short(ratio))))
}

/// Each contender's median and 95th percentile, on a log scale from 1 ms to 10^`decades` ms.
pub fn bench_times(results: &[Summary], decades: f64) -> Option<String> {
    let rows = results.iter().map(|Summary { contender, measured, .. }| {
        let times = measured.p50_ms.zip(measured.p95_ms).map(|(p50, p95)| (p50.value, p95.value));
        let ratio = ratio_suffix(measured.times_vent.map(|ratio| ratio.value));
        let figure =
            times.map_or("never passed".to_owned(), |(p50, _)| format!("{} ms{ratio}", short(p50)));
        let marks = times.map(|(p50, p95)| [p50, p50, p95].map(|ms| ms.max(1.0).log10()));
        Row { name: contender, marks, figure }
    });
    draw(rows, decades, &|power| match 10_f64.powf(*power) {
        _ if power.fract() != 0.0 => String::new(),
        ms if ms < 999.0 => format!("{ms:.0} ms"),
        ms => format!("{:.0} s", ms / 1e3),
    })
}

/// Each contender's modelled context tokens. `None` if no contender has a count.
pub fn bench_tokens(results: &[Summary]) -> Option<String> {
    let rows = results.iter().filter_map(|Summary { contender, modelled, .. }| {
        let tokens = modelled.context_tokens?;
        let figure = format!("{tokens}{}", ratio_suffix(modelled.tokens_times_vent));
        Some(Row { name: contender, marks: Some([0.0, tokens as f64, tokens as f64]), figure })
    });
    let most = results.iter().filter_map(|summary| summary.modelled.context_tokens).max()?;
    draw(rows, most.max(1) as f64 * 1.05, &|tokens| format!("{}k", tokens / 1e3))
}
