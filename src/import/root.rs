//! The default root: the highest joint that carries the skeleton and moves by more than noise.

use super::anatomy::{Part, Side};
use super::pose::{Placed, Rig, angle_between, twist};
use super::skeleton::{Kind, Skeleton};

const NOISE_METRES: f64 = 0.001;
const NOISE_RADIANS: f64 = 1.0_f64.to_radians();
/// Beside a joint that goes far, one that goes this share of the way is standing still.
const NOISE_SHARE: f64 = 0.01;

/// The furthest that a joint gets from its first pose.
#[derive(Clone, Copy, Default)]
struct Reach {
    joint: usize,
    ground: f64,
    yaw: f64,
    height: f64,
    angle: f64,
}

impl Reach {
    fn of(joint: usize, probes: &[Vec<Placed>]) -> Self {
        let first = probes[0][joint];
        probes.iter().fold(Self { joint, ..Self::default() }, |most, pose| {
            let (moved, rotation) = (pose[joint].position() - first.position(), pose[joint].rotation);
            Self {
                joint,
                ground: most.ground.max(moved.with_y(0.0).length()),
                yaw: most.yaw.max(twist(rotation * first.rotation.conjugate()).abs()),
                height: most.height.max(moved.y.abs()),
                angle: most.angle.max(angle_between(first.rotation, rotation)),
            }
        })
    }
}

/// The default root, or none if the file has only cameras and lights.
pub(super) fn find(rig: &Rig, probes: &[Vec<Placed>]) -> Option<usize> {
    let skeleton = rig.skeleton;
    let carriers = carriers(skeleton);
    let keyed = carriers.iter().copied().filter(|&joint| !rig.take.key_times(joint).is_empty());
    let reaches: Vec<Reach> = keyed.map(|joint| Reach::of(joint, probes)).collect();
    let noise = reaches.iter().map(|reach| NOISE_SHARE * reach.ground).fold(NOISE_METRES, f64::max);
    let highest = |moves: &dyn Fn(&&Reach) -> bool| {
        let size = |reach: &Reach| skeleton.subtree(reach.joint).len();
        let best =
            reaches.iter().filter(moves).min_by(|a, b| size(b).cmp(&size(a)).then(b.ground.total_cmp(&a.ground)));
        best.map(|reach| reach.joint)
    };
    highest(&|reach| reach.ground > noise || reach.yaw > NOISE_RADIANS)
        .or_else(|| highest(&|reach| reach.height > noise || reach.angle > NOISE_RADIANS))
        .or_else(|| carriers.iter().copied().find(|&joint| skeleton.joints[joint].kind == Kind::Bone))
        .or(carriers.first().copied())
}

/// What lies in a joint's subtree.
#[derive(Clone, Copy, Default)]
struct Load {
    bones: usize,
    hips: bool,
    feet: [bool; 2],
    /// Whether it ends in anything but cameras and lights.
    solid: bool,
}

/// The joints that could be the root, parents first. A waving arm, a prop or a camera's rig is none of them.
fn carriers(skeleton: &Skeleton) -> Vec<usize> {
    let mut loads = vec![Load::default(); skeleton.joints.len()];
    for &index in skeleton.order.iter().rev() {
        let (joint, part, load) = (&skeleton.joints[index], skeleton.parts[index], &mut loads[index]);
        load.bones += usize::from(joint.kind == Kind::Bone);
        load.hips |= part == Some(Part::Hips);
        load.feet[0] |= part == Some(Part::Foot(Side::Left));
        load.feet[1] |= part == Some(Part::Foot(Side::Right));
        load.solid |= joint.kind == Kind::Bone || joint.kind == Kind::Object && skeleton.subtree(index).len() == 1;
        let load = *load;
        if let Some(above) = joint.parent.map(|parent| &mut loads[parent]) {
            above.bones += load.bones;
            above.hips |= load.hips;
            above.feet = [above.feet[0] | load.feet[0], above.feet[1] | load.feet[1]];
            above.solid |= load.solid;
        }
    }
    let holds_most_bones = |joint: usize| {
        let bones_above: Vec<usize> =
            skeleton.lineage(joint).skip(1).filter(|&above| skeleton.joints[above].kind == Kind::Bone).collect();
        let rest = bones_above.last().map_or(0, |&top| loads[top].bones - bones_above.len());
        loads[joint].bones > 0 && 2 * loads[joint].bones >= rest
    };
    let tests: [&dyn Fn(usize) -> bool; 4] = [
        &|joint| loads[joint].hips || loads[joint].feet == [true; 2],
        &holds_most_bones,
        &|joint| loads[joint].solid,
        &|joint| skeleton.joints[joint].kind == Kind::Object,
    ];
    let passing = |test: &dyn Fn(usize) -> bool| skeleton.order.iter().copied().filter(|&joint| test(joint)).collect();
    tests.into_iter().map(passing).find(|joints: &Vec<usize>| !joints.is_empty()).unwrap_or_default()
}
