//! Operations that are judged against one another, set up for both `bench --pairs` and the criterion benches.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::{Estimate, TURN, figures, rounds};
use crate::bank::Bank;
use crate::clip::{BakedKey, Clip, Playback};
use crate::crowd::{Crowd, Options, Settings, Space, Spawn};
use crate::error::Result;
use crate::scenario::{Scenario, Scene, Simulation};
use crate::store::AgentId;

/// Frames that a scene runs before it is timed.
const SETTLING: u64 = 30;

/// A question that is answered by timing things side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pair {
    /// A step with 16 clips, with 2,000, and with 2,000 after sorting by clip.
    Clips,
    /// A plain step, spawning into reserved room, and despawning.
    Spawn,
    /// A copy of a snapshot's bytes, taking the snapshot, and restoring it.
    Snapshot,
    /// A step among 10 walls, and among 10,000.
    Walls,
    /// A plain step on one thread, and on two.
    Threads,
    /// A plain step, giving everyone a new ground plane, and a step on those planes.
    Ground,
    /// A fifth of a second of the city: at 30 Hz, as one step, and as one coarse step.
    Coarse,
    /// A step of figures of 30 joints, posing them, and both again with their feet planted.
    Joints,
}

crate::spelling::spelled!(
    Pair,
    "a pair",
    Clips = "clips",
    Spawn = "spawn",
    Snapshot = "snapshot",
    Walls = "walls",
    Threads = "threads",
    Ground = "ground",
    Coarse = "coarse",
    Joints = "joints"
);

/// One of the operations that are compared.
pub struct Side {
    /// What it does.
    pub name: &'static str,
    /// Does it once, and gives the time that it took, less any preparation.
    pub run: Box<dyn FnMut() -> Result<Duration>>,
}

impl Pair {
    /// Every pair.
    pub const ALL: [Self; 8] = [
        Self::Clips,
        Self::Spawn,
        Self::Snapshot,
        Self::Walls,
        Self::Threads,
        Self::Ground,
        Self::Coarse,
        Self::Joints,
    ];

    /// The crowd sizes at which it says most.
    pub fn sizes(self) -> &'static [u64] {
        match self {
            Self::Clips | Self::Snapshot | Self::Walls | Self::Ground | Self::Coarse => &[100_000],
            Self::Spawn => &[1_000_000],
            Self::Joints => &[5000],
            Self::Threads => &[1000, 1_000_000],
        }
    }

    /// The scenes that it is tried on.
    pub fn scenes(self) -> &'static [Scene] {
        match self {
            Self::Clips | Self::Spawn | Self::Threads | Self::Ground | Self::Joints => &[Scene::Plain],
            Self::Coarse => &[Scene::City],
            Self::Snapshot => &[Scene::Plain, Scene::City],
            Self::Walls => &[Scene::Walls],
        }
    }

    /// Sets up its sides on one of its scenes. The first is what the others are judged against.
    pub fn sides(self, scene: Scene, agents: u64, seed: u64, options: Options) -> Result<Vec<Side>> {
        let start = |scenario: Scenario, options| {
            let mut simulation = scenario.agents(agents).seed(seed).frames(SETTLING).start(options)?;
            simulation.run()?;
            Ok(simulation)
        };
        let usual = || Scenario::scene(scene);
        Ok(match self {
            Self::Clips => {
                let playing = |clips| start(Scenario::from_bank(distinct_clips(clips)?), options);
                let mut sorted = playing(2000)?;
                sorted.crowd_mut().sort_by_clip()?;
                vec![
                    stepping("16 clips", playing(16)?),
                    stepping("2,000 clips", playing(2000)?),
                    stepping("2,000 clips, sorted", sorted),
                ]
            }
            Self::Spawn => spawning(start(usual(), options)?)?,
            Self::Snapshot => saving(start(usual(), options)?)?,
            Self::Walls => vec![
                stepping("10 walls", start(usual().walls(10), options)?),
                stepping("10,000 walls", start(usual().walls(10_000), options)?),
            ],
            Self::Threads => vec![
                stepping("one thread", start(usual(), options.threads(1))?),
                stepping("two threads", start(usual(), options.threads(2))?),
            ],
            Self::Ground => {
                let mut renewed = start(usual(), options)?;
                let columns = [0.1; 5].map(|value| vec![value; renewed.crowd().len()]);
                let renew = move |crowd: &mut Crowd| {
                    let [x, y, z, slope_x, slope_z] = &columns;
                    crowd.set_ground_planes([x, y, z], [slope_x, slope_z])
                };
                let mut standing = start(usual(), options)?;
                renew(standing.crowd_mut())?;
                vec![
                    stepping("a plain step", start(usual(), options)?),
                    side("new planes", move || timed(|| renew(renewed.crowd_mut()))),
                    stepping("a step on planes", standing),
                ]
            }
            Self::Joints => posing(|| start(Scenario::from_bank(figures::bank()?), options))?,
            Self::Coarse => {
                let mut fine = start(usual().dt(&[1.0 / 30.0]), options)?;
                vec![
                    side("six steps at 30 Hz", move || timed(|| (0..6).try_for_each(|_| fine.step()))),
                    stepping("one at 5 Hz", start(usual().dt(&[0.2]), options)?),
                    stepping("one at 5 Hz, coarse", start(usual().dt(&[0.2]), options.coarse(true))?),
                ]
            }
        })
    }
}

/// The nanoseconds that each side takes, timed in turns for about `time` in all.
pub fn race(sides: &mut [Side], time: Duration) -> Result<Vec<Estimate>> {
    rounds(sides.len(), time, |side| {
        let run = &mut sides[side].run;
        run()?;
        let (start, mut total, mut runs) = (Instant::now(), Duration::ZERO, 0);
        while runs == 0 || start.elapsed() < TURN {
            (total, runs) = (total + run()?, runs + 1);
        }
        Ok(total.as_nanos() as f64 / f64::from(runs))
    })
}

fn side(name: &'static str, run: impl FnMut() -> Result<Duration> + 'static) -> Side {
    Side { name, run: Box::new(run) }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    black_box(work()?);
    Ok(start.elapsed())
}

fn stepping(name: &'static str, mut simulation: Simulation) -> Side {
    side(name, move || timed(|| simulation.step()))
}

/// The built-in loops over and over, each time a little larger and slower, so that no two share a key.
fn distinct_clips(count: usize) -> Result<Bank> {
    let mut loops = crate::clip::builtin(false)?;
    loops.retain(|clip| clip.playback == Playback::Loop);
    let variant = |(index, clip): (usize, &Clip)| {
        let scale = 1.0 + index as f64 / 10_000.0;
        let grown = |key: &BakedKey| BakedKey {
            x: key.x * scale,
            z: key.z * scale,
            pose_position: key.pose_position.map(|metres| metres * scale),
            ..*key
        };
        let (name, keys) = (format!("{}_{index}", clip.name), clip.keys.iter().map(grown).collect());
        Clip { name, keys, duration: clip.duration * scale, ..clip.clone() }
    };
    Bank::new(&loops.iter().cycle().take(count).enumerate().map(variant).collect::<Vec<_>>())
}

fn spawning(simulation: Simulation) -> Result<Vec<Side>> {
    let model = simulation.crowd();
    let agents = model.agents().map(|agent| {
        let spawn = Spawn::new(agent.clip()).clip_time(agent.clip_time()).rate(agent.rate());
        spawn.position(agent.position()).heading(agent.heading().radians())
    });
    let agents: Rc<[Spawn]> = agents.collect();
    // Each side has a crowd of its own, since the order of despawning decides which ids are issued next.
    let cycle = |name, shuffled: bool, phase: usize| {
        let (agents, mut crowd) = (Rc::clone(&agents), Crowd::with_options(model.bank().clone(), model.options())?);
        crowd.reserve(agents.len())?;
        Ok(side(name, move || {
            let spawn = timed(|| crowd.spawn(agents.iter().copied()).map(<[AgentId]>::len))?;
            let mut ids = crowd.ids().to_vec();
            if shuffled {
                (1..ids.len()).for_each(|last| ids.swap(last, xxh3_64(&last.to_le_bytes()) as usize % (last + 1)));
            }
            Ok([spawn, timed(|| crowd.despawn(&ids))?][phase])
        }))
    };
    let sides: [Result<Side>; 3] =
        [cycle("spawn", false, 0), cycle("despawn", false, 1), cycle("despawn, shuffled", true, 1)];
    std::iter::once(Ok(stepping("a plain step", simulation))).chain(sides).collect()
}

fn saving(simulation: Simulation) -> Result<Vec<Side>> {
    let snapshot = simulation.crowd().snapshot()?;
    let bytes = snapshot.to_bytes();
    let mut copy = bytes.clone();
    let saver = Rc::new(RefCell::new((simulation, snapshot)));
    let restorer = Rc::clone(&saver);
    Ok(vec![
        side("a copy of its bytes", move || {
            timed(|| {
                black_box(&mut copy).copy_from_slice(black_box(&bytes));
                Ok(())
            })
        }),
        side("snapshot", move || {
            let (simulation, snapshot) = &mut *saver.borrow_mut();
            timed(|| simulation.crowd().snapshot_into(snapshot))
        }),
        side("restore", move || {
            let (simulation, snapshot) = &mut *restorer.borrow_mut();
            timed(|| simulation.crowd_mut().restore(snapshot))
        }),
    ])
}

/// Each side that poses moves its crowd on first, untimed, so that it reads other keys each time.
fn posing(start: impl Fn() -> Result<Simulation>) -> Result<Vec<Side>> {
    let planted = || {
        let mut simulation = start()?;
        let ids = simulation.crowd().ids().to_vec();
        simulation.crowd_mut().set(&ids, &[Settings::new().plant_feet(true)]).map(|()| simulation)
    };
    let reading = |name, mut simulation: Simulation, is_skinning: bool| {
        let count = simulation.crowd().len() * figures::JOINTS;
        let mut joints = crate::world::zeroed(count, "the joints")?;
        let mut matrices = crate::world::zeroed(count, "the skinning matrices")?;
        Ok::<_, crate::Error>(side(name, move || {
            simulation.step()?;
            let crowd = simulation.crowd();
            timed(|| match is_skinning {
                true => crowd.read_skinning(crowd.ids(), Space::Model, &mut matrices),
                false => crowd.read_joints(crowd.ids(), Space::Model, &mut joints),
            })
        }))
    };
    Ok(vec![
        reading("30 joints each", start()?, false)?,
        reading("skinning matrices", start()?, true)?,
        reading("joints, feet planted", planted()?, false)?,
        stepping("a step", start()?),
        stepping("a step, feet planted", planted()?),
    ])
}
