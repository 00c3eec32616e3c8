//! Reading chosen agents.

use std::mem::offset_of;

use rootstep::{Agent, AgentId, ClipId, Crowd, Inertialization, Transform};

use crate::bank::RootstepDelta;
use crate::crowd::RootstepCrowd;
use crate::fields::agents;
use crate::pointers::{Growing, buffer, fill, give};
use crate::status::{Result, RootstepStatus, call};
use crate::words::{ROOTSTEP_NONE, Word};

/// Where an agent is and which way it faces.
#[repr(C)]
pub struct RootstepTransform {
    /// Metres.
    pub position: [f64; 3],
    /// Radians.
    pub heading: f64,
}

impl From<Transform> for RootstepTransform {
    fn from(Transform { position, heading }: Transform) -> Self {
        Self { position, heading }
    }
}

/// What is left of the jump that an inertialized transition would have made. Poses include it, and layers do not.
#[repr(C)]
pub struct RootstepInertialization {
    /// The seconds in which the jump falls to half, or 0 if there is none.
    pub half_life: f64,
    /// Added to the position of the root's pose, before scale.
    pub position: [f64; 3],
    /// A unit quaternion (x, y, z, w) that turns the root's pose from the left.
    pub rotation: [f64; 4],
    /// Added to the clips' velocity, in the agent's frame and before scale.
    pub velocity: [f64; 3],
    /// Added to the clips' turning, in radians a second.
    pub turn_rate: f64,
}

impl RootstepInertialization {
    const NONE: Self =
        Self { half_life: 0.0, position: [0.0; 3], rotation: [0.0, 0.0, 0.0, 1.0], velocity: [0.0; 3], turn_rate: 0.0 };
}

impl From<Inertialization> for RootstepInertialization {
    fn from(Inertialization { half_life, position, rotation, velocity, turn_rate, .. }: Inertialization) -> Self {
        Self { half_life, position, rotation, velocity, turn_rate }
    }
}

/// One agent's state.
#[repr(C)]
pub struct RootstepAgent {
    /// Its row in the columns.
    pub row: usize,
    /// Its stable number.
    pub number: u64,
    /// The host's number for it.
    pub user_data: u64,
    /// The agent that it is attached to, or 0.
    pub driver: u64,
    /// Where it is.
    pub transform: RootstepTransform,
    /// Where to draw it.
    pub visible: RootstepTransform,
    /// The visible root minus the agent, in world axes.
    pub offset: RootstepDelta,
    /// The target minus what was reached when its last warp ended, or zeros.
    pub warp_miss: RootstepDelta,
    /// Seconds into `clip`.
    pub clip_time: f64,
    /// As in RootstepSettings.
    pub rate: f64,
    /// As in RootstepSettings.
    pub scale: f64,
    /// As in RootstepSettings.
    pub velocity: [f64; 3],
    /// As in RootstepSettings.
    pub turn_rate: f64,
    /// As in RootstepSettings.
    pub radius: f64,
    /// As in RootstepSettings.
    pub step_height: f64,
    /// As in RootstepSettings.
    pub extraction: u32,
    /// As in RootstepSettings.
    pub apply: u32,
    /// As in RootstepSettings. Ledges and landings change it.
    pub movement: u32,
    /// The ROOTSTEP_OFFSET_ values of its translation and rotation.
    pub offset_modes: [u32; 2],
    /// Its montage while one plays, and otherwise the clip of the `clips` column.
    pub clip: u32,
    /// The clip that is to follow, or ROOTSTEP_NONE.
    pub queued: u32,
    /// A sum of ROOTSTEP_AGENT_ values.
    pub flags: u32,
    /// As in RootstepSettings.
    pub time_scale: f64,
    /// The rate of its montage, or 0 if none plays.
    pub montage_rate: f64,
    /// With a heading to steer by: the radians from the way that it is to go to the nearest way that its loops go.
    pub shortfall_angle: f64,
    /// And the metres a second by which the fastest loop that goes that way is too slow.
    pub shortfall_speed: f64,
    /// The point under it on its own ground, or zeros.
    pub ground_point: [f64; 3],
    /// The dy/dx and dy/dz of its own ground, or zeros.
    pub ground_slope: [f64; 2],
    /// What is left of its inertialized transitions.
    pub inertialization: RootstepInertialization,
}

impl Growing for RootstepAgent {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, time_scale)];
}

/// A montage is playing.
pub const ROOTSTEP_AGENT_IN_MONTAGE: u32 = 1;
/// A warp's window is still to end.
pub const ROOTSTEP_AGENT_WARPING: u32 = 2;
/// Locomotion picks its clips.
pub const ROOTSTEP_AGENT_STEERED: u32 = 4;
/// It is walking up to an interaction point.
pub const ROOTSTEP_AGENT_APPROACHING: u32 = 8;
/// It has ground of its own, in place of the terrain.
pub const ROOTSTEP_AGENT_HAS_GROUND: u32 = 16;
/// It plants its feet.
pub const ROOTSTEP_AGENT_PLANTS_FEET: u32 = 32;

fn describe((row, agent): (usize, Agent<'_>)) -> RootstepAgent {
    let flags = [
        (agent.is_in_montage(), ROOTSTEP_AGENT_IN_MONTAGE),
        (agent.is_warping(), ROOTSTEP_AGENT_WARPING),
        (agent.is_steered(), ROOTSTEP_AGENT_STEERED),
        (agent.is_approaching(), ROOTSTEP_AGENT_APPROACHING),
        (agent.ground().is_some(), ROOTSTEP_AGENT_HAS_GROUND),
        (agent.plants_feet(), ROOTSTEP_AGENT_PLANTS_FEET),
    ];
    let shortfall = agent.facing_shortfall();
    let (ground_point, ground_slope) = agent.ground().unwrap_or_default();
    RootstepAgent {
        row,
        number: agent.number(),
        user_data: agent.user_data(),
        driver: agent.driver().map_or(0, AgentId::to_bits),
        transform: agent.transform().into(),
        visible: agent.visible().into(),
        offset: agent.offset().into(),
        warp_miss: agent.warp_miss().unwrap_or_default().into(),
        clip_time: agent.clip_time(),
        rate: agent.rate(),
        scale: agent.scale(),
        velocity: agent.velocity(),
        turn_rate: agent.turn_rate(),
        radius: agent.radius(),
        step_height: agent.step_height(),
        extraction: agent.extraction().code(),
        apply: agent.apply().code(),
        movement: agent.movement().code(),
        offset_modes: agent.offset_modes().map(Word::code),
        clip: agent.clip().index(),
        queued: agent.queued().map_or(ROOTSTEP_NONE, ClipId::index),
        flags: flags.into_iter().filter_map(|(set, flag)| set.then_some(flag)).sum(),
        time_scale: agent.time_scale(),
        montage_rate: agent.montage_rate().unwrap_or(0.0),
        shortfall_angle: shortfall.map_or(0.0, |shortfall| shortfall.angle),
        shortfall_speed: shortfall.map_or(0.0, |shortfall| shortfall.speed),
        ground_point,
        ground_slope,
        inertialization: agent.inertialization().map_or(RootstepInertialization::NONE, Into::into),
    }
}

/// Fills a struct for each of the agents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_agents(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    states: *mut RootstepAgent,
    size: usize,
) -> RootstepStatus {
    let read = |crowd: &Crowd| {
        let found = agents(ids, count)?.into_iter().map(|id| Ok((crowd.row(id)?, crowd.agent(id)?)));
        fill("states", states, size, found.collect::<Result<Vec<_>>>()?.into_iter().map(describe))
    };
    call(|| crowd.look(read))
}

/// A clip that an agent is playing, and its share of the pose.
#[repr(C)]
pub struct RootstepLayer {
    /// Seconds into the clip.
    pub clip_time: f64,
    /// From 0 to 1. An agent's weights add up to 1.
    pub weight: f64,
    /// The clip.
    pub clip: u32,
    /// Zero.
    pub reserved: u32,
}

impl Growing for RootstepLayer {}

/// Copies up to `capacity` of the clips that make up an agent's pose, and says how many there are in all.
///
/// Those of a fade or blend come first, then any stopped montage that is fading out, then any montage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_layers(
    crowd: RootstepCrowd,
    id: u64,
    layers: *mut RootstepLayer,
    size: usize,
    capacity: usize,
    total: *mut usize,
) -> RootstepStatus {
    let read = |crowd: &Crowd| {
        let all: Vec<_> = crowd.agent(AgentId::from_bits(id))?.layers().collect();
        let kept = all.iter().take(capacity).map(|layer| RootstepLayer {
            clip_time: layer.clip_time,
            weight: layer.weight,
            clip: layer.clip.index(),
            reserved: 0,
        });
        fill("layers", layers, size, kept).map(|()| all.len())
    };
    call(|| give("total", total, || crowd.look(read)))
}

/// Where each agent will be after `seconds`, if no command comes. It changes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_predict(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    seconds: f64,
    transforms: *mut RootstepTransform,
) -> RootstepStatus {
    call(|| {
        let predicted = crowd.look(|crowd| Ok(crowd.predict(&agents(ids, count)?, seconds)?))?;
        buffer("transforms", transforms, count)?
            .iter_mut()
            .zip(predicted)
            .for_each(|(place, found)| *place = found.into());
        Ok(())
    })
}
