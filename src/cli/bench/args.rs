//! The flags, and the cases that their lists multiply out to.

use std::path::PathBuf;
use std::rc::Rc;

use super::case::{Case, Race};
use super::report::Settings;
use super::source::Source;
use crate::bank::Bank;
use crate::cli::clip_flags::ClipFlags;
use crate::cli::counts::parse_count;
use crate::cli::run::{ScenarioFlags, is_scenario, read_input};
use crate::crowd::{Crowd, Options};
use crate::error::{Error, Result};
use crate::lab::measure::pairs::Pair;
use crate::scenario::Scene;
use crate::simd::Backend;
use crate::snapshot::Snapshot;

const USUAL_SIZE: [u64; 1] = [100_000];
const PLOTTED_SIZES: [u64; 4] = [1000, 10_000, 100_000, 1_000_000];
const MOST_AGENTS: u64 = 1 << 31;
const USUAL_FRAMES: u64 = 60;

#[derive(clap::Args)]
#[command(after_help = "A LIST is separated by commas, and every combination is measured:\n  \
    rootstep bench --scene plain,city --agents 1k,100k,10M --threads 1,2")]
pub(in crate::cli) struct Args {
    /// A scenario (.toml), a bank, or clip files and folders, as for `run` [default: the built-in scenes]
    #[arg(value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,
    /// Built-in scenes: plain, move, fading, blend, offset, terrain, walls, locomotion, city, controller,
    /// montages [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "inputs")]
    scene: Vec<Scene>,
    /// Crowd sizes, such as 5000, 100k or 10M [default: 100k, or the scenario's; with --plot, 1k,10k,100k,1M]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = size)]
    agents: Vec<u64>,
    /// Thread counts; 0 is one for each core
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "1")]
    threads: Vec<usize>,
    /// Agents in a chunk; 0 lets the engine choose
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "0")]
    chunk: Vec<usize>,
    /// Back ends: auto, scalar, portable, avx2, avx512
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "auto")]
    backend: Vec<Backend>,
    /// The seed of every random choice [default: 0, or the scenario's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Frames that a scene runs before it is hashed, and then timed; for a scenario, its length [default: 60, or the
    /// scenario's]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    frames: Option<u64>,
    #[command(flatten)]
    changes: ScenarioFlags,
    /// Start from a snapshot of the same scenario
    #[arg(long, value_name = "SNAPSHOT")]
    pub(super) resume: Option<PathBuf>,
    /// Wall time to spend timing each case
    #[arg(long, value_name = "S", default_value_t = 1.0, value_parser = |text: &str| amount(text, 3600.0))]
    seconds: f64,
    /// Time operations side by side, and no scene unless --scene names one: clips, spawn, snapshot, walls, threads,
    /// ground, coarse, joints [without a list: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 0..=1)]
    pairs: Option<Vec<Pair>>,
    /// Print one JSON object in place of the tables
    #[arg(long)]
    pub(super) json: bool,
    /// Write that JSON to a file, for --compare
    #[arg(long, value_name = "FILE.json")]
    pub(super) save: Option<PathBuf>,
    /// Compare with a saved result, and exit 1 if a scene is slower by more than the noise
    #[arg(long, value_name = "FILE.json")]
    pub(super) compare: Option<PathBuf>,
    /// The slowdown that --compare allows however little noise there is
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0, requires = "compare")]
    #[arg(value_parser = |text: &str| amount(text, 1000.0))]
    pub(super) tolerance: f64,
    /// With --compare, also exit 1 on a changed hash, more memory or a longer tail, and exit 3 if the timings are too
    /// noisy to decide
    #[arg(long, requires = "compare")]
    pub(super) strict: bool,
    /// How many of each case's slowest frames to replay and list, with their stages and commands
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(..=1000))]
    pub(super) worst: u16,
    /// Draw cost against crowd size
    #[arg(long, value_name = "FILE.svg")]
    pub(super) plot: Option<PathBuf>,
    /// Write each thread's chunks and stages as a Chrome trace, which Perfetto opens
    #[arg(long, value_name = "FILE.json")]
    pub(super) trace: Option<PathBuf>,
    /// Write such a trace of just the worst frames
    #[arg(long, value_name = "FILE.json")]
    pub(super) trace_worst: Option<PathBuf>,
    #[command(flatten)]
    clips: ClipFlags,
}

/// Everything to measure, once each.
pub(super) struct Plan {
    pub settings: Settings,
    pub cases: Vec<(Case, Rc<Source>)>,
    pub races: Vec<Race>,
}

fn size(text: &str) -> Result<u64, String> {
    match parse_count(text) {
        _ if text.len() > 1 && text.starts_with('0') && !text.contains('.') => {
            Err("commas separate sizes: write 100000 or 100k".into())
        }
        Ok(agents @ 1..=MOST_AGENTS) => Ok(agents),
        _ => Err(format!("give a whole number of agents from 1 to {MOST_AGENTS}, such as 5000, 100k or 10M")),
    }
}

fn amount(text: &str, most: f64) -> Result<f64, String> {
    text.parse().ok().filter(|amount| (0.0..=most).contains(amount)).ok_or(format!("give a number from 0 to {most}"))
}

fn or_usual<'a, T>(given: &'a [T], usual: &'a [T]) -> &'a [T] {
    if given.is_empty() { usual } else { given }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

impl Args {
    /// What the engine would refuse is refused here, before any work.
    pub(super) fn plan(&self) -> Result<Plan> {
        let engines = self.engines()?;
        let sources = self.sources()?;
        self.refuse_idle_flags(sources.is_empty())?;
        let mut plan = Plan { settings: self.settings(), cases: Vec::new(), races: self.races(&engines) };
        for source in sources {
            for agents in self.sizes(&source) {
                let agents = source.check(agents, &mut plan.settings)?;
                for engine in &engines {
                    let case = Case { scene: source.name.clone(), agents, ..*engine };
                    if plan.cases.iter().all(|(earlier, _)| *earlier != case) {
                        plan.cases.push((case, Rc::clone(&source)));
                    }
                }
            }
        }
        Ok(plan)
    }

    /// Those that the flags give. A source has its own say in the rest.
    fn settings(&self) -> Settings {
        Settings {
            seed: self.seed.unwrap_or(0),
            hash_frames: self.frames.unwrap_or(USUAL_FRAMES),
            seconds: self.seconds,
            walls: self.changes.walls,
            coarse: self.changes.coarse,
            ..Settings::default()
        }
    }

    fn sources(&self) -> Result<Vec<Rc<Source>>> {
        let snapshot = self.resume.as_ref().map(Snapshot::read).transpose()?.map(Rc::new);
        let scenes: Vec<_> = match &self.scene[..] {
            [] if !self.inputs.is_empty() || snapshot.is_some() => vec![None],
            [] if self.pairs.is_some() => vec![],
            scenes => or_usual(scenes, Scene::ALL).iter().copied().map(Some).collect(),
        };
        let is_timeline = self.inputs.iter().any(|path| is_scenario(path));
        let frames = self.frames.or((!is_timeline).then_some(USUAL_FRAMES));
        let source = |scene| {
            let mut scenario = read_input(&self.inputs, scene, snapshot.as_deref(), &self.clips)?;
            scenario = self.seed.into_iter().fold(scenario, |scenario, seed| scenario.seed(seed));
            scenario = frames.into_iter().fold(scenario, |scenario, frames| scenario.frames(frames));
            Ok(Rc::new(Source {
                name: Source::name_of(&scenario, self.inputs.is_empty()),
                is_plain: !is_timeline
                    && (!self.inputs.is_empty() || scenario.name == format!("scene {}", Scene::Plain)),
                is_timeline,
                is_coarse: self.changes.coarse,
                scenario: self.changes.apply(scenario),
                snapshot: snapshot.clone().zip(self.resume.clone()),
            }))
        };
        scenes.into_iter().map(source).collect()
    }

    /// `None` stands for the source's own size.
    fn sizes(&self, source: &Source) -> Vec<Option<u64>> {
        let sizes = match &self.agents[..] {
            [] if self.plot.is_some() && self.resume.is_none() => &PLOTTED_SIZES[..],
            [] if source.has_own_size() => return vec![None],
            given => or_usual(given, &USUAL_SIZE),
        };
        sizes.iter().copied().map(Some).collect()
    }

    fn races(&self, engines: &[Case]) -> Vec<Race> {
        let mut races = Vec::new();
        for &pair in self.pairs.iter().flat_map(|pairs| or_usual(pairs, &Pair::ALL)) {
            for &scene in pair.scenes() {
                for &agents in or_usual(&self.agents, pair.sizes()) {
                    for engine in engines {
                        let threads = if pair == Pair::Threads { 1 } else { engine.threads };
                        let case = Case { scene: scene.to_string(), agents, threads, ..*engine };
                        push_new(&mut races, Race { pair, scene, case });
                    }
                }
            }
        }
        races
    }

    /// Refuses flags that would otherwise do nothing.
    fn refuse_idle_flags(&self, has_only_pairs: bool) -> Result<()> {
        if self.trace_worst.is_some() && self.worst == 0 {
            return Err(Error::argument("--worst 0 leaves --trace-worst no frames").with_help("give --worst 1 or more"));
        }
        if !has_only_pairs {
            return Ok(());
        }
        self.clips.refuse_for("--pairs")?;
        let flags = match () {
            () if self.changes != ScenarioFlags::default() => "--walls, --dt, --shard and --coarse",
            () if self.plot.is_some() || self.compare.is_some() => "--plot and --compare",
            () if self.trace.is_some() || self.trace_worst.is_some() => "--trace and --trace-worst",
            () => return Ok(()),
        };
        Err(Error::argument(format!("{flags} work on scenes, and --pairs alone runs none"))
            .with_help("add --scene, or leave out --pairs"))
    }

    /// A case for each way to run the engine, with `auto` and 0 threads resolved, and its scene and size still to set.
    fn engines(&self) -> Result<Vec<Case>> {
        let (bank, mut engines) = (Bank::builtin(), Vec::new());
        for &backend in &self.backend {
            for &threads in &self.threads {
                let crowd = Crowd::with_options(bank.clone(), Options::new().backend(backend).threads(threads))?;
                for &agents in &self.agents {
                    let bytes = (agents as usize).saturating_mul(crowd.store.bytes_per_row());
                    crate::memory::ensure(bytes, format_args!("{agents} agents"))?;
                }
                let (backend, threads) = (crowd.backend(), crowd.threads());
                let case = |&chunk| Case { scene: String::new(), agents: 0, threads, chunk, backend };
                engines.extend(self.chunk.iter().map(case));
            }
        }
        Ok(engines)
    }
}
