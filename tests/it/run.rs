//! The command `run`, as a user runs it.

use std::process::Stdio;

use rootstep::{Bank, Scenario, Scene};
use serde_json::{Value, json};

use crate::run_folder::Folder;
use crate::scenario_file::finished;

const WALK: &str = "t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,0.9,1.5,0\n";
pub(crate) const GLIDERS: &str = "dt = 0.5\nframes = 4
    clip = [{ name = 'glide', velocity = [0, 0, 2], duration = 1.5, markers = { step = 0.75 } }]
    group = [{ name = 'a', clip = 'glide', count = 2 }, { name = 'b', clip = 'glide', heading_deg = 90, count = 2 }]";

fn hash(report: &Value) -> u64 {
    u64::from_str_radix(report["hash"].as_str().filter(|digits| digits.len() == 16).unwrap(), 16).unwrap()
}

#[test]
fn the_report_has_the_hash_of_the_library() {
    let report = Folder::new().json("run --scene city --agents 2e2 --frames 7 --seed 3 --backend portable --threads 2");
    let run = finished(Scenario::scene(Scene::City).agents(200).frames(7).seed(3));
    assert_eq!(hash(&report), run.crowd().hash());
    let keys = ["schema", "agents", "frames", "backend", "threads"].map(|key| report[key].clone());
    assert_eq!(json!(keys), json!([1, 200, 7, "portable", 2]));
    assert!(report["ns_per_agent"].as_f64().unwrap() > 0.0);
}

#[test]
fn no_input_means_a_hundred_thousand_agents_and_no_agents_is_no_fault() {
    let folder = Folder::new();
    assert_eq!(folder.json("run --frames 0")["agents"], 100_000);
    let empty = folder.json("run --scene city --agents 0 --frames 2 --record a.html --record a.npy --plot a.svg");
    assert_eq!((hash(&empty), &empty["ns_per_agent"]), (0, &json!(0.0)));
}

#[test]
fn flags_override_the_scenario() {
    let report = Folder::new().with("a.toml", GLIDERS).json("run a.toml --dt 1/10,0.4 --seconds 3 --agents 10");
    assert_eq!((&report["agents"], &report["frames"]), (&json!(10), &json!(12)));
    assert!((report["mean_distance_m"].as_f64().unwrap() - 6.0).abs() < 1e-4);
}

#[test]
fn clip_files_with_their_flags_and_banks_are_inputs() {
    let folder = Folder::new().with("walk.csv", WALK);
    // Rates average 1.
    let distance = folder.json("run walk.csv --unit 2 --agents 1000 --dt 1 --frames 1")["mean_distance_m"].clone();
    assert!((distance.as_f64().unwrap() - 3.0).abs() < 0.05);
    Bank::builtin().write(folder.path("all")).unwrap();
    assert_eq!(hash(&folder.json("run all --agents 50")), hash(&folder.json("run --agents 50")));
}

#[test]
fn shards_add_up_and_a_resumed_run_goes_on() {
    let folder = Folder::new();
    let city = |flags: &str| hash(&folder.json(&format!("run --scene city --agents 150 {flags}")));
    let whole = city("--frames 40");
    assert_eq!(city("--frames 40 --shard 0/2").wrapping_add(city("--frames 40 --shard 1/2")), whole);
    city("--frames 15 --save a.snap");
    city("--frames 15 --resume a.snap --save a.snap --record a.csv");
    assert_eq!(folder.rows("a.csv")[0]["frame"], "15");
    assert_eq!(hash(&folder.json("run --resume a.snap --frames 10")), whole);
    folder.assert_refused("run --resume a.snap --seed 9", "a.snap: the snapshot is of another seed");
}

#[test]
fn bad_input_exits_with_2_and_touches_no_file() {
    let folder = Folder::new().with("a.toml", GLIDERS).with("walk.csv", WALK).with("old.csv", "old");
    let folder = folder.with("b.toml", "clip = [{ name = 'w', file = 'walk.csv' }]\ngroup = [{ clip = 'w' }]");
    for (flags, words) in [
        ("--scene cty", "did you mean `city`?"),
        ("city", "--scene city"),
        ("none.toml", "none.toml"),
        ("a.toml walk.csv", "only input"),
        ("a.toml --mirror", "[[clip]] tables"),
        ("--dt -1", "must not be negative"),
        ("--dt 1/0", "finite"),
        ("--dt 0,02", "decimal comma"),
        ("--seconds nan", "finite"),
        ("--seconds 1e300", "at most"),
        ("--agents 3000000000", "the limit is"),
        ("--agents -5", "whole number"),
        ("--shard 2/2", "count from 0"),
        ("--shard 1", "such as 0/4"),
        ("--backend neon", "choices"),
        ("--record-every 0", "--record-every"),
        ("--record a.xlsx", ".npy"),
        ("--record none/a.csv", "folder exists"),
        ("--events old.csv", "two outputs"),
        ("a.toml --save a.toml", "is an input"),
        ("b.toml --record walk.csv", "is an input"),
        ("a.toml --dt 0 --record a.txt", "frame rate"),
        ("--resume walk.csv", "not a rootstep snapshot"),
    ] {
        folder.assert_refused(&format!("run --record old.csv {flags}"), words);
    }
    assert_eq!(folder.names(), ["a.toml", "b.toml", "old.csv", "walk.csv"]);
    assert_eq!([folder.text("old.csv"), folder.text("walk.csv")], ["old", WALK]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = Folder::new().command("run --agents 1").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(done.status.success() && done.stderr.is_empty());
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_reported_and_leaves_the_old_files_whole() {
    let folder = Folder::new().with("a.csv", "old").with("a.svg", "old");
    let script = "ulimit -f 64 && exec \"$0\" run --agents 100 --record a.csv --plot a.svg";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_rootstep")]).current_dir(folder.path(""));
    crate::run_folder::assert_bad_input(&shell.output().unwrap(), "error: a.csv: ");
    assert_eq!(folder.names(), ["a.csv", "a.svg"]);
    assert_eq!([folder.text("a.csv"), folder.text("a.svg")], ["old", "old"]);
    if cfg!(target_os = "linux") {
        folder.assert_refused("run --agents 1 --plot a.svg --save /dev/full", "the disk is full");
        folder.assert_refused("run --agents 2000 --plot a.svg --events /dev/full", "the disk is full");
        assert_eq!(folder.text("a.svg"), "old");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_run_with_whole_files_from_which_it_can_go_on() {
    let folder = Folder::new();
    let line = "run --agents 3 --frames 1e12 --record a.csv --record a.html --save a.snap --json";
    let mut child = folder.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // Rows are written only once the signal is being caught.
    let has_rows = |name: &String| folder.path(name).metadata().is_ok_and(|file| file.len() > 0);
    while !folder.names().iter().any(has_rows) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let done = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&done.stdout).unwrap();
    let frames = report["frames"].as_u64().unwrap();
    assert_eq!((done.status.code(), &report["interrupted"]), (Some(130), &json!(true)));
    assert_eq!(folder.names(), ["a.csv", "a.html", "a.snap"]);
    assert_eq!(folder.rows("a.csv").len() as u64, 3 * (frames + 1));
    assert!(folder.text("a.html").ends_with("</html>\n"));
    let unbroken = folder.json(&format!("run --agents 3 --frames {}", frames + 5));
    assert_eq!(hash(&folder.json("run --resume a.snap --frames 5")), hash(&unbroken));
}

#[test]
fn giants_and_crowds_that_stand_still_are_warned_of() {
    use crate::walk_take::{WALK, in_place};
    let folder = Folder::new().with("walk.bvh", WALK).with("still_walk.bvh", in_place());
    let said = |inputs: &str| folder.run(&format!("run {inputs} --agents 1 --frames 1")).err;
    assert!(said("walk.bvh --unit 1").contains("implausible size"));
    assert!(said("still_walk.bvh --unit cm").contains("no travel"));
    assert_eq!(said("walk.bvh still_walk.bvh --unit cm"), "");
}
