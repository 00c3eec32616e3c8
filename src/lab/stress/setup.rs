//! What a round is made of, all drawn from its seed.

use std::collections::HashMap;

use toml::{Table, Value};

use super::caller::{KINDS, Kind};
use super::controls::CONTROLS;
use super::document;
use super::order::{Keys, Named, keys};
use super::stage::{self, RandomClip};
use super::twins::Host;
use super::{Plan, Source};
use crate::lab::random::Random;
use crate::lab::reference::Reference;
use crate::{AgentId, Bank, Clip, ClipId, Crowd, Locomotion, Options, Playback, Result, Scenario, World};

/// On either side of a vector, and of a block.
const SIZES: &[usize] = &[1, 2, 3, 5, 7, 8, 9, 15, 16, 17, 23, 25, 31, 32, 33, 49, 63, 65, 100];
const LARGE_SIZES: &[usize] = &[255, 256, 257, 300, 511, 513, 769, 1025];
const ORIGINS: &[[f64; 2]] = &[[0.0, 0.0], [0.0, 0.0], [1e4, -1e4], [-6.4e6, 3e5], [9e8, 9e8]];
const RANDOM_CLIPS: usize = 28;
/// A round of a scenario that is not run as it is written has at most this many frames.
const MOST_FRAMES: u64 = 1200;

/// The clips, world and commands of a round that has no scenario.
pub(super) struct Made {
    random_clips: Vec<RandomClip>,
    clips: Vec<Clip>,
    pub bank: Bank,
    world: World,
    /// The loops that locomotion chooses among, unless that is all the bank's.
    pub gaits: Option<Vec<ClipId>>,
    /// The kinds of command that it gives. Leaving some out lets the rest go deeper.
    pub kinds: Vec<Kind>,
    /// The share of frames that have commands.
    pub pace: f64,
    pub middle: [f64; 2],
    pub shape: Shape,
}

pub(super) struct Setup {
    pub made: Option<Made>,
    scenario: Option<Scenario>,
    /// The scenario's file, with what the round has changed.
    pub document: Table,
    pub options: Options,
    events: usize,
    /// A list that repeats.
    dts: Vec<f64>,
    /// The share of frames in which a bad command is tried.
    pub refusals: f64,
    /// Whether twins cost little beside its own checks.
    pub is_small: bool,
}

/// How large and how busy a round is.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub size: usize,
    pub frames: u64,
    /// Only one row in this many is given commands.
    pub spacing: usize,
}

impl Shape {
    pub(super) fn of(plan: &Plan, seed: u64) -> Self {
        let random = &mut Random::new(!seed ^ 1);
        let kind = random.below(20);
        let sizes = if kind < 11 { SIZES } else { LARGE_SIZES };
        let size = plan.agents.unwrap_or(random.pick(sizes));
        let busy = |size, frames| Self { size, frames, spacing: 1 };
        match &plan.subject.0 {
            Source::Random | Source::Bank(_) if size <= 100 => busy(size, 120),
            Source::Random | Source::Bank(_) if kind == 11 => busy(size, 40),
            // As in most real crowds, a few agents use features among many that only play. They come in every lane.
            Source::Random | Source::Bank(_) => Self { size, frames: 800, spacing: 29 },
            Source::Scene(_) => busy(size, 600),
            Source::File(file) => {
                let most = if plan.is_as_written(seed) { u64::MAX } else { MOST_FRAMES };
                busy(plan.agents.unwrap_or(file.agents), file.frames.clamp(1, most))
            }
        }
    }
}

impl Setup {
    pub(super) fn new(plan: &Plan, seed: u64) -> Result<Self> {
        let random = &mut Random::new(seed);
        let shape = Shape::of(plan, seed);
        let Shape { size, frames, spacing } = shape;
        let is_as_written = plan.is_as_written(seed);
        // Now and then there is too little room for the events.
        let is_cramped = random.chance(0.1) && !is_as_written;
        let events = if is_cramped { 1 + size / 16 } else { size.saturating_mul(16).clamp(4096, 1 << 20) };
        // Many hosts ask for no events at all.
        let events = if spacing > 1 && random.chance(0.6) { 0 } else { events };
        let is_coarse = random.chance(0.15) && !is_as_written;
        let options = plan.options.events(events).coarse(is_coarse);
        let usual_dt = 1.0 / random.pick(&[24.0, 30.0, 60.0, 60.0, 90.0, 144.0][usize::from(spacing > 1)..]);
        // In a longer leap each part would cross a scene's whole street plan, and the frame would take minutes.
        let longest = if matches!(plan.subject.0, Source::Random | Source::Bank(_)) { f64::INFINITY } else { 60.0 };
        let dts = (0..frames.min(MOST_FRAMES))
            .map(|_| stage::frame_time(random, usual_dt, size, frames).min(longest))
            .collect();
        let refusals = (if spacing > 1 { 12.0 } else { 36.0 } / frames as f64).min(0.3);
        let mut setup = Self {
            made: None,
            scenario: None,
            document: Table::new(),
            options,
            events,
            dts,
            refusals,
            is_small: size <= 100 && frames <= 200,
        };
        let (mut scenario, mut document) = match &plan.subject.0 {
            Source::Random => return Ok(Self { made: Some(Made::new(None, shape, random)?), ..setup }),
            Source::Bank(bank) => return Ok(Self { made: Some(Made::new(Some(bank), shape, random)?), ..setup }),
            Source::Scene(scene) => (Scenario::scene(*scene), keys().with_word("scene", scene)),
            Source::File(file) => (file.scenario.clone(), Keys(file.document.clone())),
        };
        if plan.agents.is_some() || matches!(plan.subject.0, Source::Scene(_)) {
            scenario = scenario.agents(size as u64);
            document = document.with("agents", size as i64);
        }
        if is_as_written {
            setup.dts = scenario.frame_times().to_vec();
        } else {
            // A file holds whole numbers with a sign.
            let seed = seed & i64::MAX as u64;
            scenario = scenario.seed(seed).dt(&setup.dts);
            document = document.with("seed", seed as i64);
        }
        Ok(Self { scenario: Some(scenario), document: document.0, ..setup })
    }

    pub(super) fn dt(&self, frame: u64) -> f64 {
        self.dts[(frame % self.dts.len() as u64) as usize]
    }

    /// The round's crowd, run with these options.
    pub(super) fn host(&self, options: Options) -> Result<Host> {
        if let Some(scenario) = &self.scenario {
            return Ok(Host::Scenario(Box::new(scenario.start(options)?)));
        }
        let made = self.made.as_ref().expect("a round with no scenario is made up");
        let mut crowd = Crowd::with_options(made.bank.clone(), options)?;
        crowd.set_world(made.world.clone());
        if let Some(gaits) = &made.gaits {
            crowd.set_locomotion(&Locomotion::new().clips(gaits))?;
        }
        Ok(Host::MadeUp(Box::new(crowd)))
    }

    pub(super) fn reference(&self, crowd: &Crowd) -> Reference {
        self.made.as_ref().map_or_else(|| Reference::of(crowd), |made| Reference::new(&made.clips, &made.world))
    }

    /// As a scenario, but for its frame times and any made-up commands.
    pub(super) fn written(&self) -> Table {
        let mut written = Keys(self.document.clone());
        if self.options.coarse {
            written = written.with("coarse", true);
        }
        written.0.entry("outputs").or_insert(keys().with("events", self.events as i64).0.into());
        let Some(made) = &self.made else { return written.0 };
        if let Some(gaits) = &made.gaits {
            let names = Vec::from_iter(gaits.iter().map(|&clip| made.bank.view(clip).name()));
            written = written.with("locomotion", keys().with("clips", names).0);
        }
        let clips: Vec<Value> = made.random_clips.iter().map(|clip| clip.table().into()).collect();
        let written = written.with("builtin_clips", !clips.is_empty()).with("clip", clips);
        written.with("world", document::world(&made.world)).0
    }
}

impl Made {
    /// On a user's bank, or else on random clips and the built-in ones.
    fn new(own: Option<&Bank>, shape: Shape, random: &mut Random) -> Result<Self> {
        let middle = random.pick(ORIGINS);
        let mut world = stage::random_world(random.bits(), middle)?;
        if shape.spacing > 1 && world.terrain().is_some() {
            // Terrain makes every agent's step dear, so fewer calm rounds have it.
            world = stage::random_world(random.bits(), middle)?;
        }
        let random_clips = RandomClip::several(random.bits(), if own.is_some() { 0 } else { RANDOM_CLIPS });
        let mut clips = random_clips.iter().map(RandomClip::bake).collect::<Result<Vec<_>>>()?;
        match own {
            Some(bank) => clips.extend(bank.clips().map(|clip| clip.to_clip())),
            None => clips.extend_from_slice(stage::builtin_clips()?),
        }
        let bank = own.map_or_else(|| Bank::new(&clips), |bank| Ok(bank.clone()))?;
        let loops = bank.clips().skip(RANDOM_CLIPS).filter(|clip| clip.playback() == Playback::Loop);
        let gaits = (own.is_none() && random.chance(0.7)).then(|| loops.map(|clip| clip.id()).collect());
        let share = random.pick(&[0.15, 0.4, 0.7, 1.0]);
        let kinds = KINDS.iter().chain(CONTROLS).copied().filter(|_| random.chance(share)).collect();
        // A long round leaves its agents for longer to play out what it has been told.
        let pace = if shape.spacing > 1 { 0.2 } else { 1.0 };
        Ok(Self { random_clips, clips, bank, world, gaits, kinds, pace, middle, shape })
    }
}

/// A crowd's ids for some agents.
pub(super) fn ids(crowd: &Crowd, agents: &[Named]) -> Vec<AgentId> {
    if agents.iter().all(|agent| crowd.numbers().get(agent.row) == Some(&agent.number)) {
        return agents.iter().map(|agent| crowd.ids()[agent.row]).collect();
    }
    let by_number: HashMap<_, _> = crowd.numbers().iter().zip(crowd.ids()).collect();
    agents.iter().map(|agent| by_number.get(&agent.number).map_or(AgentId::from_bits(0), |&&id| id)).collect()
}
