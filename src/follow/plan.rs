//! All that is wanted of an agent over its visit, worked out as it enters.

use glam::{DVec2, Vec2};

use super::FollowSettings;
use super::facing::Facing;
use super::filter::blurred;
use super::path::{Grid, Path};
use super::read::Sample;
use crate::error::Result;

/// The memory that planning takes for each time of the grid.
const BYTES_PER_STEP: usize = 200;
/// For this many seconds past its ends, a plan goes on at its velocity. A visit is rounded to whole frames.
const OVERRUN: f64 = 0.5;

/// What is wanted at one time.
pub(super) struct Wanted {
    pub position: DVec2,
    pub velocity: DVec2,
    pub height: f64,
    pub heading: f64,
    /// As [`Facing::walking`].
    pub walking: f64,
}

/// A [`Wanted`] in half the memory, with its position from the plan's origin.
struct Key {
    position: Vec2,
    velocity: Vec2,
    height: f32,
    heading: f32,
    walking: f32,
}

pub(super) struct Plan {
    grid: Grid,
    origin: DVec2,
    keys: Vec<Key>,
    /// Whether its headings are the file's.
    pub is_stated: bool,
}

impl Plan {
    /// There must be a sample.
    pub(super) fn new(samples: &[Sample], settings: &FollowSettings) -> Result<Self> {
        let grid = Grid::over(samples);
        let seconds = grid.step * grid.count as f64;
        let bytes = grid.count.saturating_mul(BYTES_PER_STEP);
        crate::memory::ensure(bytes, format_args!("the {seconds:.0} seconds of one person's path"))?;

        let path = Path::new(samples, grid, settings.smoothing);
        let stated = stated_headings(samples, settings);
        let facing = Facing::new(&path, grid, &stated, settings.smoothing);
        let heights = heights(samples, grid, settings.smoothing);
        let key = |index: usize| Key {
            position: path.positions[index].as_vec2(),
            velocity: path.velocities[index].as_vec2(),
            height: heights[index] as f32,
            heading: facing.headings[index] as f32,
            walking: facing.walking[index] as f32,
        };
        let keys = (0..grid.count).map(key).collect();
        Ok(Self { grid, origin: samples[0].ground(), keys, is_stated: !stated.is_empty() })
    }

    /// Reads the keys from a time to a little after it, which brings them into the cache.
    pub(super) fn touch(&self, time: f64) -> f32 {
        let first = ((time - self.grid.start) / self.grid.step) as usize;
        [0, 2, 3].into_iter().map(|ahead| self.keys[first.saturating_add(ahead).min(self.keys.len() - 1)].height).sum()
    }

    pub(super) fn at(&self, time: f64) -> Wanted {
        let steps = (time - self.grid.start) / self.grid.step;
        let within = steps.clamp(0.0, (self.keys.len() - 1) as f64);
        let from = &self.keys[within as usize];
        let to = self.keys.get(within as usize + 1).unwrap_or(from);
        let share = (within - (within as usize) as f64) as f32;
        let between = |from: f32, to: f32| f64::from(from + (to - from) * share);
        let velocity = from.velocity.lerp(to.velocity, share).as_dvec2();
        let beyond = (steps - within) * self.grid.step;
        // The velocity of a very short visit says little.
        let longest = OVERRUN.min(self.grid.step * self.grid.count as f64);
        let overrun = velocity * beyond.clamp(-longest, longest);
        Wanted {
            position: self.origin + from.position.lerp(to.position, share).as_dvec2() + overrun,
            velocity: if beyond.abs() > longest { DVec2::ZERO } else { velocity },
            height: between(from.height, to.height),
            heading: between(from.heading, to.heading),
            walking: between(from.walking, to.walking),
        }
    }
}

/// The samples that have a heading, if most do.
fn stated_headings(samples: &[Sample], settings: &FollowSettings) -> Vec<Sample> {
    let stated = || samples.iter().filter(|sample| !sample.heading.is_nan());
    if settings.infer_facing || 2 * stated().count() < samples.len() { Vec::new() } else { stated().copied().collect() }
}

fn heights(samples: &[Sample], grid: Grid, window: f64) -> Vec<f64> {
    let height = |index: usize| samples[index.min(samples.len() - 1)].position[1];
    if samples.iter().all(|sample| sample.position[1] == height(0)) {
        return vec![height(0); grid.count];
    }
    let heights = grid.resample(samples, |index, share| height(index) + (height(index + 1) - height(index)) * share);
    blurred(&heights, grid.steps(window / 2.0))
}
