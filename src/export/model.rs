//! Meshes and materials, in the one form that every writer takes.

use glam::Vec3;
use serde_json::{Value, json};

use crate::skeleton::Rigid;

/// What a figure looks like, or the scenery. It is in metres, with Y up.
#[derive(Default)]
pub(crate) struct Model {
    /// Each joint in the pose that the vertices are given in. Scenery has none.
    pub(super) bind_pose: Vec<Rigid>,
    pub(super) meshes: Vec<Mesh>,
    /// As glTF has them, with indices into `textures`.
    pub(super) materials: Vec<Value>,
    pub(super) textures: Vec<Texture>,
    pub(super) images: Vec<Image>,
}

pub(super) struct Mesh {
    pub name: String,
    pub primitives: Vec<Primitive>,
}

/// Triangles of one material; there is at least one. Every list of attributes is empty or has an item for each vertex.
#[derive(Default)]
pub(super) struct Primitive {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub tangents: Vec<[f32; 4]>,
    pub uv_sets: Vec<Vec<[f32; 2]>>,
    /// Linear RGBA.
    pub colours: Vec<[f32; 4]>,
    pub influences: Vec<Influences>,
    /// Anticlockwise, seen from outside.
    pub triangles: Vec<[u32; 3]>,
    pub material: Option<usize>,
}

/// The joints that move a vertex, heaviest first. Their weights add up to 1.
#[derive(Clone, Copy, Default)]
pub(super) struct Influences {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

pub(super) struct Texture {
    pub image: usize,
    /// As glTF has it.
    pub sampler: Option<Value>,
}

pub(super) struct Image {
    pub name: Option<String>,
    pub format: ImageFormat,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ImageFormat {
    Png,
    Jpeg,
    Webp,
    Ktx2,
}

impl Model {
    /// Adds a material of one linear colour, and gives its index.
    pub(super) fn add_matte(&mut self, name: &str, [red, green, blue]: [f64; 3]) -> usize {
        let surface = json!({ "baseColorFactor": [red, green, blue, 1], "metallicFactor": 0, "roughnessFactor": 0.7 });
        self.materials.push(json!({ "name": name, "pbrMetallicRoughness": surface }));
        self.materials.len() - 1
    }

    /// The size of its vertices, triangles and images.
    pub(crate) fn bytes(&self) -> usize {
        let primitives = self.meshes.iter().flat_map(|mesh| &mesh.primitives);
        primitives.map(Primitive::bytes).chain(self.images.iter().map(|image| image.bytes.len())).sum()
    }
}

impl Primitive {
    /// The lowest corner of the box round it, and the highest.
    pub(super) fn extent(&self) -> [[f32; 3]; 2] {
        let points = self.positions.iter().copied().map(Vec3::from);
        [points.clone().fold(Vec3::MAX, Vec3::min).into(), points.fold(Vec3::MIN, Vec3::max).into()]
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.positions)
            + size_of_val(&*self.normals)
            + size_of_val(&*self.tangents)
            + self.uv_sets.iter().map(|set| size_of_val(&**set)).sum::<usize>()
            + size_of_val(&*self.colours)
            + size_of_val(&*self.influences)
            + size_of_val(&*self.triangles)
    }
}

impl Influences {
    pub(super) fn rigid(joint: usize) -> Self {
        Self { joints: [joint as u16, 0, 0, 0], weights: [1.0, 0.0, 0.0, 0.0] }
    }

    /// The four heaviest of some joints, which may repeat. There must be one, and every weight must be positive.
    pub(super) fn heaviest(given: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut sums: Vec<(usize, f64)> = Vec::new();
        for (joint, weight) in given {
            match sums.iter_mut().find(|(other, _)| *other == joint) {
                Some((_, sum)) => *sum += weight,
                None => sums.push((joint, weight)),
            }
        }
        sums.sort_by(|a, b| b.1.total_cmp(&a.1));
        sums.truncate(4);
        let total: f64 = sums.iter().map(|(_, weight)| weight).sum();
        let mut influences = Self::default();
        for (place, (joint, weight)) in sums.into_iter().enumerate() {
            influences.joints[place] = joint as u16;
            influences.weights[place] = (weight / total) as f32;
        }
        influences
    }
}

impl ImageFormat {
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x89, b'P', b'N', b'G', ..] => Some(Self::Png),
            [0xff, 0xd8, 0xff, ..] => Some(Self::Jpeg),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(Self::Webp),
            [0xab, b'K', b'T', b'X', b' ', b'2', ..] => Some(Self::Ktx2),
            _ => None,
        }
    }

    pub(super) fn media_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Webp => "image/webp",
            Self::Ktx2 => "image/ktx2",
        }
    }

    /// The extension that glTF needs for it.
    pub(super) fn gltf_extension(self) -> Option<&'static str> {
        match self {
            Self::Png | Self::Jpeg => None,
            Self::Webp => Some("EXT_texture_webp"),
            Self::Ktx2 => Some("KHR_texture_basisu"),
        }
    }
}
