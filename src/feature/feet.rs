//! Planted feet: where each is held, and what is left of that once it has been let go.
//!
//! No stage reads or writes this, so it never changes the root's path. `figure::plant` updates it after each step.

use super::check::{MAX_STATE, bounded};
use super::{Checked, Fault, Feature, FeatureTables, require};
use crate::store::{Tabled, row};

row! {
    /// One foot of an agent that plants its feet. Such an agent has a row for both.
    struct PlantedFoot, PlantedFootColumns {
        /// Where its toe is held, in the world.
        x: f64,
        z: f64,
        /// The way that its left side faces there.
        left_x: f32,
        left_z: f32,
        /// How far it was from where its clips had it when it was let go, in world axes.
        gap_x: f32,
        gap_z: f32,
        /// The same for its turn, as the tangent of half the angle.
        gap_turn: f32,
        /// How far the hips had come down for it then, in the clips' metres.
        drop: f32,
        /// How much of letting go is still to come, from 1 to 0.
        release: f32,
        /// How firmly it stands on the ground, from 0 in the air to 1.
        grip: f32,
        state: i32,
    }
}

impl PlantedFoot {
    pub(crate) const FREE: i32 = 0;
    pub(crate) const HELD: i32 = 1;
    /// It has been let go while its clips still have it planted, and steps back under the body.
    pub(crate) const STEPPING: i32 = 2;

    /// Whether a snapshot could hold its place.
    pub(crate) fn is_in_range(&self) -> bool {
        self.place().iter().all(|part| f64::from(part.abs()) <= MAX_STATE)
    }

    fn place(&self) -> [f32; 5] {
        [self.x as f32, self.z as f32, self.gap_x, self.gap_z, self.drop]
    }
}

impl Tabled for PlantedFoot {
    type Item = ();
    const PACKS: bool = false;
}

impl Feature for PlantedFoot {
    fn check(&self, agent: &Checked<'_>) -> Result<(), Fault> {
        let has_both = agent.tables.feet(agent.index).is_some();
        require(has_both, "its number of planted feet", 1, "2")?;
        require((Self::FREE..=Self::STEPPING).contains(&self.state), "a foot's state", self.state, "0, 1 or 2")?;
        bounded("a planted foot's place", &self.place(), MAX_STATE)?;
        bounded(
            "a planted foot's turn or grip",
            &[self.left_x, self.left_z, self.gap_turn, self.release, self.grip],
            1.001,
        )
    }
}

impl FeatureTables {
    /// An agent's left foot and its right, if it plants them.
    #[inline]
    pub(crate) fn feet(&self, index: usize) -> Option<[PlantedFoot; 2]> {
        Some([self.left_foot.get(index)?, self.right_foot.get(index)?])
    }

    #[inline]
    pub(crate) fn set_feet(&mut self, index: usize, feet: Option<[PlantedFoot; 2]>) {
        self.left_foot.set(index, feet.map(|feet| feet[0]));
        self.right_foot.set(index, feet.map(|feet| feet[1]));
    }

    /// Lets go of an agent's feet at once, so that they land afresh.
    pub(crate) fn free_feet(&mut self, index: usize) {
        self.set_feet(index, self.feet(index).map(|_| Default::default()));
    }
}
