//! The worst frames: keeping the slowest of those that were timed, and running them again to see what they did.
//!
//! A run goes the same way every time. So a frame that is slow in a replay too is slow by its own work, and one that is
//! not was interrupted.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use serde::Serialize;

use super::trace::TracedFrame;
use crate::error::Result;
use crate::scenario::Simulation;

/// How many frames are replayed under the timer. On a busy machine most of the slowest were only interrupted.
const CANDIDATES: usize = 1024;

/// The slowest frames so far.
pub(super) struct Slowest {
    /// Nanoseconds and a frame's number, with the fastest on top.
    heap: BinaryHeap<Reverse<(u64, u64)>>,
    seen: u64,
}

impl Slowest {
    pub(super) fn new() -> Self {
        Self { heap: BinaryHeap::with_capacity(CANDIDATES), seen: 0 }
    }

    pub(super) fn add(&mut self, frame: u64, nanoseconds: u64) {
        self.seen += 1;
        let entry = Reverse((nanoseconds, frame));
        if self.heap.len() < CANDIDATES {
            self.heap.push(entry);
        } else if let Some(mut fastest) = self.heap.peek_mut().filter(|fastest| entry < **fastest) {
            *fastest = entry;
        }
    }

    /// The most that any frame that was not kept can have taken.
    fn rest_ms(&self) -> f64 {
        let fastest = self.heap.peek().filter(|_| self.seen > self.heap.len() as u64);
        fastest.map_or(0.0, |&Reverse((nanoseconds, _))| nanoseconds as f64 / 1e6)
    }
}

#[derive(Serialize)]
pub(super) struct WorstFrame {
    pub frame: u64,
    pub time: f64,
    /// The lesser of the two timings.
    pub ms: f64,
    pub timed_ms: f64,
    pub replayed_ms: f64,
    /// As they were in the replay.
    pub stages: Vec<StageTime>,
    pub commands: Vec<String>,
    #[serde(skip)]
    pub traced: Option<TracedFrame>,
}

#[derive(Serialize)]
pub(super) struct StageTime {
    pub name: &'static str,
    pub ms: f64,
    pub share: f64,
}

impl WorstFrame {
    fn new(traced: TracedFrame, timed_ms: f64) -> Self {
        let replayed_ms = (traced.recording.end - traced.recording.start) as f64 / 1e6;
        let stages = traced.recording.stages();
        let total = stages.iter().map(|(_, time)| time).sum::<f64>().max(f64::MIN_POSITIVE);
        let stage = |(name, time)| StageTime { name, ms: time / 1e6, share: time / total };
        Self {
            frame: traced.number,
            time: traced.time,
            ms: timed_ms.min(replayed_ms),
            timed_ms,
            replayed_ms,
            stages: stages.into_iter().map(stage).collect(),
            commands: traced.commands.clone(),
            traced: Some(traced),
        }
    }
}

pub(super) struct Replayed {
    /// The worst first.
    pub worst: Vec<WorstFrame>,
    /// Of the lesser of each frame's timings, if the candidates reach down that far.
    pub p99_ms: Option<f64>,
}

/// Runs a simulation from its start to the last of the slowest frames, and keeps `count` of those.
pub(super) fn replay(mut simulation: Simulation, slowest: &Slowest, count: usize) -> Result<Replayed> {
    let in_order: BTreeMap<_, _> = slowest.heap.iter().map(|&Reverse((time, frame))| (frame, time)).collect();
    let mut worst: Vec<WorstFrame> = Vec::new();
    let mut times = Vec::new();
    for (number, nanoseconds) in in_order {
        while simulation.frame() + 1 < number {
            simulation.step()?;
        }
        let frame = WorstFrame::new(TracedFrame::record(&mut simulation)?, nanoseconds as f64 / 1e6);
        times.push(frame.ms);
        worst.insert(worst.partition_point(|other| other.ms >= frame.ms), frame);
        worst.truncate(count);
    }
    times.sort_by(|a, b| b.total_cmp(a));
    let p99_ms = times.get((slowest.seen / 100) as usize).map(|time| time.max(slowest.rest_ms()));
    Ok(Replayed { worst, p99_ms })
}
