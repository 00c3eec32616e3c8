//! Blend spaces.

use super::Blend;
use crate::bank::{Bank, ClipId};
use crate::error::{Error, Result};
use crate::locomotion::Space;
use crate::range::{self, MAX_SPEED};

/// Looping clips, placed by their measured velocity and turn rate, that can be blended to move at any between.
///
/// Speeds are those of an agent whose rate and scale are 1, as a mean over the clips' cycles.
///
/// ```
/// use rootstep::{Bank, BlendSpace, Crowd, Spawn};
///
/// let bank = Bank::builtin();
/// let clips = [bank.find("idle")?, bank.find("walk")?, bank.find("run")?];
/// let space = BlendSpace::new(&bank, &clips)?;
/// let mut crowd = Crowd::new(bank);
/// let ids = crowd.spawn([Spawn::new(clips[1])])?.to_vec();
/// crowd.blend(&ids, &[space.at_speed(2.5)?])?;
/// crowd.step(20.0)?;
/// assert!((crowd.positions()[2][0] - 50.0).abs() < 0.1);
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct BlendSpace {
    space: Space,
    sync: bool,
}

impl BlendSpace {
    /// A space of these clips, whose blends are synced. There must be at least one, and none may be a one-shot.
    pub fn new(bank: &Bank, clips: &[ClipId]) -> Result<Self> {
        if clips.is_empty() {
            return Err(Error::argument("a blend space needs at least one clip"));
        }
        for &clip in clips {
            let clip = bank.clip(clip)?;
            if clip.track().once() && clip.duration() > 0.0 {
                return Err(Error::argument(format!("{:?} plays once, so it has no steady speed", clip.name()))
                    .with_help("leave it out of the blend space, or bake it with playback \"loop\""));
            }
        }
        Ok(Self { space: Space::new(bank, clips), sync: true })
    }

    /// Whether its blends are synced. That changes the clips' cadence, which the weights allow for.
    pub fn sync(self, sync: bool) -> Self {
        Self { sync, ..self }
    }

    /// The lowest and highest speed that [`BlendSpace::at_speed`] can deliver.
    pub fn speeds(&self) -> [f64; 2] {
        self.space.speeds()
    }

    /// The blend of two neighbours that goes straight at `speed`, or backward if that is negative.
    ///
    /// Clips that turn or go sideways take no part. Beyond the space's ends, the last clip plays alone.
    pub fn at_speed(&self, speed: f64) -> Result<Blend> {
        let weights = self.space.at_speed(range::within("the speed", speed, MAX_SPEED)?, self.sync);
        Ok(Blend::new(weights.all())?.sync(weights.sync))
    }

    /// The blend of up to four near clips that delivers a velocity in the agent's own frame, and a turn rate in
    /// radians a second. The velocity's y is ignored. Where no blend delivers them, it is the one that comes nearest.
    pub fn at(&self, velocity: [f64; 3], turn_rate: f64) -> Result<Blend> {
        let [x, _, z] = range::all_within("the velocity", velocity, MAX_SPEED)?;
        let weights = self.space.at([x, z], range::within("the turn rate", turn_rate, MAX_SPEED)?, self.sync);
        Ok(Blend::new(weights.all())?.sync(weights.sync))
    }
}
