//! Keeping agents on the ground: ledges, cliffs, standing and landing.

use super::events::{self, EventKind};
use super::pass::Pass;
use super::{Context, apply, walls};
use crate::simd::{D, F, I, Lanes, M, Vec2};
use crate::store::Block;
use crate::world::{Field, STEEP, Spot};

/// Farther than any cell's edge.
const NEVER: f64 = 1e30;
/// A piece of the path shorter than this share of a cell has no slope that can be measured.
const SLIVER: f64 = 1e-4;
/// Heights are `f32`: a step of just `step_height` must not round to one that is taller.
const ALLOWANCE: f32 = 1e-4;

/// The stage after moving: walkers follow the ground, fallers land on it, and no one is under it.
#[inline(always)]
pub(super) fn stand<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let (mut ground, mut on_ground, lanes) = (D::zero(), pass.falling, pass.active & pass.free);
    if let Some(field) = context.world.field() {
        ground = field.height(&field.spot(field.in_cells(pass.position))).wide();
        on_ground = true.into();
    }
    let walking = !(pass.falling | pass.flying | pass.lifted);
    let on_ground = lanes & on_ground & (walking | pass.y.lt(ground));
    pass.y = on_ground.select(ground, pass.y);
    let landed = on_ground & pass.falling;
    if landed.any() {
        pass.falling = pass.falling & !landed;
        for lane in landed.lanes() {
            events::raise(block, context, pass.seats.seat(lane), EventKind::Landed);
        }
    }
}

/// The lanes that move far enough to reach a steep cell. The field must have some.
#[inline(always)]
pub(super) fn may_meet_ledges<L: Lanes>(field: &Field, from: &Spot<L>, length: F<L>) -> M<L> {
    !from.cell.rows(&field.clearances).get().metres.gt(length) & length.gt(0.0)
}

/// The stage before moving: a tall steep rise stops an agent at its foot, and a tall steep drop starts a fall.
#[inline(always)]
pub(super) fn meet_ledges<L: Lanes>(pass: &mut Pass<L>, field: &Field, context: &Context<'_>) {
    let (start, length) = (field.in_cells(pass.position), pass.shift.planar.narrow().length());
    let spot = field.spot(start);
    let lanes = pass.active & pass.free & !pass.flying & may_meet_ledges(field, &spot, length);
    if !lanes.any() {
        return;
    }
    let total = length.wide() * (1.0 / field.cell);
    let found = march(
        pass,
        field,
        Ray { start, direction: pass.shift.planar * (D::from(1.0) / length.wide()), total },
        field.height(&spot),
        lanes,
    );

    if found.drops.any() {
        pass.y = found.drops.select(found.edge_height.wide(), pass.y);
        pass.fall_speed = pass.fall_speed.only(!found.drops);
        pass.falling = pass.falling | found.drops;
        apply::fall(pass, found.drops, pass.dt * (D::from(1.0) - found.edge / total), context.world.gravity());
    }
    if found.stops.any() {
        pass.shift.planar = found.stops.select(pass.shift.planar * (found.foot / total), pass.shift.planar);
        // Part of the way along the chord of a slide may be round a corner, on the far side of a wall.
        if let Some(grid) = context.world.wall_grid().filter(|_| (found.stops & pass.deflected).any()) {
            walls::stop(pass, grid, found.stops & pass.deflected);
        }
    }
}

/// A movement, in cells.
struct Ray<L: Lanes> {
    start: Vec2<D<L>>,
    direction: Vec2<D<L>>,
    total: D<L>,
}

/// The first drop and the first rise that begin within a movement, and how far along it they do.
#[derive(bytemuck::Zeroable)]
struct Ledges<L: Lanes> {
    drops: M<L>,
    edge: D<L>,
    edge_height: F<L>,
    stops: M<L>,
    foot: D<L>,
}

/// Follows a ray from cell to cell. A run of steep cells is followed past the movement's end, to learn its height.
#[inline(always)]
fn march<L: Lanes>(pass: &Pass<L>, field: &Field, ray: Ray<L>, mut height: F<L>, mut lanes: M<L>) -> Ledges<L> {
    let mut axes = [
        Axis::new(ray.start.x, ray.direction.x, field.size[0]),
        Axis::new(ray.start.z, ray.direction.z, field.size[1]),
    ];
    let mut found: Ledges<L> = bytemuck::Zeroable::zeroed();
    let raised = pass.lifted;
    let (mut airborne, mut y, step) =
        (pass.falling | raised, (pass.y + pass.shift.lift.only(raised)).narrow(), pass.drive.step_height + ALLOWANCE);
    // The run that the ray is in: whether it rises (1), drops (−1) or is gentle (0), and where it began.
    let (mut slope, mut run_start, mut run_height, mut at) = (I::<L>::zero(), D::zero(), height, D::zero());
    for _ in 0..field.size[0] + field.size[1] + 4 {
        let exits = [axes[0].exit(), axes[1].exit()];
        let exit = exits[0].min(exits[1]);
        lanes = lanes & exit.lt(NEVER);
        let next_height = field.height(&field.spot(ray.start + ray.direction * exit));
        let (rise, steep) = (next_height - height, ((exit - at) * (STEEP * field.cell)).narrow());
        let piece = I::from(1).only(rise.gt(steep)) - I::from(1).only(rise.lt(-steep));
        let new_run = (exit - at).gt(SLIVER) & !piece.eq(slope);
        (slope, run_start, run_height) =
            (new_run.select(piece, slope), new_run.select(at, run_start), new_run.select(height, run_height));
        lanes = lanes & run_start.lt(ray.total);

        let tall = lanes & (next_height - run_height).abs().gt(step);
        let stops = tall & slope.gt(0) & (!airborne | next_height.gt(y + step));
        let drops = tall & slope.lt(0) & !airborne;
        found.foot = stops.select(run_start, found.foot);
        (found.edge, found.edge_height) =
            (drops.select(run_start, found.edge), drops.select(run_height, found.edge_height));
        (found.stops, found.drops) = (found.stops | stops, found.drops | drops);
        (airborne, y) = (airborne | drops, drops.select(run_height, y));

        lanes = lanes & !stops & (exit.lt(ray.total) | !(slope.eq(0) | (slope.lt(0) & airborne)));
        if !lanes.any() {
            break;
        }
        let along_x = !exits[1].lt(exits[0]);
        axes[0].cross(along_x);
        axes[1].cross(!along_x);
        (at, height) = (exit, next_height);
    }
    found
}

/// The grid lines that a ray crosses along one axis. Beyond the outermost there are no more.
struct Axis<L: Lanes> {
    start: D<L>,
    direction: D<L>,
    line: D<L>,
    step: D<L>,
    last: f64,
}

impl<L: Lanes> Axis<L> {
    #[inline(always)]
    fn new(start: D<L>, direction: D<L>, cells: i32) -> Self {
        let (last, forward) = (f64::from(cells), direction.gt(0.0));
        let line = start.clamp(-1.0, last).floor() + D::from(1.0).only(forward);
        Self { start, direction, line, step: forward.select(1.0.into(), (-1.0).into()), last }
    }

    #[inline(always)]
    fn exit(&self) -> D<L> {
        let ahead = (self.direction.gt(0.0) | self.direction.lt(0.0)) & !(self.line.lt(0.0) | self.line.gt(self.last));
        ahead.select(((self.line - self.start) / self.direction).min(NEVER), NEVER.into())
    }

    #[inline(always)]
    fn cross(&mut self, lanes: M<L>) {
        self.line += self.step.only(lanes);
    }
}
