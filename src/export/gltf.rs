//! Writing a GLB: models, skeletons and animations, with everything in the one file.

use std::collections::BTreeSet;
use std::io::{self, Write};

use bytemuck::{Pod, cast_slice};
use glam::{DMat4, Vec4};
use serde_json::{Value, json};

use super::Signature;
use super::materials::{extensions_of, renumber_textures};
use super::model::{Image, Model, Primitive};
use crate::skeleton::{Figure, Rigid};

const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
/// A channel whose numbers stray no further than this from its first key stands still.
const STILL: f32 = 2e-6;

/// One of the document's arrays. It is held as text, since a crowd's would take ten times the memory as values.
#[derive(Default)]
struct List {
    text: String,
    count: usize,
}

impl List {
    fn push(&mut self, item: &Value) -> usize {
        self.push_text(&item.to_string())
    }

    fn push_text(&mut self, item: &str) -> usize {
        self.text.extend([if self.count == 0 { "" } else { "," }, item]);
        self.count += 1;
        self.count - 1
    }
}

/// A file being put together.
#[derive(Default)]
pub(crate) struct Glb {
    nodes: List,
    meshes: List,
    skins: List,
    materials: List,
    textures: List,
    samplers: List,
    images: List,
    animations: List,
    accessors: List,
    views: List,
    extensions_used: BTreeSet<String>,
    extensions_required: BTreeSet<String>,
    /// The bytes of each view, padded to a multiple of four.
    chunks: Vec<Vec<u8>>,
    binary_length: usize,
}

/// A model in the file, which any number of skeletons can wear.
pub(crate) struct Skinned {
    /// The name and index of each mesh.
    pub meshes: Vec<(String, usize)>,
    /// An accessor. After the figure's own it has an identity, for a root bone.
    inverse_binds: usize,
}

/// What a channel drives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Property {
    Translation,
    Rotation,
    /// It is stepped, where the others are linear.
    Scale,
}

/// An animation being put together.
#[derive(Default)]
pub(crate) struct Animation {
    channels: List,
    samplers: List,
}

/// The times of some channels' keys, in the file.
pub(crate) struct Timeline {
    /// Which keys are written. Of those whose times are equal in single precision, only the last is.
    kept: Vec<usize>,
    /// Accessors of every time, and of the first and last alone.
    every: usize,
    ends: usize,
}

/// Whether every key is as good as `value`.
fn stays_at<const N: usize>(keys: &[[f32; N]], value: [f32; N]) -> bool {
    keys.iter().all(|key| key.iter().zip(value).all(|(part, wanted)| (part - wanted).abs() <= STILL))
}

impl Glb {
    pub(crate) fn add_node(&mut self, node: &Value) -> usize {
        self.nodes.push(node)
    }

    /// Adds a figure's joints at rest. They are numbered on from the node that it gives; it also gives the topmost.
    pub(crate) fn add_joints(&mut self, figure: &Figure) -> (usize, Vec<usize>) {
        let first = self.nodes.count;
        let mut children = vec![Vec::new(); figure.len()];
        let mut tops = Vec::new();
        for (joint, parent) in figure.parents().enumerate() {
            parent.map_or(&mut tops, |parent| &mut children[parent]).push(first + joint);
        }
        for ((name, rest), children) in figure.names.iter().zip(figure.rest()).zip(children) {
            let rotation = Vec4::from(rest.rotation).normalize().to_array();
            let mut node = json!({ "name": name, "translation": short(rest.position), "rotation": short(rotation) });
            if !children.is_empty() {
                node["children"] = children.into();
            }
            self.nodes.push(&node);
        }
        (first, tops)
    }

    /// Binds a model to the nodes of its figure's joints, which a root bone may follow.
    pub(crate) fn add_skin(&mut self, model: &Skinned, joints: &[usize]) -> usize {
        self.skins.push(&json!({ "joints": joints, "inverseBindMatrices": model.inverse_binds }))
    }

    /// Adds a figure's model. With `one_name`, its meshes are joined under that name.
    pub(crate) fn add_skinned(&mut self, model: &Model, one_name: Option<&str>) -> Skinned {
        let inverse = |joint: Rigid| {
            let Rigid { position, rotation } = joint.inverse();
            DMat4::from_rotation_translation(rotation, position).as_mat4().to_cols_array()
        };
        let matrices: Vec<_> = model.bind_pose.iter().copied().chain([Rigid::default()]).map(inverse).collect();
        let inverse_binds = self.add_accessor(&matrices, FLOAT, None, None);
        Skinned { meshes: self.add_meshes(model, one_name), inverse_binds }
    }

    /// Adds a model's meshes and materials, and gives the name and index of each mesh.
    pub(crate) fn add_meshes(&mut self, model: &Model, one_name: Option<&str>) -> Vec<(String, usize)> {
        let first_material = self.add_materials(model);
        let mut meshes: Vec<(&str, Vec<Value>)> = Vec::new();
        for mesh in &model.meshes {
            let primitives = mesh.primitives.iter().map(|primitive| self.add_primitive(primitive, first_material));
            match meshes.last_mut().filter(|_| one_name.is_some()) {
                Some((_, joined)) => joined.extend(primitives),
                None => meshes.push((one_name.unwrap_or(&mesh.name), primitives.collect())),
            }
        }
        let add = |(name, primitives): (&str, Vec<Value>)| {
            (name.to_owned(), self.meshes.push(&json!({ "name": name, "primitives": primitives })))
        };
        meshes.into_iter().map(add).collect()
    }

    fn add_materials(&mut self, model: &Model) -> usize {
        let first_image = self.images.count;
        let first_texture = self.textures.count;
        let first_material = self.materials.count;
        for Image { name, format, bytes } in &model.images {
            let mut image = json!({ "bufferView": self.add_view(bytes, None), "mimeType": format.media_type() });
            name.iter().for_each(|name| image["name"] = name.as_str().into());
            self.images.push(&image);
        }
        for texture in &model.textures {
            let mut json = json!({ "source": first_image + texture.image });
            if let Some(extension) = model.images[texture.image].format.gltf_extension() {
                json = json!({ "extensions": { extension: json } });
                self.extensions_used.insert(extension.into());
                self.extensions_required.insert(extension.into());
            }
            texture.sampler.iter().for_each(|sampler| json["sampler"] = self.samplers.push(sampler).into());
            self.textures.push(&json);
        }
        for mut material in model.materials.iter().cloned() {
            if let Some(object) = material.as_object_mut() {
                renumber_textures(object, &mut |texture| Some(first_texture + texture));
            }
            self.extensions_used.extend(extensions_of(&material));
            self.materials.push(&material);
        }
        first_material
    }

    fn add_primitive(&mut self, primitive: &Primitive, first_material: usize) -> Value {
        let [min, max] = primitive.extent();
        let positions = self.add_accessor(&primitive.positions, FLOAT, Some(ARRAY_BUFFER), Some([&min, &max]));
        let mut attributes = json!({ "POSITION": positions });
        let joints: Vec<_> = primitive.influences.iter().map(|influences| influences.joints).collect();
        let weights: Vec<_> = primitive.influences.iter().map(|influences| influences.weights).collect();
        self.add_attribute(&mut attributes, "NORMAL", &primitive.normals, FLOAT);
        self.add_attribute(&mut attributes, "TANGENT", &primitive.tangents, FLOAT);
        self.add_attribute(&mut attributes, "COLOR_0", &primitive.colours, FLOAT);
        self.add_attribute(&mut attributes, "JOINTS_0", &joints, UNSIGNED_SHORT);
        self.add_attribute(&mut attributes, "WEIGHTS_0", &weights, FLOAT);
        for (number, set) in primitive.uv_sets.iter().enumerate() {
            self.add_attribute(&mut attributes, &format!("TEXCOORD_{number}"), set, FLOAT);
        }
        let corners: &[[u32; 1]] = cast_slice(&primitive.triangles);
        let indices = self.add_accessor(corners, UNSIGNED_INT, Some(ELEMENT_ARRAY_BUFFER), None);
        let mut json = json!({ "attributes": attributes, "indices": indices });
        primitive.material.iter().for_each(|material| json["material"] = (first_material + material).into());
        json
    }

    fn add_attribute<T: Pod, const N: usize>(&mut self, all: &mut Value, name: &str, items: &[[T; N]], component: u32) {
        if !items.is_empty() {
            all[name] = self.add_accessor(items, component, Some(ARRAY_BUFFER), None).into();
        }
    }

    /// Takes at least one time, in order.
    pub(crate) fn add_timeline(&mut self, seconds: &[f64]) -> Timeline {
        let is_last = |&key: &usize| seconds.get(key + 1).is_none_or(|&next| next as f32 > seconds[key] as f32);
        let kept: Vec<usize> = (0..seconds.len()).filter(is_last).collect();
        let times: Vec<[f32; 1]> = kept.iter().map(|&key| [seconds[key] as f32]).collect();
        let ends = [times[0], times[times.len() - 1]];
        let mut add = |times: &[[f32; 1]]| self.add_accessor(times, FLOAT, None, Some([&ends[0], &ends[1]]));
        let every = add(&times);
        Timeline { every, ends: if kept.len() > 2 { add(&ends) } else { every }, kept }
    }

    /// Takes a key for each time. A channel that stands still is written as its two ends.
    pub(crate) fn add_channel<const N: usize>(
        &mut self,
        animation: &mut Animation,
        (node, property): (usize, Property),
        timeline: &Timeline,
        keys: &[[f32; N]],
    ) {
        let mut keys: Vec<[f32; N]> = timeline.kept.iter().map(|&key| keys[key]).collect();
        if property == Property::Rotation {
            take_shorter_way(keys.as_flattened_mut().as_chunks_mut().0);
        }
        let is_still = property != Property::Scale && stays_at(&keys, keys[0]);
        keys.truncate(if is_still { 2 } else { usize::MAX });
        let input = if is_still { timeline.ends } else { timeline.every };
        let mut sampler = json!({ "input": input, "output": self.add_accessor(&keys, FLOAT, None, None) });
        let path = match property {
            Property::Translation => "translation",
            Property::Rotation => "rotation",
            Property::Scale => {
                sampler["interpolation"] = "STEP".into();
                "scale"
            }
        };
        let sampler = animation.samplers.push(&sampler);
        animation.channels.push(&json!({ "sampler": sampler, "target": { "node": node, "path": path } }));
    }

    /// As [`Glb::add_channel`], but adds nothing if the keys stay at the value that the node has anyway.
    pub(crate) fn add_channel_unless_at<const N: usize>(
        &mut self,
        rest: [f32; N],
        animation: &mut Animation,
        target: (usize, Property),
        timeline: &Timeline,
        keys: &[[f32; N]],
    ) {
        if !stays_at(keys, rest) {
            self.add_channel(animation, target, timeline, keys);
        }
    }

    /// glTF allows no animation without channels, so one such is dropped.
    pub(crate) fn add_animation(&mut self, name: &str, Animation { channels, samplers }: Animation, extras: &Value) {
        if channels.count > 0 {
            let name = Value::from(name);
            let lists = format!(r#""channels":[{}],"samplers":[{}]"#, channels.text, samplers.text);
            self.animations.push_text(&format!(r#"{{"name":{name},"extras":{extras},{lists}}}"#));
        }
    }

    fn add_accessor<T: Pod, const N: usize>(
        &mut self,
        items: &[[T; N]],
        component: u32,
        target: Option<u32>,
        bounds: Option<[&[f32]; 2]>,
    ) -> usize {
        let kind = match N {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            width => format!("VEC{width}"),
        };
        let view = self.add_view(cast_slice(items), target);
        let mut accessor =
            json!({ "bufferView": view, "componentType": component, "count": items.len(), "type": kind });
        if let Some([min, max]) = bounds {
            accessor["min"] = min.into();
            accessor["max"] = max.into();
        }
        self.accessors.push(&accessor)
    }

    fn add_view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({ "buffer": 0, "byteOffset": self.binary_length, "byteLength": bytes.len() });
        target.iter().for_each(|&target| view["target"] = target.into());
        let chunk = [bytes, &[0; 3][..padding(bytes.len())]].concat();
        self.binary_length += chunk.len();
        self.chunks.push(chunk);
        self.views.push(&view)
    }

    /// Writes the file, with a scene that holds the node `root`.
    pub(crate) fn write(&self, signature: Signature, root: usize, out: &mut impl Write) -> io::Result<()> {
        let mut opening = signature.gltf_opening();
        opening += &format!(r#","scene":0,"scenes":[{{"nodes":[{root}]}}]"#);
        opening += &format!(r#","buffers":[{{"byteLength":{}}}]"#, self.binary_length);
        for (key, names) in
            [("extensionsUsed", &self.extensions_used), ("extensionsRequired", &self.extensions_required)]
        {
            opening.extend((!names.is_empty()).then(|| format!(r#","{key}":{}"#, json!(names))));
        }
        let lists = [
            ("nodes", &self.nodes),
            ("meshes", &self.meshes),
            ("skins", &self.skins),
            ("materials", &self.materials),
            ("textures", &self.textures),
            ("samplers", &self.samplers),
            ("images", &self.images),
            ("animations", &self.animations),
            ("accessors", &self.accessors),
            ("bufferViews", &self.views),
        ];
        let mut json = vec![opening.as_str()];
        for (key, list) in lists.into_iter().filter(|(_, list)| list.count > 0) {
            json.extend([",\"", key, "\":[", &list.text, "]"]);
        }
        json.push("}");
        let length = |json: &[&str]| json.iter().map(|part| part.len()).sum::<usize>();
        json.push(&"   "[..padding(length(&json))]);

        let word = |number: usize| {
            u32::try_from(number).map(u32::to_le_bytes).map_err(|_| io::Error::other("a GLB cannot hold over 4 GiB"))
        };
        // The file has 12 bytes of header, and each of its two chunks has 8.
        let total = 28 + length(&json) + self.binary_length;
        out.write_all([*b"glTF", word(2)?, word(total)?, word(length(&json))?, *b"JSON"].as_flattened())?;
        json.iter().try_for_each(|part| out.write_all(part.as_bytes()))?;
        out.write_all([word(self.binary_length)?, *b"BIN\0"].as_flattened())?;
        self.chunks.iter().try_for_each(|chunk| out.write_all(chunk))
    }
}

fn padding(length: usize) -> usize {
    length.next_multiple_of(4) - length
}

/// Numbers that print with only the digits that single precision needs.
fn short<const N: usize>(numbers: [f32; N]) -> Vec<f64> {
    numbers.iter().map(|number| number.to_string().parse().unwrap_or_default()).collect()
}

/// Normalises each quaternion, and puts it on the side of the one before, for readers that mix them without looking.
fn take_shorter_way(rotations: &mut [[f32; 4]]) {
    let mut before = Vec4::ZERO;
    for rotation in rotations {
        let unit = Vec4::from(*rotation).normalize_or(Vec4::W);
        before = if unit.dot(before) < 0.0 { -unit } else { unit };
        *rotation = before.into();
    }
}
