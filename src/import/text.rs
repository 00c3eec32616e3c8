//! Files to bytes, and bytes to text, however an editor or a spreadsheet saved them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};

/// The largest source file.
pub(crate) const MAX_FILE_BYTES: u64 = 2 << 30;

/// What Windows-1252 puts at 0x80 to 0x9F. The rest of it is Latin-1.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// Reads a whole file, refusing one past the limit before allocating. Errors name the file.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let failed = |cause| Error::io(path, &cause);
    let file = File::open(path).map_err(failed)?;
    let length = file.metadata().map_err(failed)?.len();
    if length > MAX_FILE_BYTES {
        return Err(too_big().at(path.display()));
    }
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(length as usize)
        .map_err(|_| Error::limit(format!("no memory for its {length} bytes")).at(path.display()))?;
    // A pipe has no length to check beforehand.
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    if bytes.len() as u64 > MAX_FILE_BYTES { Err(too_big().at(path.display())) } else { Ok(bytes) }
}

pub(super) fn too_big() -> Error {
    Error::limit("the file is over the limit of 2 GiB").with_help("split it into smaller files")
}

/// Reads a text file as [`decode`] does. Errors name the file.
#[cfg(feature = "scenario")]
pub(crate) fn read_text(path: &Path) -> Result<String> {
    decode(read_bytes(path)?).map_err(|error| error.at(path.display()))
}

/// Decodes UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, and anything else as Windows-1252.
///
/// Every line end becomes `\n`, and the padding that some tools leave at the end goes.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String> {
    let mut bytes = match wide_encoding(&bytes) {
        Some((width, big_endian)) => decode_wide(&bytes, width, big_endian)?.into_bytes(),
        None => bytes,
    };
    let marks = bytes.chunks(3).take_while(|chunk| *chunk == "\u{feff}".as_bytes()).count();
    bytes.drain(..3 * marks);
    while bytes.pop_if(|byte| matches!(byte, 0 | 0x1a)).is_some() {}
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(Error::data("this is a workbook or an archive, not text").with_help("save it as CSV, or unpack it"));
    }
    if memchr::memchr(0, &bytes).is_some() {
        return Err(Error::data("this is binary data, not text").with_help("check that it is the right file"));
    }
    unify_line_ends(&mut bytes);
    Ok(String::from_utf8(bytes).unwrap_or_else(|error| decode_legacy(error.as_bytes())))
}

/// The width in bytes of a UTF-16 or UTF-32 code unit, and whether it is big-endian.
fn wide_encoding(bytes: &[u8]) -> Option<(usize, bool)> {
    match bytes {
        [0xff, 0xfe, 0, 0, ..] | [1..=0x7f, 0, 0, 0, 1..=0x7f, 0, 0, 0, ..] => Some((4, false)),
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..=0x7f, 0, 0, 0, 1..=0x7f, ..] => Some((4, true)),
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0xff, 0, ..] => Some((2, false)),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0xff, ..] => Some((2, true)),
        _ => None,
    }
}

fn decode_wide(bytes: &[u8], width: usize, big_endian: bool) -> Result<String> {
    let push = |unit: u32, byte: &u8| unit << 8 | u32::from(*byte);
    let units = bytes
        .chunks_exact(width)
        .map(|unit| if big_endian { unit.iter().fold(0, push) } else { unit.iter().rev().fold(0, push) });
    let text: Option<String> = match width {
        _ if !bytes.len().is_multiple_of(width) => None,
        2 => char::decode_utf16(units.map(|unit| unit as u16)).map(Result::ok).collect(),
        _ => units.map(char::from_u32).collect(),
    };
    text.ok_or_else(|| {
        Error::data(format!("the UTF-{} text is damaged or cut short", 8 * width)).with_help("save it again as UTF-8")
    })
}

/// Keeps what is valid UTF-8, since files pasted together mix the two.
fn decode_legacy(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(
            chunk.invalid().iter().map(|&byte| {
                WINDOWS_1252.chars().nth(usize::from(byte).wrapping_sub(0x80)).unwrap_or(char::from(byte))
            }),
        );
    }
    text
}

/// Turns CR, CRLF and the CRCRLF of a double conversion into LF, in place.
fn unify_line_ends(bytes: &mut Vec<u8>) {
    let Some(first) = memchr::memchr(b'\r', bytes) else { return };
    let (mut read, mut write) = (first, first);
    while read < bytes.len() {
        read += match bytes[read..] {
            [b'\r', b'\r', b'\n', ..] => 3,
            [b'\r', b'\n', ..] => 2,
            _ => 1,
        };
        bytes[write] = b'\n';
        let run = memchr::memchr(b'\r', &bytes[read..]).unwrap_or(bytes.len() - read);
        bytes.copy_within(read..read + run, write + 1);
        (read, write) = (read + run, write + 1 + run);
    }
    bytes.truncate(write);
}

/// `text` in quotes for a message, shortened and with control characters made visible.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String = text.chars().take(LONGEST).collect();
    format!("{shown:?}{}", if shown.len() < text.len() { "…" } else { "" })
}

/// The first of `items` between commas, and how many more there are.
pub(crate) fn listed(items: impl IntoIterator<Item = String>) -> String {
    const LONGEST: usize = 40;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(LONGEST).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "Hüfte – 1\n";
        for mark in ["", "\u{feff}"] {
            let marked = format!("{mark}{text}");
            let forms: [Vec<u8>; 5] = [
                marked.clone().into_bytes(),
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                marked.replace('ü', "u").chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
                marked.replace('ü', "u").chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            ];
            for form in forms {
                assert_eq!(decode(form).unwrap().replace('u', "ü"), text);
            }
        }
        assert_eq!(decode(b"H\xfcfte \x96 1\n\x1a".to_vec()).unwrap(), text);
    }

    #[test]
    fn every_line_end_counts_once() {
        assert_eq!(decode(b"a\r\nb\rc\nd\r\r\ne\r\rf\r".to_vec()).unwrap(), "a\nb\nc\nd\ne\n\nf\n");
    }

    #[test]
    fn what_is_not_text_is_refused() {
        for (bytes, cause) in [(&b"PK\x03\x04.."[..], "workbook"), (b"ab\0cd", "binary"), (b"\xff\xfea\0b", "UTF-16")] {
            assert!(decode(bytes.to_vec()).unwrap_err().message().contains(cause));
        }
    }
}
