//! glTF 2 and GLB. The `gltf` crate gives the container and the schema; accessors are read here, with checks.

mod accessor;
#[cfg(feature = "cli")]
pub(super) mod contents;
mod curve;
mod document;
mod meshopt;
mod uri;

use std::borrow::Cow;
use std::path::PathBuf;

use glam::{DAffine3, Mat4};
use gltf::json::accessor::Type;
use gltf::json::animation::Interpolation;

use self::accessor::{Bytes, Store};
use self::curve::Curve;
use self::document::{Channel, Document, damaged, entry, unsupported_version};
pub(super) use self::uri::Access;
use super::damage::not_finite;
use super::extract;
use super::pose::{Rig, Skin, Take, Transform};
use super::scene::{Animation, Scene};
use super::skeleton::Skeleton;
use super::text;
use crate::clip::{ClipSettings, RootTrack};
use crate::error::{Error, Result};

const GLB_HEADER_BYTES: usize = 12;

pub(super) struct Gltf {
    document: Document,
    skeleton: Skeleton,
    store: Store,
}

/// A GLB's JSON and its binary data.
fn glb_parts(mut bytes: Vec<u8>, access: Access) -> Result<(String, Store)> {
    let stated = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|&word| u32::from_le_bytes(word) as usize);
    // The crate's reader panics on a length shorter than the header, and trips over bytes past it.
    let Some(length) = stated.filter(|length| (GLB_HEADER_BYTES..=bytes.len()).contains(length)) else {
        let message = format!("the GLB has {} bytes, which does not fit its header", bytes.len());
        return Err(Error::data(message).with_help("it may be cut short; export or copy it again"));
    };
    bytes.truncate(length);
    let bytes = Bytes::new(bytes);
    let glb = gltf::Glb::from_slice(bytes.get()).map_err(|cause| match cause {
        gltf::Error::Binary(gltf::binary::Error::Version(version)) => unsupported_version(version),
        cause => damaged(format!("the GLB's chunks cannot be read: {cause}")),
    })?;
    // The binary chunk follows the JSON chunk, and each has eight bytes of header.
    let embedded = glb.bin.map(|bin| bytes.part(GLB_HEADER_BYTES + 8 + glb.json.len() + 8, bin.len())).transpose()?;
    Ok((text::decode(glb.json.into_owned())?, Store::new(access, embedded, length)))
}

impl Gltf {
    pub(super) fn from_json(json: &str, access: Access) -> Result<Self> {
        Self::new(json, Store::new(access, None, json.len()))
    }

    pub(super) fn from_glb(bytes: Vec<u8>, access: Access) -> Result<Self> {
        glb_parts(bytes, access).and_then(|(json, store)| Self::new(&json, store))
    }

    fn new(json: &str, store: Store) -> Result<Self> {
        let document = Document::parse(json)?;
        Ok(Self { skeleton: document.skeleton()?, document, store })
    }

    /// A skin that gives no inverse bind matrices has identities.
    fn skins(&mut self) -> Result<Vec<Skin>> {
        let mut skins = Vec::new();
        for (index, skin) in self.document.skins.iter().enumerate() {
            let read = |accessor: f64| self.store.floats(&self.document, accessor as usize, Type::Mat4);
            let numbers = skin.inverse_binds.as_f64().map(read).transpose();
            let numbers = numbers.map_err(|error| error.at(format_args!("skin {index}")))?.unwrap_or_default();
            let given =
                numbers.chunks_exact(16).map(|matrix| DAffine3::from_mat4(Mat4::from_cols_slice(matrix).as_dmat4()));
            skins.push(skin.joints.iter().copied().zip(given.chain(std::iter::repeat(DAffine3::IDENTITY))).collect());
        }
        Ok(skins)
    }
}

impl Scene for Gltf {
    fn animations(&self) -> Vec<Animation> {
        let animation = |animation: &document::Animation| Animation {
            name: animation.name.clone().unwrap_or_default(),
            is_empty: animation.channels.iter().all(|channel| channel.target().is_none()),
        };
        self.document.animations.iter().map(animation).collect()
    }

    fn track(&mut self, animation: usize, settings: &ClipSettings) -> Result<RootTrack> {
        let skins = if settings.skeleton { self.skins()? } else { Vec::new() };
        let animation = &self.document.animations[animation];
        let curves = self.skeleton.joints.iter().map(|_| Default::default()).collect();
        // An animation that keys nothing in the default scene belongs to another.
        let is_keyed = |shown: &Vec<bool>| {
            animation.channels.iter().filter_map(Channel::target).any(|(node, _)| shown.get(node) == Some(&true))
        };
        let mut take = GltfTake {
            skeleton: &self.skeleton,
            skins,
            curves,
            span: (f64::INFINITY, f64::NEG_INFINITY),
            damage: self.document.rest_damage(),
            shown: self.document.default_scene(&self.skeleton).filter(is_keyed),
        };
        for (index, channel) in animation.channels.iter().enumerate() {
            take.add(&self.document, &mut self.store, animation, channel)
                .map_err(|error| error.at(format_args!("channel {index}")))?;
        }
        if take.span.0 > take.span.1 {
            return Err(not_finite("the time of every key"));
        }
        let basis = extract::basis(settings.unit.unwrap_or(1.0), settings.up.unwrap_or_default());
        extract::track(&Rig { skeleton: &self.skeleton, take: &take, basis }, settings, &|_| None)
    }

    fn buffers(&self) -> Vec<PathBuf> {
        let addresses = self.document.buffers.iter().filter_map(|buffer| buffer.uri.as_deref());
        addresses.filter_map(|uri| self.store.access.resolve(uri).ok()).collect()
    }

    fn into_skeleton(self: Box<Self>) -> Skeleton {
        self.skeleton
    }
}

struct GltfTake<'a> {
    skeleton: &'a Skeleton,
    skins: Vec<Skin>,
    /// For each node, indexed by [`document::Property`].
    curves: Vec<[Option<Box<Curve>>; 3]>,
    span: (f64, f64),
    /// For each node, the first of its numbers that could not be used.
    damage: Vec<Option<Error>>,
    /// For each node, whether it may be the default root. None if all may.
    shown: Option<Vec<bool>>,
}

impl GltfTake<'_> {
    /// Every channel counts toward the animation's length, whatever it drives.
    fn add(
        &mut self,
        document: &Document,
        store: &mut Store,
        animation: &document::Animation,
        channel: &Channel,
    ) -> Result<()> {
        let sampler = entry(&animation.samplers, channel.sampler, "sampler")?;
        let times = curve::times(document, store, sampler)?;
        for &time in times.iter().filter(|time| time.is_finite()) {
            self.span = (self.span.0.min(time), self.span.1.max(time));
        }
        if let Some((node, property)) = channel.target() {
            entry(&self.curves, node, "node")?;
            let mut curve = Curve::read(document, store, sampler, times, property)?;
            if let Some(fault) = curve.remove_damage() {
                self.damage[node].get_or_insert(fault.at(format!("{property:?}").to_lowercase()));
            }
            self.curves[node][property as usize] = (!curve.is_empty()).then(|| Box::new(curve));
        }
        Ok(())
    }
}

impl Take for GltfTake<'_> {
    fn span(&self) -> (f64, f64) {
        self.span
    }

    fn key_times(&self, joint: usize) -> Cow<'_, [f64]> {
        let mut times: Vec<f64> = self.curves[joint].iter().flatten().flat_map(|curve| curve.key_times()).collect();
        times.sort_by(f64::total_cmp);
        times.dedup();
        Cow::Owned(times)
    }

    fn is_linear(&self, joint: usize) -> bool {
        self.curves[joint].iter().flatten().all(|curve| curve.interpolation != Interpolation::CubicSpline)
    }

    fn damage(&self, joint: usize) -> Option<&Error> {
        self.damage[joint].as_ref()
    }

    fn skins(&self) -> &[Skin] {
        &self.skins
    }

    fn is_shown(&self, joint: usize) -> bool {
        self.shown.as_ref().is_none_or(|shown| shown[joint])
    }

    fn local(&self, joint: usize, time: f64) -> Transform {
        let (rest, [translation, rotation, scale]) = (self.skeleton.joints[joint].rest, &self.curves[joint]);
        Transform {
            translation: translation.as_ref().map_or(rest.translation, |curve| curve.vector(time).truncate()),
            rotation: rotation.as_ref().map_or(rest.rotation, |curve| curve.rotation(time)),
            scale: scale.as_ref().map_or(rest.scale, |curve| curve.vector(time).truncate()),
        }
    }
}
