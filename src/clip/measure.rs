//! The figures that a designer asks of a clip.

use super::math::turn_between;
use super::{BakedKey, Clip};

/// Speeds are means over about this many seconds, so that a finer key rate does not raise them.
pub(super) const SPEED_WINDOW: f64 = 1.0 / 30.0;

/// What a clip does in one play, in seconds, metres and radians.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurements {
    /// Its length.
    pub duration: f64,
    /// The straight line from start to end, on the ground.
    pub distance: f64,
    /// The length of its path on the ground.
    pub path_length: f64,
    /// Path length over duration.
    pub mean_speed: f64,
    /// The highest speed over a thirtieth of a second.
    pub top_speed: f64,
    /// The net turn; positive turns +Z toward +X.
    pub yaw: f64,
    /// The root's lowest and highest points.
    pub height_range: [f64; 2],
    /// How far the last grounded pose is from the first.
    pub seam_distance: f64,
    /// How far the last grounded pose is turned from the first.
    pub seam_angle: f64,
    /// How much the velocity at the end differs from that at the start, in the agent's own frame.
    pub seam_speed: f64,
    /// How far planted feet travel, over how far the root does meanwhile. None without feet, or without travel.
    pub foot_slide: Option<f64>,
}

/// What changes in the instant when one clip's end gives way to another's start.
pub(super) struct Jump {
    pub distance: f64,
    pub angle: f64,
    pub speed: f64,
}

impl Clip {
    /// Measures the clip as baked.
    pub fn measure(&self) -> Measurements {
        let step = |pair: &[BakedKey]| pair[0].travel().distance(pair[1].travel());
        let steps: Vec<f64> = self.keys.windows(2).map(step).collect();
        let path_length = steps.iter().fold(0.0, |sum, step| sum + step);
        let (keys, seconds) = self.window(SPEED_WINDOW);
        let longest = self.keys.iter().zip(&self.keys[keys..]).map(|(a, b)| a.travel().distance(b.travel()));
        let per = |metres: f64, seconds: f64| if seconds > 0.0 { metres / seconds } else { 0.0 };
        let mean_speed = per(path_length, self.duration);
        let heights = || self.keys.iter().map(|key| key.pose_position[1]);
        let seam = self.jump_to(self);
        Measurements {
            duration: self.duration,
            distance: self.last_key().travel().length(),
            path_length,
            mean_speed,
            top_speed: per(longest.fold(0.0, f64::max), seconds).max(mean_speed),
            yaw: self.turn(),
            height_range: [heights().fold(f64::INFINITY, f64::min), heights().fold(f64::NEG_INFINITY, f64::max)],
            seam_distance: seam.distance,
            seam_angle: seam.angle,
            seam_speed: seam.speed,
            foot_slide: self.footing.as_ref().and_then(|footing| footing.slide),
        }
    }

    pub(super) fn jump_to(&self, next: &Self) -> Jump {
        let (last, first) = (self.last_key(), &next.keys[0]);
        let exit = self.local_velocity(self.duration - self.window(SPEED_WINDOW).1, self.duration);
        let entry = next.local_velocity(0.0, next.window(SPEED_WINDOW).1);
        Jump {
            distance: last.position().distance(first.position()),
            angle: turn_between(last.rotation(), first.rotation()).length(),
            speed: exit.distance(entry),
        }
    }

    /// The whole number of key intervals nearest to `seconds`, and how long they last. Zero only for a still pose.
    pub(super) fn window(&self, seconds: f64) -> (usize, f64) {
        let cells = self.keys.len() - 1;
        if cells == 0 {
            return (0, 0.0);
        }
        let keys = ((seconds * cells as f64 / self.duration).round() as usize).clamp(1, cells);
        (keys, self.duration * keys as f64 / cells as f64)
    }
}
