//! Tells `rootstep bench` how it was compiled.

use std::env;
use std::process::Command;

fn main() {
    let variable = |name| env::var(name).unwrap_or_default();
    let version = Command::new(variable("RUSTC")).arg("--version").output().map(|output| output.stdout);
    println!("cargo::rustc-env=ROOTSTEP_RUSTC={}", String::from_utf8_lossy(&version.unwrap_or_default()).trim());
    println!("cargo::rustc-env=ROOTSTEP_TARGET={}", variable("TARGET"));
    println!("cargo::rustc-env=ROOTSTEP_OPT_LEVEL={}", variable("OPT_LEVEL"));
    println!("cargo::rustc-env=ROOTSTEP_RUSTFLAGS={}", variable("CARGO_ENCODED_RUSTFLAGS").replace('\x1f', " "));
    println!("cargo::rerun-if-changed=build.rs");
}
