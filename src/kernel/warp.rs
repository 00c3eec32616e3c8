//! Warping: the authored path, plus a share of the miss that would remain at the end of the window.
//!
//! The miss is worked out afresh from where the agent is, so a new target, a push or a wall needs no special case.

use super::Context;
use super::advance::Playing;
use super::extract::{extras, sample};
use super::pass::{Pass, Shift};
use crate::simd::{F, Lanes, Vec2};
use crate::store::{Block, WarpRow};

/// With less path or turning than this left in the window, the miss is spread over time.
const NONE_LEFT: f32 = 1e-4;

/// The stage: replaces the root motion of agents inside their window.
#[inline(always)]
pub(super) fn warp<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(mut rows) = pass.seats.rows(block.side.warp.used(), pass.warping) else { return };
    let (mut warp, lanes, bank, scale) = (rows.get(), rows.has, &context.bank, pass.drive.scale);
    let playing = Playing::new(bank, pass.span.playing.clip);
    let (from, to) = (pass.span.from, pass.in_montage.select(pass.montage.clock, pass.clock));
    let cursors = [playing.cursor(bank, from), playing.cursor(bank, to), playing.cursor(bank, warp.to)];
    let [a, b, end] = [sample(bank, &cursors[0]), sample(bank, &cursors[1]), sample(bank, &cursors[2])];
    let [at_a, at_b, at_end] = [extras(bank, &cursors[0]), extras(bank, &cursors[1]), extras(bank, &cursors[2])];

    warp.frame = warp.flags.has(WarpRow::BEGUN).select(warp.frame, pass.heading - a.yaw);
    warp.flags = warp.flags | WarpRow::BEGUN;
    rows.set(warp, 0..1);
    let (frame, unit) = (warp.frame.rotor(), playing.unit * scale);
    let last = !(to + playing.instant()).lt(warp.to);
    let by_time = last.select(1.0.into(), ((to - from) / (warp.to - from)).narrow());

    let unwarped = pass.heading + (end.yaw - a.yaw);
    let heading = warp.flags.has(WarpRow::HEADING).select(warp.heading, unwarped);
    let turn = share(at_a.turned, at_b.turned, at_end.turned, by_time).wide() * (heading - unwarped).to_f64();

    let point = (Vec2 { x: warp.point_x, z: warp.point_z } * scale).turned(heading.rotor());
    let miss = (Vec2 { x: warp.x, z: warp.z } - pass.position).narrow() - point - a.to(&end, unit).turned(frame);
    let rise_miss = (warp.y - pass.y).narrow() - (warp.point_y + (at_end.rise - at_a.rise)) * scale;
    let rise_miss = rise_miss.only(pass.flying);
    let (distance, allowed) =
        ((miss.dot(miss) + rise_miss * rise_miss).sqrt(), (at_end.path - at_a.path) * scale * warp.max_stretch);
    let limited = distance.gt(allowed) & warp.max_stretch.lt(f32::MAX);
    let taken = share(at_a.path, at_b.path, at_end.path, by_time) * limited.select(allowed / distance, 1.0.into());
    let taken = taken.only(warp.flags.has(WarpRow::POSITION));

    let planar = (a.to(&b, unit).turned(frame) + miss * taken).wide();
    let lift = (((at_b.rise - at_a.rise) * scale).only(pass.flying) + rise_miss * taken).wide();
    pass.root = Shift {
        planar: lanes.select(planar, pass.root.planar),
        lift: lanes.select(lift, pass.root.lift),
        yaw: lanes.select(b.yaw - a.yaw + turn.round_wrapping(), pass.root.yaw),
    };
}

/// The share of what is left of a rising measure, up to `end`, that lies between `a` and `b`.
#[inline(always)]
fn share<L: Lanes>(a: F<L>, b: F<L>, end: F<L>, by_time: F<L>) -> F<L> {
    ((end - a).gt(NONE_LEFT) & by_time.lt(1.0)).select(((b - a) / (end - a)).clamp(0.0, 1.0), by_time)
}
