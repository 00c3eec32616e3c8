//! Walls, sorted into a grid so that an agent meets only those near it.

use std::fmt;

use crate::error::{Error, Result};
use crate::range::{self, MAX_METRES};
use crate::simd::record;

/// A cell lists every wall within this many metres of it, so most steps look at one cell.
pub(crate) const REACH: f64 = 0.75;
const MAX_WALLS: usize = 1 << 22;

record! {
    struct Wall, WallLanes {
        /// One end, and the unit vector toward the other.
        x: f64,
        z: f64,
        along_x: f64,
        along_z: f64,
        length: f64,
        spare: f64,
    }
}

record! {
    /// A cell's run of [`Walls::listed`].
    struct List, ListLanes {
        start: i32,
        end: i32,
        spare: f64,
    }
}

pub(crate) struct Walls {
    pub segments: Vec<[f64; 4]>,
    pub origin: [f64; 2],
    pub cell: f64,
    /// Cells along x and z. The outermost are empty, and stand for everywhere beyond.
    pub size: [i32; 2],
    pub lists: Vec<List>,
    pub listed: Vec<Wall>,
}

impl Walls {
    pub(super) fn new(segments: &[[f64; 4]]) -> Result<Self> {
        if segments.len() > MAX_WALLS {
            return Err(Error::limit(format!("{} walls, and the limit is {MAX_WALLS}", segments.len())));
        }
        let check = |(index, &segment)| wall(segment).map_err(|error| error.at(format_args!("wall {index}")));
        let walls = segments.iter().enumerate().map(check).collect::<Result<Vec<_>>>()?;
        let mut grid = Self::empty_grid(segments, &walls);

        let mut pairs = Vec::new();
        for (index, &segment) in segments.iter().enumerate() {
            grid.cells_near(segment, |cell| pairs.push((cell as u32, index as u32)));
        }
        pairs.sort_unstable();
        for (at, &(cell, index)) in pairs.iter().enumerate() {
            let list = &mut grid.lists[cell as usize];
            list.start = if list.end == 0 { at as i32 } else { list.start };
            list.end = at as i32 + 1;
            grid.listed.push(walls[index as usize]);
        }
        Ok(grid)
    }

    /// The finest grid, down to 1.5 m, whose memory is in proportion to the number of walls.
    fn empty_grid(segments: &[[f64; 4]], walls: &[Wall]) -> Self {
        let ends = |axis: usize| segments.iter().flat_map(move |segment| [segment[axis], segment[axis + 2]]);
        let low = [0, 1].map(|axis| ends(axis).fold(f64::MAX, f64::min) - REACH);
        let high = [0, 1].map(|axis| ends(axis).fold(f64::MIN, f64::max) + REACH);
        let size = |cell: f64| [0, 1].map(|axis| ((high[axis] - low[axis]) / cell).floor() + 4.0);
        let (count, length) = (walls.len() as f64, walls.iter().map(|wall| wall.length).sum::<f64>());
        let mut cell = 2.0 * REACH;
        while size(cell)[0] * size(cell)[1] > 16_384.0 + 32.0 * count || length / cell > 16_384.0 + 4.0 * count {
            cell *= 1.25;
        }
        let size = size(cell).map(|cells| cells as i32);
        let lists = vec![List::default(); size[0] as usize * size[1] as usize];
        Self {
            segments: segments.to_vec(),
            origin: low.map(|low| low - 1.5 * cell),
            cell,
            size,
            lists,
            listed: Vec::new(),
        }
    }

    /// Visits every cell within [`REACH`] of a segment, a row at a time.
    fn cells_near(&self, [x0, z0, x1, z1]: [f64; 4], mut visit: impl FnMut(usize)) {
        let reach = REACH + 1e-3;
        let cells = |axis: usize, a: f64, b: f64| {
            let cell =
                |metres: f64| (((metres - self.origin[axis]) / self.cell) as usize).min(self.size[axis] as usize - 1);
            cell(a.min(b) - reach)..=cell(a.max(b) + reach)
        };
        for row in cells(1, z0, z1) {
            let near = self.origin[1] + row as f64 * self.cell;
            let x_at = |z: f64| x0 + (x1 - x0) * ((z - z0) / (z1 - z0)).clamp(0.0, 1.0);
            let (a, b) = if z0 == z1 { (x0, x1) } else { (x_at(near - reach), x_at(near + self.cell + reach)) };
            cells(0, a, b).for_each(|column| visit(row * self.size[0] as usize + column));
        }
    }
}

fn wall(segment: [f64; 4]) -> Result<Wall> {
    let [x, z, far_x, far_z] = range::all_within("a coordinate", segment, MAX_METRES)?;
    let (dx, dz) = (far_x - x, far_z - z);
    let length = (dx * dx + dz * dz).sqrt();
    if length < 1e-9 {
        return Err(Error::argument(format!("it has no length: both ends are at ({x}, {z})"))
            .with_help("a wall is [x0, z0, x1, z1]; move one end, or remove it"));
    }
    Ok(Wall { x, z, along_x: dx / length, along_z: dz / length, length, spare: 0.0 })
}

impl fmt::Debug for Walls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Walls({})", self.segments.len())
    }
}
