//! Any bytes as a CSV file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rootstep_fuzz::import("a.csv", bytes));
