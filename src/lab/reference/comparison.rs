//! The reference, as a host's harness uses it.

use std::fmt;

use super::state::Agent;
use super::{Mismatch, Reference, State, Tally};
use crate::{Crowd, Result, World};

/// Steps a crowd, and compares each agent's step with a plain `f64` model of the engine.
///
/// Every step is compared from the crowd's own state, so commands may be given in between. Locomotion's decisions are
/// taken as given, and the motion that follows is compared.
///
/// ```
/// use rootstep::{Comparison, Options, Scenario, Scene};
///
/// let mut simulation = Scenario::scene(Scene::City).agents(50).start(Options::new())?;
/// let mut comparison = Comparison::new();
/// for _ in 0..10 {
///     assert_eq!(simulation.step_with(|crowd, dt| comparison.step(crowd, dt))?, None);
/// }
/// assert_eq!(comparison.compared(), 500);
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Default)]
pub struct Comparison {
    model: Option<Model>,
    state: State,
    tally: Tally,
}

/// A reference, with the bank's checksum and the world that it was made for.
struct Model {
    reference: Reference,
    checksum: u64,
    world: World,
}

impl Model {
    /// Worlds share what they have not changed, and this one keeps its share alive, so addresses tell.
    fn fits(&self, crowd: &Crowd) -> bool {
        let parts = |world: &World| {
            let terrain = world.field().map(std::ptr::from_ref);
            (world.gravity(), terrain, world.walls().as_ptr(), world.wall_heights().as_ptr(), world.walls_off())
        };
        self.checksum == crowd.bank().checksum() && parts(&self.world) == parts(crowd.world())
    }
}

impl Comparison {
    /// One that has compared nothing yet. It takes the bank and the world from the crowd, at each step.
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`Crowd::step`], with the same result to the bit. Gives the first field that is not what it should be, if any.
    ///
    /// # Errors
    /// If `dt` is refused, or there is no memory for a copy of the agents. The crowd is then as it was.
    pub fn step(&mut self, crowd: &mut Crowd, dt: f64) -> Result<Option<Mismatch>> {
        let more = crowd.len().saturating_sub(self.state.agents.capacity());
        crate::memory::ensure(more.saturating_mul(4 * size_of::<Agent>()), format_args!("comparing {more} agents"))?;
        self.model.take_if(|model| !model.fits(crowd));
        let Model { reference, .. } = self.model.get_or_insert_with(|| Model {
            reference: Reference::of(crowd),
            checksum: crowd.bank().checksum(),
            world: crowd.world().clone(),
        });
        reference.step(crowd, dt, &mut self.state)?;
        Ok(reference.check_step(&self.state, crowd, &mut self.tally).err())
    }

    /// How many agents' steps have matched.
    pub fn compared(&self) -> u64 {
        self.tally.compared
    }

    /// How many of those matched only on the far side of a threshold, or with an error that the step magnifies.
    pub fn borderline(&self) -> u64 {
        self.tally.borderline
    }
}

impl fmt::Debug for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Comparison({} compared, {} borderline)", self.compared(), self.borderline())
    }
}
