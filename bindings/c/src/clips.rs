//! Clips from files and tracks, on their way into a bank.

use std::ffi::c_char;
use std::mem::offset_of;
use std::str::FromStr;

use rootstep::{Clip, ClipSettings, Importer, Limb, RootTrack};

use crate::bank::RootstepBank;
use crate::handles::{Handle, handle};
use crate::pointers::{self, Growing, RootstepText, give, items, text};
use crate::status::{Result, RootstepStatus, call, invalid};
use crate::words::Word;

/// A list of baked clips, to make a bank of.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RootstepClips {
    /// Opaque. Zero is the null handle.
    pub id: u64,
}

#[derive(Default)]
pub(crate) struct List {
    clips: Vec<Clip>,
    warnings: String,
}

handle!(RootstepClips, List, "clip list");

/// A named instant of a clip. Footfalls are named "left" and "right".
#[repr(C)]
pub struct RootstepNewMarker {
    /// What happens.
    pub name: *const c_char,
    /// Seconds from the start of the baked clip.
    pub time: f64,
}

/// The joints of a limb, in place of those that are found. Each is a name, a path, or an index in decimal.
#[repr(C)]
pub struct RootstepNewLimb {
    /// A ROOTSTEP_LIMB_ value.
    pub limb: u32,
    /// The hip or shoulder. Leave both this and `middle` null to have them found from `end`.
    pub upper: *const c_char,
    /// The knee or elbow.
    pub middle: *const c_char,
    /// Required: the ankle or wrist.
    pub end: *const c_char,
}

impl RootstepNewLimb {
    unsafe fn joints(&self) -> Result<Vec<&str>> {
        let end = text("a limb's end", self.end)?;
        if self.upper.is_null() && self.middle.is_null() {
            return Ok(vec![end]);
        }
        Ok(vec![text("a limb's upper", self.upper)?, text("a limb's middle", self.middle)?, end])
    }
}

/// How to import and bake a clip; docs/reference/clips.md explains each setting. Null leaves one at its default.
#[repr(C)]
pub struct RootstepClipSettings {
    /// "loop", "once" or "ping-pong".
    pub playback: *const c_char,
    /// The root joint: a name, a path, or an index in decimal.
    pub root: *const c_char,
    /// Which of a file's animations to take: a name, or an index in decimal.
    pub animation: *const c_char,
    /// The metres in one of the file's units.
    pub unit: *const f64,
    /// "x", "y", "z", "-x", "-y" or "-z".
    pub up: *const c_char,
    /// "+z", "-z", "+x", "-x" or "travel".
    pub forward: *const c_char,
    /// "root", "feet", or a velocity such as "0,0,1.5".
    pub motion: *const c_char,
    /// "cycle", or two times such as "0.5,1.75".
    pub range: *const c_char,
    /// Keeps a T-pose that opens the take.
    pub keep_rest_frame: *const bool,
    /// Swaps left and right.
    pub mirror: *const bool,
    /// How much sideways movement moves the agent: "full", "linear" or "none".
    pub lateral: *const c_char,
    /// How much turning turns the agent: "full", "linear" or "none".
    pub yaw: *const c_char,
    /// Scales the travel to this net length.
    pub distance: *const f64,
    /// Makes the net turn exactly this.
    pub turn: *const f64,
    /// Spreads the difference between the last and first pose over the clip.
    pub close_loop: *const bool,
    /// When false, the motion stays in the pose.
    pub root_motion: *const bool,
    /// Holds the pose at "rest", "first-frame" or "zero".
    pub root_lock: *const c_char,
    /// Holds the pose even when `root_motion` is false.
    pub force_root_lock: *const bool,
    /// When false, the root joint's own scale multiplies the travel.
    pub normalize_scale: *const bool,
    /// Lets a glTF file's buffers lie outside its folder.
    pub outside_buffers: *const bool,
    /// Markers to add.
    pub markers: *const RootstepNewMarker,
    /// How many.
    pub marker_count: usize,
    /// Plays the take this many times as fast, for a file with a wrong frame time.
    pub speed: *const f64,
    /// Keeps the file's whole skeleton, for rootstep_read_joints(). It changes no motion.
    pub skeleton: *const bool,
    /// Limbs to name.
    pub limbs: *const RootstepNewLimb,
    /// How many.
    pub limb_count: usize,
}

impl Growing for RootstepClipSettings {
    const EARLIER_SIZES: &[usize] = &[offset_of!(Self, speed)];
}

unsafe fn word<T: FromStr<Err = rootstep::Error>>(name: &str, word: *const c_char) -> Result<T> {
    Ok(text(name, word)?.parse()?)
}

unsafe fn plain<T: Copy>(name: &str, value: *const T) -> Result<T> {
    Ok(items(name, value, 1)?[0])
}

unsafe fn read_settings(given: *const RootstepClipSettings, size: usize) -> Result<(ClipSettings, Importer)> {
    let (given, mut settings) = (pointers::settings("settings", given, size)?, ClipSettings::new());
    macro_rules! take {
        ($read:ident: $($field:ident),+) => {$(
            if !given.$field.is_null() {
                settings = settings.$field($read(stringify!($field), given.$field)?);
            }
        )+};
    }
    take!(text: root, animation);
    take!(word: playback, up, forward, motion, range, lateral, yaw, root_lock);
    take!(plain: unit, distance, turn, keep_rest_frame, mirror, close_loop, root_motion);
    take!(plain: force_root_lock, normalize_scale, speed, skeleton);
    for marker in items("markers", given.markers, given.marker_count)? {
        settings = settings.marker(text("a marker's name", marker.name)?, marker.time);
    }
    for named in items("limbs", given.limbs, given.limb_count)? {
        settings = settings.limb(Limb::from_code(named.limb)?, named.joints()?);
    }
    let outside = !given.outside_buffers.is_null() && plain("outside_buffers", given.outside_buffers)?;
    Ok((settings, Importer::new().outside_buffers(outside)))
}

impl RootstepClips {
    fn add(self, clips: impl IntoIterator<Item = Clip>) -> Result {
        self.write(|list| {
            for clip in clips {
                list.warnings.extend(clip.warnings().iter().map(|warning| format!("{}: {warning}\n", clip.name())));
                list.clips.push(clip);
            }
            Ok(())
        })
    }
}

/// An empty list.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clips_new(clips: *mut RootstepClips) -> RootstepStatus {
    call(|| give("clips", clips, || Ok(RootstepClips::issue(List::default()))))
}

/// Frees a list. Banks that were made of it are not affected.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_clips_free(clips: RootstepClips) -> RootstepStatus {
    call(|| clips.free())
}

/// Adds a clip for each animation of a BVH, glTF, GLB, FBX or CSV file, or for the one that the settings name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clips_add_file(
    clips: RootstepClips,
    path: *const c_char,
    settings: *const RootstepClipSettings,
    size: usize,
) -> RootstepStatus {
    call(|| {
        let (settings, importer) = read_settings(settings, size)?;
        clips.add(importer.read(pointers::path(path)?, &settings)?)
    })
}

/// The same for a file's bytes. `name` stands for its name, and its extension gives the format.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clips_add_bytes(
    clips: RootstepClips,
    name: *const c_char,
    bytes: *const u8,
    len: usize,
    settings: *const RootstepClipSettings,
    size: usize,
) -> RootstepStatus {
    call(|| {
        let (settings, importer) = read_settings(settings, size)?;
        clips.add(importer.read_bytes(text("name", name)?, items("bytes", bytes, len)?, &settings)?)
    })
}

/// A root joint's keys. Give either angles or quaternions.
#[repr(C)]
pub struct RootstepTrack {
    /// How many keys.
    pub count: usize,
    /// Increasing seconds.
    pub times: *const f64,
    /// x, y and z for each key.
    pub positions: *const f64,
    /// Cumulative yaw, pitch and roll for each key, composed as Ry Rx Rz.
    pub angles: *const f64,
    /// x, y, z and w for each key.
    pub quaternions: *const f64,
}

impl Growing for RootstepTrack {}

impl RootstepTrack {
    unsafe fn keys<const N: usize>(
        &self,
        rotations: *const f64,
    ) -> Result<impl Iterator<Item = (f64, [f64; 3], [f64; N])>> {
        let times = items("times", self.times, self.count)?.iter();
        let positions = items("positions", self.positions.cast(), self.count)?;
        let rotations = items("rotations", rotations.cast(), self.count)?;
        Ok(times.zip(positions).zip(rotations).map(|((&time, &position), &rotation)| (time, position, rotation)))
    }
}

/// Bakes a track, and adds it under this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clips_add_track(
    clips: RootstepClips,
    name: *const c_char,
    track: *const RootstepTrack,
    track_size: usize,
    settings: *const RootstepClipSettings,
    size: usize,
) -> RootstepStatus {
    call(|| {
        let track = pointers::settings("track", track, track_size)?;
        let track = match (track.angles.is_null(), track.quaternions.is_null()) {
            (false, true) => RootTrack::from_angles(track.keys(track.angles)?)?,
            (true, false) => RootTrack::from_quaternions(track.keys(track.quaternions)?)?,
            _ => return Err(invalid("a track needs either `angles` or `quaternions`")),
        };
        clips.add([track.bake(text("name", name)?, &read_settings(settings, size)?.0)?])
    })
}

/// Adds a copy of every clip of a bank.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_clips_add_bank(clips: RootstepClips, bank: RootstepBank) -> RootstepStatus {
    call(|| clips.add(bank.get()?.clips().map(|clip| clip.to_clip())))
}

/// Adds a copy of one clip of a bank, under another name unless `name` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clips_add_clip(
    clips: RootstepClips,
    bank: RootstepBank,
    clip: u32,
    name: *const c_char,
) -> RootstepStatus {
    call(|| {
        let copy = bank.clip(clip, |clip| Ok(clip.to_clip()))?;
        clips.add([if name.is_null() { copy } else { copy.renamed(text("name", name)?) }])
    })
}

/// What importing and baking assumed or dropped, a line each. It is valid until the list is changed or freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clips_warnings(clips: RootstepClips, warnings: *mut RootstepText) -> RootstepStatus {
    call(|| give("warnings", warnings, || clips.read(|list| Ok(list.warnings.as_str().into()))))
}

/// A bank of the clips, in the order that they were added. Their names must differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_bank_new(clips: RootstepClips, bank: *mut RootstepBank) -> RootstepStatus {
    RootstepBank::make(bank, || clips.read(|list| Ok(rootstep::Bank::new(&list.clips)?)))
}
