//! Inertialization: the jump that a transition would have made, decaying away.

use super::pass::Pass;
use crate::simd::{Decay, F, Lanes, UNITS_PER_TURN, Vec2};
use crate::store::Block;

/// A critically damped spring of this rate, over the half-life, leaves one half from rest after that time.
const SPRING: f32 = 1.678_347;
/// The transition is over once every difference, and every rate of change, is this small.
const SETTLED: f32 = 1e-6;

/// The stage: adds the difference in velocity to the motion, and lets that and the difference in pose decay.
#[inline(always)]
pub(super) fn decay<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>) {
    let Some(mut rows) = pass.seats.rows(block.side.inertia.used(), pass.active) else { return };
    let (mut row, has, dt) = (rows.get(), rows.has, pass.seconds);
    let per_second = F::from(1.0) / row.half_life;

    let decay = Decay::over(dt * per_second * std::f32::consts::LN_2);
    let time = dt * decay.mean;
    let chord = pass.motion.chord() + Vec2 { x: row.velocity_x, z: row.velocity_z } * time;
    let turn = (row.turn_rate * time).wide() * (UNITS_PER_TURN / std::f64::consts::TAU);
    let rise = pass.motion.rise + (row.velocity_y * time).only(pass.flying);
    // The sum may wrap, so it is halved in parts.
    let frame = (pass.motion.yaw >> 1) + (turn * 0.5).round_wrapping();
    pass.motion.set_chord(has, chord, pass.motion.yaw + turn.round_wrapping(), rise);
    pass.motion.frame = has.select(frame, pass.motion.frame);

    let mut largest = F::zero();
    for value in [&mut row.velocity_x, &mut row.velocity_y, &mut row.velocity_z, &mut row.turn_rate] {
        *value = (*value * decay.end).snapped();
        largest = largest.max(value.abs());
    }
    let rate = per_second * SPRING;
    let left = Decay::over(dt * rate).end;
    for (value, speed) in [
        (&mut row.x, &mut row.dx),
        (&mut row.y, &mut row.dy),
        (&mut row.z, &mut row.dz),
        (&mut row.qx, &mut row.dqx),
        (&mut row.qy, &mut row.dqy),
        (&mut row.qz, &mut row.dqz),
        (&mut row.qw, &mut row.dqw),
    ] {
        let carried = (*speed + *value * rate) * (dt * left);
        (*value, *speed) = ((*value * left + carried).snapped(), (*speed * left - carried * rate).snapped());
        largest = largest.max(value.abs()).max(speed.abs());
    }
    rows.set(row, 0..5);
    for lane in (has & largest.lt(SETTLED)).lanes() {
        block.side.inertia.set(pass.seats.seat(lane), None);
    }
}
