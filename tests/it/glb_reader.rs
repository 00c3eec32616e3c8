//! Posing and skinning a GLB by the glTF specification, with nothing of rootstep's.

use std::collections::HashMap;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};
use serde_json::Value;

use crate::run_folder::Folder;

pub(crate) struct Glb {
    pub json: Value,
    binary: Vec<u8>,
}

fn index(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Glb {
    pub(crate) fn open(folder: &Folder, name: &str) -> Self {
        let bytes = std::fs::read(folder.path(name)).unwrap();
        let glb = gltf::Glb::from_slice(&bytes).unwrap();
        Self { json: serde_json::from_slice(&glb.json).unwrap(), binary: glb.bin.unwrap().into_owned() }
    }

    pub(crate) fn view(&self, view: &Value) -> &[u8] {
        let view = &self.json["bufferViews"][index(view)];
        &self.binary[index(&view["byteOffset"])..][..index(&view["byteLength"])]
    }

    /// The items of an accessor that fills its view.
    pub(crate) fn values(&self, accessor: &Value) -> Vec<Vec<f64>> {
        let accessor = &self.json["accessors"][index(accessor)];
        let bytes = self.view(&accessor["bufferView"]);
        let numbers: Vec<f64> = match index(&accessor["componentType"]) {
            5123 => bytes.as_chunks().0.iter().map(|&word| u16::from_le_bytes(word).into()).collect(),
            5125 => bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word).into()).collect(),
            _ => bytes.as_chunks().0.iter().map(|&word| f32::from_le_bytes(word).into()).collect(),
        };
        numbers.chunks(numbers.len() / index(&accessor["count"])).map(<[f64]>::to_vec).collect()
    }

    pub(crate) fn node(&self, name: &str) -> usize {
        items(&self.json["nodes"]).iter().position(|node| node["name"] == name).unwrap_or_else(|| panic!("no {name}"))
    }

    fn sample(&self, sampler: &Value, time: f64) -> Vec<f64> {
        let times = self.values(&sampler["input"]).concat();
        let keys = self.values(&sampler["output"]);
        let next = times.partition_point(|&key| key <= time);
        if next == 0 || next == times.len() || sampler["interpolation"] == "STEP" {
            return keys[next.saturating_sub(1)].clone();
        }
        let share = (time - times[next - 1]) / (times[next] - times[next - 1]);
        keys[next - 1].iter().zip(&keys[next]).map(|(from, to)| from + (to - from) * share).collect()
    }

    /// Every node in the world, at a time of the first animation.
    pub(crate) fn pose(&self, time: f64) -> Vec<DAffine3> {
        let mut nodes = items(&self.json["nodes"]).to_vec();
        let animation = &self.json["animations"][0];
        for channel in items(&animation["channels"]) {
            let value = self.sample(&animation["samplers"][index(&channel["sampler"])], time);
            nodes[index(&channel["target"]["node"])][channel["target"]["path"].as_str().unwrap()] = value.into();
        }
        let mut world = vec![DAffine3::NAN; nodes.len()];
        let mut pending = vec![(index(&self.json["scenes"][0]["nodes"][0]), DAffine3::IDENTITY)];
        while let Some((at, parent)) = pending.pop() {
            let part = |key: &str, usual: DVec4| {
                DVec4::from(std::array::from_fn(|k| nodes[at][key][k].as_f64().unwrap_or(usual[k])))
            };
            let local = DAffine3::from_scale_rotation_translation(
                part("scale", DVec4::ONE).truncate(),
                DQuat::from_vec4(part("rotation", DVec4::W).normalize()),
                part("translation", DVec4::ZERO).truncate(),
            );
            world[at] = parent * local;
            pending.extend(items(&nodes[at]["children"]).iter().map(|child| (index(child), world[at])));
        }
        world
    }

    /// The places of the nodes below one, by name. Those that are scaled to nothing are left out.
    pub(crate) fn shown_below(&self, top: &str, pose: &[DAffine3]) -> HashMap<String, DVec3> {
        let mut found = HashMap::new();
        let mut pending = vec![self.node(top)];
        while let Some(at) = pending.pop() {
            let node = &self.json["nodes"][at];
            if pose[at].matrix3.determinant() != 0.0 {
                found.insert(node["name"].as_str().unwrap().to_owned(), pose[at].translation);
                pending.extend(items(&node["children"]).iter().map(index));
            }
        }
        found.remove(top);
        found
    }

    pub(crate) fn primitive(&self, node: &str) -> &Value {
        &self.json["meshes"][index(&self.json["nodes"][self.node(node)]["mesh"])]["primitives"][0]
    }

    /// The vertices of a skinned node's first primitive, in the world.
    pub(crate) fn skinned(&self, node: &str, time: f64) -> Vec<DVec3> {
        let pose = self.pose(time);
        let skin = &self.json["skins"][index(&self.json["nodes"][self.node(node)]["skin"])];
        let inverse_binds = self.values(&skin["inverseBindMatrices"]);
        let attributes = &self.primitive(node)["attributes"];
        let [positions, joints, weights] =
            ["POSITION", "JOINTS_0", "WEIGHTS_0"].map(|name| self.values(&attributes[name]));
        let moved = |vertex: usize, slot: usize| {
            let joint = joints[vertex][slot] as usize;
            let bound =
                DMat4::from_cols_slice(&inverse_binds[joint]).transform_point3(DVec3::from_slice(&positions[vertex]));
            pose[index(&skin["joints"][joint])].transform_point3(bound) * weights[vertex][slot]
        };
        (0..positions.len()).map(|vertex| (0..4).map(|slot| moved(vertex, slot)).sum()).collect()
    }
}

#[track_caller]
pub(crate) fn assert_near(got: DVec3, wanted: impl Into<DVec3>) {
    let wanted = wanted.into();
    assert!(got.distance(wanted) < 3e-4, "{got} is not {wanted}");
}
