//! The files in data/clips are those that the generator writes.

#[expect(dead_code, reason = "the example's main is not called")]
#[path = "../../examples/generate_clips.rs"]
mod generate_clips;

use std::fs;
use std::path::Path;

#[test]
fn the_clip_files_are_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/clips");
    let files = generate_clips::files();
    for (name, text) in &files {
        let found = fs::read_to_string(folder.join(name)).unwrap_or_default().replace("\r\n", "\n");
        assert!(found == *text, "{name} is stale: run `cargo run --example generate_clips`");
    }
    assert_eq!(fs::read_dir(folder).unwrap().count(), files.len(), "data/clips holds a file that is not generated");
}
