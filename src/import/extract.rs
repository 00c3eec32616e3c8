//! From a skeleton's take to a root track, with what the rest of the body says about it.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec3};

use super::anatomy::Body;
use super::orientation::{carried_up, setting_for};
use super::pose::{Placed, Rig, Transform, twist};
use super::skeleton::Kind;
use super::stance::Stance;
use super::{damage, figure, limbs, rest_frame, root, sample, twin_limbs};
use crate::clip::{ClipSettings, Feet, Hips, RootTrack, Source, Up};
use crate::error::{Error, Result};

/// Feet are sampled at about this rate, and at half of it in a take that lasts many minutes.
const FEET_PER_SECOND: f64 = 60.0;
const LONG_TAKE_SECONDS: f64 = 300.0;
/// Feet are sampled at their own keys if those are no further apart than this.
const FRAME_SECONDS: f64 = 0.051;
/// Past this, a figure's numbers are nonsense and would overflow what is done with them.
const FARTHEST_METRES: f64 = 1e12;

/// The change of basis from a file whose unit and up axis are these.
pub(super) fn basis(metres_per_unit: f64, up: Up) -> Transform {
    Transform { rotation: DQuat::from_array(up.to_y_up()), scale: DVec3::splat(metres_per_unit), ..Transform::IDENTITY }
}

/// Extracts the root of `rig`, whose basis has `unit` and `up` applied.
///
/// `bind` gives a joint's world transform in the file's bind pose, for a format whose default pose may be any frame.
pub(super) fn track(
    rig: &Rig,
    settings: &ClipSettings,
    bind: &dyn Fn(usize) -> Option<Transform>,
) -> Result<RootTrack> {
    let skeleton = rig.skeleton;
    let rest_frame_until = rest_frame::find(rig);
    let start = rest_frame_until.unwrap_or(rig.take.span().0);
    let (probes, rest_pose) = (rig.probes(start), rig.rest());
    let root = match &settings.root {
        Some(wanted) => skeleton.find(wanted)?,
        None => root::find(rig, &probes).ok_or_else(|| {
            Error::data("the file has only cameras and lights").with_help("to follow one, name it with `root`")
        })?,
    };
    let mut warnings = Vec::from_iter(damage::review(rig, &probes, root, settings.root.is_some())?);
    if settings.root.is_none() {
        warnings.extend(root::other_characters(rig, root));
    }
    let keys = sample::keys(rig, root, &mut warnings)?;
    let keys = keys.iter().map(|key| (key.time, key.position.to_array(), key.rotation.to_array()));
    let mut track =
        RootTrack::from_quaternions(keys).map_err(|error| Error::data(error.message()).at("the root joint"))?;

    let mut figure = Body::named(skeleton, skeleton.subtree(root));
    limbs::apply_names(&mut figure, skeleton, settings)?;
    let bound = bind(root).map(|world| Placed::ORIGIN.child(&rig.basis).child(&world));
    let rest = bound.filter(|bound| suits(bound, &rest_pose[root], &probes, root)).unwrap_or(rest_pose[root]);
    let stance = Stance { figure: &figure, probes: &probes, rest: &rest_pose };
    let is_figure = figure.feet.is_some()
        || figure.nodes.iter().filter(|&&joint| skeleton.joints[joint].kind == Kind::Bone).count() > 4;
    let figure_height = Some(stance.height()).filter(|&height| is_figure && height > 0.0 && height < FARTHEST_METRES);
    let with_legs = twin_limbs::with_legs(&stance, skeleton);
    let on_legs = Stance { figure: &with_legs, ..stance };
    let unturned = || on_legs.unturned_rest(root, rest.rotation, rig.basis.rotation).filter(|_| is_figure);
    let rest_rotation =
        stance.standing_rotation(skeleton, root, rest.rotation).or_else(unturned).unwrap_or(rest.rotation);
    let seems_z_up = || (settings.up.is_none() && stance.up(DVec3::ZERO) == Up::Z).then_some(DVec3::Z);
    let standing_axis = || on_legs.standing_axis(carried_up(&probes, root, rest_rotation)).or_else(seems_z_up);
    let other_up = is_figure.then(standing_axis).flatten().and_then(|axis| setting_for(axis, rig.basis.rotation));
    warnings.extend(other_up.map(|other| format!("{}; if so, set `up` to {}", other.describe(), other.axis)));
    let facing: Vec<DQuat> = probes.iter().map(|pose| pose[root].rotation * rest_rotation.conjugate()).collect();
    let has_sides = figure.feet.is_some();
    if !has_sides {
        figure.find_unnamed_feet(skeleton, &probes, &facing);
    }
    let stance = Stance { figure: &figure, probes: &probes, rest: &rest_pose };
    let joints = settings.skeleton.then(|| figure::joint_take(rig, root, &figure, settings, bind, &mut warnings));
    track.source = Source {
        converted: true,
        root: skeleton.label(root),
        metres_per_unit: rig.basis.scale.y,
        rest_position: Some(rest.position()).filter(is_sane).map(|position| position.to_array()),
        rest_rotation: rest_rotation.to_array(),
        first_scale: rig.take.own_scale(root, start).to_array(),
        rest_frame_until,
        feet: feet(rig, &figure),
        joints: joints.transpose()?,
        figure_height,
        other_up,
        built_facing: stance.built_facing(skeleton, root, rest_rotation, has_sides),
        hips: figure.hips.filter(|&hips| hips != root).and_then(|hips| hips_motion(rig, &probes, &facing, root, hips)),
        warnings,
        ..Source::default()
    };
    Ok(track)
}

fn is_sane(position: &DVec3) -> bool {
    position.abs().cmplt(DVec3::splat(FARTHEST_METRES)).all()
}

/// Whether the take stands about as upright from the bind pose as from the default one. Some are bound in other axes.
fn suits(bound: &Placed, default: &Placed, probes: &[Vec<Placed>], root: usize) -> bool {
    carried_up(probes, root, bound.rotation).y > carried_up(probes, root, default.rotation).y - 0.3
}

fn feet(rig: &Rig, figure: &Body) -> Option<Feet> {
    let joints: Vec<usize> =
        figure.feet?.into_iter().chain(figure.toes.into_iter().chain(figure.hands).flatten()).collect();
    let chains = rig.skeleton.chains(&joints);
    let times = foot_times(rig.key_times(&chains));
    let (mut pose, mut paths) = (rig.blank(), vec![Vec::with_capacity(times.len()); joints.len()]);
    for &time in &times {
        rig.place(&chains, time, &mut pose);
        for (path, &joint) in paths.iter_mut().zip(&joints) {
            path.push(Some(pose[joint].position()).filter(is_sane)?.to_array());
        }
    }
    let mut paths = paths.into_iter();
    let mut pair = || Some([paths.next()?, paths.next()?]);
    let [left, right] = pair()?;
    Some(Feet { times, left, right, toes: figure.toes.and_then(|_| pair()), hands: pair() })
}

fn foot_times(keys: Vec<f64>) -> Vec<f64> {
    const MOST_ADDED: f64 = 16_384.0;
    let (start, end, gaps) = (keys[0], keys[keys.len() - 1], keys.len() - 1);
    let rate = if end - start > LONG_TAKE_SECONDS { FEET_PER_SECOND / 2.0 } else { FEET_PER_SECOND };
    let wanted = ((end - start) * rate).min(gaps as f64 + MOST_ADDED).ceil();
    let mut times: Vec<f64> = if keys.windows(2).all(|pair| pair[1] - pair[0] < FRAME_SECONDS) {
        // The second key stays, because a take may start there.
        let stride = (gaps as f64 / wanted.max(1.0) + 0.05).max(1.0) as usize;
        keys[..gaps.min(1)].iter().chain(keys[gaps.min(1)..gaps].iter().step_by(stride)).copied().collect()
    } else {
        (0..wanted as usize).map(|index| start + (end - start) * index as f64 / wanted).collect()
    };
    times.push(end);
    times.dedup_by(|later, kept| later <= kept);
    times
}

/// What the hips do on top of the root, from the first probe to the last.
fn hips_motion(rig: &Rig, probes: &[Vec<Placed>], facing: &[DQuat], root: usize, hips: usize) -> Option<Hips> {
    let offset = |at: usize| facing[at].conjugate() * (probes[at][hips].position() - probes[at][root].position());
    let rotation = |at: usize| facing[at].conjugate() * probes[at][hips].rotation;
    let yaw = |at: usize| twist(rotation(at) * rotation(0).conjugate());
    let moved = Some(offset(probes.len() - 1) - offset(0)).filter(is_sane)?;
    Some(Hips {
        name: rig.skeleton.label(hips),
        distance: moved.with_y(0.0).length(),
        yaw: (1..probes.len()).map(|at| (yaw(at) - yaw(at - 1) + PI).rem_euclid(TAU) - PI).sum(),
    })
}
