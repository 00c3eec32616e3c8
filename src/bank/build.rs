//! Turning baked clips into the bytes of a bank.

use bytemuck::{bytes_of, cast_slice};

use super::format::{
    ALIGNMENT, BANK, ClipRecord, Counts, MAX_CLIPS, MAX_KEYS, MAX_KEYS_PER_SECOND, MAX_REACH, MAX_ROWS, MarkerRecord,
    PLAYBACKS, UNIT_EXPONENTS,
};
use super::tables::{Extra, Key, Mark};
use super::view::turn;
use super::{figures, sections, sources};
use crate::clip::{BakedKey, Clip};
use crate::error::{Error, Result};
use crate::simd::{RADIANS_PER_UNIT, angle_from_radians};

pub(super) fn bytes(clips: &[Clip]) -> Result<Vec<u8>> {
    if clips.is_empty() {
        return Err(Error::argument("a bank needs at least one clip"));
    }
    if clips.len() > MAX_CLIPS {
        return Err(Error::limit(format!("{} clips, but a bank holds at most {MAX_CLIPS}", clips.len())));
    }
    let describe = |clip: &Clip| record(clip).map_err(|error| error.at(format_args!("clip {:?}", clip.name)));
    let records = clips.iter().map(describe).collect::<Result<Vec<_>>>()?;
    let rows: usize = records.iter().map(|record| record.rows() * record.runs as usize).sum();
    if rows > MAX_ROWS {
        return Err(Error::limit(format!("{rows} keys, but a bank holds at most {MAX_ROWS}")));
    }

    let no_memory = |_| Error::limit(format!("no memory for a bank of {rows} keys"));
    let mut markers = Vec::new();
    let mut text = String::new();
    let mut keys = Vec::new();
    let mut extras = Vec::new();
    keys.try_reserve_exact(rows).map_err(no_memory)?;
    extras.try_reserve_exact(rows).map_err(no_memory)?;
    for (clip, record) in clips.iter().zip(&records) {
        text.extend([clip.name.as_str(), &clip.root]);
        for marker in &clip.markers {
            markers.push(MarkerRecord { time: marker.time, name_bytes: marker.name.len() as u64 });
            text.push_str(&marker.name);
        }
        let marks = record.marks(clip.markers.iter().map(|marker| marker.time));
        for run in runs(clip) {
            lay_out(record, run, &marks, &mut keys, &mut extras);
        }
    }

    let mut extra_sections = vec![(sources::SECTION, sources::write(clips))];
    extra_sections.extend(sources::write_speeds(clips).map(|speeds| (sources::SPEEDS_SECTION, speeds)));
    let skeletons = figures::write(clips)?.into_iter().flatten();
    extra_sections.extend([figures::FIGURES_SECTION, figures::KEYS_SECTION].into_iter().zip(skeletons));
    let [clips, marker_count, text_bytes, rows] = [clips.len(), markers.len(), text.len(), rows].map(|n| n as u64);
    let mut bytes = BANK.begin();
    bytes.extend(bytes_of(&Counts { clips, markers: marker_count, text_bytes, rows }));
    bytes.extend(cast_slice::<_, u8>(&records));
    bytes.extend(cast_slice::<_, u8>(&markers));
    bytes.extend(text.as_bytes());
    bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    bytes.try_reserve_exact(size_of_val(&keys[..]) + size_of_val(&extras[..])).map_err(no_memory)?;
    bytes.extend(cast_slice::<_, u8>(&keys));
    bytes.extend(cast_slice::<_, u8>(&extras));
    extra_sections.into_iter().try_for_each(|(name, contents)| sections::append(&mut bytes, name, &contents))?;
    BANK.seal(&mut bytes);
    Ok(bytes)
}

fn runs(clip: &Clip) -> impl Iterator<Item = &[BakedKey]> {
    [Some(&clip.keys[..]), clip.unextracted.as_deref()].into_iter().flatten()
}

fn record(clip: &Clip) -> Result<ClipRecord> {
    let last = clip.keys.last().ok_or_else(|| Error::argument("it has no keys"))?;
    let span = clip.keys.len() - 1;
    if clip.keys.len() > MAX_KEYS || span as f64 > clip.duration * MAX_KEYS_PER_SECOND {
        return Err(Error::limit(format!("{} keys in {} s are too many", clip.keys.len(), clip.duration)));
    }
    let all = || runs(clip).flatten();
    let reach = all().map(|key| (key.x * key.x + key.z * key.z).sqrt()).fold(0.0, f64::max);
    let pose = all().flat_map(|key| key.pose_position.into_iter().chain([key.rise])).map(f64::abs).fold(0.0, f64::max);
    if reach.max(pose) > MAX_REACH {
        let message = format!("it reaches {:e} m from its start, and the limit is {MAX_REACH:e} m", reach.max(pose));
        return Err(Error::limit(message).with_help("check its unit"));
    }
    // The margins reach twice as far as the clip, and a difference of two keys twice as far again.
    let unit_exponent = UNIT_EXPONENTS.into_iter().find(|&power| reach < libm::ldexp(1.0, power + 28)).unwrap_or(0);
    Ok(ClipRecord {
        duration: clip.duration,
        metres_per_unit: clip.metres_per_unit,
        x: last.x,
        z: last.z,
        keys: clip.keys.len() as u32,
        playback: PLAYBACKS.iter().position(|&playback| playback == clip.playback).unwrap_or(0) as u32,
        unit_exponent,
        runs: runs(clip).count() as u32,
        markers: clip.markers.len() as u32,
        name_bytes: clip.name.len() as u32,
        root_bytes: clip.root.len() as u32,
        spare: 0,
    })
}

/// Appends a run: the end of the cycle before, the cycle, and the start of the one after.
fn lay_out(record: &ClipRecord, run: &[BakedKey], marks: &[Mark], keys: &mut Vec<Key>, extras: &mut Vec<Extra>) {
    let (span, cycle, margin) = (record.span(), record.cycle(), record.margin());
    let baked = |index: usize| &run[(if index > span { cycle - index } else { index }).min(run.len() - 1)];
    let mut progress = vec![[0.0; 2]; cycle + 1];
    for index in 1..=cycle {
        let (a, b, [path, turned]) = (baked(index - 1), baked(index), progress[index - 1]);
        let (x, z) = (b.x - a.x, b.z - a.z);
        progress[index] = [path + (x * x + z * z).sqrt(), turned + (b.yaw - a.yaw).abs()];
    }
    let whole = baked(cycle);
    let whole_yaw = angle_from_radians(whole.yaw);
    let radians = f64::from(whole_yaw) * RADIANS_PER_UNIT;
    let fixed = |metres: f64| libm::round(libm::ldexp(metres, -record.unit_exponent)) as i32;

    for (lap, indices) in [(-1, cycle - margin..=cycle), (0, 0..=cycle), (1, 0..=margin)] {
        for index in indices {
            let key = baked(index);
            let [x, z] = match lap {
                -1 => turn([key.x - whole.x, key.z - whole.z], -radians),
                0 => [key.x, key.z],
                _ => {
                    let [x, z] = turn([key.x, key.z], radians);
                    [whole.x + x, whole.z + z]
                }
            };
            let yaw = angle_from_radians(key.yaw).wrapping_add(whole_yaw.wrapping_mul(lap));
            let [pose_x, height, pose_z] = key.pose_position.map(single);
            let [qx, qy, qz, qw] = key.pose_rotation.map(single);
            keys.push(Key { x: fixed(x), z: fixed(z), yaw, height, qx, qy, qz, qw });

            let next = marks.get(marks.partition_point(|mark| mark.clock < index as f64));
            let quiet = (next.map_or(cycle as f64, |mark| mark.clock) - index as f64) as f32;
            let [path, turned] = progress[index].map(single);
            let (rise, flying_height) = (single(key.rise + f64::from(lap) * whole.rise), single(key.flying_height));
            extras.push(Extra { pose_x, pose_z, rise, flying_height, path, turned, quiet, spare: 0 });
        }
    }
}

/// Rounds to `f32`. What is only rounding noise becomes zero, which is never subnormal and lets kernels skip it.
fn single(value: f64) -> f32 {
    if value.abs() < 1e-11 { 0.0 } else { value as f32 }
}
