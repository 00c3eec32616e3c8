//! Terrain: its height, its steep runs, standing and landing.

use glam::DVec3;

use super::motion::flat;
use super::rounding::{DOUBLE, Jitter, SINGLE};
use super::step::Walk;
use crate::EventKind;

/// A piece of path shorter than this share of a cell has no slope of its own.
const SLIVER: f64 = 1e-4;
/// Metres by which ground may be taller than the step height, and still be stepped over.
const ALLOWANCE: f64 = 1e-4;

pub(super) struct Ground {
    pub origin: [f64; 2],
    pub cell: f64,
    /// At least two rows of at least two.
    pub heights: Vec<Vec<f64>>,
}

/// Ground along a path that is all steep one way.
struct Run {
    rises: bool,
    /// Metres along the path at which it begins, and its heights at both ends.
    start: f64,
    first: f64,
    last: f64,
}

impl Ground {
    fn cells(&self) -> [usize; 2] {
        [self.heights[0].len() - 1, self.heights.len() - 1]
    }

    /// The height at a place, and how far rounding may move it.
    fn height(&self, place: DVec3) -> (f64, f64) {
        let [(column, u), (row, v)] = [(0, place.x), (1, place.z)].map(|(axis, metres)| {
            let cells = ((metres - self.origin[axis]) / self.cell).clamp(0.0, self.cells()[axis] as f64);
            let index = (cells as usize).min(self.cells()[axis] - 1);
            (index, cells - index as f64)
        });
        let corners = [(0, 0, (1.0 - u) * (1.0 - v)), (1, 0, u * (1.0 - v)), (0, 1, (1.0 - u) * v), (1, 1, u * v)];
        corners.iter().fold((0.0, 0.0), |(sum, error), &(x, z, weight)| {
            let height = self.heights[row + z][column + x];
            (sum + height * weight, f64::max(error, SINGLE * height.abs()))
        })
    }

    /// The rising distances at which a ray crosses the grid's lines.
    fn crossings(&self, start: DVec3, direction: DVec3) -> Vec<f64> {
        let mut all = Vec::new();
        for (axis, from, pace) in [(0, start.x, direction.x), (1, start.z, direction.z)] {
            let lines = (0..=self.cells()[axis]).map(|line| self.origin[axis] - from + line as f64 * self.cell);
            all.extend(lines.map(|gap| gap / pace).filter(|distance| (0.0..1e30).contains(distance)));
        }
        all.sort_by(f64::total_cmp);
        all
    }

    /// The steep runs that begin within `length` of a ray's start, each followed to its end.
    fn runs(&self, start: DVec3, direction: DVec3, length: f64, jitter: &mut Jitter) -> Vec<Run> {
        let mut height_at = |distance: f64| {
            let (height, error) = self.height(start + direction * distance);
            jitter.shake(height, error)
        };
        let (mut runs, mut in_run, mut at, mut height) = (Vec::<Run>::new(), false, 0.0, height_at(0.0));
        for next in self.crossings(start, direction) {
            let next_height = height_at(next);
            let (steep, rises) = ((next_height - height).abs() > 3_f64.sqrt() * (next - at), next_height > height);
            let sliver = next - at <= SLIVER * self.cell;
            match runs.last_mut() {
                Some(run) if in_run && (sliver || (steep && rises == run.rises)) => run.last = next_height,
                _ if sliver => {}
                _ if at >= length => break,
                _ => {
                    in_run = steep;
                    runs.extend(steep.then_some(Run { rises, start: at, first: height, last: next_height }));
                }
            }
            (at, height) = (next, next_height);
        }
        runs
    }
}

impl Walk<'_> {
    /// What tall steep ground makes of a movement: a drop starts a fall at its edge, and a rise stops it at its foot.
    pub(super) fn meet_ledges(&mut self, mut by: DVec3, seconds: f64, slid: bool, raised: f64) -> DVec3 {
        let (Some(ground), length) = (&self.reference.ground, flat(by).length()) else { return by };
        // The engine may round a very short movement to none, and then looks for no ledge.
        if length <= self.jitter.shake(0.0, self.agent.slack.metres).max(0.0) {
            return by;
        }
        let start = self.jitter.planar(self.agent.position, SINGLE * length + DOUBLE * self.agent.position.length());
        let (direction, step) = (flat(by) / length, self.agent.step_height + ALLOWANCE);
        for run in ground.runs(start, direction, self.jitter.single(length), self.jitter) {
            let falling = self.agent.fall.is_some() || raised > 0.0;
            if (run.last - run.first).abs() <= step {
                continue;
            }
            self.agent.slack.metres += SINGLE * length;
            if !run.rises && !falling {
                (self.agent.position.y, self.agent.fall) = (run.first, Some(0.0));
                by.y -= self.fall(seconds * (1.0 - run.start / length));
                self.agent.slack.height += ground.height(start + direction * run.start).1;
            } else if run.rises && (!falling || run.last > self.jitter.single(self.agent.position.y + raised) + step) {
                let mut short = direction * run.start;
                // The chord of a slide may cut a corner that the agent went round.
                if let Some((t, _)) = slid.then(|| self.first_touch(DVec3::ZERO, short, false)).flatten() {
                    short *= t;
                }
                return short.with_y(by.y);
            }
        }
        by
    }

    /// Walkers follow the ground, fallers land on it, and no one is under it.
    pub(super) fn stand(&mut self, airborne: bool) {
        let falling = self.agent.fall.is_some();
        let place = self.jitter.drifted(self.agent.position, self.agent.slack.metres);
        let (height, error) = match &self.reference.ground {
            Some(ground) => ground.height(place),
            None if falling => (0.0, 0.0),
            None => return,
        };
        let height = self.jitter.measured(self.reference.walls.len(), height, error);
        // Just at the height of level ground is not under it, however the corners' weights round.
        if self.agent.position.y < height - 4.0 * DOUBLE * height.abs() || !(falling || airborne) {
            self.agent.position.y = height;
            // On ground that can be walked, an error along it makes at most twice as much in height.
            self.agent.slack.height = error + 2.0 * self.agent.slack.metres;
            if self.agent.fall.take().is_some() {
                self.raise(EventKind::Landed);
            }
        }
    }
}
