//! The section of a bank that says where each clip came from.

use bytemuck::{Pod, Zeroable, bytes_of};

use super::format::BANK;
use crate::clip::{Clip, ClipSource};
use crate::error::Result;
use crate::file_header::Reader;

pub(super) const SECTION: &str = "sources";
/// Each clip's `speed` setting. A bank has this only if one of them is not 1.
pub(super) const SPEEDS_SECTION: &str = "speeds";

/// One clip's source. The names of its file and its animation come right after it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SourceRecord {
    start: f64,
    range: [f64; 2],
    file_bytes: u64,
    animation_bytes: u64,
    animation_index: u32,
    flags: u32,
}

impl SourceRecord {
    /// Without this, nothing is known of the clip's source.
    const KNOWN: u32 = 1;
    const MIRRORED: u32 = 2;
    const HAS_INDEX: u32 = 4;

    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

pub(super) fn write(clips: &[Clip]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for clip in clips {
        let Some(source) = clip.source() else {
            bytes.extend(bytes_of(&SourceRecord::zeroed()));
            continue;
        };
        let file = source.file.as_deref().unwrap_or_default();
        let animation = source.animation.as_deref().unwrap_or_default();
        let mirrored = if source.mirrored { SourceRecord::MIRRORED } else { 0 };
        let has_index = if source.animation_index.is_some() { SourceRecord::HAS_INDEX } else { 0 };
        bytes.extend(bytes_of(&SourceRecord {
            start: source.start,
            range: source.range,
            file_bytes: file.len() as u64,
            animation_bytes: animation.len() as u64,
            animation_index: source.animation_index.unwrap_or(0),
            flags: SourceRecord::KNOWN | mirrored | has_index,
        }));
        bytes.extend(file.as_bytes());
        bytes.extend(animation.as_bytes());
    }
    bytes
}

pub(super) fn write_speeds(clips: &[Clip]) -> Option<Vec<u8>> {
    let speeds = clips.iter().map(|clip| clip.source().map_or(1.0, |source| source.speed));
    speeds.clone().any(|speed| speed != 1.0).then(|| speeds.flat_map(f64::to_le_bytes).collect())
}

/// Takes the next clip's source.
pub(super) fn read_next(reader: &mut Reader<'_>, speeds: Option<&mut Reader<'_>>) -> Result<Option<ClipSource>> {
    let speed: f64 = speeds.map_or(Ok(1.0), Reader::value)?;
    let record: SourceRecord = reader.value()?;
    let [from, to] = record.range;
    if !(record.start.is_finite() && to.is_finite() && speed.is_finite() && (0.0..=to).contains(&from)) {
        return Err(BANK.damaged("the times of a clip's source are out of range"));
    }
    let mut name = |bytes| reader.text(bytes).map(|text| (!text.is_empty()).then(|| text.to_owned()));
    let source = ClipSource {
        file: name(record.file_bytes)?,
        animation: name(record.animation_bytes)?,
        animation_index: record.has(SourceRecord::HAS_INDEX).then_some(record.animation_index),
        start: record.start,
        range: record.range,
        mirrored: record.has(SourceRecord::MIRRORED),
        speed,
    };
    Ok(record.has(SourceRecord::KNOWN).then_some(source))
}
