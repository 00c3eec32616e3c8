//! The commands inspect, check and bake, run as a user runs them.

use std::fs;

use serde_json::{Value, json};

use crate::import::assert_near;
use crate::import_bvh::Figure;
use crate::import_gltf::Gltf;
use crate::run_folder::Folder;

/// 1.5 m straight ahead in a second.
const WALK: &str = "t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,0.9,1.5,0\n";
/// The same, ending 0.2 m higher.
const CLIMB: &str = "t,x,y,z,yaw_deg\n0,0,0.9,0,0\n1,0,1.1,1.5,0\n";

/// The `clips` of a command's JSON.
#[track_caller]
fn clips(folder: &Folder, line: &str) -> Vec<Value> {
    let ran = folder.run(&format!("{line} --json"));
    assert!(ran.code < 2, "{}", ran.err);
    let report: Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(report["schema"], 1);
    report["clips"].as_array().unwrap().clone()
}

#[track_caller]
fn clip_names(folder: &Folder, line: &str) -> Vec<String> {
    clips(folder, line).iter().map(|clip| clip["name"].as_str().unwrap().to_owned()).collect()
}

fn figures<const N: usize>(clip: &Value, keys: [&str; N]) -> [f64; N] {
    keys.map(|key| clip.pointer(&format!("/{key}")).and_then(Value::as_f64).unwrap())
}

#[test]
fn inspect_gives_the_measurements_as_json_and_as_text() {
    let folder = Folder::new().with("walk.bvh", Figure::PLAIN.bvh());
    let clip = &clips(&folder, "inspect walk.bvh")[0];
    assert_eq!((&clip["name"], &clip["root"]), (&json!("walk"), &json!("Hips")));
    let keys = ["metres_per_unit", "duration_s", "distance_m", "path_length_m", "yaw_deg"];
    assert_near(figures(clip, keys), [0.01, 1.0, 1.2, 1.2, 0.0], 1e-5);
    assert!(clip["warnings"][0].as_str().unwrap().contains("centimetres"));
    let ran = folder.run("inspect walk.bvh --joints");
    assert!(ran.out.contains("1.200 m net") && ran.out.contains("     5        LeftFoot\n"), "{}", ran.out);
    assert!(ran.err.starts_with("warning: walk.bvh: "), "{}", ran.err);
}

#[test]
fn each_flag_reaches_its_setting() {
    let folder = Folder::new().with("a.csv", "t,x,y,z,yaw_deg\n0,0,1,0,0\n2,3,2,4,20\n");
    for (flags, wanted) in [
        ("--unit cm", [0.03, 0.04, 20.0, 0.01]),
        ("--up z --yaw none", [3.0, -1.0, 0.0, 4.0]),
        ("--forward -z", [-3.0, -4.0, 20.0, 1.0]),
        ("--range 0,1", [1.5, 2.0, 10.0, 0.5]),
        ("--mirror", [-3.0, 4.0, -20.0, 1.0]),
        ("--distance 10 --turn-deg -5", [6.0, 8.0, -5.0, 1.0]),
        ("--close-loop", [3.0, 4.0, 20.0, 0.0]),
        ("--root-lock zero", [3.0, 4.0, 20.0, 0.0]),
        ("--lateral none --root-lock rest", [0.0, 4.0, 20.0, 0.0]),
        ("--root-motion false --force-root-lock", [0.0; 4]),
        ("--velocity -1,0,0 --root-lock first-frame", [-2.0, 0.0, 0.0, 0.0]),
    ] {
        let clip = &clips(&folder, &format!("inspect a.csv {flags}"))[0];
        assert_near(figures(clip, ["travel_m/0", "travel_m/2", "yaw_deg", "loop_mismatch_m"]), wanted, 1e-6);
    }
    let clip = &clips(&folder, "inspect a.csv --playback once --marker hit=0.5")[0];
    assert_eq!((&clip["playback"], &clip["markers"]), (&json!("once"), &json!([{"name": "hit", "time_s": 0.5}])));
    folder.assert_refused("inspect a.csv --unit -1", "above zero");
    folder.assert_refused("inspect a.csv --root Hips", "no joints");
    folder.assert_refused("inspect --builtin --mirror", "built-in");
}

#[test]
fn the_plot_has_three_curves_a_clip_and_keeps_names_as_text() {
    let folder = Folder::new().with("a.glb", Gltf::glide().named(&["<script>&", "b"]).glb());
    assert_eq!(folder.run("inspect a.glb --plot a.svg").code, 0);
    let svg = fs::read_to_string(folder.path("a.svg")).unwrap();
    assert!(svg.contains("&lt;script&gt;&amp;") && !svg.contains("<script"));
    assert_eq!(svg.matches("stroke=\"#3366cc\"").count(), 6);
    folder.assert_refused("inspect a.glb --plot a.png", ".svg");
    let ran = folder.run("inspect a.glb absent.bvh --plot a.svg --animation b");
    assert!(ran.code == 2 && ran.err.contains("absent.bvh"), "exit {}: {}", ran.code, ran.err);
    assert_eq!(fs::read_to_string(folder.path("a.svg")).unwrap(), svg);
}

#[test]
fn check_fails_on_a_fault_and_gives_its_figure_and_fix() {
    let folder = Folder::new().with("walk.csv", WALK).with("climb.csv", CLIMB);
    let ran = folder.run("check walk.csv climb.csv");
    assert!(ran.code == 1 && ran.out.contains("0.200 m") && ran.out.contains("close_loop"), "{}", ran.out);
    let fault = &clips(&folder, "check climb.csv")[0]["faults"][0];
    assert_eq!(fault["fault"], "seam");
    assert_near(figures(fault, ["figure"]), [0.2], 1e-9);
    for (line, code) in [
        ("--builtin", 0),
        ("climb.csv --close-loop", 0),
        ("climb.csv --allow seam", 0),
        ("walk.csv --want-distance 1.55 --want-speed 1.45", 0),
        ("walk.csv --want-distance 1.55 --tolerance 1%", 1),
        ("walk.csv --want-distance 1.55 --tolerance 0.01", 1),
        ("walk.csv --want-speed 4 --tolerance 5", 2),
        ("walk.csv --want-speed 2", 1),
        ("walk.csv --want-speed -2", 2),
        (". --playback once --transition walk climb", 0),
        (". --playback once --transition climb walk", 1),
        (". --transition climb wlak", 2),
        ("climb.csv absent.csv", 2),
    ] {
        assert_eq!(folder.run(&format!("check {line}")).code, code, "{line}");
    }
}

#[test]
fn check_suggests_the_unit_and_axis_that_a_file_has_wrong() {
    let folder = Folder::new().with("a.bvh", Figure::PLAIN.bvh()).with("z.glb", Gltf::figure([0.0, 0.0, 0.85]).glb());
    assert!(folder.run("check a.bvh --unit 1").out.contains("unit = 0.01"));
    assert!(folder.run("check z.glb").out.contains("up = \"z\""));
    assert!(!folder.run("check z.glb --up z").out.contains("up = \"z\""));
}

#[test]
fn bake_walks_folders_and_names_clips_apart() {
    let two = Gltf::glide().named(&["Run", "Jump"]).glb();
    let folder = Folder::new()
        .with("in/a/walk.csv", WALK)
        .with("in/b/walk.CSV", CLIMB)
        .with("in/c/walk.csv", WALK)
        .with("in/elf.glb", &two)
        .with("in/orc.glb", &two)
        .with("in/model.glb", Gltf::glide().named(&[]).glb())
        .with("in/._elf.glb", "a resource fork")
        .with("in/readme.txt", "notes");
    let names = ["a/walk", "b/walk", "c/walk", "elf/Run", "elf/Jump", "orc/Run", "orc/Jump"];
    assert_eq!(clip_names(&folder, "bake in in/elf.glb -o all.bank"), names);
    assert_eq!(clip_names(&folder, "inspect all.bank"), names);
    assert!(folder.run("bake ./in/ -o again.bank").err.contains("model.glb: skipped"));
    assert_eq!(fs::read(folder.path("all.bank")).unwrap(), fs::read(folder.path("again.bank")).unwrap());
    folder.assert_refused("bake in/model.glb -o model.bank", "no animation");
}

#[test]
fn bake_reports_every_bad_file_and_leaves_the_old_bank() {
    let folder = Folder::new()
        .with("in/a.bvh", "HIERARCHY")
        .with("in/b.csv", WALK)
        .with("in/c.glb", "glTF")
        .with("out.bank", "old");
    fs::create_dir(folder.path("empty")).unwrap();
    for words in ["a.bvh, line 1", "c.glb: ", "empty: this folder has no clip files", "3 of 4 inputs"] {
        folder.assert_refused("bake in empty -o out.bank", words);
    }
    assert_eq!(fs::read_to_string(folder.path("out.bank")).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}

#[test]
fn bake_never_replaces_a_source() {
    let external = Gltf::glide().with("/buffers/0/uri", json!("keys.bin"));
    let folder = Folder::new()
        .with("in/a.gltf", external.json.to_string())
        .with("in/keys.bin", &external.bin)
        .with("walk.txt", WALK)
        .with("other.csv", WALK)
        .with("s.toml", "[[clip]]\nname = \"a\"\nfile = \"in/a.gltf\"\n[[clip]]\nname = \"b\"\nfile = \"walk.txt\"\n");
    for (input, output) in [
        ("walk.txt", "./walk.txt"),
        ("in", "in/a.gltf"),
        ("in", "in/keys.bin"),
        ("in", "other.csv"),
        ("s.toml", "walk.txt"),
        ("s.toml", "in/keys.bin"),
    ] {
        let before = fs::read(folder.path(output)).unwrap();
        folder.assert_refused(&format!("bake {input} -o {output}"), "would replace it");
        assert_eq!(fs::read(folder.path(output)).unwrap(), before);
    }
}

#[test]
fn scenarios_and_banks_are_inputs_too() {
    let scenario = "[[clip]]\nname = \"far\"\nfile = \"climb.csv\"\ndistance = 3\n";
    let folder = Folder::new().with("climb.csv", CLIMB).with("s.toml", scenario);
    assert_eq!(folder.run("bake s.toml -o clips.dat").code, 0);
    for input in ["s.toml", "clips.dat"] {
        assert_near(figures(&clips(&folder, &format!("inspect {input}"))[0], ["distance_m"]), [3.0], 1e-3);
        assert_eq!(clips(&folder, &format!("check {input}"))[0]["faults"][0]["fault"], "seam");
        folder.assert_refused(&format!("inspect {input} --mirror"), "cannot be given as flags");
    }
}
