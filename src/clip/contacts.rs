//! When each foot of a take is planted.

use std::ops::Range;

use glam::DVec3;

use super::feet::Footwork;
use super::math::{around, quantile};

/// Speeds are taken over this many seconds to either side, so that a capture's jitter cancels.
const SMOOTHING: f64 = 0.02;
/// Shorter breaks in a contact are jitter, and shorter contacts are a foot passing through.
const BRIEF: f64 = 0.04;
/// A toe that is slow for this long is planted however high it is, as on a stair.
const LASTING: f64 = 0.25;
/// A toe is on the floor within this share of the figure's size.
const ON_FLOOR: f64 = 0.08;
/// The floor is judged from the contacts within this many seconds, because a capture's floor is seldom level.
const NEARBY: f64 = 1.0;

/// A stretch in which a toe is slow.
struct Pause {
    /// Of the intervals between the footwork's times.
    intervals: Range<usize>,
    height: f64,
}

impl Footwork {
    /// For the left foot and the right, when each contact begins and ends: while the toe is slow, and on the floor.
    pub(super) fn contacts(&self) -> [Vec<[f64; 2]>; 2] {
        let pauses = [0, 1].map(|side| self.pauses(side));
        let seconds = |pause: &Pause| [self.times[pause.intervals.start], self.times[pause.intervals.end]];
        let is_contact = |pause: &&Pause| {
            let [begin, end] = seconds(pause);
            let nearby = pauses.iter().flat_map(|all| {
                let later = &all[all.partition_point(|other| seconds(other)[1] < begin - NEARBY)..];
                later.iter().take_while(|other| seconds(other)[0] < end + NEARBY)
            });
            let floor = nearby.fold(pause.height, |floor, other| floor.min(other.height));
            end - begin > LASTING || pause.height - floor < ON_FLOOR * self.size
        };
        pauses.each_ref().map(|own| own.iter().filter(is_contact).map(seconds).collect())
    }

    fn pauses(&self, side: usize) -> Vec<Pause> {
        let toe = self.toe(side);
        let speed_over = |reach: usize, (index, &ground): (usize, &DVec3)| {
            let (from, to) = (index.saturating_sub(reach), (index + 1 + reach).min(toe.len() - 1));
            ((toe[to] - toe[from]) / (self.times[to] - self.times[from]) - ground).length()
        };
        let [speeds, smooth] = [0, self.reach(SMOOTHING)]
            .map(|reach| self.ground.iter().enumerate().map(|at| speed_over(reach, at)).collect::<Vec<f64>>());
        // A clean foot stops at once, which smoothing would hide.
        let speeds: Vec<f64> = (0..speeds.len())
            .map(|index| smooth[index].min(quantile(around(&speeds, index, self.reach(0.01)).iter().copied(), 0.5)))
            .collect();
        let still = 0.12 * self.size;
        let slow = (0.25 * quantile(smooth.iter().copied(), 0.9)).max(still);

        let mut stretches: Vec<Range<usize>> = Vec::new();
        for index in (0..speeds.len()).filter(|&index| speeds[index] < slow) {
            match stretches.last_mut().filter(|last| (index - last.end) as f64 * self.step() < BRIEF) {
                Some(last) => last.end = index + 1,
                None => stretches.push(index..index + 1),
            }
        }
        // In a take with very fast moves a hop counts as slow, but it does not stay low.
        let low_parts = |stretch: Range<usize>| {
            let top = quantile(toe[stretch.clone()].iter().map(|point| point.y), 0.25) + ON_FLOOR * self.size;
            let indices = Vec::from_iter(stretch.filter(|&index| toe[index].y <= top));
            Vec::from_iter(indices.chunk_by(|a, b| a + 1 == *b).map(|part| part[0]..part[0] + part.len()))
        };
        // The foot is still arriving, or already leaving, while it is much faster than in the midst of the stretch.
        let trimmed = |stretch: Range<usize>| {
            let resting = (3.0 * quantile(speeds[stretch.clone()].iter().copied(), 0.5)).max(still);
            let mut rests = stretch.filter(|&index| speeds[index] <= resting);
            let first = rests.next()?;
            let intervals = first..rests.next_back().unwrap_or(first) + 1;
            let is_cut_short = intervals.start == 0 || intervals.end == speeds.len();
            let height = quantile(toe[intervals.clone()].iter().map(|point| point.y), 0.5);
            (is_cut_short || intervals.len() as f64 * self.step() > BRIEF).then_some(Pause { intervals, height })
        };
        stretches.into_iter().flat_map(low_parts).filter_map(trimmed).collect()
    }
}
