//! Crowds recorded as GLB and USD. `.ci/figures-check` also opens them with Khronos's validator and Pixar's library.

use std::collections::BTreeMap;

use glam::DVec3;

use crate::export::WALK;
use crate::glb_reader::{Glb, assert_near, items};
use crate::run_folder::{Folder, number};

const SCENARIO: &str = "dt = [0.05, 0.03]\nframes = 40\nbuiltin_clips = true
    clip = [{ name = 'other', file = 'walk.bvh' }]
    group = [
        { name = 'planted', count = 2, clip = 'walk', area = [6, 6], heading_deg = [0, 360], plant_feet = true },
        { name = 'leaver', clip = 'walk_arc_left', position = [2, 0, 0], scale = 1.3 },
        { name = 'changer', clip = 'walk', position = [-2, 0, 0] },
    ]
    at = [
        { time = 0.3, group = 'changer', do = 'play', clip = 'other' },
        { time = 0.6, group = 'planted', do = 'set', scale = 0.7 },
        { time = 0.8, group = 'leaver', do = 'despawn' },
        { time = 1.2, group = 'changer', do = 'play', clip = 'run' },
    ]
    [world]
    terrain = { origin = [-10, -10], cell = 20.0, heights = [[0, 0], [2, 2]] }
    walls = [{ ends = [-5, 6, 5, 6], top = 3 }, { ends = [0, -9, 1, -9], on = false }]";

/// In each frame of joints.csv, crowd.glb shows just its agents, with their joints in the same places.
#[track_caller]
fn assert_shows_the_joints(folder: &Folder, ids: &[u64]) {
    let glb = Glb::open(folder, "crowd.glb");
    let rows = folder.rows("joints.csv");
    for frame in rows.chunk_by(|a, b| a["frame"] == b["frame"]) {
        let pose = glb.pose(number(&frame[0], "time") - number(&rows[0], "time"));
        let mut shown = BTreeMap::new();
        for id in ids {
            let joints = glb.shown_below(&format!("agent_{id}"), &pose).into_iter();
            shown.extend(
                joints.filter(|(name, _)| !name.starts_with("agent_")).map(|(name, at)| ((id.to_string(), name), at)),
            );
        }
        assert_eq!(shown.len(), frame.len(), "frame {}", frame[0]["frame"]);
        for row in frame {
            assert_near(
                shown[&(row["id"].clone(), row["joint"].clone())],
                ["x", "y", "z"].map(|axis| number(row, axis)),
            );
        }
    }
}

#[test]
fn a_glb_shows_agents_that_leave_grow_and_change_figure_where_the_engine_had_them() {
    let folder = Folder::new().with("a.toml", SCENARIO).with("walk.bvh", WALK);
    folder.json("run a.toml --record crowd.glb --joints joints.csv");
    assert_shows_the_joints(&folder, &[0, 1, 2, 3]);

    let glb = Glb::open(&folder, "crowd.glb");
    let points = |node: &str| glb.values(&glb.primitive(node)["attributes"]["POSITION"]);
    assert!(points("Ground").iter().all(|point| (point[1] - (point[2] / 10.0 + 1.0).clamp(0.0, 2.0)).abs() < 1e-5));
    let corners = points("Walls").into_iter().map(|point| DVec3::from_slice(&point));
    assert_near(corners.clone().reduce(DVec3::min).unwrap(), [-5.05, 1.6, 5.95]);
    assert_near(corners.reduce(DVec3::max).unwrap(), [5.05, 3.0, 6.05]);
}

#[test]
fn followed_people_come_and_go_on_time_far_from_the_origin() {
    let row = |id: u64, step: u32| {
        format!("{id},{},{},4000000\n", 50.0 + f64::from(step) / 10.0, 5e5 + 0.13 * f64::from(step))
    };
    let rows: String = (0..8).chain(60..68).map(|step| row(7, step)).chain((4..12).map(|step| row(3, step))).collect();
    let folder = Folder::new().with("people.csv", format!("id,time,x,y\n{rows}"));
    folder.json("follow people.csv --record crowd.glb --joints joints.csv");
    assert_shows_the_joints(&folder, &[3, 7]);
    let glb = Glb::open(&folder, "crowd.glb");
    assert!(
        glb.shown_below("agent_7", &glb.pose(3.0)).is_empty() && glb.shown_below("agent_3", &glb.pose(3.0)).is_empty()
    );
}

#[test]
fn frames_in_which_no_time_passes_add_no_keys() {
    let folder = Folder::new();
    folder.json("run --agents 1 --frames 6 --dt 0.1,0 --record crowd.glb");
    let glb = Glb::open(&folder, "crowd.glb");
    let times =
        items(&glb.json["animations"][0]["samplers"]).iter().map(|sampler| glb.values(&sampler["input"]).concat());
    assert_eq!(times.max_by_key(Vec::len).unwrap(), [0.0, 0.1_f32, 0.2, 0.3].map(f64::from));
    assert!(!glb.shown_below("agent_0", &glb.pose(0.15)).is_empty());
}

#[test]
fn a_glb_past_its_limit_is_refused_before_the_run() {
    let folder =
        Folder::new().with("people.csv", "id,time,x,y\n1,0,0,0\n1,50,60,0\n1,100,120,0\n1,150,180,0\n1,200,240,0\n");
    folder.assert_refused("run --agents 1000 --frames 1000000 --record crowd.glb", "a GLB's limit is 1 GiB");
    let crowd: String =
        (0..10).map(|id| folder.text("people.csv").replace("\n1,", &format!("\n{id},")).split_off(12)).collect();
    let folder = folder.with("people.csv", format!("id,time,x,y\n{crowd}"));
    folder.assert_refused("follow people.csv --dt 0.0001 --record crowd.glb", "10 agents in 2,000,001 frames");
    assert_eq!(folder.names(), ["people.csv"]);
}

#[test]
fn usd_has_a_sample_for_each_frame_and_hides_an_agent_once_it_has_left() {
    let folder = Folder::new().with("a.toml", SCENARIO).with("walk.bvh", WALK);
    folder.json("run a.toml --dt 0.1 --frames 70 --record crowd.usda");
    let text = folder.text("crowd.usda");
    let samples = |agent: &str, attribute: &str| -> Vec<&str> {
        let lines = text.lines().map(str::trim).skip_while(|line| !line.contains(agent));
        lines.skip_while(|line| !line.contains(attribute)).skip(1).take_while(|&line| line != "}").collect()
    };
    let codes =
        samples("agent_1", "rotations").into_iter().map(|line| line.split_once(':').unwrap().0.parse::<u32>().unwrap());
    assert!(codes.eq(0..=70) && text.contains("timeCodesPerSecond = 10\n"));
    assert_eq!(samples("agent_2", "visibility"), ["0: \"inherited\",", "8.5: \"invisible\","]);
    assert_eq!(folder.names(), ["a.toml", "crowd.usda", "walk.bvh"]);
}
