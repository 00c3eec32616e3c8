//! Extracting the root's motion between two clocks: Δ = M(a)⁻¹ · Lⁿ · M(b).

use bytemuck::Zeroable;

use super::Context;
use super::advance::{Advanced, Cursor};
use super::pass::{Pass, Span};
use crate::bank::{ExtraLanes, Key, Tables};
use crate::simd::{Angle, D, F, I, Lanes, M, Rows, Select, UNITS_PER_TURN, Vec2};

/// More loops than this in one step count as this many, which an `f64` still counts exactly.
const MAX_LAPS: f64 = 1e15;

/// The motion M at one clock, in the clip's frame and unit.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Sample<L: Lanes> {
    pub at: Vec2<I<L>>,
    pub yaw: Angle<L>,
}

/// A delta in an agent's own frame.
///
/// Its translation is `travel` turned by `frame`. That turn is left undone so that it can join the heading's, and
/// cost no sine of its own.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Motion<L: Lanes> {
    pub travel: Vec2<F<L>>,
    pub frame: Angle<L>,
    pub yaw: Angle<L>,
    /// Filled in only for flying agents.
    pub rise: F<L>,
    /// The lanes that crossed whole loops, and their `travel` at full precision.
    pub far: M<L>,
    pub far_travel: Vec2<D<L>>,
}

#[inline(always)]
pub(super) fn lerp<L: Lanes>(a: F<L>, b: F<L>, share: F<L>) -> F<L> {
    a + (b - a) * share
}

#[inline(always)]
fn lerp_whole<L: Lanes>(a: I<L>, b: I<L>, share: F<L>) -> I<L> {
    a + ((b - a).to_f32() * share).truncate()
}

#[inline(always)]
pub(super) fn sample<L: Lanes>(bank: &Tables<'_>, cursor: &Cursor<L>) -> Sample<L> {
    Sample::between(&cursor.keys.rows(bank.keys), cursor.share)
}

#[inline(always)]
pub(super) fn extras<L: Lanes>(bank: &Tables<'_>, cursor: &Cursor<L>) -> ExtraLanes<L> {
    let rows = cursor.keys.rows(bank.extras);
    let (a, b, share) = (rows.get(), rows.next(), cursor.share);
    ExtraLanes {
        pose_x: lerp(a.pose_x, b.pose_x, share),
        pose_z: lerp(a.pose_z, b.pose_z, share),
        rise: lerp(a.rise, b.rise, share),
        flying_height: lerp(a.flying_height, b.flying_height, share),
        path: lerp(a.path, b.path, share),
        turned: lerp(a.turned, b.turned, share),
        ..a
    }
}

impl<L: Lanes> Sample<L> {
    #[inline(always)]
    pub(super) fn between(rows: &Rows<'_, L, Key>, share: F<L>) -> Self {
        let (a, b) = (rows.get(), rows.next());
        Self {
            at: Vec2 { x: lerp_whole(a.x, b.x, share), z: lerp_whole(a.z, b.z, share) },
            yaw: lerp_whole(a.yaw, b.yaw, share),
        }
    }

    /// Metres from here to `end`, in the clip's frame.
    #[inline(always)]
    pub(super) fn to(&self, end: &Self, unit: F<L>) -> Vec2<F<L>> {
        let difference = end.at - self.at;
        Vec2 { x: difference.x.to_f32(), z: difference.z.to_f32() } * unit
    }

    #[inline(always)]
    fn precisely(&self, unit: F<L>) -> Vec2<D<L>> {
        Vec2 { x: self.at.x.to_f64(), z: self.at.z.to_f64() } * unit.wide()
    }
}

/// A translation turned back by half the yaw: the direction of the chord, in which motions are mixed.
#[inline(always)]
pub(super) fn chord<L: Lanes>(travel: Vec2<F<L>>, frame: Angle<L>, yaw: Angle<L>) -> Vec2<F<L>> {
    travel.turned((frame - (yaw >> 1)).rotor())
}

impl<L: Lanes> Motion<L> {
    #[inline(always)]
    pub(super) fn chord(&self) -> Vec2<F<L>> {
        chord(self.travel, self.frame, self.yaw)
    }

    /// Gives the lanes of `mask` a mixed motion.
    #[inline(always)]
    pub(super) fn set_chord(&mut self, mask: M<L>, chord: Vec2<F<L>>, yaw: Angle<L>, rise: F<L>) {
        self.travel = mask.select(chord, self.travel);
        self.frame = mask.select(yaw >> 1, self.frame);
        self.yaw = mask.select(yaw, self.yaw);
        self.rise = mask.select(rise, self.rise);
        self.far = self.far & !mask;
    }
}

impl<L: Lanes> Select<L> for Motion<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, no: Self) -> Self {
        Self {
            travel: mask.select(yes.travel, no.travel),
            frame: mask.select(yes.frame, no.frame),
            yaw: mask.select(yes.yaw, no.yaw),
            rise: mask.select(yes.rise, no.rise),
            far: (mask & yes.far) | (!mask & no.far),
            far_travel: mask.select(yes.far_travel, no.far_travel),
        }
    }
}

/// Plays a span: writes its motion, and gives where it ends.
#[inline(always)]
pub(super) fn play<L: Lanes>(bank: &Tables<'_>, span: &Span<L>, flying: M<L>, motion: &mut Motion<L>) -> Advanced<L> {
    let (from, mut advanced) =
        (&span.playing.cursor(bank, span.from), span.playing.reach(bank, span.playing.aim(span.to)));
    let (a, b) = (sample(bank, from), sample(bank, &advanced.cursor));
    (motion.travel, motion.frame, motion.yaw) = (a.to(&b, span.playing.unit), -a.yaw, b.yaw - a.yaw);
    motion.rise = F::zero();
    if flying.any() {
        motion.rise = (extras(bank, &advanced.cursor).rise - extras(bank, from).rise).only(flying);
    }
    motion.far = advanced.far & span.lanes;
    if motion.far.any() {
        advanced.clock = motion.far.select(play_far(bank, span, flying, motion), advanced.clock);
        advanced.cursor = motion.far.select(span.playing.cursor(bank, advanced.clock), advanced.cursor);
    }
    advanced
}

/// The general formula, for the lanes that went past the margins.
#[inline(never)]
fn play_far<L: Lanes>(bank: &Tables<'_>, span: &Span<L>, flying: M<L>, motion: &mut Motion<L>) -> D<L> {
    L::enter(
        #[inline(always)]
        || {
            let (playing, far) = (&span.playing, motion.far);
            let (cycle, length) = (Rows::new(bank.cycles, playing.clip).get(), playing.length.to_f64());
            let laps = ((span.to + playing.instant()) / length).clamp(-MAX_LAPS, MAX_LAPS).floor();
            let clock = (span.to - laps * length).max(0.0);
            let clock = clock.only(clock.lt(length));
            let (from, to) = (&playing.cursor(bank, span.from), &playing.cursor(bank, clock));
            let (a, b) = (sample(bank, from), sample(bank, to));

            // n loops that each turn by θ travel sin(nθ/2)/sin(θ/2) times as far as one, turned by (n − 1)θ/2.
            let half = cycle.yaw.to_f64() * (0.5 / UNITS_PER_TURN);
            let (one, all) = (half.rotor_of_turns(), (half * laps).rotor_of_turns());
            let stretch = cycle.yaw.eq(0).select(laps, all.sin / one.sin);
            let whole = (Vec2 { x: cycle.x, z: cycle.z } * stretch).turned((half * (laps - 1.0)).rotor_of_turns());
            motion.far_travel = whole + b.precisely(playing.unit).turned(all).turned(all) - a.precisely(playing.unit);

            motion.travel = far.select(motion.far_travel.narrow(), motion.travel);
            motion.yaw = far.select(cycle.yaw * laps.round_wrapping() + b.yaw - a.yaw, motion.yaw);
            let rise = cycle.rise * laps.narrow() + (extras(bank, to).rise - extras(bank, from).rise);
            motion.rise = (far & flying).select(rise, motion.rise);
            clock
        },
    )
}

/// The stage: plays each agent's lead clip.
#[inline(always)]
pub(super) fn lead<L: Lanes>(pass: &mut Pass<L>, context: &Context<'_>) {
    let Advanced { clock, cursor, .. } = play(&context.bank, &pass.span, pass.flying, &mut pass.motion);
    if pass.active.all() {
        (pass.clock, pass.cursor) = (clock, cursor);
    } else {
        (pass.clock, pass.cursor) = (pass.active.select(clock, pass.clock), pass.active.select(cursor, pass.cursor));
    }
}
