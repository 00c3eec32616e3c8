//! The engine's behaviour again, in plain `f64`, one agent at a time and with none of the kernels' maths.
//!
//! Thresholds let long runs part, so the two are compared one step at a time, from the crowd's own state.
//!
//! ```
//! use rootstep::lab::reference::{Reference, State};
//! use rootstep::{Bank, Crowd, Spawn};
//!
//! let mut crowd = Crowd::new(Bank::builtin());
//! crowd.spawn([Spawn::new(crowd.bank().find("walk_arc_left")?)])?;
//! let (reference, mut state) = (Reference::of(&crowd), State::default());
//! reference.step(&mut crowd, 7.5, &mut state)?;
//! assert_eq!(reference.check_step(&state, &crowd, &mut Default::default()), Ok(()));
//! # Ok::<(), rootstep::Error>(())
//! ```

mod barriers;
mod blend;
mod clip;
mod command;
mod compare;
mod comparison;
mod events;
mod family;
mod fields;
#[cfg(feature = "cli")]
mod frame_rate;
mod ground;
#[cfg(feature = "cli")]
pub(super) mod joints;
mod montage;
mod motion;
mod offset;
mod parts;
mod read;
mod rounding;
mod state;
mod step;
mod tally;
mod walls;
mod warp;

use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use self::clip::Clip;
pub use self::comparison::Comparison;
#[cfg(feature = "cli")]
pub(super) use self::frame_rate::Promises;
use self::ground::Ground;
use self::parts::Parts;
use self::read::Reader;
use self::rounding::Rounding;
use self::state::Agent;
use self::step::Walk;
pub use self::tally::Tally;
use self::walls::Walls;
use crate::{AgentId, Crowd, Result, Transform, World};

/// The clips and the world that a crowd is checked in. Cloning one is cheap.
#[derive(Clone)]
pub struct Reference {
    clips: Arc<[Clip]>,
    gravity: f64,
    ground: Option<Arc<Ground>>,
    walls: Arc<Walls>,
    pens: Arc<[Range<usize>]>,
}

/// Some agents as they were before a step or a command, and how they got on in the step.
#[derive(Default)]
pub struct State {
    agents: Vec<Agent>,
    dt: f64,
    parts: Parts,
}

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
#[non_exhaustive]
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

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "agent {}: {} is {}, but should be {}", self.agent, self.field, self.actual, self.expected)
    }
}

/// The first `count` items of a list that only grows, so that its room is used again.
fn first_of<T: Default>(room: &mut Vec<T>, count: usize) -> &mut [T] {
    if room.len() < count {
        room.resize_with(count, T::default);
    }
    &mut room[..count]
}

impl Reference {
    /// For a crowd whose bank was made of `clips`. The bank's own tables are then checked too.
    pub fn new(clips: &[crate::Clip], world: &World) -> Self {
        let walls = Walls::new(world);
        Self {
            clips: clips.iter().map(Clip::new).collect(),
            gravity: world.gravity(),
            ground: Ground::of(world).map(Arc::new),
            pens: barriers::pens(&walls.all).into(),
            walls: Arc::new(walls),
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
        Arc::make_mut(&mut self.walls).all[wall].is_on = on;
    }

    /// Some agents, for [`Reference::check_command`].
    pub fn read_some(&self, crowd: &Crowd, ids: &[AgentId]) -> State {
        let rows = ids.iter().filter_map(|&id| crowd.row(id).ok());
        let mut state = State::default();
        state.agents.resize_with(rows.clone().count(), Agent::default);
        let reader = Reader::new(crowd);
        state.agents.iter_mut().zip(rows).for_each(|(agent, row)| reader.state(agent, row));
        state
    }

    /// Steps a crowd, and leaves what [`Reference::check_step`] needs in `state`.
    pub fn step(&self, crowd: &mut Crowd, dt: f64, state: &mut State) -> Result<()> {
        state.agents.resize_with(crowd.len(), Agent::default);
        let reader = Reader::new(crowd);
        state.agents.iter_mut().enumerate().for_each(|(row, agent)| reader.state(agent, row));
        state.dt = crate::range::flushed(dt);
        self.watch(crowd, dt, &mut state.parts)?;
        family::find_anchors(&mut state.agents, |row| read::transform(crowd, row));
        Ok(())
    }

    /// Checks that the step that gave `state` should give `crowd`, with its outputs and events.
    pub fn check_step(&self, state: &State, crowd: &Crowd, tally: &mut Tally) -> Result<(), Mismatch> {
        let reader = Reader::new(crowd);
        let mut followers = family::followers(&state.agents).into_iter().peekable();
        let (mut before, mut actual, mut expected) = (Vec::new(), Vec::new(), Vec::new());
        for owner in (0..state.agents.len()).filter(|&row| state.agents[row].link.is_none()) {
            before.clear();
            let own = std::iter::from_fn(|| followers.next_if(|&(of, _)| of == owner)).map(|(_, row)| row);
            for (index, row) in [owner].into_iter().chain(own).enumerate() {
                before.push(&state.agents[row]);
                reader.state_and_outputs(&mut first_of(&mut actual, index + 1)[index], row);
                tally.count_features(&state.agents[row]);
            }
            tally.count(before.len(), self.check_family(state, &before, &actual[..before.len()], &mut expected)?);
        }
        Ok(())
    }

    /// Says whether its step was borderline.
    fn check_family(
        &self,
        state: &State,
        before: &[&Agent],
        actual: &[Agent],
        room: &mut Vec<Agent>,
    ) -> Result<bool, Mismatch> {
        if before.len() > 1 {
            let found: Vec<_> = before.iter().map(|&agent| agent.clone()).collect();
            self.judge(before, &found, room, |placed, _| family::place(placed))?;
        }
        if before[0].moves_itself() {
            self.check_barriers(before[0], &actual[0], state.dt)?;
        }
        let mut is_borderline = false;
        for progress in before.iter().filter_map(|agent| state.parts.of(agent)) {
            progress.mismatch.clone().map_or(Ok(()), Err)?;
            is_borderline |= progress.is_borderline;
        }
        let step = (state.dt, &state.parts, actual[0].pose.is_some());
        is_borderline |= self.judge(before, actual, room, |family, rounding| {
            for (agent, like) in family.iter_mut().zip(actual) {
                agent.events = like.events.as_ref().map(|_| Vec::new());
            }
            self.step_family(family, before, step, rounding);
        })?;
        Ok(is_borderline)
    }

    /// Checks that a command with these effects, one for each agent, takes `before` to `after`.
    pub fn check_command(
        &self,
        before: &State,
        effects: &[Effect],
        mut after: State,
        tally: &mut Tally,
    ) -> Result<(), Mismatch> {
        let mut expected = Vec::new();
        for ((old, &effect), new) in before.agents.iter().zip(effects).zip(&mut after.agents) {
            match effect {
                Effect::Smooth => new.pose = Some(Walk::new(self, new, &mut Rounding::exact()).pose()),
                // Its driver may have moved in the same command. The next step checks where followers are.
                _ if old.link.is_some() => (new.position, new.heading) = (old.position, old.heading),
                Effect::Move { .. } | Effect::Advance(_) => self.check_barriers(old, new, 0.0)?,
                _ => {}
            }
            let is_borderline =
                self.judge(&[old], std::slice::from_ref(new), &mut expected, |expected, rounding| {
                    Walk::new(self, &mut expected[0], rounding).obey(effect, new);
                })?;
            tally.count(1, is_borderline);
        }
        Ok(())
    }

    /// The first field, in the order of agents' numbers, that is not exactly the same in two crowds.
    #[cfg(feature = "cli")]
    pub(super) fn difference(&self, expected: &Crowd, actual: &Crowd) -> Option<Mismatch> {
        let read = |reader: &Reader<'_>, row: usize| {
            let mut agent = Agent::default();
            reader.state_and_outputs(&mut agent, row);
            agent
        };
        let rows = |crowd: &Crowd| std::collections::BTreeMap::from_iter(crowd.numbers().iter().copied().zip(0..));
        let others = rows(actual);
        let readers = [expected, actual].map(Reader::new);
        rows(expected).into_iter().find_map(|(number, row)| {
            let Some(&other) = others.get(&number) else { return Some(Mismatch::new(number, "exists", true, false)) };
            let compared =
                self.compare(&read(&readers[0], row), &read(&readers[1], other), fields::Strictness::Exact, &mut 0);
            compared.err().map(|difference| difference.of(number))
        })
    }
}
