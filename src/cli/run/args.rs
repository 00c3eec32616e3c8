//! The arguments of `run`, and the scenario that they describe.

use std::path::{Path, PathBuf};

use crate::bank::Bank;
use crate::cli::clip_files::{Inputs, is_bank};
use crate::cli::clip_flags::ClipFlags;
use crate::cli::console;
use crate::cli::counts::parse_count;
use crate::cli::record_flags::RecordArgs;
use crate::crowd::Options;
use crate::error::{Error, Result};
use crate::scenario::{Scenario, Scene, parse_dt};
use crate::simd::Backend;
use crate::snapshot::Snapshot;

#[derive(clap::Args, Debug)]
#[command(allow_negative_numbers = true)]
pub(in crate::cli) struct Args {
    /// A scenario (.toml), a bank, or clip files and folders [default: the scene plain]
    #[arg(value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,
    /// A built-in scene: plain, move, fading, blend, offset, terrain, walls, locomotion, city, controller or montages
    #[arg(long, value_name = "NAME", conflicts_with = "inputs")]
    scene: Option<Scene>,
    /// How many agents; a scenario's groups keep their proportions [default: 100000, or the scenario's]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    agents: Option<u64>,
    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many frames to run; after --resume, how many more [default: 600]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    frames: Option<u64>,
    /// How long to run, in simulated time
    #[arg(long, conflicts_with = "frames")]
    seconds: Option<f64>,
    #[command(flatten)]
    changes: ScenarioFlags,
    /// Go on from a snapshot of the same scenario
    #[arg(long, value_name = "SNAPSHOT")]
    pub(super) resume: Option<PathBuf>,
    /// Save a snapshot at the end
    #[arg(long, value_name = "SNAPSHOT")]
    pub(super) save: Option<PathBuf>,
    /// Write loops, ends, markers, landings and arrivals, as .csv, .json or .jsonl
    #[arg(long, value_name = "FILE")]
    pub(super) events: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long)]
    pub(super) json: bool,
    /// Threads to step on [default: one for each core]
    #[arg(long, value_name = "N", help_heading = "Processor")]
    threads: Option<usize>,
    /// Agents that a thread takes at a time, rounded up to a multiple of 256 [default: 4096]
    #[arg(long, value_name = "N", help_heading = "Processor")]
    chunk: Option<usize>,
    /// The instructions to run on: auto, scalar, portable, avx2 or avx512
    #[arg(long, value_name = "NAME", default_value_t, help_heading = "Processor")]
    backend: Backend,
    #[command(flatten)]
    pub(super) recording: RecordArgs,
    #[command(flatten)]
    pub(super) clips: ClipFlags,
}

/// The flags that change a scenario, and mean the same to every command that runs one.
#[derive(clap::Args, Debug, Default, PartialEq)]
#[command(about = None, long_about = None)]
pub(in crate::cli) struct ScenarioFlags {
    /// How many walls the scenes walls and city have [default: 1000]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    pub walls: Option<u64>,
    /// Seconds in a frame, such as 0.02 or 1/60; a list between commas repeats [default: 1/60]
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = parse_dt_list)]
    dt: Option<FrameTimes>,
    /// Run only part I, from 0, of N; the parts' hashes add up to the whole's
    #[arg(long, value_name = "I/N", allow_hyphen_values = true, value_parser = parse_shard)]
    shard: Option<(u64, u64)>,
    /// Take long steps whole, and not in parts of 1/30 s: faster, but blends, steering and walls are less exact
    #[arg(long)]
    pub coarse: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct FrameTimes(Vec<f64>);

impl ScenarioFlags {
    /// Lays them over a scenario. `coarse` is left to the crowd's options.
    pub(in crate::cli) fn apply(&self, mut scenario: Scenario) -> Scenario {
        scenario = self.walls.into_iter().fold(scenario, Scenario::walls);
        scenario = self.dt.iter().fold(scenario, |scenario, dt| scenario.dt(&dt.0));
        self.shard.into_iter().fold(scenario, |scenario, (index, count)| scenario.shard(index, count))
    }
}

impl Args {
    pub(super) fn options(&self) -> Options {
        Options::new()
            .backend(self.backend)
            .threads(self.threads.unwrap_or(0))
            .chunk(self.chunk.unwrap_or(0))
            .coarse(self.changes.coarse)
    }

    /// The input, with the flags laid over it. With no input, a snapshot names its own scene.
    pub(super) fn scenario(&self, snapshot: Option<&Snapshot>) -> Result<Scenario> {
        let clips = self.clips.with_skeleton(self.recording.needs_skeletons());
        let mut scenario = read_input(&self.inputs, self.scene, snapshot, &clips)?;
        scenario = self.agents.into_iter().fold(scenario, Scenario::agents);
        scenario = self.seed.into_iter().fold(scenario, Scenario::seed);
        scenario = self.frames.into_iter().fold(scenario, Scenario::frames);
        scenario = self.seconds.into_iter().fold(scenario, Scenario::seconds);
        Ok(self.changes.apply(scenario))
    }
}

pub(in crate::cli) fn is_scenario(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"))
}

/// Reads a scenario, a bank or clips, and prints their warnings. With none of those it is `scene`, or else the snapshot's.
pub(in crate::cli) fn read_input(
    inputs: &[PathBuf],
    scene: Option<Scene>,
    snapshot: Option<&Snapshot>,
    clips: &ClipFlags,
) -> Result<Scenario> {
    let scenario = match inputs {
        [] => {
            clips.refuse_for("a built-in scene")?;
            Ok(Scenario::scene_keeping(scene.or_else(|| Scene::of(snapshot?)).unwrap_or_default(), clips.skeleton))
        }
        [path] if is_scenario(path) => {
            clips.refuse_for("a scenario").and_then(|()| Scenario::read_keeping(path, clips.skeleton))
        }
        [path] if is_bank(path) => {
            clips.refuse_for("a bank")?;
            Ok(on_clips(Bank::read(path)?, inputs, &[path]))
        }
        [path] if !path.exists() && path.to_str().is_some_and(|name| name.parse::<Scene>().is_ok()) => {
            let help = format!("for the built-in scene, write --scene {}", path.display());
            Err(Error::argument("there is no such file").at(path.display()).with_help(help))
        }
        paths => {
            if let Some(path) = paths.iter().find(|path| is_scenario(path)) {
                return Err(Error::argument("a scenario must be the only input")
                    .at(path.display())
                    .with_help("name clip files in its [[clip]] tables"));
            }
            let inputs = Inputs::read(paths, false, clips)?;
            inputs.refuse_errors()?;
            inputs.print_warnings();
            inputs.warn_of_gross_faults();
            let clips: Vec<_> = inputs.clips().map(|(_, clip)| clip.clone()).collect();
            Ok(on_clips(Bank::new(&clips)?, paths, &inputs.sources()))
        }
    }?;
    scenario.warnings().iter().for_each(console::warn);
    Ok(scenario)
}

/// The plain scene on a user's clips, named after the inputs.
fn on_clips(bank: Bank, inputs: &[PathBuf], sources: &[&Path]) -> Scenario {
    let mut scenario = Scenario::from_bank(bank);
    scenario.name = match inputs.len() - 1 {
        0 => inputs[0].display().to_string(),
        more => format!("{} and {more} more", inputs[0].display()),
    };
    scenario.sources = sources.iter().map(PathBuf::from).collect();
    scenario
}

fn parse_dt_list(text: &str) -> Result<FrameTimes> {
    // As a list, `0,02` would be a frame of no time and a frame of two seconds.
    if text.strip_prefix("0,").is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_digit())) {
        return Err(Error::argument("this looks like a decimal comma; write a point, as in 0.02"));
    }
    text.split(',').map(parse_dt).collect::<Result<_>>().map(FrameTimes)
}

fn parse_shard(text: &str) -> Result<(u64, u64)> {
    let shard =
        text.split_once('/').and_then(|(index, count)| Some((index.trim().parse().ok()?, count.trim().parse().ok()?)));
    shard.ok_or_else(|| Error::argument("give an index from 0 and a count, such as 0/4"))
}
