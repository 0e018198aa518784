//! A row for each tool, drawn by plotters. `style.css` maps these colours to the reader's theme.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::base::text::{printable, shortened};
use crate::report::terminal::percent;
use crate::report::tools::CallSummary;

const INK: RGBColor = RGBColor(0, 0, 1);
const GRID: RGBColor = RGBColor(0, 0, 2);
const MARK: RGBColor = RGBColor(0, 0, 3);
const WIDTH: u32 = 560;
const ROW: u32 = 24;
const AXIS: u32 = 30;

pub struct Row {
    pub name: String,
    /// The start of the line, the dot, and the line's end.
    pub marks: Option<[f64; 3]>,
    pub figure: String,
}

pub fn draw(
    rows: &[Row],
    end: f64,
    tick: &dyn Fn(&f64) -> String,
) -> Result<String, Box<dyn std::error::Error>> {
    let mut svg = String::new();
    let root = SVGBackend::with_string(&mut svg, (WIDTH, ROW * rows.len() as u32 + AXIS))
        .into_drawing_area();
    let font = |side| ("sans-serif", 15).into_font().color(&INK).pos(Pos::new(side, VPos::Center));
    let mut chart = ChartBuilder::on(&root)
        .margin_left(160)
        .margin_right(150)
        .x_label_area_size(AXIS)
        .build_cartesian_2d(0.0..end, rows.len() as f64..0.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().disable_y_axis().x_labels(5).max_light_lines(0).x_label_formatter(tick);
    mesh.axis_style(GRID)
        .bold_line_style(GRID)
        .label_style(("sans-serif", 14).into_font().color(&INK))
        .draw()?;
    for (index, row) in rows.iter().enumerate() {
        let y = index as f64 + 0.5;
        let [(left, middle), (right, _)] = [0.0, end].map(|x| chart.backend_coord(&(x, y)));
        root.draw_text(
            &shortened(&printable(&row.name), 23),
            &font(HPos::Right),
            (left - 10, middle),
        )?;
        root.draw_text(&row.figure, &font(HPos::Left), (right + 14, middle))?;
        if let Some([from, at, to]) = row.marks {
            chart.draw_series([PathElement::new(
                [(from, y), (to, y)],
                MARK.mix(0.45).stroke_width(5),
            )])?;
            chart.draw_series([Circle::new((at, y), 5, MARK.filled())])?;
        }
    }
    root.present()?;
    drop((chart, root));
    Ok(svg.replace('\n', ""))
}

/// Each tool's pass rate, with its 95% interval.
pub fn pass_rates(tools: &[&CallSummary]) -> Option<String> {
    let row = |CallSummary { name, tally, .. }: &CallSummary| {
        let rate = tally.pass_rate.zip(tally.interval);
        let figure = rate
            .map(|(rate, _)| format!("{}%, {} of {}", percent(rate), tally.passed, tally.counted));
        Row {
            name: name.clone(),
            marks: rate.map(|(rate, [low, high])| [low, rate, high]),
            figure: figure.unwrap_or("none counted".to_owned()),
        }
    };
    draw(&tools.iter().copied().map(row).collect::<Vec<_>>(), 1.0, &|x| {
        format!("{:.0}%", 100.0 * x)
    })
    .ok()
}

/// Each tool's median, with a line on to its 95th percentile. Nothing if no call passed.
pub fn latency(tools: &[&CallSummary]) -> Option<String> {
    let row = |CallSummary { name, tally, .. }: &CallSummary| {
        let times = tally.p50_ms.zip(tally.p95_ms);
        let figure =
            times.map_or("none passed".to_owned(), |(p50, p95)| format!("{p50} ms, p95 {p95}"));
        Row {
            name: name.clone(),
            marks: times.map(|(p50, p95)| [p50, p50, p95].map(|ms| ms as f64 / 1e3)),
            figure,
        }
    };
    let end = tools.iter().filter_map(|tool| tool.tally.p95_ms).max()?.max(10) as f64 * 1.05 / 1e3;
    draw(&tools.iter().copied().map(row).collect::<Vec<_>>(), end, &|seconds| {
        format!("{} s", (seconds * 1e3).round() / 1e3)
    })
    .ok()
}
