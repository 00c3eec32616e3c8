//! The visual root offset.

use std::f64::consts::{LN_2, PI};

use glam::DVec3;

use super::motion::{Motion, turned};
use super::rounding::SINGLE;
use super::state::Offset;
use super::step::Walk;
use crate::OffsetMode;

/// Metres a second, below which the auto policy takes an agent to have stopped.
const STOPPED: f64 = 0.01;

/// The change m of an offset o, where the clip gave d and the agent moved by c. An angle uses only x.
fn change(mode: OffsetMode, o: DVec3, d: DVec3, c: DVec3) -> DVec3 {
    match mode {
        OffsetMode::Accumulate | OffsetMode::Interpolate => d - c,
        OffsetMode::LockConsume => d,
        OffsetMode::LockShrink if d.length_squared() > 0.0 => d * (-o.dot(d) / d.length_squared()).clamp(0.0, 1.0),
        _ => DVec3::ZERO,
    }
}

/// The shares of o and of m that are left after some seconds.
fn kept(mode: OffsetMode, seconds: f64, half_life: f64) -> Option<(f64, f64)> {
    let x = seconds * LN_2 / half_life;
    (matches!(mode, OffsetMode::Interpolate | OffsetMode::Release) && x > 0.0)
        .then(|| (libm::exp(-x), -libm::expm1(-x) / x))
}

fn resolved(mode: OffsetMode, usual: OffsetMode, released: bool) -> OffsetMode {
    match mode {
        OffsetMode::Auto if released => OffsetMode::Release,
        OffsetMode::Auto => usual,
        chosen => chosen,
    }
}

impl Walk<'_> {
    /// Takes a pass into the offset or, under a controller, keeps it for the write-back.
    pub(super) fn update_offset(&mut self, authored: Motion, moved: Motion, seconds: f64) {
        match &mut self.agent.offset {
            Some(_) if self.agent.link.is_some() => {}
            Some(Offset { pending, .. }) if self.agent.controlled => {
                *pending = (pending.0.plus(authored), pending.1 + seconds);
                self.agent.slack.metres += SINGLE * pending.0.by.length();
            }
            _ => self.follow(authored, moved, seconds),
        }
    }

    /// Changes the offset for a movement of the agent, during which its clip gave `authored`.
    pub(super) fn follow(&mut self, authored: Motion, moved: Motion, seconds: f64) {
        let Some(offset) = self.agent.offset else { return };
        let yaw = self.follow_rotation(&offset, authored.yaw, moved.yaw, seconds);
        let halfway =
            offset.now.yaw + self.rounding.wrapped(yaw - offset.now.yaw, SINGLE + self.agent.slack.radians) / 2.0;
        let (o, d) = (offset.now.by, turned(authored.by, halfway));

        let stopped = offset.translation == OffsetMode::Auto
            && !self.rounding.is_positive(moved.by.length() - STOPPED * seconds, self.agent.slack.metres);
        let released = stopped || self.agent.fall.is_some() || self.agent.montage_moves_it();
        let mode = resolved(offset.translation, OffsetMode::Interpolate, released);
        let m = change(mode, o, d, moved.by);
        let mut by = kept(mode, seconds, offset.half_life).map_or(o + m, |(old, new)| o * old + m * new);
        if let Some(ratio) = offset.max_speed_ratio {
            by = o + m + (by - o - m).clamp_length_max(ratio * d.length());
        }
        if self.rounding.is_in_doubt() {
            let slack = &mut self.agent.slack;
            // A shrinking offset loses what lies along d, and a short d may point any way.
            let swing = if mode == OffsetMode::LockShrink { 2.0 * o.length() * slack.metres / d.length() } else { 0.0 };
            slack.metres *= 2.0 + offset.max_speed_ratio.unwrap_or(0.0);
            slack.metres += swing.min(d.length())
                + (SINGLE + slack.radians) * d.length()
                + SINGLE * (o.length() + moved.by.length());
        }
        let by = by.clamp_length_max(offset.max_distance);
        self.agent.offset = Some(Offset { now: Motion { by, yaw }, ..offset });
    }

    /// Leaves the visible root behind by what a walker has `climbed`, and lets it catch up.
    pub(super) fn smooth_height(&mut self, climbed: f64, seconds: f64) {
        let is_follower = self.agent.link.is_some();
        let Some(height) = self.agent.height.as_mut().filter(|_| !is_follower) else { return };
        let (old, new) = kept(OffsetMode::Interpolate, seconds, height.half_life).unwrap_or((1.0, 1.0));
        let share = if self.rounding.is_in_doubt() { 2.0 * SINGLE } else { SINGLE };
        let error = share * (height.now.abs() + climbed.abs());
        height.now = (height.now * old - climbed * new).clamp(-height.max, height.max);
        self.agent.slack.height_offset += error + self.agent.slack.height;
    }

    fn follow_rotation(&mut self, offset: &Offset, d: f64, c: f64, seconds: f64) -> f64 {
        let mode = resolved(offset.rotation, OffsetMode::Accumulate, self.agent.montage_moves_it());
        let o = offset.now.yaw;
        if self.rounding.is_in_doubt() {
            self.agent.slack.radians += SINGLE * (o.abs() + d.abs() + c.abs());
        }
        let error = self.agent.slack.radians;
        let [o, d] = [o, d].map(|angle| self.rounding.wrapped(angle, error));
        let m = self.rounding.wrapped(change(mode, DVec3::X * o, DVec3::X * d, DVec3::X * c).x, error);
        let yaw = match kept(mode, seconds, offset.rotation_half_life) {
            // Past half a turn it would decay the other way round, so it is held there.
            Some((old, new)) => (o * old + m * new).clamp(-PI, PI),
            None => self.rounding.wrapped(o + m, error),
        };
        yaw.clamp(-offset.max_angle, offset.max_angle)
    }
}
