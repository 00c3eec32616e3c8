//! Finding the seams, ends and markers that a span crosses.

use super::pass::Span;
use super::{Context, Seats};
use crate::bank::{ClipId, INSTANT, Mark};
use crate::simd::{Lanes, Rows, Value};
use crate::store::{AgentId, Block};

/// What an [`Event`] reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EventKind {
    /// A loop crossed its seam, or a ping-pong turned round.
    Loop,
    /// A one-shot or a montage reached the end that it was heading for.
    End,
    /// A marker was crossed.
    Marker,
    /// A falling agent reached the ground.
    Landed,
    /// A warp's window ended.
    Arrived,
}

crate::spelling::spelled!(
    EventKind,
    "a kind of event",
    Loop = "loop",
    End = "end",
    Marker = "marker",
    Landed = "landed",
    Arrived = "arrived"
);

/// Something that happened to an agent in the last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// The agent.
    pub agent: AgentId,
    /// The agent's stable number, by which events are ordered.
    pub number: u64,
    /// What happened.
    pub kind: EventKind,
    /// The clip that raised it, or that was showing.
    pub clip: ClipId,
    /// For [`EventKind::Marker`], its index in [`ClipView::markers`](crate::ClipView::markers).
    pub marker: Option<u32>,
    /// How many times. It is more than one only for a run of whole loops in one step.
    pub count: u64,
}

/// An event, and its place among its agent's events.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Raised {
    pub event: Event,
    pub order: u32,
}

/// Where a step's events go, from any thread and in any order.
pub(crate) trait Sink {
    fn take(&self, raised: Raised);
}

fn emit(
    block: &mut Block<'_>,
    context: &Context<'_>,
    seat: usize,
    clip: i32,
    what: (EventKind, Option<u32>),
    count: u64,
) {
    let Some(sink) = context.events else { return };
    let (agent, number) = (AgentId::from_bits(block.columns.id[seat]), block.columns.number[seat]);
    let event = Event { agent, number, kind: what.0, clip: ClipId(clip), marker: what.1, count };
    sink.take(Raised { event, order: block.side.raised });
    block.side.raised = block.side.raised.saturating_add(1);
}

/// Raises an event that no clip's time does.
pub(super) fn raise(block: &mut Block<'_>, context: &Context<'_>, seat: usize, kind: EventKind) {
    let clip = block.side.montage.get(seat).map_or(block.columns.clip[seat], |montage| montage.clip);
    emit(block, context, seat, clip, (kind, None), 1);
}

/// The stage. One load rules out most lanes, and the few that are near a mark are looked at one by one.
#[inline(always)]
pub(super) fn crossed<L: Lanes>(span: &Span<L>, seats: &Seats, block: &mut Block<'_>, context: &Context<'_>) {
    let (low, high) = (span.from.min(span.to), span.from.max(span.to));
    let key = low.clamp(0.0, span.playing.length.to_f64()).truncate();
    let quiet = Rows::new(context.bank.extras, span.playing.first + key).get().quiet;
    let reached = (high - key.to_f64()).narrow() * 1.001 + 0.02;
    let moved = low.lt(high);
    let near = span.lanes & moved & reached.gt(quiet);
    if near.any() {
        let (clips, lengths) = (span.playing.clip.to_array(), span.playing.length.to_array());
        let (from, to, once) = (span.from.to_array(), span.to.to_array(), span.playing.once.bits());
        for lane in near.lanes() {
            let (seat, clip) = (seats.seat(lane), clips[lane]);
            let (Some(track), Some(marks)) =
                (context.bank.tracks.get(clip as usize), context.bank.marks.get(clip as usize))
            else {
                continue;
            };
            let (instant, length) = (track.keys_per_second * INSTANT, f64::from(lengths[lane]));
            let mut report = |what, count| emit(block, context, seat, clip, what, count);
            if once >> lane & 1 != 0 {
                one_shot(marks, [from[lane], to[lane]], length, instant, &mut report);
            } else {
                looping(marks, [from[lane] + instant, to[lane] + instant], length, &mut report);
            }
        }
    }
}

type Report<'a> = dyn FnMut((EventKind, Option<u32>), u64) + 'a;

/// Reports the marks after `low` and up to `high`, in the order that they are met.
fn sweep(marks: &[Mark], [low, high]: [f64; 2], forward: bool, count: u64, seams: bool, report: &mut Report<'_>) {
    let inside = &marks[marks.partition_point(|mark| mark.clock <= low)..];
    let inside = &inside[..inside.partition_point(|mark| mark.clock <= high)];
    for index in 0..inside.len() {
        match inside[if forward { index } else { inside.len() - 1 - index }].marker {
            Some(marker) => report((EventKind::Marker, Some(marker)), count),
            None if seams => report((EventKind::Loop, None), count),
            None => {}
        }
    }
}

fn one_shot(marks: &[Mark], [from, to]: [f64; 2], length: f64, instant: f64, report: &mut Report<'_>) {
    // The start counts as before the clip, so that a marker there is crossed on leaving it.
    let place = |clock: f64| if clock <= instant { -1.0 } else { (clock + instant).min(length) };
    let (forward, from, to) = (to > from, place(from), place(to));
    sweep(marks, [from.min(to), from.max(to)], forward, 1, false, report);
    if from != to && to == if forward { length } else { -1.0 } {
        report((EventKind::End, None), 1);
    }
}

/// `from` lies in the cycle, and `to` anywhere.
fn looping(marks: &[Mark], [from, to]: [f64; 2], length: f64, report: &mut Report<'_>) {
    // A synced clip can be put within an instant of its end, which counts as its start.
    let [from, to] = if from < length { [from, to] } else { [from - length, to - length] };
    let (laps, forward) = ((to / length).floor(), to > from);
    let end = (to - laps * length).clamp(0.0, length);
    if laps == 0.0 {
        return sweep(marks, [from.min(to), from.max(to)], forward, 1, true, report);
    }
    let (first, last) = if forward { ([from, length], [-1.0, end]) } else { ([-1.0, from], [end, length]) };
    sweep(marks, first, forward, 1, true, report);
    if laps.abs() > 1.0 {
        sweep(marks, [-1.0, length], forward, laps.abs() as u64 - 1, true, report);
    }
    sweep(marks, last, forward, 1, true, report);
}
