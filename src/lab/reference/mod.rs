//! The engine's behaviour again, in plain `f64`, one agent at a time and with none of the kernels' maths.
//!
//! Thresholds let long runs part, so the two are compared one step at a time, from the crowd's own state.
//!
//! ```
//! use rootstep::lab::reference::Reference;
//! use rootstep::{Bank, Crowd, Spawn};
//!
//! let mut crowd = Crowd::new(Bank::builtin());
//! crowd.spawn([Spawn::new(crowd.bank().find("walk_arc_left")?)])?;
//! let (reference, mut tally) = (Reference::of(&crowd), Default::default());
//! let before = reference.read(&crowd);
//! crowd.step(7.5)?;
//! assert_eq!(reference.check_step(&before, 7.5, &crowd, &mut tally), Ok(()));
//! # Ok::<(), rootstep::Error>(())
//! ```

mod barriers;
mod blend;
mod clip;
mod command;
mod compare;
mod events;
mod family;
mod fields;
mod ground;
pub(super) mod joints;
mod montage;
mod motion;
mod offset;
mod read;
mod rounding;
mod state;
mod step;
mod walls;
mod warp;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::ops::Range;

use self::clip::Clip;
use self::ground::Ground;
use self::rounding::Jitter;
use self::state::Agent;
use self::step::Walk;
use self::walls::Wall;
use crate::{AgentId, Crowd, Transform, World};

/// The clips and the world that a crowd is checked in.
pub struct Reference {
    clips: Vec<Clip>,
    gravity: f64,
    ground: Option<Ground>,
    walls: Vec<Wall>,
    pens: Vec<Range<usize>>,
}

/// Some agents as they were before a step or a command.
pub struct State(Vec<Agent>);

/// What a command is to do to one agent.
#[derive(Clone, Copy, Debug)]
pub enum Effect {
    /// [`Crowd::move_by`].
    Move {
        /// Metres.
        by: [f64; 3],
        /// Radians.
        turn: f64,
    },
    /// [`Crowd::seek`].
    Seek(f64),
    /// [`Crowd::advance`].
    Advance(f64),
    /// [`Crowd::write_back`].
    WriteBack(Transform),
    /// [`Crowd::montage`].
    Montage,
    /// [`Crowd::stop_montage`].
    StopMontage(f64),
    /// [`Crowd::set_montage`].
    SetMontage {
        /// The new rate.
        rate: Option<f64>,
        /// The time to go to.
        clip_time: Option<f64>,
    },
    /// [`Crowd::set_ground`], with a plane's point and slope.
    Ground(Option<([f64; 3], [f64; 2])>),
    /// [`Crowd::attach`] with a fade, which moves no one.
    EaseIn,
    /// [`Crowd::set_bank`], where none of its clips is a still pose in either bank.
    KeepPhases,
    /// Anything that leaves its transform as it is.
    Stay,
    /// A transition, which leaves its pose as it is too.
    Smooth,
}

/// A field of an agent that does not have the value that it should.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// The agent's stable number.
    pub agent: u64,
    /// The field's name.
    pub field: String,
    /// The right value.
    pub expected: String,
    /// The crowd's.
    pub actual: String,
}

impl Mismatch {
    pub(super) fn new(agent: u64, field: impl Display, expected: impl Display, actual: impl Display) -> Self {
        Self { agent, field: field.to_string(), expected: expected.to_string(), actual: actual.to_string() }
    }
}

/// What has been compared so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Agents' steps and commands that were held to the reference.
    pub compared: u64,
    /// Those of them that met a threshold, or something else that magnifies rounding.
    pub borderline: u64,
    /// How many agents' steps used each feature.
    pub features: BTreeMap<&'static str, u64>,
}

impl Tally {
    fn count(&mut self, agents: usize, borderline: bool) {
        self.compared += agents as u64;
        self.borderline += u64::from(borderline);
    }
}

impl Reference {
    /// For a crowd whose bank was made of `clips`. The bank's own tables are then checked too.
    pub fn new(clips: &[crate::Clip], world: &World) -> Self {
        let walls = Wall::all_of(world);
        Self {
            clips: clips.iter().map(Clip::new).collect(),
            gravity: world.gravity(),
            ground: read::grid(world).map(|(origin, cell, heights)| Ground { origin, cell, heights }),
            pens: barriers::pens(&walls),
            walls,
        }
    }

    /// For a crowd whose clips are known only through its bank.
    pub fn of(crowd: &Crowd) -> Self {
        let clips: Vec<_> = crowd.bank().clips().map(|view| view.to_clip()).collect();
        Self::new(&clips, crowd.world())
    }

    /// Follows [`Crowd::set_bank`].
    pub fn set_clips(&mut self, clips: &[crate::Clip]) {
        self.clips = clips.iter().map(Clip::new).collect();
    }

    /// Follows [`Crowd::switch_walls`].
    pub fn switch_wall(&mut self, wall: usize, on: bool) {
        self.walls[wall].is_on = on;
    }

    /// Every agent, for [`Reference::check_step`]. Their stable numbers must differ.
    pub fn read(&self, crowd: &Crowd) -> State {
        State((0..crowd.len()).map(|row| read::agent(crowd, row)).collect())
    }

    /// Some agents, for [`Reference::check_command`].
    pub fn read_some(&self, crowd: &Crowd, ids: &[AgentId]) -> State {
        State(ids.iter().filter_map(|&id| crowd.row(id).ok()).map(|row| read::agent(crowd, row)).collect())
    }

    /// Checks that a step of `dt` seconds from `before` gives `crowd`, with its outputs and events.
    ///
    /// A family with an agent under locomotion is only checked against the walls.
    pub fn check_step(&self, before: &State, dt: f64, crowd: &Crowd, tally: &mut Tally) -> Result<(), Mismatch> {
        let after = self.read(crowd).0;
        let after: HashMap<_, _> = after.iter().map(|agent| (agent.number, agent)).collect();
        let before = family::find_anchors(&before.0, &after);
        for family in family::families(&before) {
            let find = |agent: &&Agent| {
                after.get(&agent.number).copied().ok_or_else(|| Mismatch::new(agent.number, "exists", true, false))
            };
            let actual = family.iter().map(find).collect::<Result<Vec<_>, _>>()?;
            for feature in family.iter().flat_map(|agent| agent.features()) {
                *tally.features.entry(feature).or_default() += 1;
            }
            if family.len() > 1 {
                self.judge(&family, |_| {
                    let mut placed: Vec<_> = family.iter().map(|&agent| agent.clone()).collect();
                    family::place(&mut placed);
                    placed
                })?;
            }
            if family[0].moves_itself() {
                self.check_barriers(family[0], actual[0], dt)?;
            }
            if !family.iter().any(|agent| agent.steered) {
                tally.count(family.len(), self.judge(&actual, |jitter| self.step_family(&family, dt, jitter))?);
            }
        }
        Ok(())
    }

    /// Checks that a command with these effects, one for each agent, takes `before` to `after`.
    pub fn check_command(
        &self,
        before: &State,
        effects: &[Effect],
        after: &State,
        tally: &mut Tally,
    ) -> Result<(), Mismatch> {
        let bare = |agent: &Agent| Agent { delta: None, pose: None, events: None, ..agent.clone() };
        for ((old, &effect), new) in before.0.iter().zip(effects).zip(&after.0) {
            let (old, mut new) = (bare(old), bare(new));
            match effect {
                Effect::Smooth => new.pose = Some(Walk::new(self, &mut new.clone(), &mut { Jitter::NONE }).pose()),
                // Its driver may have moved in the same command. The next step checks where followers are.
                _ if old.link.is_some() => (new.position, new.heading) = (old.position, old.heading),
                Effect::Move { .. } | Effect::Advance(_) => self.check_barriers(&old, &new, 0.0)?,
                _ => {}
            }
            let expect = |jitter: &mut Jitter| {
                let mut agent = old.clone();
                Walk::new(self, &mut agent, jitter).obey(effect, &new);
                vec![agent]
            };
            tally.count(1, self.judge(&[&new], expect)?);
        }
        Ok(())
    }

    /// The first field, in the order of agents' numbers, that is not exactly the same in two crowds.
    pub(super) fn difference(&self, expected: &Crowd, actual: &Crowd) -> Option<Mismatch> {
        let [mut expected, actual] = [expected, actual].map(|crowd| self.read(crowd).0);
        let actual: HashMap<_, _> = actual.iter().map(|agent| (agent.number, agent)).collect();
        expected.sort_by_key(|agent| agent.number);
        expected.iter().find_map(|agent| {
            let Some(other) = actual.get(&agent.number) else {
                return Some(Mismatch::new(agent.number, "exists", true, false));
            };
            let all = compare::paired(&self.fields(agent, other), &self.fields(other, agent));
            let (field, value) = all.into_iter().find(|(field, value)| field.value != *value)?;
            Some(Mismatch::new(agent.number, field.name, field.value, value))
        })
    }
}
