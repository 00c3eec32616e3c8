//! Immutable key tables, and their file format.

mod build;
mod figures;
mod format;
mod index;
mod matching;
mod sections;
mod sources;
mod tables;
mod view;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;

pub(crate) use self::figures::{JointTables, Quad};
use self::index::Index;
pub(crate) use self::matching::{Match, Matching};
pub(crate) use self::tables::{ExtraLanes, INSTANT, Key, MARGIN, Mark, Stride, Tables, Track};
pub(crate) use self::view::turn;
pub use self::view::{ClipView, Delta};
use crate::clip::Clip;
use crate::error::{Error, ErrorKind, Result, nearest};
use crate::output::Output;
use crate::skeleton::Figure;

/// A clip's place in its bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct ClipId(pub(crate) i32);

impl ClipId {
    /// The id of the clip at `index`, counting from 0. It is checked where it is used.
    pub const fn from_index(index: u32) -> Self {
        Self(index as i32)
    }

    /// The clip's place, counting from 0.
    pub const fn index(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

enum Storage {
    Owned { lines: Vec<Line>, length: usize },
    Mapped(Mmap),
}

impl Storage {
    fn zeroed(length: usize) -> Result<Self> {
        let lines = bytemuck::try_zeroed_vec(length.div_ceil(size_of::<Line>()));
        let lines = lines.map_err(|()| Error::limit(format!("no memory for a bank of {length} bytes")))?;
        Ok(Self::Owned { lines, length })
    }

    fn filled(length: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Self> {
        let mut storage = Self::zeroed(length)?;
        if let Self::Owned { lines, .. } = &mut storage {
            fill(&mut bytemuck::cast_slice_mut(lines)[..length])?;
        }
        Ok(storage)
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Owned { lines, length } => &bytemuck::cast_slice(lines)[..*length],
            Self::Mapped(map) => map,
        }
    }
}

/// Baked clips that any number of crowds can share. Cloning one is cheap.
///
/// ```
/// let bank = rootstep::Bank::builtin();
/// let walk = bank.clip(bank.find("walk")?)?;
/// assert!(walk.delta(0.0, walk.duration())?.translation[2] > 1.0);
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone)]
pub struct Bank(Arc<(Storage, Index)>);

impl Bank {
    /// A bank of `clips`, in that order. Their names must differ.
    pub fn new(clips: &[Clip]) -> Result<Self> {
        Self::from_bytes(&build::bytes(clips)?)
    }

    /// The clips that come with rootstep.
    pub fn builtin() -> Self {
        static BUILTIN: OnceLock<Bank> = OnceLock::new();
        BUILTIN.get_or_init(|| Self::bake_builtin(false)).clone()
    }

    /// The same clips, with the same checksum, and with a simple [`Figure`] to pose.
    pub fn builtin_with_figure() -> Self {
        static BUILTIN: OnceLock<Bank> = OnceLock::new();
        BUILTIN.get_or_init(|| Self::bake_builtin(true)).clone()
    }

    fn bake_builtin(with_figure: bool) -> Self {
        let baked = crate::clip::builtin(with_figure).and_then(|clips| Self::new(&clips));
        baked.expect("the built-in clips depend on no input, and are tested")
    }

    /// Copies and validates the bytes of a bank file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::open(Storage::filled(bytes.len(), |room| {
            room.copy_from_slice(bytes);
            Ok(())
        })?)
    }

    /// Reads and validates a bank file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (mut file, length) = open_file(path)?;
        let storage = Storage::filled(length, |room| file.read_exact(room).map_err(|cause| Error::io(path, &cause)))?;
        Self::open(storage).map_err(|error| error.at(path.display()))
    }

    /// Maps a bank file into memory and validates it. Its keys are used in place, and shared between processes.
    ///
    /// # Safety
    /// Nothing may write to the file or cut it short while the bank, or a clone of it, lives. Replacing the file by
    /// renaming another over it, as [`Bank::write`] does, is safe.
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let (file, _) = open_file(path)?;
        // SAFETY: the caller promises that the file stays as it is.
        let map = unsafe { Mmap::map(&file) }.map_err(|cause| Error::io(path, &cause))?;
        Self::open(Storage::Mapped(map)).map_err(|error| error.at(path.display()))
    }

    fn open(storage: Storage) -> Result<Self> {
        let index = Index::new(storage.bytes())?;
        Ok(Self(Arc::new((storage, index))))
    }

    /// Writes the bank file. If that fails, a file already at `path` is left whole.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::create(path.as_ref())?.finish_with(self.as_bytes())
    }

    /// The bytes of the bank file.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.0.bytes()
    }

    /// A checksum of its clips' names, motion and markers, not of sources or skeletons. Snapshots name their bank by it.
    pub fn checksum(&self) -> u64 {
        self.index().checksum
    }

    /// Every clip, in order. There is at least one.
    pub fn clips(&self) -> impl ExactSizeIterator<Item = ClipView<'_>> + Clone {
        (0..self.index().entries.len()).map(|index| self.view(ClipId(index as i32)))
    }

    /// The id of the clip of this name.
    pub fn find(&self, name: &str) -> Result<ClipId> {
        self.index().by_name.get(name).map(|&index| ClipId::from_index(index)).ok_or_else(|| {
            let names = self.clips().map(|clip| clip.name());
            let more = if names.len() > 32 { ", …" } else { "" };
            let help = match nearest(name, names.clone()) {
                Some(near) => format!("did you mean {near:?}?"),
                None => format!("the clips are: {}{more}", names.take(32).collect::<Vec<_>>().join(", ")),
            };
            Error::new(ErrorKind::UnknownClip, format!("no clip is named {name:?}")).with_help(help)
        })
    }

    /// A clip, to measure or query.
    pub fn clip(&self, id: ClipId) -> Result<ClipView<'_>> {
        let count = self.index().entries.len();
        if (id.index() as usize) < count {
            Ok(self.view(id))
        } else {
            Err(Error::new(ErrorKind::UnknownClip, format!("there is no clip {} in a bank of {count}", id.index())))
        }
    }

    /// The clip of an id that is known to be this bank's.
    pub(crate) fn view(&self, id: ClipId) -> ClipView<'_> {
        ClipView { bank: self, id }
    }

    fn index(&self) -> &Index {
        &self.0.1
    }

    /// The figures that its clips have.
    pub(crate) fn figures(&self) -> &[Arc<Figure>] {
        &self.index().figures.figures
    }

    /// The figure that every clip has, if they all have the same.
    pub(crate) fn sole_figure(&self) -> Option<&Figure> {
        self.figures().first().filter(|_| self.index().figures.is_uniform).map(Arc::as_ref)
    }

    pub(crate) fn joint_tables(&self) -> JointTables<'_> {
        let figures = &self.index().figures;
        let keys = bytemuck::cast_slice(&self.as_bytes()[figures.keys.clone()]);
        JointTables { tracks: &figures.tracks, rows: &figures.rows, keys }
    }

    pub(crate) fn tables(&self) -> Tables<'_> {
        let (bytes, index) = (self.as_bytes(), self.index());
        Tables {
            tracks: &index.tracks,
            short_tracks: index.short_tracks.as_ref(),
            cycles: &index.cycles,
            keys: bytemuck::cast_slice(&bytes[index.keys.clone()]),
            extras: bytemuck::cast_slice(&bytes[index.extras.clone()]),
            strides: &index.strides,
            marks: &index.marks,
            shifted: index.shifted,
        }
    }
}

/// Opens a file and gives its length.
pub(crate) fn open_file(path: &Path) -> Result<(File, usize)> {
    let file = File::open(path).map_err(|cause| Error::io(path, &cause))?;
    let metadata = file.metadata().map_err(|cause| Error::io(path, &cause))?;
    if !metadata.is_file() {
        return Err(Error::new(ErrorKind::Io, "this is not a file").at(path.display()));
    }
    Ok((file, usize::try_from(metadata.len()).unwrap_or(usize::MAX)))
}

impl fmt::Debug for Bank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bank({} clips, {:016x})", self.clips().len(), self.checksum())
    }
}
