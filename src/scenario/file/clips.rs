//! A scenario's `[[clip]]` tables.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::document::{Table, Value};
use super::misplaced;
use crate::clip::{Clip, ClipRange, ClipSettings, MotionSource, RootTrack, parse_unit};
use crate::error::{Error, Result};
use crate::import::{Allowance, Budget, Importer};

pub(super) const KEYS: &[&str] = &[
    "name",
    "file",
    "animation",
    "keys",
    "velocity",
    "duration",
    "playback",
    "root",
    "unit",
    "up",
    "forward",
    "motion",
    "feet",
    "range",
    "keep_rest_frame",
    "mirror",
    "lateral",
    "yaw",
    "distance",
    "turn_deg",
    "close_loop",
    "root_motion",
    "root_lock",
    "force_root_lock",
    "normalize_scale",
    "markers",
    "speed",
    "skeleton",
    "limbs",
    "outside_buffers",
];

/// About how long a key is in the text.
const BYTES_PER_KEY: u64 = 16;

/// A `[[clip]]` table, baked, with what it was baked from.
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) struct ClipTable {
    pub clip: Clip,
    pub track: RootTrack,
    pub settings: ClipSettings,
    /// The files that were read for it.
    pub files: Vec<PathBuf>,
}

/// Bakes every table. Files are looked for from `folder`.
pub(super) fn read(tables: &[Table], folder: &Path, skeletons: bool) -> Result<Vec<ClipTable>> {
    let mut lines = HashMap::new();
    let mut checked = Vec::new();
    // Slips are found in every table before any file is read.
    for &table in tables {
        table.allow("[[clip]]", KEYS, misplaced)?;
        let name = table.require("name")?;
        if let Some(first) = lines.insert(name.text()?, name.line()) {
            let message = format!("there is already a clip named `{}`, on {first}", name.text()?);
            return Err(name.error(message).with_help("give each clip its own name"));
        }
        checked.push((table, name.text()?, settings(table, skeletons)?));
    }
    let budget = Budget::default();
    let allowance = &mut budget.allowance();
    // Every track is read before any is baked, so that a file that asks for too much is refused at once.
    let mut tracks = Vec::new();
    for (table, _, settings) in &checked {
        tracks.push(read_track(*table, settings, folder, allowance)?);
    }
    let mut clips = Vec::new();
    for ((table, name, settings), (track, files)) in checked.into_iter().zip(tracks) {
        let clip = allowance.bake(&track, name, &settings).map_err(|error| error.at(table.line))?;
        clips.push(ClipTable { clip, track, settings, files });
    }
    Ok(clips)
}

/// The table's track, and the files that it came from.
fn read_track(
    table: Table,
    settings: &ClipSettings,
    folder: &Path,
    allowance: &mut Allowance,
) -> Result<(RootTrack, Vec<PathBuf>)> {
    let mut files = Vec::new();
    let track = if let Some(file) = table.get("file") {
        let path = file.path(folder)?;
        let importer = Importer::new().outside_buffers(table.optional("outside_buffers", Value::flag)? == Some(true));
        let imported = file.blame(importer.import(&path, settings, allowance))?;
        files.extend(imported.buffers.iter().chain([&path]).cloned());
        let mut track = file.blame(imported.only_track().map_err(|error| error.at(path.display())))?;
        // So that a bank's bytes do not depend on where the scenario lies.
        track.source.animation.file = Some(file.text()?.to_owned());
        track
    } else if let Some(keys) = table.get("keys") {
        let rows = keys.list()?.into_iter().map(key).collect::<Result<Vec<_>>>()?;
        allowance.grant(BYTES_PER_KEY * rows.len() as u64);
        keys.blame(RootTrack::from_angles(rows))?
    } else {
        let (velocity, duration) = (table.require("velocity")?, table.require("duration")?);
        duration.blame(RootTrack::from_velocity(velocity.vector()?, duration.real()?))?
    };
    // Importing a file has paid for its track.
    if files.is_empty() {
        allowance.hold(&track, settings).map_err(|error| error.at(table.line))?;
    }
    Ok((track, files))
}

fn key(row: Value) -> Result<(f64, [f64; 3], [f64; 3])> {
    let numbers = if row.is_list() { row.reals()? } else { vec![row.real()?] };
    let &[time, x, y, z, ref angles @ ..] = &numbers[..] else { return Err(wrong_length(row, numbers.len())) };
    if !(1..=3).contains(&angles.len()) {
        return Err(wrong_length(row, numbers.len()));
    }
    Ok((time, [x, y, z], std::array::from_fn(|index| angles.get(index).map_or(0.0, |angle| angle.to_radians()))))
}

fn wrong_length(row: Value, length: usize) -> Error {
    row.error(format!("a key has 5 to 7 numbers, but this one has {length}"))
        .with_help("write keys = [[t, x, y, z, yaw_deg], …]; pitch_deg and roll_deg may follow the yaw")
}

fn settings(table: Table, skeleton: bool) -> Result<ClipSettings> {
    table.at_least_one(&["file", "keys", "velocity"])?;
    table.at_most_one(&["file", "keys", "duration"])?;
    table.at_most_one(&["velocity", "motion", "feet"])?;
    table.only_with("animation", &["file"])?;
    table.only_with("root", &["file"])?;
    table.only_with("outside_buffers", &["file"])?;
    table.only_with("limbs", &["file"])?;
    let mut settings = ClipSettings::new().skeleton(skeleton);
    for &key in KEYS {
        let Some(value) = table.get(key) else { continue };
        settings = match key {
            "playback" => settings.playback(value.parsed()?),
            "animation" => settings.animation(value.name_or_index()?),
            "root" => settings.root(value.name_or_index()?),
            "unit" if value.is_text() => settings.unit(value.blame(parse_unit(value.text()?))?),
            "unit" => settings.unit(value.real()?),
            "up" => settings.up(value.parsed()?),
            "forward" => settings.forward(value.parsed()?),
            "motion" => settings.motion(value.parsed()?),
            "feet" if value.flag()? => settings.motion(MotionSource::Feet),
            "velocity" if table.get("duration").is_none() => settings.motion(MotionSource::Velocity(value.vector()?)),
            "range" if value.is_text() => settings.range(value.parsed()?),
            "range" => settings.range(value.parts(["from", "to"]).map(|[from, to]| ClipRange::Seconds(from, to))?),
            "keep_rest_frame" => settings.keep_rest_frame(value.flag()?),
            "mirror" => settings.mirror(value.flag()?),
            "lateral" => settings.lateral(value.parsed()?),
            "yaw" => settings.yaw(value.parsed()?),
            "distance" => settings.distance(value.real()?),
            "turn_deg" => settings.turn(value.angle()?),
            "close_loop" => settings.close_loop(value.flag()?),
            "root_motion" => settings.root_motion(value.flag()?),
            "root_lock" => settings.root_lock(value.parsed()?),
            "force_root_lock" => settings.force_root_lock(value.flag()?),
            "normalize_scale" => settings.normalize_scale(value.flag()?),
            "markers" => with_markers(settings, value.table()?)?,
            "speed" => settings.speed(value.real()?),
            "skeleton" => settings.skeleton(skeleton | value.flag()?),
            "limbs" => with_limbs(settings, value.table()?)?,
            _ => settings,
        };
        value.blame(settings.validate())?;
    }
    Ok(settings)
}

/// Reads `{ left = 0.25, right = [0.75, 1.75] }`.
fn with_markers(mut settings: ClipSettings, markers: Table) -> Result<ClipSettings> {
    for time in markers.entries().into_iter().flat_map(Value::one_or_more) {
        settings = settings.marker(time.key, time.real()?);
    }
    Ok(settings)
}

/// Reads `{ left_foot = "Ankle_L", left_hand = ["Arm_L", "Elbow_L", "Wrist_L"] }`.
fn with_limbs(mut settings: ClipSettings, limbs: Table) -> Result<ClipSettings> {
    for limb in limbs.entries() {
        let joints = limb.one_or_more().into_iter().map(Value::name_or_index).collect::<Result<Vec<_>>>()?;
        settings = settings.limb(limb.blame(limb.key.parse())?, joints);
    }
    Ok(settings)
}
