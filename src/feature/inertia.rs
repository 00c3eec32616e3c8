//! Inertialization: the jump that a transition would have made, decaying away.

use std::f32::consts::LN_2;
use std::f64::consts::TAU;

use super::check::{MAX_STATE, bounded};
use super::list::StageFn;
use super::{Block, Checked, Context, Fault, Feature, FeatureTables, Phase, Stage, Substep, require};
use crate::playback::{LocalDelta, Pose};
use crate::simd::{Decay, F, Lanes, UNITS_PER_TURN, Vec2, vectorised};
use crate::store::{Mask, Row, Run, Tabled, row};
use crate::world::World;

/// A critically damped spring of this rate, over the half-life, leaves one half from rest after that time.
pub(super) const SPRING: f32 = 1.678_347;
/// The transition is over once every difference, and every rate of change, is this small.
const SETTLED: f32 = 1e-6;

row! {
    /// What is left of the jump at a transition.
    struct Inertia, InertiaColumns {
        /// In the agent's frame, before scale.
        velocity_x: f32,
        velocity_y: f32,
        velocity_z: f32,
        turn_rate: f32,
        half_life: f32,
        /// Added to the pose's position.
        x: f32,
        y: f32,
        z: f32,
        /// Added to the identity, and normalised, this turns the pose from the left.
        qx: f32,
        qy: f32,
        qz: f32,
        qw: f32,
        /// The rates of change of those seven.
        dx: f32,
        dy: f32,
        dz: f32,
        dqx: f32,
        dqy: f32,
        dqz: f32,
        dqw: f32,
    }
}

impl Inertia {
    /// What is left of the jump in pose, for [`Pose::with_jump`].
    pub(crate) fn jump(&self) -> [f32; 7] {
        [self.x, self.y, self.z, self.qx, self.qy, self.qz, self.qw]
    }
}

impl Tabled for Inertia {
    type Item = ();
    const PACKS: bool = true;
}

impl Feature for Inertia {
    const TIMED_AS: Stage = Stage::Mix;

    fn stage<L: Lanes>(phase: Phase) -> Option<StageFn> {
        match phase {
            Phase::Prepare => Some(|_, block, _| block.status.outputs_are_flat = false),
            Phase::Animate => Some(decay::<L>),
            Phase::Pose => Some(show::<L>),
            _ => None,
        }
    }

    fn converging(tables: &FeatureTables, _: &World) -> Mask {
        tables.inertia.mask()
    }

    fn check(&self, _: &Checked<'_>) -> Result<(), Fault> {
        require(self.half_life >= 1e-7, "a half-life", self.half_life, "positive")?;
        bounded("a transition's state", &self.to_bits().map(|bits| f32::from_bits(bits as u32)), MAX_STATE)
    }
}

/// Adds the difference in velocity to the delta, and lets that and the difference in pose decay.
fn decay<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    substep.far &= !block.features.inertia.mask();
    let Some(table) = block.features.inertia.used_mut() else { return };
    let next = &block.next.inertia;
    let settled = vectorised!(L, |substep, table, next| {
        let mut settled = Mask::NONE;
        for run in table.layout.runs::<L>(substep.agents) {
            next.prefetch(run);
            let agents = table.layout.agents(run);
            let seconds = substep.seconds(agents).narrow();
            let per_second = F::from(1.0) / run.get(&table.columns.half_life);
            let decay = Decay::over(seconds * per_second * LN_2);

            let flying = agents.within(&substep.roles.flying);
            let delta = with_velocity(&substep.local.get(agents, flying), &table.columns, run, seconds * decay.mean);
            substep.local.set(agents, &delta, flying);

            let velocity_left = slow(&mut table.columns, run, decay.end);
            let pose_left = spring(&mut table.columns, run, per_second * SPRING, seconds);
            agents.only(velocity_left.max(pose_left).lt(SETTLED)).add_to(&mut settled);
        }
        settled
    });
    settled.indices().for_each(|index| block.features.inertia.remove(index));
}

/// A delta, plus the difference in velocity for some seconds.
#[inline(always)]
fn with_velocity<L: Lanes>(
    delta: &LocalDelta<L>,
    columns: &InertiaColumns,
    run: Run<L>,
    seconds: F<L>,
) -> LocalDelta<L> {
    let velocity = Vec2 { x: run.get(&columns.velocity_x), z: run.get(&columns.velocity_z) };
    let turn = (run.get(&columns.turn_rate) * seconds).wide() * (UNITS_PER_TURN / TAU);
    LocalDelta {
        travel: delta.chord() + velocity * seconds,
        // The sum may wrap, so it is halved in parts.
        frame: (delta.yaw >> 1) + (turn * 0.5).round_wrapping(),
        yaw: delta.yaw + turn.round_wrapping(),
        rise: delta.rise + run.get(&columns.velocity_y) * seconds,
    }
}

/// Multiplies the difference in velocity, and gives its largest part.
#[inline(always)]
fn slow<L: Lanes>(columns: &mut InertiaColumns, run: Run<L>, factor: F<L>) -> F<L> {
    let mut largest = F::zero();
    for column in [&mut columns.velocity_x, &mut columns.velocity_y, &mut columns.velocity_z, &mut columns.turn_rate] {
        let value = (run.get(column) * factor).snapped();
        run.set(column, value);
        largest = largest.max(value.abs());
    }
    largest
}

/// Lets a critically damped spring pull the difference in pose toward zero, and gives its largest part.
#[inline(always)]
fn spring<L: Lanes>(columns: &mut InertiaColumns, run: Run<L>, rate: F<L>, seconds: F<L>) -> F<L> {
    let left = Decay::over(seconds * rate).end;
    let mut largest = F::zero();
    for (values, speeds) in [
        (&mut columns.x, &mut columns.dx),
        (&mut columns.y, &mut columns.dy),
        (&mut columns.z, &mut columns.dz),
        (&mut columns.qx, &mut columns.dqx),
        (&mut columns.qy, &mut columns.dqy),
        (&mut columns.qz, &mut columns.dqz),
        (&mut columns.qw, &mut columns.dqw),
    ] {
        let carried = (run.get(speeds) + run.get(values) * rate) * (seconds * left);
        let value = (run.get(values) * left + carried).snapped();
        let speed = (run.get(speeds) * left - carried * rate).snapped();
        run.set(values, value);
        run.set(speeds, speed);
        largest = largest.max(value.abs()).max(speed.abs());
    }
    largest
}

/// Adds what is left of the difference in pose.
fn show<L: Lanes>(substep: &mut Substep, block: &mut Block<'_>, _: &Context<'_>) {
    let Some((table, poses)) = block.features.inertia.used().zip(block.columns.poses.as_mut()) else { return };
    vectorised!(L, |substep, table, poses| {
        for run in table.layout.runs::<L>(substep.agents) {
            let agents = table.layout.agents(run);
            let left = &table.columns;
            let [x, y, z] = [run.get(&left.x), run.get(&left.y), run.get(&left.z)];
            let jump = [x, y, z, run.get(&left.qx), run.get(&left.qy), run.get(&left.qz), run.get(&left.qw)];
            Pose::read(agents, poses, false).with_jump(jump).write(agents, poses, false);
        }
    });
}
