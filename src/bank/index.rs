//! Validating a bank's bytes, and copying out of them everything but the keys.

use std::collections::BTreeMap;
use std::ops::Range;

use super::figures::{FIGURES_SECTION, Figures, KEYS_SECTION};
use super::format::{
    ALIGNMENT, BANK, ClipRecord, Counts, MAX_CLIPS, MAX_KEYS, MAX_KEYS_PER_SECOND, MAX_REACH, MAX_ROWS, MarkerRecord,
    PLAYBACKS, UNIT_EXPONENTS, motion_checksum,
};
use super::tables::{Cycle, Extra, Key, Mark, Stride, Track};
use super::{sections, sources};
use crate::clip::{ClipSource, Marker, Playback};
use crate::error::{Error, Result};
use crate::simd::{Record, ShortTable};

pub(super) struct Entry {
    pub record: ClipRecord,
    pub name: String,
    pub root: String,
    pub markers: Vec<Marker>,
    pub source: Option<ClipSource>,
    /// How many strides lie between its footfalls: an even number, or none.
    pub footfalls: usize,
    pub has_root_motion: bool,
}

#[derive(Default)]
pub(super) struct Index {
    pub checksum: u64,
    pub entries: Vec<Entry>,
    pub by_name: BTreeMap<String, u32>,
    pub tracks: Vec<Track>,
    pub short_tracks: Option<ShortTable>,
    pub cycles: Vec<Cycle>,
    pub strides: Vec<Stride>,
    pub marks: Vec<Vec<Mark>>,
    /// Where the keys and the extras are, in bytes.
    pub keys: Range<usize>,
    pub extras: Range<usize>,
    pub shifted: bool,
    pub figures: Figures,
}

impl Index {
    /// `bytes` must be aligned for a [`Key`].
    pub(super) fn new(bytes: &[u8]) -> Result<Self> {
        let (_, mut reader) = BANK.open(bytes)?;
        let counts: Counts = reader.value()?;
        if !(1..=MAX_CLIPS as u64).contains(&counts.clips) || counts.rows > MAX_ROWS as u64 {
            return Err(BANK.damaged(format!("it claims {} clips and {} keys", counts.clips, counts.rows)));
        }
        let records: Vec<ClipRecord> = reader.values(counts.clips)?;
        let mut markers = reader.values::<MarkerRecord>(counts.markers)?.into_iter();
        let text_start = reader.position();
        let mut entries = Vec::with_capacity(records.len());
        for record in records {
            let name = reader.text(record.name_bytes.into())?.to_owned();
            let root = reader.text(record.root_bytes.into())?.to_owned();
            let mut own = Vec::new();
            for marker in markers.by_ref().take(record.markers as usize) {
                own.push(Marker { name: reader.text(marker.name_bytes)?.to_owned(), time: marker.time });
            }
            entries.push(Entry {
                record,
                name,
                root,
                markers: own,
                source: None,
                footfalls: 0,
                has_root_motion: false,
            });
        }
        if let Some(entry) = entries.iter().find(|entry| !entry.is_sound()) {
            return Err(BANK.damaged(format!("the record of clip {:?} is out of range", entry.name)));
        }
        let rows: u64 = entries.iter().map(|entry| entry.record.rows() as u64 * u64::from(entry.record.runs)).sum();
        if rows != counts.rows || markers.len() > 0 || (reader.position() - text_start) as u64 != counts.text_bytes {
            return Err(BANK.damaged("its counts do not add up"));
        }
        reader.align(ALIGNMENT)?;
        let start = reader.position();
        let keys: &[Key] = bytemuck::cast_slice(reader.take(rows, size_of::<Key>())?);
        let middle = reader.position();
        let extras: &[Extra] = bytemuck::cast_slice(reader.take(rows, size_of::<Extra>())?);
        let end = reader.position();
        let mut sections = sections::read(reader)?;
        let figures = match (sections.remove(FIGURES_SECTION), sections.remove(KEYS_SECTION)) {
            (Some(figures), Some(keys)) => Figures::read(figures, keys, &entries)?,
            _ => Figures::default(),
        };
        if let Some(mut section) = sections.remove(sources::SECTION) {
            for entry in &mut entries {
                entry.source = sources::read_next(&mut section, sections.get_mut(sources::SPEEDS_SECTION))?;
            }
            section.end()?;
        }
        if let Some(row) = keys.iter().zip(extras).position(|(key, extra)| !key_is_sound(key, extra)) {
            return Err(BANK.damaged(format!("key {row} is out of range")));
        }

        let shifted = extras.iter().any(|extra| extra.pose_x != 0.0 || extra.pose_z != 0.0);
        let checksum = motion_checksum(&bytes[..end]);
        let mut index =
            Self { checksum, keys: start..middle, extras: middle..end, shifted, figures, ..Self::default() };
        let mut row = 0;
        for entry in entries {
            let rows = entry.record.rows() * entry.record.runs as usize;
            index.add(entry, row, keys, extras)?;
            row += rows;
        }
        index.short_tracks = ShortTable::new(&index.tracks);
        Ok(index)
    }

    fn add(&mut self, mut entry: Entry, row: usize, keys: &[Key], extras: &[Extra]) -> Result<()> {
        if self.by_name.insert(entry.name.clone(), self.entries.len() as u32).is_some() {
            return Err(Error::argument(format!("two clips are named {:?}", entry.name)).with_help("rename one"));
        }
        let record = entry.record;
        let (first, cycle, still) = (row + record.margin() + 1, record.cycle(), record.keys == 1);
        let once = still || record.playback() == Playback::Once;
        let keys_per_second = if still { 0.0 } else { record.span() as f64 / record.duration };
        let shape = i32::from(once) << 31 | (record.unit_exponent + 127) << 23 | cycle as i32;
        self.tracks.push(Track { keys_per_second, first: first as i32, shape });

        let [x, z] = if record.playback() == Playback::PingPong { [0.0; 2] } else { [record.x, record.z] };
        let (yaw, rise) = (keys[first + cycle].yaw, extras[first + cycle].rise);
        let unextracted = (first + record.rows() * (record.runs as usize - 1)) as i32;
        self.cycles.push(Cycle { x, z, yaw, rise, unextracted, stride: self.strides.len() as i32 });

        let marks = record.marks(entry.markers.iter().map(|marker| marker.time));
        let footfalls = footfalls(&entry, &marks);
        self.add_strides(&record, &[0.0]);
        self.add_strides(&record, &footfalls);
        entry.footfalls = footfalls.len();
        let mut own = keys[first..=first + cycle].iter().zip(&extras[first..]);
        entry.has_root_motion = own.any(|(key, extra)| key.x | key.z | key.yaw != 0 || extra.rise != 0.0);
        self.marks.push(marks);
        self.entries.push(entry);
        Ok(())
    }

    /// Adds a stride from each of `starts` to the next.
    fn add_strides(&mut self, record: &ClipRecord, starts: &[f64]) {
        let (first, count, cycle) = (self.strides.len() as i32, starts.len(), record.cycle() as f64);
        let length = |ordinal: usize| match ordinal % count {
            last if last + 1 == count => starts[0] + cycle - starts[last],
            other => starts[other + 1] - starts[other],
        };
        let seconds = |ordinal: usize| (length(ordinal) / record.span() as f64 * record.duration) as f32;
        self.strides.extend(starts.iter().enumerate().map(|(ordinal, &start)| Stride {
            start,
            length: length(ordinal),
            seconds: seconds(ordinal),
            next_seconds: seconds(ordinal + 1),
            previous_seconds: seconds(ordinal + count - 1),
            cycle: cycle as i32,
            first,
            count: count as i32,
            ordinal: ordinal as i32,
            spare: 0,
        }));
    }
}

/// The rising clocks of a cycle's footfalls from a left one, if left and right take turns all the way round.
fn footfalls(entry: &Entry, marks: &[Mark]) -> Vec<f64> {
    let cycle = entry.record.cycle() as f64;
    let foot = |mark: &Mark| match entry.markers[mark.marker? as usize].name.as_str() {
        name @ ("left" | "right") => Some((mark.clock % cycle, name == "left")),
        _ => None,
    };
    let mut feet: Vec<_> = marks.iter().filter_map(foot).collect();
    feet.sort_by(|a, b| a.0.total_cmp(&b.0));
    feet.dedup();
    if let Some(&(clock, false)) = feet.first() {
        feet.remove(0);
        feet.push((clock + cycle, false));
    }
    let take_turns = feet.windows(2).all(|pair| pair[0].1 != pair[1].1 && pair[0].0 < pair[1].0);
    if take_turns && feet.len() % 2 == 0 { feet.into_iter().map(|(clock, _)| clock).collect() } else { Vec::new() }
}

impl Entry {
    fn is_sound(&self) -> bool {
        let record = &self.record;
        let timed = match record.keys {
            1 => record.duration == 0.0,
            _ => record.duration.is_finite() && record.span() as f64 <= record.duration * MAX_KEYS_PER_SECOND,
        };
        timed
            && (1..=MAX_KEYS).contains(&(record.keys as usize))
            && (record.playback as usize) < PLAYBACKS.len()
            && (1..=2).contains(&record.runs)
            && UNIT_EXPONENTS.contains(&record.unit_exponent)
            && [record.x, record.z].iter().all(|metres| metres.abs() <= MAX_REACH)
            && record.metres_per_unit.is_finite()
            && self.markers.len() == record.markers as usize
            && self.markers.iter().all(|marker| (0.0..=record.duration).contains(&marker.time))
            && self.markers.is_sorted_by_key(|marker| marker.time)
    }
}

fn key_is_sound(key: &Key, extra: &Extra) -> bool {
    let norm = key.qx * key.qx + key.qy * key.qy + key.qz * key.qz + key.qw * key.qw;
    let metres = [key.height, extra.pose_x, extra.pose_z, extra.rise, extra.flying_height];
    (norm - 1.0).abs() < 1e-3
        && extra.is_finite()
        && metres.iter().all(|&value| f64::from(value.abs()) <= 4.0 * MAX_REACH)
}
