//! Making a gait from a raw clip: one closed cycle that travels.

use std::f64::consts::PI;
use std::ops::RangeInclusive;

use super::choice::{Choice, Raw, Role, Verdict, bearing, speed};
use super::names::Words;
use crate::clip::{Clip, ClipRange, ClipSettings, Forward, MotionSource, Playback, Share};

/// The seconds that a cycle of two steps may last.
const CYCLE: RangeInclusive<f64> = 0.35..=2.6;
/// In figure heights a second: a root that is slower stays in place, and a gait that is slower is none.
const IN_PLACE: f64 = 0.06;
const SLOWEST: f64 = 0.1;
/// In a gait, the root rises and falls by less than this share of the figure's height.
const MOST_BOUNCE: f64 = 0.15;
/// A cycle that travels within this many radians of straight ahead is meant to, and is straightened.
const AHEAD: f64 = 0.6;
/// A cycle that turns faster than this, in radians a second, is a curve.
const CURVING: f64 = 0.35;

/// Unless the user `insists`, a cycle that does not look like walking or running is refused.
pub(super) fn gait(raw: Raw<'_>, insists: bool) -> Verdict {
    let source = &raw.origin.track.source;
    if let Some(other) = source.other_up.filter(|_| !insists) {
        return Err(other.describe());
    }
    let mut settings = raw.origin.settings.clone().playback(Playback::Loop).close_loop(true);
    settings = source.built_facing.into_iter().fold(settings, ClipSettings::forward);
    let mut cycle = cut(raw, settings, insists)?;
    if speed(&cycle.clip) < IN_PLACE * raw.stature() {
        cycle.reasons.push("in place, so its travel comes from its feet".into());
        cycle = raw.bake(Role::Gait, cycle.settings.motion(MotionSource::Feet), cycle.reasons)?;
    }
    if speed(&cycle.clip) < SLOWEST * raw.stature() {
        return Err("neither its root nor its feet travel".into());
    }
    if !insists {
        check_steps(&cycle.clip, raw.stature())?;
        check_take(raw, &cycle.clip)?;
    }
    let gait = straighten(raw, cycle)?;
    // Hips that stay twisted toward the travel make a side-step measure as a walk.
    if gait.role == Role::Gait && !insists && Words::of(raw.clip.name()).has_direction() {
        return Err("it is named as going aside or back, but its root goes straight ahead".into());
    }
    Ok(gait)
}

/// The whole clip if it is a loop already, and otherwise its best cycle.
fn cut(raw: Raw<'_>, settings: ClipSettings, insists: bool) -> Verdict {
    let measured = raw.clip.measure();
    let is_closed = measured.seam_distance < 0.01 * raw.stature() && measured.seam_angle < 0.05;
    let whole = || raw.bake(Role::Gait, settings.clone(), vec!["a loop already".into()]);
    if is_closed && CYCLE.contains(&measured.duration) && footfalls(raw.clip).is_some() {
        return whole();
    }
    let mut cycle = match raw.bake(Role::Gait, settings.clone().range(ClipRange::Cycle), Vec::new()) {
        Err(_) if insists => return whole(),
        cycle => cycle?,
    };
    let [from, to] = cycle.clip.source().map_or([0.0; 2], |source| source.range);
    cycle.reasons.push(format!("cut from {from:.2} to {to:.2} s and closed"));
    Ok(cycle)
}

/// The times of the left and of the right footfall, if there is one of each.
fn footfalls(clip: &Clip) -> Option<[f64; 2]> {
    let only = |foot: &str| {
        let mut times = clip.markers().iter().filter(|marker| marker.name == foot).map(|marker| marker.time);
        times.next().filter(|_| times.next().is_none())
    };
    Some([only("left")?, only("right")?])
}

fn check_steps(cycle: &Clip, stature: f64) -> Verdict<()> {
    let measured = cycle.measure();
    let is_even = |[left, right]: [f64; 2]| (0.3..0.7).contains(&((left - right).abs() / measured.duration));
    let [low, high] = measured.height_range;
    let faults = [
        (!footfalls(cycle).is_some_and(is_even), "its feet do not step in turn"),
        (!CYCLE.contains(&measured.duration), "its steps are too slow or too quick for a gait"),
        (high - low > MOST_BOUNCE * stature, "it rises and falls too far for a gait"),
        (measured.distance < 0.75 * measured.path_length, "it does not keep going one way"),
    ];
    faults.into_iter().find(|&(fails, _)| fails).map_or(Ok(()), |(_, fault)| Err(fault.into()))
}

/// Any dance has two steps that pass for a cycle. So a take whose name is no gait's must hold a stretch of them.
fn check_take(raw: Raw<'_>, cycle: &Clip) -> Verdict<()> {
    if Words::of(raw.clip.name()).is_gait() || raw.clip.duration() < 1.5 * cycle.duration() {
        return Ok(());
    }
    let [from, to] = cycle.source().map_or([0.0; 2], |source| source.range);
    let keeps_on = |start: f64| {
        let range = ClipRange::Seconds(start, start + 2.0 * (to - from));
        let part = raw.bake(Role::Gait, raw.origin.settings.clone().range(range), Vec::new());
        part.is_ok_and(|part| (speed(&part.clip) / speed(cycle) - 1.0).abs() < 0.15)
    };
    let starts = [0.0, 0.5, 1.0].map(|cycles| (from - cycles * (to - from)).max(0.0));
    if starts.into_iter().any(keeps_on) { Ok(()) } else { Err("it does not keep up its steps for two cycles".into()) }
}

/// Gives the cycle its role. The pelvis's swing stays in the pose, where steering does not work against it.
fn straighten(raw: Raw<'_>, cycle: Choice) -> Verdict {
    let Choice { clip, mut reasons, settings, .. } = cycle;
    let settings = settings.yaw(Share::Linear);
    if clip.turn().abs() > CURVING * clip.duration() {
        return raw.bake(Role::Curve, settings, reasons);
    }
    let settings = settings.turn(0.0);
    // With no word and no toes to say otherwise, a figure is taken to go the way that it faces.
    let is_known = raw.origin.track.source.built_facing.is_some() || Words::of(clip.name()).has_direction();
    if bearing(&clip).abs() > AHEAD && is_known {
        return raw.bake(Role::Step, settings, reasons);
    }
    reasons.extend((bearing(&clip).abs() > 0.02 || clip.turn().abs() > 0.02).then(|| "straightened".to_owned()));
    raw.bake(Role::Gait, settings.forward(Forward::Travel).lateral(Share::Linear), reasons)
}

/// The mirror image of a side-step or a curve, if none of `others` goes that way.
pub(super) fn missing_mirror(raw: Raw<'_>, choice: &Choice, others: &[&Choice]) -> Option<Choice> {
    let side = |choice: &Choice| match choice.role {
        Role::Curve => choice.clip.turn(),
        Role::Step if bearing(&choice.clip).abs() < PI - AHEAD / 2.0 => bearing(&choice.clip),
        _ => 0.0,
    };
    let is_opposite = |other: &&Choice| {
        let is_alike = (0.75..1.33).contains(&(speed(&other.clip) / speed(&choice.clip)));
        let is_as_far = choice.role == Role::Curve || (side(other) + side(choice)).abs() < AHEAD;
        other.role == choice.role && side(other) * side(choice) < 0.0 && is_alike && is_as_far
    };
    if side(choice) == 0.0 || others.iter().any(is_opposite) {
        return None;
    }
    let reason = format!("{} mirrored, since nothing goes that way", choice.clip.name());
    let mut mirror = raw.bake(choice.role, choice.settings.clone().mirror(true), vec![reason]).ok()?;
    mirror.clip = mirror.clip.renamed(format!("{} (mirrored)", choice.clip.name()));
    Some(mirror)
}
