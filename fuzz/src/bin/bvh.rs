//! Any bytes as a BVH file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rootstep_fuzz::import("a.bvh", bytes));
