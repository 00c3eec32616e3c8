//! Which seams, ends and markers a stretch of a clip crosses.

use super::clip::{Clip, INSTANT};
use super::state::Agent;
use crate::EventKind;

/// An event's kind, clip and marker.
pub(super) type What = (EventKind, usize, Option<u32>);

#[derive(Clone, Copy, Debug)]
pub(super) struct Occurrence {
    pub what: What,
    pub count: f64,
    /// Whether it happens at the same moment as the one before, so that either may come first.
    pub tied: bool,
}

/// The crossings on the way from one phase to another, in order. `end` is where a one-shot stops; a loop has none.
pub(super) fn crossed(clip: &Clip, index: usize, from: f64, to: f64, end: Option<f64>) -> Vec<Occurrence> {
    let (instant, forward) = (clip.phases(INSTANT), to > from);
    let marks = clip.markers.iter().map(|&(phase, marker)| (phase, (EventKind::Marker, index, Some(marker))));
    // Each with the phase at which it is first met, and how often it is.
    let mut met = Vec::new();
    if let Some(end) = end {
        // At its very start a clip has yet to meet a marker that is there.
        let reached = |phase: f64| if phase <= instant { -1.0 } else { (phase + instant).min(end) };
        let (low, high) = (reached(from.min(to)), reached(from.max(to)));
        let marks = marks.chain([(if forward { end } else { 0.0 }, (EventKind::End, index, None))]);
        met.extend(marks.filter(|&(at, _)| low < at && at <= high).map(|(at, what)| (at, what, 1.0)));
    } else {
        let seams = if clip.end < 1.0 { &[0.0, 0.5][..] } else { &[0.0] };
        for (at, what) in marks.chain(seams.iter().map(|&phase| (phase, (EventKind::Loop, index, None)))) {
            let before = cycles(from + instant - at);
            let after = cycles(to + instant - at);
            if before != after {
                met.push((at + before + f64::from(u8::from(forward)), what, (after - before).abs()));
            }
        }
    }
    if met.is_empty() {
        return Vec::new();
    }
    met.sort_by(|a, b| if forward { a.0.total_cmp(&b.0) } else { b.0.total_cmp(&a.0) });
    let tied = |place: usize| place > 0 && (met[place - 1].0 - met[place].0).abs() < 1e-12;
    met.iter().enumerate().map(|(place, &(_, what, count))| Occurrence { what, count, tied: tied(place) }).collect()
}

/// The floor of a phase, which is nearly always within a cycle of zero.
fn cycles(phase: f64) -> f64 {
    if phase.abs() < 1.0 { -f64::from(u8::from(phase < 0.0)) } else { phase.floor() }
}

/// How many markers and ends lie behind an agent, in its lead clip and its montage.
pub(super) fn marks_passed(clips: &[Clip], agent: &Agent) -> f64 {
    let passed = |clip: usize, phase: f64| {
        let reached = phase + clips[clip].phases(INSTANT);
        clips[clip].markers.iter().filter(|&&(at, _)| at <= reached).count() + usize::from(clips[clip].end <= reached)
    };
    let lead = &agent.layers[0];
    // A synced still pose loops too, and its clip time does not say on which side of the seam it is.
    let late = usize::from(clips[lead.clip].cycle == 0.0 && lead.stride.is_some() && lead.phase > 0.6);
    (late + passed(lead.clip, lead.phase) + agent.montage.map_or(0, |montage| passed(montage.clip, montage.phase)))
        as f64
}

/// Each event of either list, with how often it is in each.
pub(super) fn counted(first: &[Occurrence], second: &[Occurrence]) -> Vec<(What, [f64; 2])> {
    let mut counts = Vec::<(What, [f64; 2])>::new();
    for (list, events) in [first, second].into_iter().enumerate() {
        for event in events {
            let place = counts.iter().position(|(what, _)| *what == event.what).unwrap_or_else(|| {
                counts.push((event.what, [0.0; 2]));
                counts.len() - 1
            });
            counts[place].1[list] += event.count;
        }
    }
    counts
}

/// Whether the engine gave the same single events as the reference, but in an order that they did not happen in.
pub(super) fn out_of_order(expected: &[Occurrence], actual: &[Occurrence]) -> bool {
    if expected.len() != actual.len() || expected.iter().chain(actual).any(|event| event.count > 1.0) {
        return false;
    }
    let mut rest = actual;
    expected.chunk_by(|_, next| next.tied).any(|moment| {
        let given = rest.split_off(..moment.len()).unwrap_or_default();
        !moment.iter().all(|event| given.iter().any(|other| other.what == event.what))
    })
}

/// The same, among the events of any one clip.
pub(super) fn out_of_order_in_a_clip(expected: &[Occurrence], actual: &[Occurrence]) -> bool {
    let of_clip =
        |events: &[Occurrence], clip| Vec::from_iter(events.iter().copied().filter(|event| event.what.1 == clip));
    expected.iter().any(|event| out_of_order(&of_clip(expected, event.what.1), &of_clip(actual, event.what.1)))
}
