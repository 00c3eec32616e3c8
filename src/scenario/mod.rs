//! Scenario files and built-in scenes: the runs that the binary, the tests, the benches and the bindings share.

mod clock;
#[cfg(feature = "scenario")]
mod file;
mod note;
mod random;
mod roster;
mod scene;
mod simulation;

use std::fmt::Debug;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use self::clock::Clock;
#[cfg(feature = "cli")]
pub(crate) use self::clock::parse_dt;
#[cfg(feature = "cli")]
pub(crate) use self::file::{ClipTable, read_clips};
use self::random::Random;
use self::roster::Roster;
pub use self::scene::Scene;
pub use self::simulation::Simulation;
use crate::bank::Bank;
use crate::crowd::Crowd;
use crate::error::{Error, Result};
use crate::store::AgentId;

const DEFAULT_AGENTS: u64 = 100_000;
const DEFAULT_FRAMES: u64 = 600;
const MOST_AGENTS: u64 = 1 << 31;

/// A crowd, its world and its commands over time: a built-in [`Scene`], or a scenario file.
///
/// The same scenario gives the same hash here, in the binary and in the bindings.
///
/// ```
/// use rootstep::{Options, Scenario, Scene};
///
/// let scenario = Scenario::scene(Scene::Fading).agents(1000).seed(7).frames(60);
/// let hash = |scenario: Scenario| scenario.start(Options::new())?.run().map(|crowd| crowd.hash());
/// let halves = [hash(scenario.clone().shard(0, 2))?, hash(scenario.clone().shard(1, 2))?];
/// assert_eq!(halves[0].wrapping_add(halves[1]), hash(scenario)?);
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Scenario {
    pub(crate) name: String,
    bank: Bank,
    script: Arc<dyn Script>,
    /// What the scene or the file says.
    usual: Usual,
    /// What the caller has said in its place.
    given: Given,
    warnings: Vec<String>,
    /// Every file that it was read from.
    #[cfg_attr(not(feature = "scenario"), expect(dead_code))]
    pub(crate) sources: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
struct Usual {
    agents: u64,
    seed: u64,
    dt: Vec<f64>,
    length: Length,
    coarse: bool,
    deltas: bool,
    poses: bool,
    events: Option<usize>,
    /// The numbers of the only agents to keep, in rising order.
    only: Option<Arc<[u64]>>,
}

impl Default for Usual {
    fn default() -> Self {
        let (dt, length) = (vec![1.0 / 60.0], Length::Frames(DEFAULT_FRAMES));
        Self {
            agents: DEFAULT_AGENTS,
            seed: 0,
            dt,
            length,
            coarse: false,
            deltas: true,
            poses: true,
            events: None,
            only: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Given {
    agents: Option<u64>,
    seed: Option<u64>,
    walls: Option<u64>,
    shard: Option<Shard>,
    dt: Option<Vec<f64>>,
    length: Option<Length>,
}

#[derive(Clone, Copy, Debug)]
enum Length {
    Frames(u64),
    Seconds(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    const WHOLE: Self = Self { index: 0, count: 1 };

    /// This shard's even share of `0..items`.
    fn share(self, items: u64) -> Range<u64> {
        let edge = |index: u64| (u128::from(items) * u128::from(index) / u128::from(self.count)) as u64;
        edge(self.index)..edge(self.index + 1)
    }
}

/// What decides, with the script, which agents a run has and what they are told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cast {
    agents: u64,
    seed: u64,
    /// Only for a script with a street plan.
    walls: Option<u64>,
    shard: Shard,
}

impl Cast {
    fn random(self) -> Random {
        Random::new(self.seed)
    }
}

/// A scene or a file, before its size, seed and shard are known.
trait Script: Debug + Send + Sync {
    /// Tells it from every other script, in a snapshot.
    fn identity(&self) -> String;

    /// How many walls its street plan has, if it has one.
    fn usual_walls(&self) -> Option<u64> {
        None
    }

    /// The bank that a command has put in place of the first one, by the step that begins at `time`.
    fn bank_by(&self, _time: f64) -> Option<&Bank> {
        None
    }

    fn direct(self: Arc<Self>, bank: &Bank, cast: Cast) -> Result<Box<dyn Director>>;
}

/// Is shown a crowd just before a file's command and just after it, with the command's place in the file and its agents.
/// Commands that attach may come several at once.
pub(crate) type Witness<'a> = &'a mut dyn FnMut(&Crowd, &[usize], &[AgentId]);

/// Sets up one run of a script, and gives its commands. It keeps no state that a step changes.
trait Director: Debug + Send + Sync {
    /// Gives an empty crowd what no snapshot holds: the world, and the settings of locomotion.
    fn prepare(&self, crowd: &mut Crowd) -> Result<()>;

    /// The numbers of this shard's agents, in rising order.
    fn numbers(&self) -> Vec<Range<u64>>;

    /// Whether it ever needs to find an agent by its number.
    fn needs_roster(&self) -> bool;

    /// Adds this shard's agents to an empty crowd, in order of number.
    fn spawn(&self, crowd: &mut Crowd) -> Result<()>;

    /// Gives the commands that fall after `since`, the start of the step before, and no later than `now`.
    fn command(&self, crowd: &mut Crowd, roster: &Roster, since: Option<f64>, now: f64) -> Result<()>;

    /// What [`Director::command`] would give, in words.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn describe(&self, since: Option<f64>, now: f64) -> Vec<String>;
    /// The same, before a witness.
    fn show_commands(
        &self,
        crowd: &mut Crowd,
        roster: &Roster,
        (since, now): (Option<f64>, f64),
        _: Witness<'_>,
    ) -> Result<()> {
        self.command(crowd, roster, since, now)
    }

    /// Adds the agents whose times fall after `since` and no later than `now`, unless the roster has them.
    fn spawn_late(&self, _: &mut Crowd, _: &Roster, _since: f64, _now: f64) -> Result<()> {
        Ok(())
    }

    /// What is wrong at the frame at `now`, of all that is expected there. The frame before was at `since`.
    /// Each comes with its expectation's place in the file.
    fn unmet(&self, _: &Crowd, _: &Roster, _since: Option<f64>, _now: f64, _is_last: bool) -> Vec<(usize, String)> {
        Vec::new()
    }

    /// The expectations that a run from `start` to `now` has not wholly checked, each with the reason.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn unchecked(&self, _start: f64, _since: Option<f64>, _now: f64) -> Vec<String> {
        Vec::new()
    }

    /// Whether any agent gets a visual offset.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn has_offsets(&self) -> bool;

    /// The x and z of the fixed points that agents are sent to.
    #[cfg_attr(not(feature = "cli"), expect(dead_code))]
    fn targets(&self) -> Vec<[f64; 2]> {
        Vec::new()
    }
}

impl Scenario {
    /// A built-in scene: 100,000 agents with seed 0, for 600 frames of 1/60 s.
    pub fn scene(scene: Scene) -> Self {
        let outputs = scene != Scene::Move;
        let usual = Usual { deltas: outputs, poses: outputs, ..Usual::default() };
        Self::new(format!("scene {scene}"), Bank::builtin(), Arc::new(scene), usual)
    }

    /// [`Scene::Plain`] on other clips: each agent plays one of the bank's loops, or any clip if it has no loop.
    pub fn from_bank(bank: Bank) -> Self {
        Self { bank, ..Self::scene(Scene::Plain) }
    }

    /// A built-in scene with the built-in figure, if that is wanted.
    #[cfg(feature = "cli")]
    pub(crate) fn scene_keeping(scene: Scene, skeletons: bool) -> Self {
        let scenario = Self::scene(scene);
        if skeletons { Self { bank: Bank::builtin_with_figure(), ..scenario } } else { scenario }
    }

    fn new(name: String, bank: Bank, script: Arc<dyn Script>, usual: Usual) -> Self {
        Self { name, bank, script, usual, given: Given::default(), warnings: Vec::new(), sources: Vec::new() }
    }

    /// How many agents there are, in all shards together. A file's groups keep their proportions.
    pub fn agents(mut self, agents: u64) -> Self {
        self.given.agents = Some(agents);
        self
    }

    /// The seed of every random choice.
    pub fn seed(mut self, seed: u64) -> Self {
        self.given.seed = Some(seed);
        self
    }

    /// How many walls the street plan of [`Scene::Walls`] or [`Scene::City`] has, in place of 1,000.
    pub fn walls(mut self, walls: u64) -> Self {
        self.given.walls = Some(walls);
        self
    }

    /// Runs only part `index`, from 0, of `count`. The hashes of all the parts add up to the whole's, modulo 2⁶⁴.
    pub fn shard(mut self, index: u64, count: u64) -> Self {
        self.given.shard = Some(Shard { index, count });
        self
    }

    /// The seconds in each frame: a list that repeats.
    pub fn dt(mut self, dt: &[f64]) -> Self {
        self.given.dt = Some(dt.to_vec());
        self
    }

    /// How many frames to run, from the start or from a snapshot.
    pub fn frames(mut self, frames: u64) -> Self {
        self.given.length = Some(Length::Frames(frames));
        self
    }

    /// How long to run, to the nearest frame, from the start or from a snapshot.
    pub fn seconds(mut self, seconds: f64) -> Self {
        self.given.length = Some(Length::Seconds(seconds));
        self
    }

    /// The clips that its agents play.
    pub fn bank(&self) -> &Bank {
        &self.bank
    }

    /// What importing and baking its clips assumed, dropped or could not do exactly.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn usual_cast(&self) -> Cast {
        Cast { agents: self.usual.agents, seed: self.usual.seed, walls: self.script.usual_walls(), shard: Shard::WHOLE }
    }

    /// What the caller has given, and otherwise `usual`.
    fn cast(&self, usual: Cast) -> Result<Cast> {
        let Given { agents, seed, walls, shard, .. } = self.given;
        let (agents, shard) = (agents.unwrap_or(usual.agents), shard.unwrap_or(usual.shard));
        if agents > MOST_AGENTS {
            return Err(Error::limit(format!("{agents} agents were asked for, and the limit is {MOST_AGENTS}")));
        }
        if shard.index >= shard.count {
            return Err(Error::argument(format!("there is no shard {}/{}", shard.index, shard.count))
                .with_help("shards count from 0: the halves of a run are 0/2 and 1/2"));
        }
        if walls.is_some() && usual.walls.is_none() {
            return Err(Error::argument(format!("{} has no street plan to give a number of walls to", self.name))
                .with_help("the scenes walls and city have one"));
        }
        Ok(Cast { agents, seed: seed.unwrap_or(usual.seed), walls: walls.or(usual.walls), shard })
    }

    /// The frame at which a run from `frame` ends.
    fn end(&self, clock: &Clock, frame: u64) -> Result<u64> {
        let frames = |length, from| match length {
            Length::Frames(frames) => Ok(frames),
            Length::Seconds(seconds) => clock.frames_in(from, seconds),
        };
        let left = match (self.given.length, self.usual.length) {
            (Some(_), _) => 0,
            (None, Length::Frames(end)) => end.saturating_sub(frame),
            (None, Length::Seconds(end)) => clock.frames_in(frame, (end - clock.time(frame)).max(0.0))?,
        };
        let frames = if left > 0 { left } else { frames(self.given.length.unwrap_or(self.usual.length), frame)? };
        frame.checked_add(frames).filter(|&end| end <= clock::MOST_FRAMES).ok_or_else(clock::too_many_frames)
    }
}
