//! Playing the other layers of a batch's fades and blends, and mixing them with the leads.

use super::batch::{BATCH, Batch, each};
use super::clips::{self, Clip, Played};
use super::mixes::{Level, Loaded, Mixes, Mixing};
use crate::kernel::Stage;
use crate::kernel::advance::Playing;
use crate::kernel::extract::{chord, lerp};
use crate::kernel::mix::{self, Sum};
use crate::kernel::pass::Span;
use crate::simd::{D, Lanes};

impl<L: Lanes> Mixes<L> {
    /// Plays the layers under the leads that `clips` has played, and leaves the mix of them all in their place.
    #[inline(always)]
    pub(super) fn mix(&mut self, batch: &mut Batch<'_, '_>, clips: &mut [Clip<L>; BATCH]) {
        let (mixes, poses) = (&mut self.mixes, batch.block.columns.poses.is_some());
        each!(batch, self.vectors, with poses = poses, |index| mixes[index].find_chord(&clips[index].played), {
            let (it, clip) = (&mut mixes[index], &clips[index]);
            let (row, played, has) = (&it.row, &clip.played, it.found.has);
            if has.all() {
                (it.lead.clock, it.lead.pose.rotation) = (played.clock, played.pose.rotation);
            } else {
                it.lead = *played;
            }
            it.motion = Sum::new(row, has, it.progress);
            it.motion.add(has, [played.travel, it.chord], played.yaw, lerp(row.motion_from, row.to, it.progress));
            if poses {
                it.pose = played.pose.rescaled(clip.normaliser).weighted(lerp(row.from, row.to, it.shown));
            }
        });
        for level in &mut self.levels[..self.depth] {
            level.mix(batch, clips, mixes);
        }
        each!(batch, self.vectors, with poses = poses, |index| {
            let (it, Clip { played, normaliser, .. }) = (&mixes[index], &mut clips[index]);
            let ((travel, yaw), lead, has) = (it.motion.finish(), &it.lead, it.found.has);
            (played.clock, played.travel, played.frame, played.yaw) = (lead.clock, travel, yaw >> 1, yaw);
            if !has.all() {
                played.travel = has.select(travel, lead.travel);
                (played.frame, played.yaw) = (has.select(yaw >> 1, lead.frame), has.select(yaw, lead.yaw));
            }
            if poses {
                let pose = it.pose.without_negative_zeros();
                played.pose = if has.all() { pose } else { has.select(pose, lead.pose) };
                *normaliser = played.pose.normaliser();
            }
        });
        batch.context.lap(Stage::Mix);
    }
}

impl<L: Lanes> Level<L> {
    #[inline(always)]
    fn mix(&mut self, batch: &mut Batch<'_, '_>, clips: &mut [Clip<L>; BATCH], mixes: &mut [Mixing<L>; BATCH]) {
        let (layers, poses) = (&mut self.layers, batch.block.columns.poses.is_some());
        batch.context.lap(Stage::Mix);
        each!(
            batch,
            self.vectors,
            with bank = &{ batch.context.bank },
            |index| clips[index].playing = Playing::new(bank, layers[index].row.clip),
            {
                let (Loaded { row, found, keeping }, playing) = (&layers[index], clips[index].playing);
                let mut span = Span { playing, from: row.clock, to: row.clock, lanes: found.has };
                if !keeping.synced.all() {
                    let rate = batch.seats::<L>(index).get::<L, D<L>>(batch.block.columns.rate);
                    // A lane with no such layer is posed with no weight, but must stay on sound keys.
                    span.to = found.has.select(mix::free_run(row, &playing, rate, batch.context.dt.into()), row.clock);
                }
                span.sync(keeping.synced, keeping.keys);
                clips[index].aim(bank, &span);
            },
        );
        clips::play(batch, self.vectors, clips);
        each!(batch, self.vectors, with poses = poses, |index| mixes[index].find_chord(&clips[index].played), {
            let (it, Loaded { row, found, .. }, clip) = (&mut mixes[index], &mut layers[index], &clips[index]);
            let (played, has) = (&clip.played, found.has);
            row.clock = played.clock;
            it.motion.add(has, [played.travel, it.chord], played.yaw, lerp(row.motion_from, row.to, it.progress));
            if poses {
                let weight = lerp(row.from, row.to, it.shown).only(has);
                it.pose.add(&played.pose.rescaled(clip.normaliser), weight, it.lead.pose.rotation);
            }
        });
    }
}

impl<L: Lanes> Mixing<L> {
    #[inline(always)]
    fn find_chord(&mut self, played: &Played<L>) {
        self.chord = chord(played.travel, played.frame, played.yaw);
    }
}
