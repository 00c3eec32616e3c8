//! What agents move through: gravity, terrain and walls.

mod clearance;
mod filter;
mod lattice;
mod ledges;
#[cfg(feature = "cli")]
mod nearby;
mod profile;
mod slide;
mod switches;
mod terrain;
#[cfg(test)]
mod tests;
mod walls;

use std::sync::Arc;

pub(crate) use filter::{Climb, WallFilter, check_wall_heights};
pub(crate) use ledges::Walker;
pub(crate) use switches::Switches;
pub use terrain::Terrain;
#[cfg(feature = "scenario")]
pub(crate) use terrain::TerrainBuilder;
pub(crate) use terrain::{Field, Spot};
pub(crate) use walls::Walls;

use crate::error::{Error, Result};
use crate::range::{self, MAX_SPEED};

/// Gravity, terrain and walls. Cloning one is cheap, so crowds can share it.
///
/// ```
/// use rootstep::{Terrain, World};
///
/// let ramp = Terrain::new([0.0, 0.0], 4.0, &[[0.0, 0.0], [1.0, 1.0]])?;
/// let world = World::new().with_terrain(ramp).with_walls(&[[-5.0, 2.0, 5.0, 2.0]])?;
/// assert_eq!(world.terrain().map(|terrain| terrain.height(0.0, 2.0)), Some(0.5));
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct World {
    gravity: f64,
    terrain: Option<Terrain>,
    walls: Option<Arc<Walls>>,
    /// One for each wall, or none.
    wall_heights: Arc<Vec<[f64; 2]>>,
    pub(crate) switches: Switches,
}

impl Default for World {
    fn default() -> Self {
        Self { gravity: 9.81, terrain: None, walls: None, wall_heights: Arc::default(), switches: Switches::default() }
    }
}

impl World {
    /// The Earth's gravity, and no terrain or walls.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the downward pull on falling agents, in m/s².
    pub fn with_gravity(self, gravity: f64) -> Result<Self> {
        let gravity = range::between("gravity", gravity, 0.0, MAX_SPEED)
            .map_err(|error| error.with_help("give its strength, such as 9.81; it always pulls down"))?;
        Ok(Self { gravity: range::flushed(gravity), ..self })
    }

    /// Sets the ground.
    #[must_use]
    pub fn with_terrain(self, terrain: Terrain) -> Self {
        Self { terrain: Some(terrain), ..self }
    }

    /// Sets the walls, each `[x0, z0, x1, z1]`. They stop only agents that have a radius.
    ///
    /// All are on, and reach to any height, until [`World::with_walls_off`] or [`World::with_wall_heights`] follows.
    pub fn with_walls(self, walls: &[[f64; 4]]) -> Result<Self> {
        Walls::check_count(walls.len())?;
        let mut copy = zeroed(walls.len(), "the walls")?;
        copy.copy_from_slice(walls);
        self.with_owned_walls(copy)
    }

    pub(crate) fn with_owned_walls(self, walls: Vec<[f64; 4]>) -> Result<Self> {
        let walls = if walls.is_empty() { None } else { Some(Arc::new(Walls::new(walls)?)) };
        Ok(Self { walls, wall_heights: Arc::default(), switches: Switches::default(), ..self })
    }

    /// Gives the walls a `[bottom, top]`: one for all of them, or one each. With none, they reach to any height.
    ///
    /// A wall stops an agent whose feet are at its bottom or higher, and lower than its top. So a storey's walls run
    /// from its floor to the next. An infinite bottom or top leaves that end open.
    pub fn with_wall_heights(self, heights: &[[f64; 2]]) -> Result<Self> {
        let count = self.walls().len();
        if heights.is_empty() {
            return Ok(Self { wall_heights: Arc::default(), ..self });
        }
        if count == 0 || (heights.len() != 1 && heights.len() != count) {
            return Err(Error::argument(format!("{} ranges of heights were given for {count} walls", heights.len()))
                .with_help("set the walls first, and then give one range for all of them, or one for each"));
        }
        let mut each: Vec<[f64; 2]> = zeroed(count, "the walls")?;
        for (index, &range) in heights.iter().cycle().take(count).enumerate() {
            each[index] = range.map(range::flushed);
            check_wall_heights(each[index]).map_err(|error| error.at(format_args!("wall {index}")))?;
        }
        Ok(Self { wall_heights: Arc::new(each), ..self })
    }

    /// Switches these walls off, each by its index in [`World::walls`], and all the others on.
    ///
    /// [`Crowd::switch_walls`](crate::Crowd::switch_walls) does so in a running crowd.
    pub fn with_walls_off(mut self, walls: &[usize]) -> Result<Self> {
        self.check_wall_indices(walls)?;
        self.set_walls_off(walls);
        Ok(self)
    }

    pub(crate) fn check_wall_indices(&self, walls: &[usize]) -> Result<()> {
        walls.iter().try_for_each(|&wall| Switches::check(wall, self.walls().len()))
    }

    /// As [`World::with_walls_off`], for indices that have been checked.
    pub(crate) fn set_walls_off(&mut self, walls: &[usize]) {
        self.switches.set_all_on();
        walls.iter().for_each(|&wall| self.switch_wall(wall, false));
    }

    pub(crate) fn switch_wall(&mut self, wall: usize, on: bool) {
        self.switches.set(wall, on, self.walls().len());
    }

    /// In m/s².
    pub fn gravity(&self) -> f64 {
        self.gravity
    }

    /// The ground, if it has been set.
    pub fn terrain(&self) -> Option<&Terrain> {
        self.terrain.as_ref()
    }

    /// The walls, as they were given.
    pub fn walls(&self) -> &[[f64; 4]] {
        self.walls.as_ref().map_or(&[], |walls| &walls.segments)
    }

    /// The `[bottom, top]` of each wall, or nothing if they were given none.
    pub fn wall_heights(&self) -> &[[f64; 2]] {
        &self.wall_heights
    }

    /// The indices of the walls that are switched off, in rising order.
    pub fn walls_off(&self) -> Vec<usize> {
        self.switches.off().collect()
    }

    pub(crate) fn field(&self) -> Option<&Field> {
        self.terrain.as_ref().map(Terrain::field)
    }

    pub(crate) fn wall_grid(&self) -> Option<&Walls> {
        self.walls.as_deref()
    }

    /// Whether a walker can start to fall.
    pub(crate) fn has_ledges(&self) -> bool {
        self.field().is_some_and(|field| !field.clearances.is_empty())
    }
}

/// A table of zeros, or an error if the memory cannot be had.
pub(crate) fn zeroed<T: bytemuck::Zeroable>(len: usize, what: &str) -> Result<Vec<T>> {
    let bytes = len.saturating_mul(size_of::<T>());
    crate::memory::ensure(bytes, format_args!("{what}"))?;
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| {
        Error::limit(format!("{what} need {} MB of memory, which cannot be had", bytes.div_ceil(1_000_000)))
    })
}
