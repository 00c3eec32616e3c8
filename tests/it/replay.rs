//! What `run` puts in a replay. `.ci/replay-check` uses the page itself, in Chromium.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::run_folder::Folder;

const WALK: &str = include_str!("../../data/clips/figure_walk.bvh");

/// The contents of each script element whose opening tag ends in `attribute`.
fn scripts<'a>(page: &'a str, attribute: &str) -> Vec<&'a str> {
    page.split(&format!("{attribute}>")).skip(1).map(|rest| rest.split_once("</script>").unwrap().0).collect()
}

fn description(page: &str) -> Value {
    serde_json::from_str(scripts(page, "id=\"run\"")[0]).unwrap()
}

/// The first agent's speed in each frame of a scenario's replay.
fn speeds(scenario: &str, flags: &str) -> Vec<f32> {
    let gliding = "dt = 0.25\nseconds = 2\nclip = [{ name = 'glide', velocity = [0, 0, 2], duration = 1 }]
        group = [{ name = 'a', clip = 'glide', radius = 0.5 }]";
    let folder = Folder::new().with("a.toml", format!("{gliding}\n{scenario}"));
    folder.json(&format!("run a.toml --record a.html {flags}"));
    let speed =
        |samples: &str| f32::from_le_bytes(BASE64_STANDARD.decode(samples).unwrap()[16..20].try_into().unwrap());
    scripts(&folder.text("a.html"), "class=\"samples\"")
        .into_iter()
        .map(speed)
        .map(|it| (it * 1e3).round() / 1e3)
        .collect()
}

/// For each clip that was played, in the bank's order, whether the page has its poses.
pub(crate) fn has_poses(page: &str) -> Vec<bool> {
    let clips = description(page)["figures"]["banks"][0]["clips"].clone();
    clips.as_object().unwrap().values().map(|clip| clip["poses"]["points"].is_string()).collect()
}

#[test]
fn a_shove_is_no_part_of_a_speed() {
    assert_eq!(speeds("at = [{ time = 1, group = 'a', do = 'move', by = [9, 0, 0] }]", ""), [2.0; 9]);
}

#[test]
fn a_wall_takes_away_the_speed_even_in_a_last_frame_between_those_kept() {
    let wall = "world = { walls = [[-5, 2, 5, 2]] }";
    assert_eq!(speeds(wall, ""), [2.0, 2.0, 2.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(speeds(wall, "--record-every 3"), [2.0, 2.0, 0.0, 0.0]);
}

#[test]
fn a_clip_has_its_figure_with_no_flag_and_the_run_is_the_same() {
    let folder = Folder::new().with("walk.bvh", WALK);
    let plain = folder.json("run walk.bvh --agents 5 --frames 9 --save plain.snap");
    let recorded = folder.json("run walk.bvh --agents 5 --frames 9 --save recorded.snap --record a.html");
    assert_eq!(has_poses(&folder.text("a.html")), [true]);
    assert_eq!(plain["hash"], recorded["hash"]);
    assert!(plain.as_object().unwrap().keys().eq(recorded.as_object().unwrap().keys()));
    let [plain, recorded] = ["plain.snap", "recorded.snap"].map(|name| std::fs::read(folder.path(name)).unwrap());
    assert!(plain == recorded);
}

#[test]
fn a_skeleton_that_cannot_be_kept_costs_only_its_own_figure() {
    let joints = "JOINT link {\nOFFSET 0 0.001 0\nCHANNELS 0\n".repeat(200);
    let deep = format!(
        "HIERARCHY\nROOT Hips {{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n{joints}{}\
         MOTION\nFrames: 3\nFrame Time: 0.5\n0 1 0\n0 1 0.5\n0 1 1\n",
        "}\n".repeat(201)
    );
    let bare = "t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,0.9,1,0\n";
    let folder = Folder::new().with("deep.bvh", deep).with("bare.csv", bare).with("walk.bvh", WALK);
    let line = "run deep.bvh bare.csv walk.bvh --playback loop --agents 50 --frames 2";
    folder.assert_refused(&format!("{line} --skeleton"), "joints deep");
    let ran = folder.run(&format!("{line} --record a.html"));
    assert_eq!((ran.code, ran.err.matches("the replay has no figure").count()), (0, 1), "{}", ran.err);
    assert!(ran.err.contains("deep.bvh") && ran.err.contains("joints deep"), "{}", ran.err);
    assert_eq!(has_poses(&folder.text("a.html")), [false, false, true]);
}

#[test]
fn a_clip_that_replaces_another_brings_its_own_poses() {
    let scenario = "frames = 4\ngroup = [{ name = 'a', clip = 'walk' }, { name = 'b', clip = 'jog' }]
        at = [{ time = 0.03, do = 'bank', replace = { walk = 'jog' } }]";
    let folder = Folder::new().with("a.toml", scenario);
    folder.json("run a.toml --record a.html");
    let run = description(&folder.text("a.html"));
    let poses = |bank: usize, name: &str| {
        let clip = run["clipNames"].as_array().unwrap().iter().position(|known| known == name).unwrap();
        run["figures"]["banks"][bank]["clips"][clip.to_string()]["poses"]["points"].as_str().unwrap()
    };
    assert!(poses(0, "walk") != poses(0, "jog") && poses(1, "walk") == poses(0, "jog"));
}

#[test]
fn the_page_says_what_it_has_left_out() {
    let summary = |flags: &str| {
        let folder = Folder::new();
        folder.json(&format!("run --agents 1200 --frames 6 --dt 0.5 --record a.html {flags}"));
        folder.text("a.html").split_once("id=\"summary\">").unwrap().1.split_once('<').unwrap().0.to_owned()
    };
    let whole = "1,200 agents, 3.00 s in 6 steps.";
    assert_eq!(summary(""), whole);
    let part = format!("{whole} This page holds 7 of the agents and one frame in 2.");
    assert_eq!(summary("--record-agents 7 --record-every 2"), part);
}
