//! The attribute codec of EXT_meshopt_compression (version 0) and KHR_meshopt_compression (versions 0 and 1).
//!
//! Elements are coded in blocks. Within a block each byte position has a plane of differences from the element before,
//! packed in groups of 16. The stream ends with the element that the first differences apply to.

use serde::Deserialize;

use super::document::damaged;
use crate::error::{Error, ErrorKind, Result};

const GROUP: usize = 16;

/// The extension's object on a buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Compressed {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: usize,
    pub count: usize,
    mode: String,
    filter: Option<String>,
}

impl Compressed {
    pub(super) fn decode(&self, source: &[u8]) -> Result<Vec<u8>> {
        let (stride, filter) = (self.byte_stride, self.filter.as_deref().unwrap_or("NONE"));
        let unfilter: fn(&mut [u8]) = match (self.mode.as_str(), filter) {
            ("ATTRIBUTES", "NONE") => |_| {},
            ("ATTRIBUTES", "EXPONENTIAL") => |element| element.as_chunks_mut().0.iter_mut().for_each(exponential),
            ("ATTRIBUTES", "QUATERNION") if stride == 8 => quaternion,
            (mode, filter) => {
                let message =
                    format!("meshopt mode {mode} with filter {filter} and stride {stride} is not one for keys");
                return Err(Error::new(ErrorKind::Unsupported, message).with_help("export it without compression"));
            }
        };
        let is_stride = (4..=256).contains(&stride) && stride.is_multiple_of(4);
        let bytes = is_stride.then(|| elements(source, self.count, stride)).flatten();
        let mut bytes = bytes.ok_or_else(|| damaged("its meshopt data does not decode"))?;
        bytes.chunks_exact_mut(stride).for_each(unfilter);
        Ok(bytes)
    }
}

fn elements(source: &[u8], count: usize, stride: usize) -> Option<Vec<u8>> {
    // Version 1 has a byte of settings for each word of an element, in the tail and before each block.
    let (settings, least_tail) = match source.first()? {
        0xa0 => (0, 32),
        0xa1 => (stride / 4, 24),
        _ => return None,
    };
    let mut input = source.get(1..source.len().checked_sub((stride + settings).max(least_tail))?)?;
    let (first, codings) = source[source.len() - stride - settings..].split_at(stride);
    let mut words: Vec<[u8; 4]> = first.as_chunks().0.to_vec();
    let block = (8192 / stride / GROUP * GROUP).min(256);
    let mut bytes = Vec::new();
    for start in (0..count).step_by(block) {
        let length = block.min(count - start);
        let controls = input.split_off(..settings)?;
        let control = |byte: usize| (settings > 0).then(|| field(controls, byte));
        let planes: Vec<_> = (0..stride).map(|byte| plane(&mut input, length, control(byte))).collect::<Option<_>>()?;
        for element in 0..length {
            for (at, (word, planes)) in words.iter_mut().zip(planes.as_chunks::<4>().0).enumerate() {
                let change = planes.each_ref().map(|plane| plane[element]);
                *word = advance(*word, change, codings.get(at).copied().unwrap_or(0))?;
            }
            bytes.extend_from_slice(words.as_flattened());
        }
    }
    input.is_empty().then_some(bytes)
}

/// Two-bit field `index`, counted from the low bits of the first byte.
fn field(bytes: &[u8], index: usize) -> usize {
    usize::from(bytes[index / 4] >> (2 * (index % 4)) & 3)
}

/// At least `length` differences for one byte position.
fn plane(input: &mut &[u8], length: usize, control: Option<usize>) -> Option<Vec<u8>> {
    let widths = match control {
        None => [0, 2, 4, 8],
        Some(0) => [0, 1, 2, 4],
        Some(1) => [1, 2, 4, 8],
        Some(2) => return Some(vec![0; length]),
        Some(_) => return Some(input.split_off(..length)?.to_vec()),
    };
    let groups = length.div_ceil(GROUP);
    let header = input.split_off(..groups.div_ceil(4))?;
    let mut differences = Vec::with_capacity(groups * GROUP);
    for bits in (0..groups).map(|group| widths[field(header, group)]) {
        let packed = input.split_off(..GROUP * bits / 8)?;
        let escape = ((1_u16 << bits) - 1) as u8;
        for bit in (0..GROUP).map(|index| index * bits) {
            let value = match bits {
                0 => 0,
                1 => packed[bit / 8] >> (bit % 8) & escape,
                _ => packed[bit / 8] >> (8 - bits - bit % 8) & escape,
            };
            // All ones stands for a whole byte, which follows the group.
            differences.push(if value == escape && (1..8).contains(&bits) { *input.split_off_first()? } else { value });
        }
    }
    Some(differences)
}

/// The next value of a word: by zigzag differences of bytes or of pairs, or by a rotated exclusive or.
fn advance(word: [u8; 4], change: [u8; 4], coding: u8) -> Option<[u8; 4]> {
    let add = |value: u16, zigzag: u16| value.wrapping_add(zigzag >> 1 ^ (zigzag & 1).wrapping_neg());
    let pair = |bytes: [u8; 4], at: usize| u16::from_le_bytes([bytes[at & 2], bytes[at | 1]]);
    match coding & 3 {
        0 => Some(std::array::from_fn(|at| add(word[at].into(), change[at].into()) as u8)),
        1 => Some(std::array::from_fn(|at| add(pair(word, at), pair(change, at)).to_le_bytes()[at & 1])),
        2 => Some(
            (u32::from_le_bytes(word) ^ u32::from_le_bytes(change).rotate_right((coding >> 4).into())).to_le_bytes(),
        ),
        _ => None,
    }
}

/// A signed 24-bit mantissa under a signed 8-bit exponent becomes a float.
fn exponential(word: &mut [u8; 4]) {
    let packed = i32::from_le_bytes(*word);
    *word = libm::ldexpf((packed << 8 >> 8) as f32, packed >> 24).to_le_bytes();
}

/// Three components, then their range and the index of the missing largest one, become four normalised shorts.
fn quaternion(element: &mut [u8]) {
    let shorts = element.as_chunks_mut::<2>().0;
    let [a, b, c, tag] = std::array::from_fn(|at| i16::from_le_bytes(shorts[at]));
    let small = [a, b, c].map(|part| f64::from(part) * std::f64::consts::FRAC_1_SQRT_2 / f64::from(tag | 3));
    let largest = (1.0 - small.iter().map(|part| part * part).sum::<f64>()).max(0.0).sqrt();
    for (after, part) in [largest].into_iter().chain(small).enumerate() {
        shorts[((tag & 3) as usize + after) % 4] = ((part * 32767.0).round() as i16).to_le_bytes();
    }
}
