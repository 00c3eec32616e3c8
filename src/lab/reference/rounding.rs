//! How far the engine's rounding may take it from the reference.

use glam::DVec3;

use crate::lab::random::Random;

/// What a few operations in `f32` lose, as a share of the value.
pub(super) const SINGLE: f64 = 4e-7;
/// The same in `f64`.
pub(super) const DOUBLE: f64 = 1e-15;

/// The error that a step may have gathered, where nothing magnifies it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slack {
    pub metres: f64,
    pub height: f64,
    pub radians: f64,
    /// Of clip time.
    pub seconds: f64,
}

/// Shakes the values that the engine rounds, by about as much. The first run of a step has none.
///
/// At a threshold, such as a graze or a slope of just 60°, shaken runs part from one another. Elsewhere they agree.
pub(super) struct Jitter {
    random: Option<Random>,
    /// Rounding can err the same way in every part of a long step, so every other run repeats its errors.
    repeated: Option<Random>,
}

impl Jitter {
    pub(super) const NONE: Self = Self { random: None, repeated: None };

    pub(super) fn new(run: u64) -> Self {
        Self { random: Some(Random::new(run)), repeated: (run % 2 == 1).then(|| Random::new(run)) }
    }

    pub(super) fn begin_pass(&mut self) {
        if self.repeated.is_some() {
            self.random.clone_from(&self.repeated);
        }
    }

    pub(super) fn shake(&mut self, value: f64, size: f64) -> f64 {
        self.random.as_mut().map_or(value, |random| value + random.around(size))
    }

    pub(super) fn single(&mut self, value: f64) -> f64 {
        self.shake(value, value * SINGLE)
    }

    pub(super) fn double(&mut self, value: f64) -> f64 {
        self.shake(value, value * DOUBLE)
    }

    /// Shakes x and z.
    pub(super) fn planar(&mut self, vector: DVec3, size: f64) -> DVec3 {
        DVec3::new(self.shake(vector.x, size), vector.y, self.shake(vector.z, size))
    }
}
