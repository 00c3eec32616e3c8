//! Advancing the one phase that synced layers share.
//!
//! They cross their strides together, each stride taking the weighted mean of their own times for it.

use super::Context;
use super::advance::Playing;
use super::pass::{Gait, Pass, Span};
use crate::bank::{Stride, Tables};
use crate::simd::{D, F, I, Lanes, M, Rows, Value};
use crate::store::{Block, Layer, Side};

/// More strides than this in one pass count as this many.
const MAX_STRIDES: f64 = 1e12;
/// Strides are taken to repeat after at most this many.
const MAX_ROUND: i32 = 1024;
/// Keeps the mean defined when the synced layers have no weight yet, or no duration.
const TINY: f32 = 1e-9;

/// A layer's weight. Written so, layers that fade out together keep their proportions however light they get.
#[inline(always)]
fn weight<L: Lanes>(from: F<L>, to: F<L>, progress: F<L>) -> F<L> {
    from * (F::from(1.0) - progress) + to * progress
}

/// Weighted sums over the synced layers.
struct Sums<L: Lanes> {
    weight: F<L>,
    now: F<L>,
    next: F<L>,
    previous: F<L>,
}

impl<L: Lanes> Sums<L> {
    #[inline(always)]
    fn add(&mut self, bank: &Tables<'_>, synced: M<L>, stride: I<L>, weight: F<L>) {
        let (stride, weight) = (Rows::new(bank.strides, stride).get(), (weight + TINY).only(synced));
        self.weight += weight;
        self.now += weight * stride.seconds.max(TINY);
        self.next += weight * stride.next_seconds.max(TINY);
        self.previous += weight * stride.previous_seconds.max(TINY);
    }
}

/// The stage: moves the phase, and with it the span of a synced lead.
#[inline(always)]
pub(super) fn advance<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    if !pass.mixing.any() {
        return;
    }
    let (bank, zero) = (&context.bank, F::zero());
    let mut sums = Sums { weight: zero, now: zero, next: zero, previous: zero };
    let lead = pass.mixing & pass.mix.stride.gt(Layer::FREE);
    if lead.any() {
        sums.add(bank, lead, pass.mix.stride, weight(pass.mix.from, pass.mix.to, pass.progress));
    }
    for table in &mut block.side.layers {
        let Some(rows) = pass.seats.rows(table.used(), pass.mixing) else { break };
        let layer = rows.get();
        let synced = rows.has & layer.stride.gt(Layer::FREE);
        if synced.any() {
            sums.add(bank, synced, layer.stride, weight(layer.from, layer.to, pass.progress));
        }
    }
    let synced = sums.weight.gt(0.0);
    if !synced.any() {
        return;
    }

    let from = pass.mix.phase;
    let mut to = from + pass.rate * pass.dt * (sums.weight / sums.now).only(synced).wide();
    let (past, before) = (!to.lt(1.0), to.lt(0.0));
    let (mut strides, crossed) = (D::zero(), synced & (past | before));
    if crossed.any() {
        // What is left over belongs to a stride of another length.
        let edge = D::from(1.0).only(past);
        let mut onward = edge + (to - edge) * (sums.now / past.select(sums.next, sums.previous)).wide();
        let far = crossed & (onward.lt(-1.0) | onward.gt(2.0));
        if far.any() {
            let (mut places, progress) = (onward.to_array(), pass.progress.to_array());
            let played = (pass.rate * pass.dt).to_array();
            for lane in far.lanes() {
                places[lane] = walk(bank, block.side, pass.seats.seat(lane), progress[lane], played[lane]);
            }
            onward = Value::load(&places);
        }
        let onward = onward.clamp(-MAX_STRIDES, MAX_STRIDES);
        strides = onward.floor().only(crossed);
        to = crossed.select(onward - strides, to);
    }
    (pass.gait, pass.mix.phase) = (Gait { from, to, strides, crossed }, to);
    if lead.any() {
        pass.mix.stride = keep_step(bank, &pass.gait, lead, pass.mix.stride, &mut pass.span);
    }
}

/// Where `played` seconds take one agent's phase, in strides from the start of its own, however many that crosses.
#[inline(never)]
fn walk(bank: &Tables<'_>, side: &Side, seat: usize, progress: f32, played: f64) -> f64 {
    let Some(mix) = side.mix.get(seat) else { return 0.0 };
    let lead = Layer { stride: mix.stride, from: mix.from, to: mix.to, ..Layer::default() };
    let synced = || {
        [&lead].into_iter().chain(side.layers.iter().map_while(|table| table.get(seat))).filter_map(|layer| {
            let weight = layer.from * (1.0 - progress) + layer.to * progress + TINY;
            Some((bank.strides.get(layer.stride as usize)?, f64::from(weight)))
        })
    };
    let weights: f64 = synced().map(|(_, weight)| weight).sum();
    let seconds = |ahead: i32| {
        let own = |stride: &Stride| bank.strides[(stride.first + (stride.ordinal + ahead) % stride.count) as usize];
        synced().map(|(stride, weight)| weight * f64::from(own(stride).seconds.max(TINY))).sum::<f64>() / weights
    };
    // After a round, every layer is in the same stride again.
    let round = (1..MAX_ROUND).find(|round| synced().all(|(stride, _)| round % stride.count == 0)).unwrap_or(MAX_ROUND);
    let (whole, into) = ((0..round).map(seconds).sum::<f64>(), mix.phase * seconds(0) + played);
    let rounds = (into / whole).floor();
    let (mut left, mut ahead) = (into - rounds * whole, 0);
    while ahead + 1 < round && left >= seconds(ahead) {
        (left, ahead) = (left - seconds(ahead), ahead + 1);
    }
    rounds * f64::from(round) + f64::from(ahead) + left / seconds(ahead)
}

/// Makes the `synced` lanes of a span follow the phase, and gives the stride that each lane ends in.
#[inline(always)]
pub(super) fn keep_step<L: Lanes>(
    bank: &Tables<'_>,
    gait: &Gait<L>,
    synced: M<L>,
    index: I<L>,
    span: &mut Span<L>,
) -> I<L> {
    let stride = Rows::new(bank.strides, index).get();
    let (mut keys, mut index) = ((gait.to - gait.from) * stride.length, index);
    let crossed = gait.crossed & synced;
    if crossed.any() {
        let (ordinal, count) = (stride.ordinal.to_f64() + gait.strides, stride.count.to_f64());
        let laps = (ordinal / count).floor();
        index = crossed.select(stride.first + (ordinal - laps * count).truncate(), index);
        let new = Rows::new(bank.strides, index).get();
        let between = new.start - stride.start + laps * stride.cycle.to_f64();
        keys = crossed.select(between + gait.to * new.length - gait.from * stride.length, keys);
    }
    span.to = synced.select(span.from + keys, span.to);
    span.playing = Playing { once: span.playing.once & !synced, ..span.playing };
    index
}
