//! Reading accessors as floats, with every offset and count checked. Buffers are loaded only when needed.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

use gltf::json::Accessor;
use gltf::json::accessor::sparse::Sparse;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::{Checked, USize64};

use super::document::{Document, damaged, entry, lenient};
use super::meshopt::Compressed;
use super::uri::{self, Access};
use crate::clip::MAX_KEYS;
use crate::error::{Error, ErrorKind, Result};
use crate::import::sample::too_many_keys;
use crate::import::text::read_bytes;

/// Accessors can overlap, be sparse or be compressed, so a few bytes can describe any amount of data. A file may
/// expand to this many values, and to this many more for each byte that was read.
const BASE_VALUES: usize = 1 << 24;
const VALUES_PER_BYTE: usize = 16;

/// A stretch of a buffer, which it keeps alive.
#[derive(Clone)]
pub(super) struct Bytes {
    all: Rc<Vec<u8>>,
    range: Range<usize>,
}

impl Bytes {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), all: Rc::new(bytes) }
    }

    pub(super) fn get(&self) -> &[u8] {
        &self.all[self.range.clone()]
    }

    pub(super) fn part(&self, offset: usize, length: usize) -> Result<Self> {
        if offset.saturating_add(length) > self.range.len() {
            let message = format!("it needs {length} bytes from byte {offset}, but there are {}", self.range.len());
            return Err(Error::data(message).with_help("the file or its .bin may be cut short; export it again"));
        }
        let start = self.range.start + offset;
        Ok(Self { all: Rc::clone(&self.all), range: start..start + length })
    }
}

/// The file's binary data, so far as it has been needed.
pub(super) struct Store {
    pub access: Access,
    /// A GLB's own chunk.
    embedded: Option<Bytes>,
    buffers: HashMap<usize, Bytes>,
    files: HashMap<PathBuf, Bytes>,
    decompressed: HashMap<usize, Bytes>,
    values_left: usize,
}

fn size(number: USize64) -> usize {
    usize::try_from(number.0).unwrap_or(usize::MAX)
}

impl Store {
    pub(super) fn new(access: Access, embedded: Option<Bytes>, file_bytes: usize) -> Self {
        let values_left = file_bytes.saturating_mul(VALUES_PER_BYTE).saturating_add(BASE_VALUES);
        Self {
            access,
            embedded,
            buffers: HashMap::new(),
            files: HashMap::new(),
            decompressed: HashMap::new(),
            values_left,
        }
    }

    /// The components of an accessor that must have this type, one element after another.
    pub(super) fn floats(&mut self, document: &Document, index: usize, wanted: Type) -> Result<Vec<f32>> {
        let accessor = entry(&document.accessors, index, "accessor")?;
        self.read(document, accessor, wanted).map_err(|error| error.at(format_args!("accessor {index}")))
    }

    fn read(&mut self, document: &Document, accessor: &Accessor, wanted: Type) -> Result<Vec<f32>> {
        let (Checked::Valid(component), true) = (accessor.component_type, accessor.type_ == Checked::Valid(wanted))
        else {
            return Err(damaged(format!("it should hold {} numbers for each key", wanted.multiplicity())));
        };
        let layout = Layout { component: component.0, width: wanted.multiplicity(), normalized: accessor.normalized };
        let count = size(accessor.count);
        // A cubic sampler has three elements for each key.
        if count > if wanted == Type::Scalar { MAX_KEYS } else { 3 * MAX_KEYS } {
            return Err(too_many_keys());
        }
        let view = accessor.buffer_view.map(|view| self.view(document, view.value())).transpose()?;
        self.spend(count * layout.width)?;
        let mut values = match view {
            Some((bytes, stride)) => layout.read(&bytes, accessor.byte_offset.map_or(0, size), stride, count)?,
            None => vec![0.0; count * layout.width],
        };
        if let Some(sparse) = &accessor.sparse {
            self.substitute(document, sparse, layout, &mut values).map_err(|error| error.at("its sparse part"))?;
        }
        Ok(values)
    }

    fn substitute(&mut self, document: &Document, sparse: &Sparse, layout: Layout, values: &mut [f32]) -> Result<()> {
        let (count, elements) = (size(sparse.count), values.len() / layout.width);
        let Checked::Valid(component) = sparse.indices.component_type else {
            return Err(damaged("its indices are of no known type"));
        };
        if count > elements {
            return Err(damaged(format!("it replaces {count} of {elements} elements")));
        }
        // Any index that is in range is exact as a float.
        let indices = self.view(document, sparse.indices.buffer_view.value())?.0;
        let index_layout = Layout { component: component.0, width: 1, normalized: false };
        let indices = index_layout.read(&indices, size(sparse.indices.byte_offset), None, count)?;
        let changes = self.view(document, sparse.values.buffer_view.value())?.0;
        let changes = layout.read(&changes, size(sparse.values.byte_offset), None, count)?;
        for (&index, change) in indices.iter().zip(changes.chunks_exact(layout.width)) {
            let element = values.chunks_exact_mut(layout.width).nth(index as usize).filter(|_| index >= 0.0);
            element
                .ok_or_else(|| damaged(format!("it replaces element {index} of {elements}")))?
                .copy_from_slice(change);
        }
        Ok(())
    }

    fn spend(&mut self, values: usize) -> Result<()> {
        self.values_left = self.values_left.checked_sub(values).ok_or_else(|| {
            Error::limit("the keys expand out of all proportion to the file's size")
                .with_help("import one animation at a time, or export it again")
        })?;
        Ok(())
    }

    /// A buffer view's bytes, and its stride if it has one.
    pub(super) fn view(&mut self, document: &Document, index: usize) -> Result<(Bytes, Option<usize>)> {
        let view = entry(&document.buffer_views, index, "buffer view")?;
        let mut extensions = view.extensions.iter().flat_map(|extensions| &extensions.others);
        let is_meshopt = |name: &str| matches!(name, "EXT_meshopt_compression" | "KHR_meshopt_compression");
        let bytes = match extensions.find(|(name, _)| is_meshopt(name) || document.extensions_required.contains(name)) {
            Some((name, settings)) if is_meshopt(name) => lenient(settings.clone())
                .map_err(|cause| damaged(format!("{name}: {cause}")))
                .and_then(|compressed| self.decompress(document, index, &compressed)),
            Some((name, _)) => Err(Error::new(ErrorKind::Unsupported, format!("its keys need the extension {name}"))
                .with_help("export it without that extension")),
            None => self
                .buffer(document, view.buffer.value())
                .and_then(|buffer| buffer.part(view.byte_offset.map_or(0, size), size(view.byte_length))),
        };
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0);
        Ok((bytes.map_err(|error| error.at(format_args!("buffer view {index}")))?, stride))
    }

    fn decompress(&mut self, document: &Document, view: usize, compressed: &Compressed) -> Result<Bytes> {
        if !self.decompressed.contains_key(&view) {
            let source =
                self.buffer(document, compressed.buffer)?.part(compressed.byte_offset, compressed.byte_length)?;
            self.spend(compressed.count.saturating_mul(compressed.byte_stride) / size_of::<f32>())?;
            self.decompressed.insert(view, Bytes::new(compressed.decode(source.get())?));
        }
        Ok(self.decompressed[&view].clone())
    }

    fn buffer(&mut self, document: &Document, index: usize) -> Result<Bytes> {
        let Some(uri) = &entry(&document.buffers, index, "buffer")?.uri else {
            let embedded = self.embedded.clone().filter(|_| index == 0);
            return embedded.ok_or_else(|| damaged(format!("buffer {index} has neither an address nor data")));
        };
        if !self.buffers.contains_key(&index) {
            let bytes = self.load(uri).map_err(|error| error.at(format_args!("buffer {index}")))?;
            self.buffers.insert(index, bytes);
        }
        Ok(self.buffers[&index].clone())
    }

    /// A file is read once, however many buffers name it.
    fn load(&mut self, uri: &str) -> Result<Bytes> {
        if let Some(data) = uri::embedded(uri) {
            return data.map(Bytes::new);
        }
        let path = self.access.resolve(uri)?;
        if !self.files.contains_key(&path) {
            let bytes = read_bytes(&path)?;
            self.values_left = self.values_left.saturating_add(bytes.len().saturating_mul(VALUES_PER_BYTE));
            self.files.insert(path.clone(), Bytes::new(bytes));
        }
        Ok(self.files[&path].clone())
    }
}

/// How one element is stored.
#[derive(Clone, Copy)]
struct Layout {
    component: ComponentType,
    width: usize,
    normalized: bool,
}

impl Layout {
    fn read(self, bytes: &Bytes, offset: usize, stride: Option<usize>, count: usize) -> Result<Vec<f32>> {
        let element = self.width * self.component.size();
        let stride = stride.unwrap_or(element);
        if stride < element {
            return Err(damaged(format!("its elements are {element} bytes long, but {stride} apart")));
        }
        let length = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(element));
        let bytes = bytes.part(offset, length)?;
        let components =
            bytes.get().chunks(stride).flat_map(|bytes| bytes[..element].chunks_exact(self.component.size()));
        Ok(components.map(|bytes| self.component(bytes)).collect())
    }

    fn component(self, b: &[u8]) -> f32 {
        let (value, one) = match self.component {
            ComponentType::F32 => return f32::from_le_bytes([b[0], b[1], b[2], b[3]]),
            ComponentType::I8 => (f32::from(b[0] as i8), 127.0),
            ComponentType::U8 => (f32::from(b[0]), 255.0),
            ComponentType::I16 => (f32::from(i16::from_le_bytes([b[0], b[1]])), 32767.0),
            ComponentType::U16 => (f32::from(u16::from_le_bytes([b[0], b[1]])), 65535.0),
            ComponentType::U32 => (u32::from_le_bytes([b[0], b[1], b[2], b[3]]) as f32, u32::MAX as f32),
        };
        if self.normalized { (value / one).max(-1.0) } else { value }
    }
}
