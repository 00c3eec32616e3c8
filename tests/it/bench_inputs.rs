//! `bench` on a user's scenario, bank, clips or snapshot, and its worst frames.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::bench::{list, read, report, rootstep, text};

/// The command on line 9 is due at the start of frame 3, and that on line 15 at the start of frame 5.
const FADE_AND_LEAVE: &str = "frames = 6
dt = 0.03125
seed = 4
[[group]]
name = 'all'
count = 300
clip = ['walk', 'jog']
phase = [0, 1]
[[at]]
time = 0.0625
group = 'all'
do = 'play'
clip = 'run'
fade = 1
[[at]]
time = 0.125
group = 'all'
do = 'despawn'
";

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("leave.toml"), FADE_AND_LEAVE).unwrap();
    for file in ["clips/walk.csv", "clips/jog.csv", "scenarios/doorway.toml"] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("data").join(file);
        fs::copy(&source, folder.path().join(source.file_name().unwrap())).unwrap();
    }
    folder
}

fn result(folder: &Path, flags: &str) -> Value {
    report(&rootstep(folder, &format!("bench {flags} --seconds 0 --json")))["results"][0].clone()
}

#[test]
fn whatever_run_takes_is_timed_and_ends_with_the_hash_of_that_run() {
    let folder = folder();
    let folder = folder.path();
    for line in [
        "bake walk.csv jog.csv -o two.bank",
        "run doorway.toml --agents 50 --frames 9 --save at9.snap",
        "run --scene fading --agents 50 --seed 2 --frames 9 --save fading.snap",
    ] {
        assert!(rootstep(folder, line).status.success(), "{line}");
    }
    for (flags, name) in [
        ("./doorway.toml", "doorway.toml"),
        ("doorway.toml --agents 300 --seed 5 --frames 20 --dt 0.1,0.02 --shard 1/2 --coarse", "doorway.toml"),
        ("doorway.toml --resume at9.snap --frames 7", "doorway.toml"),
        ("leave.toml --frames 4", "leave.toml"),
        ("two.bank --agents 300 --frames 5", "two.bank"),
        ("walk.csv jog.csv --mirror --distance 3 --agents 300 --frames 5", "walk.csv and 1 more"),
        ("--scene walls --walls 20 --agents 300 --frames 5", "walls"),
        ("--resume fading.snap --frames 5", "fading"),
    ] {
        let run = report(&rootstep(folder, &format!("run {flags} --json")));
        let result = result(folder, flags);
        assert_eq!((&result["scene"], &result["hash"]), (&json!(name), &run["hash"]), "{flags}");
        assert!(result["ns_per_agent"].as_f64().unwrap() > 0.0 && list(&result["stages"]).len() > 2, "{flags}");
    }
}

#[test]
fn each_worst_frame_has_its_own_commands_and_stages() {
    let result = result(folder().path(), "leave.toml --worst 100");
    assert_eq!((&result["agents"], &result["timed_frames"]), (&json!(300), &json!(6)));
    let mut frames = list(&result["worst_frames"]).to_vec();
    assert!(frames.is_sorted_by(|a, b| a["ms"].as_f64() >= b["ms"].as_f64()));
    frames.sort_by_key(|frame| frame["frame"].as_u64());
    let column = |read: fn(&Value) -> Value| frames.iter().map(read).collect::<Value>();
    assert_eq!(column(|frame| frame["frame"].clone()), json!([1, 2, 3, 4, 5, 6]));
    assert_eq!(column(|frame| frame["time"].clone()), json!([0.0, 0.03125, 0.0625, 0.09375, 0.125, 0.15625]));
    assert_eq!(
        column(|frame| frame["commands"].clone()),
        json!([[], [], ["play `all` (line 9)"], [], ["despawn `all` (line 15)"], []])
    );
    let mixes = column(|frame| list(&frame["stages"]).iter().any(|stage| stage["name"] == "mix").into());
    assert_eq!(mixes, json!([false, false, true, true, false, false]));
}

#[test]
fn a_frames_commands_include_repeats_and_late_spawns() {
    let folder = folder();
    let late = "frames = 4\ndt = 0.5\n[[group]]\nname = 'late'\nclip = 'walk'\ncount = 2\ntime = [0, 1]\n";
    let shove = "[[at]]\ntime = 0.5\nevery = 1\ngroup = 'late'\ndo = 'move'\nby = [1, 0, 0]\n";
    fs::write(folder.path().join("late.toml"), [late, shove].concat()).unwrap();
    let mut frames = list(&result(folder.path(), "late.toml --worst 4")["worst_frames"]).to_vec();
    frames.sort_by_key(|frame| frame["frame"].as_u64());
    assert_eq!(
        frames.iter().map(|frame| frame["commands"].clone()).collect::<Value>(),
        json!([[], ["move `late` (line 8)"], ["spawn `late` (line 3)"], ["move `late` (line 8)"]])
    );
}

#[test]
fn the_frame_with_a_thousand_times_the_work_is_the_worst_and_the_only_one_traced() {
    let folder = folder();
    // A step among walls is cut into parts of 1/30 s.
    let flags = "doorway.toml --agents 1000 --frames 5 --dt 0.03,0.03,0.03,33,0.03 --worst 1 --trace-worst worst.json --trace middle.json";
    let result = result(folder.path(), flags);
    assert_eq!(list(&result["worst_frames"]).iter().map(|frame| &frame["frame"]).collect::<Vec<_>>(), [4]);
    let traced = |file: &str| {
        let trace = read(&folder.path().join(file));
        list(&trace["traceEvents"]).iter().filter_map(|event| event["args"]["frame"].as_u64()).collect::<Vec<_>>()
    };
    assert_eq!((traced("worst.json"), traced("middle.json")), (vec![4], vec![2, 3, 4]));
}

#[test]
fn a_scenes_worst_frames_say_how_many_agents_were_commanded() {
    // Each agent is steered once in 480 ticks.
    let result = result(Path::new("."), "--scene locomotion --agents 960 --frames 5 --worst 2");
    let commands: Vec<_> = list(&result["worst_frames"]).iter().map(|frame| &frame["commands"]).collect();
    assert_eq!(commands, [&json!(["steer × 2"]); 2]);
}

#[test]
fn a_scenario_that_has_been_changed_fails_a_strict_comparison_by_its_hash() {
    let folder = folder();
    let folder = folder.path();
    result(folder, "leave.toml --frames 4 --save old.json");
    fs::write(folder.join("leave.toml"), FADE_AND_LEAVE.replace("fade = 1", "fade = 2")).unwrap();
    let output = rootstep(folder, "bench leave.toml --frames 4 --seconds 0 --compare old.json --strict");
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("changed hash"));
}

#[test]
fn an_input_with_nothing_to_time_or_that_would_be_overwritten_is_refused() {
    let folder = folder();
    fs::write(folder.path().join("nobody.toml"), "[[group]]\ncount = 0\nclip = 'walk'").unwrap();
    for (flags, cause) in [
        ("nobody.toml", "no agents to time"),
        ("leave.toml --frames 0", "no frames to time"),
        ("--scene plain --agents 1 --shard 0/2", "no agents to time"),
        ("leave.toml --trace-worst leave.toml", "this is an input"),
        ("leave.toml --scene city", "cannot be used with"),
    ] {
        let output = rootstep(folder.path(), &format!("bench {flags}"));
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{flags}");
        assert!(text(&output.stderr).contains(cause), "{flags}: {}", text(&output.stderr));
    }
}

#[test]
fn run_gives_the_time_of_a_frame_with_and_without_its_commands() {
    let folder = folder();
    let run = report(&rootstep(folder.path(), "run leave.toml --json"));
    for key in ["ms_per_frame", "ns_per_agent"] {
        assert!(run[format!("{key}_with_commands")].as_f64() > run[key].as_f64(), "{run}");
    }
    assert!(text(&rootstep(folder.path(), "run leave.toml").stdout).contains("ms a frame with commands"));
}

#[test]
fn a_crowd_that_ends_empty_has_the_hash_of_its_last_agents() {
    let folder = folder();
    let last = report(&rootstep(folder.path(), "run leave.toml --frames 4 --json"));
    assert_eq!(result(folder.path(), "leave.toml")["hash"], last["hash"]);
    assert_ne!(last["hash"], "0000000000000000");
}
