//! The meshes that a figure's joints move in a glTF file: those that are skinned to them, and those that hang on them.

use std::collections::BTreeSet;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use gltf::json::accessor::Type;
use serde_json::Value;

use super::materials::MaterialReader;
use super::model::{Influences, Mesh, Model, Primitive};
use super::source_rig::{Binding, SourceRig};
use crate::clip::Clip;
use crate::error::{Error, ErrorKind, Result};
use crate::import::GltfContents;
use crate::skeleton::Figure;

const TRIANGLES: usize = 4;
const TRIANGLE_STRIP: usize = 5;
const TRIANGLE_FAN: usize = 6;
/// A smaller weight is rounding noise.
const LEAST_WEIGHT: f32 = 1e-6;

pub(super) fn index(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The model of the figure that `clip` has, with warnings of what was left out. There is none if it has no mesh.
pub(super) fn read(mut file: GltfContents, figure: &Figure, clip: &Clip) -> Result<Option<(Model, Vec<String>)>> {
    if items(&file.json["meshes"]).is_empty() {
        return Ok(None);
    }
    let skins = file.skins()?;
    let rig = SourceRig::new(file.nodes(clip.metres_per_unit()), figure, file.find(clip.root()), &skins)?;
    let mut reader = Reader { file, model: Model::default(), materials: Default::default(), notes: BTreeSet::new() };
    // A character in another scene than the default has its meshes there too.
    let is_shown = rig.is_shown();
    for (place, node) in rig.nodes.iter().enumerate().filter(|(_, node)| node.is_shown == is_shown) {
        let json = &reader.file.json["nodes"][place];
        let Some(mesh) = index(&json["mesh"]) else { continue };
        let bindings: Option<Vec<Binding>> = match index(&json["skin"]).and_then(|skin| skins.get(skin)) {
            Some(skin) => skin.iter().map(|&(bone, inverse_bind)| rig.binding(bone, inverse_bind)).collect(),
            None => rig.binding(place, DAffine3::IDENTITY).map(|binding| vec![binding]),
        };
        if let Some(bindings) = bindings.filter(|bindings| !bindings.is_empty()) {
            reader
                .add_mesh(&node.name, place, mesh, &bindings)
                .map_err(|error| error.at(format_args!("mesh {mesh}")))?;
        }
    }
    let Reader { model, materials, notes, .. } = reader;
    let warnings = notes.into_iter().map(str::to_owned).chain(materials.warnings).collect();
    Ok((!model.meshes.is_empty()).then_some((Model { bind_pose: rig.bind_pose, ..model }, warnings)))
}

struct Reader {
    file: GltfContents,
    model: Model,
    materials: MaterialReader,
    notes: BTreeSet<&'static str>,
}

impl Reader {
    fn add_mesh(&mut self, name: &str, node: usize, mesh: usize, bindings: &[Binding]) -> Result<()> {
        let mesh = self.file.json["meshes"][mesh].clone();
        let morph_weights = self.file.json["nodes"][node].get("weights").unwrap_or(&mesh["weights"]).clone();
        let mut primitives = Vec::new();
        for json in items(&mesh["primitives"]) {
            let mut primitive = self.read_primitive(json, items(&morph_weights)).map_err(if_compressed)?;
            if !primitive.triangles.is_empty() {
                self.bind(&mut primitive, &json["attributes"], bindings).map_err(if_compressed)?;
                let material = index(&json["material"]);
                primitive.material =
                    material.and_then(|at| self.materials.material(&mut self.file, at, &mut self.model));
                primitives.push(primitive);
            }
        }
        let name = [name, mesh["name"].as_str().unwrap_or_default()].into_iter().find(|name| !name.is_empty());
        if !primitives.is_empty() {
            self.model.meshes.push(Mesh { name: name.unwrap_or("Mesh").to_owned(), primitives });
        }
        Ok(())
    }

    /// The primitive in the file's own frame, with no influences or material yet.
    fn read_primitive(&mut self, json: &Value, morph_weights: &[Value]) -> Result<Primitive> {
        let attributes = &json["attributes"];
        let Some(accessor) = index(&attributes["POSITION"]) else { return Ok(Primitive::default()) };
        let described = &self.file.json["accessors"][accessor];
        if json["extensions"]["KHR_draco_mesh_compression"].is_object() && described["bufferView"].is_null() {
            return Err(compressed());
        }
        let count = index(&described["count"]).unwrap_or_default();
        let mut primitive = Primitive {
            positions: self.attribute(&attributes["POSITION"], count)?,
            normals: self.attribute(&attributes["NORMAL"], count)?,
            tangents: self.attribute(&attributes["TANGENT"], count)?,
            colours: self.colours(&attributes["COLOR_0"], count)?,
            triangles: self.triangles(json, count)?,
            ..Primitive::default()
        };
        for set in (0..).map_while(|set| attributes.get(format!("TEXCOORD_{set}"))) {
            primitive.uv_sets.push(self.attribute(set, count)?);
        }
        if !items(&json["targets"]).is_empty() {
            self.notes.insert("its morph targets are left out, and the mesh keeps its default shape");
        }
        for (target, weight) in items(&json["targets"]).iter().zip(morph_weights) {
            let Some(weight) = weight.as_f64().filter(|&weight| weight != 0.0) else { continue };
            for (name, values) in [("POSITION", &mut primitive.positions), ("NORMAL", &mut primitive.normals)] {
                for (value, change) in values.iter_mut().zip(self.attribute(&target[name], count)?) {
                    *value = (Vec3::from(*value) + Vec3::from(change) * weight as f32).into();
                }
            }
        }
        Ok(primitive)
    }

    /// An accessor that has an item for each of `count` vertices; or nothing, if none is named.
    fn attribute<const N: usize>(&mut self, accessor: &Value, count: usize) -> Result<Vec<[f32; N]>> {
        let Some(accessor) = index(accessor) else { return Ok(Vec::new()) };
        let numbers = self.file.floats(accessor, [Type::Vec2, Type::Vec3, Type::Vec4][N - 2])?;
        if numbers.len() / N != count || !numbers.iter().all(|number| number.is_finite()) {
            return Err(Error::data(format!("accessor {accessor} does not hold {count} finite items")));
        }
        Ok(numbers.as_chunks().0.to_vec())
    }

    fn colours(&mut self, accessor: &Value, count: usize) -> Result<Vec<[f32; 4]>> {
        let colours = match index(accessor).is_some_and(|at| self.file.json["accessors"][at]["type"] == "VEC3") {
            true => self.attribute(accessor, count)?.into_iter().map(|[r, g, b]| [r, g, b, 1.0]).collect(),
            false => self.attribute(accessor, count)?,
        };
        Ok(colours.into_iter().map(|colour| colour.map(|part| part.clamp(0.0, 1.0))).collect())
    }

    fn triangles(&mut self, json: &Value, count: usize) -> Result<Vec<[u32; 3]>> {
        let corners: Vec<u32> = match index(&json["indices"]) {
            Some(accessor) => self.file.floats(accessor, Type::Scalar)?.into_iter().map(|at| at as u32).collect(),
            None => (0..count as u32).collect(),
        };
        if let Some(corner) = corners.iter().find(|&&corner| corner as usize >= count) {
            return Err(Error::data(format!("a triangle uses vertex {corner} of {count}")));
        }
        let runs = corners.windows(3);
        Ok(match index(&json["mode"]).unwrap_or(TRIANGLES) {
            TRIANGLES => corners.as_chunks().0.to_vec(),
            TRIANGLE_STRIP => runs.enumerate().map(|(at, run)| [run[0], run[1 + at % 2], run[2 - at % 2]]).collect(),
            TRIANGLE_FAN => runs.map(|run| [run[1], run[2], corners[0]]).collect(),
            _ => {
                self.notes.insert("its points and lines are left out");
                Vec::new()
            }
        })
    }

    /// Gives each vertex its joints, and moves it into the bind pose. A rigid mesh has one binding.
    fn bind(&mut self, primitive: &mut Primitive, attributes: &Value, bindings: &[Binding]) -> Result<()> {
        let count = primitive.positions.len();
        let mut sets: Vec<[Vec<[f32; 4]>; 2]> = Vec::new();
        while let Some(joints) = attributes.get(format!("JOINTS_{}", sets.len())).filter(|_| bindings.len() > 1) {
            let weights = &attributes[format!("WEIGHTS_{}", sets.len())];
            sets.push([self.attribute(joints, count)?, self.attribute(weights, count)?]);
        }
        let mut reflected = 0;
        for vertex in 0..count {
            let of_vertex = sets.iter().filter_map(|[joints, weights]| joints.get(vertex).zip(weights.get(vertex)));
            let pairs = of_vertex.flat_map(|(joints, weights)| joints.iter().zip(weights));
            let mut moved_by = Vec::new();
            for (&bone, &weight) in pairs.filter(|&(_, &weight)| weight > LEAST_WEIGHT) {
                let missing = || Error::data(format!("a vertex is bound to joint {bone} of {}", bindings.len()));
                moved_by.push((*bindings.get(bone as usize).ok_or_else(missing)?, f64::from(weight)));
            }
            if moved_by.is_empty() {
                moved_by.push((bindings[0], 1.0));
            }
            if moved_by.len() > 4 {
                self.notes.insert("each vertex keeps only the four joints that move it most");
            }
            let matrix = blend(&moved_by);
            reflected += usize::from(matrix.matrix3.determinant() < 0.0);
            transform(primitive, vertex, matrix);
            primitive.influences.push(Influences::heaviest(moved_by.iter().map(|(by, weight)| (by.joint, *weight))));
        }
        if 2 * reflected > count {
            primitive.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        }
        if !primitive.positions.as_flattened().iter().all(|part| part.is_finite()) {
            return Err(Error::data("a vertex lies at no finite place"));
        }
        Ok(())
    }
}

/// The weighted mean of some matrices. They are all alike in a skin that was bound in the model's bind pose.
fn blend(moved_by: &[(Binding, f64)]) -> DAffine3 {
    let total: f64 = moved_by.iter().map(|(_, weight)| weight).sum();
    let mut mean = DAffine3::ZERO;
    for (Binding { to_model, .. }, weight) in moved_by {
        mean.matrix3 += to_model.matrix3 * (weight / total);
        mean.translation += to_model.translation * (weight / total);
    }
    mean
}

fn transform(primitive: &mut Primitive, vertex: usize, matrix: DAffine3) {
    let wide = |vector: &[f32]| Vec3::from_slice(vector).as_dvec3();
    let unit = |vector: DVec3| vector.normalize_or(DVec3::Y).as_vec3();
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = matrix.matrix3;
    let handedness = matrix.matrix3.determinant().signum();
    let position = &mut primitive.positions[vertex];
    *position = matrix.transform_point3(wide(position)).as_vec3().into();
    if let Some(normal) = primitive.normals.get_mut(vertex) {
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        *normal = unit(cofactors * wide(normal) * handedness).into();
    }
    if let Some(tangent) = primitive.tangents.get_mut(vertex) {
        *tangent = unit(matrix.matrix3 * wide(tangent)).extend(tangent[3].signum() * handedness as f32).into();
    }
}

fn compressed() -> Error {
    Error::new(ErrorKind::Unsupported, "it is compressed; export it without Draco or meshopt")
}

/// The importer decodes meshopt's keys, but not its triangles or normals.
fn if_compressed(error: Error) -> Error {
    if error.kind() == ErrorKind::Unsupported && error.message().starts_with("meshopt") { compressed() } else { error }
}
