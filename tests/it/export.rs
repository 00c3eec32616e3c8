//! `rootstep export`: the motion in its files, and which files it may replace.

use glam::DVec3;
use serde_json::json;

use crate::glb_reader::{Glb, assert_near, items};
use crate::run_folder::{Folder, number};

/// In centimetres. It walks 2.94 m along +Z in 2.1 s.
pub(crate) const WALK: &str = include_str!("../../data/clips/figure_walk.bvh");

/// Every joint in each frame of one play of a file.
fn played(folder: &Folder, clip: &str) -> Vec<Vec<(String, DVec3)>> {
    let scenario =
        format!("dt = 0.1\nframes = 20\ngroup = [{{ clip = 'c' }}]\n[[clip]]\nname = 'c'\nplayback = 'once'\n{clip}");
    std::fs::write(folder.path("play.toml"), scenario).unwrap();
    folder.json("run play.toml --joints play.csv");
    let mut frames = vec![Vec::new(); 21];
    for row in folder.rows("play.csv").iter().filter(|row| row["joint"] != "root") {
        frames[number(row, "frame") as usize]
            .push((row["joint"].clone(), ["x", "y", "z"].map(|axis| number(row, axis)).into()));
    }
    frames
}

#[test]
fn a_root_bone_carries_the_motion_along_the_ground_and_in_place_the_hips_stay_over_the_origin() {
    let folder = Folder::new().with("walk.bvh", WALK);
    folder.json("export walk.bvh --distance 4.2 --root-bone -o rooted.glb");
    folder.json("export walk.bvh -o still.glb");
    let [rooted, still] = ["rooted.glb", "still.glb"].map(|name| Glb::open(&folder, name));
    assert_near(rooted.pose(2.1)[rooted.node("root")].translation, [0.0, 0.0, 4.2]);
    for time in [0.0, 0.4, 1.3, 2.1] {
        let hips = still.pose(time)[still.node("Hips")].translation;
        assert_near(hips.with_y(0.0), DVec3::ZERO);
        assert!((0.87..0.92).contains(&hips.y));
    }
}

#[test]
fn a_mirrored_clip_that_spins_reads_back_to_the_same_joints() {
    let (head, rows) = WALK.split_once("0.025\n").unwrap();
    let spin = |(frame, row): (usize, &str)| {
        let mut words: Vec<String> = row.split_whitespace().map(str::to_owned).collect();
        words[5] = (5 * frame).to_string();
        words.join(" ") + "\n"
    };
    let rows: String = rows.lines().enumerate().map(spin).collect();
    let folder = Folder::new().with("walk.bvh", format!("{head}0.025\n{rows}"));
    let wanted = played(&folder, "file = 'walk.bvh'\nmirror = true");
    for file in ["out.glb", "out.bvh"] {
        folder.json(&format!("export walk.bvh --mirror --root-bone -o {file}"));
        let got = played(&folder, &format!("file = '{file}'\nunit = 'm'"));
        assert_eq!(got.concat().len(), wanted.concat().len());
        for ((name, got), (wanted_name, wanted)) in got.concat().into_iter().zip(wanted.concat()) {
            assert_eq!(name, wanted_name);
            assert_near(got, wanted);
        }
    }
}

#[test]
fn a_somersault_passes_through_gimbal_lock_with_no_jump_in_its_angles() {
    let head =
        "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition Xrotation Yrotation Zrotation
        End Site\n{\nOFFSET 0 1 0\n}\n}\nMOTION\nFrames: 25\nFrame Time: 0.1\n";
    let rows: String = (0..25).map(|frame| format!("0 1 0 {} 0 0\n", 15 * frame)).collect();
    let folder = Folder::new().with("flip.bvh", format!("{head}{rows}"));
    folder.json("export flip.bvh --unit m --up y -o out.bvh");
    let text = folder.text("out.bvh");
    let rows: Vec<&str> = text.lines().skip_while(|line| !line.starts_with("Frame Time")).skip(1).collect();
    assert!(rows.len() >= 25);
    for (frame, row) in rows.iter().enumerate() {
        let values: Vec<f64> = row.split(' ').map(|word| word.parse().unwrap()).collect();
        let pitch = 360.0 * frame as f64 / (rows.len() - 1) as f64;
        assert!(DVec3::from_slice(&values[3..]).distance(DVec3::new(0.0, pitch, 0.0)) < 0.1, "{row}");
    }
}

#[test]
fn names_stay_text_and_apart() {
    let odd = WALK.replace("Spine", "Left\"Leg").replace("Head", "Left Leg").replace("Hips", "Root");
    let folder = Folder::new().with("walk.bvh", odd);
    folder.json("export walk.bvh --root-bone -o out.bvh");
    let text = folder.text("out.bvh");
    let names = text.lines().filter_map(|line| line.trim().strip_prefix("JOINT ").or(line.strip_prefix("ROOT ")));
    assert_eq!(names.take(4).collect::<Vec<_>>(), ["root_motion", "Root", "Left_Leg", "Left_Leg_2"]);
    folder.json("export walk.bvh -o out.glb");
    assert_eq!(Glb::open(&folder, "out.glb").node("Left\"Leg"), 1);
}

#[test]
fn a_glb_holds_the_chosen_clips_by_name() {
    let folder = Folder::new();
    folder.json("export --builtin --clip run --clip walk --no-mesh -o out.glb");
    let glb = Glb::open(&folder, "out.glb");
    let mut names: Vec<_> = items(&glb.json["animations"]).iter().map(|clip| clip["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, ["run", "walk"]);
    assert!(glb.json["meshes"].is_null());
}

#[test]
fn what_one_file_cannot_hold_is_refused() {
    let folder = Folder::new().with("stride.bvh", WALK).with("path.csv", "t,x,y,z,yaw_deg\n0,0,1,0,0\n1,0,1,1,0\n");
    folder.assert_refused("export --builtin -o out.bvh", "holds one clip");
    folder.assert_refused("export stride.bvh --builtin -o out.glb", "\"stride\" are clips of different figures");
    folder.assert_refused("export path.csv -o out.glb", "has no skeleton");
    folder.assert_refused("export --builtin --clip wlak -o out.glb", "did you mean \"walk\"");
    folder.assert_refused("export stride.bvh -o out.fbx", "writes .glb or .bvh");
    assert_eq!(folder.names(), ["path.csv", "stride.bvh"]);
}

#[test]
fn a_command_replaces_its_own_output_and_no_other_clip_or_scene() {
    let folder = Folder::new().with("walk.bvh", WALK).with("other.bvh", WALK).with("set.usda", "#usda 1.0\n");
    for line in [
        "export walk.bvh -o a.glb",
        "export walk.bvh -o a.bvh",
        "run --agents 1 --frames 1 --record b.glb --record b.usda",
    ] {
        folder.json(line);
        folder.json(line);
    }
    let mut foreign = std::fs::read(folder.path("a.glb")).unwrap();
    let at = foreign.windows(8).position(|word| word == b"rootstep").unwrap();
    foreign[at..at + 8].copy_from_slice(b"Blender ");
    let folder = folder.with("hero.glb", foreign);
    for line in [
        "export walk.bvh -o other.bvh",
        "export walk.bvh -o hero.glb",
        "export walk.bvh -o b.glb",
        "export a.glb -o a.glb",
        "run --agents 1 --record hero.glb",
        "run --agents 1 --record a.glb",
        "run --agents 1 --record set.usda",
    ] {
        folder.assert_refused(line, "would replace it");
    }
    assert_eq!(folder.text("other.bvh"), WALK);
}

#[test]
fn a_bvh_gets_the_frames_that_its_motion_needs_though_no_joint_moves() {
    let gltf = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "box.bin", "byteLength": 48 }],
        "bufferViews": [{ "buffer": 0, "byteLength": 48 }],
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 3, "type": "SCALAR" },
            { "bufferView": 0, "byteOffset": 12, "componentType": 5126, "count": 3, "type": "VEC3" },
        ],
        "nodes": [{ "name": "Box" }],
        "animations": [{
            "samplers": [{ "input": 0, "output": 1, "interpolation": "STEP" }],
            "channels": [{ "sampler": 0, "target": { "node": 0, "path": "translation" } }],
        }],
    });
    let keys = [0_f32, 1.0, 2.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0, 0.0, 0.0, 3.0].map(f32::to_le_bytes);
    let folder = Folder::new().with("box.gltf", gltf.to_string()).with("box.bin", keys.as_flattened());
    folder.json("export box.gltf --root-bone -o out.bvh");
    let frames = played(&folder, "file = 'out.bvh'\nunit = 'm'\nup = 'y'");
    assert_near(frames[5][0].1, DVec3::ZERO);
    assert_near(frames[15][0].1, [0.0, 0.0, 3.0]);
}
