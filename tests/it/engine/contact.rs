//! Planting feet and reaching, on the built-in figure.

use glam::Vec3;

use super::figures::{JOINTS, figures, named, places};
use super::*;

const DT: f64 = 1.0 / 60.0;
/// The left hip, knee, ankle and toe, and the same on the right.
const LEGS: [[usize; 4]; 2] = [[11, 12, 13, 14], [15, 16, 17, 18]];
const RIGHT_ARM: [usize; 3] = [8, 9, 10];
/// How high the built-in toe joint is over the ground.
const TOE_HEIGHT: f32 = 0.025;

/// One frame of an agent that plants its feet.
struct Frame {
    joints: Vec<Vec3>,
    /// Those of the same agent with no planting.
    authored: Vec<Vec3>,
    /// Whether each foot is well within a contact of the agent's clip.
    stands: [bool; 2],
}

/// Steps a planted agent beside a plain one, and checks that they keep one path and that no bone stretches.
fn walk(clip: &str, world: World, command: impl Fn(&mut Crowd, &[AgentId], usize)) -> Vec<Frame> {
    let (mut crowd, ids) = figures(&[clip, clip]);
    crowd.set_world(world);
    crowd.set(&ids[..1], &[Settings::new().plant_feet(true)]).unwrap();
    let frame = |frame: usize| {
        command(&mut crowd, &ids, frame);
        crowd.step(DT).unwrap();
        let [planted, plain] = [0, 1].map(|index| crowd.agent(ids[index]).unwrap());
        assert_eq!(planted.transform(), plain.transform());
        let [joints, authored] = [places(&crowd, ids[0]), places(&crowd, ids[1])];
        for bone in LEGS.iter().flat_map(|leg| leg.windows(2)) {
            let length = |joints: &[Vec3]| joints[bone[0]].distance(joints[bone[1]]);
            assert!((length(&joints) - length(&authored)).abs() < 1e-4);
        }
        let clip = crowd.bank().clip(planted.clip()).unwrap();
        let stands = [Limb::LeftFoot, Limb::RightFoot].map(|foot| {
            clip.contacts(foot).iter().any(|&[from, to]| (from + 0.1..to - 0.02).contains(&planted.clip_time()))
        });
        Frame { joints, authored, stands }
    };
    (0..300).map(frame).collect()
}

/// Each standing foot's joints, in one frame and in the next.
fn stances(frames: &[Frame]) -> Vec<[[Vec3; 4]; 2]> {
    let stance = |pair: &[Frame], side: usize| {
        (pair[0].stands[side] && pair[1].stands[side])
            .then(|| [0, 1].map(|at| LEGS[side].map(|it| pair[at].joints[it])))
    };
    let all: Vec<_> = frames.windows(2).flat_map(|pair| [stance(pair, 0), stance(pair, 1)]).flatten().collect();
    assert!(all.len() > 100);
    all
}

/// Planting must never move a joint by 6 cm in one frame, which is 3.6 m/s.
#[track_caller]
fn assert_no_jump(frames: &[Frame]) {
    let added = |frame: &Frame, joint: usize| frame.joints[joint] - frame.authored[joint];
    let steps =
        frames.windows(2).flat_map(|pair| (0..JOINTS).map(|it| added(&pair[0], it).distance(added(&pair[1], it))));
    let fastest = steps.fold(0.0, f32::max) / DT as f32;
    assert!(fastest < 3.6, "{fastest}");
}

fn terrain(cell: f64, heights: impl Iterator<Item = f64>) -> World {
    World::new()
        .with_terrain(Terrain::new([0.0, -2.0], cell, &heights.map(|height| [height]).collect::<Vec<_>>()).unwrap())
}

#[test]
fn planted_toes_stay_put_while_code_turns_pushes_and_scales_the_agent() {
    let settings = Settings::new().turn_rate(0.7).velocity([0.15, 0.0, 0.0]).scale(1.2);
    let frames = walk("walk", World::new(), |crowd, ids, _| crowd.set(ids, &[settings]).unwrap());
    for [before, after] in stances(&frames) {
        assert!(before[3].distance(after[3]) < 1e-3, "{} to {}", before[3], after[3]);
    }
    assert_no_jump(&frames);
}

#[test]
fn on_a_slope_or_on_its_own_ground_a_foot_lies_along_it() {
    let level = stances(&walk("stroll", World::new(), |_, _, _| {}));
    for slope in [0.3_f32, -0.3] {
        let on_terrain =
            walk("stroll", terrain(20.0, [-2.0, 18.0].map(|z| z * f64::from(slope)).into_iter()), |_, _, _| {});
        let own = Ground::plane([0.0; 3], [0.0, slope.into()]);
        let on_plane = walk("stroll", World::new(), |crowd, ids, _| crowd.set_ground(ids, &[own]).unwrap());
        for frames in [on_terrain, on_plane] {
            for ([[.., ankle, toe], _], [[.., level_ankle, level_toe], _]) in stances(&frames).into_iter().zip(&level) {
                assert!((toe.y - slope * toe.z - TOE_HEIGHT).abs() < 2e-3, "{toe} on {slope}");
                let pitch = |foot: Vec3| libm::atan2f(foot.y, foot.z);
                assert!((pitch(toe - ankle) - pitch(level_toe - level_ankle) - libm::atanf(slope)).abs() < 0.01);
            }
        }
    }
}

#[test]
fn on_stairs_a_foot_stands_on_a_tread_and_no_toe_goes_through_one() {
    for rise in [0.17, -0.17] {
        let world = terrain(0.05, (0..200).map(|row| f64::from((row - 50).max(0) / 6) * rise));
        let smooth = Offset::new().height_half_life(0.08);
        let frames = walk("walk_slow", world.clone(), |crowd, ids, _| crowd.offset(ids, &[smooth]).unwrap());
        let ground = |z: f32| world.terrain().unwrap().height(0.0, z.into()) as f32;
        for [[.., toe], [.., later]] in stances(&frames) {
            let tread = ground(toe.z - 0.21).max(ground(toe.z + 0.06));
            assert!(
                (toe.y - TOE_HEIGHT - tread).abs() < 0.035 && toe.distance(later) < 1e-3,
                "{toe} over {tread}, then {later}"
            );
        }
        for toe in frames.iter().flat_map(|frame| LEGS.map(|leg| frame.joints[leg[3]])) {
            assert!(toe.y > ground(toe.z), "{toe}");
        }
        assert_no_jump(&frames);
    }
}

#[test]
fn feet_that_are_dragged_too_far_step_back_under_the_body() {
    let settings = Settings::new().velocity([0.3, 0.0, 0.0]);
    let frames = walk("idle", World::new(), |crowd, ids, _| crowd.set(ids, &[settings]).unwrap());
    let toe = |frame: &Frame| frame.joints[LEGS[0][3]];
    let still = frames.windows(2).filter(|pair| toe(&pair[0]).distance(toe(&pair[1])) < 1e-4).count();
    assert!(still > 200, "{still}");
    assert!(frames.iter().all(|frame| (toe(frame).x - frame.joints[LEGS[0][0]].x).abs() < 0.3));
    assert!(frames.iter().any(|frame| toe(frame).y > TOE_HEIGHT + 0.02));
    assert_no_jump(&frames);
}

#[test]
fn feet_hold_through_a_fade_and_come_along_on_a_teleport() {
    let frames = walk("walk", World::new(), |crowd, ids, frame| match frame {
        64 => crowd.play(ids, &[Play::new(named("idle")).fade(0.5)]).unwrap(),
        200 => crowd.teleport(ids, &[Teleport::new().position([50.0, 0.0, 0.0]).heading(0.0)]).unwrap(),
        _ => {}
    });
    let toe = |frame: usize| frames[frame].joints[LEGS[0][3]];
    assert!((toe(66) - toe(110)).with_y(0.0).length() < 1e-3, "{} to {}", toe(66), toe(80));
    assert_no_jump(&frames[..200]);
    assert!(toe(200).distance(Vec3::new(50.09, TOE_HEIGHT, 0.14)) < 1e-3, "{}", toe(200));
}

#[test]
fn a_hand_fades_to_its_point_glides_to_the_next_and_goes_back() {
    let (mut crowd, ids) = figures(&["idle", "idle"]);
    let [first, second] = [[-0.2, 1.3, 0.4], [-0.5, 1.6, 0.1]];
    let hand = |crowd: &Crowd, index: usize| places(crowd, ids[index])[RIGHT_ARM[2]];
    for point in [Some(first), Some(second), None] {
        let reach = point.map_or(Reach::release(Limb::RightHand), |point| Reach::to(Limb::RightHand, point));
        let mut before = hand(&crowd, 0);
        crowd.reach(&ids[..1], &[reach.fade(0.5)]).unwrap();
        for _ in 0..31 {
            crowd.step(DT).unwrap();
            assert!(std::mem::replace(&mut before, hand(&crowd, 0)).distance(before) < 0.05);
        }
        let wanted = point.map_or(hand(&crowd, 1), |point| Vec3::from(point.map(|part| part as f32)));
        assert!(before.distance(wanted) < 1e-4, "{before} is not {wanted}");
        assert_eq!(crowd.agent(ids[0]).unwrap().reach_miss(Limb::RightHand).is_some(), point.is_some());
    }
}

#[test]
fn any_point_gives_whole_bones_and_one_out_of_reach_a_straight_limb_and_its_miss() {
    let (mut crowd, ids) = figures(&["walk"]);
    let mut random = Random(3);
    for round in 0..400 {
        crowd.step(0.013).unwrap();
        let (limb, [top, middle, end], lengths) =
            [(Limb::RightHand, RIGHT_ARM, [0.29, 0.26]), (Limb::LeftFoot, [11, 12, 13], [0.43, 0.415])][round % 2];
        crowd.reach(&ids, &[Reach::release(limb)]).unwrap();
        let rest = places(&crowd, ids[0]);
        let point = match round / 2 % 4 {
            0 => rest[top],
            1 => rest[top] * 2.0 - rest[end],
            _ => rest[top] + Vec3::from([0; 3].map(|_| random.range(-1.0, 1.0) as f32)),
        };
        crowd.reach(&ids, &[Reach::to(limb, point.as_dvec3().to_array())]).unwrap();
        let joints = places(&crowd, ids[0]);
        assert!((joints[top].distance(joints[middle]) - lengths[0]).abs() < 1e-4);
        assert!((joints[middle].distance(joints[end]) - lengths[1]).abs() < 1e-4);
        let distance = point.distance(joints[top]);
        let least = (distance - lengths[0] - lengths[1]).max(lengths[0] - lengths[1] - distance).max(0.0);
        let miss = glam::DVec3::from(crowd.agent(ids[0]).unwrap().reach_miss(limb).unwrap()).as_vec3();
        assert!((miss.length() - least).abs() < 1e-3 && miss.distance(point - joints[end]) < 1e-3, "round {round}");
    }
}

#[test]
fn a_reach_closes_what_a_warps_stretch_leaves_over() {
    let (mut crowd, ids) = figures(&["jump"]);
    crowd.play(&ids, &[Play::new(named("jump"))]).unwrap();
    crowd.warp(&ids, &[Warp::new().position([0.0, 0.0, 2.5]).max_stretch(0.1)]).unwrap();
    let handle = [-0.2, 1.3, 2.6];
    crowd.reach(&ids, &[Reach::to(Limb::RightHand, handle).fade(1.0)]).unwrap();
    crowd.step(1.5).unwrap();
    assert!(crowd.agent(ids[0]).unwrap().warp_miss().unwrap().translation[2] > 0.2);
    assert!(places(&crowd, ids[0])[RIGHT_ARM[2]].as_dvec3().distance(handle.into()) < 1e-4);
}

#[test]
fn awkward_commands_keep_joints_to_the_reference_and_bones_whole() {
    for seed in 0..60 {
        assert_eq!(rootstep::lab::stress::figures(seed, Options::new()).unwrap(), None);
    }
}

#[test]
fn a_snapshot_of_an_agent_absurdly_far_out_is_refused_or_steps_soundly() {
    let (mut crowd, ids) = figures(&["walk", "jump"]);
    crowd.set(&ids, &[Settings::new().plant_feet(true)]).unwrap();
    crowd.teleport(&ids, &[Teleport::new().position([123.456, 0.0, 0.0])]).unwrap();
    crowd.montage(&ids[1..], &[Montage::new(crowd.bank().find("jump").unwrap())]).unwrap();
    crowd.warp(&ids[1..], &[Warp::new().position([0.0; 3])]).unwrap();
    let good = crowd.snapshot().unwrap().to_bytes();
    for (x, is_accepted) in [(1e25_f64, true), (1e200, false)] {
        let mut bytes = good.clone();
        let places = (0..good.len() - 8).filter(|&at| good[at..at + 8] == 123.456_f64.to_le_bytes());
        places.for_each(|at| bytes[at..at + 8].copy_from_slice(&x.to_le_bytes()));
        reseal(&mut bytes);
        assert_eq!(crowd.restore(&Snapshot::from_bytes(&bytes).unwrap()).is_ok(), is_accepted);
        crowd.step(DT).unwrap();
        crowd.check().unwrap();
    }
}
