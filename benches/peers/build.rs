//! Links ozz-animation, if `OZZ_DIR` names a checkout of it that has already been built.

use std::path::PathBuf;

/// Each release library's folder under `build`, and its name. A library comes before those that it calls.
const LIBRARIES: [(&str, &str); 4] = [
    ("samples/framework", "sample_framework_r"),
    ("src/animation/offline", "ozz_animation_offline_r"),
    ("src/animation/runtime", "ozz_animation_r"),
    ("src/base", "ozz_base_r"),
];

fn main() {
    println!("cargo::rustc-check-cfg=cfg(ozz)");
    println!("cargo::rerun-if-env-changed=OZZ_DIR");
    println!("cargo::rerun-if-changed=src/ozz.cpp");
    println!("cargo::rerun-if-changed=src/ozz_poses.cpp");
    let Some(checkout) = std::env::var_os("OZZ_DIR").filter(|path| !path.is_empty()).map(PathBuf::from) else {
        return;
    };
    for (folder, name) in LIBRARIES {
        let library = checkout.join("build").join(folder).join(format!("lib{name}.a"));
        if !library.is_file() {
            println!("cargo::error={}: there is no such file", library.display());
            println!(
                "cargo::error=OZZ_DIR must be the absolute path of ozz-animation 0.16, built as \
                 docs/internals/performance.md says"
            );
            return;
        }
        println!("cargo::rerun-if-changed={}", library.display());
    }
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .define("NDEBUG", None)
        .warnings(false)
        .includes([checkout.join("include"), checkout.join("samples")])
        .files(["src/ozz.cpp", "src/ozz_poses.cpp"])
        .compile("ozz_crowd");
    for (folder, name) in LIBRARIES {
        println!("cargo::rustc-link-search=native={}", checkout.join("build").join(folder).display());
        println!("cargo::rustc-link-lib=static={name}");
    }
    println!("cargo::rustc-cfg=ozz");
}
