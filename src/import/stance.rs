//! What a posed figure says about its world: which way is up, where the floor is, and how big a unit is.

use glam::{DMat3, DQuat, DVec3};

use super::anatomy::Body;
use super::pose::Placed;
use super::skeleton::Skeleton;
use crate::clip::Up;

/// The height that a figure of unknown size is taken to have, in metres.
const USUAL_HEIGHT: f64 = 1.7;
/// The share of a person's height that lies between the ankles and the base of the skull.
const ANKLE_TO_HEAD: f64 = 0.85;
/// The share of a person's height that lies between the ankles and the hips.
const ANKLE_TO_HIPS: f64 = 0.52;
/// The share of a person's height that lies below the hips.
const FLOOR_TO_HIPS: f64 = 0.55;

const COMMON_UNITS: [(&str, f64); 5] =
    [("metres", 1.0), ("centimetres", 0.01), ("millimetres", 0.001), ("inches", 0.0254), ("CMU units", 0.056444)];
/// An estimate within this factor of a common unit is that unit.
const NEAR_UNIT: f64 = 1.35;

/// A figure in several poses, and at rest.
pub(super) struct Stance<'a> {
    pub figure: &'a Body,
    pub probes: &'a [Vec<Placed>],
    pub rest: &'a [Placed],
}

/// The value that this share of `values` lies below; zero if there are none.
pub(super) fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get((values.len().saturating_sub(1) as f64 * share).round() as usize).copied().unwrap_or(0.0)
}

impl Stance<'_> {
    /// The corners of the box round the body.
    fn bounds(&self, pose: &[Placed]) -> (DVec3, DVec3) {
        let points = self.figure.nodes.iter().map(|&joint| pose[joint].position());
        points.fold((DVec3::MAX, DVec3::MIN), |(low, high), point| (low.min(point), high.max(point)))
    }

    /// How far along `up` the body's lowest point is. Named feet are trusted over helper joints, which may swing lower.
    pub(super) fn lowest(&self, pose: &[Placed], up: DVec3) -> f64 {
        let feet = self.figure.feet.iter().chain(&self.figure.toes).flatten();
        let level = feet.map(|&joint| pose[joint].position().dot(up)).reduce(f64::min);
        level.unwrap_or_else(|| self.bounds(pose).0.dot(up))
    }

    /// The direction in which the body stands. Without feet to go by, its sign is unknown and its length is less.
    pub(super) fn upright(&self, pose: &[Placed]) -> DVec3 {
        match self.figure.feet.zip(self.figure.hips) {
            Some(([left, right], hips)) => {
                (pose[hips].position() - pose[left].position().midpoint(pose[right].position())).normalize_or_zero()
            }
            None => {
                let (low, high) = self.bounds(pose);
                0.7 * (high - low).with_x(0.0).normalize_or_zero()
            }
        }
    }

    pub(super) fn mean_upright(&self) -> DVec3 {
        self.probes.iter().map(|pose| self.upright(pose)).sum::<DVec3>() / self.probes.len() as f64
    }

    /// The usual diagonal of the box round the body.
    pub(super) fn size(&self) -> f64 {
        let diagonal = |pose: &Vec<Placed>| self.bounds(pose).1.distance(self.bounds(pose).0);
        quantile(self.probes.iter().map(diagonal), 0.5)
    }

    /// Whether the world has Y or Z up. `lift` is a shift that the whole take may be meant to have.
    ///
    /// A figure may crawl, and a rest pose may lie down, so neither decides alone: the floor has a vote too.
    pub(super) fn up(&self, lift: DVec3) -> Up {
        let (posed, resting) = (self.mean_upright(), self.upright(self.rest));
        let size = self.size();
        let score = |axis: DVec3| {
            if posed.dot(axis).min(resting.dot(axis)) > 0.75 {
                return f64::INFINITY;
            }
            let level = |share| quantile(self.probes.iter().map(|pose| self.lowest(pose, axis)), share) / size;
            let off_floor = level(0.5).abs().min((level(0.5) + lift.dot(axis) / size).abs());
            let on_floor = (1.0 - off_floor / 0.15).max(0.0);
            posed.dot(axis) + resting.dot(axis) + 1.5 * on_floor - (level(1.0) - level(0.0)).min(2.5)
        };
        if size > 0.0 && score(DVec3::Z) > score(DVec3::Y) + 0.3 { Up::Z } else { Up::Y }
    }

    /// How tall the figure is when it stands straight, once Y is up. Zero if it has no extent.
    pub(super) fn height(&self) -> f64 {
        let usual = |measure: &dyn Fn(&[Placed]) -> f64| quantile(self.probes.iter().map(|pose| measure(pose)), 0.9);
        let Some((feet, hips)) = self.figure.feet.zip(self.figure.hips) else {
            return usual(&|pose| self.bounds(pose).1.y - self.bounds(pose).0.y).max(0.0);
        };
        let reach = |pose: &[Placed], joint: usize| pose[joint].position().distance(pose[hips].position());
        let leg = usual(&|pose| reach(pose, feet[0]).max(reach(pose, feet[1])));
        match self.figure.head {
            Some(head) => (leg + usual(&|pose| reach(pose, head))) / ANKLE_TO_HEAD,
            None => leg / ANKLE_TO_HIPS,
        }
    }

    /// The metres in a unit, and a sentence that says how that was reached.
    pub(super) fn unit(&self) -> (f64, String) {
        let top = self.figure.nodes.first();
        let hips = top.map_or(0.0, |&top| quantile(self.probes.iter().map(|pose| pose[top].position().y), 0.5));
        // A skeleton with no legs is measured by how high it is held.
        let is_partial = self.figure.feet.is_none() && self.height() < hips;
        let height = if is_partial { hips / FLOOR_TO_HIPS } else { self.height() };
        if !(1e-6..1e9).contains(&height) {
            return (1.0, "the skeleton has no size to estimate units from: assumed metres".into());
        }
        let estimate = USUAL_HEIGHT / height;
        match COMMON_UNITS.iter().find(|(_, unit)| (1.0 / NEAR_UNIT..NEAR_UNIT).contains(&(estimate / unit))) {
            Some(&(name, unit)) => {
                (unit, format!("assumed {name} ({unit} m a unit), which makes the figure {:.2} m tall", height * unit))
            }
            None => {
                let unit = format!("{estimate:.2e}").parse().unwrap_or(estimate);
                (unit, format!("assumed {unit} m a unit, which makes the figure {USUAL_HEIGHT} m tall"))
            }
        }
    }

    /// The rotation at which `root` stands upright, if the rest pose lies down while the take stands.
    ///
    /// Some exporters point every bone along one axis. Yaw from such a rest pose is skewed, and unstable in a bow.
    pub(super) fn standing_rotation(&self, skeleton: &Skeleton, root: usize, rest: DQuat) -> Option<DQuat> {
        let in_root = |direction: &dyn Fn(&[Placed]) -> DVec3| {
            self.probes.iter().map(|pose| pose[root].rotation.conjugate() * direction(pose)).sum::<DVec3>()
        };
        let up = in_root(&|_| DVec3::Y).try_normalize()?;
        if self.mean_upright().y < 0.75 || (rest * up).y > 0.5 {
            return None;
        }
        let up = nearest_axis(up);
        let leftward = in_root(&|pose| self.leftward(skeleton, pose)).reject_from_normalized(up).try_normalize()?;
        let leftward = nearest_axis(leftward);
        Some(DQuat::from_mat3(&DMat3::from_cols(leftward, up, leftward.cross(up)).transpose()))
    }

    /// From the right leg toward the left; zero if the figure has no legs.
    pub(super) fn leftward(&self, skeleton: &Skeleton, pose: &[Placed]) -> DVec3 {
        let Some([left, right]) = self.figure.feet else { return DVec3::ZERO };
        let Some(fork) = skeleton.common_ancestor(left, right) else { return DVec3::ZERO };
        let leg = |foot| {
            let joints = skeleton.lineage(foot).take_while(|&joint| joint != fork);
            joints.map(|joint| pose[joint].position() - pose[fork].position()).sum::<DVec3>()
        };
        leg(left) - leg(right)
    }
}

pub(super) fn nearest_axis(direction: DVec3) -> DVec3 {
    let axis = direction.abs().max_position();
    DVec3::AXES[axis] * direction[axis].signum()
}
