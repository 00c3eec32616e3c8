//! The parts of a glTF's JSON that animation needs. Meshes, materials and images are never looked at.

use glam::{DMat3, DMat4, DQuat, DVec3};
use gltf::json::animation::Sampler;
use gltf::json::buffer::View;
use gltf::json::{Accessor, Buffer};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::error::{Error, ErrorKind, Result};
use crate::import::pose::{Transform, unit_quaternion};
use crate::import::skeleton::{Joint, Kind, MAX_JOINTS, Skeleton, too_many_joints};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    pub accessors: Vec<Accessor>,
    pub animations: Vec<Animation>,
    pub buffers: Vec<Buffer>,
    pub buffer_views: Vec<View>,
    pub extensions_required: Vec<String>,
    nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    scene: Option<usize>,
    scenes: Vec<SceneRoots>,
}

/// The `gltf` crate's own type changes with its features, which any other crate in the build may turn on.
///
/// JavaScript writes a NaN as `null`, so each number is optional.
#[derive(Deserialize)]
struct Node {
    name: Option<String>,
    children: Option<Vec<usize>>,
    camera: Option<IgnoredAny>,
    extensions: Option<NodeExtensions>,
    matrix: Option<[Option<f32>; 16]>,
    translation: Option<[Option<f32>; 3]>,
    rotation: Option<[Option<f32>; 4]>,
    scale: Option<[Option<f32>; 3]>,
}

#[derive(Deserialize)]
struct NodeExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    light: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Skin {
    #[serde(default)]
    pub joints: Vec<usize>,
    #[serde(default, rename = "inverseBindMatrices")]
    pub inverse_binds: Value,
}

#[derive(Deserialize)]
struct SceneRoots {
    nodes: Option<Vec<usize>>,
}

/// The `gltf` crate's own type refuses a channel with no node, which is how KHR_animation_pointer writes them.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<Sampler>,
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub sampler: usize,
    target: Target,
}

#[derive(Deserialize)]
struct Target {
    node: Option<usize>,
    path: String,
    #[serde(default)]
    extensions: Value,
}

/// What a channel drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Property {
    Translation,
    Rotation,
    Scale,
}

impl Channel {
    /// The node and property, unless it drives something else, such as morph weights or a material.
    pub(super) fn target(&self) -> Option<(usize, Property)> {
        let (node, path) = match self.target.extensions["KHR_animation_pointer"]["pointer"].as_str() {
            Some(pointer) => {
                let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
                (node.parse().ok()?, path)
            }
            None => (self.target.node?, self.target.path.as_str()),
        };
        match path {
            "translation" => Some((node, Property::Translation)),
            "rotation" => Some((node, Property::Rotation)),
            "scale" => Some((node, Property::Scale)),
            _ => None,
        }
    }
}

/// Entry `index` of one of the document's lists.
pub(super) fn entry<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| damaged(format!("there is no {what} {index}: the file has {}", list.len())))
}

pub(super) fn damaged(message: impl Into<String>) -> Error {
    Error::data(message).with_help("the file is damaged; export it again")
}

/// What is checked before the rest is held in memory.
#[derive(Deserialize)]
struct Outline {
    asset: Option<Asset>,
    nodes: Option<Vec<IgnoredAny>>,
}

#[derive(Deserialize)]
struct Asset {
    #[serde(default)]
    version: Value,
}

impl Document {
    pub(super) fn parse(json: &str) -> Result<Self> {
        let malformed = |cause: serde_json::Error| match cause.is_eof() {
            true => Error::data(format!("the JSON stops early: {cause}")).with_help("it is cut short; export it again"),
            false => Error::data(format!("this is not glTF 2: {cause}")).with_help("export it as glTF 2.0"),
        };
        let outline: Outline = serde_json::from_str(json).map_err(malformed)?;
        let version = outline.asset.as_ref().and_then(|asset| asset.version.as_str());
        if let Some(version) = version.filter(|version| !version.starts_with('2')) {
            return Err(unsupported_version(version));
        }
        if outline.nodes.is_some_and(|nodes| nodes.len() > MAX_JOINTS) {
            return Err(too_many_joints());
        }
        serde_json::from_str(json).or_else(|cause| {
            let respelled = serde_json::from_str(json).and_then(lenient);
            // Only the first error has a line, but it may be about something that is allowed.
            respelled
                .map_err(|last| malformed(if cause.to_string().starts_with(&last.to_string()) { cause } else { last }))
        })
    }

    pub(super) fn skeleton(&self) -> Result<Skeleton> {
        let joint = |node: &Node| {
            let rest = rest(node).unwrap_or(Transform::IDENTITY);
            let is_light = node.extensions.as_ref().is_some_and(|more| more.light.is_some());
            let kind = if node.camera.is_some() || is_light { Kind::Helper } else { Kind::Object };
            Joint { name: node.name.clone().unwrap_or_default(), parent: None, kind, rest }
        };
        let mut joints: Vec<Joint> = self.nodes.iter().map(joint).collect();
        for (parent, node) in self.nodes.iter().enumerate() {
            for &child in node.children.iter().flatten() {
                entry(&self.nodes, child, "node")?;
                if let Some(other) = joints[child].parent.replace(parent).filter(|&other| other != parent) {
                    return Err(damaged(format!("node {child} is a child of both node {other} and node {parent}")));
                }
            }
        }
        for &bone in self.skins.iter().flat_map(|skin| &skin.joints) {
            entry(&self.nodes, bone, "node")?;
            joints[bone].kind = Kind::Bone;
        }
        Skeleton::new(joints)
    }

    /// For each node, an error if its own transform cannot be used.
    pub(super) fn rest_damage(&self) -> Vec<Option<Error>> {
        let fault = || damaged("its transform has a zero quaternion, or a number that is not finite");
        self.nodes.iter().map(|node| rest(node).is_none().then(fault)).collect()
    }

    /// For each node, whether it is in the default scene. None if the file names no such scene.
    pub(super) fn default_scene(&self, skeleton: &Skeleton) -> Option<Vec<bool>> {
        let mut shown = vec![false; self.nodes.len()];
        for &top in self.scenes.get(self.scene?)?.nodes.as_ref()? {
            *shown.get_mut(top)? = true;
        }
        for &node in &skeleton.order {
            shown[node] |= skeleton.joints[node].parent.is_some_and(|parent| shown[parent]);
        }
        Some(shown)
    }
}

/// Reads what the format allows and the `gltf` crate does not: integers written `12.0` or `1e2`, and `extras` of any type.
pub(super) fn lenient<T: DeserializeOwned>(mut root: Value) -> serde_json::Result<T> {
    let mut pending = vec![&mut root];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => {
                members.remove("extras");
                pending.extend(members.values_mut());
            }
            _ => {
                if let Some(whole) = value.as_f64().filter(|x| x.fract() == 0.0 && (0.0..1e15).contains(x)) {
                    *value = Value::from(whole as u64);
                }
            }
        }
    }
    serde_json::from_value(root)
}

pub(super) fn unsupported_version(version: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this is glTF {version}")).with_help("export it as glTF 2.0")
}

fn rest(node: &Node) -> Option<Transform> {
    let number = |part: Option<f32>| part.map_or(f64::NAN, f64::from);
    let vector = |parts: [Option<f32>; 3]| DVec3::from_array(parts.map(number));
    let rest = match node.matrix {
        Some(matrix) => {
            let matrix = DMat4::from_cols_array(&matrix.map(number));
            Transform::from_matrix(DMat3::from_mat4(matrix), matrix.w_axis.truncate())
        }
        None => Transform {
            translation: node.translation.map_or(DVec3::ZERO, vector),
            rotation: unit_quaternion(
                node.rotation.map_or(DQuat::IDENTITY, |parts| DQuat::from_array(parts.map(number))),
            )?,
            scale: node.scale.map_or(DVec3::ONE, vector),
        },
    };
    rest.is_finite().then_some(rest)
}
