//! Turning motion into world axes, adding what code and gravity ask for, and moving the agent.

use std::f64::consts::TAU;

use super::Context;
use super::pass::{Pass, Shift};
use crate::simd::{Angle, D, F, I, Lanes, M, Turning, UNITS_PER_TURN, Vec2};
use crate::store::Drive;

/// The lanes whose code-driven movement goes ahead.
#[inline(always)]
fn steered<L: Lanes>(pass: &Pass<L>) -> M<L> {
    pass.driven & !(pass.in_montage | pass.warping | pass.held)
}

/// The lanes that root motion moves.
#[inline(always)]
pub(super) fn rooted<L: Lanes>(pass: &Pass<L>) -> M<L> {
    let modes = pass.drive.modes;
    !(modes.has(Drive::OFF | Drive::IGNORE) | (modes.has(Drive::MONTAGES_ONLY) & !pass.in_montage) | pass.held)
}

/// The turn that a rate makes in a time, and half of it.
#[inline(always)]
pub(super) fn turn<L: Lanes>(radians_per_second: F<L>, dt: D<L>) -> [Angle<L>; 2] {
    let turns = radians_per_second.wide() * dt * (1.0 / TAU);
    let turns = turns - (turns * 0.5).round() * 2.0;
    [(turns * UNITS_PER_TURN).round_wrapping(), (turns * (UNITS_PER_TURN / 2.0)).round_wrapping()]
}

/// Scales the motion, and lays it down at the heading halfway through the code-driven turn.
#[inline(always)]
pub(super) fn orient<L: Lanes>(pass: &mut Pass<L>) {
    let motion = &pass.motion;
    let mut frame = pass.heading + motion.frame;
    pass.shift.yaw = I::zero();
    if pass.driven.any() {
        let [whole, half] = turn(pass.drive.turn_rate.only(steered(pass)), pass.dt);
        (pass.shift.yaw, frame) = (whole, frame + half);
    }
    let mut planar = Turning::new(motion.travel * (pass.drive.scale * pass.stretch), frame).finish();
    if motion.far.any() {
        let rotor = (frame.to_f64() * (1.0 / UNITS_PER_TURN)).rotor_of_turns();
        planar = motion.far.select((motion.far_travel * pass.drive.scale.wide()).turned(rotor), planar);
    }
    pass.root = Shift { planar, lift: (motion.rise * pass.drive.scale).wide(), yaw: motion.yaw };
}

/// Sums what is asked of the agent, and adds that to the published delta.
#[inline(always)]
pub(super) fn ask<L: Lanes>(pass: &mut Pass<L>, context: &Context<'_>) {
    let (mut shift, rooted) = (pass.root, rooted(pass) & pass.active);
    if !rooted.all() {
        let planar = Vec2 { x: shift.planar.x.only(rooted), z: shift.planar.z.only(rooted) };
        shift = Shift { planar, lift: shift.lift.only(rooted), yaw: shift.yaw.only(rooted) };
    }
    if pass.driven.any() {
        let (drive, steered) = (&pass.drive, steered(pass));
        shift.planar = shift.planar + Vec2 { x: drive.velocity_x, z: drive.velocity_z }.only(steered).wide() * pass.dt;
        shift.lift += drive.velocity_y.only(steered).wide() * pass.dt;
        shift.yaw += pass.shift.yaw;
    }
    (pass.shift, pass.deflected) = (shift, false.into());
    if pass.falling.any() {
        fall(pass, pass.falling, pass.dt, context.world.gravity());
    }
    let Shift { planar, lift, yaw } = pass.shift;
    for (sum, part) in pass.delta.iter_mut().zip([planar.x, lift, planar.z]) {
        *sum += part.narrow();
    }
    pass.delta_yaw += yaw;
    if pass.driven.any() {
        // Code may ask a walker to rise, but it keeps to the ground.
        pass.shift.lift = lift.only(pass.flying | pass.falling);
    }
}

/// Lets gravity act on `lanes` for a time, along the exact parabola.
#[inline(always)]
pub(super) fn fall<L: Lanes>(pass: &mut Pass<L>, lanes: M<L>, time: D<L>, gravity: f64) {
    let gained = time * gravity;
    pass.shift.lift = lanes.select(pass.shift.lift - (pass.fall_speed + gained * 0.5) * time, pass.shift.lift);
    pass.fall_speed = lanes.select(pass.fall_speed + gained, pass.fall_speed);
}

/// Moves the agent. A controller or follower moves only for the rest of this step, and is not written back.
#[inline(always)]
pub(super) fn apply<L: Lanes>(pass: &mut Pass<L>) {
    pass.position = pass.position + pass.shift.planar;
    pass.y += pass.shift.lift;
    pass.heading += pass.shift.yaw;
}
