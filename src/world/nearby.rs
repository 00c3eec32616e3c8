//! Asking which walls stand near a point, outside a step.

use super::walls::REACH;
use super::{Climb, World};
use crate::simd::{I, M, Scalar, Value};

/// A wall, as it is seen from a point.
pub(crate) struct NearbyWall {
    pub index: usize,
    /// The x and z of its nearest point.
    pub point: [f64; 2],
    pub distance: f64,
}

impl World {
    /// The walls within `reach` that would stop an agent at `position`, the nearest first.
    pub(crate) fn walls_near(&self, [x, y, z]: [f64; 3], reach: f64) -> Vec<NearbyWall> {
        let mut found = Vec::new();
        let Some(walls) = self.wall_grid() else { return found };
        let filter = self.wall_filter::<Scalar>(|| Climb { from: y.into(), to: y.into() });
        let spread = (reach - REACH).max(0.0);
        for grid in &walls.grids {
            let mut visit = |slot: I<Scalar>| {
                walls.each_in(grid, slot, M::from(true), |_, wall, lanes| {
                    let index = wall.to_array()[0] as usize;
                    let nearby = NearbyWall::new(index, walls.segments[index], [x, z]);
                    if nearby.distance <= reach && filter.keep(wall, lanes).any() {
                        found.push(nearby);
                    }
                });
            };
            let cell = |metres: f64| (metres * grid.lattice.cells_per_metre).round() as i64;
            let [columns, rows] = [x, z].map(|middle| cell(middle - spread)..cell(middle + spread) + 1);
            if (columns.end - columns.start).saturating_mul(rows.end - rows.start) > grid.walls as i64 {
                visit(grid.slot_of_every_wall().into());
                continue;
            }
            for row in rows {
                for column in columns.clone() {
                    visit(grid.lattice.slot((column as i32).into(), (row as i32).into()));
                }
            }
        }
        found.sort_by(|a, b| a.distance.total_cmp(&b.distance).then(a.index.cmp(&b.index)));
        found.dedup_by_key(|wall| wall.index);
        found
    }
}

impl NearbyWall {
    fn new(index: usize, [x0, z0, x1, z1]: [f64; 4], from: [f64; 2]) -> Self {
        let from = glam::DVec2::from(from);
        let start = glam::DVec2::new(x0, z0);
        let span = glam::DVec2::new(x1, z1) - start;
        let point = start + span * ((from - start).dot(span) / span.length_squared()).clamp(0.0, 1.0);
        Self { index, point: point.to_array(), distance: point.distance(from) }
    }
}
