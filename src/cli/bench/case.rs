//! Measuring one scene, or one pair, at one size on one engine.

use std::fmt::{self, Display};
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Serialize, Serializer};

use super::report::{Measured, Raced, Settings, Share, Side, StageCost};
use super::source::Source;
use super::trace::TracedFrame;
use super::worst::{Slowest, replay};
use super::{steady, timeline};
use crate::cli::console::{counted, grouped};
use crate::crowd::Options;
use crate::error::{Error, Result};
use crate::lab::measure::bandwidth::bandwidth;
use crate::lab::measure::pairs::{self, Pair};
use crate::lab::measure::traffic::Traffic;
use crate::lab::measure::{Costs, Estimate};
use crate::scenario::Scene;
use crate::simd::Backend;
use crate::timing::{COMMANDS, OTHER};
use crate::wording::printable;

/// How many frames `--trace` has of each case.
pub(super) const TRACED_FRAMES: u64 = 3;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Case {
    /// The name of a built-in scene, or of the user's input.
    pub scene: String,
    pub agents: u64,
    pub threads: usize,
    pub chunk: usize,
    #[serde(serialize_with = "by_name")]
    pub backend: Backend,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) struct Race {
    #[serde(serialize_with = "by_name")]
    pub pair: Pair,
    #[serde(skip)]
    pub scene: Scene,
    #[serde(flatten)]
    pub case: Case,
}

/// What one measurement of a case is to do.
#[derive(Clone, Copy)]
pub(super) struct Request {
    /// The wall time for the headline.
    pub time: Duration,
    pub dt: f64,
    pub worst_frames: usize,
    pub wants_trace: bool,
}

/// What timing a case gives, by either method.
pub(super) struct Timing {
    pub hash: u64,
    pub memory: usize,
    /// The agents that `memory` holds.
    pub agents: usize,
    /// Those that are worth waking for so many agents.
    pub threads: usize,
    pub costs: Costs,
    pub frames: FrameTimes,
    pub rounds: usize,
    pub elapsed: Duration,
    /// Times in any one unit.
    pub stages: Vec<(&'static str, f64)>,
    pub parts: Vec<(&'static str, f64)>,
    pub traffic: Traffic,
    pub traced: Vec<TracedFrame>,
}

/// The nanoseconds of single frames.
pub(super) struct FrameTimes {
    histogram: Histogram<u64>,
    slowest: Slowest,
}

impl FrameTimes {
    pub(super) fn new() -> Result<Self> {
        const DAY: u64 = 86_400_000_000_000;
        let histogram = Histogram::new_with_max(DAY, 3).map_err(|cause| Error::limit(cause.to_string()))?;
        Ok(Self { histogram, slowest: Slowest::new() })
    }

    /// `frame` is the number that the simulation had reached by its end.
    pub(super) fn add(&mut self, frame: u64, nanoseconds: u64) {
        self.histogram.saturating_record(nanoseconds);
        self.slowest.add(frame, nanoseconds);
    }

    fn milliseconds(&self, quantile: f64) -> f64 {
        self.histogram.value_at_quantile(quantile) as f64 / 1e6
    }
}

fn by_name<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

impl Case {
    pub(super) fn options(&self) -> Options {
        Options::new().backend(self.backend).threads(self.threads).chunk(self.chunk)
    }

    /// Its scene, size, threads, chunk and back end, in words.
    pub(super) fn words(&self) -> [String; 5] {
        [
            printable(&self.scene),
            counted(self.agents, "agent"),
            counted(self.threads as u64, "thread"),
            if self.chunk == 0 { "default chunks".into() } else { format!("chunks of {}", grouped(self.chunk as u64)) },
            self.backend.to_string(),
        ]
    }

    /// Its figures, and the frames for `--trace`.
    pub(super) fn measure(&self, source: &Source, request: Request) -> Result<(Measured, Vec<TracedFrame>)> {
        let time = if source.is_timeline { timeline::time } else { steady::time };
        let timing = time(self, source, request)?;
        let Timing { costs, frames, traffic, .. } = timing;
        let replayed = match request.worst_frames {
            0 => None,
            count => Some(replay(source.start(Some(self.agents), self.options())?, &frames.slowest, count)?),
        };
        // A byte in a nanosecond is a gigabyte in a second.
        let bandwidth = bandwidth(timing.memory, timing.threads, request.time / 20)?;
        let ns = costs.engine.value;
        let stages = Share::out(ns, timing.stages).into_iter().map(|time| stage_cost(time, &traffic, bandwidth));
        let stages: Vec<_> = stages.collect();
        let commands = stages.iter().find(|stage| stage.time.name == COMMANDS);
        let measured = Measured {
            case: self.clone(),
            ns_per_agent: ns,
            noise: costs.engine.noise,
            p50_ms: frames.milliseconds(0.5),
            p99_ms: frames.milliseconds(0.99),
            max_ms: frames.milliseconds(1.0),
            mean_ms: frames.histogram.mean() / 1e6,
            replayed_p99_ms: replayed.as_ref().and_then(|replayed| replayed.p99_ms),
            timed_frames: frames.histogram.len(),
            rounds: timing.rounds,
            timed_seconds: timing.elapsed.as_secs_f64(),
            bytes_per_agent: timing.memory as f64 / timing.agents as f64,
            per_entity_ns: costs.per_entity.value,
            per_entity_baked_ns: costs.per_entity_baked.value,
            streaming_ns: costs.streaming.value,
            baseline_noise: costs.per_entity.noise.max(costs.per_entity_baked.noise),
            speedup: costs.per_entity.value / ns,
            speedup_baked: costs.per_entity_baked.value / ns,
            times_streaming: ns / costs.streaming.value,
            commands_share: commands.map_or(0.0, |stage| stage.time.share),
            hash: format!("{:016x}", timing.hash),
            bandwidth_gb_s: bandwidth,
            bytes_moved_per_agent: traffic.total(),
            bandwidth_share: traffic.total() / ns / bandwidth,
            stages,
            parts: Share::out(ns, timing.parts),
            worst_frames: replayed.map_or(Vec::new(), |replayed| replayed.worst),
            is_timeline: source.is_timeline,
        };
        Ok((measured, timing.traced))
    }
}

/// `bandwidth` is in bytes a nanosecond.
fn stage_cost(time: Share, traffic: &Traffic, bandwidth: f64) -> StageCost {
    let bytes = (![COMMANDS, OTHER].contains(&time.name)).then(|| traffic.of(time.name));
    let share = bytes.filter(|_| time.ns_per_agent > 0.0).map(|bytes| bytes / time.ns_per_agent / bandwidth);
    StageCost { time, bytes_moved_per_agent: bytes, bandwidth_share: share }
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [scene, agents, threads, chunk, backend] = self.words();
        let chunk = if self.chunk == 0 { String::new() } else { chunk + ", " };
        write!(f, "{scene} ({agents}, {threads}, {chunk}{backend})")
    }
}

impl Race {
    pub(super) fn measure(&self, settings: &Settings) -> Result<Raced> {
        let Self { pair, scene, case } = self;
        let mut sides = pair.sides(*scene, case.agents, settings.seed, case.options())?;
        let times = pairs::race(&mut sides, settings.time())?;
        let side = |(side, time): (&pairs::Side, &Estimate)| Side {
            name: side.name,
            ns_per_agent: time.value / case.agents as f64,
            noise: time.noise,
            ratio: time.value / times[0].value,
        };
        Ok(Raced { race: self.clone(), sides: sides.iter().zip(&times).map(side).collect() })
    }
}
