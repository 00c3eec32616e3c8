//! That no agent gets into a wall, or to its far side. This needs no model of how agents move.

use std::ops::Range;

use glam::DVec3;

use super::motion::flat;
use super::rounding::{DOUBLE, SINGLE};
use super::state::Agent;
use super::walls::{CLEARANCE, MIN_RADIUS, Wall};
use super::{Mismatch, Reference};

/// The runs of walls that each begin where the last ended, and close on themselves.
pub(super) fn pens(walls: &[Wall]) -> Vec<Range<usize>> {
    let mut pens = Vec::new();
    let mut first = 0;
    for (index, wall) in walls.iter().enumerate() {
        if index > first && walls[index - 1].end != wall.start {
            first = index;
        }
        if wall.end == walls[first].start {
            pens.push(first..index + 1);
            first = index + 1;
        }
    }
    pens
}

/// Whether a ray along +X from the point crosses the pen an odd number of times.
fn is_inside(pen: &[Wall], point: DVec3) -> bool {
    let crosses = |wall: &&Wall| {
        let a = wall.start - point;
        let b = wall.end - point;
        (a.z > 0.0) != (b.z > 0.0) && a.x + (b.x - a.x) * a.z / (a.z - b.z) > 0.0
    };
    pen.iter().filter(crosses).count() % 2 == 1
}

impl Reference {
    /// Checks a movement of some `seconds` that walls had their say in.
    pub(super) fn check_barriers(&self, before: &Agent, after: &Agent, seconds: f64) -> Result<(), Mismatch> {
        if before.radius == 0.0 || before.free {
            return Ok(());
        }
        let (from, to, radius) = (before.position, after.position, before.radius.max(MIN_RADIUS));
        let error = 1e-6 + 8.0 * SINGLE * radius + 64.0 * DOUBLE * to.with_y(0.0).length();
        // In a long step it may have gone over or under a wall, and come back.
        let heights = if before.own_seconds(seconds) <= 1.0 / 30.0 {
            [from.y.min(to.y), from.y.max(to.y)]
        } else {
            [f64::NEG_INFINITY, f64::INFINITY]
        };
        let moved = flat(to - from).length();
        let near = self.walls.near(from, radius + error + moved);
        // One that is wedged between two walls may graze them.
        let touched = near.clone().filter(|(_, wall)| wall.away(from).length() < radius + error).count();
        let error = if touched > 1 { error + CLEARANCE * from.distance(to) } else { error };
        for (index, wall) in near.clone().filter(|(_, wall)| wall.spans(heights)) {
            // An agent that is put inside its radius of a wall is not pushed out.
            let (least, distance) = (wall.away(from).length().min(radius), wall.away(to).length());
            if distance < least - error {
                return Err(Mismatch::new(after.number, format_args!("distance to wall {index}"), least, distance));
            }
        }
        if near.clone().all(|(_, wall)| wall.away(from).length() > moved) {
            return Ok(());
        }
        for (index, pen) in self.pens.iter().enumerate() {
            let pen = &self.walls.all[pen.clone()];
            let (was, is) = (is_inside(pen, from), is_inside(pen, to));
            if was != is && pen.iter().all(|wall| wall.spans(heights) && wall.away(from).length() > MIN_RADIUS / 2.0) {
                return Err(Mismatch::new(after.number, format_args!("inside ring of walls {index}"), was, is));
            }
        }
        Ok(())
    }
}
