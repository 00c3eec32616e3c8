//! The crowd: ids, commands, the step, and reading, hashing and saving its state.

mod agent;
mod anchors;
mod approach;
mod attach;
mod blend;
mod blend_space;
#[cfg(feature = "cli")]
mod causes;
mod doors;
mod events;
mod families;
#[cfg(feature = "follow")]
mod footprint;
mod ground;
mod hash;
mod inertialization;
mod instances;
mod joints;
mod locomotion;
mod montage;
mod moves;
mod new_bank;
mod offset;
mod options;
mod phase_lock;
mod play;
mod predict;
mod reach;
mod read;
mod settings;
mod spawn;
mod step;
mod transition;
mod validate;
mod warp;
mod work;

use std::fmt;
use std::sync::Arc;

pub use agent::{Agent, Weighted};
pub use approach::Approach;
pub use attach::Attach;
pub use blend::Blend;
pub use blend_space::BlendSpace;
#[cfg(feature = "cli")]
pub(crate) use causes::LayerRole;
#[cfg(feature = "follow")]
pub(crate) use footprint::{FootTravel, Footprint};
pub use ground::Ground;
pub use inertialization::Inertialization;
pub use instances::Instance;
pub use locomotion::{FacingShortfall, Steer};
pub use montage::{Montage, MontageChange};
pub use moves::{Move, Teleport, Transform};
pub use offset::{Offset, OffsetMode};
pub use options::Options;
#[cfg(feature = "cli")]
pub(crate) use options::callers_pool_runs;
#[cfg(feature = "lab")]
pub(crate) use options::start_pool;
pub use play::Play;
pub use reach::Reach;
pub use settings::{Apply, Extraction, Movement, Settings};
pub use spawn::Spawn;
pub use step::{Chunk, Step};
pub(crate) use validate::validate;
pub use warp::Warp;

use self::events::EventBuffer;
use self::families::Families;
use self::options::Threads;
use crate::bank::{Bank, ClipId, ClipView};
use crate::error::{Error, ErrorKind, Result};
use crate::feature::{Block, FeatureTables, Store, Timer};
pub use crate::figure::Space;
use crate::locomotion::Gaits;
use crate::simd::{Backend, Detected};
use crate::store::{AgentId, BLOCK, Slots};
use crate::world::World;

/// Agents that play the clips of one [`Bank`], and are moved by them.
///
/// ```
/// use rootstep::{Bank, Crowd, Play, Spawn};
///
/// let bank = Bank::builtin();
/// let (walk, run) = (bank.find("walk")?, bank.find("run")?);
/// let mut crowd = Crowd::new(bank);
/// let ids = crowd.spawn((0..1000).map(|i| Spawn::new(walk).position([f64::from(i), 0.0, 0.0])))?.to_vec();
/// crowd.play(&ids[..500], &[Play::new(run).fade(0.25)])?;
/// crowd.step(1.0)?;
/// let [_, _, z] = crowd.positions();
/// assert!(z[0] > z[999] && z[999] > 1.0);
/// # Ok::<(), rootstep::Error>(())
/// ```
///
/// # Commands
///
/// A command takes a slice of agents and a slice of arguments: one for all of them, or one each. It checks everything
/// first, so after an error nothing has changed. It takes effect at once, but publishes no delta or event, and poses
/// show it after the next step. A step of zero seconds will do.
///
/// # Rows
///
/// Columns such as [`Crowd::positions`] have a row for each agent, and [`Crowd::ids`] says whose. Spawning adds rows at
/// the end. Despawning, sorting and restoring move them.
pub struct Crowd {
    pub(crate) bank: Bank,
    pub(crate) store: Store,
    pub(crate) timer: Option<Arc<dyn Timer>>,
    pub(crate) world: World,
    gaits: Option<Arc<Gaits>>,
    options: Options,
    backend: Detected,
    threads: Threads,
    pub(crate) slots: Slots,
    families: Families,
    events: EventBuffer,
}

impl Crowd {
    /// An empty crowd with the default [`Options`], in the default [`World`].
    pub fn new(bank: Bank) -> Self {
        Self {
            slots: Slots::seeded(bank.checksum()),
            bank,
            store: Store::new(true, true),
            timer: None,
            world: World::new(),
            gaits: None,
            options: Options::new(),
            backend: Detected::widest(),
            threads: Threads::Callers,
            families: Families::default(),
            events: EventBuffer::default(),
        }
    }

    /// The clips that its agents play.
    pub fn bank(&self) -> &Bank {
        &self.bank
    }

    /// The world that its agents move through.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Changes the world, with which of its walls are off. Agents that are under the new terrain are lifted onto it.
    pub fn set_world(&mut self, world: World) {
        self.world = world;
        self.lift_onto_terrain(0..self.len());
        // Without the memory for falls now, the step that needs it asks again.
        _ = self.reserve_for_step(0);
        self.place_followers();
    }

    /// The back end in use, which is never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.backend.backend()
    }

    /// How many agents there are.
    pub fn len(&self) -> usize {
        self.store.len()
    }

    /// Whether there are no agents.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes that the crowd holds, reserved room included and the bank and world not.
    pub fn memory(&self) -> usize {
        self.store.memory() + self.slots.memory() + self.families.memory() + self.events.memory()
    }

    /// An agent's row in the columns.
    #[inline]
    pub fn row(&self, id: AgentId) -> Result<usize> {
        self.slots.row(id, &self.store).ok_or_else(|| unknown(id))
    }

    /// The clip that a row's clock runs over.
    pub(crate) fn lead(&self, row: usize) -> ClipView<'_> {
        self.bank.view(ClipId(self.store.columns.clip[row]))
    }

    /// Checks a command for every agent.
    fn check_each<C>(&self, ids: &[AgentId], commands: &[C], check: impl Fn(usize, &C) -> Result<()>) -> Result<()> {
        if commands.len() != 1 && commands.len() != ids.len() {
            let message = format!("{} arguments were given for {} agents", commands.len(), ids.len());
            return Err(Error::argument(message).with_help("give one for all of them, or one for each"));
        }
        for (&id, command) in paired(ids, commands) {
            let row = self.row(id)?;
            check(row, command).map_err(|error| error.at(format_args!("agent {}", self.store.columns.number[row])))?;
        }
        Ok(())
    }

    /// Makes room for the rows that a checked command will add, and for those that steps may add after it.
    fn reserve_each<C>(
        &mut self,
        ids: &[AgentId],
        commands: &[C],
        reserve: impl Fn(&mut FeatureTables, usize, &C) -> Result<()>,
    ) -> Result<()> {
        let mut pairs = paired(ids, commands).map(|(&id, command)| (self.slots.checked_row(id), command)).peekable();
        while let Some((row, command)) = pairs.next() {
            let (tables, index) = self.store.features_of_mut(row);
            reserve(tables, index, command)?;
            if pairs.peek().is_none_or(|(next, _)| next / BLOCK != row / BLOCK) {
                tables.reserve_for_step(&self.world)?;
            }
        }
        Ok(())
    }

    /// Carries out a command that has been checked and has its room, giving `apply` each agent's block and index.
    fn apply_each<C>(
        &mut self,
        ids: &[AgentId],
        commands: &[C],
        mut apply: impl FnMut(&Bank, &mut Block<'_>, usize, &C),
    ) {
        let mut pairs = paired(ids, commands).map(|(&id, command)| (self.slots.checked_row(id), command)).peekable();
        while let Some(&(first, _)) = pairs.peek() {
            let mut block = self.store.block(first / BLOCK);
            while let Some((row, command)) = pairs.next_if(|(row, _)| row / BLOCK == first / BLOCK) {
                apply(&self.bank, &mut block, row % BLOCK, command);
            }
        }
    }

    /// Makes room for the rows that a step may add, in the blocks from row `first` on.
    fn reserve_for_step(&mut self, first: usize) -> Result<()> {
        self.store.features.iter_mut().skip(first / BLOCK).try_for_each(|tables| tables.reserve_for_step(&self.world))
    }

    /// Makes agents that have come from a snapshot ready to step. With `replace`, they have replaced all the others.
    pub(crate) fn take_in(&mut self, replace: bool) {
        if replace {
            self.events.clear();
        }
        if self.gaits.is_none() && self.store.features.iter().any(|tables| tables.steer.used().is_some()) {
            // With no gaits to be had, steered agents play on as they are.
            _ = self.gaits();
        }
        self.families.make_room(&self.store);
        self.families.refresh(&mut self.store, &self.slots);
    }
}

/// Each agent with its own command, or with the only one.
fn paired<'a, C>(ids: &'a [AgentId], commands: &'a [C]) -> impl Iterator<Item = (&'a AgentId, &'a C)> + Clone {
    ids.iter().zip(commands.iter().cycle())
}

#[cold]
fn unknown(id: AgentId) -> Error {
    Error::new(ErrorKind::UnknownAgent, format!("no agent has the id {id:?}"))
        .with_help("it is of another crowd, has been despawned, or was spawned after the snapshot that was restored")
}

impl fmt::Debug for Crowd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Crowd({} agents on {}, {:?})", self.len(), self.backend(), self.bank)
    }
}
