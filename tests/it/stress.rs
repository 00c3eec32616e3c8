//! Short, seeded stress runs, and the command.

use std::path::Path;
use std::process::{Command, Output};

use rootstep::lab::stress::{MOST_BORDERLINE, Plan, Report, Subject, run};
use rootstep::{Bank, Comparison, Crowd, Options, Scenario, Scene, Settings, Spawn, World};

use crate::run_folder::Folder;

fn run_for(plan: Plan, frames: u64) -> Report {
    let mut report = run(&Plan { frames: Some(frames), ..plan.clone() }, &|_| true).unwrap();
    report.limit_borderline(MOST_BORDERLINE, plan.seed);
    assert_eq!(report.violation, None);
    report
}

fn stress(flags: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rootstep"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).arg("stress").args(flags.split(' ')).output().unwrap()
}

fn json(flags: &str, code: i32) -> serde_json::Value {
    let output = stress(&format!("{flags} --json"));
    assert_eq!(output.status.code(), Some(code), "{flags}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn a_short_run_uses_every_feature_and_finds_nothing() {
    let report = run_for(Plan { agents: Some(33), ..Plan::default() }, 3000);
    assert_eq!(report.tally.features().len(), 34, "{:?}", report.tally.features());
    assert!(report.refusals > 100 && report.at_two_rates > 100, "{report:?}");
    assert!(report.tally.compared > report.agent_steps, "{report:?}");
    assert!(report.tally.borderline < report.tally.compared / 50, "{report:?}");
}

#[test]
fn a_crowd_of_several_chunks_finds_nothing() {
    assert!(run_for(Plan { seed: 1, agents: Some(513), ..Plan::default() }, 100).agent_steps > 10_000);
}

#[test]
fn every_agent_of_every_scene_is_compared() {
    for &scene in Scene::ALL {
        let report = run_for(Plan { subject: Subject::scene(scene), agents: Some(60), ..Plan::default() }, 30);
        assert_eq!((report.agent_steps, report.tally.compared), (1800, 1800), "{scene}");
    }
}

#[test]
fn every_example_and_past_finding_holds_as_it_is_written() {
    for folder in ["data/scenarios", "tests/data/findings"] {
        for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap() {
            let path = entry.unwrap().path();
            let scenario = Scenario::read(&path).unwrap();
            let mut simulation = scenario.start(Options::new()).unwrap();
            let frames = simulation.frames_left().min(150);
            let plan =
                Plan { subject: Subject::file(scenario, &path).unwrap(), frames: Some(frames), ..Plan::default() };
            let report = run(&plan, &|_| true).unwrap();
            assert_eq!((report.violation, report.frames), (None, frames), "{path:?}");
            while simulation.frames_left() > 0 {
                simulation.step().unwrap();
                assert_eq!(simulation.unmet_expectations(), [""; 0]);
            }
        }
    }
}

#[test]
fn findings_on_steep_ground_still_meet_their_thresholds() {
    for name in ["nanometres-on-a-steep-slope", "weightless-in-a-gully"] {
        let report = json(&format!("tests/data/findings/{name}.toml --frames 4"), 0);
        assert!(report["borderline"].as_u64().unwrap() > 0, "{name}");
    }
}

#[test]
fn a_scenario_is_run_as_written_and_then_with_other_frame_times() {
    // It has 40 agents and 720 frames.
    let report = json("data/scenarios/doorway.toml --frames 800", 0);
    assert_eq!([&report["rounds"], &report["agent_steps"], &report["compared"]], [2, 32_000, 32_000]);
}

#[test]
fn clips_and_banks_are_given_random_commands() {
    let folder = Folder::new().with("all.bank", Bank::builtin().as_bytes());
    for input in ["data/clips/walk.csv data/clips/jump.csv", folder.path("all.bank").to_str().unwrap()] {
        assert!(json(&format!("{input} --frames 240 --agents 9"), 0)["commands"].as_u64().unwrap() > 100);
    }
}

#[test]
fn too_many_borderline_steps_are_a_violation() {
    let flags = "tests/data/findings/weightless-in-a-gully.toml --frames 4";
    assert!(json(flags, 0)["borderline"].as_u64().unwrap() > 0);
    let violation = json(&format!("{flags} --max-borderline 0"), 1)["violations"][0].take();
    assert_eq!(violation["check"], "borderline share");
    assert!(violation["reproduce"].as_str().unwrap().contains("--max-borderline 0"));
}

#[test]
fn a_comparison_follows_a_new_world_and_leaves_the_bits_alone() {
    let mut crowds = [(); 2].map(|()| Crowd::new(Bank::builtin()));
    let mut comparison = Comparison::new();
    for crowd in &mut crowds {
        let ids = crowd.spawn([Spawn::new(crowd.bank().find("walk").unwrap())]).unwrap().to_vec();
        crowd.set(&ids, &[Settings::new().radius(0.5)]).unwrap();
    }
    for wall in [1.0, 2.0] {
        let world = World::new().with_walls(&[[-9.0, wall, 9.0, wall]]).unwrap();
        crowds.iter_mut().for_each(|crowd| crowd.set_world(world.clone()));
        assert_eq!(comparison.step(&mut crowds[0], 2.0).unwrap(), None);
        crowds[1].step(2.0).unwrap();
        assert!((crowds[0].positions()[2][0] - (wall - 0.5)).abs() < 1e-4);
    }
    assert!(comparison.step(&mut crowds[0], -1.0).is_err());
    assert_eq!((crowds[0].hash(), comparison.compared()), (crowds[1].hash(), 2));
}

#[test]
fn a_seed_gives_the_same_run_on_any_back_end_and_threads() {
    let report = |flags: &str| {
        let output = stress(&format!("--seed 5 --frames 150 --agents 9 --json{flags}"));
        assert_eq!(output.status.code(), Some(0));
        let mut report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        report["seconds"].take();
        report
    };
    let first = report("");
    assert_eq!((&first["frames"], &first["violations"]), (&150.into(), &serde_json::json!([])));
    assert_eq!(report(" --backend scalar --threads 3 --chunk 256 --jobs 1"), first);
}

#[test]
fn bad_flags_exit_with_two() {
    for flags in [
        "--seconds -1",
        "--seconds 0",
        "--seconds nan",
        "--agents 0",
        "--scene town",
        "--threads 9999",
        "--jobs 0",
        "--max-borderline 2",
        "-o out.csv",
        "none.toml",
        "data/scenarios/jump.toml -o data/scenarios/jump.toml",
    ] {
        let output = stress(flags);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{flags}");
    }
}
