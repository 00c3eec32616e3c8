//! What commands do to an agent, where they have something to work out.

use glam::DVec3;

use super::Effect;
use super::motion::{Motion, flat, turned, wrapped};
use super::rounding::{DOUBLE, SINGLE};
use super::state::{Agent, Layer, Plane, Stride};
use super::step::Walk;
use crate::Extraction;

/// The cycles by which a synced layer's clock may have drifted from its stride, in a leap of 10¹² strides.
const DRIFT: f64 = 1e-3;

impl Walk<'_> {
    /// Carries out a command. What it leaves to the engine to choose is taken from `actual`.
    pub(super) fn obey(&mut self, effect: Effect, actual: &Agent) {
        match effect {
            Effect::Move { by, turn } => self.push(Motion { by: by.into(), yaw: wrapped(turn) }, Motion::default()),
            Effect::Seek(time) => self.seek(time),
            Effect::Advance(time) => self.advance(time),
            Effect::WriteBack(new) => self.write_back(new.position.into(), new.heading),
            Effect::StopMontage(fade_out) => self.stop_montage(fade_out),
            Effect::SetMontage { rate, clip_time } => self.change_montage(rate, clip_time),
            Effect::Ground(plane) => self.agent.plane = plane.map(|(point, slope)| Plane::through(point.into(), slope)),
            Effect::Montage => {
                self.obey(Effect::Stay, actual);
                let clips = &self.reference.clips;
                self.agent
                    .montage
                    .iter_mut()
                    .for_each(|montage| montage.is_gesture = !clips[montage.clip].has_root_motion());
            }
            Effect::EaseIn => {
                self.obey(Effect::Stay, actual);
                let error =
                    actual.link.map_or(0.0, |link| 2.0 * SINGLE * (link.gap.by.length() + link.offset.by.length()));
                self.agent.slack.metres += error + DOUBLE * actual.position.length();
                self.agent.slack.height += error;
                self.agent.slack.radians += 4.0 * SINGLE;
            }
            Effect::KeepPhases => self.keep_phases(actual),
            Effect::Stay => {
                *self.agent = Agent { position: self.agent.position, heading: self.agent.heading, ..actual.clone() }
            }
            Effect::Smooth => {
                let pose = self.pose();
                let error = self.agent.slack.pose;
                self.obey(Effect::Stay, actual);
                self.agent.pose = Some(pose);
                self.agent.slack.pose = error;
            }
        }
    }

    /// Moves the agent in no time, through walls and terrain. `authored` is the part that its clip asked for.
    pub(super) fn push(&mut self, asked: Motion, authored: Motion) {
        if self.agent.link.is_some() {
            return;
        }
        self.allow_for(asked, Motion::default());
        let moved = self.travel(asked, 0.0, true, asked.by.y);
        let extracted = self.agent.extraction != Extraction::Off;
        self.follow(if extracted { authored } else { Motion::default() }, moved, 0.0);
    }

    /// A synced layer instead goes to where its stride has come to in the new clip.
    fn keep_phases(&mut self, actual: &Agent) {
        for (old, new) in self.agent.layers.iter_mut().zip(&actual.layers) {
            let clip = &self.reference.clips[old.clip];
            if let Some((Stride { by_footfalls, number }, mix)) = new.stride.zip(actual.mix) {
                let into = new.share_of_stride(mix.through) * clip.stride_length(by_footfalls, number);
                let apart = clip.stride_start(by_footfalls, number) + into - new.phase;
                let apart = apart - apart.round();
                *old = Layer { phase: new.phase + if apart.abs() > DRIFT { apart } else { 0.0 }, ..*new };
            } else if new.phase == 0.0 {
                // Within an instant of a loop's end is at its start.
                old.phase = clip.settle(self.rounding.either_end(old.phase, DOUBLE), clip.once).1;
            }
        }
        if let Some((old, new)) = self.agent.mix.as_mut().zip(actual.mix) {
            old.through = new.through;
        }
        if let Some((old, new)) = self.agent.warp.as_mut().zip(actual.warp) {
            old.frame = new.frame;
        }
        if let Some((old, new)) = self.agent.montage.as_mut().zip(actual.montage) {
            old.is_gesture = new.is_gesture;
        }
    }

    /// The phase of a clip time, on the way out.
    fn phase_at(&self, time: f64) -> f64 {
        let clip = self.clip(self.agent.layers[0].clip);
        if clip.cycle > 0.0 { clip.phases(time).clamp(0.0, clip.end) } else { 1.0 }
    }

    fn seek(&mut self, time: f64) {
        let (lead, phase) = (self.agent.layers[0], self.phase_at(time));
        let clip = self.clip(lead.clip);
        let phase = if lead.phase > clip.end { 1.0 - phase } else { phase };
        self.agent.layers[0].phase = clip.settle(phase, clip.once).1;
        self.align();
    }

    fn advance(&mut self, time: f64) {
        let lead = self.agent.layers[0];
        let (local, _) = self.play(lead.clip, self.clip(lead.clip).outward(lead.phase), self.phase_at(time), true);
        self.seek(time);
        if self.agent.extraction == Extraction::Everything && !self.agent.montage_moves_it() {
            let root = Motion { by: turned(local.by * self.agent.scale, self.agent.heading), ..local };
            self.push(root, Motion { by: flat(root.by), ..root });
        }
    }

    fn write_back(&mut self, position: DVec3, heading: f64) {
        if self.agent.link.is_some() {
            return;
        }
        let moved = Motion { by: flat(position - self.agent.position), yaw: wrapped(heading - self.agent.heading) };
        self.smooth_height(if self.agent.walks() { position.y - self.agent.position.y } else { 0.0 }, 0.0);
        (self.agent.position, self.agent.heading) = (position, wrapped(heading));
        if let Some(offset) = &mut self.agent.offset {
            let (authored, seconds) = std::mem::take(&mut offset.pending);
            self.follow(authored, moved, seconds);
        }
    }
}
