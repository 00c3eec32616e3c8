//! Banks, and the queries on their clips.

use std::ffi::c_char;
use std::iter::once;
use std::mem::offset_of;

use rootstep::{Bank, ClipId, ClipSource, ClipView, Delta};

use crate::handles::{Handle, handle};
use crate::pointers::{self, Growing, RootstepText, fill, give, items, text};
use crate::status::{Result, RootstepStatus, call, invalid};
use crate::words::{ROOTSTEP_NONE, Word};

/// Baked clips that any number of crowds can share. A clip is known by its index, from 0.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RootstepBank {
    /// Opaque. Zero is the null handle.
    pub id: u64,
}

handle!(RootstepBank, Bank, "bank");

impl RootstepBank {
    pub(crate) unsafe fn make(out: *mut Self, make: impl FnOnce() -> Result<Bank>) -> RootstepStatus {
        call(|| give("bank", out, || make().map(Self::issue)))
    }

    pub(crate) fn get(self) -> Result<Bank> {
        self.read(|bank| Ok(bank.clone()))
    }

    pub(crate) fn clip<T>(self, clip: u32, query: impl FnOnce(ClipView<'_>) -> Result<T>) -> Result<T> {
        self.read(|bank| query(bank.clip(ClipId::from_index(clip))?))
    }
}

/// The clips that come with rootstep.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_builtin(bank: *mut RootstepBank) -> RootstepStatus {
    RootstepBank::make(bank, || Ok(Bank::builtin()))
}

/// The same clips, with the same checksum, and with a simple figure to pose.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_builtin_with_figure(bank: *mut RootstepBank) -> RootstepStatus {
    RootstepBank::make(bank, || Ok(Bank::builtin_with_figure()))
}

/// Reads and validates a bank file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_read(path: *const c_char, bank: *mut RootstepBank) -> RootstepStatus {
    RootstepBank::make(bank, || Ok(Bank::read(pointers::path(path)?)?))
}

/// Maps a bank file into memory. Nothing may write to the file or cut it short while the bank or a crowd of it lives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_map(path: *const c_char, bank: *mut RootstepBank) -> RootstepStatus {
    // SAFETY: the caller is held to the same contract as `Bank::map` has.
    RootstepBank::make(bank, || Ok(unsafe { Bank::map(pointers::path(path)?) }?))
}

/// Copies and validates the bytes of a bank file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_from_bytes(
    bytes: *const u8,
    len: usize,
    bank: *mut RootstepBank,
) -> RootstepStatus {
    RootstepBank::make(bank, || Ok(Bank::from_bytes(items("bytes", bytes, len)?)?))
}

/// Frees a bank. Crowds keep theirs alive, so this may come at any time.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_bank_free(bank: RootstepBank) -> RootstepStatus {
    call(|| bank.free())
}

/// Writes the bank file. If that fails, a file already at `path` is left whole.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_write(bank: RootstepBank, path: *const c_char) -> RootstepStatus {
    call(|| Ok(bank.get()?.write(pointers::path(path)?)?))
}

/// What a bank holds.
#[repr(C)]
pub struct RootstepBankInfo {
    /// How many clips.
    pub clip_count: usize,
    /// A checksum of the bytes. Snapshots name their bank by it.
    pub checksum: u64,
    /// The bytes of the bank file, valid until the bank is freed.
    pub bytes: *const u8,
    /// How many bytes.
    pub len: usize,
}

impl Growing for RootstepBankInfo {}

/// Describes a bank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_info(
    bank: RootstepBank,
    info: *mut RootstepBankInfo,
    size: usize,
) -> RootstepStatus {
    call(|| {
        let bank = bank.get()?;
        let (clip_count, checksum, bytes) = (bank.clips().len(), bank.checksum(), bank.as_bytes());
        fill(
            "info",
            info,
            size,
            once(RootstepBankInfo { clip_count, checksum, bytes: bytes.as_ptr(), len: bytes.len() }),
        )
    })
}

/// The index of the clip of this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_find(bank: RootstepBank, name: *const c_char, clip: *mut u32) -> RootstepStatus {
    call(|| give("clip", clip, || Ok(bank.get()?.find(text("name", name)?)?.index())))
}

/// A clip, and what it does in one play.
#[repr(C)]
pub struct RootstepClipInfo {
    /// Valid until the bank is freed.
    pub name: RootstepText,
    /// A ROOTSTEP_PLAYBACK_ value.
    pub playback: u32,
    /// How many markers it has.
    pub marker_count: u32,
    /// Its length in seconds.
    pub duration: f64,
    /// The straight line from start to end, on the ground.
    pub distance: f64,
    /// The length of its path on the ground.
    pub path_length: f64,
    /// Path length over duration.
    pub mean_speed: f64,
    /// The highest speed over a thirtieth of a second.
    pub top_speed: f64,
    /// The net turn.
    pub yaw: f64,
    /// How far planted feet travel, over how far the root does meanwhile. It is -1 without feet, or without travel.
    pub foot_slide: f64,
}

impl Growing for RootstepClipInfo {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, foot_slide)];
}

/// Describes and measures a clip. This reads all its keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_info(
    bank: RootstepBank,
    clip: u32,
    info: *mut RootstepClipInfo,
    size: usize,
) -> RootstepStatus {
    let describe = |clip: ClipView<'_>| {
        let measured = clip.to_clip().measure();
        Ok(RootstepClipInfo {
            name: clip.name().into(),
            playback: clip.playback().code(),
            marker_count: clip.markers().len() as u32,
            duration: clip.duration(),
            distance: measured.distance,
            path_length: measured.path_length,
            mean_speed: measured.mean_speed,
            top_speed: measured.top_speed,
            yaw: measured.yaw,
            foot_slide: measured.foot_slide.unwrap_or(-1.0),
        })
    };
    call(|| fill("info", info, size, once(bank.clip(clip, describe)?)))
}

/// The file, the animation and the stretch of it that a clip was baked from.
#[repr(C)]
pub struct RootstepClipSource {
    /// The path as it was given; empty for a track built in code. Valid until the bank is freed.
    pub file: RootstepText,
    /// The animation's whole name in the file; empty if it has none. Valid until the bank is freed.
    pub animation: RootstepText,
    /// When the clip begins, on the clock of the file's own keys. A clip time t shows the source at start + speed * t.
    pub start: f64,
    /// The stretch that was kept, such as a cycle that was found, as the setting `range` would give it.
    pub range: [f64; 2],
    /// The animation's place in the file, from 0, or ROOTSTEP_NONE.
    pub animation_index: u32,
    /// A sum of ROOTSTEP_SOURCE_ values.
    pub flags: u32,
    /// Seconds of the source in one of the clip: its `speed` setting.
    pub speed: f64,
}

impl Growing for RootstepClipSource {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, speed)];
}

/// The source is known. That of a clip from a version 1 bank is not, and the other fields are then empty.
pub const ROOTSTEP_SOURCE_KNOWN: u32 = 1;
/// Left and right were swapped.
pub const ROOTSTEP_SOURCE_MIRRORED: u32 = 2;

/// Says where a clip came from, for a host that plays the source animations on its own skeletons.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_source(
    bank: RootstepBank,
    clip: u32,
    source: *mut RootstepClipSource,
    size: usize,
) -> RootstepStatus {
    let describe = |clip: ClipView<'_>| {
        let unknown = ClipSource::default();
        let (source, known) = clip.source().map_or((&unknown, 0), |source| (source, ROOTSTEP_SOURCE_KNOWN));
        Ok(RootstepClipSource {
            file: source.file.as_deref().unwrap_or_default().into(),
            animation: source.animation.as_deref().unwrap_or_default().into(),
            start: source.start,
            range: source.range,
            animation_index: source.animation_index.unwrap_or(ROOTSTEP_NONE),
            flags: if source.mirrored { known | ROOTSTEP_SOURCE_MIRRORED } else { known },
            speed: source.speed,
        })
    };
    call(|| fill("source", source, size, once(bank.clip(clip, describe)?)))
}

/// A named instant of a clip.
#[repr(C)]
pub struct RootstepMarker {
    /// Valid until the bank is freed.
    pub name: RootstepText,
    /// Seconds from the clip's start.
    pub time: f64,
}

impl Growing for RootstepMarker {}

/// One of a clip's markers, which are in order of time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_marker(
    bank: RootstepBank,
    clip: u32,
    index: u32,
    marker: *mut RootstepMarker,
    size: usize,
) -> RootstepStatus {
    let describe = |clip: ClipView<'_>| match clip.markers().get(index as usize) {
        Some(marker) => Ok(RootstepMarker { name: marker.name.as_str().into(), time: marker.time }),
        None => Err(invalid(format!("`{}` has no marker {index}: it has {}", clip.name(), clip.markers().len()))),
    };
    call(|| fill("marker", marker, size, once(bank.clip(clip, describe)?)))
}

/// A movement.
#[repr(C)]
pub struct RootstepDelta {
    /// Metres along x, y and z.
    pub translation: [f64; 3],
    /// Radians about +Y, from -pi to pi.
    pub yaw: f64,
}

impl From<Delta> for RootstepDelta {
    fn from(Delta { translation, yaw, .. }: Delta) -> Self {
        Self { translation, yaw }
    }
}

/// A clip's movement between two times, in the frame of an agent at the first, over as many loops as that takes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_delta(
    bank: RootstepBank,
    clip: u32,
    from: f64,
    to: f64,
    delta: *mut RootstepDelta,
) -> RootstepStatus {
    call(|| give("delta", delta, || bank.clip(clip, |clip| Ok(clip.delta(from, to)?.into()))))
}

/// Metres along a clip's path from `time` to its end.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_distance_left(
    bank: RootstepBank,
    clip: u32,
    time: f64,
    distance: *mut f64,
) -> RootstepStatus {
    call(|| give("distance", distance, || bank.clip(clip, |clip| Ok(clip.distance_left(time)?))))
}

/// The earliest time at which at most `distance` metres of a clip's path are left.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_time_with_distance_left(
    bank: RootstepBank,
    clip: u32,
    distance: f64,
    time: *mut f64,
) -> RootstepStatus {
    call(|| give("time", time, || bank.clip(clip, |clip| Ok(clip.time_with_distance_left(distance)?))))
}
