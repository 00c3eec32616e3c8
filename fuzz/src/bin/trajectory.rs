//! Any bytes as a trajectory file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rootstep_fuzz::follow(bytes, &rootstep::TrajectorySettings::new()));
