//! Choosing how many evenly spaced keys a clip needs.

use std::f64::consts::FRAC_PI_2;

use glam::DQuat;

use super::math::turn_between;
use super::split::Split;
use super::yaw::{MOST_TURNS, too_many_turns};
use super::{BakedKey, MAX_KEYS};
use crate::error::{Error, Result};

/// Resampling stops at this many intervals, or at four for each authored key if that is more.
const CAP: usize = 16_384;
const RESAMPLED: Miss = Miss { metres: 1e-4, degrees: 0.01 };
/// Evenly spaced keys are kept, and only subdivided if the root strays this far between them.
const KEPT: Miss = Miss { metres: 5e-4, degrees: 0.1 };
/// A rate that misses the authored keys is taken only if it needs this many times fewer than one that hits them.
const EXACT_BONUS: usize = 4;

/// How far interpolated keys are from what was authored.
#[derive(Clone, Copy, Default)]
struct Miss {
    metres: f64,
    degrees: f64,
}

impl Miss {
    fn between(a: &BakedKey, b: &BakedKey) -> Self {
        let ((a_position, a_rotation), (b_position, b_rotation)) = (a.root(), b.root());
        let metres = a_position.distance(b_position).max(a.travel().distance(b.travel()));
        let radians = turn_between(a_rotation, b_rotation).length().max((a.yaw - b.yaw).abs());
        Self { metres, degrees: radians.to_degrees() }
    }

    fn within(self, limit: Self) -> bool {
        self.metres <= limit.metres && self.degrees <= limit.degrees
    }

    fn max(self, other: Self) -> Self {
        Self { metres: self.metres.max(other.metres), degrees: self.degrees.max(other.degrees) }
    }
}

/// The clip's keys. `authored` holds the take's key times, and `corners` every time at which its path may bend.
pub(super) fn resample(
    split: &Split,
    authored: &[f64],
    corners: &[f64],
    warnings: &mut Vec<String>,
) -> Result<Vec<BakedKey>> {
    let duration = split.to - split.from;
    if duration == 0.0 {
        return Ok(vec![split.key(0.0)]);
    }
    let inside = |times: &[f64]| -> Vec<f64> {
        times.iter().map(|time| (time - split.from) / duration).filter(|&u| u > 0.0 && u < 1.0).collect()
    };
    let (authored, corners) = (inside(authored), inside(corners));
    let quarter_turns = (split.key(1.0).yaw.abs() / FRAC_PI_2).ceil() as usize;
    if quarter_turns >= MAX_KEYS || quarter_turns > 4 * MOST_TURNS as usize + 2 * (authored.len() + 1) {
        return Err(too_many_turns());
    }
    let cap = CAP.max(4 * corners.len()).max(2 * quarter_turns).min(MAX_KEYS - 1);
    let exact = exact_grid(&authored, duration, cap);
    let uniform = exact.is_some_and(|cells| cells <= authored.len() + 1);
    let tolerance = if uniform { KEPT } else { RESAMPLED };
    let mut counts = candidates(exact, uniform, cap);
    let finest = counts.pop().unwrap_or(cap);
    for cells in counts.into_iter().filter(|&cells| cells >= quarter_turns) {
        let keys = sample(split, cells)?;
        if keys.windows(2).all(turns_gently) && misses(split, &keys, &corners).all(|miss| miss.within(tolerance)) {
            return Ok(keys);
        }
    }
    let mut keys = sample(split, finest.max(quarter_turns))?;
    spread_turns(&mut keys);
    let worst = misses(split, &keys, &corners).fold(Miss::default(), Miss::max);
    if !worst.within(tolerance) {
        warnings.push(format!(
            "even with {} keys, the clip is up to {:.2} mm and {:.3}° from what was authored; it may hold a sudden jump",
            keys.len(),
            worst.metres * 1e3,
            worst.degrees
        ));
    }
    Ok(keys)
}

/// The fewest equal intervals, up to `most`, whose ends hit each of these increasing fractions of `duration`.
pub(crate) fn exact_grid(fractions: &[f64], duration: f64, most: usize) -> Option<usize> {
    (fractions.len().saturating_sub(1).max(1)..=most).find(|&cells| falls_on(fractions, cells, duration))
}

/// Whether each fraction lies on its own line of an even grid, give or take the rounding of times in files.
fn falls_on(fractions: &[f64], cells: usize, duration: f64) -> bool {
    let slack = (1e-4 * cells as f64 / duration).min(0.01);
    let mut previous = -1.0;
    fractions.iter().all(|u| {
        let line = (u * cells as f64).round();
        (u * cells as f64 - line).abs() <= slack && line > std::mem::replace(&mut previous, line)
    })
}

/// The numbers of intervals to try, in order; the last is the one to settle for.
fn candidates(exact: Option<usize>, uniform: bool, cap: usize) -> Vec<usize> {
    let growing = |first: usize, next: fn(usize) -> usize| std::iter::successors(Some(first), move |&n| Some(next(n)));
    let mut counts: Vec<(usize, usize)> = Vec::new();
    if let Some(exact) = exact {
        let multiples = growing(1, |n| n + n.div_ceil(2)).map(|parts| parts * exact);
        counts.extend(multiples.take_while(|&cells| cells <= cap).map(|cells| (cells, cells)));
    }
    let finest = if uniform { exact.map(|exact| cap - cap % exact) } else { None }.unwrap_or(cap);
    if !uniform {
        counts.extend(growing(1, |n| 2 * n).take_while(|&cells| cells < cap).map(|cells| (cells * EXACT_BONUS, cells)));
    }
    counts.sort_unstable();
    counts.into_iter().map(|(_, cells)| cells).filter(|&cells| cells != finest).chain([finest]).collect()
}

fn sample(split: &Split, cells: usize) -> Result<Vec<BakedKey>> {
    let mut keys = Vec::new();
    keys.try_reserve_exact(cells + 1).map_err(|_| Error::limit(format!("no memory for its {} keys", cells + 1)))?;
    let mut previous = DQuat::IDENTITY;
    let key = |index: usize| {
        let mut key = split.key(index as f64 / cells as f64);
        if key.rotation().dot(previous) < 0.0 {
            key.pose_rotation = key.pose_rotation.map(|part| 0.0 - part);
        }
        previous = key.rotation();
        key
    };
    keys.extend((0..=cells).map(key));
    Ok(keys)
}

fn turns_gently(pair: &[BakedKey]) -> bool {
    (pair[1].yaw - pair[0].yaw).abs() <= FRAC_PI_2 + 1e-12 && pair[0].rotation().dot(pair[1].rotation()) >= 0.7
}

/// Spreads any sudden turn over its neighbours, at a quarter turn a key, leaving the first and last key alone.
fn spread_turns(keys: &mut [BakedKey]) {
    let last = keys.len() - 1;
    let mut limit = |index: usize, neighbour: usize| {
        let near = keys[neighbour].yaw;
        keys[index].yaw = keys[index].yaw.clamp(near - FRAC_PI_2, near + FRAC_PI_2);
    };
    (1..last).for_each(|index| limit(index, index - 1));
    (1..last).rev().for_each(|index| limit(index, index + 1));
}

/// The error at each place where it can peak: the corners of the authored path, and inside each interval.
fn misses<'a>(split: &'a Split, keys: &'a [BakedKey], corners: &'a [f64]) -> impl Iterator<Item = Miss> + 'a {
    let cells = (keys.len() - 1) as f64;
    let off_grid = corners.iter().copied().filter(move |u| (u * cells - (u * cells).round()).abs() > 1e-9);
    let within = keys.windows(2).enumerate().flat_map(move |(index, pair)| {
        let parts = probes(&pair[0], &pair[1]);
        parts.iter().map(move |part| (index as f64 + part) / cells)
    });
    off_grid.chain(within).map(|u| Miss::between(&split.key(u), &BakedKey::among(keys, u)))
}

/// The fractions of an interval at which to look for error, which is of second order in the angle turned.
fn probes(a: &BakedKey, b: &BakedKey) -> &'static [f64] {
    // 1 − cos(θ/2) is about θ²/8.
    let turn = (8.0 * (1.0 - a.rotation().dot(b.rotation())).max(0.0)).sqrt().max((a.yaw - b.yaw).abs());
    let on_a_lever = [a, b].iter().any(|key| key.pose_position[0] != 0.0 || key.pose_position[2] != 0.0);
    if turn > 0.06 {
        // Normalised interpolation is exact halfway, and worst near the other two.
        &[0.21, 0.5, 0.79]
    } else if turn > 0.01 || on_a_lever {
        &[0.5]
    } else {
        &[]
    }
}
