//! Timing a crowd whose load is steady: it runs on for as long as it takes, in turns with the yardsticks.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::case::{Case, FrameTimes, Request, TRACED_FRAMES, Timing};
use super::source::Source;
use super::trace::TracedFrame;
use crate::error::Result;
use crate::lab::measure::traffic::Traffic;
use crate::lab::measure::{Estimate, Yardsticks, cost_of_outputs, useful_threads, watched_turn};
use crate::lab::timer;
use crate::scenario::Simulation;
use crate::timing::Recording;

const FEWEST_PROFILED: usize = 5;
const MOST_PROFILED: usize = 1000;
/// The frames in which bytes moved are counted.
const COUNTED_FRAMES: usize = 3;

pub(super) fn time(case: &Case, source: &Source, request: Request) -> Result<Timing> {
    let mut simulation = source.start(Some(case.agents), case.options())?;
    if simulation.crowd().is_empty() {
        return Err(source.nothing_to_time("agents"));
    }
    let crowd = simulation.run()?;
    let hash = crowd.hash();
    let memory = crowd.memory();
    let agents = crowd.len();
    let threads = useful_threads(crowd);
    // Before the timing, so that the same frames are counted on every machine.
    let mut traffic = Traffic::default();
    for _ in 0..COUNTED_FRAMES {
        simulation.step_with(|crowd, dt| traffic.step(crowd, dt))?;
    }

    let mut frames = FrameTimes::new()?;
    let mut rounds = 0;
    let mut engine = |simulation: &mut Simulation| {
        rounds += 1;
        timed_turn(simulation, &mut frames)
    };
    let mut yardsticks = Yardsticks::new(simulation.crowd())?;
    let began = Instant::now();
    let costs = yardsticks.against(&mut simulation, Simulation::crowd_mut, &mut engine, request.dt, request.time)?;
    let elapsed = began.elapsed();
    drop(yardsticks);

    let stages = stage_times(&mut simulation, request.time / 5)?;
    let traced = (0..TRACED_FRAMES).filter(|_| request.wants_trace).map(|_| TracedFrame::record(&mut simulation));
    let traced = traced.collect::<Result<_>>()?;
    let parts = if source.is_plain { part_times(&mut simulation, request)? } else { Vec::new() };
    Ok(Timing { hash, memory, agents, threads, costs, frames, rounds, elapsed, stages, parts, traffic, traced })
}

/// One turn of whole frames, with no stage timer.
fn timed_turn(simulation: &mut Simulation, frames: &mut FrameTimes) -> Result<f64> {
    let reached = Cell::new(0);
    let step = || {
        simulation.step()?;
        reached.set(simulation.frame());
        Ok(simulation.crowd().len())
    };
    watched_turn(step, |time| frames.add(reached.get(), time.as_nanos() as u64))
}

/// Each stage's median time, over further frames.
fn stage_times(simulation: &mut Simulation, time: Duration) -> Result<Vec<(&'static str, f64)>> {
    let start = Instant::now();
    let mut frames = Vec::new();
    while frames.len() < FEWEST_PROFILED || (frames.len() < MOST_PROFILED && start.elapsed() < time) {
        frames.push(BTreeMap::from_iter(Recording::of_frame(simulation)?.stages()));
    }
    Ok(median_stages(&frames))
}

/// Each stage that any of the samples has, in order, with its median time.
pub(super) fn median_stages(samples: &[BTreeMap<&'static str, f64>]) -> Vec<(&'static str, f64)> {
    let median = |name| {
        let times: Vec<_> = samples.iter().map(|sample| sample.get(name).copied().unwrap_or(0.0)).collect();
        (name, Estimate::of(&times).value)
    };
    timer::names().filter(|name| samples.iter().any(|sample| sample.contains_key(name))).map(median).collect()
}

/// What the plain kernel's transforms cost, and what each output adds.
fn part_times(simulation: &mut Simulation, request: Request) -> Result<Vec<(&'static str, f64)>> {
    let [bare, deltas, all] = cost_of_outputs(simulation.crowd_mut(), request.dt, request.time / 2)?;
    let parts =
        [("transforms", bare.value), ("deltas", deltas.value - bare.value), ("poses", all.value - deltas.value)];
    Ok(parts.map(|(name, time)| (name, time.max(0.0))).into())
}
