//! A smooth path through a visit's samples, at evenly spaced times.

use glam::DVec2;

use super::filter::{fitted, means, peaks, ramp, slopes};
use super::read::Sample;

/// A head swings from side to side at each stride. Up to this many metres of that are left out of the path.
const SWING: f64 = 0.02;
/// Someone who stands or edges forward sways. Their path is pulled taut, to within this many metres of the file's.
const SWAY: f64 = 0.05;
/// The speeds, in metres a second, over which that gives way to keeping to the path.
const EDGING: [f64; 2] = [0.1, 0.3];
/// The path is pulled taut by blurring it over each of these many windows in turn.
const PULLS: [f64; 6] = [2.5, 2.0, 1.0, 1.0, 0.5, 0.5];

/// Evenly spaced times from a visit's first sample to its last.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub start: f64,
    pub step: f64,
    /// At least one.
    pub count: usize,
}

impl Grid {
    const LONGEST_STEP: f64 = 0.05;

    pub(super) fn over(samples: &[Sample]) -> Self {
        let seconds = samples[samples.len() - 1].time - samples[0].time;
        let steps = (seconds / Self::LONGEST_STEP - 1e-6).ceil().max(0.0);
        let step = if steps == 0.0 { Self::LONGEST_STEP } else { seconds / steps };
        Self { start: samples[0].time, step, count: steps as usize + 1 }
    }

    /// The steps that make up `seconds`.
    pub(super) fn steps(&self, seconds: f64) -> usize {
        ((seconds / self.step).round() as usize).min(self.count)
    }

    /// At each time, `value` of the index of the last sample before it, and of the share of the way to the next.
    pub(super) fn resample<T>(&self, samples: &[Sample], value: impl Fn(usize, f64) -> T) -> Vec<T> {
        let mut index = 0;
        let at = |step: usize| {
            let time = self.start + step as f64 * self.step;
            while index + 2 < samples.len() && samples[index + 1].time <= time {
                index += 1;
            }
            let from = samples[index].time;
            value(index, samples.get(index + 1).map_or(0.0, |to| ((time - from) / (to.time - from)).clamp(0.0, 1.0)))
        };
        (0..self.count).map(at).collect()
    }
}

/// Positions from the first sample, and velocities.
pub(super) struct Path {
    pub positions: Vec<DVec2>,
    pub velocities: Vec<DVec2>,
}

impl Path {
    /// Takes out jitter over `window` seconds, then the swing of each stride, then the sway of someone who stands.
    pub(super) fn new(samples: &[Sample], grid: Grid, window: f64) -> Self {
        let reach = grid.steps(window / 2.0);
        let mut positions = fitted(&through(samples, grid), reach);

        remove_swing(&mut positions, grid, window);
        if remove_sway(&mut positions, grid, window) {
            positions = fitted(&positions, reach);
        }
        let velocities = slopes(&positions, reach).into_iter().map(|change| change / grid.step).collect();
        Self { positions, velocities }
    }
}

/// Moves the path toward one that is fitted over a whole stride, less so wherever the two come far apart.
fn remove_swing(positions: &mut [DVec2], grid: Grid, window: f64) {
    let strides = fitted(positions, grid.steps(1.5 * window));
    let apart: Vec<_> = positions.iter().zip(&strides).map(|(position, smooth)| position.distance(*smooth)).collect();
    let reach = grid.steps(window);
    let shares: Vec<_> = peaks(&apart, reach).into_iter().map(|apart| SWING / apart.max(SWING)).collect();
    for ((position, smooth), share) in positions.iter_mut().zip(strides).zip(means(&shares, reach / 2)) {
        *position = position.lerp(smooth, share);
    }
}

/// Shortens the slow parts of the path as far as [`SWAY`] allows, and says whether there were any.
fn remove_sway(positions: &mut Vec<DVec2>, grid: Grid, window: f64) -> bool {
    let slacks = slacks(positions, grid, window);
    if slacks.iter().all(|&slack| slack < 1e-3) {
        return false;
    }
    let given = positions.clone();
    for windows in PULLS {
        *positions = means(positions, grid.steps(windows * window));
        for ((position, &given), &slack) in positions.iter_mut().zip(&given).zip(&slacks) {
            *position = given + (*position - given).clamp_length_max(slack);
        }
    }
    true
}

/// How far each position may be moved. A path that does not go to and fro, or that goes on quickly, has no sway.
fn slacks(positions: &[DVec2], grid: Grid, window: f64) -> Vec<f64> {
    let mut lengths = vec![0.0];
    positions.windows(2).for_each(|pair| lengths.push(lengths[lengths.len() - 1] + pair[0].distance(pair[1])));
    let around = |index: usize, reach: usize| [index.saturating_sub(reach), (index + reach).min(grid.count - 1)];
    let near = grid.steps(window).max(1);
    let far = grid.steps(2.5 * window);
    let speed = |index: usize| {
        let [from, to] = around(index, near);
        positions[from].distance(positions[to]) / ((to - from).max(1) as f64 * grid.step)
    };
    // The stop before a step back is no sway, so the speeds nearby count too.
    let speeds = peaks(&(0..grid.count).map(speed).collect::<Vec<_>>(), near);
    let slack = |index: usize| {
        let [from, to] = around(index, far);
        let detour = lengths[to] - lengths[from] - positions[from].distance(positions[to]);
        (detour / 2.0).clamp(0.0, SWAY) * (1.0 - ramp(speeds[index], EDGING))
    };
    (0..grid.count).map(slack).collect()
}

/// The samples joined by cubics.
fn through(samples: &[Sample], grid: Grid) -> Vec<DVec2> {
    let tangents: Vec<_> = (0..samples.len()).map(|index| tangent(samples, index)).collect();
    grid.resample(samples, |index, share| {
        let from = &samples[index];
        let Some(to) = samples.get(index + 1) else { return DVec2::ZERO };
        let chord = velocity(from, to);
        let bend = (tangents[index] - chord) * (1.0 - share) - (tangents[index + 1] - chord) * share;
        from.ground() - samples[0].ground() + (chord + bend * (1.0 - share)) * (share * (to.time - from.time))
    })
}

fn tangent(samples: &[Sample], index: usize) -> DVec2 {
    let here = &samples[index];
    match (samples[..index].last(), samples.get(index + 1)) {
        (Some(before), Some(after)) => {
            let (arriving, leaving) = (velocity(before, here), velocity(here, after));
            let share = (here.time - before.time) / (after.time - before.time);
            // Any steeper, and the path would overshoot where the person stops.
            let steepest = 3.0 * arriving.length_squared().min(leaving.length_squared()).sqrt();
            arriving.lerp(leaving, share).clamp_length_max(steepest)
        }
        (Some(other), None) | (None, Some(other)) => velocity(here, other),
        (None, None) => DVec2::ZERO,
    }
}

fn velocity(from: &Sample, to: &Sample) -> DVec2 {
    (to.ground() - from.ground()) / (to.time - from.time)
}
