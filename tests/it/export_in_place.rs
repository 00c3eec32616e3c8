//! Exporting clips that are in place already.

use glam::DVec3;

use crate::glb_reader::{Glb, assert_near};
use crate::run_folder::Folder;
use crate::walk_take::{edited, under_root_bone};

/// Hips that stand 10 cm to the left, turned 90° that way, and that go `share` of the walk's 2.94 m.
fn strafe(share: f64) -> String {
    edited(|frame, _| {
        frame[0] = 10.0;
        frame[2] *= share;
        frame[5] = 90.0;
    })
}

/// The place of the hips on the ground, and the way from the right hip joint to the left, as an export starts.
fn hips(folder: &Folder) -> [DVec3; 2] {
    let glb = Glb::open(folder, "out.glb");
    let place = |name| glb.pose(0.0)[glb.node(name)].translation;
    [place("Hips").with_y(0.0), place("LeftUpLeg") - place("RightUpLeg")]
}

#[track_caller]
fn assert_as_authored(folder: &Folder) {
    let [place, across] = hips(folder);
    assert_near(place, [0.1, 0.0, 0.0]);
    assert_near(across, [0.0, 0.0, -0.18]);
}

#[track_caller]
fn assert_centred(folder: &Folder) {
    let [place, across] = hips(folder);
    assert_near(place, DVec3::ZERO);
    assert_near(across, [0.18, 0.0, 0.0]);
}

#[test]
fn a_clip_in_place_is_neither_centred_nor_turned() {
    for take in [strafe(0.0), under_root_bone(&strafe(0.0)), under_root_bone(&strafe(0.01))] {
        let folder = Folder::new().with("in.bvh", take);
        for flags in ["", "--root-bone", "--root Hips"] {
            let said = folder.run(&format!("export in.bvh -o out.glb {flags}")).err;
            assert!(said.contains("kept 1 clip as authored") && !said.contains("centred"), "{said}");
            assert_as_authored(&folder);
        }
        folder.json("export in.bvh -o out.glb --root-motion true");
        assert_centred(&folder);
    }
}

#[test]
fn a_capture_that_stands_about_is_centred() {
    let folder = Folder::new().with("in.bvh", strafe(0.01));
    folder.json("export in.bvh -o out.glb");
    assert_centred(&folder);
}

#[test]
fn a_short_move_of_the_hips_is_taken_for_motion_with_a_warning_that_names_the_cure() {
    let folder = Folder::new().with("in.bvh", under_root_bone(&strafe(0.1)));
    let said = folder.run("export in.bvh -o out.glb").err;
    assert!(said.contains("1 clip with little travel will be centred") && said.contains("--root \"root\""), "{said}");
    assert_centred(&folder);
    folder.json("export in.bvh -o out.glb --root root");
    assert_as_authored(&folder);
}
