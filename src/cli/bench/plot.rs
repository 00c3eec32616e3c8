//! Cost against crowd size, on logarithmic axes.

use super::case::Case;
use super::report::{Measured, Report};
use super::table::Labels;
use crate::cli::console::grouped;
use crate::record::svg::{Anchor, FAINT, INK, Svg, colour};

/// The plot's left and top, and its width and height.
const CORNER: [f64; 2] = [64.0, 84.0];
const SIZE: [f64; 2] = [620.0, 440.0];
const TITLE: &str = "Cost against crowd size";

/// A name, a dash pattern, and where a result holds the figure.
type Yardstick = (&'static str, &'static str, fn(&Measured) -> f64);

const YARDSTICKS: [Yardstick; 3] = [
    ("per-entity loop", "9 5", |result| result.per_entity_ns),
    ("per-entity baked loop", "4 4", |result| result.per_entity_baked_ns),
    ("streaming limit", "0.1 4", |result| result.streaming_ns),
];

/// The powers of ten at an axis's ends.
struct Axis([f64; 2]);

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone, margin: f64) -> Self {
        let powers = values.filter(|&value| value > 0.0).map(libm::log10);
        Self([powers.clone().fold(f64::MAX, f64::min) - margin, powers.fold(f64::MIN, f64::max) + margin])
    }

    fn share(&self, value: f64) -> f64 {
        (libm::log10(value) - self.0[0]) / (self.0[1] - self.0[0])
    }

    /// 1, 2 and 5 times each power of ten, or only the powers if there would be more than `most`.
    fn ticks(&self, most: usize) -> Vec<f64> {
        let ticks = |digits: &[f64]| {
            let all = (-3..12).flat_map(|power| digits.iter().map(move |digit| digit * libm::exp10(power.into())));
            all.filter(|&tick| (0.0..=1.0).contains(&self.share(tick))).collect::<Vec<_>>()
        };
        Some(ticks(&[1.0, 2.0, 5.0])).filter(|ticks| ticks.len() <= most).unwrap_or_else(|| ticks(&[1.0]))
    }
}

struct Plot {
    svg: Svg,
    axes: [Axis; 2],
    /// The y of the legend's next row.
    legend: f64,
}

impl Plot {
    fn point(&self, agents: f64, ns: f64) -> [f64; 2] {
        [CORNER[0] + SIZE[0] * self.axes[0].share(agents), CORNER[1] + SIZE[1] * (1.0 - self.axes[1].share(ns))]
    }

    fn grid(&mut self) {
        let ([left, top], [right, bottom]) = (CORNER, [CORNER[0] + SIZE[0], CORNER[1] + SIZE[1]]);
        for agents in self.axes[0].ticks(8).into_iter().filter(|&agents| agents >= 1.0) {
            let [x, _] = self.point(agents, 1.0);
            self.svg.line([x, top], [x, bottom], FAINT, 1.0);
            self.svg.text([x, bottom + 18.0], Anchor::Middle, &grouped(agents.round() as u64));
        }
        for ns in self.axes[1].ticks(16) {
            let [_, y] = self.point(1.0, ns);
            self.svg.line([left, y], [right, y], FAINT, 1.0);
            self.svg.text([left - 8.0, y + 4.0], Anchor::End, &(ns as f32).to_string());
        }
        self.svg.rect(CORNER, SIZE, "none", FAINT);
        self.svg.text([left, top - 8.0], Anchor::Start, "nanoseconds per agent per frame");
        self.svg.text([(left + right) / 2.0, bottom + 38.0], Anchor::Middle, "agents");
    }

    fn series(&mut self, name: &str, stroke: &str, dashes: &str, results: &[&Measured], ns: fn(&Measured) -> f64) {
        let points: Vec<_> = results.iter().map(|result| self.point(result.case.agents as f64, ns(result))).collect();
        let left = CORNER[0] + SIZE[0] + 20.0;
        self.svg.element(format_args!(r#"<g stroke-dasharray="{dashes}">"#));
        self.svg.polyline(points.iter().copied(), stroke, 2.0);
        self.svg.line([left, self.legend], [left + 24.0, self.legend], stroke, 2.0);
        self.svg.element("</g>");
        points.into_iter().for_each(|point| self.svg.circle(point, 2.5, stroke));
        self.svg.text([left + 32.0, self.legend + 4.0], Anchor::Start, name);
        self.legend += 18.0;
    }
}

/// A line for each case but for its size, and the yardsticks of the first. There must be a result.
pub(super) fn draw(report: &Report) -> String {
    let sizeless = |result: &Measured| Case { agents: 0, ..result.case.clone() };
    let mut lines: Vec<Vec<&Measured>> = Vec::new();
    for result in &report.results {
        match lines.iter_mut().find(|line| sizeless(line[0]) == sizeless(result)) {
            Some(line) => line.push(result),
            None => lines.push(vec![result]),
        }
    }
    lines.iter_mut().for_each(|line| line.sort_by_key(|result| result.case.agents));
    let labels = Labels::new(&lines.iter().map(|line| sizeless(line[0])).collect::<Vec<_>>());
    let names: Vec<_> = lines.iter().map(|line| labels.of(&line[0].case).join(", ")).collect();

    let letters = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).max(14) + "Timed with :".len();
    let width = CORNER[0] + SIZE[0] + 40.0 + 7.0 * letters as f64;
    let height = CORNER[1] + (SIZE[1] + 52.0).max(18.0 * (lines.len() + 6) as f64);
    let yardsticks = lines[0].iter().flat_map(|result| YARDSTICKS.map(|(_, _, ns)| ns(result)));
    let axes = [
        Axis::around(report.results.iter().map(|result| result.case.agents as f64), 0.2),
        Axis::around(report.results.iter().map(|result| result.ns_per_agent).chain(yardsticks), 0.15),
    ];
    let mut plot = Plot { svg: Svg::new(width, height, TITLE), axes, legend: CORNER[1] + 8.0 };
    plot.svg.heading([CORNER[0], 28.0], TITLE);
    // The first shared word is the size that was set aside.
    let subtitle = [std::slice::from_ref(&report.machine.processor), &labels.shared()[1..]].concat().join("; ");
    plot.svg.text([CORNER[0], 48.0], Anchor::Start, &subtitle);
    plot.grid();
    for (index, (line, name)) in lines.iter().zip(&names).enumerate() {
        plot.series(name, colour(index), "none", line, |result| result.ns_per_agent);
    }
    plot.svg.text(
        [CORNER[0] + SIZE[0] + 20.0, plot.legend + 16.0],
        Anchor::Start,
        &format!("Timed with {}:", names[0]),
    );
    plot.legend += 30.0;
    for (name, dashes, ns) in YARDSTICKS {
        plot.series(name, INK, dashes, &lines[0], ns);
    }
    plot.svg.finish()
}
