//! The `bench` command. Nothing here depends on how long anything takes.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use rootstep::{Backend, Crowd, Options, Scenario, Scene};
use serde_json::{Value, json};

pub(crate) fn rootstep(folder: &Path, line: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_rootstep")).current_dir(folder).args(line.split(' ')).output().unwrap()
}

pub(crate) fn bench(folder: &Path, flags: &str) -> Output {
    rootstep(folder, &format!("bench --seconds 0 --frames 5 {flags}"))
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8(bytes.to_vec()).unwrap()
}

pub(crate) fn report(output: &Output) -> Value {
    assert_eq!(output.status.code(), Some(0), "{}", text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

pub(crate) fn read(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn every_scene_is_reported_with_the_hash_of_a_run() {
    let report = report(&bench(Path::new("."), "--agents 300 --seed 3 --json"));
    assert!(report["schema"] == 1 && report["compiler"].as_str().unwrap().starts_with("rustc"));
    assert_eq!(list(&report["results"]).len(), Scene::ALL.len());
    for (result, &scene) in list(&report["results"]).iter().zip(Scene::ALL) {
        let scenario = Scenario::scene(scene).agents(300).seed(3).frames(5);
        let hash = scenario.start(Options::new()).unwrap().run().unwrap().hash();
        assert_eq!((&result["scene"], &result["hash"]), (&json!(scene.to_string()), &json!(format!("{hash:016x}"))));
        let number = |key: &str| result[key].as_f64().unwrap();
        for key in ["ns_per_agent", "p50_ms", "bytes_per_agent", "per_entity_ns", "per_entity_baked_ns", "streaming_ns"]
        {
            assert!(number(key) > 0.0, "{scene}: {key}");
        }
        assert!(number("p50_ms") <= number("p99_ms") && number("p99_ms") <= number("max_ms"));
        let ran = |name: &str| list(&result["stages"]).iter().any(|stage| stage["name"] == name);
        for (stage, scenes) in [
            ("walls", &[Scene::Walls, Scene::City][..]),
            ("terrain", &[Scene::Terrain, Scene::City]),
            ("offset", &[Scene::Offset, Scene::City]),
            ("decide", &[Scene::Locomotion, Scene::City]),
            ("attach", &[Scene::City]),
        ] {
            assert_eq!(ran(stage), scenes.contains(&scene), "{stage} in {scene}");
        }
        assert_eq!(list(&result["parts"]).is_empty(), scene != Scene::Plain);
    }
}

#[test]
fn lists_multiply_out_once_each_and_keep_the_hash() {
    let widest = Backend::available().last().unwrap();
    let flags =
        format!("--scene move --agents 1k,1000 --threads 1,2 --chunk 0,256 --backend scalar,auto,{widest} --json");
    let report = report(&bench(Path::new("."), &flags));
    let results = list(&report["results"]);
    assert_eq!(results.len(), 8);
    assert!(results.iter().all(|result| result["hash"] == results[0]["hash"] && result["backend"] != "auto"));
}

#[test]
fn only_a_slowdown_or_a_changed_hash_is_held_against_a_run() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, flags) = (folder.path(), "--scene move --agents 300");
    assert!(text(&bench(folder, &format!("{flags} --save old.json")).stdout).contains("per-entity"));
    let compare = |ns: f64, hash: Option<&str>| {
        let mut saved = read(&folder.join("old.json"));
        saved["results"][0]["ns_per_agent"] = json!(ns);
        hash.inspect(|hash| saved["results"][0]["hash"] = json!(hash));
        fs::write(folder.join("edited.json"), saved.to_string()).unwrap();
        let output = bench(folder, &format!("{flags} --compare edited.json"));
        let said = text(&output.stderr);
        (output.status.code().unwrap(), said.contains("regression: move"), said.contains("hash of move"))
    };
    assert_eq!(compare(1e12, None), (0, false, false));
    assert_eq!(compare(1e-6, None), (1, true, false));
    assert_eq!(compare(1e12, Some("0")), (0, false, true));
    assert_eq!(compare(0.0, None), (2, false, false));
    let unrelated = bench(folder, "--scene plain --compare old.json");
    assert!(unrelated.status.code() == Some(2) && text(&unrelated.stderr).contains("none of the cases"));
}

#[test]
fn bad_input_is_refused_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("other.json"), "{\"schema\": 1}").unwrap();
    for (flags, cause) in [
        ("--compare missing.json", "missing.json"),
        ("--compare other.json", "not a saved result"),
        ("--scene citty", "did you mean `city`"),
        ("--agents 0", "from 1 to"),
        ("--agents 100,000", "commas separate sizes"),
        ("--agents 99999999999M", "from 1 to"),
        ("--threads 1,5000", "the limit is"),
        ("--seconds nan", "from 0 to"),
        ("--plot nowhere/cost.svg", "nowhere"),
        ("--plot same --trace same", "two outputs"),
        ("--pairs --trace trace.json", "add --scene"),
        ("--pairs --dt 0.1", "add --scene"),
        ("--strict", "--compare"),
        ("--worst 0 --trace-worst trace.json", "no frames"),
        ("--scene city,plain --walls 10", "no street plan"),
        ("--scene plain --shard 2/2", "no shard 2/2"),
        ("--mirror", "a built-in scene"),
        ("missing.toml", "missing.toml"),
        ("city", "--scene city"),
    ] {
        // Any work at all would take this many frames.
        let output = rootstep(folder.path(), &format!("bench --frames 1000000000 {flags}"));
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{flags}");
        assert!(text(&output.stderr).contains(cause), "{flags}: {}", text(&output.stderr));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn every_stage_of_a_trace_lies_in_a_chunk_of_a_named_thread() {
    let folder = tempfile::tempdir().unwrap();
    report(&bench(folder.path(), "--scene blend --agents 1024 --threads 2 --chunk 256 --trace trace.json --json"));
    let trace = read(&folder.path().join("trace.json"));
    let events = |key: &'static str, value: &'static str| {
        list(&trace["traceEvents"]).iter().filter(move |event| event[key] == value)
    };
    let span = |event: &Value| {
        let [start, length] = ["ts", "dur"].map(|key| event[key].as_f64().unwrap());
        (start, start + length)
    };
    assert_eq!((events("name", "step").count(), events("cat", "chunk").count()), (3, 12));
    assert!(events("name", "mix").count() >= 12);
    for stage in events("cat", "stage") {
        let holds = |chunk: &Value| span(chunk).0 <= span(stage).0 && span(stage).1 <= span(chunk).1;
        assert!(events("cat", "chunk").any(|chunk| chunk["tid"] == stage["tid"] && holds(chunk)), "{stage}");
        assert!(events("name", "thread_name").any(|name| name["tid"] == stage["tid"]), "{stage}");
    }
}

#[test]
fn a_plot_has_a_point_for_each_size_of_each_line() {
    let folder = tempfile::tempdir().unwrap();
    report(&bench(folder.path(), "--scene move,blend --agents 10,1000 --plot cost.svg --json"));
    let svg = fs::read_to_string(folder.path().join("cost.svg")).unwrap();
    assert_eq!(svg.matches("<circle").count(), 2 * (2 + 3));
    assert!([">move<", ">blend<", ">streaming limit<", ">1,000<"].iter().all(|label| svg.contains(label)));
    assert!(!svg.contains("NaN"));
}

#[test]
fn each_pair_is_timed_on_its_own_scenes_with_all_of_its_sides() {
    let report = report(&bench(Path::new("."), "--pairs --agents 300 --json"));
    let pairs = list(&report["pairs"]);
    let names: Vec<_> = pairs.iter().map(|pair| pair["pair"].as_str().unwrap()).collect();
    assert_eq!(names, ["clips", "spawn", "snapshot", "snapshot", "walls", "threads", "ground", "coarse", "joints"]);
    assert!(list(&report["results"]).is_empty());
    let sides: Vec<_> = pairs.iter().map(|pair| list(&pair["sides"]).len()).collect();
    assert_eq!(sides, [3, 4, 3, 3, 2, 2, 3, 3, 5]);
    let cities: Vec<_> = pairs.iter().filter(|pair| pair["scene"] == "city").map(|pair| &pair["pair"]).collect();
    assert_eq!(cities, ["snapshot", "coarse"]);
    assert!(
        pairs.iter().flat_map(|pair| list(&pair["sides"])).all(|side| side["ns_per_agent"].as_f64().unwrap() > 0.0)
    );
}

#[test]
fn bytes_moved_are_the_sizes_of_the_columns_that_a_scene_reads_and_writes() {
    let report =
        report(&bench(Path::new("."), "--scene move,plain,terrain,controller,blend --agents 20k --worst 0 --json"));
    let [moving, plain, terrain, controller, blend] = list(&report["results"]) else { panic!("{report}") };
    let total = |result: &Value| result["bytes_moved_per_agent"].as_f64().unwrap();
    let stage = |result: &Value, name: &str| {
        let stage = list(&result["stages"]).iter().find(|stage| stage["name"] == name);
        stage.map_or(0.0, |stage| stage["bytes_moved_per_agent"].as_f64().unwrap())
    };
    // Four f64 and eight i32 are read. The clock, x and z change in every frame, and the rate and clip never.
    let read = 4.0 * 8.0 + 8.0 * 4.0;
    assert!((read + 24.0..=read + 24.0 + 7.0 * 4.0).contains(&total(moving)), "{moving}");
    assert!(stage(moving, "plain") > read && stage(terrain, "plain") == 0.0);
    // A flat walk has three f32 of delta and five of pose.
    assert!((total(plain) - total(moving) - 8.0 * 4.0).abs() < 1e-9, "{plain}");
    // The clip and rate are read, and the clock is read and written. So is the height.
    assert!((stage(terrain, "advance") - 28.0).abs() < 0.5, "{terrain}");
    assert!((stage(terrain, "terrain") - 16.0).abs() < 0.5, "{terrain}");
    // A controller's x, z, heading, kept sine and one setting are read, and its delta is written. So may its sine be.
    let least = 2.0 * 8.0 + 5.0 * 4.0 + 3.0 * 4.0;
    assert!((least..least + 3.0 * 4.0 + 1e-9).contains(&stage(controller, "apply")), "{controller}");
    assert!(stage(blend, "advance") == 0.0 && stage(blend, "mix") > 28.0, "{blend}");
    assert!(list(&report["results"]).iter().all(|result| result["bandwidth_gb_s"].as_f64().unwrap() > 0.0));
}

#[test]
fn a_timed_step_gives_the_stages_that_ran_within_the_call_and_changes_no_bit() {
    let scenario = Scenario::scene(Scene::Walls).agents(700).frames(2);
    let mut timed = scenario.start(Options::new().threads(2).chunk(256)).unwrap();
    let began = Instant::now();
    let frame = timed.step_timed().unwrap();
    let elapsed = began.elapsed();
    let step = timed.step_with(Crowd::step_timed).unwrap();
    let names = |stages: &[(&'static str, Duration)]| stages.iter().map(|stage| stage.0).collect::<Vec<_>>();
    assert_eq!(names(&step), ["schedule", "advance", "extract", "apply", "walls", "ground", "other"]);
    assert_eq!(names(&frame), [&["commands"], &names(&step)[..]].concat());
    let total: Duration = frame.iter().map(|stage| stage.1).sum();
    assert!(Duration::ZERO < total && total <= elapsed);
    assert!(timed.crowd_mut().step_timed(-1.0).is_err());
    assert_eq!(timed.crowd().hash(), scenario.start(Options::new()).unwrap().run().unwrap().hash());
}
