//! Measures over time, as a picture.

use std::io::Write;

use plotters::prelude::*;

use super::Outcome;
use super::course::Spread;

const WIDTH: u32 = 640;
const PANEL_HEIGHT: u32 = 200;
/// A line has at most so many points.
const POINTS: usize = 600;
/// They can be told apart by most who see few colours.
const COLOURS: [RGBColor; 8] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(140, 140, 140),
];

/// An SVG with a panel for each measure. Runs of one label are drawn as their mean, in a band of their standard
/// deviation.
///
/// ```
/// let mut plot = ecs::study::Plot::new(["rabbits"]);
/// plot.add("wet", [(0, &[10.0][..]), (1, &[14.0])]);
/// let mut svg = Vec::new();
/// plot.write(&mut svg)?;
/// assert!(svg.starts_with(b"<svg"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Plot {
    measures: Vec<String>,
    lines: Vec<Line>,
}

struct Line {
    label: String,
    runs: usize,
    /// Each tick, with each measure.
    ticks: Vec<(u64, Vec<Spread>)>,
    /// The last values of its runs.
    ends: Vec<Spread>,
}

impl Line {
    /// The mean and the deviation in the ticks that have them.
    fn points(&self, measure: usize) -> Vec<(f64, f64, f64)> {
        let (step, last) =
            (self.ticks.len().div_ceil(POINTS).max(1), self.ticks.len().saturating_sub(1));
        let kept = self.ticks.iter().enumerate().filter(|it| it.0 % step == 0 || it.0 == last);
        let points = kept
            .map(|(_, (tick, all))| (*tick as f64, all[measure].mean(), all[measure].deviation()));
        points.filter(|it| (it.1 + it.2).is_finite() && it.1.abs() + it.2 < 1e300).collect()
    }
}

impl Plot {
    /// Makes a plot of these measures, without runs.
    pub fn new(measures: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { measures: measures.into_iter().map(Into::into).collect(), lines: Vec::new() }
    }

    /// Adds a run: each of its ticks, with a value for each measure. It joins the run before it if it has the
    /// same label, and then has the same ticks, as far as both go. A run that ends before others keeps its last values,
    /// so that a mean is always of all runs.
    pub fn add<'a>(&mut self, label: &str, rows: impl IntoIterator<Item = (u64, &'a [f64])>) {
        if self.lines.last().is_none_or(|line| line.label != label) {
            let ends = vec![Spread::default(); self.measures.len()];
            self.lines.push(Line { label: label.to_owned(), runs: 0, ticks: Vec::new(), ends });
        }
        let Some(line) = self.lines.last_mut() else { return };
        line.runs += 1;
        let (mut reached, mut last) = (0, &[][..]);
        let add = |to: &mut [Spread], values: &[f64]| {
            to.iter_mut().zip(values).for_each(|(spread, &value)| spread.add(value));
        };
        for (tick, values) in rows {
            if reached == line.ticks.len() {
                line.ticks.push((tick, line.ends.clone()));
            }
            add(&mut line.ticks[reached].1, values);
            (reached, last) = (reached + 1, values);
        }
        line.ticks[reached..].iter_mut().for_each(|(_, spreads)| add(spreads, last));
        add(&mut line.ends, last);
    }

    /// Writes the picture. With over eight labels, it has neither bands nor a legend.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn write(&self, to: &mut dyn Write) -> Outcome {
        let (mut svg, panels) = (String::new(), self.measures.len().max(1));
        let whole = SVGBackend::with_string(&mut svg, (WIDTH, PANEL_HEIGHT * panels as u32))
            .into_drawing_area();
        whole.fill(&WHITE)?;
        for (measure, panel) in (0..self.measures.len()).zip(whole.split_evenly((panels, 1))) {
            self.draw(measure, &panel)?;
        }
        drop(whole);
        Ok(to.write_all(svg.as_bytes())?)
    }

    fn draw(
        &self,
        measure: usize,
        panel: &DrawingArea<SVGBackend, plotters::coord::Shift>,
    ) -> Outcome {
        let is_crowded = self.lines.len() > COLOURS.len();
        let lines = Vec::from_iter(self.lines.iter().map(|line| line.points(measure)));
        let range = |values: &mut dyn Iterator<Item = f64>| {
            let (low, high) =
                values.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it)));
            let margin = (1e-9 * high.abs()).max(if high > low { 0.0 } else { 1.0 });
            if low > high { 0.0..1.0 } else { low..high + margin }
        };
        let ticks = range(&mut lines.iter().flatten().map(|it| it.0));
        let values = range(&mut lines.iter().flatten().flat_map(|it| [it.1 - it.2, it.1 + it.2]));
        let pad = 0.05 * (values.end - values.start);
        let mut chart = ChartBuilder::on(panel)
            .margin(10)
            .margin_right(24)
            .x_label_area_size(34)
            .y_label_area_size(72)
            .build_cartesian_2d(ticks, values.start - pad..values.end + pad)?;
        let short = |it: &f64| (*it as f32).to_string();
        let mut mesh = chart.configure_mesh();
        mesh.max_light_lines(0).bold_line_style(BLACK.mix(0.1)).y_labels(6).x_desc("tick");
        mesh.y_desc(&self.measures[measure])
            .x_label_formatter(&short)
            .y_label_formatter(&short)
            .draw()?;

        for (nth, (line, points)) in self.lines.iter().zip(&lines).enumerate() {
            let colour = COLOURS[if is_crowded { 0 } else { nth }];
            let style = if is_crowded { colour.mix(0.3).into() } else { colour.stroke_width(2) };
            let at =
                |deviations: f64| points.iter().map(move |it| (it.0, it.1 + deviations * it.2));
            let band =
                || Polygon::new(Vec::from_iter(at(1.0).chain(at(-1.0).rev())), colour.mix(0.2));
            chart.draw_series((line.runs > 1 && !is_crowded).then(band))?;
            let drawn = chart.draw_series(LineSeries::new(at(0.0), style))?;
            drawn
                .label(&line.label)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
        }
        if measure == 0 && (2..=COLOURS.len()).contains(&self.lines.len()) {
            chart
                .configure_series_labels()
                .background_style(WHITE.mix(0.8))
                .border_style(BLACK)
                .draw()?;
        }
        Ok(())
    }
}

impl std::fmt::Debug for Plot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Plot").field("measures", &self.measures).finish_non_exhaustive()
    }
}
