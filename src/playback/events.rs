//! Finding the seams, ends and markers that a span crosses.

use super::clock::Span;
use crate::bank::{ClipId, INSTANT, Mark, Tables};
use crate::simd::{Lanes, Rows, Value};
use crate::store::{AgentId, BLOCK, BlockColumns, BlockStatus, Group};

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

/// Raises the events of one block's agents.
pub(crate) struct Reporter<'a> {
    sink: &'a dyn Sink,
    ids: &'a [u64; BLOCK],
    numbers: &'a [u64; BLOCK],
    raised: &'a mut u32,
}

impl<'a> Reporter<'a> {
    #[inline(always)]
    pub(crate) fn new(sink: &'a dyn Sink, columns: &'a BlockColumns<'_>, status: &'a mut BlockStatus) -> Self {
        Self { sink, ids: columns.id, numbers: columns.number, raised: &mut status.events_raised }
    }

    pub(crate) fn raise(&mut self, index: usize, clip: i32, (kind, marker): (EventKind, Option<u32>), count: u64) {
        let agent = AgentId::from_bits(self.ids[index]);
        let event = Event { agent, number: self.numbers[index], kind, clip: ClipId(clip), marker, count };
        self.sink.take(Raised { event, order: *self.raised });
        *self.raised = self.raised.saturating_add(1);
    }

    /// Raises the events of a span. One load rules out most lanes, and the few near a mark are looked at one by one.
    #[inline(always)]
    pub(crate) fn crossed<L: Lanes>(&mut self, bank: &Tables<'_>, span: &Span<L>, agents: Group<L>) {
        let low = span.from.min(span.to);
        let high = span.from.max(span.to);
        let key = low.clamp(0.0, span.playing.length.to_f64()).truncate();
        let quiet = Rows::new(bank.extras, span.playing.first + key).get().quiet;
        let reached = (high - key.to_f64()).narrow() * 1.001 + 0.02;
        let near = agents.only(low.lt(high) & reached.gt(quiet));
        if !near.live().any() {
            return;
        }
        let clips = span.playing.clip.to_array();
        let lengths = span.playing.length.to_array();
        let from = span.from.to_array();
        let to = span.to.to_array();
        let once = span.playing.once.bits();
        for (lane, index) in near.each() {
            let is_once = once >> lane & 1 != 0;
            self.crossed_by(bank, index, clips[lane], [from[lane], to[lane]], lengths[lane].into(), is_once);
        }
    }

    /// Raises what is left of a one-shot that is ended at `clocks[0]`, short of the end at `clocks[1]`.
    ///
    /// It ends an instant early by the crowd's time, which at a high rate is more than an instant of its own.
    pub(crate) fn finish(&mut self, bank: &Tables<'_>, index: usize, clip: i32, clocks: [f64; 2], length: f64) {
        if bank.tracks.get(clip as usize).is_some_and(|track| track.keys_per_second > 0.0) {
            self.crossed_by(bank, index, clip, clocks, length, true);
        }
    }

    #[inline(never)]
    fn crossed_by(&mut self, bank: &Tables<'_>, index: usize, clip: i32, clocks: [f64; 2], length: f64, is_once: bool) {
        let Some((track, marks)) = bank.tracks.get(clip as usize).zip(bank.marks.get(clip as usize)) else { return };
        let instant = track.keys_per_second * INSTANT;
        let mut report = |what, count| self.raise(index, clip, what, count);
        if is_once {
            one_shot(marks, clocks, length, instant, &mut report);
        } else {
            looping(marks, clocks.map(|clock| clock + instant), length, &mut report);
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
