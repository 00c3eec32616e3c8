//! The sections of a bank that hold skeletons: one for the figures and what each clip has of them, one for the keys.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};

use super::format::{BANK, MAX_ROWS};
use super::index::Entry;
use crate::clip::{Clip, Footing};
use crate::error::{Error, Result};
use crate::file_header::Reader;
use crate::simd::record;
use crate::skeleton::{Bone, Figure, JointKeys, LimbJoints, MAX_JOINT_KEYS};

pub(super) const FIGURES_SECTION: &str = "figures";
pub(super) const KEYS_SECTION: &str = "joint keys";

/// Stands for no figure, or no joint.
const NONE: u32 = u32::MAX;

record! {
    /// A joint's rotation, or its position and whether it is planted.
    struct Quad, QuadLanes {
        x: f32,
        y: f32,
        z: f32,
        w: f32,
    }
}

record! {
    /// Where one joint's keys are in a clip: the row of the first, and the rows from each to the next.
    struct JointRows, JointRowsLanes {
        rotation: i32,
        /// Zero if it stands still.
        rotation_step: i32,
        position: i32,
        position_step: i32,
    }
}

record! {
    /// Where a clip's joints are.
    struct JointTrack, JointTrackLanes {
        /// Its joints' keys for each key of its root.
        keys_per_root_key: f64,
        /// The [`JointRows`] of its first joint.
        first: i32,
        /// The root's keys from the clip's start to its end.
        span: i32,
    }
}

/// What the pose kernels read of a bank.
#[derive(Clone, Copy)]
pub(crate) struct JointTables<'a> {
    pub tracks: &'a [JointTrack],
    pub rows: &'a [JointRows],
    pub keys: &'a [Quad],
}

/// One figure. Its bones come next, and then each name after its length.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FigureRecord {
    joints: u64,
    limbs: [LimbJoints; 4],
}

/// What one clip has. Its contacts come next, and then a byte for each channel: 1 if it moves.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ClipRecord {
    /// Negative if there is none.
    slide: f64,
    limb_gap: f64,
    figure: u32,
    keys: u32,
    contacts: [u32; 2],
    has_footing: u32,
    is_closed: u32,
}

/// The two sections' contents, unless no clip has a skeleton.
pub(super) fn write(clips: &[Clip]) -> Result<Option<[Vec<u8>; 2]>> {
    let mut figures: Vec<&Arc<Figure>> = Vec::new();
    let mut by_signature = HashMap::new();
    let mut records = Vec::new();
    let mut keys = Vec::new();
    for clip in clips {
        let Some(own) = &clip.joints else {
            records.extend(bytes_of(&ClipRecord { figure: NONE, ..ClipRecord::zeroed() }));
            continue;
        };
        let figure = *by_signature.entry(own.figure.signature()).or_insert_with(|| {
            figures.push(&own.figure);
            figures.len() - 1
        });
        let joints = own.retargeted(figures[figure]);
        write_clip(&mut records, figure as u32, &joints, clip.footing.as_ref());
        write_keys(&mut keys, &joints)?;
    }
    let mut bytes = (figures.len() as u64).to_le_bytes().to_vec();
    for figure in &figures {
        let limbs = figure.limb_joints().map(|limb| limb.unwrap_or(LimbJoints { bones: [NONE; 3], toe: NONE }));
        bytes.extend(bytes_of(&FigureRecord { joints: figure.len() as u64, limbs }));
        bytes.extend(cast_slice::<_, u8>(&figure.bones));
        for name in &figure.names {
            bytes.extend((name.len() as u64).to_le_bytes());
            bytes.extend(name.as_bytes());
        }
    }
    bytes.extend(records);
    Ok((!figures.is_empty()).then_some([bytes, keys]))
}

fn write_clip(bytes: &mut Vec<u8>, figure: u32, joints: &JointKeys, footing: Option<&Footing>) {
    let Footing { contacts, slide, limb_gap, is_closed } = footing.cloned().unwrap_or_default();
    bytes.extend(bytes_of(&ClipRecord {
        slide: slide.unwrap_or(-1.0),
        limb_gap,
        figure,
        keys: joints.count as u32,
        contacts: contacts.each_ref().map(|contacts| contacts.len() as u32),
        has_footing: footing.is_some().into(),
        is_closed: is_closed.into(),
    }));
    bytes.extend(cast_slice::<_, u8>(&contacts.concat()));
    bytes.extend(joints.channels.iter().map(|channel| u8::from(channel.len() > 1)));
}

/// The channels that stand still, and then key after key of those that move, so that one pose lies together.
fn write_keys(bytes: &mut Vec<u8>, joints: &JointKeys) -> Result<()> {
    let (moving, still): (Vec<_>, Vec<_>) = joints.channels.iter().partition(|channel| channel.len() > 1);
    let more = (still.len() + moving.len() * joints.count) * size_of::<Quad>();
    if bytes.len() + more > MAX_ROWS.saturating_mul(size_of::<Quad>()) {
        return Err(Error::limit(format!("a bank's joints may have at most {MAX_ROWS} keys together")));
    }
    bytes.try_reserve(more).map_err(|_| Error::limit("no memory for the keys of a bank's joints"))?;
    still.iter().for_each(|channel| bytes.extend(bytes_of(&channel[0])));
    (0..joints.count).for_each(|key| moving.iter().for_each(|channel| bytes.extend(bytes_of(&channel[key]))));
    Ok(())
}

/// What one clip has of a figure.
pub(super) struct JointEntry {
    /// Its place among the bank's.
    pub figure: usize,
    pub keys: usize,
    pub footing: Option<Footing>,
}

/// All of the two sections but the keys themselves. It is empty for a bank with no skeleton.
#[derive(Default)]
pub(super) struct Figures {
    pub figures: Vec<Arc<Figure>>,
    /// One for each clip, as are `tracks`.
    pub entries: Vec<Option<JointEntry>>,
    pub tracks: Vec<JointTrack>,
    pub rows: Vec<JointRows>,
    /// Whether every clip has the first figure.
    pub is_uniform: bool,
    /// Where the keys are, in bytes.
    pub keys: Range<usize>,
}

impl Figures {
    pub(super) fn read(mut reader: Reader<'_>, mut key_reader: Reader<'_>, clips: &[Entry]) -> Result<Self> {
        let mut all = Self::default();
        for _ in 0..reader.value::<u64>()? {
            all.figures.push(Arc::new(read_figure(&mut reader)?));
        }
        let start = key_reader.position();
        for clip in clips {
            let record: ClipRecord = reader.value()?;
            let span = clip.record.span();
            let keys_per_root_key = f64::from(record.keys.saturating_sub(1)) / span as f64;
            all.tracks.push(JointTrack { keys_per_root_key, first: all.rows.len() as i32, span: span as i32 });
            if record.figure == NONE {
                all.entries.push(None);
                continue;
            }
            let damaged = || BANK.damaged(format!("the joints of clip {:?} are out of range", clip.name));
            let joints = all.figures.get(record.figure as usize).ok_or_else(damaged)?.len();
            let footing = read_footing(&mut reader, &record)?;
            let moves = reader.take(2 * joints as u64, 1)?;
            let first = (key_reader.position() - start) / size_of::<Quad>();
            let keys = record.keys as usize;
            let moving = moves.iter().filter(|&&moves| moves != 0).count();
            let quads =
                key_reader.take((moves.len() - moving) as u64 + moving as u64 * keys as u64, size_of::<Quad>())?;
            if !(1..=MAX_JOINT_KEYS).contains(&keys) || first + quads.len() / size_of::<Quad>() > MAX_ROWS {
                return Err(damaged());
            }
            let rows = lay_out(moves, moving, first);
            if !rows.iter().all(|rows| keys_are_sound(cast_slice(quads), rows, first, keys)) {
                return Err(damaged());
            }
            all.rows.extend(rows);
            all.entries.push(Some(JointEntry { figure: record.figure as usize, keys, footing }));
        }
        all.is_uniform = all.entries.iter().all(|entry| entry.as_ref().is_some_and(|entry| entry.figure == 0));
        all.keys = start..key_reader.position();
        reader.end()?;
        key_reader.end().map(|()| all)
    }
}

fn read_figure(reader: &mut Reader<'_>) -> Result<Figure> {
    let record: FigureRecord = reader.value()?;
    let bones: Vec<Bone> = reader.values(record.joints)?;
    let mut names = Vec::new();
    for _ in &bones {
        let length = reader.value()?;
        names.push(reader.text(length)?.to_owned());
    }
    let is_sound = |bone: &Bone| {
        let [x, y, z, w] = bone.rest.rotation;
        let numbers = bone.rest.position.iter().chain(bone.inverse_bind.as_flattened()).chain(&bone.tip);
        is_unit(Quad { x, y, z, w }) && numbers.into_iter().all(|number| number.abs() <= 1e12)
    };
    let are_apart = names.iter().collect::<std::collections::HashSet<_>>().len() == names.len();
    if bones.is_empty() || !bones.iter().all(is_sound) || !are_apart {
        return Err(BANK.damaged("a figure's joints are out of range"));
    }
    let limbs = record.limbs.map(|limb| Some(limb).filter(|limb| limb.toe != NONE));
    Figure::new(names, bones, limbs).map_err(|error| BANK.damaged(error.message()))
}

fn read_footing(reader: &mut Reader<'_>, record: &ClipRecord) -> Result<Option<Footing>> {
    let contacts: [Vec<[f64; 2]>; 2] =
        [reader.values(record.contacts[0].into())?, reader.values(record.contacts[1].into())?];
    if !contacts.iter().flatten().flatten().chain([&record.slide, &record.limb_gap]).all(|number| number.is_finite()) {
        return Err(BANK.damaged("a clip's contacts are out of range"));
    }
    let slide = Some(record.slide).filter(|&slide| slide >= 0.0);
    let footing = Footing { contacts, slide, limb_gap: record.limb_gap, is_closed: record.is_closed != 0 };
    Ok(Some(footing).filter(|_| record.has_footing != 0))
}

/// The rows of each joint of a clip whose keys begin at row `first`, and of whose channels `moving` move.
fn lay_out(moves: &[u8], moving: usize, first: usize) -> Vec<JointRows> {
    let mut next = [first, first + moves.len() - moving];
    let mut channel = |moves: bool| {
        let row = &mut next[usize::from(moves)];
        *row += 1;
        (*row as i32 - 1, if moves { moving as i32 } else { 0 })
    };
    let joint = |moves: &[u8]| {
        let (rotation, rotation_step) = channel(moves[0] != 0);
        let (position, position_step) = channel(moves[1] != 0);
        JointRows { rotation, rotation_step, position, position_step }
    };
    moves.chunks(2).map(joint).collect()
}

impl JointRows {
    /// A joint's rotations and its positions, in a clip that has `count` keys.
    pub(super) fn channels(&self, count: usize) -> [impl Iterator<Item = usize> + Clone + use<>; 2] {
        [(self.rotation, self.rotation_step), (self.position, self.position_step)].map(|(first, step)| {
            (0..if step == 0 { 1 } else { count }).map(move |key| first as usize + key * step as usize)
        })
    }
}

fn dot(a: Quad, b: Quad) -> f32 {
    a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w
}

fn is_unit(rotation: Quad) -> bool {
    (dot(rotation, rotation) - 1.0).abs() < 1e-3
}

/// Whether nothing between a joint's keys could be a zero quaternion, or overflow. `quads` begins at row `first`.
fn keys_are_sound(quads: &[Quad], rows: &JointRows, first: usize, count: usize) -> bool {
    let [rotations, mut positions] = rows.channels(count).map(|rows| rows.map(|row| quads[row - first]));
    rotations.clone().all(is_unit)
        && rotations.clone().zip(rotations.skip(1)).all(|(a, b)| dot(a, b) > -1e-3)
        && positions.all(|key| dot(key, key) <= 4e14 && (0.0..=1.0).contains(&key.w))
}
