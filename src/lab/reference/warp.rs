//! Warping: the path is authored(t) + s(t)·miss.

use std::f64::consts::PI;

use glam::DVec3;

use super::clip::INSTANT;
use super::motion::{Motion, flat, turned, wrapped};
use super::rounding::{DOUBLE, SINGLE};
use super::state::Anchor;
use super::step::Walk;
use crate::EventKind;

/// With fewer metres or radians than this left in the window, the miss is spread over time.
const NONE_LEFT: f64 = 1e-4;

/// What is left of a window's path or turning, and one pass's share of that, each with its magnified error.
struct Share {
    left: f64,
    left_error: f64,
    share: f64,
    share_error: f64,
}

impl Walk<'_> {
    fn moving_rate(&self) -> f64 {
        self.agent.montage.filter(|montage| !montage.is_gesture).map_or(self.rate, |montage| montage.rate)
    }

    /// Seconds until a warp's window opens and closes, if its clip is going forward.
    pub(super) fn window(&self) -> Option<[f64; 2]> {
        self.agent.warp.as_ref()?;
        let ((clip, phase), rate) = (self.agent.moving(), self.moving_rate());
        let warp = self.agent.warp.as_ref().filter(|_| rate > 0.0 && self.clip(clip).cycle > 0.0)?;
        Some(warp.window.map(|edge| (edge - phase) * self.clip(clip).cycle / rate))
    }

    /// Moves a warp's target with its anchor, to where that is after this share of the step.
    pub(super) fn follow_anchor(&mut self, share: f64) {
        let Some(warp) = &mut self.agent.warp else { return };
        let Some(Anchor { target, path: [start, end], .. }) = warp.anchor else { return };
        let turn = self.rounding.wrapped(end.yaw - start.yaw, SINGLE);
        let placed = Motion { by: start.by.lerp(end.by, share), yaw: start.yaw + turn * share }.then(target);
        warp.position = warp.position.map(|_| placed.by);
        warp.heading = warp.heading.map(|_| placed.yaw);
        self.agent.slack.metres += SINGLE * target.by.length() + DOUBLE * placed.by.length();
        self.agent.slack.radians += SINGLE * turn.abs();
    }

    /// Drops a vector's height, unless the agent is flying.
    fn reachable(&self, vector: DVec3) -> DVec3 {
        if self.agent.flying { vector } else { flat(vector) }
    }

    /// The root motion, in world axes, of a pass inside the window that began at the phase `from`.
    pub(super) fn warp(&mut self, from: f64) -> Motion {
        let ((index, to), scale, heading) = (self.agent.moving(), self.agent.scale, self.agent.heading);
        let clip = self.clip(index);
        let Some(warp) = &mut self.agent.warp else { return Motion::default() };
        let frame = *warp.frame.get_or_insert(wrapped(heading - clip.motion(from).yaw));
        let (warp, end) = (*warp, warp.window[1]);
        let authored = |phase: f64| {
            let (a, b) = (clip.motion(from), clip.motion(phase));
            Motion { by: self.reachable(turned(b.by - a.by, frame)) * scale, yaw: b.yaw - a.yaw }
        };
        let (mut root, rest) = (authored(to), authored(end));

        let [path, turning] = [0, 1].map(|part| self.share_of_window(index, [from, to, end], part));
        let last_heading = warp.heading.unwrap_or(heading + rest.yaw);
        let turn_error = self.agent.slack.radians + SINGLE * (PI + rest.yaw.abs());
        let turn = self.rounding.wrapped(last_heading - heading - rest.yaw, turn_error);
        root.yaw = wrapped(root.yaw + turn * turning.share);
        let slack = &mut self.agent.slack;
        slack.radians += (SINGLE + turning.share_error) * turn.abs();
        if self.rounding.is_in_doubt() {
            slack.radians += SINGLE * rest.yaw.abs() + clip.yaw_grain;
        }
        if let Some(target) = warp.position {
            let (gap, point) = (target - self.agent.position, turned(warp.point * scale, last_heading));
            let mut error = SINGLE * (gap.length() + point.length() + rest.by.length()) + scale * clip.grain;
            let stretch = warp.max_stretch.map(|stretch| stretch * scale);
            let allowed = stretch.map_or(f64::INFINITY, |stretch| stretch * path.left.max(0.0));
            let miss = self.reachable(gap - point - rest.by).clamp_length_max(allowed);
            root.by += miss * path.share;
            error += miss.length() * path.share_error + stretch.unwrap_or(0.0) * path.left_error;
            if self.rounding.is_in_doubt() {
                error += self.agent.slack.radians * (point.length() + rest.by.length());
            }
            self.agent.slack.metres += error;
            self.agent.slack.height += error;
        }
        root
    }

    /// A pass's share of what is left of a window's path, for part 0, or of its turning, for part 1.
    fn share_of_window(&mut self, index: usize, [from, to, end]: [f64; 3], part: usize) -> Share {
        let clip = self.clip(index);
        let [a, b, c] = [from, to, end].map(|phase| clip.progress(phase)[part]);
        let mut phase_error = 0.0;
        let mut left_error = 0.0;
        if self.rounding.is_in_doubt() {
            phase_error = clip.phases(self.agent.slack.seconds);
            let pace = [clip.fastest.metres, clip.fastest.radians][part];
            left_error = 2.0 * (SINGLE * c + clip.progress_grain[part]) + pace * phase_error;
        }
        let (share, error) = if to + clip.phases(INSTANT) >= end {
            (1.0, 0.0)
        } else if self.rounding.is_positive(c - a - NONE_LEFT, left_error) {
            ((b - a) / (c - a), left_error / (c - a))
        } else {
            ((to - from) / (end - from), phase_error / (end - from))
        };
        Share { left: c - a, left_error, share: share.clamp(0.0, 1.0), share_error: error.abs().min(1.0) }
    }

    /// Ends a warp whose window has closed, and notes what it missed by.
    pub(super) fn end_warp(&mut self) {
        if self.agent.warp.is_none() {
            return;
        }
        let (clip, phase) = self.agent.moving();
        let rate = if self.agent.montage_moves_it() { self.moving_rate() } else { self.rate.max(1.0) };
        let reached = phase + self.clip(clip).phases(INSTANT * rate);
        let Some(warp) = self.agent.warp.take_if(|warp| reached >= warp.window[1]) else { return };
        let agent = &*self.agent;
        let point = agent.position + turned(warp.point * agent.scale, agent.heading);
        let by = warp.position.map_or(DVec3::ZERO, |target| self.reachable(target - point));
        self.agent.miss = Some(Motion { by, yaw: warp.heading.map_or(0.0, |target| wrapped(target - agent.heading)) });
        self.agent.slack.metres += SINGLE * self.agent.scale * warp.point.length();
        self.raise(EventKind::Arrived);
    }
}
