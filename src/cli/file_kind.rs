//! Telling what an existing file is, so that a flag whose output name was forgotten cannot replace a user's input.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::export::Signature;
use crate::follow::read::{GZIP, HDF5, SQLITE};
use crate::import::text::decode;
use crate::record::extension;

/// How much of a file is looked at.
const HEAD_BYTES: u64 = 1 << 16;

/// The kinds of file that commands read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileKind {
    Scenario,
    Clip,
    /// Clips that `export` wrote, and that no other program has saved since.
    Export,
    /// A USD file that `--record` did not write.
    UsdScene,
    /// Rows of numbers that `--record` did not write: a root track, a trajectory or walls.
    Table,
    /// A trajectory that is no table of text: SUMO's XML, a database, or anything gzipped.
    Trajectory,
    Heights,
    Bank,
    Snapshot,
    /// Agents' states as CSV, NPY or PedPy text, or their figures as GLB or USD.
    Recording,
    BenchResult,
    /// Events, layers, a plot, a replay or a trace. No command reads these.
    Unread,
}

impl FileKind {
    /// What a regular file is, going by its contents and, where they do not say, by its name. An empty file is of no
    /// kind, since there is nothing in it to lose.
    pub(super) fn of(path: &Path) -> Option<Self> {
        let mut head = Vec::new();
        match File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)) {
            Ok(0) => None,
            _ => match Self::of_bytes(head) {
                // Scenarios and damaged clip files have rows of numbers too.
                vague @ (None | Some(Self::Table)) => Self::of_name(path).or(vague),
                known => known,
            },
        }
    }

    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Scenario => "a scenario",
            Self::Clip => "a clip file",
            Self::Export => "clips that `export` wrote",
            Self::UsdScene => "a USD scene",
            Self::Table => "a clip, a trajectory or another table of numbers",
            Self::Trajectory => "a trajectory, a database or a gzipped file",
            Self::Heights => "an array or an image, such as a terrain's heights",
            Self::Bank => "a bank",
            Self::Snapshot => "a snapshot",
            Self::Recording => "a recording",
            Self::BenchResult => "a saved result of `bench`",
            Self::Unread => "an earlier output",
        }
    }

    fn of_bytes(head: Vec<u8>) -> Option<Self> {
        let starts = |magic: &[u8]| head.starts_with(magic);
        match () {
            () if starts(b"ROOTBANK") => Some(Self::Bank),
            () if starts(b"ROOTSNAP") => Some(Self::Snapshot),
            () if starts(GZIP) || starts(SQLITE) || starts(HDF5) => Some(Self::Trajectory),
            () if Signature::of(&head) == Some(Signature::Export) => Some(Self::Export),
            () if Signature::of(&head) == Some(Signature::Recording) => Some(Self::Recording),
            () if starts(b"#usda") || starts(b"PXR-USDC") => Some(Self::UsdScene),
            () if starts(b"glTF") || starts(b"Kaydara FBX") => Some(Self::Clip),
            () if starts(b"\x93NUMPY") && memchr::memmem::find(&head, b"('clip_time'").is_some() => {
                Some(Self::Recording)
            }
            () if starts(b"\x93NUMPY") || starts(b"\x89PNG") => Some(Self::Heights),
            () => Self::of_text(decode(head).ok()?.trim_start()),
        }
    }

    fn of_text(text: &str) -> Option<Self> {
        // Whether text is quoted depends on the names in a CSV file.
        let opening = text.chars().filter(|&c| c != '"').take(40).collect::<String>().to_lowercase();
        let opens = |starts: &[&str]| starts.iter().any(|start| opening.starts_with(start));
        let has = |parts: &[&str]| parts.iter().any(|part| text.contains(part));
        match () {
            () if opens(&["frame,time,id,clip,clip_time,", "# rootstep\n"]) => Some(Self::Recording),
            () if opens(&["frame,time,id,kind,", "frame,time,id,joint,", "{frame:", "[\n{frame:", "[\n]"]) => {
                Some(Self::Unread)
            }
            () if opens(&["frame,time,id,layer,", "{traceevents:", "<svg", "<!doctype html"]) => Some(Self::Unread),
            () if opens(&["hierarchy", "; fbx"]) => Some(Self::Clip),
            () if opens(&["{"]) && has(&["\"asset\"", "\"accessors\"", "\"buffers\""]) => Some(Self::Clip),
            () if opens(&["{"]) => (has(&["\"schema\""]) && has(&["\"results\""])).then_some(Self::BenchResult),
            () if opens(&["<"]) && has(&["<fcd-export"]) || opens(&["$vision"]) => Some(Self::Trajectory),
            () if has(&["[[group]]", "[[clip]]"]) => Some(Self::Scenario),
            () => text.lines().any(is_row_of_numbers).then_some(Self::Table),
        }
    }

    fn of_name(path: &Path) -> Option<Self> {
        match &*extension(path) {
            "toml" => Some(Self::Scenario),
            // A .gltf file keeps its keys in .bin files.
            "bvh" | "fbx" | "glb" | "gltf" | "bin" => Some(Self::Clip),
            "bank" => Some(Self::Bank),
            _ => None,
        }
    }
}

/// Every table that is read has three numbers or times or more in a row. Its header is not asked for, so that a table which
/// needs mending is safe too.
fn is_row_of_numbers(line: &str) -> bool {
    let cells = line.split([',', ';', '|', '\t', ' ', '"']);
    let is_time = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit()) && cell.contains(':');
    cells.filter(|cell| cell.parse::<f64>().is_ok() || is_time(cell)).count() >= 3
}
