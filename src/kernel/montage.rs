//! A montage: a clip played once over whatever runs, which alone moves the agent.

use bytemuck::Zeroable;

use super::advance::Playing;
use super::extract::{self, Motion};
use super::pass::{Pass, Span};
use super::{Context, events};
use crate::simd::{F, Lanes};
use crate::store::{Block, MontageLanes};

/// The stage.
#[inline(always)]
pub(super) fn play<L: Lanes>(pass: &mut Pass<L>, block: &mut Block<'_>, context: &Context<'_>) {
    let (lanes, from) = (pass.in_montage, pass.montage.clock);
    if !lanes.any() {
        return;
    }
    let playing = Playing { once: true.into(), ..Playing::new(&context.bank, pass.montage.clip) };
    // A ping-pong's cycle goes on past the clip's end.
    let to = (from + pass.montage.speed * pass.dt).min(pass.montage.length.to_f64());
    let mut motion = Motion::zeroed();
    let span = Span { playing, from, to, lanes };
    pass.montage.clock = extract::play(&context.bank, &span, pass.flying, &mut motion).clock;
    pass.motion = lanes.select(motion, pass.motion);
    pass.span.from = lanes.select(from, pass.span.from);
    pass.span.playing.clip = lanes.select(playing.clip, pass.span.playing.clip);
    if context.events.is_some() {
        let span = Span { playing: Playing { length: pass.montage.length, ..playing }, ..span };
        events::crossed(&span, &pass.seats, block, context);
    }
    if let Some(mut rows) = pass.seats.rows(block.side.montage.used(), lanes) {
        rows.set(pass.montage, 0..1);
    }
}

/// The montage's share of the pose.
#[inline(always)]
pub(super) fn weight<L: Lanes>(montage: &MontageLanes<L>) -> F<L> {
    let (played, left) = (montage.clock.narrow(), (montage.length.to_f64() - montage.clock).narrow());
    // A fade of no length gives infinity or NaN, and either gives way to the other operand.
    (played / montage.fade_in).min((left / montage.fade_out).min(1.0))
}
