//! Clip files: one reader per format, each ending in a root track.

mod anatomy;
mod budget;
mod bvh;
mod damage;
mod extract;
#[cfg(feature = "fbx")]
mod fbx;
mod figure;
mod format;
mod gltf;
mod limbs;
mod number;
mod orientation;
mod pose;
mod rest_frame;
mod root;
mod root_csv;
mod sample;
mod scene;
mod skeleton;
mod stance;
pub(crate) mod table;
pub(crate) mod text;
mod twin_limbs;

use std::path::{Path, PathBuf};

pub(crate) use self::budget::{Allowance, Budget};
#[cfg(feature = "cli")]
pub(crate) use self::gltf::contents::{GltfContents, RestNode};
#[cfg(feature = "cli")]
pub(crate) use self::scene::NO_ANIMATION;
pub(crate) use self::skeleton::Skeleton;
use crate::clip::{Clip, ClipSettings, ClipSource, RootTrack};
use crate::error::Result;

/// Reads a BVH, glTF, GLB, FBX or CSV file: a clip for each animation, or for the one that `settings` name.
///
/// A file's only animation is named after the file. Several keep their own names.
///
/// ```no_run
/// use rootstep::{ClipSettings, import_clips};
///
/// let clips = import_clips("hero.glb", &ClipSettings::new().animation("Walk"))?;
/// # Ok::<(), rootstep::Error>(())
/// ```
///
/// # Errors
/// If the file cannot be read, is malformed or past a limit, or the settings do not fit it.
pub fn import_clips(path: impl AsRef<Path>, settings: &ClipSettings) -> Result<Vec<Clip>> {
    Importer::new().read(path, settings)
}

/// [`import_clips`], with a choice of where the bytes come from and which other files may be opened.
///
/// ```
/// use rootstep::{ClipSettings, Importer};
///
/// let csv = "t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,0.9,1.4,0\n";
/// let clips = Importer::new().read_bytes("walk.csv", csv, &ClipSettings::new())?;
/// assert_eq!(clips[0].name(), "walk");
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct Importer {
    outside_buffers: bool,
}

/// Everything that one file gave.
#[derive(Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code))]
pub(crate) struct Imported {
    pub tracks: Vec<NamedTrack>,
    pub skeleton: Skeleton,
    /// The other files that it refers to.
    pub buffers: Vec<PathBuf>,
}

#[derive(Debug)]
#[cfg_attr(not(feature = "scenario"), expect(dead_code))]
pub(crate) struct NamedTrack {
    /// Unique within its file.
    pub name: String,
    /// The index of its animation in the file.
    pub animation: usize,
    pub track: RootTrack,
}

impl Importer {
    /// An importer that opens no file outside the folder of the one that it is given.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets a glTF file's buffers lie outside its folder. The network is never reached.
    pub fn outside_buffers(mut self, allow: bool) -> Self {
        self.outside_buffers = allow;
        self
    }

    /// Reads a file, as [`import_clips`] does.
    ///
    /// # Errors
    /// If the file cannot be read, is malformed or past a limit, or the settings do not fit it.
    pub fn read(&self, path: impl AsRef<Path>, settings: &ClipSettings) -> Result<Vec<Clip>> {
        let path = path.as_ref();
        let budget = Budget::default();
        let allowance = &mut budget.allowance();
        self.import(path, settings, allowance)?.bake(settings, allowance).map_err(|error| error.at(path.display()))
    }

    /// Reads a file's bytes and opens no file, so a glTF's buffers must be embedded. `name` stands for the file's name.
    ///
    /// # Errors
    /// If the bytes are malformed or past a limit, or the settings do not fit them.
    pub fn read_bytes(&self, name: &str, bytes: impl Into<Vec<u8>>, settings: &ClipSettings) -> Result<Vec<Clip>> {
        settings.validate()?;
        let budget = Budget::default();
        let allowance = &mut budget.allowance();
        let bytes = bytes.into();
        allowance.grant(bytes.len() as u64);
        let imported = import(Path::new(name), bytes, gltf::Access::Nothing, settings, allowance);
        imported.and_then(|imported| imported.bake(settings, allowance)).map_err(|error| error.at(name))
    }

    pub(crate) fn import(&self, path: &Path, settings: &ClipSettings, allowance: &mut Allowance) -> Result<Imported> {
        settings.validate()?;
        let access = gltf::Access::Folder { folder: folder_of(path), outside: self.outside_buffers };
        let bytes = text::read_bytes(path)?;
        allowance.grant_file(path, bytes.len() as u64);
        import(path, bytes, access, settings, allowance).map_err(|error| error.at(path.display()))
    }
}

impl Imported {
    /// A clip for each track. Errors do not name the file.
    pub(crate) fn bake(&self, settings: &ClipSettings, allowance: &mut Allowance) -> Result<Vec<Clip>> {
        self.tracks.iter().map(|named| allowance.bake(&named.track, &named.name, settings)).collect()
    }

    /// The one track of a file that has one animation, or whose animation was named.
    #[cfg(feature = "scenario")]
    pub(crate) fn only_track(mut self) -> Result<RootTrack> {
        if self.tracks.len() == 1 {
            return Ok(self.tracks.remove(0).track);
        }
        let choices = self.tracks.iter().map(|named| format!("{} {}", named.animation, text::quoted(&named.name)));
        Err(crate::Error::argument(format!("the file has {} animations", self.tracks.len()))
            .with_help(format!("set `animation` to one of these, by index or by name: {}", text::listed(choices))))
    }
}

fn folder_of(path: &Path) -> PathBuf {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned()
}

fn import(
    path: &Path,
    bytes: Vec<u8>,
    access: gltf::Access,
    settings: &ClipSettings,
    allowance: &mut Allowance,
) -> Result<Imported> {
    let mut scene = format::open(path, bytes, access)?;
    let buffers = scene.buffers();
    for buffer in &buffers {
        allowance.grant_file(buffer, buffer.metadata().map_or(0, |metadata| metadata.len()));
    }
    let stem = path.file_stem().map_or("clip".into(), |stem| stem.to_string_lossy());
    let mut tracks = Vec::new();
    let animations = scene.animations();
    for scene::Chosen { index, name } in scene::choose(&animations, settings.animation.as_deref(), &stem)? {
        let mut track = scene.track(index, settings).map_err(|error| match name == stem {
            true => error,
            false => error.at(format_args!("animation {}", text::quoted(&name))),
        })?;
        track.source.animation = ClipSource {
            file: Some(path.strip_prefix(".").unwrap_or(path).display().to_string()),
            animation: Some(animations[index].name.clone()).filter(|name| !name.is_empty()),
            animation_index: Some(index as u32),
            ..ClipSource::default()
        };
        allowance.hold(&track, settings)?;
        tracks.push(NamedTrack { name, animation: index, track });
    }
    Ok(Imported { tracks, buffers, skeleton: scene.into_skeleton() })
}
