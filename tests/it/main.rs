//! Every integration test, in one binary so that it links once.

mod bench;
mod clip;
mod clip_data;
mod clip_tools;
mod import;
mod import_bvh;
mod import_csv;
mod import_fbx;
mod import_gltf;
