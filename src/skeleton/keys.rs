//! The keys of every joint of a figure in one clip.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::{Figure, Joint, Rigid};

/// The most that a clip's joints times its keys may come to.
pub(crate) const MAX_JOINT_KEYS: usize = 1 << 23;
/// A position, in metres, or a quaternion that strays no further than this from its first key stands still.
const STILL: f32 = 1e-5;
/// Figures whose bones usually point further apart than the angle of this cosine give their joints other axes.
const SAME_AXES: f64 = 0.85;

#[cfg(feature = "import")]
pub(crate) fn too_many_joint_keys() -> crate::Error {
    crate::Error::limit("the skeleton's joints need over 8 million keys together, which is the limit")
        .with_help("split the take, or export fewer joints")
}

/// Each joint relative to its parent, at evenly spaced times. The topmost joints are in the agent's frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JointKeys {
    pub figure: Arc<Figure>,
    /// At least one.
    pub count: usize,
    /// For each joint its rotations and then its positions: `count` of each, or one if it stands still.
    ///
    /// The fourth number of a position is 1 while that joint is a planted toe, and otherwise 0.
    pub channels: Vec<Vec<[f32; 4]>>,
}

impl JointKeys {
    /// Takes each key's pose, and asks `is_planted` about each key and joint.
    pub(crate) fn new(
        figure: Arc<Figure>,
        poses: impl ExactSizeIterator<Item = Vec<Rigid>>,
        is_planted: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let count = poses.len();
        let mut channels: Vec<Vec<[f32; 4]>> = vec![Vec::new(); 2 * figure.len()];
        for (key, pose) in poses.enumerate() {
            for (joint, (local, [rotations, positions])) in pose.into_iter().zip(channels.as_chunks_mut().0).enumerate()
            {
                let before = DQuat::from_array(rotations.last().unwrap_or(&[0.0, 0.0, 0.0, 1.0]).map(f64::from));
                let rotation = if local.rotation.dot(before) < 0.0 { -local.rotation } else { local.rotation };
                let Joint { position: [x, y, z], rotation, .. } = Rigid { rotation, ..local }.into();
                rotations.push(rotation);
                positions.push([x, y, z, f32::from(u8::from(is_planted(key, joint)))]);
            }
        }
        for channel in &mut channels {
            let first = channel[0];
            if channel.iter().all(|key| key.iter().zip(first).all(|(part, start)| (part - start).abs() <= STILL)) {
                *channel = vec![first];
            }
        }
        Self { figure, count, channels }
    }

    fn value(&self, channel: usize, key: usize) -> [f32; 4] {
        let keys = &self.channels[channel];
        keys[key.min(keys.len() - 1)]
    }

    /// Every joint at a key.
    pub(crate) fn pose(&self, key: usize) -> Vec<Rigid> {
        let joint = |joint: usize| {
            let [x, y, z, _] = self.value(2 * joint + 1, key);
            Joint { position: [x, y, z], scale: 1.0, rotation: self.value(2 * joint, key) }.into()
        };
        (0..self.figure.len()).map(joint).collect()
    }

    /// The same motion for a figure whose joints have the same names, perhaps in another order or with other axes.
    pub(crate) fn retargeted(&self, figure: &Arc<Figure>) -> Self {
        let by_name: HashMap<&str, usize> = self.figure.names.iter().map(String::as_str).zip(0..).collect();
        let sources: Vec<usize> = figure.names.iter().map(|name| by_name[name.as_str()]).collect();
        if self.has_axes_of(figure, &sources) {
            let channels = sources.iter().flat_map(|&source| self.channels[2 * source..][..2].to_vec()).collect();
            return Self { figure: Arc::clone(figure), count: self.count, channels };
        }
        let own_rest = self.figure.rest_in_model();
        let change = |(rest, &source): (Rigid, &usize)| Rigid {
            position: DVec3::ZERO,
            rotation: own_rest[source].rotation.conjugate() * rest.rotation,
        };
        let changes: Vec<Rigid> = figure.rest_in_model().into_iter().zip(&sources).map(change).collect();
        let pose = |key: usize| {
            let own = self.figure.in_model(self.pose(key));
            let model: Vec<Rigid> =
                sources.iter().zip(&changes).map(|(&source, &change)| own[source] * change).collect();
            (0..figure.len()).map(|joint| figure.local(&model, joint)).collect()
        };
        let is_planted = |key: usize, joint: usize| self.value(2 * sources[joint] + 1, key)[3] > 0.5;
        Self::new(Arc::clone(figure), (0..self.count).map(pose), is_planted)
    }

    /// Whether most bones point the same way from their parents in both figures.
    fn has_axes_of(&self, figure: &Figure, sources: &[usize]) -> bool {
        let direction = |figure: &Figure, joint: usize| Rigid::from(figure.bones[joint].rest).position.try_normalize();
        let cosine = |joint: usize| Some(direction(figure, joint)?.dot(direction(&self.figure, sources[joint])?));
        let cosines = (0..figure.len()).filter(|&joint| figure.depths[joint] > 0).filter_map(cosine);
        let (alike, unlike): (Vec<f64>, Vec<f64>) = cosines.partition(|&cosine| cosine > SAME_AXES);
        alike.len() >= unlike.len()
    }
}
