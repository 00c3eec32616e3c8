//! Reading the whole crowd: columns, events, instances and the hash.

use std::iter::once;
use std::ptr::null;

use rootstep::{Crowd, Event, Instance};

use crate::crowd::RootstepCrowd;
use crate::pointers::{Growing, buffer, fill, give, items};
use crate::status::{RootstepStatus, call};
use crate::words::{ROOTSTEP_NONE, Word};

/// Turns a value of the `headings` column into radians.
pub const ROOTSTEP_RADIANS_PER_HEADING: f64 = 1.4629180792671596e-9;

/// The crowd's own columns, with a row for each agent. They are valid until the next call that changes the crowd.
#[repr(C)]
pub struct RootstepColumns {
    /// How many rows.
    pub len: usize,
    /// The agent in each row.
    pub ids: *const u64,
    /// Stable numbers.
    pub numbers: *const u64,
    /// The host's numbers.
    pub user_data: *const u64,
    /// x, y and z.
    pub positions: [*const f64; 3],
    /// 32-bit fractions of a turn; see ROOTSTEP_RADIANS_PER_HEADING.
    pub headings: *const i32,
    /// The clip under any montage. Of a fade or blend, the heaviest of those wanted.
    pub clips: *const u32,
    /// Seconds of clip for each second of a step.
    pub rates: *const f64,
    /// x, y, z and yaw of what the last step asked for, in world axes. Null if skipped.
    pub deltas: [*const f32; 4],
    /// x, y, z, qx, qy, qz and qw of the root joint in the agent's frame. Null if skipped.
    pub poses: [*const f32; 7],
}

impl Growing for RootstepColumns {}

/// Points at the columns. Nothing is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_columns(
    crowd: RootstepCrowd,
    columns: *mut RootstepColumns,
    size: usize,
) -> RootstepStatus {
    let point = |crowd: &Crowd| {
        Ok(RootstepColumns {
            len: crowd.len(),
            ids: crowd.ids().as_ptr().cast(),
            numbers: crowd.numbers().as_ptr(),
            user_data: crowd.user_data().as_ptr(),
            positions: crowd.positions().map(<[f64]>::as_ptr),
            headings: crowd.headings().as_ptr().cast(),
            clips: crowd.clips().as_ptr().cast(),
            rates: crowd.rates().as_ptr(),
            deltas: crowd.deltas().map_or([null(); 4], |columns| columns.map(<[f32]>::as_ptr)),
            poses: crowd.poses().map_or([null(); 7], |columns| columns.map(<[f32]>::as_ptr)),
        })
    };
    call(|| fill("columns", columns, size, once(crowd.look(point)?)))
}

/// Fills a column with each agent's time in the clip of the `clips` column. `len` must be the crowd's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_read_clip_times(crowd: RootstepCrowd, times: *mut f64, len: usize) -> RootstepStatus {
    call(|| crowd.look(|crowd| Ok(crowd.read_clip_times(buffer("times", times, len)?)?)))
}

/// Fills four columns with each agent's transform plus its visual offset: where to draw it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_read_visible(
    crowd: RootstepCrowd,
    x: *mut f64,
    y: *mut f64,
    z: *mut f64,
    headings: *mut f64,
    len: usize,
) -> RootstepStatus {
    call(|| {
        let (x, y, z) = (buffer("x", x, len)?, buffer("y", y, len)?, buffer("z", z, len)?);
        crowd.look(|crowd| Ok(crowd.read_visible([x, y, z, buffer("headings", headings, len)?])?))
    })
}

/// What a renderer needs of one agent, ready to upload as three vectors of four floats.
#[repr(C)]
pub struct RootstepInstance {
    /// The visible root, from the camera's origin.
    pub position: [f32; 3],
    /// The visible heading.
    pub heading: f32,
    /// The two heaviest clips, heaviest first.
    pub clips: [f32; 2],
    /// The time in each, as a share of its duration.
    pub phases: [f32; 2],
    /// The second clip's share of the two.
    pub blend: f32,
    /// The agent's scale.
    pub scale: f32,
    /// Zeros.
    pub padding: [f32; 2],
}

const _: () = assert!(size_of::<RootstepInstance>() == size_of::<Instance>());

/// Fills a record for each row. `origin` is a vector that is taken from positions before they are rounded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_read_instances(
    crowd: RootstepCrowd,
    origin: *const f64,
    instances: *mut RootstepInstance,
    len: usize,
) -> RootstepStatus {
    call(|| {
        let origin = items("origin", origin.cast(), 1)?[0];
        crowd.look(|crowd| Ok(crowd.read_instances(origin, buffer("instances", instances.cast(), len)?)?))
    })
}

/// Something that happened to an agent in the last step.
#[repr(C)]
pub struct RootstepEvent {
    /// The agent's id.
    pub agent: u64,
    /// Its stable number, by which events are ordered.
    pub number: u64,
    /// How many times. It is more than one only for a run of whole loops.
    pub count: u64,
    /// A ROOTSTEP_EVENT_ value. Later versions may add kinds.
    pub kind: u32,
    /// The clip that raised it, or that was showing.
    pub clip: u32,
    /// The marker's index in that clip, or ROOTSTEP_NONE.
    pub marker: u32,
    /// Zero.
    pub reserved: u32,
}

impl Growing for RootstepEvent {}

/// Copies the last step's events, up to `capacity` of them, and says how many it copied.
///
/// There are none until the options make room for them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_events(
    crowd: RootstepCrowd,
    events: *mut RootstepEvent,
    size: usize,
    capacity: usize,
    count: *mut usize,
) -> RootstepStatus {
    let convert = |event: &Event| RootstepEvent {
        agent: event.agent.to_bits(),
        number: event.number,
        count: event.count,
        kind: event.kind.code(),
        clip: event.clip.index(),
        marker: event.marker.unwrap_or(ROOTSTEP_NONE),
        reserved: 0,
    };
    let copy = |crowd: &Crowd| {
        fill("events", events, size, crowd.events().iter().take(capacity).map(convert))?;
        Ok(crowd.events().len().min(capacity))
    };
    call(|| give("count", count, || crowd.look(copy)))
}

/// A hash of all that decides what the agents do next. It is the same on every machine, and shards' hashes add up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_hash(crowd: RootstepCrowd, hash: *mut u64) -> RootstepStatus {
    call(|| give("hash", hash, || crowd.look(|crowd| Ok(crowd.hash()))))
}

/// Checks what is true of every sound crowd. It takes about as long as twenty steps.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_check(crowd: RootstepCrowd) -> RootstepStatus {
    call(|| crowd.look(|crowd| Ok(crowd.check()?)))
}
