//! A model's base colours at its vertices, for a format that cannot hold an image in the same file.

use std::collections::HashMap;
use std::io::Cursor;

use glam::Vec3;
use serde_json::Value;

use super::model::{Model, Primitive};
use super::source::index;

/// A larger image is not decoded.
const MOST_PIXEL_BYTES: usize = 1 << 28;

pub(super) struct VertexColours<'a> {
    model: &'a Model,
    /// By image; none for one that is not a sound PNG.
    decoded: HashMap<usize, Option<Pixels>>,
}

struct Pixels {
    width: usize,
    height: usize,
    /// Grey or RGB, and perhaps alpha.
    channels: usize,
    bytes: Vec<u8>,
}

impl<'a> VertexColours<'a> {
    pub(super) fn new(model: &'a Model) -> Self {
        Self { model, decoded: HashMap::new() }
    }

    /// A linear colour for each vertex, or one for them all.
    pub(super) fn of(&mut self, primitive: &Primitive) -> Vec<Vec3> {
        let model = self.model;
        let surface = primitive.material.map_or(&Value::Null, |at| &model.materials[at]["pbrMetallicRoughness"]);
        let factor = Vec3::from([0, 1, 2].map(|part| surface["baseColorFactor"][part].as_f64().unwrap_or(1.0) as f32));
        let texture = &surface["baseColorTexture"];
        let pixels = index(&texture["index"]).and_then(|texture| {
            let image = model.textures[texture].image;
            self.decoded.entry(image).or_insert_with(|| Pixels::decode(&model.images[image].bytes)).as_ref()
        });
        let mapped = pixels.zip(primitive.uv_sets.get(index(&texture["texCoord"]).unwrap_or(0)));
        if mapped.is_none() && primitive.colours.is_empty() {
            return vec![factor];
        }
        let colour = |vertex: usize| {
            let painted = primitive.colours.get(vertex).map_or(Vec3::ONE, |colour| Vec3::from_slice(colour));
            factor * painted * mapped.and_then(|(pixels, uvs)| Some(pixels.at(*uvs.get(vertex)?))).unwrap_or(Vec3::ONE)
        };
        (0..primitive.positions.len()).map(colour).collect()
    }
}

impl Pixels {
    fn decode(file: &[u8]) -> Option<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(file));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let mut bytes = vec![0; reader.output_buffer_size().filter(|&size| size <= MOST_PIXEL_BYTES)?];
        let frame = reader.next_frame(&mut bytes).ok()?;
        Some(Self {
            width: frame.width as usize,
            height: frame.height as usize,
            channels: frame.color_type.samples(),
            bytes,
        })
    }

    /// The nearest pixel of the image repeated, from sRGB.
    fn at(&self, [u, v]: [f32; 2]) -> Vec3 {
        let cell = |share: f32, cells: usize| {
            let share = if share == 1.0 { share } else { share.rem_euclid(1.0) };
            ((share * cells as f32) as usize).min(cells - 1)
        };
        let pixel = &self.bytes[(cell(v, self.height) * self.width + cell(u, self.width)) * self.channels..];
        let linear = |channel: usize| match f32::from(pixel[if self.channels < 3 { 0 } else { channel }]) / 255.0 {
            dark @ ..=0.04045 => dark / 12.92,
            light => libm::powf((light + 0.055) / 1.055, 2.4),
        };
        [0, 1, 2].map(linear).into()
    }
}
