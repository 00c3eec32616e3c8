//! Refusing an allocation that the machine cannot back.
//!
//! Linux grants more memory than it has, and kills the process that uses it. So ask first.

use std::fs::read_to_string;

use crate::error::{Error, Result};

/// Smaller requests are left to the allocator.
const WORTH_ASKING: usize = 1 << 28;

pub(crate) fn ensure(bytes: usize, what: std::fmt::Arguments<'_>) -> Result<()> {
    match (bytes >= WORTH_ASKING).then(available).flatten() {
        Some(available) if bytes as u64 > available => {
            let [needed, available] = [bytes as f64, available as f64].map(|bytes| bytes / 1e9);
            Err(Error::limit(format!("{what} need {needed:.1} GB of memory, and {available:.1} GB is available")))
        }
        _ => Ok(()),
    }
}

/// The bytes that can still be had, where the system says.
fn available() -> Option<u64> {
    let report = read_to_string("/proc/meminfo").ok()?;
    let kibibytes = |name: &str| {
        report.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse::<u64>().ok())
    };
    let machine = (kibibytes("MemAvailable:")? + kibibytes("SwapFree:").unwrap_or(0)) * 1024;
    let container = read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    Some(machine.min(container.unwrap_or(u64::MAX)))
}
