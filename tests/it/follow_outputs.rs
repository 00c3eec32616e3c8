//! What follow records.

use crate::glb_reader::Glb;
use crate::replay::has_poses;
use crate::run_folder::Folder;
use crate::walk_take::{WALK, in_place, standing};

/// Four people who walk along x at 1.3 m/s for 4 s, seen 2.5 times a second from frame 100.
fn sparse() -> Folder {
    let row = |(id, frame): (u32, u32)| format!("{id} {} {} {id}\n", 100 + frame, 0.52 * f64::from(frame));
    let rows: String = (0..4).flat_map(|id| (0..=10).map(move |frame| (id, frame))).map(row).collect();
    let folder = Folder::new().with("in.txt", format!("# framerate: 2.5\n{rows}"));
    folder.with("raw/walk.bvh", WALK).with("raw/stroll.bvh", in_place()).with("raw/idle.bvh", standing())
}

#[test]
fn a_file_for_a_renderer_has_more_keys_and_changes_no_other_output() {
    let folder = sparse();
    for clips in ["", "--clips raw"] {
        let line = format!("follow in.txt {clips} --record out.csv --record out.txt --joints joints.csv");
        let outputs = |more: &str| {
            let report = folder.json(&format!("{line} {more}"));
            (report, ["out.csv", "out.txt", "joints.csv"].map(|name| folder.text(name)))
        };
        assert!(outputs("") == outputs("--record crowd.glb --record crowd.usda"), "{clips}");
        assert_eq!(folder.rows("out.csv")[0]["frame"], "100");

        let glb = Glb::open(&folder, "crowd.glb");
        let samplers = glb.json["animations"][0]["samplers"].as_array().unwrap();
        assert_eq!(samplers.iter().map(|sampler| glb.values(&sampler["input"]).len()).max(), Some(101));
        for time in [0.2, 1.0, 3.88] {
            let hips = glb.shown_below("agent_2", &glb.pose(time))["Hips"];
            assert!((hips.x - 1.3 * time).abs() < 0.08, "{hips} at {time} s");
        }
        let usd = folder.text("crowd.usda");
        assert!(usd.contains("timeCodesPerSecond = 25\n") && usd.contains("endTimeCode = 100\n"), "{}", &usd[..400]);
    }
}

#[test]
fn a_replay_has_the_figures_of_clips_that_have_skeletons() {
    let folder = sparse();
    folder.json("follow in.txt --clips raw --save-clips cast.toml");
    for clips in ["", "--clips raw", "--clips raw/walk.bvh", "--clips cast.toml"] {
        let plain = folder.json(&format!("follow in.txt {clips}"));
        assert_eq!(folder.json(&format!("follow in.txt {clips} --record out.html")), plain);
        let poses = has_poses(&folder.text("out.html"));
        assert!(!poses.is_empty() && !poses.contains(&false), "{clips}: {poses:?}");
    }
}
