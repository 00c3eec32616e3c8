//! What the tests of every clip format share, and the tests of telling formats apart.

use rootstep::{Clip, ClipSettings, Error, ErrorKind, Importer, import_clips};

pub(crate) fn read_all(name: &str, bytes: impl Into<Vec<u8>>, settings: &ClipSettings) -> Result<Vec<Clip>, Error> {
    Importer::new().read_bytes(name, bytes, settings)
}

/// The only clip of a file.
#[track_caller]
pub(crate) fn read_with(name: &str, bytes: impl Into<Vec<u8>>, settings: &ClipSettings) -> Clip {
    let mut clips = read_all(name, bytes, settings).unwrap();
    assert_eq!(clips.len(), 1);
    clips.remove(0)
}

#[track_caller]
pub(crate) fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Clip {
    read_with(name, bytes, &ClipSettings::new())
}

/// The error, which must name the file and hold `words`.
#[track_caller]
pub(crate) fn assert_refused(name: &str, bytes: impl Into<Vec<u8>>, words: &str) -> Error {
    let error = read_all(name, bytes, &ClipSettings::new()).map(|clips| clips.len()).unwrap_err();
    assert!(error.to_string().starts_with(name) && error.to_string().contains(words), "{words:?} is not in: {error}");
    error
}

#[track_caller]
pub(crate) fn assert_near<const N: usize>(found: [f64; N], wanted: [f64; N], tolerance: f64) {
    assert!(found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= tolerance), "{found:?} is not {wanted:?}");
}

pub(crate) fn warns(clip: &Clip, words: &str) -> bool {
    clip.warnings().iter().any(|warning| warning.contains(words))
}

#[test]
fn contents_count_for_more_than_the_extension() {
    let bvh = include_str!("../../data/clips/figure_walk.bvh");
    assert_eq!(read("walk.fbx", bvh), read("walk.bvh", bvh));
}

#[test]
fn what_is_no_clip_is_named_for_what_it_is() {
    assert_refused("a.glb", "", "empty");
    assert_refused("a.fbx", "version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull");
    assert_refused("a.bvh", "<!DOCTYPE html><html></html>", "web page");
    assert_refused("a.csv", &b"PK\x03\x04\0\0"[..], "workbook");
    assert_eq!(assert_refused("a.dae", "<COLLADA/>", "not a BVH").kind(), ErrorKind::Unsupported);
}

#[test]
fn a_file_past_two_gibibytes_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("huge.bvh");
    std::fs::File::create(&path).unwrap().set_len((2 << 30) + 1).unwrap();
    assert_eq!(import_clips(&path, &ClipSettings::new()).unwrap_err().kind(), ErrorKind::Limit);
}
