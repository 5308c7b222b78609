//! An SVG with a panel for each workload, and in it a bar for each peer's time over plain
//! Slotwise's, and one for tuned Slotwise's.
//!
//! The panels share one logarithmic scale, so twice as fast and twice as slow look equally far.

use crate::TUNED;
use crate::outcome::{Outcome, Rival};

const COLUMNS: usize = 2;
const MARGIN: f64 = 20.0;
const HEADER: f64 = 84.0;
const PANEL_WIDTH: f64 = 440.0;
const LINE: f64 = 17.0;
/// Where the bars lie in a panel, between the names and the room for the longest bar's label.
const BARS: (f64, f64) = (116.0, 376.0);

const INK: &str = "#1f2328";
const FAINT: &str = "#59636e";
const SLOWER: &str = "#3b7dc4";
const FASTER: &str = "#e0802b";
const OURS: &str = "#2f9e6b";

/// The logarithms of the ratios at the two ends of the bars' room.
#[derive(Clone, Copy)]
struct Axis(f64, f64);

impl Axis {
    fn fitting(outcomes: &[Outcome]) -> Self {
        let logs = outcomes.iter().flat_map(Outcome::libraries).map(|rival| rival.ratio.log2());
        logs.fold(Self(0.0, 1.0), |Self(low, high), log| Self(low.min(log), high.max(log)))
    }

    fn x(self, ratio: f64) -> f64 {
        BARS.0 + (BARS.1 - BARS.0) * (ratio.log2() - self.0) / (self.1 - self.0)
    }
}

pub fn draw(outcomes: &[Outcome], scale: usize) -> String {
    let axis = Axis::fitting(outcomes);
    let (mut body, mut y) = (header(scale), HEADER);
    for row in outcomes.chunks(COLUMNS) {
        for (column, outcome) in row.iter().enumerate() {
            let (x, panel) = (MARGIN + PANEL_WIDTH * column as f64, panel(outcome, axis));
            body += &format!("<g transform='translate({x} {y})'>\n{panel}</g>\n");
        }
        let bars = row.iter().map(|outcome| outcome.libraries().len()).max().unwrap_or(0);
        y += LINE * (bars + 2) as f64;
    }
    let width = 2.0 * MARGIN + PANEL_WIDTH * COLUMNS as f64;
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{y}' \
         viewBox='0 0 {width} {y}' font-family='sans-serif' font-size='12' fill='{INK}'>\n\
         <rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n"
    )
}

fn header(scale: usize) -> String {
    let size = if scale == 1 { String::new() } else { format!(", at {scale} times the size") };
    let title = format!("Each peer's time as a multiple of plain Slotwise's{size}");
    let key =
        |x, colour, meaning| bar(x, x + 12.0, 44.0, colour) + &text(x + 18.0, 54.0, "", meaning);
    text(MARGIN, 30.0, "font-size='17' font-weight='bold'", &title)
        + &key(MARGIN, SLOWER, "Slotwise is faster")
        + &key(MARGIN + 150.0, FASTER, "the peer is faster")
        + &key(MARGIN + 300.0, OURS, "Slotwise, tuned")
        + &text(
            MARGIN + 450.0,
            54.0,
            &format!("fill='{FAINT}'"),
            "One thread. The scale is logarithmic.",
        )
}

fn panel(outcome: &Outcome, axis: Axis) -> String {
    let (rivals, even) = (outcome.libraries(), axis.x(1.0));
    let ours = format!("<tspan font-weight='bold'>{}</tspan>", outcome.workload.name);
    let time = outcome.slotwise_ns().map(duration).unwrap_or_default();
    let title = format!("{ours}<tspan dx='10' fill='{FAINT}'>Slotwise: {time}</tspan>");
    let mut svg = text(0.0, 0.0, "font-size='13'", &title);
    for (line, &Rival { name, ratio }) in rivals.iter().enumerate() {
        let (end, top) = (axis.x(ratio), 8.0 + LINE * line as f64);
        let decimals = if ratio < 10.0 { 2 } else { 0 };
        svg += &text(0.0, top + 10.0, "", name);
        let colour = match name {
            TUNED => OURS,
            _ if ratio < 1.0 => FASTER,
            _ => SLOWER,
        };
        svg += &bar(end.min(even), end.max(even), top, colour);
        svg += &text(end.max(even) + 5.0, top + 10.0, "", &format!("{ratio:.decimals$}×"));
    }
    let height = LINE * rivals.len() as f64;
    svg + &format!("<path d='M{even:.1} 5.5v{height}' stroke='{INK}'/>\n")
}

fn duration(ns: f64) -> String {
    match ns {
        ..1e3 => format!("{ns:.0} ns"),
        ..1e6 => format!("{:.1} µs", ns / 1e3),
        _ => format!("{:.2} ms", ns / 1e6),
    }
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!("<text x='{x:.1}' y='{y:.1}' {attributes}>{content}</text>\n")
}

fn bar(left: f64, right: f64, top: f64, colour: &str) -> String {
    let width = right - left;
    format!("<rect x='{left:.1}' y='{top:.1}' width='{width:.1}' height='12' fill='{colour}'/>\n")
}
