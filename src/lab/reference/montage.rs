//! Montages: playing, changing, stopping and showing them.

use super::clip::INSTANT;
use super::motion::{Motion, Pose};
use super::rounding::SINGLE;
use super::state::{Montage, Stopped};
use super::step::Walk;

/// A stopped montage with no more weight than this is gone.
const WEIGHTLESS: f64 = 1e-9;

impl Walk<'_> {
    /// Seconds until the montage ends, if one is going on toward its end.
    pub(super) fn montage_seconds_left(&self) -> Option<f64> {
        let montage = self.agent.montage.filter(|montage| montage.rate > 0.0)?;
        let clip = self.clip(montage.clip);
        Some((clip.end - montage.phase) * clip.cycle / montage.rate)
    }

    /// Gives its delta, unless it is a gesture.
    pub(super) fn play_montage(&mut self, seconds: f64) -> Option<Motion> {
        let mut montage = self.agent.montage?;
        let clip = self.clip(montage.clip);
        let mut target = montage.phase + clip.phases(montage.rate * seconds);
        if target > montage.phase && target < 2.0 {
            target = self.uncertain(montage.clip, target, 0.0, 1.0).max(montage.phase);
        }
        let target = target.min(clip.end);
        self.cross(montage.clip, montage.phase, target, Some(clip.end));
        let motion;
        (motion, montage.phase) = self.play(montage.clip, montage.phase, target, true);
        self.agent.montage = Some(montage);
        (!montage.is_gesture).then_some(motion)
    }

    pub(super) fn end_montage(&mut self) {
        let clips = &self.reference.clips;
        let ended = self.agent.montage.take_if(|montage| {
            let clip = &clips[montage.clip];
            montage.rate > 0.0 && (clip.end - montage.phase) * clip.cycle <= INSTANT * montage.rate
        });
        if let Some(Montage { clip, phase, .. }) = ended.filter(|montage| clips[montage.clip].cycle > 0.0) {
            self.cross(clip, phase, clips[clip].end, Some(clips[clip].end));
        }
    }

    pub(super) fn change_montage(&mut self, rate: Option<f64>, clip_time: Option<f64>) {
        let Some(mut montage) = self.agent.montage else { return };
        let clip = self.clip(montage.clip);
        if clip.cycle > 0.0 {
            montage.rate = rate.unwrap_or(montage.rate);
            montage.phase = clip_time.map_or(montage.phase, |time| clip.phases(time).min(clip.end));
        }
        self.agent.montage = Some(montage);
        if let Some(warp) = self.agent.warp.as_mut().filter(|_| clip_time.is_some() && !montage.is_gesture) {
            warp.frame = None;
        }
    }

    pub(super) fn stop_montage(&mut self, fade_out: f64) {
        let Some(montage) = self.agent.montage.take() else { return };
        self.agent.warp.take_if(|_| !montage.is_gesture);
        let weight = self.montage_weight(montage);
        let earlier = self.agent.stopped.map_or(0.0, |stopped| stopped.weight * (1.0 - weight).max(0.0));
        if fade_out > INSTANT && self.rounding.is_positive(weight - earlier, SINGLE * (weight + earlier)) {
            let Montage { clip, phase, rate, .. } = montage;
            self.agent.stopped = Some(Stopped { clip, phase, rate, weight, fade_rate: weight / fade_out });
        }
    }

    pub(super) fn fade_stopped_montage(&mut self, seconds: f64) {
        let Some(mut stopped) = self.agent.stopped else { return };
        let clip = self.clip(stopped.clip);
        stopped.phase = (stopped.phase + clip.phases(stopped.rate * seconds)).min(clip.end);
        stopped.weight -= stopped.fade_rate * seconds;
        self.agent.stopped = Some(stopped).filter(|stopped| stopped.weight > WEIGHTLESS);
    }

    fn montage_weight(&self, montage: Montage) -> f64 {
        let faded = |phase: f64, fade: f64| if phase < fade { phase / fade } else { 1.0 };
        let left = self.clip(montage.clip).end - montage.phase;
        faded(montage.phase, montage.fade_in).min(faded(left, montage.fade_out))
    }

    /// Shows a stopped montage over a pose, and then a live one over that.
    pub(super) fn show_montages(&mut self, mut pose: Pose, extracted: bool) -> Pose {
        let stopped = self.agent.stopped.map(|stopped| (stopped.clip, stopped.phase, stopped.weight));
        let live = self.agent.montage.map(|montage| (montage.clip, montage.phase, self.montage_weight(montage)));
        for (clip, phase, weight) in stopped.into_iter().chain(live) {
            let over = self.clip(clip).pose(phase, extracted, self.agent.flying);
            pose = self.mixed([(over, weight), (pose, 1.0 - weight)].into_iter());
        }
        pose
    }
}
