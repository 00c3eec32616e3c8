//! Measuring one scene, or one pair, at one size on one engine.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use serde::{Serialize, Serializer};

use super::report::{Measured, Raced, Settings, Share, Side};
use super::trace::Trace;
use crate::cli::console::{counted, grouped};
use crate::crowd::Options;
use crate::error::{Error, Result};
use crate::lab::measure::pairs::{self, Pair};
use crate::lab::measure::{Costs, Estimate, Yardsticks, cost_of_outputs, watched_turn};
use crate::lab::timer::{COMMANDS, Frame};
use crate::scenario::{Scenario, Scene, Simulation};
use crate::simd::Backend;

const FEWEST_PROFILED: usize = 5;
const MOST_PROFILED: usize = 1000;
const TRACED_FRAMES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Case {
    #[serde(serialize_with = "by_name")]
    pub scene: Scene,
    pub agents: u64,
    pub threads: usize,
    pub chunk: usize,
    #[serde(serialize_with = "by_name")]
    pub backend: Backend,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Race {
    #[serde(serialize_with = "by_name")]
    pub pair: Pair,
    #[serde(flatten)]
    pub case: Case,
}

fn by_name<S: Serializer>(value: &impl Display, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

impl Case {
    fn options(&self) -> Options {
        Options::new().backend(self.backend).threads(self.threads).chunk(self.chunk)
    }

    /// Its scene, size, threads, chunk and back end, in words.
    pub(super) fn words(&self) -> [String; 5] {
        [
            self.scene.to_string(),
            counted(self.agents, "agent"),
            counted(self.threads as u64, "thread"),
            if self.chunk == 0 { "default chunks".into() } else { format!("chunks of {}", grouped(self.chunk as u64)) },
            self.backend.to_string(),
        ]
    }

    pub(super) fn measure(&self, settings: &Settings, trace: Option<&mut Trace>) -> Result<Measured> {
        let scenario = Scenario::scene(self.scene).agents(self.agents).seed(settings.seed).dt(&[settings.dt]);
        let mut simulation = scenario.frames(settings.hash_frames).start(self.options())?;
        let crowd = simulation.run()?;
        let (hash, memory) = (crowd.hash(), crowd.memory());

        let (costs, frames) = whole_frames(&mut simulation, settings)?;
        let (ns, milliseconds) = (costs.engine.value, |quantile| frames.value_at_quantile(quantile) as f64 / 1e6);
        let stages = Share::out(ns, stage_times(&mut simulation, settings.time() / 5)?);
        if let Some(trace) = trace {
            let frames = (0..TRACED_FRAMES).map(|_| Frame::record(&mut simulation)).collect::<Result<Vec<_>>>()?;
            trace.add(&self.to_string(), &frames);
        }
        let parts = if self.scene == Scene::Plain { part_times(&mut simulation, settings)? } else { Vec::new() };
        Ok(Measured {
            case: *self,
            ns_per_agent: ns,
            noise: costs.engine.noise,
            p50_ms: milliseconds(0.5),
            p99_ms: milliseconds(0.99),
            max_ms: milliseconds(1.0),
            mean_ms: frames.mean() / 1e6,
            timed_frames: frames.len(),
            bytes_per_agent: memory as f64 / self.agents as f64,
            per_entity_ns: costs.per_entity.value,
            per_entity_baked_ns: costs.per_entity_baked.value,
            streaming_ns: costs.streaming.value,
            baseline_noise: costs.per_entity.noise.max(costs.per_entity_baked.noise),
            speedup: costs.per_entity.value / ns,
            speedup_baked: costs.per_entity_baked.value / ns,
            times_streaming: ns / costs.streaming.value,
            commands_share: stages.iter().find(|stage| stage.name == COMMANDS).map_or(0.0, |stage| stage.share),
            hash: format!("{hash:016x}"),
            stages,
            parts: Share::out(ns, parts),
        })
    }
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [scene, agents, threads, chunk, backend] = self.words();
        let chunk = if self.chunk == 0 { String::new() } else { chunk + ", " };
        write!(f, "{scene} ({agents}, {threads}, {chunk}{backend})")
    }
}

/// The headline figures, with no stage timer, and the nanoseconds of each frame that was timed.
fn whole_frames(simulation: &mut Simulation, settings: &Settings) -> Result<(Costs, Histogram<u64>)> {
    const DAY: u64 = 86_400_000_000_000;
    let mut frames = Histogram::new_with_max(DAY, 3).map_err(|cause| Error::limit(cause.to_string()))?;
    let mut engine = |simulation: &mut Simulation| {
        let step = || simulation.step().map(|()| simulation.crowd().len());
        watched_turn(step, |frame| frames.saturating_record(frame.as_nanos() as u64))
    };
    let mut yardsticks = Yardsticks::new(simulation.crowd())?;
    let costs = yardsticks.against(simulation, Simulation::crowd_mut, &mut engine, settings.dt, settings.time())?;
    Ok((costs, frames))
}

/// Each stage's median time, over further frames.
fn stage_times(simulation: &mut Simulation, time: Duration) -> Result<Vec<(String, f64)>> {
    let (start, mut frames) = (Instant::now(), Vec::new());
    while frames.len() < FEWEST_PROFILED || (frames.len() < MOST_PROFILED && start.elapsed() < time) {
        frames.push(Frame::record(simulation)?.stages());
    }
    let median = |name: &String| {
        let time =
            |frame: &Vec<(String, f64)>| frame.iter().find(|stage| stage.0 == *name).map_or(0.0, |stage| stage.1);
        Estimate::of(&frames.iter().map(time).collect::<Vec<_>>()).value
    };
    let fullest = frames.iter().max_by_key(|frame| frame.len());
    Ok(fullest.into_iter().flatten().map(|(name, _)| (name.clone(), median(name))).collect())
}

/// What the plain kernel's transforms cost, and what each output adds.
fn part_times(simulation: &mut Simulation, settings: &Settings) -> Result<Vec<(String, f64)>> {
    let [bare, deltas, all] = cost_of_outputs(simulation.crowd_mut(), settings.dt, settings.time() / 2)?;
    let parts =
        [("transforms", bare.value), ("deltas", deltas.value - bare.value), ("poses", all.value - deltas.value)];
    Ok(parts.map(|(name, time)| (name.to_owned(), time.max(0.0))).into())
}

impl Race {
    pub(super) fn measure(&self, settings: &Settings) -> Result<Raced> {
        let Self { pair, case } = *self;
        let mut sides = pair.sides(case.scene, case.agents, settings.seed, case.options())?;
        let times = pairs::race(&mut sides, settings.time())?;
        let side = |(side, time): (&pairs::Side, &Estimate)| Side {
            name: side.name,
            ns_per_agent: time.value / case.agents as f64,
            noise: time.noise,
            ratio: time.value / times[0].value,
        };
        Ok(Raced { race: *self, sides: sides.iter().zip(&times).map(side).collect() })
    }
}
