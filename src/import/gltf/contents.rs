//! A glTF file opened again for what a bank does not hold: its meshes, materials and images.

use std::path::{Path, PathBuf};

use glam::DAffine3;
use gltf::json::accessor::Type;
use serde_json::Value;

use super::accessor::Store;
use super::document::{damaged, lenient};
use super::{Access, Gltf, glb_parts, uri};
use crate::clip::Up;
use crate::error::Result;
use crate::import::pose::Placed;
use crate::import::skeleton::Kind;
use crate::import::{extract, folder_of, text};
use crate::skeleton::Rigid;

pub(crate) struct GltfContents {
    /// The whole document, without its `extras`.
    pub json: Value,
    gltf: Gltf,
    images: Access,
}

/// A node in the file's default pose.
pub(crate) struct RestNode {
    pub name: String,
    pub parent: Option<usize>,
    pub is_bone: bool,
    /// Whether it is in the default scene.
    pub is_shown: bool,
    /// From its own frame into the file's world, in metres.
    pub matrix: DAffine3,
    /// The same without any scale, as a figure has it.
    pub rigid: Rigid,
}

impl GltfContents {
    /// Gives none for a file of another format.
    ///
    /// A buffer outside the file's folder is read only with `outside`, or if importing has `opened` it already.
    pub(crate) fn open(path: &Path, outside: bool, opened: &[PathBuf]) -> Result<Option<Self>> {
        let access = |outside: bool| Access::Folder { folder: folder_of(path), outside };
        let bytes = text::read_bytes(path)?;
        let (text, store) = if bytes.starts_with(b"glTF") {
            glb_parts(bytes, access(outside))?
        } else {
            let length = bytes.len();
            let Some(text) = text::decode(bytes).ok().filter(|text| text.trim_start().starts_with('{')) else {
                return Ok(None);
            };
            (text, Store::new(access(outside), None, length))
        };
        let mut gltf = Gltf::new(&text, store)?;
        let is_allowed = |uri: &str| {
            uri.starts_with("data:")
                || access(false).resolve(uri).is_ok()
                || access(true).resolve(uri).is_ok_and(|buffer| opened.contains(&buffer))
        };
        if gltf.document.buffers.iter().filter_map(|buffer| buffer.uri.as_deref()).all(is_allowed) {
            gltf.store.access = access(true);
        }
        let json = serde_json::from_str(&text).and_then(lenient).map_err(|cause| damaged(cause.to_string()))?;
        Ok(Some(Self { json, gltf, images: access(outside) }))
    }

    pub(crate) fn nodes(&self, metres_per_unit: f64) -> Vec<RestNode> {
        let skeleton = &self.gltf.skeleton;
        let world = Placed::ORIGIN.child(&extract::basis(metres_per_unit, Up::default()));
        let mut placed = vec![world; skeleton.joints.len()];
        for &node in &skeleton.order {
            let joint = &skeleton.joints[node];
            placed[node] = joint.parent.map_or(world, |parent| placed[parent]).child(&joint.rest);
        }
        let shown = self.gltf.document.default_scene(skeleton);
        let nodes = skeleton.joints.iter().enumerate().map(|(node, joint)| RestNode {
            name: joint.name.clone(),
            parent: joint.parent,
            is_bone: joint.kind == Kind::Bone,
            is_shown: shown.as_ref().is_none_or(|shown| shown[node]),
            matrix: placed[node].matrix,
            rigid: placed[node].rigid(),
        });
        nodes.collect()
    }

    /// The node with this name, path or index.
    pub(crate) fn find(&self, label: &str) -> Option<usize> {
        self.gltf.skeleton.find(label).ok()
    }

    /// Each skin's nodes, with their inverse bind matrices.
    pub(crate) fn skins(&mut self) -> Result<Vec<Vec<(usize, DAffine3)>>> {
        self.gltf.skins()
    }

    pub(crate) fn floats(&mut self, accessor: usize, wanted: Type) -> Result<Vec<f32>> {
        self.gltf.store.floats(&self.gltf.document, accessor, wanted)
    }

    /// The bytes of an image's file.
    pub(crate) fn image(&mut self, index: usize) -> Result<Vec<u8>> {
        let image = &self.json["images"][index];
        match (image["bufferView"].as_u64(), image["uri"].as_str()) {
            (Some(view), _) => Ok(self.gltf.store.view(&self.gltf.document, view as usize)?.0.get().to_vec()),
            (_, Some(uri)) => uri::embedded(uri).unwrap_or_else(|| text::read_bytes(&self.images.resolve(uri)?)),
            _ => Err(damaged("it has neither an address nor data")),
        }
    }
}
