//! `bench --compare --strict`, against saved results that are edited far enough for any machine to agree.

use std::fs;
use std::process::Output;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::bench::{bench, list, read, text};

const CASE: &str = "--scene move --agents 300";

/// A saved result that is so slow that every run passes.
struct Saved {
    folder: TempDir,
    json: Value,
}

impl Saved {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        assert!(bench(folder.path(), &format!("{CASE} --save old.json")).status.success());
        let mut json = read(&folder.path().join("old.json"));
        json["results"][0]["ns_per_agent"] = json!(1e15);
        json["results"][0]["p99_ms"] = json!(1e15);
        Self { folder, json }
    }

    fn run(&self, edits: &[(&str, Value)], flags: &str) -> Output {
        let mut json = self.json.clone();
        edits.iter().for_each(|(key, value)| json["results"][0][key] = value.clone());
        fs::write(self.folder.path().join("edited.json"), json.to_string()).unwrap();
        bench(self.folder.path(), &format!("{flags} --compare edited.json"))
    }

    /// The exit status, and the case's entry in the comparison.
    fn strictly(&self, edits: &[(&str, Value)]) -> (i32, Value) {
        let output = self.run(edits, &format!("{CASE} --strict --json"));
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        (output.status.code().unwrap(), report["comparison"][0].clone())
    }
}

#[test]
fn strict_fails_on_each_of_hash_memory_tail_and_speed_and_names_it() {
    let saved = Saved::new();
    let bytes = saved.json["results"][0]["bytes_per_agent"].as_f64().unwrap();
    for (key, value, check, attempts, lenient_status) in [
        ("hash", json!("0"), "hash", 1, 0),
        ("bytes_per_agent", json!(bytes / 1.02), "memory", 1, 0),
        ("p99_ms", json!(1e-12), "tail", 2, 0),
        ("ns_per_agent", json!(1e-12), "speed", 2, 1),
    ] {
        let edits = [(key, value)];
        let (status, change) = saved.strictly(&edits);
        assert_eq!((status, &change["failed"], &change["attempts"]), (1, &json!([check]), &json!(attempts)));
        assert_eq!(saved.run(&edits, CASE).status.code(), Some(lenient_status), "{key}");
    }
}

#[test]
fn strict_passes_a_faster_run_with_no_more_memory_at_the_first_attempt() {
    let saved = Saved::new();
    for edits in [&[][..], &[("bytes_per_agent", json!(1e6))]] {
        let (status, change) = saved.strictly(edits);
        assert_eq!((status, &change["verdict"], &change["attempts"]), (0, &json!("passed"), &json!(1)));
    }
}

#[test]
fn a_run_too_noisy_to_decide_is_measured_again_and_then_exits_with_3() {
    let saved = Saved::new();
    let noisy = [("ns_per_agent", json!(10.0)), ("noise", json!(1e30))];
    let (status, change) = saved.strictly(&noisy);
    assert_eq!((status, &change["undecided"], &change["attempts"]), (3, &json!(["speed"]), &json!(3)));
    assert_eq!(change["regressed"], false);
    let output = saved.run(&noisy, &format!("{CASE} --strict"));
    assert!(text(&output.stdout).contains("UNDECIDED: speed") && text(&output.stderr).contains("too noisy to decide"));
    assert_eq!(saved.strictly(&[&noisy[..], &[("hash", json!("0"))]].concat()).0, 1);
}

#[test]
fn strict_refuses_a_result_that_cannot_answer_every_check() {
    let saved = Saved::new();
    for (edits, flags, cause) in [
        (&[][..], format!("{CASE} --seed 1"), "another --seed"),
        (&[], format!("{CASE} --dt 1/30"), "another --dt"),
        (&[], format!("{CASE} --coarse"), "another --coarse"),
        (&[], format!("{CASE},400"), "a result for move (400 agents"),
        (&[("p99_ms", Value::Null)], CASE.to_owned(), "`p99_ms`"),
    ] {
        let output = saved.run(edits, &format!("{flags} --strict"));
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{flags}");
        assert!(text(&output.stderr).contains(cause), "{flags}: {}", text(&output.stderr));
        assert_eq!(saved.run(edits, &flags).status.code(), Some(0), "{flags}");
    }
}

#[test]
fn a_result_with_only_the_keys_of_the_first_release_compares_strictly() {
    let mut saved = Saved::new();
    let keys =
        "scene agents threads chunk backend ns_per_agent noise p99_ms bytes_per_agent per_entity_ns streaming_ns hash";
    let now = &list(&saved.json["results"])[0];
    let result: Value = keys.split(' ').map(|key| (key, now[key].clone())).collect();
    let settings = json!({"seed": 0, "dt": 0.016666666666666666, "hash_frames": 5, "seconds": 1.0});
    saved.json = json!({"schema": 1, "settings": settings, "results": [result]});
    assert_eq!(saved.strictly(&[]).0, 0);
    assert_eq!(saved.strictly(&[("hash", json!("0"))]).0, 1);
}
