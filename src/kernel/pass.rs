//! What the stages hand one another about a vector of agents, and how it comes from and returns to the block.

use bytemuck::Zeroable;

use super::Seats;
use super::advance::{Cursor, Playing};
use super::extract::Motion;
use super::sync::Gait;
use crate::simd::{Angle, D, F, I, Lanes, M, Value, Vec2};
use crate::store::{BLOCK, Block, Drive, DriveLanes, Fall, Link, MixLanes, MontageLanes, Side};

/// A stretch of a clip. `to` is not yet wrapped or clamped.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Span<L: Lanes> {
    pub playing: Playing<L>,
    pub from: D<L>,
    pub to: D<L>,
    pub lanes: M<L>,
}

/// A movement in world axes.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Shift<L: Lanes> {
    pub planar: Vec2<D<L>>,
    pub lift: D<L>,
    pub yaw: Angle<L>,
}

/// Movements that commands ask for, by seat.
#[derive(Zeroable)]
pub(crate) struct Push {
    pub x: [f64; BLOCK],
    pub y: [f64; BLOCK],
    pub z: [f64; BLOCK],
    pub yaw: [i32; BLOCK],
}

/// A vector of agents on its way through the stages. A step that is cut passes through them more than once.
#[derive(Zeroable)]
pub(super) struct Pass<L: Lanes> {
    pub seats: Seats,
    /// The lanes that take part in this pass, the time that it covers, and the time left, this pass included.
    pub active: M<L>,
    pub dt: D<L>,
    pub seconds: F<L>,
    pub left: D<L>,

    pub position: Vec2<D<L>>,
    pub y: D<L>,
    pub heading: Angle<L>,
    pub clip: I<L>,
    pub clock: D<L>,
    pub rate: D<L>,
    /// The keys around `clock`, once a pass has been made.
    pub cursor: Cursor<L>,

    pub drive: DriveLanes<L>,
    /// The lanes that have a row in the drive table.
    pub driven: M<L>,
    /// What an approach multiplies travel by.
    pub stretch: F<L>,
    pub flying: M<L>,
    pub falling: M<L>,
    /// The lanes that a command raises. A walker among them stays up until the next step.
    pub lifted: M<L>,
    pub fall_speed: D<L>,
    /// Agents whose transforms are this step's to write: not controllers or followers.
    pub free: M<L>,
    pub held: M<L>,

    /// The lanes that have each feature in this pass.
    pub mixing: M<L>,
    pub queued: M<L>,
    pub in_montage: M<L>,
    pub warping: M<L>,
    pub mix: MixLanes<L>,
    pub montage: MontageLanes<L>,
    /// The fade's mean progress over this pass, from 0 to 1.
    pub progress: F<L>,
    pub gait: Gait<L>,

    /// The stretch of the lead clip or, once montages have run, of the clip that moves the agent.
    pub span: Span<L>,
    pub motion: Motion<L>,
    /// `motion` in world axes, scaled and warped.
    pub root: Shift<L>,
    /// What the agent is asked to do and, after walls and terrain, does.
    pub shift: Shift<L>,
    /// The lanes that a wall turned aside.
    pub deflected: M<L>,

    /// The sum of what was asked.
    pub delta: [F<L>; 3],
    pub delta_yaw: Angle<L>,
}

/// Loads what gameplay has set, with locomotion's turn added, and gives the lanes that have either.
#[inline(always)]
pub(super) fn load_drive<L: Lanes>(drive: &mut DriveLanes<L>, seats: &Seats, side: &mut Side) -> M<L> {
    let (scale, step_height) = (F::from(Drive::PLAIN.scale), F::from(Drive::PLAIN.step_height));
    let (live, mut driven) = (M::from_bits(seats.live), M::from(false));
    if let Some(rows) = seats.rows(side.drive.used(), live) {
        let (row, has) = (rows.get(), rows.has);
        driven = has;
        *drive = DriveLanes {
            velocity_x: row.velocity_x.only(has),
            velocity_y: row.velocity_y.only(has),
            velocity_z: row.velocity_z.only(has),
            turn_rate: row.turn_rate.only(has),
            scale: has.select(row.scale, scale),
            modes: row.modes.only(has),
            radius: row.radius.only(has),
            step_height: has.select(row.step_height, step_height),
        };
    } else {
        *drive = DriveLanes { scale, step_height, ..Zeroable::zeroed() };
    }
    if let Some(rows) = seats.rows(side.steer.used(), live) {
        let has = rows.has & !seats.within(&side.locked);
        drive.turn_rate += rows.get().turn_rate.only(has);
        driven = driven | has;
    }
    driven
}

impl<L: Lanes> Pass<L> {
    #[inline(always)]
    pub(super) fn load(&mut self, seats: Seats, block: &mut Block<'_>, dt: f64) {
        let (columns, live) = (&block.columns, M::from_bits(seats.live));
        (self.seats, self.active, self.left) = (seats, live, dt.into());
        let seats = &seats;
        seats.read(
            [columns.x, columns.y, columns.z, columns.clock, columns.rate],
            [&mut self.position.x, &mut self.y, &mut self.position.z, &mut self.clock, &mut self.rate],
        );
        seats.read([columns.heading, columns.clip], [&mut self.heading, &mut self.clip]);
        (self.delta, self.delta_yaw) = ([F::zero(); 3], I::zero());

        self.driven = load_drive(&mut self.drive, seats, block.side);
        self.stretch = 1.0.into();
        if let Some(rows) = seats.rows(block.side.approach.used(), live) {
            self.stretch = rows.has.select(rows.get().stretch, self.stretch);
        }
        self.flying = self.drive.modes.has(Drive::FLYING);
        self.free = live & !self.drive.modes.has(Drive::CONTROLLER);
        self.held = seats.within(&block.side.held);
        (self.falling, self.lifted) = (false.into(), false.into());
        if let Some(rows) = seats.rows(block.side.fall.used(), live) {
            (self.falling, self.fall_speed) = (rows.has, rows.get().speed);
        }
        if let Some(rows) = seats.rows(block.side.link.used(), live) {
            let link = rows.get();
            self.free = self.free & !rows.has;
            self.rate = (rows.has & link.flags.has(Link::SYNC)).select(link.rate, self.rate);
        }
    }

    /// Writes back the transform and, where it has changed, whether the agent is falling.
    #[inline(always)]
    pub(super) fn store_transform(&self, block: &mut Block<'_>) {
        let (seats, free, columns) = (&self.seats, self.free.bits(), &mut block.columns);
        seats.put_all(&mut [columns.x, columns.y, columns.z], [self.position.x, self.y, self.position.z], free);
        seats.put(columns.heading, self.heading, free);

        if block.side.fall.len() == 0 && !self.falling.any() {
            return;
        }
        let was_falling = seats.within(&block.side.fall.mask());
        let speeds = self.fall_speed.to_array();
        for lane in ((was_falling & !self.falling) | (self.falling & !was_falling)).lanes() {
            let falls = self.falling.bits() >> lane & 1 != 0;
            block.side.fall.set(seats.seat(lane), falls.then_some(Fall { speed: speeds[lane], spare: 0.0 }));
        }
        if let Some(mut rows) = seats.rows(block.side.fall.used(), self.falling) {
            rows.set(crate::store::FallLanes { speed: self.fall_speed, spare: D::zero() }, 0..1);
        }
    }

    /// Writes back the clock, and publishes the delta or, for a later part of the step, adds to it.
    #[inline(always)]
    pub(super) fn store_step(&self, block: &mut Block<'_>, adding: bool) {
        let (seats, columns) = (&self.seats, &mut block.columns);
        seats.put(columns.clock, self.clock, seats.live);
        let [dx, dy, dz] = self.delta;
        if let Some(deltas) = &mut columns.deltas {
            let mut values = [dx, dy, dz, self.delta_yaw.radians()];
            if adding {
                for (value, column) in values.iter_mut().zip(deltas.iter()) {
                    *value += seats.get(column);
                }
                let turn = F::from(std::f32::consts::TAU).only(values[3].abs().gt(std::f32::consts::PI));
                values[3] = values[3] - turn.flip(values[3].bits());
            }
            seats.put_all(deltas, values, seats.live);
        }
        if let Some(mut rows) = seats.rows(block.side.link.used(), M::from_bits(seats.live)) {
            let mut link = rows.get();
            (link.dx, link.dy, link.dz, link.dyaw) =
                (link.dx + dx, link.dy + dy, link.dz + dz, link.dyaw + self.delta_yaw);
            rows.set(link, 0..1);
        }
    }
}
