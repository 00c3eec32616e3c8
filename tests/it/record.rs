//! The files that `run` writes. The scripts under `.ci` also open them with pandas, NumPy, PedPy and Chromium.

use rootstep::{Scenario, Scene};
use serde_json::{Value, json};

use crate::run::GLIDERS;
use crate::run_folder::{Folder, Row, number};
use crate::scenario_file::finished;

fn run(text: &str, flags: &str) -> Folder {
    let folder = Folder::new().with("a.toml", text);
    folder.json(&format!("run a.toml {flags}"));
    folder
}

fn listed(rows: &[Row], columns: &[&str]) -> String {
    let line = |row: &Row| columns.iter().map(|&column| &*row[column]).collect::<Vec<_>>().join(":");
    rows.iter().map(line).collect::<Vec<_>>().join(" ")
}

#[test]
fn csv_loses_no_precision() {
    let folder = Folder::new();
    folder.json("run --scene offset --agents 50 --frames 9 --record a.csv --record-every 9");
    let run = finished(Scenario::scene(Scene::Offset).agents(50).frames(9));
    let rows = folder.rows("a.csv");
    assert_eq!((rows.len(), rows[0].len()), (100, 24));
    for (row, agent) in rows[50..].iter().zip(run.crowd().agents()) {
        assert_eq!(["x", "y", "z"].map(|column| number(row, column)), agent.position());
        assert_eq!(number(row, "clip_time"), agent.clip_time());
        assert_eq!(number(row, "offset_x"), agent.offset().translation[0]);
        assert_eq!(row["pose_qx"].parse::<f32>().unwrap(), agent.pose().unwrap()[3]);
    }
}

#[test]
fn rows_stay_in_order_when_agents_leave() {
    let text = "dt = 1\nframes = 1\ngroup = [{ name = 'a', clip = 'walk' }, { clip = 'walk', count = 2 }]
        at = [{ time = 0, group = 'a', do = 'despawn' }]";
    assert_eq!(listed(&run(text, "--record a.csv").rows("a.csv"), &["frame", "id"]), "0:0 0:1 0:2 1:1 1:2");
}

#[test]
fn frames_and_agents_are_subsampled_alike_in_every_shard() {
    let rows = |flags: &str| {
        let folder = run(GLIDERS, &format!("--agents 12 --record a.csv --record-every 3 --record-agents 3 {flags}"));
        listed(&folder.rows("a.csv"), &["frame", "id"])
    };
    assert_eq!(rows(""), "0:0 0:4 0:8 3:0 3:4 3:8");
    assert_eq!([rows("--shard 0/2"), rows("--shard 1/2")], ["0:0 3:0", "0:4 0:8 3:4 3:8"]);
}

#[test]
fn npy_states_its_rows_and_holds_them() {
    let folder = run(&format!("{GLIDERS}\noutputs = {{ poses = false, deltas = false }}"), "--record a.npy");
    let bytes = std::fs::read(folder.path("a.npy")).unwrap();
    let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
    let header = std::str::from_utf8(&bytes[10..start]).unwrap();
    assert!(start % 64 == 0 && header.contains("'shape': (20,)") && header.contains("('clip', '<U5')"));
    assert_eq!(bytes.len() - start, 20 * (8 * 8 + 5 * 4));
    assert_eq!(bytes[bytes.len() - 8..], 90_f64.to_le_bytes());
}

#[test]
fn pedpy_text_lies_on_the_ground_with_consecutive_frames() {
    let text = run(GLIDERS, "--record a.txt --record-every 2 --record-agents 2").text("a.txt");
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[1..3], ["# framerate: 1", "# id frame x/m y/m z/m"]);
    assert_eq!(lines[7], "0 2 0.000000 -4.000000 0.000000");
    assert!(lines[8].starts_with("2 2 4.000000 ") && lines.len() == 9);
}

#[test]
fn events_are_listed_at_the_frame_that_ends_their_step() {
    let rows = run(GLIDERS, "--agents 2 --events a.csv").rows("a.csv");
    let found = listed(&rows, &["frame", "id", "kind", "marker", "count"]);
    assert_eq!(found, "2:0:marker:step:1 2:1:marker:step:1 3:0:loop::1 3:1:loop::1");
    let cramped = Folder::new().with("a.toml", format!("{GLIDERS}\noutputs.events = 1"));
    assert_eq!(cramped.json("run a.toml --events a.csv")["events_lost"], 6);
}

#[test]
fn events_can_be_json() {
    let array: Vec<Value> = serde_json::from_str(&run(GLIDERS, "--events a.json").text("a.json")).unwrap();
    let first =
        json!({ "frame": 2, "time": 1.0, "id": 0, "kind": "marker", "clip": "glide", "marker": "step", "count": 1 });
    assert_eq!((array.len(), &array[0]), (8, &first));
    let lines = run(GLIDERS, "--events a.jsonl").text("a.jsonl");
    assert!(lines.lines().map(|line| line.parse::<Value>().unwrap()).eq(array));
}

#[test]
fn a_plot_has_paths_walls_targets_a_scale_and_a_legend() {
    let more = "world.walls = [[-1, 5, 1, 5]]\nat = [{ time = 1, group = 'a', do = 'steer', position = [0, 0, 4] }]";
    let svg = run(&format!("{GLIDERS}\n{more}"), "--plot a.svg --record-agents 2").text("a.svg");
    for label in ["glide", "wall", "target", "0.5 m", "Shows 2 of 4 agents, from 0.00 to 2.00 s"] {
        assert!(svg.contains(&format!(">{label}</text>")), "{label}");
    }
    assert_eq!(svg.matches("stroke=\"#3366cc\" stroke-width=\"1.8\"").count(), 2);
}

#[test]
fn a_name_stays_text_in_every_format() {
    let name = "=1,\"</script>&";
    let folder = run(&GLIDERS.replace("glide", name), "--record a.csv --record a.html --plot a.svg --events b.csv");
    for file in ["a.csv", "b.csv"] {
        assert_eq!(folder.rows(file)[0]["clip"], format!("'{name}"));
    }
    assert!(folder.text("a.svg").contains("=1,&quot;&lt;/script&gt;&amp;"));
    let page = folder.text("a.html");
    assert_eq!(page.matches("</script>").count(), page.matches("<script").count());
}

#[test]
fn a_name_with_another_separator_is_quoted() {
    let folder = run(&GLIDERS.replace("glide", "a;=1"), "--record a.csv --events b.csv");
    for file in ["a.csv", "b.csv"] {
        assert_eq!(folder.rows(file)[0]["clip"], "a;=1");
        assert!(folder.text(file).contains(",\"a;=1\","));
    }
}

#[test]
fn a_recording_holds_the_smoothed_height() {
    let scenario = "frames = 1\ndt = 0.2\ngroup = [{ name = 'a', clip = 'idle' }]\nat = [
        { time = 0, group = 'a', do = 'offset', height_half_life = 1e6 },
        { time = 0, group = 'a', do = 'ground', point = [0, 0.2, 0] },\n]";
    let folder = Folder::new().with("stair.toml", scenario);
    folder.json("run stair.toml --record a.csv");
    let last = folder.rows("a.csv").pop().unwrap();
    assert!((number(&last, "y") - 0.2).abs() < 1e-6 && (number(&last, "offset_y") + 0.2).abs() < 1e-4);
}
