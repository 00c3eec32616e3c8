//! A height field, laid out so that one load gives a cell's four corners.

use std::fmt;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::range::{self, MAX_METRES};
use crate::simd::{D, F, Lanes, Places, Scalar, Value, Vec2, record};

/// The tangent of 60°: ground steeper than this cannot be walked.
pub(crate) const STEEP: f64 = 1.732_050_807_568_877_2;
/// Heights are held as `f32`, which is good to 4 mm here.
const MAX_HEIGHT: f64 = 1e5;
const MAX_CELLS: usize = 1 << 28;

record! {
    /// The heights at a cell's corners: `h10` is one cell along x, `h01` one along z.
    struct Cell, CellLanes {
        h00: f32,
        h10: f32,
        h01: f32,
        h11: f32,
    }
}

record! {
    struct Clearance, ClearanceLanes {
        /// No point of this cell is nearer than this to a steep cell.
        metres: f32,
        spare_1: i32,
        spare_2: i32,
        spare_3: i32,
    }
}

pub(crate) struct Field {
    pub origin: [f64; 2],
    pub cell: f64,
    /// Cells along x and z.
    pub size: [i32; 2],
    pub cells: Vec<Cell>,
    /// One for each cell, or none if no cell is steep.
    pub clearances: Vec<Clearance>,
}

/// A place in a cell: `u` along x and `v` along z, from 0 to 1.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(crate) struct Spot<L: Lanes> {
    pub cell: Places<L, Cell>,
    u: F<L>,
    v: F<L>,
}

impl Field {
    /// A place, counted in cells from the origin.
    #[inline(always)]
    pub(crate) fn in_cells<L: Lanes>(&self, place: Vec2<D<L>>) -> Vec2<D<L>> {
        Vec2 { x: place.x - self.origin[0], z: place.z - self.origin[1] } * D::from(1.0 / self.cell)
    }

    /// The cell of a place given in cells.
    #[inline(always)]
    pub(crate) fn spot<L: Lanes>(&self, place: Vec2<D<L>>) -> Spot<L> {
        let [width, depth] = self.size;
        let (x, z) = (place.x.clamp(0.0, f64::from(width)), place.z.clamp(0.0, f64::from(depth)));
        let (column, row) = (x.truncate().min(width - 1), z.truncate().min(depth - 1));
        let (u, v) = ((x - column.to_f64()).narrow(), (z - row.to_f64()).narrow());
        Spot { cell: Places::new(&self.cells, row * width + column), u, v }
    }

    #[inline(always)]
    pub(crate) fn height<L: Lanes>(&self, spot: &Spot<L>) -> F<L> {
        let (cell, Spot { u, v, .. }) = (spot.cell.rows(&self.cells).get(), *spot);
        let (near, far) = (cell.h00 + (cell.h10 - cell.h00) * u, cell.h01 + (cell.h11 - cell.h01) * u);
        near + (far - near) * v
    }
}

/// Ground whose height is bilinear between the points of a square grid, and keeps its edge's height beyond them.
#[derive(Clone)]
pub struct Terrain(Arc<Field>);

impl Terrain {
    /// A grid whose first point is at `origin` (x, z), with points `cell` metres apart.
    ///
    /// Rows of `heights` follow one another along z, and each runs along x.
    pub fn new(origin: [f64; 2], cell: f64, heights: &[impl AsRef<[f64]>]) -> Result<Self> {
        range::all_within("the terrain's origin", origin, MAX_METRES)?;
        range::between("the terrain's cell size", cell, 1e-3, 1e6)?;
        let (rows, columns) = (heights.len(), heights.first().map_or(0, |row| row.as_ref().len()));
        if columns == 0 {
            return Err(Error::argument("the terrain has no heights"));
        }
        if rows.saturating_mul(columns) > MAX_CELLS {
            return Err(Error::limit(format!(
                "the terrain has {rows} × {columns} heights, and the limit is {MAX_CELLS}"
            )));
        }
        for (index, row) in heights.iter().map(AsRef::as_ref).enumerate() {
            if row.len() != columns {
                let message = format!("terrain row {index} has {} heights, but row 0 has {columns}", row.len());
                return Err(Error::argument(message).with_help("give every row the same number of heights"));
            }
            for (column, &height) in row.iter().enumerate() {
                range::within("the height", height, MAX_HEIGHT)
                    .map_err(|error| error.at(format_args!("terrain row {index}, column {column}")))?;
            }
        }
        let at = |x: usize, z: usize| heights[z.min(rows - 1)].as_ref()[x.min(columns - 1)] as f32;
        let (width, depth) = (columns.max(2) - 1, rows.max(2) - 1);
        let corners = |x, z| Cell { h00: at(x, z), h10: at(x + 1, z), h01: at(x, z + 1), h11: at(x + 1, z + 1) };
        let cells: Vec<_> = (0..width * depth).map(|index| corners(index % width, index / width)).collect();
        let clearances = clearances(&cells, width, cell);
        Ok(Self(Arc::new(Field { origin, cell, size: [width as i32, depth as i32], cells, clearances })))
    }

    /// The ground's height at a point, just as a step finds it.
    pub fn height(&self, x: f64, z: f64) -> f64 {
        let spot = self.0.spot::<Scalar>(self.0.in_cells(Vec2 { x: x.into(), z: z.into() }));
        self.0.height(&spot).to_array()[0].into()
    }

    pub(super) fn field(&self) -> &Field {
        &self.0
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Terrain({} × {} cells of {} m)", self.0.size[0], self.0.size[1], self.0.cell)
    }
}

/// How far each cell is from a steep one, by a chessboard distance transform.
fn clearances(cells: &[Cell], width: usize, size: f64) -> Vec<Clearance> {
    let is_steep = |cell: &Cell| {
        let x = (cell.h10 - cell.h00).abs().max((cell.h11 - cell.h01).abs());
        let z = (cell.h01 - cell.h00).abs().max((cell.h11 - cell.h10).abs());
        f64::from(x * x + z * z).sqrt() > 0.999 * STEEP * size
    };
    let mut steps: Vec<u32> = cells.iter().map(|cell| if is_steep(cell) { 0 } else { u32::MAX }).collect();
    if !steps.contains(&0) {
        return Vec::new();
    }
    // One sweep carries distances forward, and the same sweep over the reversed grid carries them back.
    for _ in 0..2 {
        for index in 0..steps.len() {
            let x = index % width;
            let above = index
                .checked_sub(width)
                .map_or(0..0, |up| up - usize::from(x > 0)..up + 1 + usize::from(x + 1 < width));
            let nearest = steps[above].iter().chain(&steps[index - usize::from(x > 0)..index]).min();
            steps[index] = steps[index].min(nearest.map_or(u32::MAX, |steps| steps.saturating_add(1)));
        }
        steps.reverse();
    }
    let metres = |steps: u32| (f64::from(steps.saturating_sub(1)) * size * 0.999) as f32;
    steps.into_iter().map(|steps| Clearance { metres: metres(steps), ..Clearance::default() }).collect()
}
