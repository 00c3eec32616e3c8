//! A glTF file's materials, with the textures and images that they use.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::model::{Image, ImageFormat, Model, Texture};
use super::source::index;
use crate::error::{Error, Result};
use crate::import::GltfContents;

/// Many images can name the same bytes, so a small file could otherwise ask for any amount of memory.
const MOST_IMAGE_BYTES: usize = 1 << 30;

/// Copies materials into a model as they are asked for. Each map takes an index in the file to one in the model.
#[derive(Default)]
pub(super) struct MaterialReader {
    materials: HashMap<usize, usize>,
    textures: HashMap<usize, Option<usize>>,
    images: HashMap<usize, Option<usize>>,
    image_bytes: usize,
    pub warnings: Vec<String>,
}

impl MaterialReader {
    pub(super) fn material(&mut self, file: &mut GltfContents, source: usize, model: &mut Model) -> Option<usize> {
        if let Some(&known) = self.materials.get(&source) {
            return Some(known);
        }
        let mut material = file.json["materials"][source].as_object()?.clone();
        drop_foreign_extensions(&mut material);
        renumber_textures(&mut material, &mut |texture| self.texture(file, texture, model));
        self.materials.insert(source, model.materials.len());
        model.materials.push(material.into());
        Some(model.materials.len() - 1)
    }

    fn texture(&mut self, file: &mut GltfContents, source: usize, model: &mut Model) -> Option<usize> {
        if let Some(&known) = self.textures.get(&source) {
            return known;
        }
        let texture = file.json["textures"][source].clone();
        let in_extension = || texture["extensions"].as_object()?.values().find_map(|more| index(&more["source"]));
        let image = index(&texture["source"]).or_else(in_extension).and_then(|image| self.image(file, image, model));
        let sampler = index(&texture["sampler"]).and_then(|sampler| file.json["samplers"][sampler].as_object());
        let sampler = sampler.cloned().map(|mut sampler| {
            drop_foreign_extensions(&mut sampler);
            sampler.into()
        });
        let added = image.map(|image| {
            model.textures.push(Texture { image, sampler });
            model.textures.len() - 1
        });
        self.textures.insert(source, added);
        added
    }

    fn image(&mut self, file: &mut GltfContents, source: usize, model: &mut Model) -> Option<usize> {
        if let Some(&known) = self.images.get(&source) {
            return known;
        }
        let added = match self.read_image(file, source) {
            Ok(image) => {
                model.images.push(image);
                Some(model.images.len() - 1)
            }
            Err(error) => {
                self.warnings.push(format!("image {source} is left out: {}", super::sources::one_line(&error)));
                None
            }
        };
        self.images.insert(source, added);
        added
    }

    fn read_image(&mut self, file: &mut GltfContents, source: usize) -> Result<Image> {
        if self.image_bytes > MOST_IMAGE_BYTES {
            return Err(Error::limit("the images before it come to over 1 GiB"));
        }
        let bytes = file.image(source)?;
        self.image_bytes += bytes.len();
        let format = ImageFormat::of(&bytes).ok_or_else(|| Error::data("it is not PNG, JPEG, WebP or KTX2"))?;
        Ok(Image { name: file.json["images"][source]["name"].as_str().map(str::to_owned), format, bytes })
    }
}

/// Keeps the extensions that hold all they need. Any other may point at parts of the file that are not copied.
fn drop_foreign_extensions(object: &mut Map<String, Value>) {
    if let Some(Value::Object(extensions)) = object.get_mut("extensions") {
        extensions.retain(|name, _| name.starts_with("KHR_materials_") || name == "KHR_texture_transform");
    }
    object.values_mut().filter_map(Value::as_object_mut).for_each(drop_foreign_extensions);
}

/// Gives each of a material's textures a new index, or removes it.
pub(super) fn renumber_textures(object: &mut Map<String, Value>, renumber: &mut dyn FnMut(usize) -> Option<usize>) {
    object.retain(|key, value| {
        let Value::Object(inner) = value else { return true };
        if !key.ends_with("Texture") {
            renumber_textures(inner, renumber);
            return true;
        }
        let new = inner.get("index").and_then(index).and_then(&mut *renumber);
        inner.insert("index".into(), new.into());
        new.is_some()
    });
}

/// The name of every extension that a material uses.
pub(super) fn extensions_of(value: &Value) -> Vec<String> {
    let own = value["extensions"].as_object().into_iter().flat_map(Map::keys).cloned();
    own.chain(value.as_object().into_iter().flat_map(Map::values).flat_map(extensions_of)).collect()
}
