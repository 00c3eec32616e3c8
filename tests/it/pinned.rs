//! Results stay the same from release to release, and from back end to back end.

#[path = "../../examples/hashes.rs"]
#[expect(dead_code, reason = "the example's command line")]
mod hashes;

use rootstep::Backend;

#[test]
fn every_back_end_gives_the_pinned_hashes() {
    let pinned = include_str!("../data/hashes.txt").replace("\r\n", "\n");
    for backend in Backend::available() {
        let found = hashes::report(backend).unwrap();
        assert!(
            found == pinned,
            "{backend} gives\n{found}but these are pinned:\n{pinned}\
             If the change is meant, run: cargo run --example hashes > tests/data/hashes.txt"
        );
    }
}
