//! What the feet say: when they land, and how far an in-place clip would have travelled.

use glam::DVec3;

use super::math::{around, flat, lerp3, median3, path_at, quantile};
use super::take::Take;
use super::{Feet, Marker};

/// Feet are looked at no more often than this, so that the work grows only with the take's length.
const SHORTEST_STEP: f64 = 1.0 / 125.0;

/// The feet of a take, on its clock. Lengths are judged against the stride's own scale, so any unit will do.
pub(super) struct Footwork {
    /// Evenly spaced over the whole take.
    pub times: Vec<f64>,
    /// For the left foot and the right, the ankle's path and perhaps the toe's.
    pub feet: [Vec<Vec<DVec3>>; 2],
    /// The wrists' paths, if there are any.
    pub hands: Vec<Vec<DVec3>>,
    /// About a leg's length.
    pub size: f64,
    /// How the ground moves under the figure in each interval: zero, unless the clip was animated in place.
    pub ground: Vec<DVec3>,
}

impl Footwork {
    /// `None` if the feet have too few frames to say anything.
    pub(super) fn new(feet: &Feet, take: &Take, figure_height: Option<f64>) -> Option<Self> {
        let frames = feet.times.iter().filter(|&&time| time > take.origin + 1e-7).count();
        let cells = frames.div_ceil((SHORTEST_STEP * frames as f64 / take.duration()).ceil().max(1.0) as usize);
        let paths = |side: usize| {
            let toe = feet.toes.as_ref().map(|toes| &toes[side]);
            [[&feet.left, &feet.right][side]].into_iter().chain(toe)
        };
        if cells < 3 || paths(0).chain(paths(1)).any(|path| path.len() != feet.times.len()) {
            return None;
        }
        let times: Vec<f64> = (0..=cells).map(|index| take.duration() * index as f64 / cells as f64).collect();
        let resampled = |path: &Vec<[f64; 3]>| -> Vec<DVec3> {
            let path: Vec<DVec3> = path.iter().copied().map(DVec3::from_array).collect();
            times.iter().map(|time| path_at(&feet.times, &path, time + take.origin)).collect()
        };
        let hands = feet.hands.iter().flatten().map(resampled).collect();
        let feet: [Vec<_>; 2] = [0, 1].map(|side| paths(side).map(resampled).collect());
        let stride = feet[0][0].iter().zip(&feet[1][0]).map(|(left, right)| left.distance(*right)).fold(0.0, f64::max);
        let size = figure_height.map_or(stride, |height| height / 2.0);
        if !(size > 0.0 && size.is_finite() && feet.iter().flatten().flatten().all(|point| point.is_finite())) {
            return None;
        }
        let mut footwork = Self { times, feet, hands, size, ground: Vec::new() };
        footwork.ground = footwork.ground_velocity();
        Some(footwork)
    }

    /// What to add to the root at each time so that planted feet stay put.
    pub(super) fn travel(&self) -> Vec<DVec3> {
        let mut sum = DVec3::ZERO;
        let sums = self.ground.iter().map(|&velocity| {
            sum -= velocity * self.step();
            sum
        });
        std::iter::once(DVec3::ZERO).chain(sums).collect()
    }

    /// The net speed at which planted feet slide, or zero if it is too slow or unsteady to be a gait.
    pub(super) fn slide(&self) -> f64 {
        let speed = (self.ground.iter().sum::<DVec3>() / self.ground.len() as f64).length();
        let either_way = self.ground.iter().map(|velocity| velocity.length()).sum::<f64>() / self.ground.len() as f64;
        if speed > (0.3 * self.size).max(0.9 * either_way) { speed } else { 0.0 }
    }

    /// A `left` or `right` marker each time that a foot comes to rest after a swing.
    pub(super) fn footfalls(&self, take: &Take, loops: bool) -> Vec<Marker> {
        let wraps = loops && self.ends_match(take);
        let mut markers = Vec::new();
        for (side, contacts) in self.contacts().into_iter().enumerate() {
            if self.is_animated(take, &self.feet[side]) {
                let mut times = self.landings(&self.feet[side], wraps);
                times.extend(self.missed_landings(side, &contacts, &times));
                markers.extend(times.into_iter().map(|time| Marker { name: ["left", "right"][side].into(), time }));
            }
        }
        markers
    }

    /// The contacts that follow a whole step, and have none of `landings`. A runner's foot may never quite come to rest.
    fn missed_landings(&self, side: usize, contacts: &[[f64; 2]], landings: &[f64]) -> Vec<f64> {
        let toe = |time: f64| path_at(&self.times, self.toe(side), time);
        let is_missed = |pair: &&[[f64; 2]]| {
            let ([_, lift], [begin, end]) = (pair[0], pair[1]);
            let next = landings.get(landings.partition_point(|&time| time <= lift));
            toe(lift).distance(toe(begin)) > 0.5 * self.size && next.is_none_or(|&time| time > end)
        };
        contacts.windows(2).filter(is_missed).map(|pair| pair[1][0]).collect()
    }

    fn landings(&self, foot: &[Vec<DVec3>], wraps: bool) -> Vec<f64> {
        let (speeds, clearance) = (self.slip(foot), self.clearance(foot));
        // A swing passes the higher threshold and ends under the lower, so that jitter makes no steps.
        let peak = quantile(speeds.iter().copied(), 0.9);
        let (swings, rests) = ((0.5 * peak).max(0.45 * self.size), (0.25 * peak).max(0.2 * self.size));
        // A foot may pause in the air. It has landed if it is low, or stays still as on a stair.
        let stays = |index: usize| {
            let coming = speeds.get(index..=index + self.reach(0.15));
            coming.is_some_and(|coming| coming.iter().all(|&speed| speed < rests))
        };
        let (mut swung, mut times) = (0.0, Vec::new());
        // A loop is gone through twice, so that a swing before the seam can land after it.
        for _ in 0..=usize::from(wraps) {
            times.clear();
            for (index, &speed) in speeds.iter().enumerate() {
                if speed > swings {
                    swung += speed * self.step();
                } else if speed < rests && (clearance[index] < 0.08 * self.size || stays(index)) {
                    times.extend((swung > 0.06 * self.size).then_some(self.times[index]));
                    swung = 0.0;
                }
            }
        }
        times
    }

    /// The point of the left foot or the right that stays on the ground longest: its toe if it has one.
    pub(super) fn toe(&self, side: usize) -> &[DVec3] {
        &self.feet[side][self.feet[side].len() - 1]
    }

    pub(super) fn step(&self) -> f64 {
        self.times[1]
    }

    /// How many intervals make up `seconds`.
    pub(super) fn reach(&self, seconds: f64) -> usize {
        ((seconds / self.step()).round() as usize).min(64)
    }

    fn velocity(&self, path: &[DVec3], index: usize) -> DVec3 {
        (path[index + 1] - path[index]) / self.step()
    }

    /// Where the ankle is in the root's frame.
    fn local(&self, take: &Take, foot: &[Vec<DVec3>], index: usize) -> DVec3 {
        let time = self.times[index];
        take.rotation(time).conjugate() * (foot[0][index] - take.position(time))
    }

    /// Whether the feet stand round the root at the end as they do at the start.
    fn ends_match(&self, take: &Take) -> bool {
        let last = self.times.len() - 1;
        self.feet.iter().all(|foot| self.local(take, foot, 0).distance(self.local(take, foot, last)) < 0.25 * self.size)
    }

    /// Whether the leg moves at all, or is only carried by the root.
    fn is_animated(&self, take: &Take, foot: &[Vec<DVec3>]) -> bool {
        let first = self.local(take, foot, 0);
        (1..self.times.len()).any(|index| self.local(take, foot, index).distance(first) > 0.03 * self.size)
    }

    /// The speed over the ground of the foot's slowest point, in each interval.
    fn slip(&self, foot: &[Vec<DVec3>]) -> Vec<f64> {
        let slowest = |(index, &ground): (usize, &DVec3)| {
            foot.iter().map(|path| (self.velocity(path, index) - ground).length()).fold(f64::INFINITY, f64::min)
        };
        let speeds: Vec<f64> = self.ground.iter().enumerate().map(slowest).collect();
        let smooth = |index| quantile(around(&speeds, index, self.reach(0.015)).iter().copied(), 0.5);
        (0..speeds.len()).map(smooth).collect()
    }

    /// How far the foot's lowest point is above the lowest that it gets within about a second, in each interval.
    ///
    /// The floor is judged nearby because a capture's floor is seldom level.
    fn clearance(&self, foot: &[Vec<DVec3>]) -> Vec<f64> {
        let block = self.reach(0.25).max(1);
        let mut clearance = vec![f64::INFINITY; self.times.len() - 1];
        for path in foot {
            let lowest = |points: &[DVec3]| points.iter().fold(f64::INFINITY, |low, point| low.min(point.y));
            let lows: Vec<f64> = path.chunks(block).map(lowest).collect();
            for (index, least) in clearance.iter_mut().enumerate() {
                let floor = around(&lows, index / block, 4).iter().copied().fold(f64::INFINITY, f64::min);
                *least = least.min(path[index].y.max(path[index + 1].y) - floor);
            }
        }
        clearance
    }

    /// The velocity of whichever foot is planted, carried straight across the times when neither is.
    fn ground_velocity(&self) -> Vec<DVec3> {
        let clearances = self.feet.each_ref().map(|foot| self.clearance(foot));
        let lowest = |index: usize| {
            let side = usize::from(clearances[1][index] < clearances[0][index]);
            // The toe if there is one: an ankle moves on while the foot rolls from heel to toe.
            (clearances[side][index], flat(self.velocity(self.toe(side), index)))
        };
        let lowest: Vec<(f64, DVec3)> = (0..self.times.len() - 1).map(lowest).collect();
        let contact = quantile(lowest.iter().map(|&(clearance, _)| clearance), 0.1) + 0.02 * self.size;
        let (indices, planted): (Vec<usize>, Vec<DVec3>) = lowest
            .iter()
            .enumerate()
            .filter(|(_, point)| point.0 <= contact)
            .map(|(index, point)| (index, point.1))
            .unzip();
        // The median drops the moments when a swinging foot skims lower than the planted one.
        let steady: Vec<DVec3> = (0..planted.len()).map(|at| median3(around(&planted, at, self.reach(0.15)))).collect();
        let bridged = |index: usize| {
            let after = indices.partition_point(|&known| known < index).min(indices.len() - 1);
            let before = after.saturating_sub(1);
            let along = (index as f64 - indices[before] as f64) / (indices[after] - indices[before]).max(1) as f64;
            lerp3(steady[before], steady[after], along.clamp(0.0, 1.0))
        };
        (0..lowest.len()).map(bridged).collect()
    }
}
