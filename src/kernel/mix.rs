//! Playing the other layers of a fade or blend, and mixing their motion with the lead's.

use bytemuck::Zeroable;

use super::advance::Playing;
use super::extract::{self, Motion, lerp};
use super::pass::{Pass, Span};
use super::{Context, sync};
use crate::simd::{Angle, D, F, Lanes, M, Vec2};
use crate::store::{Block, Layer, LayerLanes, MixLanes};

/// The most that keeping speed lengthens a mix, so that opposed clips still cancel smoothly.
const MAX_STRETCH: f32 = 1.5;

/// How far a fade has got, from 0 to 1, with some seconds left.
#[inline(always)]
pub(super) fn progress<L: Lanes>(mix: &MixLanes<L>, left: D<L>) -> F<L> {
    (F::from(1.0) - left.narrow().max(0.0) * mix.fade_rate).max(0.0)
}

/// Where a layer that keeps its own time gets to.
#[inline(always)]
pub(super) fn free_run<L: Lanes>(layer: &LayerLanes<L>, playing: &Playing<L>, rate: D<L>, dt: D<L>) -> D<L> {
    layer.clock + rate * layer.pace.wide() * playing.keys_per_second * dt
}

/// Weighted sums of motions.
#[derive(Zeroable)]
pub(super) struct Sum<L: Lanes> {
    /// How much the mix keeps its speed.
    keep: F<L>,
    chord: Vec2<F<L>>,
    length: F<L>,
    yaw: F<L>,
}

impl<L: Lanes> Sum<L> {
    #[inline(always)]
    pub(super) fn new(mix: &MixLanes<L>, lanes: M<L>, progress: F<L>) -> Self {
        let (keep, zero) = (lerp(mix.keep_from, mix.keep_to, progress).only(lanes), F::zero());
        Self { keep, chord: Vec2::<F<L>>::zero(), length: zero, yaw: zero }
    }

    /// Adds a motion whose translation is `travel` in one frame and `chord` in the chord's.
    #[inline(always)]
    pub(super) fn add(&mut self, lanes: M<L>, [travel, chord]: [Vec2<F<L>>; 2], yaw: Angle<L>, weight: F<L>) {
        self.chord = self.chord + (chord * weight).only(lanes);
        self.yaw += (yaw.to_f32() * weight).only(lanes);
        if self.keep.gt(0.0).any() {
            self.length += (travel.length() * weight).only(lanes);
        }
    }

    /// The mixed chord and yaw.
    #[inline(always)]
    pub(super) fn finish(&self) -> (Vec2<F<L>>, Angle<L>) {
        let (keeping, mut chord) = (self.keep.gt(0.0), self.chord);
        if keeping.any() {
            let stretch = (self.length / chord.length()).clamp(1.0, MAX_STRETCH);
            chord = keeping.select(chord * lerp(1.0.into(), stretch, self.keep), chord);
        }
        (chord, self.yaw.units())
    }
}

/// The stage.
#[inline(always)]
pub(super) fn mix<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let Some(mut rows) = pass.seats.rows(block.side.mix.used(), pass.mixing) else { return };
    pass.mix.fade_left = (pass.mix.fade_left - pass.dt).max(0.0);
    rows.set(pass.mix, 0..2);

    let (bank, progress) = (&context.bank, pass.progress);
    let (mut sum, mut motion) = (Sum::new(&pass.mix, pass.mixing, progress), Motion::zeroed());
    let weight = lerp(pass.mix.motion_from, pass.mix.to, progress);
    sum.add(pass.mixing, [pass.motion.travel, pass.motion.chord()], pass.motion.yaw, weight);
    let mut rise = pass.motion.rise * weight;

    for table in &mut block.side.layers {
        let Some(mut rows) = pass.seats.rows(table.used(), pass.mixing) else { break };
        let mut layer = rows.get();
        let playing = Playing::new(bank, layer.clip);
        let to = free_run(&layer, &playing, pass.rate, pass.dt);
        let mut span = Span { playing, from: layer.clock, to, lanes: rows.has };
        let synced = rows.has & layer.stride.gt(Layer::FREE);
        if synced.any() {
            layer.stride = sync::keep_step(bank, &pass.gait, synced, layer.stride, &mut span);
        }
        layer.clock = extract::play(bank, &span, pass.flying, &mut motion).clock;
        let weight = lerp(layer.motion_from, layer.to, progress);
        sum.add(rows.has, [motion.travel, motion.chord()], motion.yaw, weight);
        rise += (motion.rise * weight).only(rows.has);
        rows.set(layer, 0..1);
    }

    let (chord, yaw) = sum.finish();
    pass.motion.set_chord(pass.mixing, chord, yaw, rise);
}
