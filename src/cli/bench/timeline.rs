//! Timing a scenario file, whose load changes from frame to frame: it is played from start to end several times.
//!
//! Every pass does the same work in the same frames. So a frame's median over the passes is free of interruptions.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::case::{Case, FrameTimes, Request, TRACED_FRAMES, Timing};
use super::source::Source;
use super::steady::median_stages;
use super::trace::TracedFrame;
use crate::error::Result;
use crate::lab::measure::traffic::Traffic;
use crate::lab::measure::{Costs, Estimate, Yardsticks, useful_threads};
use crate::scenario::Simulation;
use crate::timing::Recording;

const FEWEST_PASSES: usize = 3;
/// Passes stop early rather than keep more frame times than this.
const MOST_SAMPLES: u64 = 1 << 24;
/// Bytes moved are counted in as many frames as have about this many blocks between them.
const COUNTED_BLOCKS: u64 = 4096;

/// What a pass with no clock finds out.
#[derive(Default)]
struct Survey {
    hash: u64,
    memory: usize,
    most_agents: usize,
    /// The first frame that ends with so many.
    fullest_frame: u64,
    /// The last frame that ends with any.
    last_peopled_frame: u64,
    agent_steps: u64,
    traffic: Traffic,
}

pub(super) fn time(case: &Case, source: &Source, request: Request) -> Result<Timing> {
    let start = || source.start(Some(case.agents), case.options());
    let first = start()?;
    let first_frame = first.frame();
    let length = first.frames_left();
    let bytes = usize::try_from(length).unwrap_or(usize::MAX).saturating_mul(FEWEST_PASSES * size_of::<f64>());
    crate::memory::ensure(bytes, format_args!("the times of {length} frames"))?;
    let survey = survey(first)?;
    if survey.agent_steps == 0 {
        return Err(source.nothing_to_time("agents"));
    }

    // Every empty crowd has the same hash, which would hide any change.
    let mut hash = survey.hash;
    if survey.last_peopled_frame < first_frame + length {
        let mut last_peopled = start()?;
        run_to(&mut last_peopled, survey.last_peopled_frame)?;
        hash = last_peopled.crowd().hash();
    }

    let mut fullest = start()?;
    run_to(&mut fullest, survey.fullest_frame)?;
    let threads = useful_threads(fullest.crowd());
    let began = Instant::now();
    let (passes, [per_entity, per_entity_baked, streaming]) = timed_passes(&start, fullest, length, request)?;
    let elapsed = began.elapsed();

    let mut frames = FrameTimes::new()?;
    let mut total = 0.0;
    for index in 0..length {
        let times: Vec<_> = passes.iter().map(|pass| pass[index as usize]).collect();
        let median = Estimate::of(&times).value;
        frames.add(first_frame + index + 1, median as u64);
        total += median;
    }
    let totals: Vec<f64> = passes.iter().map(|pass| pass.iter().sum()).collect();
    let engine = Estimate { value: total / survey.agent_steps as f64, noise: Estimate::of(&totals).noise };
    Ok(Timing {
        hash,
        memory: survey.memory,
        agents: survey.most_agents,
        threads,
        costs: Costs { engine, per_entity, per_entity_baked, streaming },
        frames,
        rounds: passes.len(),
        elapsed,
        stages: stage_times(&start, request.time / 5)?,
        parts: Vec::new(),
        traffic: survey.traffic,
        traced: if request.wants_trace { middle_frames(start()?)? } else { Vec::new() },
    })
}

fn run_to(simulation: &mut Simulation, frame: u64) -> Result<()> {
    (simulation.frame()..frame).try_for_each(|_| simulation.step())
}

fn survey(mut simulation: Simulation) -> Result<Survey> {
    let mut survey = Survey::default();
    let length = simulation.frames_left();
    // Enough to count the first frame.
    let mut credit = u64::MAX / 2;
    for _ in 0..length {
        simulation.step_with(|crowd, dt| {
            let blocks = Traffic::sampled_blocks(crowd) as u64;
            // Each frame earns its share of the blocks, and a count spends them.
            credit += COUNTED_BLOCKS;
            if credit < blocks * length {
                return crowd.step(dt);
            }
            credit = 0;
            survey.traffic.step(crowd, dt)
        })?;
        let crowd = simulation.crowd();
        survey.memory = survey.memory.max(crowd.memory());
        survey.agent_steps += crowd.len() as u64;
        if !crowd.is_empty() {
            survey.last_peopled_frame = simulation.frame();
        }
        if crowd.len() > survey.most_agents {
            survey.most_agents = crowd.len();
            survey.fullest_frame = simulation.frame();
        }
    }
    Ok(Survey { hash: simulation.crowd().hash(), ..survey })
}

/// The nanoseconds of each frame of each pass, and the yardsticks, which take their turns on `fullest` between passes.
fn timed_passes(
    start: &impl Fn() -> Result<Simulation>,
    mut fullest: Simulation,
    length: u64,
    request: Request,
) -> Result<(Vec<Vec<f64>>, [Estimate; 3])> {
    let mut yardsticks = Yardsticks::new(fullest.crowd())?;
    let mut passes = Vec::new();
    let mut rounds = Vec::new();
    let began = Instant::now();
    let has_room = |passes: usize| (passes as u64 + 1) * length <= MOST_SAMPLES;
    while passes.len() < FEWEST_PASSES || (began.elapsed() < request.time && has_room(passes.len())) {
        let pass_began = Instant::now();
        passes.push(timed_pass(start()?)?);
        let until = Instant::now() + pass_began.elapsed() / 8;
        rounds.push(yardsticks.round(fullest.crowd_mut(), request.dt)?);
        while Instant::now() < until {
            rounds.push(yardsticks.round(fullest.crowd_mut(), request.dt)?);
        }
    }
    let estimate = |yardstick: usize| Estimate::of(&rounds.iter().map(|round| round[yardstick]).collect::<Vec<_>>());
    Ok((passes, std::array::from_fn(estimate)))
}

fn timed_pass(mut simulation: Simulation) -> Result<Vec<f64>> {
    let mut times = Vec::with_capacity(simulation.frames_left() as usize);
    while simulation.frames_left() > 0 {
        let began = Instant::now();
        simulation.step()?;
        times.push(began.elapsed().as_nanos() as f64);
    }
    Ok(times)
}

/// Each stage's time in a whole pass: the median over one or more passes.
fn stage_times(start: &impl Fn() -> Result<Simulation>, time: Duration) -> Result<Vec<(&'static str, f64)>> {
    let began = Instant::now();
    let mut passes = Vec::new();
    while passes.is_empty() || began.elapsed() < time {
        let mut simulation = start()?;
        let mut totals = BTreeMap::new();
        while simulation.frames_left() > 0 {
            for (name, time) in Recording::of_frame(&mut simulation)?.stages() {
                *totals.entry(name).or_default() += time;
            }
        }
        passes.push(totals);
    }
    Ok(median_stages(&passes))
}

fn middle_frames(mut simulation: Simulation) -> Result<Vec<TracedFrame>> {
    let count = simulation.frames_left().min(TRACED_FRAMES);
    let first = simulation.frame() + (simulation.frames_left() - count) / 2;
    run_to(&mut simulation, first)?;
    (0..count).map(|_| TracedFrame::record(&mut simulation)).collect()
}
