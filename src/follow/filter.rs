//! Filters over evenly spaced values. Each is symmetric in time, so none lags.

use std::ops::{Add, Mul, Sub};

pub(super) trait Signal:
    Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<f64, Output = Self>
{
}

impl<T: Copy + Default + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>> Signal for T {}

/// The value that `share` of them lie below.
pub(super) fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let place = ((values.len() as f64 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(place, f64::total_cmp).1)
}

/// 0 at `from` and 1 at `to`, in a straight line between them and level beyond.
pub(super) fn ramp(value: f64, [from, to]: [f64; 2]) -> f64 {
    ((value - from) / (to - from)).clamp(0.0, 1.0)
}

/// The value at each place of the parabola that best fits the `reach` values to each side.
pub(super) fn fitted<T: Signal>(values: &[T], reach: usize) -> Vec<T> {
    let reach = reach.min(values.len() - 1);
    if reach < 2 {
        return values.to_vec();
    }
    let [zeroth, second, fourth] = [0, 1, 2].map(|power| moment(reach, power));
    let weight = |tap| taper(tap, reach) * (fourth - second * tap * tap) / (zeroth * fourth - second * second);
    convolved(values, reach, weight)
}

/// The change from one value to the next of the line that best fits the `reach` values to each side.
pub(super) fn slopes<T: Signal>(values: &[T], reach: usize) -> Vec<T> {
    let reach = reach.max(1).min(values.len() - 1);
    let second = moment(reach, 1).max(f64::MIN_POSITIVE);
    convolved(values, reach, |tap| taper(tap, reach) * tap / second)
}

/// A weighted mean, which unlike a parabola never overshoots a step.
pub(super) fn blurred<T: Signal>(values: &[T], reach: usize) -> Vec<T> {
    let reach = reach.min(values.len() - 1);
    let zeroth = moment(reach, 0);
    convolved(values, reach, |tap| taper(tap, reach) / zeroth)
}

/// Weights that fall to the edges let less of a jitter through than even ones.
fn taper(tap: f64, reach: usize) -> f64 {
    1.0 - tap * tap / ((reach + 1) * (reach + 1)) as f64
}

/// The sum of each tap's weight times the `power` of its square.
fn moment(reach: usize, power: usize) -> f64 {
    taps(reach).map(|tap| (0..power).fold(taper(tap, reach), |term, _| term * tap * tap)).sum()
}

fn taps(reach: usize) -> impl Iterator<Item = f64> {
    (0..=2 * reach).map(move |index| index as f64 - reach as f64)
}

/// Past either end the values go on as their own reflection through that end, which keeps their slope.
fn convolved<T: Signal>(values: &[T], reach: usize, weight: impl Fn(f64) -> f64) -> Vec<T> {
    let last = values.len() - 1;
    let before = (1..=reach).rev().map(|index| values[0] * 2.0 - values[index]);
    let after = (1..=reach).map(|index| values[last] * 2.0 - values[last - index]);
    let padded: Vec<T> = before.chain(values.iter().copied()).chain(after).collect();
    let weights: Vec<f64> = taps(reach).map(weight).collect();
    let mut sums = vec![T::default(); values.len()];
    // In blocks that stay in the cache, with no sum waiting for another.
    for (sums, start) in sums.chunks_mut(512).zip((0..).step_by(512)) {
        for (tap, &weight) in weights.iter().enumerate() {
            sums.iter_mut().zip(&padded[start + tap..]).for_each(|(sum, &value)| *sum = *sum + value * weight);
        }
    }
    sums
}

/// The plain mean of those of the `reach` values to each side that there are.
pub(super) fn means<T: Signal>(values: &[T], reach: usize) -> Vec<T> {
    let mut sums = vec![T::default()];
    values.iter().for_each(|&value| sums.push(sums[sums.len() - 1] + value));
    let mean = |index: usize| {
        let (from, to) = (index.saturating_sub(reach), (index + reach + 1).min(values.len()));
        (sums[to] - sums[from]) * (1.0 / (to - from) as f64)
    };
    (0..values.len()).map(mean).collect()
}

/// The highest of the `reach` values to each side.
pub(super) fn peaks(values: &[f64], reach: usize) -> Vec<f64> {
    let mut peaks = values.to_vec();
    let mut covered = 0;
    while covered < reach {
        let shift = (covered + 1).min(reach - covered);
        let at = |index: usize| peaks[index.min(values.len() - 1)];
        peaks = (0..values.len())
            .map(|index| at(index.saturating_sub(shift)).max(at(index)).max(at(index + shift)))
            .collect();
        covered += shift;
    }
    peaks
}
