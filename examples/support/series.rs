//! Totals over time, as a CSV and as a plot.

use plotters::prelude::*;

use super::Outcome;

/// One run: a row of totals for each tick.
pub struct Course {
    pub seed: u64,
    pub first_tick: u64,
    pub rows: Vec<Vec<f64>>,
}

pub fn csv(names: &[&str], courses: &[&Course], has_seeds: bool) -> Vec<u8> {
    let mut text = format!("tick,{}{}\n", names.join(","), if has_seeds { ",seed" } else { "" });
    for course in courses {
        for (tick, row) in (course.first_tick..).zip(&course.rows) {
            let cells =
                row.iter().map(f64::to_string).chain(has_seeds.then(|| course.seed.to_string()));
            text += &format!("{tick},{}\n", Vec::from_iter(cells).join(","));
        }
    }
    text.into_bytes()
}

/// The mean and the standard deviation of one total in one row.
pub fn spread(courses: &[&Course], row: usize, total: usize) -> (f64, f64) {
    let (values, count) =
        (courses.iter().map(|course| course.rows[row][total]), courses.len() as f64);
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0).max(1.0)).sqrt())
}

/// An SVG with a line of this name and colour for each total's mean, in a band of its standard deviation.
pub fn plot(lines: &[(&str, [u8; 3])], courses: &[&Course]) -> Outcome<Vec<u8>> {
    let (mut svg, first, len) = (String::new(), courses[0].first_tick, courses[0].rows.len());
    let area = SVGBackend::with_string(&mut svg, (640, 320)).into_drawing_area();
    area.fill(&WHITE)?;
    let most = courses
        .iter()
        .flat_map(|course| course.rows.iter().flatten())
        .fold(1e-9, |most, &it| it.max(most));
    let mut chart = ChartBuilder::on(&area)
        .margin(12)
        .margin_right(24)
        .x_label_area_size(36)
        .y_label_area_size(64)
        .build_cartesian_2d(first..first + (len as u64 - 1).max(1), 0.0..most * 1.1)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .x_desc("tick")
        .y_label_formatter(&|it| (*it as f32).to_string())
        .draw()?;
    for (total, &(name, [red, green, blue])) in lines.iter().enumerate() {
        let points = |deviations: f64| {
            (0..len).step_by(len.div_ceil(600)).map(move |row| {
                let (mean, deviation) = spread(courses, row, total);
                (first + row as u64, (mean + deviations * deviation).max(0.0))
            })
        };
        let (colour, style) =
            (RGBColor(red, green, blue), RGBColor(red, green, blue).stroke_width(2));
        let band = || {
            Polygon::new(Vec::from_iter(points(1.0).chain(points(-1.0).rev())), colour.mix(0.25))
        };
        chart.draw_series((courses.len() > 1).then(band))?;
        chart
            .draw_series(LineSeries::new(points(0.0), style))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], style));
    }
    chart.configure_series_labels().background_style(WHITE).border_style(BLACK).draw()?;
    drop((chart, area));
    Ok(svg.into_bytes())
}
