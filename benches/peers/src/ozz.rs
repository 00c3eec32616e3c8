//! A crowd as ozz-animation plays it. The loop itself is in `ozz.cpp`.

use std::f64::consts::{PI, TAU};
use std::ffi::c_void;
use std::ops::Range;

use rootstep::{Agent, ClipView, Crowd};

use crate::{DT, Peer, Result};

/// How far from rootstep's an agent may end. ozz adds up `f32` positions that lie hundreds of metres out.
const MOST_METRES: f64 = 0.01;
const MOST_DEGREES: f64 = 0.01;

#[repr(C)]
struct Placement {
    x: f32,
    z: f32,
    yaw: f32,
}

unsafe extern "C" {
    safe fn ozz_crowd_new() -> *mut c_void;
    fn ozz_crowd_free(crowd: *mut c_void);
    fn ozz_crowd_add_clip(crowd: *mut c_void, keys: *const Placement, count: usize) -> bool;
    fn ozz_crowd_add_character(crowd: *mut c_void, clip: u32, ratio: f32, loops_per_second: f32, at: Placement)
    -> bool;
    fn ozz_crowd_step(crowd: *mut c_void, first: usize, end: usize, dt: f32) -> bool;
    fn ozz_crowd_placement(crowd: *const c_void, index: usize) -> Placement;
}

/// A copy of each agent, once it has been seen to end where rootstep's does after `frames`.
pub fn peer(crowd: &mut Crowd, frames: usize) -> Result<Peer> {
    let mut copy = OzzCrowd::new(crowd)?;
    for _ in 0..frames {
        crowd.step(DT)?;
        copy.step(0..crowd.len())?;
    }
    let mut metres: f64 = 0.0;
    let mut degrees: f64 = 0.0;
    for (index, agent) in crowd.agents().enumerate() {
        let theirs = copy.placement(index);
        let [x, _, z] = agent.position();
        let dx = x - f64::from(theirs.x);
        let dz = z - f64::from(theirs.z);
        let distance = (dx * dx + dz * dz).sqrt();
        let turn = (agent.heading().radians() - f64::from(theirs.yaw) + PI).rem_euclid(TAU) - PI;
        let angle = turn.to_degrees().abs();
        if !(distance <= MOST_METRES && angle <= MOST_DEGREES) {
            return Err(
                format!("ozz is not doing the same work: agent {index} is {distance} m and {angle}° out").into()
            );
        }
        metres = metres.max(distance);
        degrees = degrees.max(angle);
    }
    let check = format!("every agent within {:.2} mm and {degrees:.4}° of rootstep's", metres * 1000.0);
    Ok(Peer { name: "ozz-animation", check, step: Box::new(move |rows| copy.step(rows)) })
}

/// Owns what `ozz_crowd_new` returned, which is live until this is dropped.
struct OzzCrowd(*mut c_void);

impl OzzCrowd {
    fn new(crowd: &Crowd) -> Result<Self> {
        let mut copy = Self(ozz_crowd_new());
        crowd.bank().clips().try_for_each(|clip| copy.add_clip(clip))?;
        let clips: Vec<_> = crowd.bank().clips().collect();
        crowd.agents().try_for_each(|agent| copy.add_character(agent, clips[agent.clip().index() as usize]))?;
        Ok(copy)
    }

    /// The clip's motion, at the same keys as the bank's.
    fn add_clip(&mut self, clip: ClipView<'_>) -> Result<()> {
        let spans = clip.to_clip().key_count().max(2) - 1;
        let key = |index| {
            let motion = clip.delta(0.0, clip.duration() * index as f64 / spans as f64)?;
            let [x, _, z] = motion.translation;
            Ok(Placement { x: x as f32, z: z as f32, yaw: motion.yaw as f32 })
        };
        let keys = (0..=spans).map(key).collect::<Result<Vec<_>>>()?;
        // SAFETY: the crowd is live, and the pointer and length are those of two or more keys.
        accepted(unsafe { ozz_crowd_add_clip(self.0, keys.as_ptr(), keys.len()) }, "a clip")
    }

    fn add_character(&mut self, agent: Agent<'_>, clip: ClipView<'_>) -> Result<()> {
        let ratio = (agent.clip_time() / clip.duration()) as f32;
        let loops_per_second = (agent.rate() / clip.duration()) as f32;
        let [x, _, z] = agent.position();
        let at = Placement { x: x as f32, z: z as f32, yaw: agent.heading().radians() as f32 };
        // SAFETY: the crowd is live, and the callee checks the clip's index.
        accepted(unsafe { ozz_crowd_add_character(self.0, clip.id().index(), ratio, loops_per_second, at) }, "an agent")
    }

    fn step(&mut self, rows: Range<usize>) -> Result<()> {
        // SAFETY: the crowd is live, and the callee checks the rows.
        accepted(unsafe { ozz_crowd_step(self.0, rows.start, rows.end, DT as f32) }, "a step")
    }

    fn placement(&self, index: usize) -> Placement {
        // SAFETY: the crowd is live, and the callee checks the index.
        unsafe { ozz_crowd_placement(self.0, index) }
    }
}

impl Drop for OzzCrowd {
    fn drop(&mut self) {
        // SAFETY: the crowd is live, and is not used again.
        unsafe { ozz_crowd_free(self.0) }
    }
}

pub fn accepted(succeeded: bool, what: &str) -> Result<()> {
    if succeeded { Ok(()) } else { Err(format!("ozz refused {what}").into()) }
}
