//! `bench`: speed per stage and scene, against the per-entity baselines and the streaming limit.

mod args;
mod case;
mod compare;
mod plot;
mod report;
mod source;
mod steady;
mod table;
mod timeline;
mod trace;
mod verdict;
mod worst;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub(super) use self::args::Args;
use self::args::Plan;
use self::case::{Case, Request};
use self::compare::{Change, Gate};
use self::report::{Machine, Measured, Report};
use self::source::Source;
use self::trace::Trace;
use self::verdict::Verdict;
use super::file_kind::FileKind;
use super::{Outcome, console, paths};
use crate::error::Result;

/// How many times `--strict` may measure a case, each for twice as long as the last.
const MOST_ATTEMPTS: usize = 3;

#[derive(Default)]
struct Traces {
    usual: Trace,
    worst: Trace,
}

pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let plan = args.plan()?;
    let cases: Vec<_> = plan.cases.iter().map(|(case, _)| case).collect();
    let read = |path| Gate::read(path, &cases, &plan.settings, args.tolerance, args.strict);
    let gate = args.compare.as_deref().map(read).transpose()?;
    check_paths(args, &plan)?;

    let (mut report, traces) = measure(args, plan, gate.as_ref())?;
    report.warnings = report.doubts();
    report.warnings.extend(gate.iter().flat_map(|gate| gate.doubts(&report)).collect::<Vec<_>>());
    if args.json {
        console::print_json(&report)?;
    } else {
        console::print(table::text(&report))?;
    }
    report.warnings.iter().for_each(console::warn);
    write_files(args, &report, &traces)?;
    Ok(announce(&report.comparison))
}

fn check_paths(args: &Args, plan: &Plan) -> Result<()> {
    let outputs = [
        (&args.save, FileKind::BenchResult),
        (&args.plot, FileKind::Unread),
        (&args.trace, FileKind::Unread),
        (&args.trace_worst, FileKind::Unread),
    ];
    let outputs: Vec<_> = outputs.into_iter().filter_map(|(path, kind)| Some((path.as_deref()?, kind))).collect();
    args.plot.as_deref().map(paths::check_svg).transpose()?;
    let sources = plan.cases.first().into_iter().flat_map(|(_, source)| &source.scenario.sources);
    let inputs = args.inputs.iter().chain(&args.compare).chain(&args.resume).chain(sources);
    paths::check_outputs(&outputs, &inputs.map(PathBuf::as_path).collect::<Vec<_>>())
}

fn measure(args: &Args, plan: Plan, gate: Option<&Gate>) -> Result<(Report, Traces)> {
    let request = Request {
        time: plan.settings.time(),
        dt: plan.settings.dt,
        worst_frames: args.worst.into(),
        wants_trace: args.trace.is_some(),
    };
    let mut report = Report::new(Machine::this(), plan.settings);
    let mut traces = Traces::default();
    let bar = console::progress((plan.cases.len() + plan.races.len()) as u64, "cases");
    for (case, source) in &plan.cases {
        bar.set_message(case.to_string());
        bar.tick();
        let (mut result, traced) = case.measure(source, request)?;
        if let Some(gate) = gate {
            report.comparison.extend(judge(gate, case, source, request, &mut result)?);
        }
        traces.usual.add(&case.to_string(), &traced);
        let worst: Vec<_> = result.worst_frames.iter_mut().filter_map(|frame| frame.traced.take()).collect();
        if args.trace_worst.is_some() {
            traces.worst.add(&case.to_string(), &worst);
        }
        report.results.push(result);
        bar.inc(1);
    }
    for race in &plan.races {
        bar.set_message(race.pair.to_string());
        bar.tick();
        report.pairs.push(race.measure(&report.settings)?);
        bar.inc(1);
    }
    Ok((report, traces))
}

/// Compares a result with the saved one. While that is in doubt, a new measurement takes the result's place.
///
/// A slow spell of the machine seldom comes twice, and a regression does.
fn judge(
    gate: &Gate,
    case: &Case,
    source: &Source,
    mut request: Request,
    result: &mut Measured,
) -> Result<Option<Change>> {
    let Some(mut change) = gate.change(result) else { return Ok(None) };
    request.wants_trace = false;
    for attempts in 2..=MOST_ATTEMPTS {
        if change.is_certain() {
            break;
        }
        if gate.is_strict {
            request.time = Duration::from_secs_f64(2.0 * result.timed_seconds);
        }
        *result = case.measure(source, request)?.0;
        let Some(mut next) = gate.change(result) else { break };
        next.attempts = attempts;
        next.confirm_with(&change);
        change = next;
        if change.regressed {
            break;
        }
    }
    Ok(Some(change))
}

/// Says on standard error what did not pass.
fn announce(changes: &[Change]) -> Outcome {
    for Change { case, checks, .. } in changes {
        for check in checks {
            match check.verdict {
                Verdict::Passed => {}
                Verdict::Undecided => console::note(format_args!("undecided: {case} {}", check.text)),
                Verdict::Failed => console::note(format_args!("regression: {case} {}", check.text)),
            }
        }
    }
    match changes.iter().map(|change| change.verdict).max() {
        None | Some(Verdict::Passed) => Outcome::Success,
        Some(Verdict::Failed) => Outcome::Failed,
        Some(Verdict::Undecided) => {
            console::note("  help: too noisy to decide; stop other programs, or raise --seconds here and when saving");
            Outcome::Undecided
        }
    }
}

fn write_files(args: &Args, report: &Report, traces: &Traces) -> Result<()> {
    let write = |path: &Path, text: String| paths::write(path, text.as_bytes());
    if let Some(path) = &args.save {
        write(path, console::json(report)? + "\n")?;
    }
    if let Some(path) = &args.plot {
        write(path, plot::draw(report))?;
    }
    if let Some(path) = &args.trace {
        write(path, traces.usual.json())?;
    }
    args.trace_worst.as_deref().map_or(Ok(()), |path| write(path, traces.worst.json()))
}
