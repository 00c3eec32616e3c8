//! Prepared clips as the animations of a GLB.

use std::io;

use glam::DVec3;
use serde_json::{Value, json};

use super::names::Names;
use super::{Animation, Glb, Model, Property, Signature, about_y};
use crate::clip::{BakedKey, Clip};
use crate::skeleton::{Figure, Joint, JointKeys, Rigid};

/// What becomes of a clip's motion.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// It is left out.
    InPlace,
    /// It moves a new bone on the ground, above all the others.
    RootBone,
}

/// Where a key puts an agent that started at the origin.
pub(super) fn motion(key: &BakedKey) -> Rigid {
    Rigid { position: DVec3::new(key.x, 0.0, key.z), rotation: about_y(key.yaw) }
}

/// The times of a clip's evenly spaced keys.
pub(super) fn key_times(clip: &Clip, count: usize) -> Vec<f64> {
    (0..count).map(|key| clip.duration() * key as f64 / (count - 1).max(1) as f64).collect()
}

/// A file with an animation for each clip. They must all be of `figure`.
pub(crate) fn clips_as_glb(
    figure: &Figure,
    clips: &[(&Clip, &JointKeys)],
    model: Option<&Model>,
    placement: Placement,
) -> io::Result<Vec<u8>> {
    let mut glb = Glb::default();
    let mut names = Names::with(&figure.names);
    let (first_joint, mut children) = glb.add_joints(figure);
    let root_bone = (placement == Placement::RootBone)
        .then(|| glb.add_node(&json!({ "name": names.take_root(), "children": children })));
    children = root_bone.map_or(children, |root_bone| vec![root_bone]);

    let bare = Model { bind_pose: figure.rest_in_model(), ..Model::default() };
    let skinned = glb.add_skinned(model.unwrap_or(&bare), None);
    let bones: Vec<usize> = (first_joint..first_joint + figure.len()).chain(root_bone).collect();
    let skin = glb.add_skin(&skinned, &bones);
    for (name, mesh) in &skinned.meshes {
        children.push(glb.add_node(&json!({ "name": names.take(name), "mesh": mesh, "skin": skin })));
    }
    let armature = glb.add_node(&json!({ "name": names.take("Armature"), "children": children }));

    for &(clip, joints) in clips {
        let mut animation = Animation::default();
        if let Some(root_bone) = root_bone {
            let poses: Vec<Vec<Rigid>> = clip.keys.iter().map(|key| vec![motion(key)]).collect();
            add_poses(&mut glb, &mut animation, clip, root_bone, &poses);
        }
        let poses: Vec<Vec<Rigid>> = (0..joints.count).map(|key| joints.pose(key)).collect();
        add_poses(&mut glb, &mut animation, clip, first_joint, &poses);
        glb.add_animation(clip.name(), animation, &extras(clip));
    }
    let mut bytes = Vec::new();
    glb.write(Signature::Export, armature, &mut bytes).map(|()| bytes)
}

/// Keys a run of nodes. Still ones are keyed too, since engines leave those as the clip before had them.
fn add_poses(glb: &mut Glb, animation: &mut Animation, clip: &Clip, first_node: usize, poses: &[Vec<Rigid>]) {
    let timeline = glb.add_timeline(&key_times(clip, poses.len()));
    for joint in 0..poses[0].len() {
        let keys = poses.iter().map(|pose| Joint::from(pose[joint]));
        let (positions, rotations): (Vec<_>, Vec<_>) = keys.map(|key| (key.position, key.rotation)).unzip();
        glb.add_channel(animation, (first_node + joint, Property::Translation), &timeline, &positions);
        glb.add_channel(animation, (first_node + joint, Property::Rotation), &timeline, &rotations);
    }
}

/// What glTF has no place for.
fn extras(clip: &Clip) -> Value {
    let markers: Vec<Value> = clip.markers().iter().map(|at| json!({ "name": at.name, "time": at.time })).collect();
    json!({
        "playback": clip.playback().to_string(),
        "travel": clip.travel(),
        "turn_deg": clip.turn().to_degrees(),
        "markers": markers,
    })
}
