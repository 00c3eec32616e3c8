//! Every integration test, in one binary so that it links once.

mod bench;
mod bench_gate;
mod bench_inputs;
mod cases;
mod clip;
mod clip_data;
mod clip_limits;
mod clip_sources;
mod clip_tools;
mod clip_turns;
mod engine;
mod engine_axes;
mod follow;
mod follow_bodies;
mod follow_clips;
mod follow_files;
mod frozen;
mod frozen_banks;
mod import;
mod import_bvh;
mod import_csv;
mod import_damage;
mod import_fbx;
mod import_gltf;
mod import_gltf_scenes;
mod import_orientation;
#[cfg(target_os = "linux")]
mod memory_limits;
mod output_files;
mod pinned;
mod record;
mod reference;
mod reference_thresholds;
mod run;
mod run_folder;
mod scenario_control;
mod scenario_examples;
mod scenario_file;
mod scenario_scenes;
mod scenario_walls;
mod scenario_world;
#[cfg(unix)]
mod signals;
mod stress;
mod stress_findings;
mod terminal_text;
