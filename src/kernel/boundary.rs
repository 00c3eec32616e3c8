//! What happens at the end of a pass: fades, montages and warps end, and queued clips begin.

use super::Context;
use super::advance::{GRAIN, Playing};
use super::events::{self, EventKind};
use super::pass::Pass;
use crate::bank::INSTANT;
use crate::simd::{F, I, Lanes, M, Value, Vec2};
use crate::store::{Block, Layer, Miss, Mix, Side, WarpRow};

/// The stage. Says whether any lane has time left.
#[inline(always)]
pub(super) fn cross<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) -> bool {
    end_warps(pass, block, context);
    if pass.mixing.any() {
        for lane in (pass.mixing & pass.mix.fade_rate.gt(0.0) & pass.mix.fade_left.lt(INSTANT)).lanes() {
            end_fade(block.side, pass.seats.seat(lane));
        }
    }
    if pass.in_montage.any() {
        let ended = !(pass.montage.clock + pass.montage.speed * INSTANT).lt(pass.montage.length.to_f64());
        for lane in (pass.in_montage & ended).lanes() {
            block.side.montage.set(pass.seats.seat(lane), None);
        }
    }
    if pass.queued.any() {
        start_queued(pass, block, context);
    }
    pass.left = pass.left - pass.dt;
    pass.active = pass.active & pass.left.gt(0.0);
    pass.active.any()
}

#[inline(always)]
fn end_warps<L: Lanes>(pass: &Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(rows) = pass.seats.rows(block.side.warp.used(), pass.active) else { return };
    let (warp, scale) = (rows.get(), pass.drive.scale);
    let reached = warp.flags.has(WarpRow::MONTAGE).select(
        pass.montage.clock + pass.montage.speed * INSTANT,
        pass.clock + pass.span.playing.instant() * pass.rate.max(1.0),
    );
    let ended = rows.has & !(reached + GRAIN).lt(warp.to);
    if !ended.any() {
        return;
    }
    let placed = warp.flags.has(WarpRow::POSITION);
    let point = (Vec2 { x: warp.point_x, z: warp.point_z } * scale).turned(pass.heading.rotor());
    let miss = ((Vec2 { x: warp.x, z: warp.z } - pass.position).narrow() - point).only(placed);
    let height: F<L> = ((warp.y - pass.y).narrow() - warp.point_y * scale).only(placed & pass.flying);
    let yaw = (warp.heading - pass.heading).only(warp.flags.has(WarpRow::HEADING)).to_array();
    let [x, y, z] = [miss.x.to_array(), height.to_array(), miss.z.to_array()];
    for lane in ended.lanes() {
        let seat = pass.seats.seat(lane);
        block.side.warp.set(seat, None);
        block.side.miss.set(seat, Some(Miss { x: x[lane], y: y[lane], z: z[lane], yaw: yaw[lane] }));
        events::raise(block, context, seat, EventKind::Arrived);
    }
}

/// Drops the layers that have faded out, and the mix itself if one free clip is left.
fn end_fade(side: &mut Side, seat: usize) {
    let Some(&mix) = side.mix.get(seat) else { return };
    for (index, table) in side.layers.iter_mut().enumerate() {
        let staying = table.get(seat).filter(|_| (index as i32) < mix.staying);
        table.set(seat, staying.map(|&layer| Layer { from: layer.to, motion_from: layer.to, ..layer }));
    }
    let steady =
        Mix { fade_left: 0.0, fade_rate: 0.0, keep_from: mix.keep_to, from: mix.to, motion_from: mix.to, ..mix };
    side.mix.set(seat, Some(steady).filter(|mix| mix.staying > 0 || mix.stride != Layer::FREE));
}

/// Hands over from a one-shot that has reached the end that it was heading for.
#[inline(always)]
fn start_queued<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let (playing, backward) = (&pass.span.playing, pass.rate.lt(0.0));
    let instant = playing.instant() * pass.rate.max(pass.rate * -1.0).max(1.0);
    let at_end = !(pass.clock + instant).lt(playing.length.to_f64());
    let (at_start, still) = (!pass.clock.gt(instant), !playing.keys_per_second.gt(0.0));
    let ended: M<L> = pass.queued & (still | (backward & at_start) | (!backward & at_end));
    if !ended.any() {
        return;
    }
    let (mut clips, mut clocks) = (pass.clip.to_array(), pass.clock.to_array());
    for lane in ended.lanes() {
        let seat = pass.seats.seat(lane);
        let Some(&next) = block.side.queue.get(seat) else { continue };
        let Some(track) = context.bank.tracks.get(next.clip as usize) else { continue };
        let from_end = track.once() && (backward.bits() >> lane & 1 != 0 || track.keys_per_second == 0.0);
        (clips[lane], clocks[lane]) = (next.clip, if from_end { track.length() } else { 0.0 });
        block.columns.clip[seat] = next.clip;
        block.side.queue.set(seat, None);
        if block.side.warp.get(seat).is_some_and(|warp| warp.flags & WarpRow::MONTAGE == 0) {
            block.side.warp.set(seat, None);
        }
    }
    (pass.clip, pass.clock) = (I::load(&clips), Value::load(&clocks));
    pass.cursor = ended.select(Playing::new(&context.bank, pass.clip).cursor(&context.bank, pass.clock), pass.cursor);
}
