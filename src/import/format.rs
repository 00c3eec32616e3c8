//! Which reader a file needs. Its contents count for more than its extension.

use std::path::Path;

use super::bvh::Bvh;
use super::gltf::{Access, Gltf};
use super::root_csv::RootCsv;
use super::scene::Scene;
use super::text;
use crate::error::{Error, ErrorKind, Result};

pub(super) fn open(path: &Path, bytes: Vec<u8>, access: Access) -> Result<Box<dyn Scene>> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if bytes.len() as u64 > text::MAX_FILE_BYTES {
        return Err(text::too_big());
    }
    if bytes.starts_with(b"glTF") {
        return Ok(Box::new(Gltf::from_glb(bytes, access)?));
    }
    if bytes.starts_with(b"Kaydara FBX Binary") {
        return open_fbx(&bytes);
    }
    let text = text::decode(bytes)?;
    let start = text.trim_start();
    let opens_with = |word: &str| start.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word));
    match extension.as_str() {
        _ if start.is_empty() => Err(Error::data("the file is empty").with_help("export it again")),
        _ if opens_with("version https://git-lfs") => {
            Err(Error::data("this is a Git LFS pointer, not the file itself").with_help("run `git lfs pull`"))
        }
        _ if opens_with("<!doctype html") || opens_with("<html") => {
            Err(Error::data("this is a web page, not a clip").with_help("download the file itself"))
        }
        _ if opens_with("HIERARCHY") => Ok(Box::new(Bvh::parse(&text)?)),
        _ if opens_with("; FBX") => open_fbx(text.as_bytes()),
        _ if opens_with("{") => Ok(Box::new(Gltf::from_json(&text, access)?)),
        "bvh" => Ok(Box::new(Bvh::parse(&text)?)),
        "fbx" => open_fbx(text.as_bytes()),
        "gltf" | "glb" => Ok(Box::new(Gltf::from_json(&text, access)?)),
        "csv" | "tsv" | "txt" | "" => Ok(Box::new(RootCsv::new(text))),
        _ => Err(Error::new(ErrorKind::Unsupported, "this is not a BVH, glTF, GLB, FBX or CSV file")
            .with_help("export the clip in one of those formats")),
    }
}

#[cfg(feature = "fbx")]
fn open_fbx(bytes: &[u8]) -> Result<Box<dyn Scene>> {
    Ok(Box::new(super::fbx::Fbx::parse(bytes)?))
}

#[cfg(not(feature = "fbx"))]
fn open_fbx(_: &[u8]) -> Result<Box<dyn Scene>> {
    Err(Error::new(ErrorKind::Unsupported, "this build cannot read FBX")
        .with_help("turn on rootstep's `fbx` feature, or export the clip as glTF"))
}
