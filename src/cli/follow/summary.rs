//! What `follow` prints.

use serde::Serialize;

use super::cast::Cast;
use super::choice::{Choice, Role, bearing, speed};
use crate::cli::console::{self, counted, grouped};
use crate::error::Result;
use crate::follow::{FollowReport, Moment};
use crate::wording::printable;

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    report: &'a FollowReport,
    chosen: Vec<Chosen<'a>>,
    passed_over: Vec<PassedOver<'a>>,
    style_clips: &'a [Vec<String>],
}

#[derive(Serialize)]
struct Chosen<'a> {
    name: &'a str,
    role: Role,
    speed_m_s: f64,
    reasons: &'a [String],
}

#[derive(Serialize)]
struct PassedOver<'a> {
    name: &'a str,
    reason: &'a str,
}

pub(super) fn print(report: &FollowReport, cast: &Cast, as_json: bool) -> Result<()> {
    if !as_json {
        return console::print([choice_lines(cast), report_lines(report)].concat().join("\n"));
    }
    let chosen = cast.choices.iter().map(|Choice { clip, role, reasons, .. }| Chosen {
        name: clip.name(),
        role: *role,
        speed_m_s: speed(clip),
        reasons,
    });
    let passed_over = cast.passed_over.iter().map(|(name, reason)| PassedOver { name, reason }).collect();
    console::print_json(&Json { report, chosen: chosen.collect(), passed_over, style_clips: &cast.styles })
}

/// What a loop is, and how it was made.
pub(super) fn describe(choice: &Choice) -> String {
    let clip = &choice.clip;
    let speed = format!("{:.2} m/s", speed(clip));
    let side =
        |radians: f64| format!("{:.0}° {}", radians.abs().to_degrees(), if radians > 0.0 { "left" } else { "right" });
    let role = match choice.role {
        Role::Idle => "an idle".to_owned(),
        Role::Gait => format!("a gait of {speed}"),
        Role::Step if bearing(clip).abs() > 3.0 => format!("a back-step of {speed}"),
        Role::Step => format!("a step of {speed}, {}", side(bearing(clip))),
        Role::Curve => format!("a curve of {speed}, {} a second", side(clip.turn() / clip.duration())),
        Role::AsGiven => "as it is".to_owned(),
    };
    [&[role][..], &choice.reasons].concat().join("; ")
}

fn choice_lines(cast: &Cast) -> Vec<String> {
    if cast.passed_over.is_empty() && cast.choices.iter().all(|choice| choice.role == Role::AsGiven) {
        return Vec::new();
    }
    let styles = counted(cast.styles.len() as u64, "style");
    let mut lines = vec![format!("chose {} in {styles}", counted(cast.choices.len() as u64, "loop"))];
    if cast.skeletons > 1 {
        lines[0] += &format!(" of {} skeletons; each agent keeps to the clips of one", cast.skeletons);
    }
    lines.extend(cast.choices.iter().map(|choice| format!("  {}: {}", choice.clip.name(), describe(choice))));
    let mut by_reason: Vec<(&str, Vec<String>)> = Vec::new();
    for (name, reason) in &cast.passed_over {
        match by_reason.iter_mut().find(|(known, _)| known == reason) {
            Some((_, names)) => names.push(name.clone()),
            None => by_reason.push((reason, vec![name.clone()])),
        }
    }
    lines.extend(by_reason.into_iter().map(|(reason, names)| format!("  not {}: {reason}", first_of(names, 4))));
    lines.into_iter().map(printable).collect()
}

fn first_of(items: Vec<String>, count: usize) -> String {
    match items.len().saturating_sub(count) {
        0 => items.join(", "),
        more => format!("{} and {more} more", items[..count].join(", ")),
    }
}

fn report_lines(report: &FollowReport) -> Vec<String> {
    let FollowReport { error_p95_m, error_mean_m, error_max_m, error_max_id, error_max_time_s, .. } = report;
    let FollowReport { format, metres_per_unit, ground, rate_p5, rate_median, rate_p95, .. } = report;
    let (agents, samples) = (counted(report.agents, "agent"), grouped(report.samples));
    let percent = |share: f64| 100.0 * share;
    let heights = match &*report.heights {
        "floor" => "heights of the floor",
        "head" => "heights of heads",
        _ => "no heights",
    };
    let worst = |moments: &[Moment], value: fn(f64) -> String| {
        let each = moments.iter().map(|at| format!("id {} at {:.1} s ({})", at.id, at.time_s, value(at.value)));
        if moments.is_empty() { "nobody".to_owned() } else { each.collect::<Vec<_>>().join(", ") }
    };
    let at_feet = report.slide_at_feet.map_or(String::new(), |slide| format!("{:.1}% at the feet, ", percent(slide)));
    let clips = report.clips.iter().map(|clip| format!("{} {:.0}%", clip.name, percent(clip.share)));
    let rows = [
        ("read as", format!("{format}, {metres_per_unit} m a unit, with {ground} on the ground and {heights}")),
        ("facing", format!("from the {}", report.facing)),
        (
            "error",
            format!(
                "{error_p95_m:.3} m p95, {error_mean_m:.3} m mean, {error_max_m:.3} m at most (id {error_max_id}, {error_max_time_s:.2} s)"
            ),
        ),
        ("switches", format!("{:.2} an agent-second", report.switches_per_agent_s)),
        ("foot slide", format!("{at_feet}{:.1}% at the root", percent(report.foot_slide))),
        (
            "turning",
            format!(
                "{:.0}° an agent-second, {:.0}% of it by steering; {:.0}° in all by the one who turns most",
                report.turning_deg_per_agent_s,
                percent(report.steered_turning),
                report.turned_max_deg
            ),
        ),
        (
            "rates",
            format!(
                "{rate_p5:.2} p5, {rate_median:.2} median, {rate_p95:.2} p95; {:.0}% of frames in slow motion",
                percent(report.slow_motion)
            ),
        ),
        ("clips", first_of(clips.collect(), 6)),
        ("furthest", worst(&report.worst.error_m, |metres| format!("{metres:.2} m"))),
        ("slid most", worst(&report.worst.slide_m, |metres| format!("{metres:.2} m"))),
        ("turned most", worst(&report.worst.turning_deg, |degrees| format!("{degrees:.0}°"))),
    ];
    let title = format!("{}: {agents} over {:.1} s, {samples} samples", report.trajectory, report.seconds);
    [title].into_iter().chain(rows.map(|(label, text)| format!("  {label:<12}{text}"))).map(printable).collect()
}
