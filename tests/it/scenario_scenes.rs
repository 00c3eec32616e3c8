//! The built-in scenes: their load, their shards and their snapshots.

use std::collections::HashSet;

use rootstep::{Agent, Backend, Options, Scenario, Scene, Simulation, Snapshot};

use crate::scenario_file::finished;

fn share(run: &Simulation, holds: impl Fn(&Agent<'_>) -> bool) -> f64 {
    run.crowd().agents().filter(holds).count() as f64 / run.crowd().len() as f64
}

#[test]
fn plain_plays_many_clips_at_many_rates_and_move_only_drops_its_outputs() {
    let [plain, moving] =
        [Scene::Plain, Scene::Move].map(|scene| finished(Scenario::scene(scene).agents(500).frames(9)));
    assert!(plain.crowd().clips().iter().collect::<HashSet<_>>().len() >= 16);
    assert_eq!(share(&plain, |agent| (0.8..=1.2).contains(&agent.rate())), 1.0);
    assert!(plain.crowd().poses().is_some() && moving.crowd().poses().is_none() && moving.crowd().deltas().is_none());
    assert_eq!(plain.crowd().positions(), moving.crowd().positions());
}

#[test]
fn a_tenth_are_fading_on_every_frame_at_any_rate() {
    for dt in [1.0 / 144.0, 1.0 / 60.0, 0.05] {
        let mut run = Scenario::scene(Scene::Fading).agents(600).dt(&[dt]).seconds(6.0).start(Options::new()).unwrap();
        while run.frames_left() > 0 {
            run.step().unwrap();
            let fading = share(&run, |agent| agent.layers().count() > 1);
            assert!((0.08..=0.11).contains(&fading), "dt {dt}, frame {}: {fading}", run.frame());
        }
    }
}

#[test]
fn each_feature_scene_gives_everyone_its_feature() {
    let run = |scene| finished(Scenario::scene(scene).agents(300).dt(&[0.25]).seconds(5.0));
    assert_eq!(share(&run(Scene::Blend), |agent| agent.layers().count() == 2), 1.0);
    assert_eq!(share(&run(Scene::Offset), |agent| agent.offset_modes()[0] == rootstep::OffsetMode::Interpolate), 1.0);
    assert_eq!(share(&run(Scene::Locomotion), |agent| agent.is_steered()), 1.0);
    let hills = run(Scene::Terrain);
    let ground =
        |[x, y, z]: [f64; 3]| y != 0.0 && (y - hills.crowd().world().terrain().unwrap().height(x, z)).abs() < 1e-4;
    assert_eq!(share(&hills, |agent| ground(agent.position())), 1.0);
    let streets = run(Scene::Walls);
    assert_eq!((share(&streets, |agent| agent.radius() > 0.0), streets.crowd().world().walls().len()), (1.0, 1000));
}

#[test]
fn a_street_plan_has_as_many_walls_as_were_asked_for() {
    for walls in [0, 3, 10, 10_000] {
        let run = finished(Scenario::scene(Scene::Walls).agents(1).walls(walls).frames(1));
        assert_eq!(run.crowd().world().walls().len() as u64, walls);
    }
    assert!(Scenario::scene(Scene::Plain).walls(5).start(Options::new()).is_err());
}

#[test]
fn the_city_keeps_its_load() {
    let mut run = Scenario::scene(Scene::City).agents(1820).dt(&[1.0 / 30.0]).start(Options::new()).unwrap();
    for frame in 0..500 {
        run.step().unwrap();
        if frame % 50 == 0 {
            assert_eq!(share(&run, |agent| agent.is_steered()), 1.0);
            assert_eq!(share(&run, |agent| agent.driver().is_some()), 0.05);
            let warped = share(&run, |agent| agent.is_in_montage() && agent.is_warping());
            assert!((0.04..=0.06).contains(&warped), "frame {frame}: {warped}");
        }
    }
    assert!(
        share(&run, |agent| agent.delta().map(|delta| delta.translation).is_some_and(|[x, _, z]| x * x + z * z > 1e-4))
            > 0.8
    );
}

#[test]
fn the_shards_of_every_scene_add_up_to_the_whole() {
    for &scene in Scene::ALL {
        let scenario = Scenario::scene(scene).agents(333).seed(5).dt(&[0.02, 0.3]).frames(12);
        let shards: Vec<_> = (0..3).map(|index| finished(scenario.clone().shard(index, 3))).collect();
        assert!(shards.iter().all(|shard| (100..=120).contains(&shard.crowd().len())));
        let sum = shards.iter().map(|shard| shard.crowd().hash()).fold(0, u64::wrapping_add);
        assert_eq!(sum, finished(scenario).crowd().hash(), "{scene}");
    }
}

#[test]
fn every_scene_resumed_elsewhere_ends_as_an_unbroken_run_does() {
    for (&scene, frame) in Scene::ALL.iter().zip((1..).step_by(6)) {
        let scenario = Scenario::scene(scene).agents(300).seed(frame);
        let whole = finished(scenario.clone().frames(70));
        let bytes = finished(scenario.frames(frame)).snapshot().unwrap().to_bytes();
        let options = Options::new().backend(Backend::Portable).threads(3).chunk(256);
        let resumed = Scenario::scene(scene).frames(70 - frame).resume(&Snapshot::from_bytes(&bytes).unwrap(), options);
        assert_eq!(resumed.unwrap().run().unwrap().hash(), whole.crowd().hash(), "{scene}");
    }
}

#[test]
fn a_snapshot_of_another_run_is_refused_by_name() {
    let city = Scenario::scene(Scene::City).agents(40).seed(1).frames(1);
    let run = finished(city.clone());
    let (snapshot, bare) = (run.snapshot().unwrap(), run.crowd().snapshot().unwrap());
    for (scenario, snapshot, words) in [
        (Scenario::scene(Scene::Plain), &snapshot, "another scenario: scene city, where this run has scene plain"),
        (city.clone().seed(2), &snapshot, "another seed: 1, where this run has 2"),
        (city.clone().agents(41), &snapshot, "another number of agents"),
        (city.clone().walls(8), &snapshot, "another number of walls"),
        (city.clone().shard(0, 2), &snapshot, "another shard"),
        (city, &bare, "not of a run"),
    ] {
        let error = scenario.resume(snapshot, Options::new()).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_crowd_too_large_for_memory_is_refused_at_once_with_its_features_counted() {
    let error = Scenario::scene(Scene::City).agents(1 << 31).start(Options::new()).unwrap_err();
    let needed: f64 = error.message().split(' ').nth(3).unwrap().parse().unwrap();
    // The columns alone would take 258 GB.
    assert!(error.kind() == rootstep::ErrorKind::Limit && needed > 500.0, "{error}");
}

#[test]
fn a_run_may_resume_at_another_frame_rate() {
    let scenario = Scenario::scene(Scene::Fading).agents(10);
    let snapshot = finished(scenario.clone().seconds(1.0)).snapshot().unwrap();
    let mut run = scenario.dt(&[0.25]).seconds(1.0).resume(&snapshot, Options::new()).unwrap();
    run.run().unwrap();
    assert_eq!((run.frame(), run.time()), (64, 2.0));
}

#[test]
fn a_scene_passes_over_agents_that_the_host_has_despawned() {
    let mut run = Scenario::scene(Scene::City).agents(100).dt(&[4.0]).frames(5).start(Options::new()).unwrap();
    let ids = run.crowd().ids()[..50].to_vec();
    run.crowd_mut().despawn(&ids).unwrap();
    assert_eq!(run.run().unwrap().len(), 50);
}
