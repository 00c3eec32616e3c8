//! Keeping skeletons: every clip setting on the whole figure, banks of figures, and the command line.

use std::f64::consts::TAU;
use std::fmt::Write;
use std::process::Command;

use glam::{DQuat, DVec3};
use rootstep::*;

use crate::import::{read_all, read_with};

const FRAMES: usize = 61;
const LEG_BONES: [f64; 2] = [0.45, 0.4];

/// The angles, in degrees about X, of the left hip and knee and then of the right. The legs do not move alike.
fn angles(time: f64) -> [f64; 4] {
    let wave = |phase: f64| libm::sin(TAU * (time + phase));
    [25.0 * wave(0.0) + 6.0 * time, 30.0 + 20.0 * wave(0.2), 15.0 * wave(0.5), 20.0 + 10.0 * wave(0.7)]
}

/// Hips that go 1.2 m a second along +Z, on two legs whose joints have these names.
fn biped([left, right]: [[&str; 3]; 2], frame_time: f64) -> String {
    let mut text = "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n".to_owned();
    for ([hip, knee, ankle], x) in [(left, 0.1), (right, -0.1)] {
        let [thigh, shin] = LEG_BONES;
        write!(text, "JOINT {hip}\n{{\nOFFSET {x} 0 0\nCHANNELS 1 Xrotation\nJOINT {knee}\n{{\nOFFSET 0 -{thigh} 0\n")
            .unwrap();
        write!(text, "CHANNELS 1 Xrotation\nJOINT {ankle}\n{{\nOFFSET 0 -{shin} 0\nCHANNELS 0\n}}\n}}\n}}\n").unwrap();
    }
    write!(text, "}}\nMOTION\nFrames: {FRAMES}\nFrame Time: {frame_time}\n").unwrap();
    for time in (0..FRAMES).map(|frame| frame as f64 / 30.0) {
        let [a, b, c, d] = angles(time);
        writeln!(text, "0 0.85 {} {a} {b} {c} {d}", 1.2 * time).unwrap();
    }
    text
}

const NAMED: [[&str; 3]; 2] = [["LeftUpLeg", "LeftLeg", "LeftFoot"], ["RightUpLeg", "RightLeg", "RightFoot"]];
const UNNAMED: [[&str; 3]; 2] = [["a", "b", "c"], ["d", "e", "f"]];

/// Where the file has an ankle.
fn ankle(side: usize, time: f64) -> DVec3 {
    let [hip, knee] = [0, 1].map(|joint| angles(time)[2 * side + joint].to_radians());
    let bone = |angle: f64, length: f64| DVec3::new(0.0, -libm::cos(angle), -libm::sin(angle)) * length;
    DVec3::new([0.1, -0.1][side], 0.85, 1.2 * time) + bone(hip, LEG_BONES[0]) + bone(hip + knee, LEG_BONES[1])
}

fn kept() -> ClipSettings {
    ClipSettings::new().skeleton(true).unit(1.0).up(Up::Y).playback(Playback::Once)
}

fn import(names: [[&str; 3]; 2], settings: &ClipSettings) -> Clip {
    read_with("walk.bvh", biped(names, 1.0 / 30.0), settings)
}

/// Every joint in the world, after playing a bank's last clip for a time.
fn played(clips: &[Clip], time: f64) -> Vec<Joint> {
    let mut crowd = Crowd::new(Bank::new(clips).unwrap());
    let ids = crowd.spawn([Spawn::new(ClipId::from_index(clips.len() as u32 - 1))]).unwrap().to_vec();
    crowd.step(time).unwrap();
    let mut joints = vec![Joint::default(); crowd.agent(ids[0]).unwrap().figure().unwrap().names().len()];
    crowd.read_joints(&ids, Space::World([0.0; 3]), &mut joints).unwrap();
    joints
}

fn place(joint: Joint) -> DVec3 {
    joint.position.map(f64::from).into()
}

#[track_caller]
fn assert_ankles(clip: &Clip, time: f64, wanted: impl Fn(usize) -> DVec3) {
    let joints = played(std::slice::from_ref(clip), time);
    for (side, joint) in [3, 6].into_iter().enumerate() {
        assert!(place(joints[joint]).distance(wanted(side)) < 1e-4, "{:?} is not {}", joints[joint], wanted(side));
    }
}

#[test]
fn range_unit_speed_and_root_motion_apply_to_every_joint() {
    assert_ankles(&import(NAMED, &kept()), 0.7, |side| ankle(side, 0.7));
    assert_ankles(&import(NAMED, &kept().unit(2.0)), 0.7, |side| ankle(side, 0.7) * 2.0);
    assert_ankles(&import(NAMED, &kept().root_motion(false)), 0.7, |side| ankle(side, 0.7));
    let cut = kept().range(ClipRange::Seconds(0.5, 1.5));
    assert_ankles(&import(NAMED, &cut), 0.4, |side| ankle(side, 0.9) - DVec3::Z * 0.6);
    let half_turn = |point: DVec3| point * DVec3::new(-1.0, 1.0, -1.0);
    assert_ankles(&import(NAMED, &kept().forward(Forward::MinusZ)), 0.7, |side| half_turn(ankle(side, 0.7)));

    let retimed = read_with("walk.bvh", biped(NAMED, 4.0 / 30.0), &cut.speed(4.0));
    assert_ankles(&retimed, 0.4, |side| ankle(side, 0.9) - DVec3::Z * 0.6);
    let bank = Bank::new(&[retimed]).unwrap();
    assert!((bank.clips().next().unwrap().source().unwrap().time(0.4) - 3.6).abs() < 1e-9);
}

#[test]
fn mirroring_swaps_the_sides_by_name_or_else_by_place() {
    for names in [NAMED, UNNAMED] {
        let mirrored = import(names, &kept().mirror(true));
        assert_ankles(&mirrored, 0.7, |side| ankle(1 - side, 0.7) * DVec3::new(-1.0, 1.0, 1.0));
        let turn = |clip: Clip, joint: usize| DQuat::from_array(played(&[clip], 0.7)[joint].rotation.map(f64::from));
        assert!(turn(mirrored, 2).dot(turn(import(names, &kept()), 5)).abs() > 1.0 - 1e-6);
    }
}

#[test]
fn a_figure_that_is_built_sideways_or_is_turned_by_a_setting_gets_its_true_mirror_image() {
    for names in [NAMED, UNNAMED] {
        let ahead = biped(names, 1.0 / 30.0);
        // The same figure built facing +X.
        let sideways = ahead.replace("OFFSET 0.1 0 0", "OFFSET 0 0 -0.1").replace("OFFSET -0.1 0 0", "OFFSET 0 0 0.1");
        let sideways = sideways.replace("Xrotation", "Zrotation");
        let aslant = ahead.replace("Xposition Yposition Zposition", "Zposition Yposition Xposition");
        let legs = kept().limb(Limb::LeftFoot, names[0]).limb(Limb::RightFoot, names[1]);
        for (take, forward) in [(sideways, Forward::PlusZ), (aslant, Forward::Travel), (ahead, Forward::MinusX)] {
            let pose =
                |mirror| played(&[read_with("walk.bvh", &*take, &legs.clone().forward(forward).mirror(mirror))], 0.7);
            let [plain, mirrored] = [false, true].map(pose);
            for (joint, twin) in [0, 4, 5, 6, 1, 2, 3].into_iter().enumerate() {
                let image = place(plain[twin]) * DVec3::new(-1.0, 1.0, 1.0);
                assert!(place(mirrored[joint]).distance(image) < 1e-4, "joint {joint}, {forward}");
            }
            // A mesh is skinned rightly only if each hip joint keeps its place on the pelvis.
            let on_pelvis = |pose: &[Joint]| {
                DQuat::from_array(pose[0].rotation.map(f64::from)).conjugate() * (place(pose[1]) - place(pose[0]))
            };
            assert!(on_pelvis(&mirrored).distance(on_pelvis(&plain)) < 1e-4, "{forward}");
        }
    }
}

#[test]
fn a_limb_that_jumps_at_the_seam_is_a_fault_until_the_loop_is_closed() {
    let looped = kept().playback(Playback::Loop).range(ClipRange::Seconds(0.0, 1.0));
    let limb_faults = |settings: &ClipSettings| {
        let found = import(NAMED, settings).check(&CheckSettings::new()).unwrap();
        found.into_iter().filter(|it| it.fault == Fault::Seam).map(|it| it.figure).collect::<Vec<_>>()
    };
    let jump = (ankle(0, 1.0) - DVec3::Z * 1.2).distance(ankle(0, 0.0));
    assert!(matches!(limb_faults(&looped)[..], [found] if (found - jump).abs() < 1e-4));
    assert_eq!(limb_faults(&looped.clone().skeleton(false)), limb_faults(&looped));

    let closed = looped.close_loop(true);
    assert!(limb_faults(&closed).is_empty());
    assert_ankles(&import(NAMED, &closed), 1.0 - 1e-6, |side| ankle(side, 0.0) + DVec3::Z * 1.2);
}

#[test]
fn clips_share_a_figure_by_their_joints_names_in_whatever_order() {
    let first = import(NAMED, &kept()).renamed("first");
    // Here the joints that move as the left leg does above are named as the right.
    let swapped = import([NAMED[1], NAMED[0]], &kept());
    let clips = [first, import(UNNAMED, &kept()).renamed("other"), swapped];
    let bank = Bank::new(&clips).unwrap();
    let figures: Vec<_> = bank.clips().map(|clip| clip.figure().unwrap()).collect();
    assert!(std::ptr::eq(figures[0], figures[2]) && !std::ptr::eq(figures[0], figures[1]));
    assert!(place(played(&clips, 0.7)[6]).distance(ankle(0, 0.7)) < 1e-4);
    let copies: Vec<_> = bank.clips().map(|clip| clip.to_clip()).collect();
    assert_eq!(played(&copies, 0.7)[6].rotation, played(&clips, 0.7)[6].rotation);
}

#[test]
fn limbs_are_found_or_named_and_a_wrong_name_is_refused() {
    let limbs = |settings: &ClipSettings| {
        let bank = Bank::new(&[import(UNNAMED, settings)]).unwrap();
        [Limb::LeftFoot, Limb::RightFoot, Limb::LeftHand]
            .map(|limb| bank.clips().next().unwrap().figure().unwrap().limb(limb))
    };
    let swapped = kept().limb(Limb::LeftFoot, ["f"]).limb(Limb::RightFoot, ["a", "b", "c"]);
    assert_eq!(limbs(&swapped), [Some([4, 5, 6]), Some([1, 2, 3]), None]);
    for (joints, words) in [
        (&["x"][..], "no joint"),
        (&["a", "b"], "given 2 joints"),
        (&["b", "a", "c"], "below another"),
        (&["b"], "no two bones"),
    ] {
        let settings = swapped.clone().limb(Limb::RightFoot, joints.iter().copied());
        let error = read_all("walk.bvh", biped(UNNAMED, 0.1), &settings).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("right-foot"), "{error}");
    }
}

#[test]
fn a_joint_takes_16_bytes_a_key_for_what_moves_and_none_for_what_does_not() {
    let bytes = |settings: ClipSettings| Bank::new(&[import(NAMED, &settings)]).unwrap().as_bytes().len();
    let skeleton = |to: f64| {
        let cut = kept().range(ClipRange::Seconds(0.0, to));
        bytes(cut.clone()) - bytes(cut.skeleton(false))
    };
    // Four of the seven joints turn, and two may be planted. Sections are padded to 64 bytes.
    let per_key = (skeleton(2.0) - skeleton(1.0)) / 30;
    assert!((4 * 16 - 4..=6 * 16 + 8).contains(&per_key), "{per_key}");
}

#[test]
fn a_bank_with_any_byte_of_its_skeleton_changed_is_refused_or_poses_finite_joints() {
    let bytes = Bank::new(&[import(NAMED, &kept().range(ClipRange::Seconds(0.0, 0.1)))]).unwrap().as_bytes().to_vec();
    let start = bytes.windows(8).position(|word| word == b"figures\0").unwrap();
    for (at, value) in (start + 64..bytes.len()).flat_map(|at| [(at, 0xff), (at, 0x7e), (at, 1)]) {
        let mut changed = bytes.clone();
        changed[at] = value;
        crate::engine::reseal(&mut changed);
        let Ok(bank) = Bank::from_bytes(&changed) else { continue };
        let mut crowd = Crowd::new(bank);
        let ids = crowd.spawn([Spawn::new(ClipId::from_index(0))]).unwrap().to_vec();
        let mut joints = [Joint::default(); 7];
        _ = crowd.set(&ids, &[Settings::new().plant_feet(true)]);
        _ = crowd.step(0.05).and_then(|()| crowd.read_joints(&ids, Space::Model, &mut joints));
        assert!(bytemuck::cast_slice::<_, f32>(&joints).iter().all(|part| part.is_finite()), "byte {at}");
    }
}

#[test]
fn the_frozen_bank_and_snapshot_with_a_figure_still_pose() {
    let frozen = |name: &str| format!("{}/tests/data/v2/{name}", env!("CARGO_MANIFEST_DIR"));
    let bank = Bank::read(frozen("figure.bank")).unwrap();
    let mut crowd = Crowd::new(bank);
    crowd.restore(&Snapshot::read(frozen("figure.snapshot")).unwrap()).unwrap();
    let agent = crowd.agents().next().unwrap();
    assert!(agent.plants_feet() && agent.figure().unwrap().names()[0] == "Hips");
    crate::import::assert_near(agent.reach_miss(Limb::LeftFoot).unwrap(), [0.0; 3], 1e-4);
}

#[test]
fn run_records_joints_and_reports_slide_and_misses_with_the_same_hash() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("walk.bvh"), biped([["=a", "b", "LeftFoot"], NAMED[1]], 1.0 / 30.0)).unwrap();
    let run = |scenario: &str, flags: &[&str]| {
        std::fs::write(folder.path().join("s.toml"), scenario).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rootstep"));
        let output = command.current_dir(&folder).args(["run", "s.toml", "--json"]).args(flags).output().unwrap();
        let error = String::from_utf8(output.stderr).unwrap();
        (serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap_or_default(), error)
    };
    let own = "dt = 0.1\nframes = 7\n[[clip]]\nname = 'w'\nfile = 'walk.bvh'\nunit = 1\n[[group]]\nclip = 'w'";
    for _ in 0..2 {
        assert_eq!(run(own, &["--joints", "j.csv"]).0["hash"].as_str().unwrap(), run(own, &[]).0["hash"]);
    }
    let text = std::fs::read_to_string(folder.path().join("j.csv")).unwrap();
    assert!(text.starts_with("frame,time,id,joint,x,y,z,qx,qy,qz,qw\n") && text.contains(",'=a,"));
    let last: Vec<&str> = text.lines().last().unwrap().split(',').collect();
    assert_eq!((last[0], last[3], text.lines().count()), ("7", "RightFoot", 1 + 8 * 7));
    crate::import::assert_near([4, 5, 6].map(|cell| last[cell].parse().unwrap()), ankle(1, 0.7).to_array(), 1e-4);

    // An idle that code moves slides exactly as far as its root does.
    let pushed = "seconds = 0.5\n[[group]]\nname = 'g'\nclip = 'idle'\nvelocity = [0.4, 0, 0]\n";
    let slide = |more: &str| run(&format!("{pushed}{more}"), &["--skeleton"]).0["foot_slide"].as_f64().unwrap();
    assert!((slide("") - 1.0).abs() < 0.01 && slide("plant_feet = true") < 0.05);
    let reach = |joint: &str| {
        format!("{pushed}[[at]]\ntime = 0\ngroup = 'g'\ndo = 'reach'\njoint = '{joint}'\nposition = [0, 9, 0]")
    };
    assert!((run(&reach("lefthand"), &[]).0["reach_miss_m"].as_f64().unwrap() - (9.0 - 1.41 - 0.55)).abs() < 0.03);
    assert!(run(&reach("LeftHnad"), &[]).1.contains("did you mean `LeftHand`"));
    let bare = "[[clip]]\nname = 'w'\nvelocity = [0, 0, 1]\nduration = 1\n[[group]]\nclip = 'w'";
    assert!(run(bare, &["--joints", "j.csv"]).1.contains("\"w\" has no skeleton"));
    assert_eq!(std::fs::read_to_string(folder.path().join("j.csv")).unwrap(), text);
}
