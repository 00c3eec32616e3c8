//! Playing one clip for each agent of a batch: first its lead, then each of its other layers.

use bytemuck::Zeroable;

use super::ahead::Keys;
use super::batch::{BATCH, Batch, each, stage};
use super::mixes::Mixes;
use super::vectors::Vectors;
use crate::bank::Tables;
use crate::kernel::advance::{Cursor, Goal, Playing};
use crate::kernel::extract::{Sample, extras, lerp, sample};
use crate::kernel::pass::Span;
use crate::kernel::pose::{self, Pose};
use crate::kernel::{Stage, events};
use crate::simd::{Angle, D, F, I, Lanes, M, Value, Vec2};
use crate::store::DriveLanes;

/// What playing a clip gives or, once layers are mixed, what they all do.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct Played<L: Lanes> {
    pub clock: D<L>,
    /// As in a [`Motion`](crate::kernel::extract::Motion).
    pub travel: Vec2<F<L>>,
    pub frame: Angle<L>,
    pub yaw: Angle<L>,
    /// Its quaternion is still to be multiplied by [`Clip::normaliser`].
    pub pose: Pose<L>,
}

/// What the loops hand one another about a vector's clips.
#[derive(Zeroable)]
pub(super) struct Clip<L: Lanes> {
    pub playing: Playing<L>,
    /// The lanes that have such a clip.
    lanes: M<L>,
    from: Cursor<L>,
    goal: Goal<L>,
    to: Cursor<L>,
    start: Sample<L>,
    pub played: Played<L>,
    pub normaliser: F<L>,
}

impl<L: Lanes> Clip<L> {
    /// Sets it to play a span of its own clips.
    #[inline(always)]
    pub(super) fn aim(&mut self, bank: &Tables<'_>, span: &Span<L>) {
        (self.from, self.goal) = (span.playing.cursor(bank, span.from), span.playing.aim(span.to));
        (self.playing.once, self.lanes) = (span.playing.once, span.lanes);
    }
}

/// Finds each agent's lead clip, and the span of it that this step covers.
#[inline(always)]
pub(super) fn aim_leads<L: Lanes>(
    batch: &mut Batch<'_, '_>,
    vectors: Vectors,
    clips: &mut [Clip<L>; BATCH],
    mixes: Option<&Mixes<L>>,
    spans: Option<&mut [Span<L>; BATCH]>,
) {
    let (columns, context) = (&batch.block.columns, batch.context);
    each!(
        batch,
        vectors,
        with (bank, start, dt) = (&{ context.bank }, batch.start, context.dt),
        with (clip, clock, rate, mixes) = (&*columns.clip, &*columns.clock, &*columns.rate, mixes),
        with mut spans = spans,
        |index| clips[index].playing = Playing::new(bank, I::load(&clip[start.at::<L>(index)..])),
        {
            let (at, playing) = (start.at::<L>(index), clips[index].playing);
            let from = D::load(&clock[at..]);
            let to = from + D::load(&rate[at..]) * playing.keys_per_second * dt;
            let mut span = Span { playing, from, to, lanes: M::from(true) };
            if let Some(mixes) = mixes {
                mixes.sync_lead(index, &mut span);
            }
            if let Some(spans) = &mut spans {
                spans[index] = span;
            }
            clips[index].aim(bank, &span);
        },
    );
}

/// Plays the clips that have been aimed. Agents that go past the margins are left.
///
/// Leads and layers share this one copy of the code.
pub(super) fn play<L: Lanes>(batch: &mut Batch<'_, '_>, vectors: Vectors, clips: &mut [Clip<L>; BATCH]) {
    stage!(advance_and_sample(batch, vectors, clips));
}

#[inline(always)]
fn advance_and_sample<L: Lanes>(batch: &mut Batch<'_, '_>, vectors: Vectors, clips: &mut [Clip<L>; BATCH]) {
    let context = batch.context;
    each!(batch, vectors, with bank = &{ context.bank }, |index| {
        let clip = &mut clips[index];
        let end = clip.playing.reach(bank, clip.goal);
        (clip.to, clip.played.clock) = (end.cursor, end.clock);
        batch.leave(index, end.far & clip.lanes);
        if batch.ahead.keys == Keys::Scattered {
            clip.to.keys.rows(bank.keys).prefetch();
        }
    });
    batch.context.lap(Stage::Advance);
    each!(batch, vectors, with bank = &{ context.bank }, |index| {
        clips[index].start = sample(bank, &clips[index].from);
    });
    each!(batch, vectors, with bank = &{ context.bank }, |index| {
        let Clip { playing, to, start, played, .. } = &mut clips[index];
        let rows = to.keys.rows(bank.keys);
        let end = Sample::between(&rows, to.share);
        // The pose's height shares the motion's part of a key.
        played.pose.position[1] = lerp(rows.get().height, rows.next().height, to.share);
        (played.travel, played.frame, played.yaw) = (start.to(&end, playing.unit), -start.yaw, end.yaw - start.yaw);
    });
    batch.context.lap(Stage::Extract);
    if batch.block.columns.poses.is_some() {
        each!(
            batch,
            vectors,
            with bank = &{ context.bank },
            |index| {
                let Clip { to, played: Played { pose, .. }, .. } = &mut clips[index];
                pose.rotation = pose::rotation(bank, to);
                (pose.position[0], pose.position[2]) = (F::zero(), F::zero());
                if bank.shifted {
                    let extra = extras(bank, to);
                    (pose.position[0], pose.position[2]) = (extra.pose_x, extra.pose_z);
                }
            },
            clips[index].normaliser = clips[index].played.pose.normaliser(),
        );
        batch.context.lap(Stage::Ground);
    }
}

/// Raises the events of the leads' spans.
#[inline(always)]
pub(super) fn raise<L: Lanes>(batch: &mut Batch<'_, '_>, vectors: Vectors, spans: &mut [Span<L>; BATCH]) {
    each!(batch, vectors, |index| {
        spans[index].lanes = batch.lanes(index);
        events::crossed(&spans[index], &batch.tables::<L>(index), batch.block, batch.context);
    });
    batch.context.lap(Stage::Events);
}

/// Writes the poses.
#[inline(always)]
pub(super) fn publish<L: Lanes>(
    batch: &mut Batch<'_, '_>,
    vectors: Vectors,
    clips: &[Clip<L>; BATCH],
    drives: Option<&[DriveLanes<L>; BATCH]>,
) {
    let start = batch.start;
    let Some(poses) = &mut batch.block.columns.poses else { return };
    each!(batch, vectors, with (start, mut poses) = (start, poses.each_mut().map(|column| &mut **column)), |index| {
        let mut pose = clips[index].played.pose.rescaled(clips[index].normaliser);
        if let Some(drives) = drives {
            for number in &mut pose.position {
                // Adding zero makes a negative zero positive.
                *number = *number * drives[index].scale + 0.0;
            }
        }
        for (column, number) in poses.iter_mut().zip(pose.numbers()) {
            number.store(&mut column[start.at::<L>(index)..]);
        }
    });
    batch.context.lap(Stage::Ground);
}
