//! Tracing clips and layers back to the animations that they came from.

use rootstep::{Bank, ClipRange, ClipSettings, Crowd, Importer, Play, RootTrack, Spawn, import_clips};
use serde_json::json;

use crate::import::assert_near;
use crate::import_gltf::Gltf;
use crate::run_folder::{Folder, number};

const WALK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/clips/figure_walk.bvh");

/// Two animations whose keys run from 10 s to 14 s, at 1 m/s.
fn hero() -> Vec<u8> {
    let node =
        Gltf::new(json!([{}])).channel(0, "translation", "LINEAR", &[10.0, 14.0], &[0.0, 0.0, 0.0, 0.0, 0.0, 4.0]);
    node.named(&["Rig|Walk", "=Limp"]).glb()
}

#[test]
fn a_source_names_its_animation_and_counts_on_the_files_clock_through_a_bank() {
    let settings = ClipSettings::new().range(ClipRange::Seconds(1.0, 2.5)).mirror(true);
    let clips = Importer::new().read_bytes("art/hero.glb", hero(), &settings).unwrap();
    let bank = Bank::from_bytes(Bank::new(&clips).unwrap().as_bytes()).unwrap();
    for (clip, (name, index)) in bank.clips().zip([("Rig|Walk", 0), ("=Limp", 1)]) {
        let source = clip.source().unwrap();
        assert_eq!(source.file.as_deref(), Some("art/hero.glb"));
        assert_eq!((source.animation.as_deref(), source.animation_index), (Some(name), Some(index)));
        assert_eq!((source.time(0.25), source.range, source.mirrored), (11.25, [1.0, 2.5], true));
        assert_eq!(clip.to_clip().renamed("other").source(), Some(source));
    }
}

#[test]
fn where_a_clip_came_from_changes_neither_its_equality_nor_its_banks_checksum() {
    let [here, there] = ["a/hero.glb", "b/hero.glb"]
        .map(|path| Importer::new().read_bytes(path, hero(), &ClipSettings::new()).unwrap());
    assert_eq!(here, there);
    let [here, there] = [here, there].map(|clips| Bank::new(&clips).unwrap());
    assert!(here.checksum() == there.checksum() && here.as_bytes() != there.as_bytes());
}

#[test]
fn a_cycles_range_cuts_the_same_clip_again() {
    let cycle = import_clips(WALK, &ClipSettings::new().range(ClipRange::Cycle)).unwrap().remove(0);
    let [from, to] = cycle.source().unwrap().range;
    let cut = import_clips(WALK, &ClipSettings::new().range(ClipRange::Seconds(from, to))).unwrap().remove(0);
    assert_eq!((cut.duration(), cut.travel()), (cycle.duration(), cycle.travel()));
    assert!(cycle.warnings().contains(&format!("took the cycle from {from:.3} to {to:.3} s")));

    let report = Folder::new().with("walk.bvh", std::fs::read(WALK).unwrap()).json("inspect walk.bvh --range cycle");
    let source = &report["clips"][0]["source"];
    let times = [&source["start_s"], &source["range_s"][0], &source["range_s"][1]];
    assert_near(times.map(|time| time.as_f64().unwrap()), [from, from, to], 1e-12);
}

#[test]
fn half_of_an_inertialized_jump_is_left_after_its_half_life() {
    let steady = |name, height, speed, pitch| {
        let keys = [0.0, 1.0].map(|time| (time, [0.0, height, speed * time], [0.0, pitch, 0.0]));
        RootTrack::from_angles(keys).unwrap().bake(name, &ClipSettings::new()).unwrap()
    };
    let bank = Bank::new(&[steady("old", 0.9, 3.0, 0.02), steady("new", 0.5, 1.0, 0.0)]).unwrap();
    let mut crowd = Crowd::new(bank.clone());
    let id = crowd.spawn([Spawn::new(bank.find("old").unwrap())]).unwrap()[0];
    assert_eq!(crowd.agent(id).unwrap().inertialization(), None);
    crowd.play(&[id], &[Play::new(bank.find("new").unwrap()).inertialize(0.25)]).unwrap();
    crowd.step(0.25).unwrap();
    let left = crowd.agent(id).unwrap().inertialization().unwrap();
    assert_near([left.half_life, left.position[1], left.velocity[2], left.turn_rate], [0.25, 0.2, 1.0, 0.0], 1e-3);
    assert_near(left.rotation, [0.005, 0.0, 0.0, 1.0], 1e-4);
    crowd.step(20.0).unwrap();
    assert_eq!(crowd.agent(id).unwrap().inertialization(), None);
}

const SCENARIO: &str = r#"
clip = [
    { name = "walk", file = "art/hero.glb", animation = 0, range = [1, 3] },
    { name = "limp", file = "art/hero.glb", animation = 1, mirror = true },
    { name = "hop", keys = [[0, 0, 1, 0, 0], [2, 0, 1, 2, 0]] },
]
group = [{ name = "a", clip = "walk" }, { name = "b", clip = "walk" }]
at = [
    { time = 0, group = "a", do = "play", clip = "limp", fade = 2 },
    { time = 0, group = "a", do = "montage", clip = "hop", fade_in = 1 },
    { time = 0, group = "b", do = "play", clip = "hop", inertialize = 0.5 },
]
"#;

#[test]
fn a_recording_of_layers_traces_each_to_its_source() {
    let folder = Folder::new().with("show/art/hero.glb", hero()).with("show/a.toml", SCENARIO);
    folder.json("run show/a.toml --frames 1 --layers layers.csv");
    folder.json("run show/a.toml --dt 0.25 --frames 2 --layers layers.csv --record-every 2");
    let rows = folder.rows("layers.csv");
    let last = &rows[2..];
    assert!(last.len() == 4 && last.iter().all(|row| row["frame"] == "2"), "{rows:?}");
    for (row, (words, time, weight)) in last.iter().zip([
        ("0|0|limp|0|art/hero.glb|'=Limp|1|1|", 10.5, 0.125),
        ("0|1|walk|0|art/hero.glb|Rig|Walk|0|0|", 11.5, 0.375),
        ("0|2|hop|1||||0|", 0.5, 0.5),
        ("1|0|hop|0||||0|0.5", 0.5, 1.0),
    ]) {
        let columns =
            ["id", "layer", "clip", "montage", "file", "animation", "animation_index", "mirrored", "inertia_half_life"];
        assert_eq!(columns.map(|column| row[column].as_str()).join("|"), words);
        assert_near([number(row, "source_time"), number(row, "weight")], [time, weight], 1e-6);
    }
    assert_near([number(&last[3], "inertia_y")], [-0.5], 1e-3);
    folder.assert_refused("run show/a.toml --layers layers.npy", "--layers writes .csv");
}

#[test]
fn a_bank_tells_inspect_what_its_clips_were_baked_from() {
    let folder = Folder::new().with("art/hero.glb", hero()).with("a.toml", SCENARIO);
    folder.json("bake a.toml -o a.bank");
    let wanted = json!({
        "file": "art/hero.glb", "animation": "Rig|Walk", "animation_index": 0,
        "start_s": 11.0, "range_s": [1.0, 3.0], "mirrored": false, "speed": 1.0,
    });
    assert_eq!(folder.json("inspect a.bank")["clips"][0]["source"], wanted);
    assert!(folder.run("inspect a.bank").out.contains("art/hero.glb, from 10.000 s, mirrored"));
}
