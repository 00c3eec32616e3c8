//! Choosing clips from raw takes, and spreading styles over a crowd.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use rootstep::{Bank, FollowSettings, Trajectory, TrajectoryPlayer, TrajectorySettings};
use serde_json::Value;

use crate::run_folder::{Folder, Row, number};
use crate::walk_take::{WALK, edited, in_place, standing};

/// Twenty people who walk at 1.3 m/s for 3 s, and then stand for 2 s.
fn people() -> String {
    let mut text = "id,time,x,y\n".to_owned();
    for (id, tick) in (0..20).flat_map(|id| (0..=50).map(move |tick| (id, tick))) {
        writeln!(text, "{id},{},{},{id}", f64::from(tick) / 10.0, 0.13 * f64::from(tick.min(30))).unwrap();
    }
    text
}

fn chosen(report: &Value) -> Vec<(&str, &str)> {
    let all = report["chosen"].as_array().unwrap().iter();
    let mut chosen: Vec<_> = all.map(|clip| (clip["name"].as_str().unwrap(), clip["role"].as_str().unwrap())).collect();
    chosen.sort_unstable();
    chosen
}

fn pack() -> Folder {
    let folder = Folder::new().with("in.csv", people()).with("raw/take_07.bvh", WALK);
    folder.with("raw/WalkInPlace.bvh", in_place()).with("raw/Punch_Enter.bvh", WALK).with("raw/idle.bvh", standing())
}

#[test]
fn gaits_and_idles_are_made_from_raw_takes_and_actions_are_passed_over() {
    let folder = pack();
    let report = folder.json("follow in.csv --clips raw");
    assert_eq!(chosen(&report), [("WalkInPlace", "gait"), ("idle", "idle"), ("take_07", "gait")]);
    for gait in report["chosen"].as_array().unwrap().iter().filter(|clip| clip["role"] == "gait") {
        assert!((gait["speed_m_s"].as_f64().unwrap() - 1.4).abs() < 0.1, "{gait:#}");
    }
    assert!(report["styles"] == 2 && report["error_p95_m"].as_f64().unwrap() < 0.06, "{report:#}");
    let printed = folder.run("follow in.csv --clips raw").out;
    assert!(printed.contains("its travel comes from its feet") && printed.contains("not Punch_Enter"), "{printed}");
}

#[test]
fn the_user_may_name_the_gaits() {
    let folder = pack();
    let report = folder.json("follow in.csv --clips raw --gait Punch_Enter");
    assert_eq!(chosen(&report), [("Punch_Enter", "gait"), ("idle", "idle")]);
    folder.assert_refused("follow in.csv --clips raw --gait idle", "--gait names `idle`, but neither its root");
    folder.assert_refused("follow in.csv --clips raw --idle take_07", "--idle names `take_07`, but");
    folder.assert_refused("follow in.csv --clips raw --gait take_7", "take_07");
    folder.assert_refused("follow in.csv --clips raw/Punch_Enter.bvh", "name one with --gait");
}

#[test]
fn a_saved_choice_gives_the_same_crowd_and_is_not_replaced() {
    let folder = pack();
    folder.json("follow in.csv --clips raw --save-clips cast.toml --record a.csv");
    folder.json("follow in.csv --clips cast.toml --record b.csv");
    assert_eq!(folder.text("a.csv"), folder.text("b.csv"));
    assert!(folder.text("cast.toml").contains("file = \"raw/idle.bvh\""));
    folder.json("run cast.toml --frames 2");
    folder.assert_refused("follow in.csv --clips raw --save-clips cast.toml", "this is an input file");
}

#[test]
fn a_side_step_is_mirrored_where_nothing_goes_the_other_way() {
    let sideways = edited(|frame, first| {
        frame[0] += frame[2] - first[2];
        frame[2] = first[2];
    });
    let report = pack()
        .with("raw/strafe_left.bvh", sideways)
        .json("follow in.csv --clips raw --gait take_07 --gait strafe_left");
    let steps: Vec<_> = chosen(&report).into_iter().filter(|&(_, role)| role == "step").collect();
    assert_eq!(steps, [("strafe_left", "step"), ("strafe_left (mirrored)", "step")]);
}

#[test]
fn each_agent_keeps_to_the_clips_of_one_skeleton() {
    let other = |take: &str| take.replace("JOINT ", "JOINT other:");
    let folder = Folder::new().with("in.csv", people()).with("raw/a_walk.bvh", WALK).with("raw/a_idle.bvh", standing());
    let folder = folder.with("raw/b_walk.bvh", other(WALK)).with("raw/b_idle.bvh", other(&standing()));
    assert!(folder.run("follow in.csv --clips raw --layers layers.csv").out.contains("of 2 skeletons"));
    let mut played: HashMap<String, HashSet<String>> = HashMap::new();
    for row in folder.rows("layers.csv") {
        played.entry(row["id"].clone()).or_default().insert(row["clip"].clone());
    }
    let count = |skeleton: &str| {
        let own = HashSet::from([format!("{skeleton}_walk"), format!("{skeleton}_idle")]);
        played.values().filter(|&clips| *clips == own).count()
    };
    assert!(count("a") + count("b") == 20 && count("a").min(count("b")) >= 4, "{played:?}");
}

#[test]
fn the_seed_spreads_styles_phases_and_sizes() {
    let bank = Bank::builtin();
    let style = |name| FollowSettings::locomotion().clips(&[bank.find(name).unwrap()]);
    let agents = |seed| {
        let trajectory = Trajectory::from_bytes("people", people().as_bytes(), &TrajectorySettings::new()).unwrap();
        let settings =
            ["walk", "stroll", "creep"].map(style).into_iter().fold(FollowSettings::new(), FollowSettings::style);
        let mut player =
            TrajectoryPlayer::new(trajectory, bank.clone(), &settings.seed(seed).size_spread(0.1)).unwrap();
        player.step().unwrap();
        player.crowd().agents().map(|agent| (agent.clip(), agent.clip_time(), agent.scale())).collect::<Vec<_>>()
    };
    let first = agents(1);
    assert!(first == agents(1) && first != agents(2));
    let clips: HashSet<_> = first.iter().map(|agent| agent.0).collect();
    assert_eq!(clips, HashSet::from(["walk", "stroll"].map(|name| bank.find(name).unwrap())), "creep is too slow");
    assert!(first.iter().any(|agent| agent.1 < 0.3) && first.iter().any(|agent| agent.1 > 0.7));
    assert!(first.iter().any(|agent| agent.2 < 0.96) && first.iter().any(|agent| agent.2 > 1.04));
    assert!(first.iter().all(|agent| (0.9..=1.1).contains(&agent.2)));
}

#[test]
fn joints_are_recorded_for_every_style_and_for_the_built_in_clips() {
    let folder = pack();
    for clips in ["--clips raw", ""] {
        folder.json(&format!("follow in.csv {clips} --joints joints.csv --record roots.csv --record-every 10"));
        let roots = folder.rows("roots.csv");
        let hips: Vec<_> = folder.rows("joints.csv").into_iter().filter(|row| row["joint"] == "Hips").collect();
        assert_eq!([hips.len(), roots.len()], [6 * 20; 2]);
        let is_over = |(hips, root): (&Row, &Row)| (number(hips, "x") - number(root, "x")).abs() < 0.1;
        assert!(hips.iter().zip(&roots).all(is_over), "{clips}");
    }
}

/// A root track that goes this far in a second.
fn track(metres: f64) -> String {
    format!("t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,0.9,{metres},0\n")
}

fn played(report: &Value) -> HashSet<&str> {
    report["clips"].as_array().unwrap().iter().map(|clip| clip["name"].as_str().unwrap()).collect()
}

#[test]
fn root_tracks_are_used_beside_takes_with_legs_unless_figures_are_asked_for() {
    let folder = Folder::new().with("in.csv", people()).with("raw/walk.bvh", WALK);
    let folder = folder.with("raw/stand.csv", track(0.0)).with("raw/dash.csv", track(4.0));
    let report = folder.json("follow in.csv --clips raw");
    assert_eq!(chosen(&report), [("dash", "gait"), ("stand", "as-given"), ("walk", "gait")]);
    assert_eq!(played(&report), HashSet::from(["stand", "walk"]));
    assert!(folder.run("follow in.csv --clips raw").out.contains("dash: a gait of 4.00 m/s; only a root's path"));
    assert_eq!(played(&folder.json("follow in.csv --clips raw --idle stand")), played(&report));
    assert_eq!(folder.json("follow in.csv --clips raw --gait walk")["passed_over"][0]["name"], "dash");

    let posed = folder.run("follow in.csv --clips raw --joints joints.csv");
    assert!(posed.out.contains("not dash, stand: it is only a root's path, and figures"), "{}", posed.out);
}

#[test]
fn root_tracks_carry_the_crowd_where_no_take_is_a_gait() {
    let folder = Folder::new().with("in.csv", people()).with("raw/amble.csv", track(1.3));
    let folder = folder.with("raw/Punch_Enter.bvh", WALK);
    assert_eq!(played(&folder.json("follow in.csv --clips raw")), HashSet::from(["amble"]));
    let folder = folder.with("raw/idle.bvh", standing());
    assert_eq!(played(&folder.json("follow in.csv --clips raw")), HashSet::from(["amble", "idle"]));
    let folder = folder.with("raw/freeze.csv", track(0.0));
    for idle in ["idle", "freeze"] {
        let report = folder.json(&format!("follow in.csv --clips raw --idle {idle}"));
        assert_eq!(played(&report), HashSet::from(["amble", idle]));
    }
}

#[test]
fn recordings_in_the_clips_folder_are_no_clips() {
    let folder = pack();
    let line = "follow in.csv --clips raw --record raw/crowd.glb --record raw/out.csv --joints raw/joints.csv";
    let first = folder.json(line);
    assert_eq!(folder.json(line), first);
    assert!(folder.run(line).err.contains("crowd.glb: skipped, since it is a recording"));
    folder.json("inspect raw/crowd.glb");
}

#[test]
fn an_idle_of_another_skeleton_is_refused() {
    let other = standing().replace("JOINT ", "JOINT other:");
    let folder = Folder::new().with("in.csv", people()).with("raw/walk.bvh", WALK).with("raw/wait.bvh", other);
    folder.assert_refused("follow in.csv --clips raw --idle wait", "\"wait\", whose skeleton is not that of any gait");
}

#[test]
fn a_lone_walk_is_used_whatever_else_its_name_says() {
    let folder = Folder::new().with("in.csv", people()).with("zombie_walk.bvh", WALK);
    assert_eq!(chosen(&folder.json("follow in.csv --clips zombie_walk.bvh")), [("zombie_walk", "gait")]);
}
