//! Playing the other layers of a fade or blend, and mixing their motion with the lead's.

use bytemuck::Zeroable;

use super::advance::Playing;
use super::extract::{self, Motion, lerp};
use super::pass::{Pass, Span};
use super::{Context, sync};
use crate::simd::{F, Lanes, M, Vec2};
use crate::store::{Block, Layer};

/// The most that keeping speed lengthens a mix, so that opposed clips still cancel smoothly.
const MAX_STRETCH: f32 = 1.5;

/// Weighted sums of motions.
#[derive(Zeroable)]
struct Sum<L: Lanes> {
    chord: Vec2<F<L>>,
    length: F<L>,
    yaw: F<L>,
    rise: F<L>,
}

impl<L: Lanes> Sum<L> {
    #[inline(always)]
    fn add(&mut self, lanes: M<L>, motion: &Motion<L>, weight: F<L>, keeping: bool) {
        self.chord = self.chord + (motion.chord() * weight).only(lanes);
        self.yaw += (motion.yaw.to_f32() * weight).only(lanes);
        self.rise += (motion.rise * weight).only(lanes);
        if keeping {
            self.length += (motion.travel.length() * weight).only(lanes);
        }
    }
}

/// The stage.
#[inline(always)]
pub(super) fn mix<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(mut rows) = pass.seats.rows(block.side.mix.used(), pass.mixing) else { return };
    pass.mix.fade_left = (pass.mix.fade_left - pass.dt).max(0.0);
    rows.set(pass.mix, 0..2);

    let (bank, progress) = (&context.bank, pass.progress);
    let keep = lerp(pass.mix.keep_from, pass.mix.keep_to, progress);
    let keeping = pass.mixing & keep.gt(0.0);
    let (mut sum, mut motion) = (Sum::zeroed(), Motion::zeroed());
    sum.add(pass.mixing, &pass.motion, lerp(pass.mix.motion_from, pass.mix.to, progress), keeping.any());

    for table in &mut block.side.layers {
        let Some(mut rows) = pass.seats.rows(table.used(), pass.mixing) else { break };
        let mut layer = rows.get();
        let playing = Playing::new(bank, layer.clip);
        let to = layer.clock + pass.rate * layer.pace.wide() * playing.keys_per_second * pass.dt;
        let mut span = Span { playing, from: layer.clock, to, lanes: rows.has };
        let synced = rows.has & layer.stride.gt(Layer::FREE);
        if synced.any() {
            layer.stride = sync::keep_step(bank, &pass.gait, synced, layer.stride, &mut span);
        }
        layer.clock = extract::play(bank, &span, pass.flying, &mut motion).clock;
        sum.add(rows.has, &motion, lerp(layer.motion_from, layer.to, progress), keeping.any());
        rows.set(layer, 0..1);
    }

    if keeping.any() {
        let stretch = (sum.length / sum.chord.length()).clamp(1.0, MAX_STRETCH);
        sum.chord = keeping.select(sum.chord * lerp(1.0.into(), stretch, keep), sum.chord);
    }
    pass.motion.set_chord(pass.mixing, sum.chord, sum.yaw.units(), sum.rise);
}
