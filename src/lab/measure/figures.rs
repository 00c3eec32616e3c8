//! The crowd on which posing is timed.

use std::sync::Arc;

use crate::bank::Bank;
use crate::clip::{Clip, Playback};
use crate::error::Result;
use crate::skeleton::{Bone, Figure, JointKeys, Rigid};

/// How many joints its figure has.
pub const JOINTS: usize = 30;

/// The built-in loops, with a swinging tail that brings their figure to [`JOINTS`] joints.
pub fn bank() -> Result<Bank> {
    let loops = crate::clip::builtin(true)?.into_iter().filter(|clip| clip.playback == Playback::Loop);
    Bank::new(&loops.map(with_tail).collect::<Result<Vec<_>>>()?)
}

fn with_tail(clip: Clip) -> Result<Clip> {
    let Some(keys) = &clip.joints else { return Ok(clip) };
    let own = keys.figure.len();
    let mut names = keys.figure.names.clone();
    let mut bones = keys.figure.bones.clone();
    let mut channels = keys.channels.clone();
    let link = Rigid { position: [0.0, 0.0, -0.05].into(), ..Rigid::default() };
    for joint in own..JOINTS {
        names.push(format!("Tail{}", joint - own));
        bones.push(Bone { rest: link.into(), parent: if joint == own { 0 } else { joint as i32 - 1 }, ..bones[0] });
        // Each turns as the hips do.
        channels.extend([channels[0].clone(), vec![[0.0, 0.0, -0.05, 0.0]]]);
    }
    let figure = Arc::new(Figure::new(names, bones, keys.figure.limb_joints())?);
    Ok(Clip { joints: Some(Arc::new(JointKeys { figure, count: keys.count, channels })), ..clip.clone() })
}
