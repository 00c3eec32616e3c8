//! `rootstep check`: each clip's faults, with their figures and fixes.

use std::path::PathBuf;

use serde::Serialize;

use super::clip_files::{ClipFile, Inputs};
use super::clip_flags::ClipFlags;
use super::{Outcome, console};
use crate::clip::{CheckSettings, Clip, Fault, Finding};
use crate::error::{Error, Result, nearest};
use crate::import::text::{listed, quoted};
use crate::wording::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Clip files (BVH, glTF, GLB, FBX, CSV), folders of them, banks or scenario files
    #[arg(value_name = "FILE", required_unless_present = "builtin")]
    files: Vec<PathBuf>,
    /// Take the built-in clips too
    #[arg(long)]
    builtin: bool,
    /// Fail a clip whose net distance is not this (--distance would scale it to fit)
    #[arg(long, value_name = "METRES", allow_negative_numbers = true)]
    want_distance: Option<f64>,
    /// Fail a clip whose mean speed is not this
    #[arg(long, value_name = "M/S", allow_negative_numbers = true)]
    want_speed: Option<f64>,
    /// How far the distance or speed may be off: a share such as 0.05, or 5%
    #[arg(long, value_name = "SHARE", default_value = "5%", value_parser = parse_share, allow_negative_numbers = true)]
    tolerance: f64,
    /// Check that clip FROM ends as clip TO begins; may be repeated
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
    transition: Vec<String>,
    /// Faults to leave unreported, such as origin,no-travel
    #[arg(long, value_name = "FAULT", value_delimiter = ',')]
    allow: Vec<Fault>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    clip: ClipFlags,
}

#[derive(Serialize)]
struct Report<'a> {
    passed: bool,
    clips: &'a [ClipReport<'a>],
}

#[derive(Serialize)]
struct ClipReport<'a> {
    name: &'a str,
    file: String,
    faults: Vec<FaultReport>,
    foot_slide: Option<f64>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct FaultReport {
    fault: String,
    figure: f64,
    unit: &'static str,
    message: String,
    fix: String,
}

impl From<Finding> for FaultReport {
    fn from(Finding { fault, figure, unit, message, fix }: Finding) -> Self {
        Self { fault: fault.to_string(), figure, unit, message, fix }
    }
}

/// Checks the sound files even when others are bad.
pub(super) fn execute(args: &Args) -> Result<Outcome> {
    let mut checks =
        args.allow.iter().copied().fold(CheckSettings::new().tolerance(args.tolerance), CheckSettings::allow);
    checks = args.want_distance.into_iter().fold(checks, CheckSettings::distance);
    checks = args.want_speed.into_iter().fold(checks, CheckSettings::speed);
    checks.validate()?;
    let inputs = Inputs::read(&args.files, args.builtin, &args.clip)?;
    inputs.print_warnings();
    let mut reports = Vec::new();
    for file in &inputs.files {
        for at in 0..file.clips.len() {
            reports.push(report(file, at, &checks)?);
        }
    }
    // A clip that a transition names may be in a file that could not be read.
    if inputs.errors.is_empty() && !args.allow.contains(&Fault::Transition) {
        for [from, to] in args.transition.as_chunks().0 {
            let ((at, from), (_, to)) = (find(&inputs, from)?, find(&inputs, to)?);
            reports[at].faults.extend(from.check_transition(to).into_iter().map(FaultReport::from));
        }
    }
    let passed = inputs.errors.is_empty() && reports.iter().all(|report| report.faults.is_empty());
    match (reports.is_empty(), args.json) {
        (true, _) => {}
        (false, true) => console::print_json(&Report { passed, clips: &reports })?,
        (false, false) => print(&reports)?,
    }
    inputs.refuse_errors()?;
    Ok(if passed { Outcome::Success } else { Outcome::Failed })
}

fn report<'a>(file: &'a ClipFile, at: usize, checks: &CheckSettings) -> Result<ClipReport<'a>> {
    let clip = &file.clips[at];
    let findings = match file.origins.get(at) {
        Some(origin) => origin.track.check(clip, &origin.settings, checks),
        None => clip.check(checks),
    };
    let faults = findings.map_err(|error| error.at(file.path.display()))?.into_iter().map(FaultReport::from).collect();
    let foot_slide = clip.measure().foot_slide;
    Ok(ClipReport {
        name: clip.name(),
        file: file.path.display().to_string(),
        faults,
        foot_slide,
        warnings: clip.warnings(),
    })
}

fn find<'a>(inputs: &'a Inputs, name: &str) -> Result<(usize, &'a Clip)> {
    let clips = || inputs.clips().map(|(_, clip)| clip);
    clips().enumerate().find(|(_, clip)| clip.name() == name).ok_or_else(|| {
        let help = match nearest(name, clips().map(Clip::name)) {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None => format!("the clips are {}", listed(clips().map(|clip| quoted(clip.name())))),
        };
        Error::argument(format!("no clip {}", quoted(name))).at("--transition").with_help(help)
    })
}

fn print(reports: &[ClipReport]) -> Result<()> {
    let failed: Vec<&ClipReport> = reports.iter().filter(|report| !report.faults.is_empty()).collect();
    for report in &failed {
        let line = |found: &FaultReport| {
            format!("  {}: {}\n    fix: {}\n", found.fault, printable(&found.message), printable(&found.fix))
        };
        let lines: String = report.faults.iter().map(line).collect();
        console::print(format_args!("{} ({})\n{lines}", printable(report.name), printable(&report.file)))?;
    }
    for (report, slide) in reports.iter().filter_map(|report| Some((report, report.foot_slide?))) {
        console::print(format_args!(
            "{}: planted feet slide {:.1}% of the travel",
            printable(report.name),
            100.0 * slide
        ))?;
    }
    let clips = console::counted(reports.len() as u64, "clip");
    match failed.iter().map(|report| report.faults.len() as u64).sum() {
        0 => console::print(format_args!("no faults in {clips}")),
        faults => console::print(format_args!("{} in {} of {clips}", console::counted(faults, "fault"), failed.len())),
    }
}

/// A bare 5 is refused: as a share, it would let nearly any clip pass.
fn parse_share(text: &str) -> Result<f64> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok().map(|percent| percent / 100.0),
        None => text.parse().ok().filter(|share| *share < 1.0),
    };
    share.ok_or_else(|| Error::argument("give a share under 1, such as 0.05, or a percentage, such as 5%"))
}
