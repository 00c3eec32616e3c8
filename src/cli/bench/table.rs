//! The report as text.

use super::case::Case;
use super::report::{Measured, Report, StageCost};
use super::verdict::Verdict;
use super::worst::WorstFrame;
use crate::cli::console::{counted, grouped};
use crate::lab::measure::pairs::Pair;
use crate::lab::timer;
use crate::wording::printable;

/// Names cases by what tells them apart. The scene is always named.
pub(super) struct Labels {
    first: Option<Case>,
    varies: [bool; 5],
}

impl Labels {
    pub(super) fn new(cases: &[Case]) -> Self {
        let differ = |word| cases.windows(2).any(|pair| pair[0].words()[word] != pair[1].words()[word]);
        Self { first: cases.first().cloned(), varies: std::array::from_fn(|word| word == 0 || differ(word)) }
    }

    /// The words that differ between the cases or, if not `varying`, those that they share.
    fn words(&self, case: Option<&Case>, varying: bool) -> Vec<String> {
        let words = case.into_iter().flat_map(Case::words).zip(self.varies);
        words.filter(|&(_, varies)| varies == varying).map(|(word, _)| word).collect()
    }

    pub(super) fn of(&self, case: &Case) -> Vec<String> {
        self.words(Some(case), true)
    }

    pub(super) fn shared(&self) -> Vec<String> {
        self.words(self.first.as_ref(), false)
    }
}

pub(super) fn text(report: &Report) -> String {
    let machine = &report.machine;
    let mut sections =
        vec![format!("{}, {}; {}", machine.processor, counted(machine.cores as u64, "core"), machine.compiler)];
    if !report.results.is_empty() {
        let labels = Labels::new(&report.results.iter().map(|result| result.case.clone()).collect::<Vec<_>>());
        sections.extend([frames(report, &labels), yardsticks(report, &labels), stages(report, &labels)]);
        sections.extend(parts(report, &labels));
        sections.push(traffic(report, &labels));
        sections.extend(worst_frames(report, &labels));
        sections.extend((!report.comparison.is_empty()).then(|| comparison(report, &labels)));
    }
    sections.extend((!report.pairs.is_empty()).then(|| pairs(report)));
    sections.join("\n\n")
}

/// About three digits.
fn figure(value: f64) -> String {
    let decimals = [99.95, 9.995, 0.1, 0.01].iter().take_while(|&&limit| value < limit).count();
    format!("{value:.decimals$}")
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// A title, then rows of labels set to the left and cells set to the right, under `headings`.
fn grid(title: &str, headings: &[&str], rows: impl Iterator<Item = (Vec<String>, Vec<String>)>) -> String {
    let mut rows: Vec<_> = rows.map(|(labels, cells)| [labels, cells].concat()).collect();
    let labels = rows.first().map_or(0, |row| row.len() - headings.len());
    rows.insert(0, std::iter::repeat_n(&"", labels).chain(headings).map(|&heading| heading.to_owned()).collect());
    let widest = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..labels + headings.len()).map(widest).collect();
    let cell = |(column, (cell, &width)): (usize, (&String, &usize))| {
        if column < labels { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
    };
    rows.iter().fold(title.to_owned(), |text, row| {
        let line = row.iter().zip(&widths).enumerate().map(cell).collect::<Vec<_>>().join("  ");
        format!("{text}\n  {}", line.trim_end())
    })
}

fn frames(report: &Report, labels: &Labels) -> String {
    let title = [vec!["Whole frames, commands included".to_owned()], labels.shared()].concat().join("; ");
    let hash = format!("hash at frame {}", report.settings.hash_frames);
    let headings = ["ns/agent", "noise", "mean ms", "p50 ms", "p99 ms", "max ms", "bytes/agent", "commands", &hash];
    let row = |result: &Measured| {
        let mut cells = vec![figure(result.ns_per_agent), format!("±{}", percent(result.noise))];
        cells.extend([result.mean_ms, result.p50_ms, result.p99_ms, result.max_ms, result.bytes_per_agent].map(figure));
        cells.extend([percent(result.commands_share), result.hash.clone()]);
        (labels.of(&result.case), cells)
    };
    grid(&title, &headings, report.results.iter().map(row))
}

fn yardsticks(report: &Report, labels: &Labels) -> String {
    let headings = ["per-entity ns", "speed-up", "baked ns", "speed-up", "streaming ns", "times the limit"];
    let row = |result: &Measured| {
        let pairs = [
            (result.per_entity_ns, result.speedup),
            (result.per_entity_baked_ns, result.speedup_baked),
            (result.streaming_ns, result.times_streaming),
        ];
        (labels.of(&result.case), pairs.iter().flat_map(|&(ns, ratio)| [figure(ns), figure(ratio) + "×"]).collect())
    };
    let title = "Against the per-entity loops, which play one clip each, and the streaming limit";
    grid(title, &headings, report.results.iter().map(row))
}

/// The stages of which `is_shown` holds in any result, in their order.
fn stage_names(report: &Report, is_shown: fn(&StageCost) -> bool) -> Vec<&'static str> {
    let stages = || report.results.iter().flat_map(|result| &result.stages);
    timer::names().filter(|&name| stages().any(|stage| stage.time.name == name && is_shown(stage))).collect()
}

fn stage_cells(result: &Measured, names: &[&str], cell: fn(&StageCost) -> Option<String>) -> Vec<String> {
    let find = |name: &&str| result.stages.iter().find(|stage| stage.time.name == *name);
    names.iter().map(|name| find(name).and_then(cell).unwrap_or_else(|| "-".into())).collect()
}

fn stages(report: &Report, labels: &Labels) -> String {
    let names = stage_names(report, |_| true);
    let cell = |stage: &StageCost| Some(format!("{:.2}", stage.time.ns_per_agent));
    let row = |result: &Measured| (labels.of(&result.case), stage_cells(result, &names, cell));
    grid("Stages, in ns/agent", &names, report.results.iter().map(row))
}

fn traffic(report: &Report, labels: &Labels) -> String {
    fn moved(bytes: f64, share: f64) -> String {
        format!("{bytes:.0} ({})", percent(share))
    }
    let names = stage_names(report, |stage| stage.bytes_moved_per_agent.is_some_and(|bytes| bytes > 0.0));
    let cell = |stage: &StageCost| Some(moved(stage.bytes_moved_per_agent?, stage.bandwidth_share?));
    let row = |result: &Measured| {
        let whole = vec![figure(result.bandwidth_gb_s), moved(result.bytes_moved_per_agent, result.bandwidth_share)];
        (labels.of(&result.case), [whole, stage_cells(result, &names, cell)].concat())
    };
    let title = "Bytes moved for an agent, and their share of the measured bandwidth: near 100% is memory-bound";
    grid(title, &[&["GB/s", "frame"], &names[..]].concat(), report.results.iter().map(row))
}

fn worst_frames(report: &Report, labels: &Labels) -> Option<String> {
    let frames = report.results.iter().flat_map(|result| result.worst_frames.iter().map(move |frame| (result, frame)));
    let frames: Vec<_> = frames.collect();
    frames.first()?;
    let row = |&(result, frame): &(&Measured, &WorstFrame)| {
        let times = [frame.ms, frame.timed_ms, frame.replayed_ms].map(figure);
        (labels.of(&result.case), [&[grouped(frame.frame), format!("{:.3}", frame.time)][..], &times].concat())
    };
    let headings = ["frame", "at s", "ms", "timed", "replayed"];
    let grid = grid("Worst frames, by the lesser of two timings", &headings, frames.iter().map(row));
    // This column is too ragged to set to the right.
    let notes = [String::new(), "  largest stages; commands".to_owned()];
    let notes = notes.into_iter().chain(frames.iter().map(|(_, frame)| format!("  {}", causes(frame))));
    Some(grid.lines().zip(notes).map(|(line, note)| line.to_owned() + &note).collect::<Vec<_>>().join("\n"))
}

/// A frame's largest stages, and its first commands.
fn causes(frame: &WorstFrame) -> String {
    const SHOWN: usize = 3;
    let mut stages: Vec<_> = frame.stages.iter().filter(|stage| stage.share >= 0.05).collect();
    stages.sort_by(|a, b| b.share.total_cmp(&a.share));
    let stages: Vec<_> =
        stages.iter().take(SHOWN).map(|stage| format!("{} {}", stage.name, percent(stage.share))).collect();
    let mut commands: Vec<_> = frame.commands.iter().take(SHOWN).map(printable).collect();
    match frame.commands.len() {
        0 => commands.push("none".to_owned()),
        1..=SHOWN => {}
        count => commands.push(format!("and {} more", count - SHOWN)),
    }
    format!("{}; {}", stages.join(", "), commands.join(", "))
}

fn parts(report: &Report, labels: &Labels) -> Option<String> {
    let mut results = report.results.iter().filter(|result| !result.parts.is_empty()).peekable();
    let names: Vec<_> = results.peek()?.parts.iter().map(|part| part.name).collect();
    let row = |result: &Measured| {
        (labels.of(&result.case), result.parts.iter().map(|part| format!("{:.2}", part.ns_per_agent)).collect())
    };
    let title = "The plain kernel is timed as a whole, as one stage. Its parts, by turning outputs off, in ns/agent";
    Some(grid(title, &names, results.map(row)))
}

fn comparison(report: &Report, labels: &Labels) -> String {
    let rows = report.comparison.iter().map(|change| {
        let cells = [
            figure(change.saved_ns_per_agent),
            figure(change.ns_per_agent),
            format!("{:+.0}%", change.change * 100.0),
            percent(change.allowed),
            match change.verdict {
                Verdict::Passed => "ok".to_owned(),
                Verdict::Undecided => format!("UNDECIDED: {}", change.undecided.join(", ")),
                Verdict::Failed => format!("REGRESSION: {}", change.failed.join(", ")),
            },
        ];
        (labels.of(&change.case), cells.into())
    });
    grid("Against the saved result", &["saved ns", "now ns", "change", "allowed", "verdict"], rows)
}

fn pairs(report: &Report) -> String {
    let labels = Labels::new(&report.pairs.iter().map(|pair| pair.race.case.clone()).collect::<Vec<_>>());
    let rows = report.pairs.iter().flat_map(|pair| {
        let mut case = [vec![pair.race.pair.to_string()], labels.of(&pair.race.case)].concat();
        pair.sides.iter().map(move |side| {
            let names = case.iter_mut().map(std::mem::take).chain([side.name.to_owned()]).collect();
            (names, vec![figure(side.ns_per_agent), format!("±{}", percent(side.noise)), figure(side.ratio) + "×"])
        })
    });
    // The sides of that pair name their own threads.
    let own_threads = report.pairs.iter().any(|pair| pair.race.pair == Pair::Threads);
    let shared = labels.shared().into_iter().filter(|label| !(own_threads && label.contains("thread"))).collect();
    let title = [vec!["Side by side".to_owned()], shared].concat().join("; ");
    grid(&title, &["ns/agent", "noise", "time against the first"], rows)
}
