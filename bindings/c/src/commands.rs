//! Commands. Each checks everything first, so after an error nothing has changed.

use rootstep::{Attach, Blend, ClipId, Crowd, Montage, Move, Offset, Play, Settings, Teleport, Transform, Warp};

use crate::crowd::RootstepCrowd;
use crate::fields::{RootstepField, agents, command, with_fields};
use crate::pointers::{Growing, items};
use crate::status::{RootstepStatus, call};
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
}

impl Growing for RootstepSettings {}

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
        let moving = with_fields!(Settings::new(), row, given: rate, scale, velocity, turn_rate);
        Ok(with_fields!(moving, row, given: extraction, apply, movement, radius, step_height))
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
}

impl Growing for RootstepBlend {}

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
        Ok(with_fields!(Blend::new(&weighted)?, row, given: sync, keep_speed, fade))
    })
}

/// A clip to play once, forward, over whatever runs.
#[repr(C)]
pub struct RootstepMontage {
    /// Required.
    pub clip: RootstepField<u32>,
    /// Its own rate, which must be positive.
    pub rate: RootstepField<f64>,
    /// Seconds at its start over which the pose fades in.
    pub fade_in: RootstepField<f64>,
    /// Seconds before its end over which the pose fades out.
    pub fade_out: RootstepField<f64>,
}

impl Growing for RootstepMontage {}

/// Plays a montage, which alone moves the agent while it lasts. It replaces any other, and ends any warp.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_montage(
    crowd: RootstepCrowd,
    ids: *const u64,
    count: usize,
    montage: *const RootstepMontage,
    size: usize,
) -> RootstepStatus {
    command((crowd, ids, count), (montage, size), Crowd::montage, |row, given| {
        Ok(with_fields!(Montage::new(row.need("clip", &given.clip)?), row, given: rate, fade_in, fade_out))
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
}

impl Growing for RootstepOffset {}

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
        Ok(with_fields!(decaying, row, given: max_distance, max_angle, max_speed_ratio))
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
}

impl Growing for RootstepWarp {}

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
    /// Whether the follower's clip keeps the driver's phase.
    pub sync: RootstepField<bool>,
    /// Whether the topmost agent of the chain moves so that this follower makes its own delta.
    pub drives_owner: RootstepField<bool>,
}

impl Growing for RootstepAttach {}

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
        Ok(with_fields!(Attach::new(row.need("driver", &given.driver)?), row, given: offset, angle, sync, drives_owner))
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
