//! The ground and the walls, as meshes.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::model::{Mesh, Model, Primitive};
use crate::world::{Terrain, World};

/// How far the ground reaches past the agents and the walls, in metres.
const MARGIN: f64 = 5.0;
/// The most of a terrain's points that are kept along each axis.
const MOST_POINTS: usize = 512;
const WALL_THICKNESS: f64 = 0.1;
/// The height of a wall that was given no top.
const WALL_HEIGHT: f64 = 2.0;

/// A point and two triangles for each cell.
pub(crate) const MOST_GROUND_BYTES: usize = (MOST_POINTS + 3) * (MOST_POINTS + 3) * 3 * 12;
/// Eight corners and twelve triangles.
pub(crate) const WALL_BYTES: usize = 20 * 12;

/// A box along the world's axes.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub low: DVec3,
    pub high: DVec3,
}

impl Bounds {
    pub(crate) fn round(point: DVec3) -> Self {
        Self { low: point, high: point }
    }

    pub(crate) fn with(self, point: DVec3) -> Self {
        Self { low: self.low.min(point), high: self.high.max(point) }
    }
}

/// The scenery round agents that kept within `visited`, relative to `origin`. With no terrain, the lowest stood on it.
pub(crate) fn scenery(world: &World, visited: Bounds, origin: DVec3) -> Model {
    let floor = |at: DVec2| world.terrain().map_or(visited.low.y, |terrain| terrain.height(at.x, at.y));
    let wall_ends =
        world.walls().iter().flat_map(|&[x0, z0, x1, z1]| [DVec3::new(x0, 0.0, z0), DVec3::new(x1, 0.0, z1)]);
    let area = wall_ends.fold(visited, Bounds::with);
    let lines = [0, 1].map(|axis| grid_lines(world.terrain(), axis, area.low.xz()[axis], area.high.xz()[axis]));

    let mut model = Model::default();
    let parts = [
        ("Ground", [0.3, 0.31, 0.3], ground(&lines, floor, origin)),
        ("Walls", [0.62, 0.62, 0.65], walls(world, floor, origin)),
    ];
    for (name, colour, primitive) in parts.into_iter().filter(|(.., primitive)| !primitive.triangles.is_empty()) {
        let material = Some(model.add_matte(name, colour));
        model.meshes.push(Mesh { name: name.into(), primitives: vec![Primitive { material, ..primitive }] });
    }
    model
}

/// Where the ground has its points along x or z. A large terrain is cut to the area in use, and only then thinned.
fn grid_lines(terrain: Option<&Terrain>, axis: usize, low: f64, high: f64) -> Vec<f64> {
    let [low, high] = [low - MARGIN, high + MARGIN];
    let Some(terrain) = terrain else { return vec![low, high] };
    let count = [terrain.rows().next().map_or(0, <[f32]>::len), terrain.rows().len()][axis];
    let line = |point: usize| terrain.origin()[axis] + point as f64 * terrain.cell();
    let point = |place: f64| (((place - line(0)) / terrain.cell()) as usize).min(count - 1);
    let [first, last] = if count <= MOST_POINTS { [0, count - 1] } else { [point(low), point(high)] };
    let stride = (last - first + 1).div_ceil(MOST_POINTS);
    let mut lines: Vec<f64> = (first..last).step_by(stride).chain([last]).map(line).collect();
    lines.splice(..0, Some(low).filter(|&low| low < line(first)));
    lines.extend(Some(high).filter(|&high| high > line(last)));
    lines
}

fn ground([xs, zs]: &[Vec<f64>; 2], floor: impl Fn(DVec2) -> f64, origin: DVec3) -> Primitive {
    let mut ground = Primitive::default();
    for &z in zs {
        let points = xs.iter().map(|&x| DVec3::new(x, floor(DVec2::new(x, z)), z) - origin);
        ground.positions.extend(points.map(|point| point.as_vec3().to_array()));
    }
    let columns = xs.len() as u32;
    for corner in (0..zs.len() as u32 - 1).flat_map(|row| row * columns..(row + 1) * columns - 1) {
        ground.add_quad([corner, corner + columns, corner + columns + 1, corner + 1]);
    }
    ground
}

/// A box for each wall that is switched on.
fn walls(world: &World, floor: impl Fn(DVec2) -> f64, origin: DVec3) -> Primitive {
    let off = world.walls_off();
    let mut walls = Primitive::default();
    for (wall, &[x0, z0, x1, z1]) in
        world.walls().iter().enumerate().filter(|(wall, _)| off.binary_search(wall).is_err())
    {
        let [start, end] = [DVec2::new(x0, z0), DVec2::new(x1, z1)];
        let [given_bottom, given_top] = world.wall_heights().get(wall).copied().unwrap_or([f64::NAN; 2]);
        let floors = [start, start.midpoint(end), end].map(&floor);
        let lowest_floor = floors.into_iter().fold(f64::INFINITY, f64::min);
        let along = (end - start).normalize_or(DVec2::X) * WALL_THICKNESS / 2.0;
        let aside = along.perp();
        let first = walls.positions.len() as u32;
        for (corner, under) in [
            (start - along - aside, floors[0]),
            (start - along + aside, floors[0]),
            (end + along + aside, floors[2]),
            (end + along - aside, floors[2]),
        ] {
            let bottom = if given_bottom.is_finite() { given_bottom } else { lowest_floor.min(given_top) };
            let top = if given_top.is_finite() { given_top } else { under.max(bottom) + WALL_HEIGHT };
            let points = [bottom, top].map(|y| DVec3::new(corner.x, y, corner.y) - origin);
            walls.positions.extend(points.map(|point| point.as_vec3().to_array()));
        }
        for face in [[0, 2, 3, 1], [2, 4, 5, 3], [4, 6, 7, 5], [6, 0, 1, 7], [1, 3, 5, 7], [6, 4, 2, 0]] {
            walls.add_quad(face.map(|corner| first + corner));
        }
    }
    walls
}
