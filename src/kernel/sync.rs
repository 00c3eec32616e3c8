//! Advancing the one phase that synced layers share.
//!
//! They cross their strides together, each stride taking the weighted mean of their own times for it.

use bytemuck::Zeroable;

use super::Context;
use super::pass::{Pass, Span};
use crate::bank::{Stride, StrideLanes, Tables};
use crate::simd::{D, F, I, Lanes, M, Rows, Value};
use crate::store::{Block, Layer, Side};

/// More strides than this in one pass count as this many.
const MAX_STRIDES: f64 = 1e12;
/// Strides are taken to repeat after at most this many.
const MAX_ROUND: i32 = 1024;
/// Keeps the mean defined when the synced layers have no weight yet, or no duration.
const TINY: f32 = 1e-9;

/// Weighted sums over the synced layers.
#[derive(Zeroable)]
pub(super) struct Sums<L: Lanes> {
    weight: F<L>,
    now: F<L>,
    next: F<L>,
    previous: F<L>,
}

impl<L: Lanes> Sums<L> {
    /// Adds a layer, in the lanes where it is `synced`. Its weight runs from `from` to `to` over the fade.
    #[inline(always)]
    pub(super) fn add(&mut self, synced: M<L>, stride: &StrideLanes<L>, [from, to]: [F<L>; 2], progress: F<L>) {
        // Written so, layers that fade out together keep their proportions however light they get.
        let weight = (from * (F::from(1.0) - progress) + to * progress + TINY).only(synced);
        self.weight += weight;
        self.now += weight * stride.seconds.max(TINY);
        self.next += weight * stride.next_seconds.max(TINY);
        self.previous += weight * stride.previous_seconds.max(TINY);
    }

    #[inline(always)]
    pub(super) fn synced(&self) -> M<L> {
        self.weight.gt(0.0)
    }
}

/// How the shared phase moved.
#[derive(Zeroable)]
pub(super) struct Gait<L: Lanes> {
    from: D<L>,
    pub to: D<L>,
    /// Whole strides crossed, and the lanes in which that is not zero.
    strides: D<L>,
    pub crossed: M<L>,
}

impl<L: Lanes> Gait<L> {
    /// Moves a phase on by `played` seconds. Where that has `crossed` out of its stride, [`Gait::cross`] must follow.
    #[inline(always)]
    pub(super) fn go(&mut self, sums: &Sums<L>, from: D<L>, played: D<L>) {
        let to = from + played * (sums.weight / sums.now).only(sums.synced()).wide();
        (self.from, self.to, self.crossed) = (from, to, sums.synced() & (!to.lt(1.0) | to.lt(0.0)));
    }

    /// Takes what is left over into a stride of another length. `far` mends the lanes that go past that one too.
    #[inline(always)]
    pub(super) fn cross(&mut self, sums: &Sums<L>, far: impl FnOnce(M<L>, &mut D<L>)) {
        let past = !self.to.lt(1.0);
        let edge = D::from(1.0).only(past);
        let mut onward = edge + (self.to - edge) * (sums.now / past.select(sums.next, sums.previous)).wide();
        let lanes = self.crossed & (onward.lt(-1.0) | onward.gt(2.0));
        if lanes.any() {
            far(lanes, &mut onward);
        }
        let onward = onward.clamp(-MAX_STRIDES, MAX_STRIDES);
        self.strides = onward.floor().only(self.crossed);
        self.to = self.crossed.select(onward - self.strides, self.to);
    }

    /// The keys that a layer plays if it stays in its stride, which has `length` of them.
    #[inline(always)]
    pub(super) fn keys(&self, length: D<L>) -> D<L> {
        (self.to - self.from) * length
    }

    /// Mends the `keys` and the stride of the `synced` lanes that do not stay in it.
    #[inline(always)]
    pub(super) fn carry(&self, bank: &Tables<'_>, synced: M<L>, index: &mut I<L>, keys: &mut D<L>) {
        let (stride, crossed) = (Rows::new(bank.strides, *index).get(), self.crossed & synced);
        let (laps, ordinal) = if self.strides.gt(1.0).any() || self.strides.lt(-1.0).any() {
            let (ordinal, count) = (stride.ordinal.to_f64() + self.strides, stride.count.to_f64());
            let laps = (ordinal / count).floor();
            (laps, (ordinal - laps * count).truncate())
        } else {
            // The same, without waiting for a division.
            let ordinal = stride.ordinal + self.strides.truncate();
            let (over, under) = (!ordinal.lt(stride.count), ordinal.lt(0));
            let laps = I::from(1).only(over) - I::from(1).only(under);
            (laps.to_f64(), ordinal - stride.count.only(over) + stride.count.only(under))
        };
        *index = crossed.select(stride.first + ordinal, *index);
        let new = Rows::new(bank.strides, *index).get();
        let between = new.start - stride.start + laps * stride.cycle.to_f64();
        *keys = crossed.select(between + self.to * new.length - self.from * stride.length, *keys);
    }
}

impl<L: Lanes> Span<L> {
    /// Makes the `synced` lanes play this many keys, and loop.
    #[inline(always)]
    pub(super) fn sync(&mut self, synced: M<L>, keys: D<L>) {
        self.to = if synced.all() { self.from + keys } else { synced.select(self.from + keys, self.to) };
        self.playing.once = self.playing.once & !synced;
    }
}

/// The stage: moves the phase, and with it the span of a synced lead.
#[inline(always)]
pub(super) fn advance<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    if !pass.mixing.any() {
        return;
    }
    let (bank, mut sums) = (&context.bank, Sums::zeroed());
    let lead = pass.mixing & pass.mix.stride.gt(Layer::FREE);
    if lead.any() {
        sums.add(lead, &Rows::new(bank.strides, pass.mix.stride).get(), [pass.mix.from, pass.mix.to], pass.progress);
    }
    for table in &mut block.side.layers {
        let Some(rows) = pass.seats.rows(table.used(), pass.mixing) else { break };
        let layer = rows.get();
        let synced = rows.has & layer.stride.gt(Layer::FREE);
        if synced.any() {
            sums.add(synced, &Rows::new(bank.strides, layer.stride).get(), [layer.from, layer.to], pass.progress);
        }
    }
    if !sums.synced().any() {
        return;
    }

    let (played, progress, seats) = (pass.rate * pass.dt, pass.progress, &pass.seats);
    pass.gait.go(&sums, pass.mix.phase, played);
    if pass.gait.crossed.any() {
        pass.gait.cross(
            &sums,
            #[inline(always)]
            |far, onward| {
                let (played, progress) = (played.to_array(), progress.to_array());
                for lane in far.lanes() {
                    onward.items_mut()[lane] = walk(bank, block.side, seats.seat(lane), progress[lane], played[lane]);
                }
            },
        );
    }
    pass.mix.phase = pass.gait.to;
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
    mut index: I<L>,
    span: &mut Span<L>,
) -> I<L> {
    let mut keys = gait.keys(Rows::new(bank.strides, index).get().length);
    if (gait.crossed & synced).any() {
        gait.carry(bank, synced, &mut index, &mut keys);
    }
    span.sync(synced, keys);
    index
}
