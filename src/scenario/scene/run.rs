//! Setting a scene up: its world, its agents, and what each of them starts with.

use std::f64::consts::PI;
use std::ops::Range;

use super::Scene;
use super::land::{self, Streets};
use super::turns::Turns;
use crate::bank::{self, Bank, ClipId};
use crate::clip::Playback;
use crate::crowd::{Apply, Attach, Blend, Crowd, Offset, OffsetMode, Settings, Spawn, Steer};
use crate::error::{Error, Result};
use crate::scenario::random::{Purpose, Random};
use crate::scenario::roster::Roster;
use crate::scenario::{Cast, Director};
use crate::store::AgentId;
use crate::world::World;

/// In the city, one agent of each run of this many rides on another. Shards are cut between such runs.
const PARTY: u64 = 20;
/// Commands that differ from agent to agent are built this many at a time.
const BATCH: usize = 4096;
const MOST_WALLS: u64 = 1_000_000;
const SQUARE_METRES_EACH: f64 = 4.0;
const RADIUS: f64 = 0.3;

#[derive(Debug)]
pub(super) struct SceneRun {
    pub scene: Scene,
    random: Random,
    /// This shard's.
    pub numbers: Range<u64>,
    /// The clips that are picked from, with their durations.
    pub clips: Vec<(ClipId, f64)>,
    streets: Option<Streets>,
    /// Of the square that agents start in.
    side: f64,
    turns: Vec<Turns>,
}

impl SceneRun {
    pub(super) fn new(scene: Scene, bank: &Bank, cast: Cast) -> Result<Self> {
        if let Some(walls) = cast.walls.filter(|&walls| walls > MOST_WALLS) {
            return Err(Error::limit(format!("{walls} walls were asked for, and a scene may have {MOST_WALLS}")));
        }
        let any_loops = bank.clips().any(|clip| clip.playback() != Playback::Once);
        let clips = bank.clips().filter(|clip| clip.playback() != Playback::Once || !any_loops);
        let parties = cast.shard.share(cast.agents.div_ceil(PARTY));
        let streets = cast.walls.map(|walls| Streets::new(walls as usize));
        Ok(Self {
            scene,
            random: cast.random(),
            numbers: (parties.start * PARTY).min(cast.agents)..(parties.end * PARTY).min(cast.agents),
            clips: clips.map(|clip| (clip.id(), clip.duration())).collect(),
            streets,
            side: streets.map_or((cast.agents as f64 * SQUARE_METRES_EACH).sqrt(), Streets::side),
            turns: Turns::of(scene, cast.random(), bank)?,
        })
    }

    fn agent(&self, number: u64) -> Spawn {
        let (clip, duration) = self.random.pick(number, Purpose::Clip, &self.clips);
        let anywhere = |purpose| self.random.between(number, purpose, [-self.side / 2.0, self.side / 2.0]);
        let [x, z] = match self.streets {
            Some(streets) => streets.point(self.random, self.random, number),
            None => [Purpose::X, Purpose::Z].map(anywhere),
        };
        Spawn::new(clip)
            .number(number)
            .clip_time(self.random.between(number, Purpose::ClipTime, [0.0, duration]))
            .rate(self.random.between(number, Purpose::Rate, [0.8, 1.2]))
            .heading(self.random.between(number, Purpose::Heading, [-PI, PI]))
            .position([x, 0.0, z])
    }

    /// The agent's first clip, synced with a random other one.
    fn blend(&self, number: u64) -> Result<Blend> {
        let count = self.clips.len();
        let first = self.random.below(number, Purpose::Clip, count);
        let second = (first + 1 + self.random.below(number, Purpose::Partner, count - 1)) % count;
        let weight = self.random.between(number, Purpose::Weight, [0.1, 0.9]);
        Ok(Blend::new(&[(self.clips[first].0, weight), (self.clips[second].0, 1.0 - weight)])?.sync(true))
    }

    /// A goal in the agent's own street or, with no streets, a velocity. A tenth of those stand, and a tenth jog.
    pub(super) fn wanted(&self, random: Random, number: u64) -> Steer {
        let speeds = match random.below(number, Purpose::Weight, 10) {
            0 => [2.0, 4.0],
            1 if self.streets.is_none() => [0.0; 2],
            _ => [0.6, 1.8],
        };
        let speed = random.between(number, Purpose::Speed, speeds);
        if let Some(streets) = self.streets {
            let [x, z] = streets.point(self.random, random.on(0), number);
            return Steer::to([x, 0.0, z]).speed(speed);
        }
        let [x, z] = bank::turn([0.0, speed], random.between(number, Purpose::Heading, [-PI, PI]));
        Steer::velocity([x, 0.0, z])
    }

    /// The rider of the party that `number` is in, and the agent that carries it.
    pub(super) fn rider_and_driver(&self, number: u64) -> [u64; 2] {
        let first = number - number % PARTY;
        let rider = self.random.below(first, Purpose::Role, PARTY as usize) as u64;
        let driver = (rider + 1 + self.random.below(first, Purpose::Partner, PARTY as usize - 1) as u64) % PARTY;
        [first + rider, first + driver]
    }

    /// Gives the scene's features to agents whose numbers run on from `first`.
    fn equip(&self, crowd: &mut Crowd, ids: &[AgentId], first: u64) -> Result<()> {
        let numbers = first..first + ids.len() as u64;
        let wanted = |number| self.wanted(self.random, number);
        let both = |mode| [Offset::new().translation(mode).rotation(mode).max_distance(0.5).max_angle(PI / 4.0)];
        match self.scene {
            Scene::Plain | Scene::Move | Scene::Fading | Scene::Terrain | Scene::Montages => Ok(()),
            Scene::Controller => crowd.set(ids, &[Settings::new().apply(Apply::Controller)]),
            Scene::Locomotion => crowd.steer(ids, &numbers.map(wanted).collect::<Vec<_>>()),
            Scene::Blend => crowd.blend(ids, &numbers.map(|number| self.blend(number)).collect::<Result<Vec<_>>>()?),
            Scene::Offset => crowd.offset(ids, &both(OffsetMode::Interpolate)),
            Scene::Walls => crowd.set(ids, &[Settings::new().radius(RADIUS)]),
            Scene::City => {
                crowd.set(ids, &[Settings::new().radius(RADIUS)])?;
                crowd.offset(ids, &both(OffsetMode::Interpolate))?;
                crowd.steer(ids, &numbers.map(wanted).collect::<Vec<_>>())
            }
        }
    }

    fn mount_riders(&self, crowd: &mut Crowd) -> Result<()> {
        let id = |number: u64| crowd.ids().get((number - self.numbers.start) as usize).copied();
        let pair = |[rider, driver]: [u64; 2]| Some((id(rider)?, Attach::new(id(driver)?).offset([0.0, 1.0, 0.0])));
        let parties = self.numbers.clone().step_by(PARTY as usize);
        let (riders, links): (Vec<_>, Vec<_>) = parties.filter_map(|first| pair(self.rider_and_driver(first))).unzip();
        crowd.attach(&riders, &links)
    }
}

impl Director for SceneRun {
    fn prepare(&self, crowd: &mut Crowd) -> Result<()> {
        let world =
            World::new().with_walls(&self.streets.map(|streets| streets.walls(self.random)).unwrap_or_default())?;
        crowd.set_world(match self.scene {
            Scene::Terrain | Scene::City => world.with_terrain(land::hills(self.random, self.side)?),
            _ => world,
        });
        Ok(())
    }

    fn numbers(&self) -> Vec<Range<u64>> {
        vec![self.numbers.clone()]
    }

    fn needs_roster(&self) -> bool {
        !self.turns.is_empty()
    }

    fn spawn(&self, crowd: &mut Crowd) -> Result<()> {
        crowd.spawn(self.numbers.clone().map(|number| self.agent(number)))?;
        for row in (0..crowd.len()).step_by(BATCH) {
            let ids = crowd.ids()[row..crowd.len().min(row + BATCH)].to_vec();
            self.equip(crowd, &ids, self.numbers.start + row as u64)?;
        }
        if self.scene == Scene::City { self.mount_riders(crowd) } else { Ok(()) }
    }

    fn command(&self, crowd: &mut Crowd, roster: &Roster, since: Option<f64>, now: f64) -> Result<()> {
        self.turns.iter().try_for_each(|turns| turns.give(self, crowd, roster, since, now))
    }

    fn describe(&self, since: Option<f64>, now: f64) -> Vec<String> {
        self.turns.iter().filter_map(|turns| turns.describe(self, since, now)).collect()
    }

    fn has_offsets(&self) -> bool {
        matches!(self.scene, Scene::Offset | Scene::City)
    }
}
