//! The commands that keep a scene's load up: each agent gets one in every period.

use std::f64::consts::PI;
use std::ops::Range;

use super::Scene;
use super::run::SceneRun;
use super::schedule::{CommandSchedule, TICKS_PER_SECOND};
use crate::bank::{self, Bank, ClipId};
use crate::crowd::{Agent, Crowd, Montage, Move, Play, Warp};
use crate::error::Result;
use crate::scenario::clock::GRACE;
use crate::scenario::random::{Purpose, Random};
use crate::scenario::roster::Roster;

const FADE_SECONDS: f64 = 0.5;
const MONTAGE_SECONDS: f64 = 0.8;
const DODGE_SECONDS: f64 = 0.8;
const DODGE_METRES: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Fade,
    Montage,
    Push,
    Turn,
    Steer,
    /// To the left, or to the right.
    Dodge([ClipId; 2]),
}

#[derive(Debug)]
pub(super) struct Turns {
    kind: Kind,
    random: Random,
    schedule: CommandSchedule,
    /// How long a command's effect lasts, if it ends.
    lasts: Option<f64>,
}

impl Turns {
    pub(super) fn of(scene: Scene, random: Random, bank: &Bank) -> Result<Vec<Self>> {
        let turns = |series, kind, period: f64, lasts| {
            let random = random.on(series);
            Self {
                kind,
                random,
                schedule: CommandSchedule::new(random, (period * TICKS_PER_SECOND).round() as u64),
                lasts,
            }
        };
        Ok(match scene {
            Scene::Plain | Scene::Move | Scene::Blend | Scene::Terrain | Scene::Controller => vec![],
            Scene::Montages => vec![turns(1, Kind::Montage, 10.0 * MONTAGE_SECONDS, Some(MONTAGE_SECONDS))],
            Scene::Fading => vec![turns(1, Kind::Fade, 10.0 * FADE_SECONDS, Some(FADE_SECONDS))],
            Scene::Offset => vec![turns(1, Kind::Push, 4.0, None)],
            Scene::Walls => vec![turns(1, Kind::Turn, 8.0, None)],
            Scene::Locomotion => vec![turns(1, Kind::Steer, 8.0, None)],
            Scene::City => {
                let dodges = Kind::Dodge([bank.find("dodge_left")?, bank.find("dodge_right")?]);
                // A nineteenth of those who are not riders is a twentieth of all.
                vec![turns(1, Kind::Steer, 8.0, None), turns(2, dodges, 19.0 * DODGE_SECONDS, Some(DODGE_SECONDS))]
            }
        })
    }

    /// The ticks after `since`, up to `now`, whose commands still have an effect.
    fn ticks(&self, since: Option<f64>, now: f64) -> Range<i64> {
        let next_tick = |time: f64| (((time + GRACE) * TICKS_PER_SECOND).floor() as i64).saturating_add(1);
        let lasting = self.lasts.map(|lasts| next_tick(now - lasts));
        let first = since.map(next_tick).max(lasting).unwrap_or(0);
        self.schedule.latest(&(first..next_tick(now)))
    }

    /// The numbers of the agents that get a command at a tick.
    fn due(&self, run: &SceneRun, tick: i64) -> impl Iterator<Item = u64> {
        let due = self.schedule.due(tick, run.numbers.clone());
        due.filter(|&number| run.scene != Scene::City || run.rider_and_driver(number)[0] != number)
    }

    /// What [`Turns::give`] would give, in words, if anything.
    pub(super) fn describe(&self, run: &SceneRun, since: Option<f64>, now: f64) -> Option<String> {
        let command = match self.kind {
            Kind::Fade => "play",
            Kind::Montage => "montage",
            Kind::Push | Kind::Turn => "move",
            Kind::Steer => "steer",
            Kind::Dodge(_) => "montage and warp",
        };
        let count = self.ticks(since, now).flat_map(|tick| self.due(run, tick)).count();
        (count > 0).then(|| format!("{command} × {count}"))
    }

    /// Gives the commands of the ticks after `since`, up to `now`.
    ///
    /// One that is given late is shortened to end on time. So are those from before the start, which put the scene
    /// under its full load from the first frame.
    pub(super) fn give(
        &self,
        run: &SceneRun,
        crowd: &mut Crowd,
        roster: &Roster,
        since: Option<f64>,
        now: f64,
    ) -> Result<()> {
        for tick in self.ticks(since, now) {
            let late = (now - tick as f64 / TICKS_PER_SECOND).max(0.0);
            let (numbers, ids): (Vec<_>, Vec<_>) =
                self.due(run, tick).filter_map(|number| Some((number, roster.find(crowd, number)?))).unzip();
            if ids.is_empty() {
                continue;
            }
            let random = self.random.on(tick as u64);
            match self.kind {
                Kind::Fade => crowd.play(&ids, &each(&numbers, |number| fade(run, random, number, late)))?,
                Kind::Montage => crowd.montage(&ids, &each(&numbers, |number| montage(run, random, number, late)))?,
                Kind::Push => crowd.move_by(&ids, &each(&numbers, |number| push(random, number)))?,
                Kind::Turn => crowd.move_by(&ids, &each(&numbers, |number| turn(random, number)))?,
                Kind::Steer => crowd.steer(&ids, &each(&numbers, |number| run.wanted(random, number)))?,
                Kind::Dodge(clips) => {
                    let dodges = ids.iter().map(|&id| Ok(dodge(clips, random, crowd.agent(id)?, late)));
                    let (montages, warps): (Vec<_>, Vec<_>) = dodges.collect::<Result<_>>()?;
                    crowd.montage(&ids, &montages)?;
                    crowd.warp(&ids, &warps)?;
                }
            }
        }
        Ok(())
    }
}

fn each<T>(numbers: &[u64], command: impl Fn(u64) -> T) -> Vec<T> {
    numbers.iter().copied().map(command).collect()
}

fn fade(run: &SceneRun, random: Random, number: u64, late: f64) -> Play {
    let (clip, duration) = random.pick(number, Purpose::Clip, &run.clips);
    Play::new(clip)
        .clip_time(random.between(number, Purpose::ClipTime, [0.0, duration]))
        .fade((FADE_SECONDS - late).max(0.0))
}

/// One of the scene's clips, at a rate that ends it somewhere in the last tick of its time.
fn montage(run: &SceneRun, random: Random, number: u64, late: f64) -> Montage {
    let (clip, duration) = random.pick(number, Purpose::Clip, &run.clips);
    let early = random.between(number, Purpose::Rate, [0.0, 1.0 / TICKS_PER_SECOND]);
    let seconds = (MONTAGE_SECONDS - late - early).max(0.001);
    Montage::new(clip).rate((duration / seconds).clamp(0.001, 1000.0)).fade_in(seconds / 8.0).fade_out(seconds / 8.0)
}

fn push(random: Random, number: u64) -> Move {
    let [x, z, turn] =
        [Purpose::X, Purpose::Z, Purpose::Heading].map(|purpose| random.between(number, purpose, [-0.3, 0.3]));
    Move::new().by([x, 0.0, z]).turn(turn)
}

fn turn(random: Random, number: u64) -> Move {
    Move::new().turn(random.between(number, Purpose::Heading, [-PI, PI]))
}

/// A sideways dodge that is to end a little off its authored mark.
fn dodge(clips: [ClipId; 2], random: Random, agent: Agent<'_>, late: f64) -> (Montage, Warp) {
    let left = (1.0 - late / DODGE_SECONDS).max(0.01);
    let (clip, side) = random.pick(agent.number(), Purpose::Clip, &[(clips[0], 1.0), (clips[1], -1.0)]);
    let off = |purpose| random.between(agent.number(), purpose, [-0.5, 0.5]) * left;
    let ([x, y, z], heading) = (agent.position(), agent.heading().radians());
    let [dx, dz] = bank::turn([side * DODGE_METRES * left + off(Purpose::X), off(Purpose::Z)], heading);
    let montage = Montage::new(clip).rate(1.0 / left).fade_in(0.1 * left).fade_out(0.1 * left);
    (montage, Warp::new().position([x + dx, y, z + dz]).heading(heading + off(Purpose::Heading)))
}
