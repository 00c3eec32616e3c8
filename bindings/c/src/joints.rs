//! Writing agents' poses into the host's buffers.

use rootstep::{AgentId, Crowd, Space};

use crate::crowd::RootstepCrowd;
use crate::figure::RootstepJoint;
use crate::pointers::{buffer, given, items};
use crate::status::{Result, RootstepStatus, call, invalid};

/// Relative to the agent's visible root.
pub const ROOTSTEP_SPACE_MODEL: u32 = 0;
/// Relative to the joint's parent. A joint with no parent is in model space, and alone has the agent's scale.
pub const ROOTSTEP_SPACE_LOCAL: u32 = 1;
/// Along the world's axes, from an origin. One near the camera keeps floats precise.
pub const ROOTSTEP_SPACE_WORLD: u32 = 2;

unsafe fn read_space(code: u32, origin: *const f64) -> Result<Space> {
    match (code, given::<[f64; 3]>("origin", origin.cast())?) {
        (ROOTSTEP_SPACE_WORLD, origin) => Ok(Space::World(origin.unwrap_or_default())),
        (ROOTSTEP_SPACE_MODEL, None) => Ok(Space::Model),
        (ROOTSTEP_SPACE_LOCAL, None) => Ok(Space::Local),
        (ROOTSTEP_SPACE_MODEL | ROOTSTEP_SPACE_LOCAL, Some(_)) => {
            Err(invalid("`origin` is only for ROOTSTEP_SPACE_WORLD; pass null"))
        }
        _ => Err(invalid(format!("{code} is not a space"))),
    }
}

/// The caller's ids where they lie, so that posing need not copy them. A read cannot change them.
unsafe fn borrow_ids<'a>(ids: *const u64, count: usize) -> Result<&'a [AgentId]> {
    items("ids", ids.cast(), count)
}

const _: () = assert!(size_of::<AgentId>() == size_of::<u64>());

/// Fills `joints` with every joint of the first agent, then of the second, and so on.
///
/// The agents must share a figure, and `len` must be `count` times its `joint_count`. `space` is a ROOTSTEP_SPACE_
/// value. `origin` is null, or the vector that ROOTSTEP_SPACE_WORLD is measured from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_read_joints(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    space: u32,
    origin: *const f64,
    joints: *mut RootstepJoint,
    len: usize,
) -> RootstepStatus {
    let read = |crowd: &Crowd| {
        let space = read_space(space, origin)?;
        Ok(crowd.read_joints(borrow_ids(ids, count)?, space, buffer("joints", joints.cast(), len)?)?)
    };
    call(|| crowd.look(read))
}

/// A skinning matrix.
#[repr(C)]
pub struct RootstepMatrix {
    /// Each row, dotted with a vertex's (x, y, z, 1), gives one of its new coordinates.
    pub rows: [[f32; 4]; 3],
}

/// As rootstep_read_joints(), but gives each joint's skinning matrix. The space cannot be ROOTSTEP_SPACE_LOCAL.
///
/// A matrix takes a vertex of the source's skinned mesh into the space. If the source has no bind pose, it takes a
/// vertex that is modelled round the figure at rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_read_skinning(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    space: u32,
    origin: *const f64,
    matrices: *mut RootstepMatrix,
    len: usize,
) -> RootstepStatus {
    let read = |crowd: &Crowd| {
        let space = read_space(space, origin)?;
        Ok(crowd.read_skinning(borrow_ids(ids, count)?, space, buffer("matrices", matrices.cast(), len)?)?)
    };
    call(|| crowd.look(read))
}
