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
