//! USD's text format: its values, and prims for models, materials and skeletons.

use std::fmt::{self, Display};
use std::io::{self, Write};

use glam::{DMat4, Vec3};
use serde_json::Value;

use super::model::{Model, Primitive};
use super::names::Names;
use super::signature::USD_OPENING;
use super::vertex_colours::VertexColours;
use crate::skeleton::{Figure, Rigid};

/// A file being written, which keeps count of how deep it is.
pub(crate) struct Usda<W> {
    out: W,
    depth: usize,
}

/// A vector, to six decimal places.
pub(crate) struct Tuple<T, const N: usize>(pub [T; N]);

/// The items of an iterator, as an array.
pub(crate) struct Array<I>(pub I);

/// A string, token or name, which stays that whatever it holds.
pub(crate) struct Quoted<'a>(pub &'a str);

struct Matrix(Rigid);

/// USD puts a quaternion's real part first.
pub(crate) fn quaternion([x, y, z, w]: [f32; 4]) -> Tuple<f32, 4> {
    Tuple([w, x, y, z])
}

impl<T: Copy + Into<f64>, const N: usize> Display for Tuple<T, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, &part) in self.0.iter().enumerate() {
            write!(f, "{}{}", if place == 0 { "(" } else { ", " }, (part.into() * 1e6).round() / 1e6 + 0.0)?;
        }
        f.write_str(")")
    }
}

impl<I: Iterator<Item: Display> + Clone> Display for Array<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        for (place, item) in self.0.clone().enumerate() {
            write!(f, "{}{item}", if place == 0 { "" } else { ", " })?;
        }
        f.write_str("]")
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        for letter in self.0.chars() {
            match letter {
                '"' | '\\' => write!(f, "\\{letter}"),
                // A token would end at a zero byte.
                '\0' => f.write_str("\u{fffd}"),
                // Three octal digits cannot run on into the next letter, as a hexadecimal escape can.
                _ if letter.is_ascii_control() => write!(f, "\\{:03o}", u32::from(letter)),
                _ => write!(f, "{letter}"),
            }?;
        }
        f.write_str("\"")
    }
}

impl Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // USD's vectors are rows, so its rows are our columns.
        let [x, y, z, w] =
            DMat4::from_rotation_translation(self.0.rotation, self.0.position).to_cols_array_2d().map(Tuple);
        write!(f, "({x}, {y}, {z}, {w})")
    }
}

/// A name that every version of USD takes in a path.
fn identifier(name: &str) -> String {
    let word = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    if word.starts_with(|letter: char| !letter.is_ascii_digit()) { word } else { format!("_{word}") }
}

/// Each joint's path in its skeleton.
pub(crate) fn joint_paths(figure: &Figure) -> Vec<String> {
    let mut names = Names::default();
    let mut paths: Vec<String> = Vec::with_capacity(figure.len());
    for (name, parent) in figure.names.iter().zip(figure.parents()) {
        let name = names.take(&identifier(name));
        paths.push(parent.map_or(name.clone(), |parent| format!("{}/{name}", paths[parent])));
    }
    paths
}

/// The names of the prims of a model's materials.
fn material_names(model: &Model) -> Vec<String> {
    let mut names = Names::default();
    model
        .materials
        .iter()
        .map(|material| names.take(&identifier(material["name"].as_str().unwrap_or("Material"))))
        .collect()
}

impl<W: Write> Usda<W> {
    /// Begins a file in metres with Y up, with these further lines of metadata.
    pub(crate) fn new(mut out: W, metadata: &[String]) -> io::Result<Self> {
        writeln!(out, "{USD_OPENING}(\n    metersPerUnit = 1\n    upAxis = \"Y\"")?;
        metadata.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
        writeln!(out, ")\n").map(|()| Self { out, depth: 0 })
    }

    pub(crate) fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.out, "{:indent$}{text}", "", indent = 4 * self.depth)
    }

    /// Writes `heading`, and then between braces whatever `body` writes.
    pub(crate) fn block(
        &mut self,
        heading: impl Display,
        body: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.line(format_args!("{heading} {{"))?;
        self.depth += 1;
        body(self)?;
        self.depth -= 1;
        self.line("}")
    }

    pub(crate) fn finish(mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// Writes the prim `Skeleton`.
    pub(crate) fn skeleton(&mut self, figure: &Figure, model: &Model) -> io::Result<()> {
        self.block(r#"def Skeleton "Skeleton" (prepend apiSchemas = ["SkelBindingAPI"])"#, |usd| {
            let paths = joint_paths(figure);
            usd.line(format_args!("uniform token[] joints = {}", Array(paths.iter().map(|path| Quoted(path)))))?;
            usd.line(format_args!(
                "uniform token[] jointNames = {}",
                Array(figure.names.iter().map(|name| Quoted(name)))
            ))?;
            usd.line(format_args!(
                "uniform matrix4d[] bindTransforms = {}",
                Array(model.bind_pose.iter().copied().map(Matrix))
            ))?;
            usd.line(format_args!(
                "uniform matrix4d[] restTransforms = {}",
                Array(figure.rest().map(Rigid::from).map(Matrix))
            ))
        })
    }

    /// Writes a model's materials, inside the prim whose path is `scope`. Their colours come from the meshes.
    pub(crate) fn materials(&mut self, model: &Model, scope: &str) -> io::Result<()> {
        for (material, name) in model.materials.iter().zip(material_names(model)) {
            let factor = |key: &str| material["pbrMetallicRoughness"].get(key).and_then(Value::as_f64).unwrap_or(1.0);
            // Without its texture, the factor would turn the whole surface to metal.
            let is_mapped = material["pbrMetallicRoughness"].get("metallicRoughnessTexture").is_some();
            self.block(format_args!("def Material \"{name}\""), |usd| {
                usd.line(format_args!("token outputs:surface.connect = <{scope}/{name}/Surface.outputs:surface>"))?;
                usd.block(r#"def Shader "Surface""#, |usd| {
                    usd.line(r#"uniform token info:id = "UsdPreviewSurface""#)?;
                    usd.line(format_args!(
                        "color3f inputs:diffuseColor.connect = <{scope}/{name}/Colour.outputs:result>"
                    ))?;
                    usd.line(format_args!(
                        "float inputs:metallic = {}",
                        if is_mapped { 0.0 } else { factor("metallicFactor") }
                    ))?;
                    usd.line(format_args!("float inputs:roughness = {}", factor("roughnessFactor")))?;
                    usd.line("token outputs:surface")
                })?;
                usd.block(r#"def Shader "Colour""#, |usd| {
                    usd.line(r#"uniform token info:id = "UsdPrimvarReader_float3""#)?;
                    usd.line(r#"string inputs:varname = "displayColor""#)?;
                    usd.line("float3 outputs:result")
                })
            })?;
        }
        Ok(())
    }

    /// Writes a prim for each primitive, with materials from the prim `materials`, and bound to any `skeleton`.
    pub(crate) fn meshes(&mut self, model: &Model, materials: &str, skeleton: Option<&str>) -> io::Result<()> {
        let mut names = Names::with(&["Skeleton".to_owned()]);
        let material_names = material_names(model);
        let mut colours = VertexColours::new(model);
        let schemas = Array(["MaterialBindingAPI"].into_iter().chain(skeleton.map(|_| "SkelBindingAPI")).map(Quoted));
        for (name, primitive) in model.meshes.iter().flat_map(|mesh| mesh.primitives.iter().map(|it| (&mesh.name, it)))
        {
            let name = names.take(&identifier(name));
            self.block(format_args!("def Mesh \"{name}\" (prepend apiSchemas = {schemas})"), |usd| {
                usd.geometry(primitive, &colours.of(primitive))?;
                if let Some(material) = primitive.material {
                    usd.line(format_args!(
                        "uniform bool doubleSided = {}",
                        u8::from(model.materials[material]["doubleSided"] == true)
                    ))?;
                    usd.line(format_args!("rel material:binding = <{materials}/{}>", material_names[material]))?;
                }
                skeleton.map_or(Ok(()), |skeleton| usd.skin(primitive, skeleton))
            })?;
        }
        Ok(())
    }

    /// `colours` has one for each vertex, or one for them all.
    fn geometry(&mut self, primitive: &Primitive, colours: &[Vec3]) -> io::Result<()> {
        let Primitive { positions, normals, uv_sets, triangles, .. } = primitive;
        self.line(r#"uniform token subdivisionScheme = "none""#)?;
        self.line(format_args!("float3[] extent = {}", Array(primitive.extent().into_iter().map(Tuple))))?;
        self.line(format_args!("int[] faceVertexCounts = {}", Array(triangles.iter().map(|_| 3))))?;
        self.line(format_args!("int[] faceVertexIndices = {}", Array(triangles.as_flattened().iter())))?;
        self.line(format_args!("point3f[] points = {}", Array(positions.iter().copied().map(Tuple))))?;
        if normals.is_empty() {
            // In glTF that means flat faces, where some readers of USD would smooth them.
            let faces = triangles.iter().map(|triangle| {
                let [a, b, c] = triangle.map(|corner| Vec3::from(positions[corner as usize]));
                Tuple((b - a).cross(c - a).normalize_or(Vec3::Y).to_array())
            });
            self.line(format_args!("normal3f[] normals = {} (interpolation = \"uniform\")", Array(faces)))?;
        } else {
            self.per_vertex("normal3f[] normals", Array(normals.iter().copied().map(Tuple)))?;
        }
        if let Some(set) = uv_sets.first() {
            // glTF counts from the top of an image, and USD from the bottom.
            self.per_vertex("texCoord2f[] primvars:st", Array(set.iter().map(|&[u, v]| Tuple([u, 1.0 - v]))))?;
        }
        let values = Array(colours.iter().map(|colour| Tuple(colour.to_array())));
        match colours {
            [_] => self.line(format_args!("color3f[] primvars:displayColor = {values}")),
            _ => self.per_vertex("color3f[] primvars:displayColor", values),
        }
    }

    fn per_vertex(&mut self, attribute: &str, values: impl Display) -> io::Result<()> {
        self.line(format_args!("{attribute} = {values} (interpolation = \"vertex\")"))
    }

    fn skin(&mut self, primitive: &Primitive, skeleton: &str) -> io::Result<()> {
        const FOUR_EACH: &str = r#"(elementSize = 4; interpolation = "vertex")"#;
        let joints = Array(primitive.influences.iter().flat_map(|influences| influences.joints));
        let weights = Array(primitive.influences.iter().flat_map(|influences| influences.weights));
        self.line(format_args!("int[] primvars:skel:jointIndices = {joints} {FOUR_EACH}"))?;
        self.line(format_args!("float[] primvars:skel:jointWeights = {weights} {FOUR_EACH}"))?;
        self.line(format_args!("matrix4d primvars:skel:geomBindTransform = {}", Matrix(Rigid::default())))?;
        self.line(format_args!("rel skel:skeleton = <{skeleton}>"))
    }
}
