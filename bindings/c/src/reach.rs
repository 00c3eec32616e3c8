//! Bringing hands and feet to points.

use rootstep::{Crowd, Limb, Reach};

use crate::crowd::RootstepCrowd;
use crate::fields::{RootstepField, agents, command, with_fields};
use crate::pointers::{Growing, fill};
use crate::status::{Result, RootstepStatus, call};
use crate::words::Word;

/// A point to hold a wrist or an ankle on.
#[repr(C)]
pub struct RootstepReach {
    /// Required: a ROOTSTEP_LIMB_ value.
    pub limb: RootstepField<u32>,
    /// Required: a vector, in the world.
    pub position: RootstepField<f64>,
    /// Seconds that it takes to get there. A limb that already reaches glides to its new point.
    pub fade: RootstepField<f64>,
}

impl Growing for RootstepReach {}

/// Bends agents' arms or legs to points. It never changes an agent's path. A point out of reach gives a straight limb.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_reach(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    reach: *const RootstepReach,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (reach, size), Crowd::reach, |row, given| {
        let plain = Reach::to(row.need("limb", &given.limb)?, row.need("position", &given.position)?);
        Ok(with_fields!(plain, row, given: fade))
    })
}

/// A limb to give back to its clips.
#[repr(C)]
pub struct RootstepStopReaching {
    /// Required: a ROOTSTEP_LIMB_ value.
    pub limb: RootstepField<u32>,
    /// Seconds that it takes to get back.
    pub fade: RootstepField<f64>,
}

impl Growing for RootstepStopReaching {}

/// Lets agents' limbs go. One that does not reach is left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_stop_reaching(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    stop: *const RootstepStopReaching,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (stop, size), Crowd::reach, |row, given| {
        Ok(with_fields!(Reach::release(row.need("limb", &given.limb)?), row, given: fade))
    })
}

/// How far a limb is from the point that it reaches for.
#[repr(C)]
pub struct RootstepReachMiss {
    /// The point minus where the wrist or ankle is, in world axes, or zeros.
    pub miss: [f64; 3],
    /// 1 if the limb reaches and can be posed, and otherwise 0.
    pub reaching: u32,
    /// Zero.
    pub reserved: u32,
}

impl Growing for RootstepReachMiss {}

/// Fills a struct for one limb of each of the agents. `limb` is a ROOTSTEP_LIMB_ value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_reach_misses(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    limb: u32,
    misses: *mut RootstepReachMiss,
    size: usize,
) -> RootstepStatus {
    let describe = |miss: Option<[f64; 3]>| RootstepReachMiss {
        miss: miss.unwrap_or_default(),
        reaching: miss.is_some().into(),
        reserved: 0,
    };
    let read = |crowd: &Crowd| {
        let limb = Limb::from_code(limb)?;
        let found = agents(ids, count)?.into_iter().map(|id| Ok(crowd.agent(id)?.reach_miss(limb)));
        fill("misses", misses, size, found.collect::<Result<Vec<_>>>()?.into_iter().map(describe))
    };
    call(|| crowd.look(read))
}
