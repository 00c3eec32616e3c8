//! Finding feet and their contacts, and what is said of clips in which they cannot be planted.

use std::f64::consts::PI;

use rootstep::{Bank, ClipSettings, Limb, Playback, Up};

use crate::import::read_with;
use crate::run_folder::Folder;
use crate::walk_take::{WALK, edited, in_place, standing, under_root_bone};

fn bank(take: String) -> Bank {
    let settings = ClipSettings::new().skeleton(true).unit(0.01).up(Up::Y).playback(Playback::Once);
    Bank::new(&[read_with("take.bvh", take, &settings)]).unwrap()
}

#[test]
fn planting_the_feet_of_a_walk_in_place_is_warned_of_unless_something_moves_it() {
    let warnings = |take: &str, clip: &str, group: &str| {
        let scenario =
            format!("frames = 3\n[[clip]]\nname = 'c'\nfile = 'c.bvh'\n{clip}\n[[group]]\nclip = 'c'\n{group}");
        let ran = Folder::new().with("c.bvh", take).with("s.toml", scenario).run("run s.toml --skeleton");
        assert_eq!(ran.code, 0, "{}", ran.err);
        ran.err.matches("\"c\" walks in place").count()
    };
    assert_eq!(warnings(&in_place(), "", "count = 5\nplant_feet = true"), 1);
    assert_eq!(warnings(&in_place(), "", ""), 0);
    assert_eq!(warnings(&in_place(), "motion = 'feet'", "plant_feet = true"), 0);
    assert_eq!(warnings(&in_place(), "", "plant_feet = true\nvelocity = [0, 0, 1.4]"), 0);
    assert_eq!(warnings(WALK, "", "plant_feet = true"), 0);
    assert_eq!(warnings(&standing(), "", "plant_feet = true"), 0);
}

#[test]
fn a_limb_that_is_spelled_as_in_another_rig_is_suggested() {
    for (joint, meant) in
        [("rhand", "RightHand"), ("hand_l", "LeftHand"), ("L_Ankle", "LeftFoot"), ("RightWrist", "RightHand")]
    {
        let reach = format!("[[at]]\ntime = 0\ngroup = 'g'\ndo = 'reach'\njoint = '{joint}'\nposition = [0, 1, 0]");
        let folder = Folder::new().with("s.toml", format!("[[group]]\nname = 'g'\nclip = 'idle'\n{reach}"));
        folder.assert_refused("run s.toml", &format!("did you mean `{meant}`"));
    }
    let folder = Folder::new().with("c.bvh", WALK.replace("Foot", "Wrist"));
    folder.assert_refused("inspect c.bvh --limb right-hand=rhand", "did you mean \"RightWrist\"");
}

#[test]
fn a_clip_in_place_has_no_foot_slide_though_its_hips_sway() {
    let slide = |take: &str| Folder::new().with("c.bvh", take).run("inspect c.bvh").out.contains("slide");
    assert!(slide(WALK) && !slide(&in_place()));
}

#[test]
fn a_hop_parts_two_contacts_even_in_a_take_with_far_faster_moves() {
    // It stands, hops 15 cm from 0.5 to 0.9 s, stands, and is flung along at 12 m/s from 1.5 s.
    let frames = std::cell::Cell::new(0.0_f64);
    let take = edited(|frame, first| {
        let time = 0.025 * frames.replace(frames.get() + 1.0);
        *frame = vec![0.0; first.len()];
        frame[1] = 99.0 + 15.0 * libm::sin(PI * ((time - 0.5) / 0.4).clamp(0.0, 1.0));
        frame[1] += 100.0 * (time - 1.5).max(0.0);
        frame[2] = 1200.0 * (time - 1.5).max(0.0);
    });
    let bank = bank(take);
    let contacts = bank.clips().next().unwrap().contacts(Limb::LeftFoot);
    assert!(contacts.len() >= 2, "{contacts:?}");
    let is_near = |(got, wanted): (&f64, f64)| (got - wanted).abs() < 0.06;
    assert!(contacts.as_flattened().iter().zip([0.0, 0.5, 0.9, 1.5]).all(is_near), "{contacts:?}");
}

#[test]
fn the_hands_of_a_handstand_are_not_taken_for_feet() {
    let feet = |name: &str| {
        let take = WALK.replace("LeftFoot", &format!("Left{name}")).replace("RightFoot", &format!("Right{name}"));
        bank(take).clips().next().unwrap().figure().unwrap().limb(Limb::LeftFoot)
    };
    assert_eq!([feet("Paw"), feet("Hand")], [Some([3, 4, 5]), None]);
}

#[test]
fn unnamed_feet_are_found_over_a_root_bone_on_the_floor() {
    let on_stilts = under_root_bone(&edited(|frame, _| frame[1] += 30.0));
    let unnamed = on_stilts.replace("Left", "A").replace("Right", "B").replace("Foot", "Tip");
    let settings = ClipSettings::new().skeleton(true).unit(0.01).root("root");
    let contacts = |take: String| {
        let bank = Bank::new(&[read_with("take.bvh", take, &settings)]).unwrap();
        bank.clips().next().unwrap().contacts(Limb::LeftFoot).to_vec()
    };
    let named = contacts(on_stilts);
    assert_eq!((contacts(unnamed), named.len()), (named, 3));
}
