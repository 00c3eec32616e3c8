//! Finding the gait cycle of a longer take that loops best.

use std::ops::{Range, RangeInclusive};

use glam::DVec3;

use super::feet::Footwork;
use super::math::{about_y, bearing, flat, path_at, quantile, turned};
use super::resample::exact_grid;
use super::take::Take;
use super::yaw::Yaw;
use super::{MAX_KEYS, Marker};
use crate::error::{Error, Result};

/// The seconds that a cycle may last.
const SHORTEST: f64 = 0.3;
const LONGEST: f64 = 3.0;
/// Within this share of a cycle, a footfall on one side of the seam is the same as one on the other.
const SEAM_SHARE: f64 = 0.15;
/// A long take with sparse keys is looked at in no more frames than this.
const MOST_FRAMES: f64 = 200_000.0;

/// What must match at a seam, in leg lengths: each vector is weighted so that equal differences look equally bad.
struct Frame {
    features: Vec<DVec3>,
    position: DVec3,
    yaw: f64,
}

impl Frame {
    fn mismatch(&self, other: &Self) -> f64 {
        self.features.iter().zip(&other.features).map(|(a, b)| a.distance_squared(*b)).sum()
    }
}

/// Frames at which a cycle may start, and how many frames it may last.
type Search = (Range<usize>, RangeInclusive<usize>);

/// The start and end of the best cycle, which lie on the take's keys if those are evenly spaced.
pub(super) fn best_cycle(
    take: &Take,
    yaw: &Yaw,
    footwork: Option<&Footwork>,
    markers: &[Marker],
    warnings: &mut Vec<String>,
) -> Result<(f64, f64)> {
    if take.duration() < SHORTEST {
        return Err(no_cycle());
    }
    let step = frame_step(take);
    let frames = frames(take, yaw, footwork, step);
    let mut searches = strides(markers, step);
    if searches.is_empty() {
        searches.extend(repetition(&frames, step));
    }
    let pairs = searches.into_iter().flat_map(|(starts, lengths)| {
        starts.flat_map(move |start| lengths.clone().map(move |length| (start, start + length)))
    });
    let best = pairs
        .filter(|&(_, end)| end < frames.len())
        .map(|(start, end)| (cost(&frames, start, end), start, end))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    // A take that is one cycle already holds no repeat to find.
    let whole = Some((cost(&frames, 0, frames.len() - 1), 0, frames.len() - 1))
        .filter(|&(cost, ..)| take.duration() <= LONGEST && cost < 0.1 && best.is_none_or(|best| best.0 > 0.1));
    let (_, start, end) = whole.or(best).ok_or_else(no_cycle)?;
    let (from, to) = (start as f64 * step, (end as f64 * step).min(take.duration()));
    warnings.push(format!("took the cycle from {from:.3} to {to:.3} s"));
    Ok((from, to))
}

/// A cycle is a little longer or shorter than its stride, so a footfall near the seam may be in it twice, or not at all.
pub(super) fn mend_footfalls(markers: &mut Vec<Marker>, (from, to): (f64, f64)) {
    let (duration, near) = (to - from, SEAM_SHARE * (to - from));
    for foot in ["left", "right"] {
        let within = |from: f64, to: f64| -> Vec<usize> {
            let fits = |&at: &usize| markers[at].name == foot && (from..=to).contains(&markers[at].time);
            (0..markers.len()).filter(fits).collect()
        };
        match (&within(from, to)[..], within(from - near, to + near).first()) {
            (&[first, .., last], _) if markers[last].time - markers[first].time > duration - near => {
                markers.remove(last);
            }
            ([], Some(&outside)) => markers[outside].time = from + (markers[outside].time - from).rem_euclid(duration),
            _ => {}
        }
    }
}

fn no_cycle() -> Error {
    Error::argument("no whole gait cycle was found")
        .with_help("the take must hold a little more than two steps; otherwise give range as two times")
}

/// A multiple or a fraction of the grid that the keys lie on, from about 1/125 to 1/30 s.
fn frame_step(take: &Take) -> f64 {
    let fractions: Vec<f64> = take.times.iter().map(|time| time / take.duration()).collect();
    let cells = exact_grid(&fractions, take.duration(), (64 * fractions.len()).min(MAX_KEYS));
    let gap = take.duration() / cells.unwrap_or(fractions.len() - 1) as f64;
    let step = if gap > 0.05 { gap / (gap * 30.0).ceil() } else { gap * (0.008 / gap).ceil() };
    step * (take.duration() / step / MOST_FRAMES).ceil()
}

fn frames(take: &Take, yaw: &Yaw, footwork: Option<&Footwork>, step: f64) -> Vec<Frame> {
    let height = quantile(take.positions.iter().map(|position| position.y.abs()), 0.5);
    let size = footwork.map_or(if height > 0.1 { height } else { 1.0 }, |footwork| footwork.size);
    let frame = |index: usize| {
        let time = index as f64 * step;
        let (position, rotation) = (take.position(time), take.rotation(time));
        let heading = yaw.at(time, rotation);
        let (before, after) = ((time - 0.03).max(0.0), (time + 0.03).min(take.duration()));
        let velocity = (take.position(after) - take.position(before)) / (after - before);
        let up = about_y(-heading) * rotation * DVec3::Y;
        let mut features = vec![DVec3::Y * position.y * 3.0 / size, up * 0.7, turned(velocity, -heading) * 0.25 / size];
        if let Some(footwork) = footwork {
            let limbs = footwork.feet.iter().flatten().chain(&footwork.hands);
            let points = limbs.map(|path| path_at(&footwork.times, path, time));
            features.extend(points.map(|point| turned(point - position, -heading) / size));
        }
        Frame { features, position: position / size, yaw: heading }
    };
    (0..=(take.duration() / step + 1e-6) as usize).map(frame).collect()
}

/// A search round each stride: a footfall, the other foot's, and the first foot's again.
fn strides(markers: &[Marker], step: f64) -> Vec<Search> {
    let footfalls: Vec<&Marker> = markers.iter().filter(|marker| marker.is_footfall()).collect();
    let stride = |three: &[&Marker]| {
        let period = three[2].time - three[0].time;
        let whole = three[0].name == three[2].name && three[0].name != three[1].name;
        let frame = |time: f64| (time / step).round() as usize;
        let starts = frame(three[0].time - 0.5 * period)..frame(three[0].time + 0.5 * period) + 1;
        let lengths = frame(0.9 * period).max(1)..=frame(1.1 * period);
        (whole && (SHORTEST..=2.0 * LONGEST).contains(&period)).then_some((starts, lengths))
    };
    footfalls.windows(3).filter_map(stride).collect()
}

/// A search at the shortest lag after which the take nearly repeats, for takes with too few footfalls.
fn repetition(frames: &[Frame], step: f64) -> Option<Search> {
    let longest = ((LONGEST / step) as usize).min(frames.len().saturating_sub(2));
    let mean_mismatch = |lag: usize| {
        let starts = (0..frames.len() - lag).step_by(frames.len().div_ceil(2000));
        starts.clone().map(|start| frames[start].mismatch(&frames[start + lag])).sum::<f64>() / starts.len() as f64
    };
    // Against the mean over shorter lags, a repeat is a dip, however much or little the root moves.
    let mut sum = 0.0;
    let relative = |lag: usize| {
        let mismatch = mean_mismatch(lag);
        sum += mismatch;
        if sum > 1e-12 { mismatch * lag as f64 / sum } else { 1.0 }
    };
    let dips: Vec<f64> = (0..=longest).map(relative).collect();
    let lags = ((SHORTEST / step) as usize).max(1)..dips.len();
    let deepest = lags.clone().map(|lag| dips[lag]).fold(f64::INFINITY, f64::min);
    let bottom = |lag: usize| dips.get(lag + 1).is_none_or(|&next| dips[lag] <= next);
    let lag = lags.into_iter().find(|&lag| dips[lag] <= (1.5 * deepest + 0.02).min(0.5) && bottom(lag))?;
    Some((0..frames.len(), lag - lag / 10..=lag + lag / 10))
}

/// The mismatch at the seam over how much changes within the cycle, so that standing still does not win.
fn cost(frames: &[Frame], start: usize, end: usize) -> f64 {
    let (first, last) = (&frames[start], &frames[end]);
    let change: f64 = (1..4).map(|part| first.mismatch(&frames[start + (end - start) * part / 4])).sum();
    // Of two equal seams, take the one that turns less, and starts facing along or across its travel.
    let turn = last.yaw - first.yaw;
    let travel = turned(flat(last.position - first.position), -first.yaw - turn / 2.0);
    let askew = libm::sin(2.0 * bearing(travel)) / 2.0 * travel.length().min(1.0);
    let straightness = (10.0 * turn * turn).min(0.02) + (2.0 * askew * askew).min(0.01);
    (first.mismatch(last) + straightness * change.min(1.0)) / (change / 3.0 + 1e-9)
}
