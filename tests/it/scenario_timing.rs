//! Timed spawns, repeated commands and expectations.

use rootstep::{Options, Scenario, Scene};

use crate::run_folder::Folder;
use crate::scenario_file::{agent, assert_at, finished};

/// A group that goes 2 m/s along z, whose table is still open.
const WALKERS: &str = "[[clip]]
name = 'walk'
velocity = [0, 0, 2]
duration = 1
[[group]]
name = 'a'
clip = 'walk'
";
const LATE: &str = "[[group]]\nname = 'b'\nclip = 'walk'\ntime = 2\n";
const SHOVES: &str = "[[at]]\ntime = 0.5\ngroup = 'a'\ndo = 'move'\nby = [1, 0, 0]\nevery = 0.25\nuntil = 2\n";

fn scenario(more: &str) -> Scenario {
    Scenario::parse(&format!("seconds = 4\ndt = 0.25\n{WALKERS}{more}"), ".").unwrap()
}

#[test]
fn a_group_with_a_range_of_times_is_spawned_evenly_over_it() {
    let simulation = finished(scenario("count = 5\ntime = [1, 3]"));
    for number in 0..5 {
        assert_at(agent(&simulation, number), [0.0, 0.0, 2.0 * (3.0 - 0.5 * number as f64)], 1e-6);
    }
}

#[test]
fn a_repeated_command_is_given_as_often_at_any_frame_rate() {
    for dt in [1.0 / 60.0, 0.25, 2.0] {
        assert_at(agent(&finished(scenario(SHOVES).dt(&[dt])), 0), [7.0, 0.0, 8.0], 1e-5);
    }
}

#[test]
fn shards_and_resumed_runs_have_the_same_spawns_and_repeats() {
    let scenario = scenario(&format!("count = 9\ntime = [0, 3]\n{SHOVES}"));
    let whole = finished(scenario.clone()).crowd().hash();
    let shards = (0..3).map(|index| finished(scenario.clone().shard(index, 3)).crowd().hash());
    assert_eq!(shards.fold(0, u64::wrapping_add), whole);
    let snapshot = finished(scenario.clone().frames(5)).snapshot().unwrap();
    assert_eq!(scenario.resume(&snapshot, Options::new()).unwrap().run().unwrap().hash(), whole);
}

#[test]
fn a_file_may_be_some_agents_of_a_scene() {
    let some = finished(Scenario::parse("scene = 'walls'\nagents = 30\nonly = [17, 4]\nframes = 20", ".").unwrap());
    let all = finished(Scenario::scene(Scene::Walls).agents(30).frames(20));
    assert_eq!(some.crowd().len(), 2);
    assert_eq!(agent(&some, 17).position(), agent(&all, 17).position());
}

#[test]
fn run_exits_with_one_if_an_expectation_fails() {
    for (keys, failure) in [
        ("time = 1\nposition = [0, 0, 2]\nheading_deg = 360\nclip = 'walk'\nmovement = 'walking'\ncount = 1", ""),
        ("z = 8.01\nwithin = 0.02", ""),
        ("time = 1\nuntil = 2\nz = [2, 4]", ""),
        ("z = 8.01", "line 10: at 4 s, agent 0's z is "),
        ("time = 1\nuntil = 3\nz = [2, 4]", "at 2.25 s"),
        ("time = 0\ncount = 2", "count is 1, but should be 2"),
        ("heading_deg = [170, 190]", "heading_deg"),
        ("time = 0.5\nclip_time = 0.25", "clip_time is 0.5"),
        ("movement = 'falling'", "movement is walking"),
        ("z = [7, inf]\nx = [-inf, 0]", ""),
        ("z = [9, inf]", "should be from 9 to inf"),
        ("time = 4.1\nz = 9", "at 4 s"),
        ("time = 0\nuntil = 4\nz = 9", "at 0 s, agent 0's z is 0, but should be 9; it fails in 16 later frames too"),
    ] {
        let text = format!("seconds = 4\ndt = 0.25\n{WALKERS}[[expect]]\ngroup = 'a'\n{keys}");
        let output = Folder::new().with("a.toml", text).command("run a.toml").output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some((!failure.is_empty()).into()), "{keys}: {said}");
        assert!(said.contains(failure) && said.is_empty() == failure.is_empty(), "{keys}: {said}");
    }
}

#[test]
fn times_that_make_no_sense_are_refused() {
    let at = "[[at]]\ntime = 1\ngroup = 'a'\ndo = 'detach'\n";
    for (more, words) in [
        ("time = -1".to_owned(), "zero or more"),
        (format!("time = 2\n{at}"), "not spawned until 2 s"),
        (format!("time = 2\n{at}every = 0.1\nuntil = 1.5"), "not spawned until 2 s"),
        (format!("{LATE}[[at]]\ntime = 1\ngroup = 'a'\ndo = 'attach'\nto = 'b'"), "`b` is not spawned until 2 s"),
        (format!("{at}every = '2s'"), "a number"),
        (format!("{at}every = 0"), "at least"),
        (format!("{at}until = 3"), "needs `every`"),
        (format!("{at}every = 1\nuntil = 0.5"), "before the `time`"),
        ("[[expect]]\ngroup = 'a'\ntime = 11\nz = 0".to_owned(), "the run ends at"),
        ("[[expect]]\ngroup = 'a'\ntime = 1".to_owned(), "needs one of"),
    ] {
        let message = Scenario::parse(&format!("{WALKERS}{more}"), ".").unwrap_err().to_string();
        assert!(message.contains(words) && message.contains("line"), "{message}");
    }
}

#[test]
fn no_expectation_is_passed_over_in_silence() {
    let gone = "[[at]]\ntime = 1\ngroup = 'a'\ndo = 'despawn'\n";
    for (top, more, keys, flags, key, words) in [
        ("agents = 8", "", "count = 9", "", "failed", "count is 8"),
        ("", gone, "z = 9", "--agents 8", "failed", "no agents"),
        ("", "", "count = 9", "--agents 8", "unchecked", "`count`"),
        ("", "", "count = 9", "--shard 0/2", "unchecked", "`count`"),
        ("", "", "time = 0\nuntil = 3\nz = [0, 2]", "--seconds 1", "unchecked", "ends before 3 s"),
        ("", "", "time = 4\nz = 9", "--dt 0.03", "failed", "at 3.99 s"),
        ("", "", "time = 0.5\nz = 9", "--resume a.snap", "unchecked", "begins after 0.5 s"),
    ] {
        let text = format!("seconds = 4\ndt = 0.25\n{top}\n{WALKERS}{more}[[expect]]\ngroup = 'a'\n{keys}");
        let folder = Folder::new().with("a.toml", text);
        folder.run("run a.toml --frames 4 --save a.snap");
        let ran = folder.run(format!("run a.toml --json {flags}").trim());
        let report: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
        let said = report[format!("{key}_expectations")][0].as_str().unwrap_or_default();
        assert!(said.contains(words) && ran.err.contains(said), "{keys} {flags}: {report}");
        assert_eq!(ran.code, i32::from(key == "failed"), "{keys} {flags}");
    }
}

#[test]
fn a_command_may_count_on_a_repeat_of_another() {
    let text = "seconds = 4\ngroup = [{ name = 'a', clip = 'walk' }]
[[at]]\ntime = 0\nevery = 2\ngroup = 'a'\ndo = 'montage'\nclip = 'jump'
[[at]]\ntime = 2\ngroup = 'a'\ndo = 'warp'\nposition = [1, 0, 7]
[[at]]\ntime = 2\ngroup = 'a'\ndo = 'set'\nrate = 0";
    let simulation = finished(Scenario::parse(text, ".").unwrap());
    assert_at(agent(&simulation, 0), [1.0, 0.0, 7.0], 1e-3);
}

#[test]
fn agents_that_would_never_be_there_are_pointed_out() {
    assert!(scenario("time = [3, 5]").warnings()[0].contains("before all this group is spawned"));
    let error = Scenario::parse(&format!("only = [1]\n{WALKERS}"), ".").unwrap_err();
    assert!(error.message().contains("there is no agent 1"), "{error}");
}
