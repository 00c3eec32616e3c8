//! Exporting a game's clips that are in place already.
//!
//! Such a clip has no motion to take out. Baking would still centre it on its hips and turn it by them, so that a
//! strafe faced its way and an idle's feet skated.

use std::f64::consts::TAU;

use glam::DVec3;

use super::clip_files::{Inputs, Origin};
use super::console;
use crate::bank::Bank;
use crate::clip::{Clip, Forward, MotionSource, Share};
use crate::error::Result;

/// A clip in place starts within this many metres of the origin, for a figure of a person's height.
const NEAR: f64 = 0.4;
/// Its root never gets further from there than this.
const WIDEST_SWAY: f64 = 0.8;
const PERSON: f64 = 1.75;

/// How near to its start a clip ends.
struct Return {
    metres: f64,
    degrees: f64,
}

/// A root bone shows that a rig was made for a game. Without one only an exact return does, which no capture has.
const WITH_ROOT_BONE: Return = Return { metres: 0.1, degrees: 20.0 };
const WITHOUT_ROOT_BONE: Return = Return { metres: 0.002, degrees: 0.2 };

/// Bakes each clip that is in place again, as it was authored. Gives their names.
pub(super) fn keep_as_authored(inputs: &mut Inputs) -> Result<Vec<String>> {
    let mut kept = Vec::new();
    for file in &mut inputs.files {
        for (clip, origin) in file.clips.iter_mut().zip(&mut file.origins) {
            if leaves_motion_alone(origin) && is_in_place(clip, origin) {
                origin.track.source.keeps_start = true;
                let baked = origin.track.bake(clip.name(), &origin.settings.clone().root_motion(false));
                *clip = baked.map_err(|error| error.at(file.path.display()))?;
                kept.push(clip.name().to_owned());
            }
        }
    }
    Ok(kept)
}

/// Whether it comes straight from a clip file, with no setting that shapes its motion.
fn leaves_motion_alone(Origin { settings, animation, .. }: &Origin) -> bool {
    let is_whole = settings.motion == MotionSource::Root && [settings.lateral, settings.yaw] == [Share::Full; 2];
    let is_calibrated = settings.distance.or(settings.turn).is_some() || settings.forward == Forward::Travel;
    let is_held = settings.closes_loop() || settings.root_lock.is_some() || settings.force_root_lock;
    animation.is_some() && is_whole && !is_calibrated && !is_held
}

fn is_in_place(clip: &Clip, Origin { track, .. }: &Origin) -> bool {
    let size = track.source.figure_height.map_or(1.0, |height| height / PERSON);
    let from_origin = |position: [f64; 3]| DVec3::from(position).with_y(0.0).length() / size;
    let has_root_bone = track.source.hips.is_some() || bone_above_root(clip).is_some();
    let most = if has_root_bone { WITH_ROOT_BONE } else { WITHOUT_ROOT_BONE };
    let degrees = libm::remainder(clip.turn(), TAU).abs().to_degrees();
    let returns = from_origin(clip.travel()) < most.metres && degrees < most.degrees;
    let stays = track.positions.iter().all(|&position| from_origin(position) < WIDEST_SWAY);
    returns && stays && from_origin(track.positions[0]) < NEAR
}

/// The figure's topmost joint, if the clip's motion is taken from another.
fn bone_above_root(clip: &Clip) -> Option<&str> {
    let (top, others) = clip.joints.as_ref()?.figure.names().split_first()?;
    others.iter().any(|name| name == clip.root()).then_some(top)
}

/// Says which of the bank's clips were `kept`, and which others may be in place too.
pub(super) fn report(bank: &Bank, kept: &[String]) {
    let (kept, others): (Vec<Clip>, Vec<Clip>) =
        bank.clips().map(|clip| clip.to_clip()).partition(|clip| kept.iter().any(|name| name == clip.name()));
    if !kept.is_empty() {
        let clips = console::counted(kept.len() as u64, "clip");
        console::note(format_args!("kept {clips} as authored, in place; --root-motion true takes the root's sway out"));
    }
    let has_little_travel = |clip: &&Clip| libm::hypot(clip.travel()[0], clip.travel()[2]) < NEAR;
    let tops: Vec<&str> = others.iter().filter(has_little_travel).filter_map(bone_above_root).collect();
    if let Some(top) = tops.first() {
        let clips = console::counted(tops.len() as u64, "clip");
        console::warn(format_args!(
            "{clips} with little travel will be centred and turned by the hips; --root {top:?} keeps them as authored"
        ));
    }
}
