//! What was measured and on what, as the JSON holds it, and the reasons to doubt it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::case::{Case, Race};
use super::compare::Change;
use super::worst::WorstFrame;
use crate::simd::Backend;

/// More noise than this gets a warning.
const NOISY: f64 = 0.05;
/// A mean frame this far above the median means that frames were interrupted.
const INTERRUPTED: f64 = 1.25;

#[derive(Serialize)]
pub(super) struct Report {
    version: &'static str,
    #[serde(flatten)]
    pub machine: Machine,
    pub settings: Settings,
    pub results: Vec<Measured>,
    pub pairs: Vec<Raced>,
    pub comparison: Vec<Change>,
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct Machine {
    pub processor: String,
    pub cores: usize,
    backends: Vec<String>,
    pub compiler: &'static str,
    target: &'static str,
    opt_level: &'static str,
    rustflags: &'static str,
}

/// What all the cases of a run share.
#[derive(Deserialize, Serialize)]
#[serde(default)]
pub(super) struct Settings {
    pub seed: u64,
    /// The mean, where there is a list.
    pub dt: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dt_list: Vec<f64>,
    pub first_frame: u64,
    pub hash_frames: u64,
    pub seconds: f64,
    pub walls: Option<u64>,
    pub shard: [u64; 2],
    pub coarse: bool,
}

#[derive(Serialize)]
pub(super) struct Measured {
    #[serde(flatten)]
    pub case: Case,
    pub ns_per_agent: f64,
    pub noise: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub max_ms: f64,
    pub mean_ms: f64,
    /// The p99 once frames that were not as slow in a replay have been marked down.
    pub replayed_p99_ms: Option<f64>,
    pub timed_frames: u64,
    pub rounds: usize,
    pub timed_seconds: f64,
    pub bytes_per_agent: f64,
    pub per_entity_ns: f64,
    pub per_entity_baked_ns: f64,
    pub streaming_ns: f64,
    pub baseline_noise: f64,
    pub speedup: f64,
    pub speedup_baked: f64,
    pub times_streaming: f64,
    pub commands_share: f64,
    pub hash: String,
    pub bandwidth_gb_s: f64,
    pub bytes_moved_per_agent: f64,
    pub bandwidth_share: f64,
    pub stages: Vec<StageCost>,
    /// Of the plain kernel; empty for other scenes.
    pub parts: Vec<Share>,
    pub worst_frames: Vec<WorstFrame>,
    /// Whether its frames differ by design, as a scenario file's do.
    #[serde(skip)]
    pub is_timeline: bool,
}

#[derive(Serialize)]
pub(super) struct StageCost {
    #[serde(flatten)]
    pub time: Share,
    /// Neither is known for the commands, or for the time between chunks.
    pub bytes_moved_per_agent: Option<f64>,
    pub bandwidth_share: Option<f64>,
}

#[derive(Serialize)]
pub(super) struct Share {
    pub name: &'static str,
    pub ns_per_agent: f64,
    pub share: f64,
}

#[derive(Serialize)]
pub(super) struct Raced {
    #[serde(flatten)]
    pub race: Race,
    pub sides: Vec<Side>,
}

#[derive(Serialize)]
pub(super) struct Side {
    pub name: &'static str,
    pub ns_per_agent: f64,
    pub noise: f64,
    /// Its time over the first side's.
    pub ratio: f64,
}

impl Share {
    /// Divides `ns_per_agent` in proportion to some times.
    pub(super) fn out(ns_per_agent: f64, times: Vec<(&'static str, f64)>) -> Vec<Self> {
        let total = times.iter().map(|(_, time)| time).sum::<f64>().max(f64::MIN_POSITIVE);
        let share = |(name, time)| Self { name, ns_per_agent: time / total * ns_per_agent, share: time / total };
        times.into_iter().map(share).collect()
    }
}

impl Default for Settings {
    /// What a saved result means by leaving a key out.
    fn default() -> Self {
        Self {
            seed: 0,
            dt: 1.0 / 60.0,
            dt_list: Vec::new(),
            first_frame: 0,
            hash_frames: 0,
            seconds: 0.0,
            walls: None,
            shard: [0, 1],
            coarse: false,
        }
    }
}

impl Settings {
    /// A flag that gave the two runs different work to do.
    pub(super) fn difference(&self, other: &Self) -> Option<&'static str> {
        // Reading JSON may change a number's last bit.
        let near = |a: &f64, b: &f64| (a - b).abs() <= 1e-12 * a.abs();
        let same_list = self.dt_list.len() == other.dt_list.len()
            && self.dt_list.iter().zip(&other.dt_list).all(|(a, b)| near(a, b));
        let flags = [
            ("--seed", self.seed == other.seed),
            ("--dt", near(&self.dt, &other.dt) && same_list),
            ("--resume", self.first_frame == other.first_frame),
            ("--frames", self.hash_frames == other.hash_frames),
            ("--walls", self.walls == other.walls),
            ("--shard", self.shard == other.shard),
            ("--coarse", self.coarse == other.coarse),
        ];
        flags.into_iter().find(|(_, is_same)| !is_same).map(|(flag, _)| flag)
    }

    pub(super) fn time(&self) -> Duration {
        Duration::from_secs_f64(self.seconds)
    }
}

impl Machine {
    pub(super) fn this() -> Self {
        Self {
            processor: processor().unwrap_or_else(|| std::env::consts::ARCH.to_owned()),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            backends: Backend::available().map(|backend| backend.to_string()).collect(),
            compiler: env!("ROOTSTEP_RUSTC"),
            target: env!("ROOTSTEP_TARGET"),
            opt_level: env!("ROOTSTEP_OPT_LEVEL"),
            rustflags: env!("ROOTSTEP_RUSTFLAGS"),
        }
    }
}

fn processor() -> Option<String> {
    let about = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let (_, name) = about.lines().find(|line| line.starts_with("model name"))?.split_once(':')?;
    Some(name.trim().to_owned())
}

impl Measured {
    fn is_noisy(&self) -> bool {
        let was_interrupted = !self.is_timeline && self.mean_ms > INTERRUPTED * self.p50_ms;
        self.noise.max(self.baseline_noise) > NOISY || was_interrupted
    }
}

impl Report {
    pub(super) fn new(machine: Machine, settings: Settings) -> Self {
        let version = env!("CARGO_PKG_VERSION");
        Self { version, machine, settings, results: vec![], pairs: vec![], comparison: vec![], warnings: vec![] }
    }

    pub(super) fn doubts(&self) -> Vec<String> {
        let mut doubts = Vec::new();
        if cfg!(debug_assertions) || matches!(self.machine.opt_level, "0" | "1") {
            doubts.push("this is a debug build, whose timings say little; build with --release".to_owned());
        }
        let cases = self.results.iter().map(|result| &result.case).chain(self.pairs.iter().map(|pair| &pair.race.case));
        let cores = self.machine.cores;
        if let Some(threads) = cases.map(|case| case.threads).max().filter(|&threads| threads > cores) {
            doubts.push(format!("{threads} threads are more than the processor can run at once ({cores})"));
        }
        let scenes = self.results.iter().filter(|result| result.is_noisy()).map(|result| result.case.scene.clone());
        let pairs = self.pairs.iter().filter(|pair| pair.sides.iter().any(|side| side.noise > NOISY));
        let mut noisy: Vec<_> = scenes.chain(pairs.map(|pair| format!("the {} pair", pair.race.pair))).collect();
        let (count, all) = (noisy.len(), self.results.len() + self.pairs.len());
        noisy.dedup();
        if count > 0 {
            let noisy = noisy.join(", ");
            doubts.push(format!(
                "noisy timings in {count} of {all} cases: {noisy}; stop other programs, or raise --seconds"
            ));
        }
        doubts
    }
}
