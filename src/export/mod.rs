//! Figures for other programs: their meshes, and writers of GLB, BVH and USD. `export` and the recorders share these.

mod bvh;
mod clips;
mod gltf;
mod loft;
mod mannequin;
mod materials;
mod model;
mod names;
mod scenery;
mod signature;
mod source;
mod source_rig;
mod sources;
pub(crate) mod usd;
mod vertex_colours;

pub(crate) use self::bvh::clip_as_bvh;
pub(crate) use self::clips::{Placement, clips_as_glb};
pub(crate) use self::gltf::{Animation, Glb, Property, Skinned};
pub(crate) use self::model::Model;
pub(crate) use self::scenery::{Bounds, MOST_GROUND_BYTES, WALL_BYTES, scenery};
pub(crate) use self::signature::Signature;
pub(crate) use self::sources::ModelFiles;

/// A rotation about +Y.
pub(crate) fn about_y(radians: f64) -> glam::DQuat {
    let (sin, cos) = libm::sincos(radians / 2.0);
    glam::DQuat::from_xyzw(0.0, sin, 0.0, cos)
}
