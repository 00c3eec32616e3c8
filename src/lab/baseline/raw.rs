//! The per-entity loop: the root joint's keys as a file holds them, a binary search, and `atan2` for the yaw.

use glam::{DQuat, DVec3, Quat, Vec3};

use super::{Animation, Player, Timeline, cycle};
use crate::bank::ClipView;
use crate::crowd::Crowd;

/// A root joint's track, from which all of x, z and yaw are extracted as it plays.
pub struct Raw {
    timeline: Timeline,
    times: Vec<f32>,
    positions: Vec<Vec3>,
    rotations: Vec<Quat>,
    /// The motion at the first key, and at the last.
    ends: [Transform; 2],
}

pub struct Entity {
    player: Player,
    pub(super) transform: Transform,
    /// In world axes.
    pub(super) delta: Transform,
    pub(super) pose: Transform,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
}

impl Transform {
    /// The movement from here to `other`, in this one's frame.
    #[inline]
    fn to(self, other: Self) -> Self {
        let back = self.rotation.conjugate();
        Self { translation: back * (other.translation - self.translation), rotation: back * other.rotation }
    }

    #[inline]
    fn then(self, next: Self) -> Self {
        Self {
            translation: self.translation + self.rotation * next.translation,
            rotation: self.rotation * next.rotation,
        }
    }

    /// Its place on the ground, and its twist about +Y.
    #[inline]
    fn motion(self) -> Self {
        let yaw = 2.0 * self.rotation.y.atan2(self.rotation.w);
        Self { translation: self.translation.with_y(0.0), rotation: Quat::from_rotation_y(yaw) }
    }
}

impl Raw {
    #[inline]
    fn sample(&self, time: f32) -> Transform {
        let after = self.times.partition_point(|&key| key <= time).clamp(1, self.times.len() - 1);
        let before = after - 1;
        let share = (time - self.times[before]) / (self.times[after] - self.times[before]);
        Transform {
            translation: self.positions[before].lerp(self.positions[after], share),
            rotation: self.rotations[before].lerp(self.rotations[after], share),
        }
    }

    fn across_seams(&self, from: Transform, to: Transform, wraps: i32) -> Transform {
        let [start, end] = if wraps > 0 { self.ends } else { [self.ends[1], self.ends[0]] };
        (1..wraps.unsigned_abs()).fold(from.to(end), |delta, _| delta.then(start.to(end))).then(start.to(to))
    }
}

impl Animation for Raw {
    type Entity = Entity;

    fn new(clip: ClipView<'_>) -> Self {
        let (timeline, keys) = cycle(clip);
        let last = keys.len() - 1;
        let (positions, rotations): (Vec<_>, Vec<_>) = keys
            .iter()
            .map(|key| {
                let yaw = DQuat::from_rotation_y(key.yaw);
                let position = DVec3::new(key.x, 0.0, key.z) + yaw * DVec3::from(key.pose_position);
                (position.as_vec3(), (yaw * DQuat::from_array(key.pose_rotation)).as_quat())
            })
            .unzip();
        let ends = [0, last].map(|key| Transform { translation: positions[key], rotation: rotations[key] }.motion());
        let times = (0..=last).map(|key| key as f32 / last as f32 * timeline.duration).collect();
        Self { timeline, times, positions, rotations, ends }
    }

    fn entity(crowd: &Crowd, row: usize) -> Entity {
        let agent = crowd.at(row);
        let transform = Transform {
            translation: DVec3::from(agent.position()).as_vec3(),
            rotation: Quat::from_rotation_y(agent.heading().radians() as f32),
        };
        Entity { player: Player::new(crowd, row), transform, delta: Transform::default(), pose: Transform::default() }
    }

    #[inline]
    fn step<const OUTPUTS: bool>(clips: &[Self], entity: &mut Entity, dt: f32) {
        let clip = &clips[entity.player.clip as usize];
        let from = clip.sample(entity.player.time).motion();
        let wraps = entity.player.advance(clip.timeline, dt);
        let root = clip.sample(entity.player.time);
        let to = root.motion();
        let delta = if wraps == 0 { from.to(to) } else { clip.across_seams(from, to, wraps) };

        let travel = entity.transform.rotation * delta.translation;
        entity.transform.translation += travel;
        entity.transform.rotation = (entity.transform.rotation * delta.rotation).normalize();
        if OUTPUTS {
            entity.delta = Transform { translation: travel, rotation: delta.rotation };
            entity.pose = Transform {
                translation: Vec3::new(0.0, root.translation.y, 0.0),
                rotation: to.rotation.conjugate() * root.rotation,
            };
        }
    }
}
