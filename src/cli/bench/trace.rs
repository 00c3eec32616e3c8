//! Frames, chunks and stages in Chrome's Trace Event Format: a process for each case, and a track for each thread.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::error::Result;
use crate::scenario::Simulation;
use crate::timing::{COMMANDS, Chunk, Recording, name};

/// Once a case has this many events, its chunks are written without their stages.
const MOST_EVENTS: usize = 50_000;

/// A frame that was run under the timer.
pub(super) struct TracedFrame {
    /// The number that the simulation had reached by its end, as in recordings.
    pub number: u64,
    /// The simulation's time at its start.
    pub time: f64,
    pub commands: Vec<String>,
    pub recording: Recording,
}

impl TracedFrame {
    /// Runs the next frame.
    pub(super) fn record(simulation: &mut Simulation) -> Result<Self> {
        let time = simulation.time();
        let commands = simulation.commands_due();
        let recording = Recording::of_frame(simulation)?;
        Ok(Self { number: simulation.frame(), time, commands, recording })
    }
}

#[derive(Default)]
pub(super) struct Trace {
    events: Vec<String>,
    process: usize,
    /// How far the current frame is moved back, so that a case's frames lie end to end from zero.
    origin: i64,
}

impl Trace {
    pub(super) fn add(&mut self, case: &str, frames: &[TracedFrame]) {
        self.process += 1;
        self.name("process_name", 0, case);
        let threads = frames.iter().flat_map(|frame| &frame.recording.chunks).map(|chunk| chunk.thread);
        for thread in threads.chain([0]).collect::<BTreeSet<_>>() {
            let name = if thread == 0 { "caller".to_owned() } else { format!("worker {thread}") };
            self.name("thread_name", thread, &name);
        }
        let full = self.events.len() + MOST_EVENTS;
        let mut reached = 0;
        for TracedFrame { number, time, commands, recording: frame } in frames {
            self.origin = frame.start as i64 - reached;
            reached += (frame.end - frame.start) as i64;
            let mut whole = self.event("frame", &format!("frame {number}"), 0, frame.start, frame.end);
            whole["args"] = json!({"frame": number, "time": time, "commands": commands});
            self.events.push(whole.to_string());
            self.slice("frame", COMMANDS, 0, frame.start, frame.step);
            self.slice("frame", "step", 0, frame.step, frame.end);
            for chunk in &frame.chunks {
                self.slice("chunk", "chunk", chunk.thread, chunk.start, chunk.end);
                self.stages(chunk, full);
            }
        }
    }

    /// Laps of one stage that follow each other become one slice.
    fn stages(&mut self, chunk: &Chunk, full: usize) {
        let mut start = chunk.start;
        for laps in chunk.laps.chunk_by(|a, b| a.0 == b.0).take(full.saturating_sub(self.events.len())) {
            let (stage, end) = laps[laps.len() - 1];
            self.slice("stage", name(stage), chunk.thread, start, end);
            start = end;
        }
    }

    /// Viewers take a thread's id to be unique across processes.
    fn thread_id(&self, thread: usize) -> usize {
        self.process * 10_000 + thread
    }

    fn name(&mut self, what: &str, thread: usize, name: &str) {
        let (pid, tid) = (self.process, self.thread_id(thread));
        self.events.push(json!({"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}}).to_string());
    }

    fn slice(&mut self, category: &str, name: &str, thread: usize, start: u64, end: u64) {
        self.events.push(self.event(category, name, thread, start, end).to_string());
    }

    fn event(&self, category: &str, name: &str, thread: usize, start: u64, end: u64) -> Value {
        let (pid, tid) = (self.process, self.thread_id(thread));
        // Eighths of a microsecond are exact in binary, so no viewer's rounding makes neighbours overlap.
        let [ts, end] = [start, end].map(|nanoseconds| ((nanoseconds as i64 - self.origin) / 125) as f64 / 8.0);
        let dur = end - ts;
        json!({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur})
    }

    pub(super) fn json(&self) -> String {
        format!("{{\"traceEvents\":[\n{}\n]}}\n", self.events.join(",\n"))
    }
}
