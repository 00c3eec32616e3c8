//! Fades, blends, sync and inertialization, in the motion and in the pose.

use std::f64::consts::LN_2;
use std::ops::{Add, Mul};

use glam::{DQuat, DVec3, DVec4};

use super::clip::INSTANT;
use super::motion::{Motion, Pose, flat};
use super::rounding::{DOUBLE, SINGLE};
use super::state::{Layer, Stride};
use super::step::Walk;
use crate::Extraction;

/// A transition is over once all that is left of it is this small.
const SETTLED: f64 = 1e-6;
/// Stands in for a synced layer's weight or duration where that is zero.
const TINY: f64 = 1e-9;
/// The most strides that one pass crosses. Only synced still poses, whose strides take no time, come to that.
const MAX_STRIDES: f64 = 1e12;

fn between(from: f64, to: f64, share: f64) -> f64 {
    from * (1.0 - share) + to * share
}

/// A critically damped spring's value and speed, some seconds on. `fading` is e^(−rate·t).
fn spring<T: Copy + Add<Output = T> + Mul<f64, Output = T>>(
    [value, speed]: [T; 2],
    rate: f64,
    t: f64,
    fading: f64,
) -> [T; 2] {
    [(value * (1.0 + rate * t) + speed * t) * fading, (speed * (1.0 - rate * t) + value * (-rate * rate * t)) * fading]
}

/// How the synced layers' shared place has moved.
#[derive(Clone, Copy)]
struct Strode {
    /// How far they were through their strides, how many they crossed, and how far they are.
    from: f64,
    crossed: i64,
    to: f64,
    /// The strides by which that may be out.
    error: f64,
}

impl Walk<'_> {
    /// Plays every layer, and gives their mixed delta in the agent's frame.
    pub(super) fn mix(&mut self, seconds: f64) -> Motion {
        let Some(mix) = self.agent.mix else { return self.play_layer(0, seconds, None, 1.0) };
        // A weight is linear in time, so its mean is its value halfway.
        let progress = mix.progress(seconds / 2.0);
        let strode = self.advance_strides(seconds, progress);
        let (mut chord, mut yaw, mut length) = (DVec3::ZERO, 0.0, 0.0);
        for index in 0..self.agent.layers.len() {
            let layer = &self.agent.layers[index];
            let weight = between(layer.motion_from, layer.to, progress);
            let motion = self.play_layer(index, seconds, strode, weight);
            chord += motion.chord() * weight;
            yaw += motion.yaw * weight;
            length += flat(motion.by).length() * weight;
        }
        let stretch = if flat(chord) == DVec3::ZERO { 1.0 } else { (length / flat(chord).length()).min(1.5) };
        let stretch = between(1.0, stretch, between(mix.keep[0], mix.keep[1], progress));
        chord *= DVec3::new(stretch, 1.0, stretch);
        if self.rounding.is_in_doubt() {
            // The layers' turns swing their own travel, which may be far longer than its mix.
            let slack = &mut self.agent.slack;
            slack.metres = (slack.metres + slack.radians * length * self.agent.scale) * stretch * stretch;
        }
        if let Some(mix) = &mut self.agent.mix {
            mix.fade = mix.fade.map(|[length, left]| [length, (left - seconds).max(0.0)]);
        }
        Motion::from_chord(chord, yaw)
    }

    fn play_layer(&mut self, index: usize, seconds: f64, strode: Option<Strode>, weight: f64) -> Motion {
        let layer = self.agent.layers[index];
        let clip = self.clip(layer.clip);
        let once = clip.once && layer.stride.is_none();
        let (mut target, error) = match layer.stride.zip(strode) {
            Some((stride, strode)) => (self.follow_strides(index, stride, strode), strode.error),
            None => {
                let phases = clip.phases(layer.free_rate() * seconds);
                (layer.phase + self.rate * phases, self.rate_error * phases.abs())
            }
        };
        if target != layer.phase || error > 0.0 {
            target = self.uncertain(layer.clip, target, error, weight);
        }
        if index == 0 {
            self.cross(layer.clip, layer.phase, target, once.then_some(1.0));
        }
        let (motion, phase) = self.play(layer.clip, layer.phase, target, once);
        self.agent.layers[index].phase = phase;
        motion
    }

    /// The share by which rounding may put the seconds of a stride out. As a fade begins or ends, its synced layers
    /// may have no weight but what rounding gives them.
    fn stride_error(&self, ahead: i64, progress: f64) -> f64 {
        if !self.rounding.is_in_doubt() || self.agent.mix.is_none_or(|mix| mix.fade.is_none()) {
            return 2.0 * SINGLE;
        }
        let [low, high] = [-SINGLE, SINGLE].map(|by| self.stride_seconds(ahead, (progress + by).clamp(0.0, 1.0)));
        2.0 * SINGLE + (high - low).abs() / low.min(high)
    }

    /// The seconds that the synced layers take over the stride that is `ahead` of theirs: the weighted mean of their own.
    fn stride_seconds(&self, ahead: i64, progress: f64) -> f64 {
        let (mut seconds, mut weights) = (0.0, 0.0);
        for layer in &self.agent.layers {
            let Some(Stride { by_footfalls, number }) = layer.stride else { continue };
            let (clip, weight) = (self.clip(layer.clip), between(layer.pose_from, layer.to, progress) + TINY);
            let length = clip.stride_length(by_footfalls, number + layer.direction() * ahead);
            seconds += weight * (length * clip.cycle).max(TINY) / layer.rate.abs();
            weights += weight;
        }
        seconds / weights
    }

    /// The cycles that the lead clip plays in a second at a rate of 1, and the share by which that may be out.
    pub(super) fn tempo(&self) -> (f64, f64) {
        let (lead, progress) = (self.agent.layers[0], self.agent.mix.map_or(1.0, |mix| mix.progress(0.0)));
        let clip = self.clip(lead.clip);
        let Some(Stride { by_footfalls, number }) = lead.stride else { return (clip.phases(lead.rate), DOUBLE) };
        let own = (clip.stride_length(by_footfalls, number) * clip.cycle).max(TINY);
        (clip.phases(own / self.stride_seconds(0, progress)) * lead.rate.signum(), self.stride_error(0, progress))
    }

    /// Moves the synced layers' shared place on.
    fn advance_strides(&mut self, seconds: f64, progress: f64) -> Option<Strode> {
        let counts = self
            .agent
            .layers
            .iter()
            .filter_map(|layer| layer.stride.map(|stride| self.clip(layer.clip).strides(stride.by_footfalls)));
        // After this many strides every layer is in the same one again.
        let round = counts.reduce(|all, count| (1..=count).map(|n| n * all).find(|n| n % count == 0).unwrap_or(all))?;
        let from = self.agent.mix?.through;
        let mut played = self.rate * seconds;
        let first = self.stride_seconds(0, progress);
        let mut error = 0.0;
        if self.rounding.is_in_doubt() {
            let share = (0..round).map(|ahead| self.stride_error(ahead, progress)).fold(0.0, f64::max);
            let seconds = played.abs() * share + self.rate_error * seconds;
            played = self.rounding.either_end(played, seconds);
            error = 2.0 * seconds / (0..round).map(|ahead| self.stride_seconds(ahead, progress)).fold(first, f64::min);
        }

        let mut into = from * first + played;
        let mut rounds = 0.0;
        let mut crossed = 0;
        let mut current = first;
        if !(0.0..first).contains(&into) {
            let round_seconds: f64 = (0..round).map(|ahead| self.stride_seconds(ahead, progress)).sum();
            rounds = (into / round_seconds).floor();
            into -= rounds * round_seconds;
            while crossed + 1 < round && into >= current {
                into -= current;
                crossed += 1;
                current = self.stride_seconds(crossed, progress);
            }
        }
        let to = if played == 0.0 { from } else { (into / current).clamp(0.0, 1.0) };
        let crossed = rounds * round as f64 + crossed as f64;
        let (crossed, to) =
            if crossed.abs() < MAX_STRIDES { (crossed, to) } else { (MAX_STRIDES.copysign(crossed), 0.0) };
        let crossed = if played == 0.0 { 0.0 } else { crossed };
        // The end of one stride is the start of the next, and the engine may call it either.
        let is_at_an_edge = to.min(1.0 - to) <= error + 1e-12;
        let over = if is_at_an_edge && self.rounding.side(2) == 1 { 2.0 * to.round() - 1.0 } else { 0.0 };
        let (crossed, to) = if over == 0.0 { (crossed, to) } else { (crossed + over, to.round() - over) };
        self.agent.mix.as_mut()?.through = to;
        self.agent.slack.seconds += SINGLE * played.abs();
        self.agent.slack.strides += error;
        Some(Strode { from, crossed: crossed as i64, to, error })
    }

    /// Moves a synced layer to its new stride, and gives the phase that it plays toward.
    fn follow_strides(&mut self, index: usize, stride: Stride, Strode { from, crossed, to, .. }: Strode) -> f64 {
        let (layer, Stride { by_footfalls, number }) = (self.agent.layers[index], stride);
        let clip = self.clip(layer.clip);
        let place = |number, share: f64| {
            clip.stride_start(by_footfalls, number)
                + layer.share_of_stride(share) * clip.stride_length(by_footfalls, number)
        };
        let crossed = crossed * layer.direction();
        let next = (number + crossed).rem_euclid(clip.strides(by_footfalls));
        self.agent.layers[index].stride = Some(Stride { by_footfalls, number: next });
        layer.phase + (place(number + crossed, to) - place(number, from))
    }

    /// Puts every synced layer where the lead's phase says that it belongs.
    pub(super) fn align(&mut self) {
        let Layer { clip, phase, stride: Some(Stride { by_footfalls, .. }), .. } = self.agent.layers[0] else { return };
        let (lead, phase) = (self.clip(clip), self.rounding.either_end(phase, DOUBLE));
        let count = lead.strides(by_footfalls);
        let number = (-count..=count).rfind(|&number| lead.stride_start(by_footfalls, number) <= phase).unwrap_or(0);
        let through = (phase - lead.stride_start(by_footfalls, number)) / lead.stride_length(by_footfalls, number);
        let through = self.agent.layers[0].share_of_stride(through);
        self.agent.mix.iter_mut().for_each(|mix| mix.through = through);
        for layer in &mut self.agent.layers {
            let share = layer.share_of_stride(through);
            let (Some(stride), clip) = (&mut layer.stride, &self.reference.clips[layer.clip]) else { continue };
            stride.number = number.rem_euclid(count) % clip.strides(by_footfalls);
            let start = clip.stride_start(by_footfalls, stride.number);
            let phase = start + share * clip.stride_length(by_footfalls, stride.number);
            let is_past_the_seam = self.rounding.is_positive(phase - 1.0_f64.next_down(), 1e-12);
            layer.phase = if is_past_the_seam { (phase - 1.0).max(0.0) } else { phase };
        }
    }

    pub(super) fn end_fade(&mut self) {
        let agent = &mut *self.agent;
        let Some(mix) = agent.mix.as_mut().filter(|mix| mix.fade.is_some_and(|[_, left]| left < INSTANT)) else {
            return;
        };
        (mix.fade, mix.keep[0]) = (None, mix.keep[1]);
        agent.layers.truncate(mix.wanted);
        agent.layers.iter_mut().for_each(|layer| (layer.pose_from, layer.motion_from) = (layer.to, layer.to));
        if agent.layers.len() == 1 && agent.layers[0].stride.is_none() && agent.layers[0].rate == 1.0 {
            agent.mix = None;
        }
    }

    /// Adds the decaying difference in velocity to a delta, and lets the difference in pose decay.
    pub(super) fn inertialize(&mut self, motion: Motion, seconds: f64) -> Motion {
        let Some(mut inertia) = self.agent.inertia else { return motion };
        let half_life = inertia.half_life;
        // The integral of 2^(−t/h).
        let time = -libm::expm1(-seconds * LN_2 / half_life) * half_life / LN_2;
        let velocity = if self.agent.flying { inertia.velocity } else { flat(inertia.velocity) };
        let motion = Motion::from_chord(motion.chord() + velocity * time, motion.yaw + inertia.turn_rate * time);
        let (slack, scale) = (&mut self.agent.slack, self.agent.scale);
        slack.metres += 2.0 * SINGLE * scale * velocity.length() * time;
        slack.height += 2.0 * SINGLE * scale * velocity.y.abs() * time;
        slack.radians += 2.0 * SINGLE * inertia.turn_rate.abs() * time;
        slack.decayed += f64::from(f32::EPSILON);

        let rate = 1.678347 / half_life;
        if self.rounding.is_in_doubt() {
            // A spring's value and speed are each a difference of terms, which may be far larger than it.
            let [velocity, position, speed, rotation, spin] = inertia.parts().map(DVec4::length);
            let value = position + rotation + (speed + spin) / rate;
            let lost = 4.0 * SINGLE * (1.0 + rate * seconds) * (1.0 + rate * seconds) * libm::exp(-rate * seconds);
            slack.inertia += lost * value * rate.max(1.0) + SINGLE * velocity;
            slack.pose += lost * value;
        }
        let left = libm::exp2(-seconds / half_life);
        (inertia.velocity, inertia.turn_rate) = (inertia.velocity * left, inertia.turn_rate * left);
        let fading = libm::exp(-rate * seconds);
        inertia.position = spring(inertia.position, rate, seconds, fading);
        inertia.rotation = spring(inertia.rotation, rate, seconds, fading);
        let largest = inertia.parts().iter().map(|parts| parts.abs().max_element()).fold(0.0, f64::max);
        self.agent.inertia = self.rounding.is_positive(largest - SETTLED, 1e-4 * SETTLED).then_some(inertia);
        motion
    }

    /// A weighted sum of poses, with each rotation taken on the side of the first.
    pub(super) fn mixed(&mut self, poses: impl Iterator<Item = (Pose, f64)>) -> Pose {
        let (mut position, mut rotation) = (DVec3::ZERO, DVec4::ZERO);
        let mut first = None;
        let mut error = 0.0;
        for (pose, weight) in poses {
            let closeness = pose.rotation.dot(*first.get_or_insert(pose.rotation));
            let is_near_side = self.rounding.is_positive(closeness, SINGLE + self.agent.slack.pose);
            position += pose.position * weight;
            rotation += DVec4::from(pose.rotation) * if is_near_side { weight } else { -weight };
            error += SINGLE * (1.0 + pose.position.abs().max_element());
        }
        if self.rounding.is_in_doubt() {
            self.agent.slack.pose = (self.agent.slack.pose + error) / rotation.length().min(1.0);
        }
        Pose { position, rotation: DQuat::from_vec4(rotation.normalize()) }
    }

    /// The layers' poses mixed, plus what is left of a transition, under any montage, and scaled.
    pub(super) fn pose(&mut self) -> Pose {
        let (extracted, flying) = (self.agent.extraction != Extraction::Off, self.agent.flying);
        let clips = &self.reference.clips;
        let of = |layer: &Layer| clips[layer.clip].pose(layer.phase, extracted, flying);
        let mut pose = match self.agent.mix.map(|mix| mix.progress(0.0)) {
            Some(progress) => {
                let layers = std::mem::take(&mut self.agent.layers);
                let pose =
                    self.mixed(layers.iter().map(|layer| (of(layer), between(layer.pose_from, layer.to, progress))));
                self.agent.layers = layers;
                pose
            }
            None => of(&self.agent.layers[0]),
        };
        if let Some(inertia) = &self.agent.inertia {
            pose = Pose { position: pose.position + inertia.position[0], rotation: inertia.turn() * pose.rotation };
            if self.rounding.is_in_doubt() {
                self.agent.slack.pose =
                    (self.agent.slack.pose + SINGLE) / (DVec4::W + inertia.rotation[0]).length().min(1.0);
            }
        }
        pose = self.show_montages(pose, extracted);
        Pose { position: pose.position * self.agent.scale, ..pose }
    }
}
