//! What `run` prints at its end, as text or as JSON.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::{Expectations, Tally};
use crate::scenario::Simulation;
use crate::wording::{counted, grouped, printable};

#[derive(Serialize)]
pub(super) struct Report {
    scenario: String,
    agents: u64,
    frames: u64,
    seconds: f64,
    last_frame: u64,
    interrupted: bool,
    seed: u64,
    shard: [u64; 2],
    backend: String,
    threads: u64,
    ns_per_agent: f64,
    ms_per_frame: f64,
    ns_per_agent_with_commands: f64,
    ms_per_frame_with_commands: f64,
    mean_distance_m: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    foot_slide: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reach_miss_m: Option<f64>,
    #[serde(skip)]
    sampled: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    events_lost: Option<u64>,
    hash: String,
    #[serde(flatten)]
    expectations: Expectations,
}

impl Report {
    pub(super) fn new(scenario: String, simulation: &Simulation, tally: &Tally, events_lost: Option<u64>) -> Self {
        let crowd = simulation.crowd();
        let with_commands = tally.stepping + tally.commanding;
        let mean = |time: Duration, count: u64| if count == 0 { 0.0 } else { time.as_nanos() as f64 / count as f64 };
        Self {
            scenario,
            expectations: tally.expectations.clone(),
            agents: crowd.len() as u64,
            frames: tally.frames,
            seconds: tally.seconds,
            last_frame: simulation.frame(),
            interrupted: simulation.frames_left() > 0,
            seed: simulation.seed(),
            shard: simulation.shard(),
            backend: crowd.backend().to_string(),
            threads: crowd.threads() as u64,
            ns_per_agent: mean(tally.stepping, tally.agent_steps),
            ms_per_frame: mean(tally.stepping, tally.frames) / 1e6,
            ns_per_agent_with_commands: mean(with_commands, tally.agent_steps),
            ms_per_frame_with_commands: mean(with_commands, tally.frames) / 1e6,
            mean_distance_m: tally.odometer.mean_metres(),
            sampled: tally.odometer.sampled() as u64,
            foot_slide: tally.limbs.slide(),
            reach_miss_m: tally.limbs.worst_miss,
            events_lost,
            hash: format!("{:016x}", crowd.hash()),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", printable(&self.scenario))?;
        if let [index, count @ (2..)] = self.shard {
            write!(f, ", shard {index}/{count}")?;
        }
        write!(f, ": {}, {} ({:.2} s)", counted(self.agents, "agent"), counted(self.frames, "frame"), self.seconds)?;
        if self.last_frame != self.frames {
            write!(f, ", up to frame {}", grouped(self.last_frame))?;
        }
        write!(f, "\n  speed     {:.2} ns an agent, {:.3} ms a frame in steps", self.ns_per_agent, self.ms_per_frame)?;
        write!(f, " ({}, {})", self.backend, counted(self.threads, "thread"))?;
        write!(f, "\n            {:.2} ns an agent, ", self.ns_per_agent_with_commands)?;
        write!(f, "{:.3} ms a frame with commands", self.ms_per_frame_with_commands)?;
        write!(f, "\n  distance  {:.2} m an agent", self.mean_distance_m)?;
        if self.sampled < self.agents {
            write!(f, ", over a sample of {}", grouped(self.sampled))?;
        }
        if let Some(slide) = self.foot_slide {
            write!(f, "\n  slide     planted feet travel {:.1}% as far as their agents", 100.0 * slide)?;
        }
        if let Some(miss) = self.reach_miss_m {
            write!(f, "\n  reach     missed by up to {miss:.3} m")?;
        }
        write!(f, "\n  hash      {}", self.hash)
    }
}
