//! Commands. Each checks everything first, so after an error nothing has changed.

use std::mem::offset_of;

use rootstep::{AgentId, Attach, Blend, ClipId, Crowd, Move, Offset, Play, Settings, Teleport, Transform, Warp};

use crate::crowd::RootstepCrowd;
use crate::fields::{RootstepField, agents, command, with_fields};
use crate::pointers::{Growing, items};
use crate::status::{Result, RootstepStatus, call, invalid};
use crate::words::ROOTSTEP_NONE;

/// Changes to agents' settings. What is left out keeps its value.
#[repr(C)]
pub struct RootstepSettings {
    /// Seconds of clip for each second of a step. It may be zero or negative.
    pub rate: RootstepField<f64>,
    /// Multiplies travel and the pose's position, but not turning.
    pub scale: RootstepField<f64>,
    /// A vector in world axes, added to root motion.
    pub velocity: RootstepField<f64>,
    /// Radians a second, added to root motion.
    pub turn_rate: RootstepField<f64>,
    /// A ROOTSTEP_EXTRACTION_ value.
    pub extraction: RootstepField<u32>,
    /// A ROOTSTEP_APPLY_ value.
    pub apply: RootstepField<u32>,
    /// A ROOTSTEP_MOVEMENT_ value.
    pub movement: RootstepField<u32>,
    /// How far it keeps from walls. With 0 it passes through them.
    pub radius: RootstepField<f64>,
    /// The tallest steep ground that it walks over.
    pub step_height: RootstepField<f64>,
    /// Multiplies the seconds of each step, for everything that the agent does. It starts with 1, and 0 stops it.
    pub time_scale: RootstepField<f64>,
    /// Whether a walker's feet are held where they land, and set on the ground. Its clips need a skeleton with legs.
    pub plant_feet: RootstepField<bool>,
}

impl Growing for RootstepSettings {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, time_scale), offset_of!(Self, plant_feet)];
}

/// Changes agents' settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_set(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    settings: *const RootstepSettings,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (settings, size), Crowd::set, |row, given| {
        let moving = with_fields!(Settings::new(), row, given: rate, scale, velocity, turn_rate, time_scale);
        Ok(with_fields!(moving, row, given: extraction, apply, movement, radius, step_height, plant_feet))
    })
}

/// A clip to switch to.
#[repr(C)]
pub struct RootstepPlay {
    /// Required.
    pub clip: RootstepField<u32>,
    /// Seconds into the clip.
    pub clip_time: RootstepField<f64>,
    /// A clip to follow this one, which must play once; or ROOTSTEP_NONE.
    pub then: RootstepField<u32>,
    /// Seconds of crossfade.
    pub fade: RootstepField<f64>,
    /// Whether only the pose fades, while the new clip gives all the motion.
    pub drop_outgoing: RootstepField<bool>,
    /// In place of a fade: the half-life with which the jump in velocity and pose decays.
    pub inertialize: RootstepField<f64>,
}

impl Growing for RootstepPlay {}

/// Switches agents to a clip. It ends any blend, queued clip or warp of the old one, but not a montage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_play(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    play: *const RootstepPlay,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (play, size), Crowd::play, |row, given| {
        let plain = Play::new(row.need("clip", &given.clip)?);
        let play = with_fields!(plain, row, given: clip_time, fade, drop_outgoing, inertialize);
        let next = row.get(&given.then)?.filter(|next: &ClipId| next.index() != ROOTSTEP_NONE);
        Ok(next.map_or(play, |next| play.then(next)))
    })
}

/// A time in the clip that each agent plays.
#[repr(C)]
pub struct RootstepSeek {
    /// Required.
    pub clip_time: RootstepField<f64>,
}

impl Growing for RootstepSeek {}

/// Sets agents' clip times, with no travel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_seek(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    seek: *const RootstepSeek,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (seek, size), Crowd::seek, |row, given| row.need("clip_time", &given.clip_time))
}

/// Takes agents' clips to a time, without wrapping, and travels as they do on the way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_advance(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    seek: *const RootstepSeek,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (seek, size), Crowd::advance, |row, given| row.need("clip_time", &given.clip_time))
}

/// A mix of clips.
#[repr(C)]
pub struct RootstepBlend {
    /// How many clips each agent mixes, from 1 to 4.
    pub clip_count: usize,
    /// Required: `clip_count` clips in a row.
    pub clips: RootstepField<u32>,
    /// Required: `clip_count` weights in a row, which are normalised.
    pub weights: RootstepField<f64>,
    /// Whether the clips loop together on one phase.
    pub sync: RootstepField<bool>,
    /// Whether the mixed translation is lengthened toward the mean of the clips' own.
    pub keep_speed: RootstepField<bool>,
    /// Seconds of crossfade to the blend.
    pub fade: RootstepField<f64>,
    /// `clip_count` rates in a row, which multiply the agent's. One may be negative and, unless synced, zero.
    pub rates: RootstepField<f64>,
}

impl Growing for RootstepBlend {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, rates)];
}

fn with_rates(mut blend: Blend, clips: &[u32], rates: &[f64]) -> Result<Blend> {
    for (index, (&clip, &rate)) in clips.iter().zip(rates).enumerate() {
        if clips[..index].iter().zip(rates).any(|(&earlier, &its_rate)| earlier == clip && its_rate != rate) {
            return Err(invalid(format!("clip {clip} is given two rates, but a blend plays each clip once")));
        }
        blend = blend.rate(ClipId::from_index(clip), rate);
    }
    Ok(blend)
}

/// Switches agents to a mix of clips. A clip that is playing keeps its time, so this can be called every frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_blend(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    blend: *const RootstepBlend,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (blend, size), Crowd::blend, |row, given| {
        let clips = items("clips", row.place(&given.clips).unwrap_or_default(), given.clip_count)?;
        let weights = items("weights", row.place(&given.weights).unwrap_or_default(), given.clip_count)?;
        let weighted: Vec<_> = clips.iter().copied().map(ClipId::from_index).zip(weights.iter().copied()).collect();
        let blend = with_fields!(Blend::new(&weighted)?, row, given: sync, keep_speed, fade);
        match row.place(&given.rates) {
            Some(rates) => with_rates(blend, clips, items("rates", rates, given.clip_count)?),
            None => Ok(blend),
        }
    })
}

/// What to add to agents' transforms.
#[repr(C)]
pub struct RootstepMove {
    /// A vector in world axes.
    pub by: RootstepField<f64>,
    /// Radians.
    pub turn: RootstepField<f64>,
}

impl Growing for RootstepMove {}

/// Adds to agents' transforms, as far as walls and terrain let them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_move_by(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    moves: *const RootstepMove,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (moves, size), Crowd::move_by, |row, given| {
        Ok(with_fields!(Move::new(), row, given: by, turn))
    })
}

/// Where to put agents.
#[repr(C)]
pub struct RootstepPlace {
    /// A vector.
    pub position: RootstepField<f64>,
    /// Radians.
    pub heading: RootstepField<f64>,
}

impl Growing for RootstepPlace {}

/// Sets agents' transforms, through any wall, and clears their visual offsets. What is left out keeps its value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_teleport(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    place: *const RootstepPlace,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (place, size), Crowd::teleport, |row, given| {
        Ok(with_fields!(Teleport::new(), row, given: position, heading))
    })
}

/// Sets agents' transforms to what the host has decided, after a step under ROOTSTEP_APPLY_CONTROLLER. Both fields
/// are required.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_write_back(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    place: *const RootstepPlace,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (place, size), Crowd::write_back, |row, given| {
        Ok(Transform {
            position: row.need("position", &given.position)?,
            heading: row.need("heading", &given.heading)?,
        })
    })
}

/// Changes to how agents' visual offsets behave. What is left out keeps its value, and infinity lifts a limit.
#[repr(C)]
pub struct RootstepOffset {
    /// A ROOTSTEP_OFFSET_ value.
    pub translation: RootstepField<u32>,
    /// A ROOTSTEP_OFFSET_ value.
    pub rotation: RootstepField<u32>,
    /// Seconds in which a decaying translation halves.
    pub half_life: RootstepField<f64>,
    /// Seconds in which a decaying rotation halves.
    pub rotation_half_life: RootstepField<f64>,
    /// The farthest that the visible root may be from the agent.
    pub max_distance: RootstepField<f64>,
    /// The most that it may be turned from the agent.
    pub max_angle: RootstepField<f64>,
    /// Limits the translation's decay to this share of the clip's own travel.
    pub max_speed_ratio: RootstepField<f64>,
    /// Seconds in which a walker's jump in height, as on a stair, halves. An agent starts with 0, which is off.
    pub height_half_life: RootstepField<f64>,
    /// The most that this may leave the visible root above or below the agent.
    pub max_height: RootstepField<f64>,
}

impl Growing for RootstepOffset {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, height_half_life)];
}

/// Changes how agents' visible roots keep some of their authored motion while gameplay moves them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_offset(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    offset: *const RootstepOffset,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (offset, size), Crowd::offset, |row, given| {
        let decaying = with_fields!(Offset::new(), row, given: translation, rotation, half_life, rotation_half_life);
        Ok(with_fields!(decaying, row, given: max_distance, max_angle, max_speed_ratio, height_half_life, max_height))
    })
}

/// Where a window of the playing one-shot or montage is to end. It needs a position, a heading or both.
#[repr(C)]
pub struct RootstepWarp {
    /// A vector. Its height counts only for a flying agent.
    pub position: RootstepField<f64>,
    /// Radians.
    pub heading: RootstepField<f64>,
    /// Two clip times in a row. By default, the rest of the clip.
    pub window: RootstepField<f64>,
    /// A vector in the agent's frame, such as a hand, that is to land on the position.
    pub point: RootstepField<f64>,
    /// The most correction for each metre of authored path.
    pub max_stretch: RootstepField<f64>,
    /// The id of an agent in whose frame the position and heading are, and with which they move; or 0 for the world.
    pub relative_to: RootstepField<u64>,
}

impl Growing for RootstepWarp {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, relative_to)];
}

/// Makes a window of each agent's montage, or else of its one-shot, end on a target.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_warp(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    warp: *const RootstepWarp,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (warp, size), Crowd::warp, |row, given| {
        let warp = with_fields!(Warp::new(), row, given: position, heading, point, max_stretch);
        let anchor = row.get(&given.relative_to)?.filter(|anchor: &AgentId| anchor.to_bits() != 0);
        let warp = anchor.map_or(warp, |anchor| warp.relative_to(anchor));
        Ok(row.get::<_, [f64; 2]>(&given.window)?.map_or(warp, |[from, to]| warp.window(from, to)))
    })
}

/// What holds followers to their drivers.
#[repr(C)]
pub struct RootstepAttach {
    /// Required: an agent's id.
    pub driver: RootstepField<u64>,
    /// A vector in the driver's frame.
    pub offset: RootstepField<f64>,
    /// Radians from the driver's heading.
    pub angle: RootstepField<f64>,
    /// Whether the follower's clip keeps the driver's phase, or that of the driver's montage while one plays.
    pub sync: RootstepField<bool>,
    /// Whether the topmost agent of the chain moves so that this follower makes its own delta.
    pub drives_owner: RootstepField<bool>,
    /// Whether the follower's own motion changes its offset, so that it walks about as on a deck.
    pub free: RootstepField<bool>,
    /// Seconds over which it eases from where it is to its offset.
    pub fade: RootstepField<f64>,
}

impl Growing for RootstepAttach {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, free)];
}

/// Holds agents at an offset from drivers. Chains are allowed, and cycles not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_attach(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    attach: *const RootstepAttach,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (attach, size), Crowd::attach, |row, given| {
        let plain = Attach::new(row.need("driver", &given.driver)?);
        Ok(with_fields!(plain, row, given: offset, angle, sync, drives_owner, free, fade))
    })
}

/// Lets followers go, where they are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_detach(crowd: RootstepCrowd, ids: *const u64, count: usize) -> RootstepStatus {
    call(|| crowd.change(|crowd| Ok(crowd.detach(&agents(ids, count)?)?)))
}

/// Numbers of the host's own.
#[repr(C)]
pub struct RootstepUserData {
    /// Required.
    pub user_data: RootstepField<u64>,
}

impl Growing for RootstepUserData {}

/// Changes the host's number for agents.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_set_user_data(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    user_data: *const RootstepUserData,
    size: usize,
) -> RootstepStatus {
    let apply = |crowd: &mut Crowd, ids: &[_], values: &[u64]| {
        let rows = ids.iter().map(|&id| crowd.row(id)).collect::<rootstep::Result<Vec<_>>>()?;
        rows.into_iter().zip(values.iter().cycle()).for_each(|(row, &value)| crowd.user_data_mut()[row] = value);
        Ok(())
    };
    command((crowd, ids, count), (user_data, size), apply, |row, given| row.need("user_data", &given.user_data))
}
