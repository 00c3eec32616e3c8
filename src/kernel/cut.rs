//! Cutting each lane's step at its next boundary, so that nothing changes within a pass.

use super::advance::{GRAIN, Playing};
use super::pass::{Pass, Span};
use super::{Context, mix};
use crate::bank::INSTANT;
use crate::simd::{D, Lanes, M};
use crate::store::{Block, WarpRow};

/// The stage: sets how long this pass is, which features take part, and the lead clip's span.
#[inline(always)]
pub(super) fn cut<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>, part: f64) {
    let (seats, active, none) = (&pass.seats, pass.active, M::from(false));
    let playing = Playing::new(&context.bank, pass.clip);
    let speed = pass.rate * playing.keys_per_second;
    let mut dt = pass.left;
    (pass.mixing, pass.queued, pass.in_montage, pass.warping) = (none, none, none, none);

    if let Some(rows) = seats.rows(block.side.mix.used(), active) {
        (pass.mixing, pass.mix) = (rows.has, rows.get());
        dt = sooner(dt, rows.has & pass.mix.fade_left.gt(0.0), pass.mix.fade_left);
    }
    if let Some(rows) = seats.rows(block.side.montage.used(), active) {
        (pass.in_montage, pass.montage) = (rows.has, rows.get());
        let keys = pass.montage.length.to_f64() - pass.montage.clock;
        dt = sooner(dt, rows.has, (keys / pass.montage.speed).max(0.0));
    }
    if block.side.queue.len() > 0 {
        pass.queued = seats.within(&block.side.queue.mask()) & active;
        let end = playing.length.to_f64().only(!pass.rate.lt(0.0));
        let moving = pass.rate.lt(0.0) | pass.rate.gt(0.0);
        // A still pose is at both its ends at once.
        let seconds = ((end - pass.clock) / speed).max(0.0).only(playing.keys_per_second.gt(0.0));
        dt = sooner(dt, pass.queued & moving, seconds);
    }
    if let Some(rows) = seats.rows(block.side.warp.used(), active) {
        let warp = rows.get();
        let of_montage = warp.flags.has(WarpRow::MONTAGE);
        let (clock, speed) =
            (of_montage.select(pass.montage.clock, pass.clock), of_montage.select(pass.montage.speed, speed));
        let (opens, closes) = ((warp.from - clock) / speed, (warp.to - clock) / speed);
        let (going, waiting) = (rows.has & speed.gt(0.0), opens.gt(INSTANT) & (clock + GRAIN).lt(warp.from));
        pass.warping = going & !waiting & closes.gt(0.0);
        dt = sooner(dt, going, waiting.select(opens, closes).max(0.0));
    }
    if part < context.dt {
        let parts_left = (pass.left * (1.0 / part) - 1e-6).floor().max(0.0);
        dt = sooner(dt, in_parts(pass, block, context), pass.left - parts_left * part);
    }

    pass.dt = if active.all() { dt } else { dt.only(active) };
    pass.seconds = pass.dt.narrow();
    if pass.mixing.any() {
        pass.progress = mix::progress(&pass.mix, pass.mix.fade_left - pass.dt * 0.5);
    }
    pass.span = Span { playing, from: pass.clock, to: pass.clock + speed * pass.dt, lanes: active };
}

#[inline(always)]
fn sooner<L: Lanes>(dt: D<L>, mask: M<L>, boundary: D<L>) -> D<L> {
    mask.select(boundary.min(dt), dt)
}

/// The lanes whose motion has no closed form, and so only converges as steps get shorter.
#[inline(always)]
fn in_parts<L: Lanes>(pass: &Pass<L>, block: &Block<'_>, context: &Context<'_>) -> M<L> {
    let decaying = pass.seats.within(&(block.side.inertia.mask() | block.side.offset.mask()));
    let walled = pass.drive.radius.gt(0.0) & context.world.wall_grid().is_some();
    pass.mixing | decaying | walled | pass.drive.turn_rate.abs().gt(0.0) | context.world.field().is_some()
}
