//! The styles that agents walk in, and the crowd that holds them all.
//!
//! A crowd steers by one [`Locomotion`]. So each style has a crowd of its own, and where there are several, their
//! agents are copied after each frame into one that is shown.

use std::f64::consts::TAU;
use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::FollowSettings;
use super::facing::wrapped;
use crate::bank::{Bank, ClipId};
use crate::crowd::{Crowd, Spawn, Steer};
use crate::error::Result;
use crate::locomotion::{Gaits, Locomotion};

/// The ways round an agent in which a style's clips are tried.
const BEARINGS: usize = 72;

pub(super) struct Style {
    pub crowd: Crowd,
    gaits: Arc<Gaits>,
    /// The bearings on which its clips can go, in radians from the way faced. Empty if they go every way.
    bearings: Vec<f64>,
}

impl Style {
    pub(super) fn all(bank: &Bank, settings: &FollowSettings) -> Result<Vec<Self>> {
        match &settings.styles[..] {
            [] => Ok(vec![Self::new(bank, &FollowSettings::locomotion())?]),
            styles => styles.iter().map(|locomotion| Self::new(bank, locomotion)).collect(),
        }
    }

    /// Finds what the clips can do by steering a trial agent each way.
    fn new(bank: &Bank, locomotion: &Locomotion) -> Result<Self> {
        let steered = || {
            let mut crowd = Crowd::new(bank.clone());
            crowd.set_locomotion(locomotion).map(|()| crowd)
        };
        let mut trial = steered()?;
        let gaits = trial.gaits()?;
        let [_, speed] = gaits.speeds();
        let bearings = (0..BEARINGS).map(|index| wrapped(TAU * index as f64 / BEARINGS as f64));
        let velocities = bearings.clone().map(libm::sincos).map(|(x, z)| [x * speed, 0.0, z * speed]);
        let steers: Vec<_> = velocities.map(|at| Steer::follow([0.0; 3], at).heading(0.0)).collect();
        let ids = trial.spawn(vec![Spawn::new(gaits.walk_at(0.0)); steers.len()])?.to_vec();
        trial.steer(&ids, &steers)?;
        trial.step(0.01)?;
        let can_go = |&(row, _): &(usize, f64)| trial.at(row).facing_shortfall().is_none_or(|short| short.angle == 0.0);
        let mut bearings: Vec<_> = bearings.enumerate().filter(can_go).map(|(_, bearing)| bearing).collect();
        if bearings.len() == BEARINGS {
            bearings.clear();
        }
        Ok(Self { crowd: steered()?, gaits, bearings })
    }

    pub(super) fn top_speed(&self) -> f64 {
        self.gaits.speeds()[1]
    }

    pub(super) fn has_idle(&self) -> bool {
        self.gaits.clip_at(0.0) != self.gaits.walk_at(0.0)
    }

    /// The clip for an agent to enter in.
    pub(super) fn clip_at(&self, speed: f64) -> ClipId {
        self.gaits.clip_at(speed)
    }

    pub(super) fn goes_every_way(&self) -> bool {
        self.bearings.is_empty()
    }

    /// The radians from a bearing to the nearest on which the clips go.
    pub(super) fn angle_short(&self, bearing: f64) -> f64 {
        let angles = self.bearings.iter().map(|&covered| wrapped(covered - bearing));
        angles.min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0)
    }
}

/// What sets one person's agent apart. It depends on the seed and their id alone.
pub(super) struct Variety {
    pub style: usize,
    /// The share of its first clip at which it enters.
    pub phase: f64,
    pub scale: f64,
}

impl Variety {
    /// Picks among the styles that reach `speed`, or else takes the fastest.
    pub(super) fn new(id: u64, speed: f64, styles: &[Style], settings: &FollowSettings) -> Self {
        let draw = |purpose: u64| {
            let bits = xxh3_64_with_seed([id, purpose].map(u64::to_le_bytes).as_flattened(), settings.seed);
            (bits >> 11) as f64 / (1_u64 << 53) as f64
        };
        let scale = 1.0 + settings.size_spread * (2.0 * draw(0) - 1.0);
        let needed = (speed / scale).min(styles.iter().map(Style::top_speed).fold(0.0, f64::max));
        let able: Vec<_> = (0..styles.len()).filter(|&index| styles[index].top_speed() >= needed).collect();
        Self { style: able[(draw(1) * able.len() as f64) as usize], phase: draw(2), scale }
    }
}
