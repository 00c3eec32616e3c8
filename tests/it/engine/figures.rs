//! Posing the built-in figure. Its joints are held to the root's own outputs, and to each other.

use glam::{Affine3A, Mat3, Quat, Vec3};

use super::allocation::allocations;
use super::*;

pub(super) const JOINTS: usize = 19;

pub(super) fn figures(clips: &[&str]) -> (Crowd, Vec<AgentId>) {
    let bank = Bank::builtin_with_figure();
    let agents: Vec<_> = clips.iter().map(|name| Spawn::new(bank.find(name).unwrap())).collect();
    crowd_of(bank, agents)
}

pub(super) fn named(name: &str) -> ClipId {
    Bank::builtin().find(name).unwrap()
}

pub(super) fn joints_in(crowd: &Crowd, ids: &[AgentId], space: Space) -> Vec<Joint> {
    let mut joints = vec![Joint::default(); ids.len() * JOINTS];
    crowd.read_joints(ids, space, &mut joints).unwrap();
    joints
}

pub(super) fn places(crowd: &Crowd, id: AgentId) -> Vec<Vec3> {
    joints_in(crowd, &[id], Space::World([0.0; 3])).iter().map(|joint| joint.position.into()).collect()
}

fn affine(joint: &Joint) -> Affine3A {
    Affine3A::from_scale_rotation_translation(
        Vec3::splat(joint.scale),
        Quat::from_array(joint.rotation),
        joint.position.into(),
    )
}

/// Agents that each do something else, on a slope.
fn busy(count: usize, options: Options) -> (Crowd, Vec<AgentId>) {
    let mut crowd = Crowd::with_options(Bank::builtin_with_figure(), options).unwrap();
    crowd.set_world(World::new().with_terrain(Terrain::new([0.0, 0.0], 9.0, &[[0.0, 1.0], [2.0, 2.5]]).unwrap()));
    let mut random = Random(5);
    let clips: Vec<_> = crowd.bank().clips().map(|clip| clip.id()).collect();
    for _ in 0..count {
        let place = [random.range(0.0, 9.0), 0.0, random.range(0.0, 9.0)];
        let agent = Spawn::new(random.pick(&clips)).position(place).heading(random.range(0.0, TAU));
        let id = [crowd.spawn([agent.clip_time(random.range(0.0, 0.5))]).unwrap()[0]];
        for _ in 0..3 {
            let clip = random.pick(&clips);
            let blend = Blend::new(&[(named("walk"), 1.0), (named("jog"), 2.0), (named("strafe_left"), 1.0)]).unwrap();
            match (random.unit() * 11.0) as u32 {
                0 => crowd.play(&id, &[Play::new(clip).fade(0.6)]),
                1 => crowd.play(&id, &[Play::new(clip).inertialize(0.2)]),
                2 => crowd.blend(&id, &[blend.sync(true).fade(0.3)]),
                3 => crowd.montage(&id, &[Montage::new(clip).fade_in(0.3).fade_out(0.2)]),
                4 => crowd.set(&id, &[Settings::new().scale(1.3).turn_rate(1.0)]),
                5 => crowd.set(&id, &[Settings::new().extraction(Extraction::Off)]),
                6 => crowd.set(&id, &[Settings::new().movement(Movement::Flying)]),
                7 => crowd.reach(&id, &[Reach::to(Limb::LeftHand, [4.0, 2.0, 4.0]).fade(0.2)]),
                8 => crowd.offset(&id, &[Offset::new().rotation(OffsetMode::Accumulate).height_half_life(0.1)]),
                _ => crowd.set(&id, &[Settings::new().plant_feet(true)]),
            }
            .unwrap();
        }
    }
    let ids = crowd.ids().to_vec();
    (crowd, ids)
}

#[test]
fn the_figure_changes_neither_the_checksum_nor_the_hash_of_a_run() {
    let run = |bank: Bank| {
        let (mut crowd, ids) = crowd_of(bank, [Spawn::new(named("walk"))]);
        crowd.play(&ids, &[Play::new(named("run")).inertialize(0.2)]).unwrap();
        crowd.step(0.1).unwrap();
        (crowd.bank().checksum(), crowd.hash())
    };
    assert_eq!(run(Bank::builtin()), run(Bank::builtin_with_figure()));
}

#[test]
fn the_hips_are_on_the_roots_pose_whatever_the_agent_does() {
    let (mut crowd, ids) = busy(200, Options::new());
    crowd.set(&ids, &[Settings::new().plant_feet(false)]).unwrap();
    for _ in 0..8 {
        crowd.step(0.07).unwrap();
        for (agent, joints) in crowd.agents().zip(joints_in(&crowd, &ids, Space::Model).chunks(JOINTS)) {
            let pose = agent.pose().unwrap();
            assert!(Vec3::from_slice(&pose).distance(joints[0].position.into()) < 1e-3, "{pose:?} {:?}", joints[0]);
            assert!(Quat::from_slice(&pose[3..]).dot(Quat::from_array(joints[0].rotation)).abs() > 1.0 - 1e-5);
        }
    }
}

#[test]
fn local_model_world_and_skinning_spaces_agree() {
    let (mut crowd, ids) = busy(60, Options::new());
    crowd.step(0.3).unwrap();
    let origin = [3.0, 1.0, -2.0];
    let [local, model, world] =
        [Space::Local, Space::Model, Space::World(origin)].map(|it| joints_in(&crowd, &ids, it));
    let mut skinning = vec![[[0.0; 4]; 3]; model.len()];
    crowd.read_skinning(&ids, Space::Model, &mut skinning).unwrap();
    for (row, agent) in crowd.agents().enumerate() {
        let figure = agent.figure().unwrap();
        let visible = agent.visible();
        let shift = Vec3::from([0, 1, 2].map(|axis| (visible.position[axis] - origin[axis]) as f32));
        let (sin, cos) = libm::sincosf(visible.heading as f32);
        let root =
            Affine3A::from_mat3_translation(Mat3::from_cols_array(&[cos, 0., -sin, 0., 1., 0., sin, 0., cos]), shift);
        let mut rest: Vec<Affine3A> = Vec::new();
        for (joint, (parent, at_rest)) in figure.parents().zip(figure.rest()).enumerate() {
            let at = row * JOINTS + joint;
            let above = parent.map_or(Affine3A::IDENTITY, |parent| affine(&model[row * JOINTS + parent]));
            assert!((above * affine(&local[at])).abs_diff_eq(affine(&model[at]), 1e-4));
            assert!((root * affine(&model[at])).abs_diff_eq(affine(&world[at]), 1e-4));
            rest.push(parent.map_or(Affine3A::IDENTITY, |parent| rest[parent]) * affine(&at_rest));
            let matrix = Affine3A::from_cols_array_2d(&[0, 1, 2, 3].map(|column| skinning[at].map(|row| row[column])));
            assert!((matrix * rest[joint]).abs_diff_eq(affine(&model[at]), 1e-4));
        }
    }
}

#[test]
fn joints_have_the_same_bits_on_every_back_end_thread_count_and_order() {
    let run = |options: Options, is_reversed: bool| {
        let (mut crowd, mut ids) = busy(901, options);
        (0..5).for_each(|_| crowd.step(0.06).unwrap());
        if is_reversed {
            ids.reverse();
        }
        let joints = joints_in(&crowd, &ids, Space::World([1.0, 0.0, 2.0]));
        let mut bits: Vec<Vec<u32>> = joints.chunks(JOINTS).map(|one| bytemuck::cast_slice(one).to_vec()).collect();
        if is_reversed {
            bits.reverse();
        }
        (bits, crowd.hash())
    };
    let scalar = run(Options::new().backend(Backend::Scalar).threads(1), false);
    for backend in Backend::available() {
        assert!(run(Options::new().backend(backend).threads(3).chunk(256).poses(false), true) == scalar, "{backend}");
    }
}

#[test]
fn stepping_and_posing_allocate_nothing_and_a_snapshot_brings_back_every_joint() {
    let (mut crowd, ids) = busy(300, Options::new().threads(1));
    let mut joints = vec![Joint::default(); ids.len() * JOINTS];
    let mut frames = |crowd: &mut Crowd| {
        let frame = |_| crowd.step(0.04).and_then(|()| crowd.read_joints(&ids, Space::Local, &mut joints)).unwrap();
        assert_eq!(allocations(|| (0..6).for_each(frame)), 0);
        joints.clone()
    };
    frames(&mut crowd);
    let mut copy = Crowd::with_options(Bank::from_bytes(crowd.bank().as_bytes()).unwrap(), crowd.options()).unwrap();
    copy.set_world(crowd.world().clone());
    copy.restore(&Snapshot::from_bytes(&crowd.snapshot().unwrap().to_bytes()).unwrap()).unwrap();
    assert!(frames(&mut copy) == frames(&mut crowd));
    assert_eq!(copy.hash(), crowd.hash());
    crowd.check().unwrap();
}

#[test]
fn no_joint_jumps_when_a_transition_begins_or_while_it_runs() {
    let mixed = |names: [&str; 4]| Blend::new(&names.map(|name| (named(name), 1.0))).unwrap().fade(2.0);
    let jump = Montage::new(named("jump")).fade_in(0.2).fade_out(0.2);
    type Transition<'a> = &'a dyn Fn(&mut Crowd, &[AgentId]) -> Result<()>;
    let transitions: [Transition<'_>; 9] = [
        &|crowd, ids| crowd.play(ids, &[Play::new(named("jog")).fade(0.3)]),
        &|crowd, ids| crowd.play(ids, &[Play::new(named("strafe_left")).inertialize(0.1)]),
        &|crowd, ids| crowd.play(ids, &[Play::new(named("walk_back")).inertialize(0.1)]),
        &|crowd, ids| crowd.montage(ids, &[jump]),
        &|crowd, ids| crowd.montage(ids, &[Montage::new(named("sit_left")).fade_in(0.3).fade_out(0.2)]),
        &|crowd, ids| crowd.stop_montage(ids, &[0.3]),
        &|crowd, ids| crowd.blend(ids, &[mixed(["walk", "jog", "stroll", "creep"]).sync(true)]),
        &|crowd, ids| crowd.blend(ids, &[mixed(["idle", "shuffle", "turn_left", "walk_slow"])]),
        &|crowd, ids| crowd.blend(ids, &[mixed(["walk_fast", "run", "turn_right", "strafe_right"])]),
    ];
    let (mut crowd, ids) = figures(&["walk"]);
    let furthest = |a: &[Vec3], b: &[Vec3]| a.iter().zip(b).map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
    for (index, transition) in transitions.into_iter().enumerate() {
        let before = places(&crowd, ids[0]);
        transition(&mut crowd, &ids).unwrap();
        assert!(furthest(&before, &places(&crowd, ids[0])) < 0.005, "transition {index}");
        for _ in 0..if index == 8 { 3000 } else { 250 } {
            let before = places(&crowd, ids[0]);
            crowd.step(0.001).unwrap();
            assert!(furthest(&before, &places(&crowd, ids[0])) < 0.015, "after transition {index}");
        }
    }
}

#[test]
fn the_built_in_feet_stay_where_they_land() {
    let bank = Bank::builtin_with_figure();
    for clip in bank.clips() {
        assert!(clip.to_clip().measure().foot_slide.is_none_or(|slide| slide < 0.01), "{}", clip.name());
        for (foot, side) in [(Limb::LeftFoot, "left"), (Limb::RightFoot, "right")] {
            assert!(!clip.contacts(foot).is_empty(), "{} has no {side} contact", clip.name());
            let lands = |time: f64| clip.contacts(foot).iter().any(|&[from, to]| (from - 0.11..to).contains(&time));
            let mut footfalls = clip.markers().iter().filter(|it| it.name == side && it.time < clip.duration() - 0.03);
            assert!(footfalls.all(|marker| lands(marker.time)), "{}: {:?}", clip.name(), clip.contacts(foot));
        }
    }
}

#[test]
fn a_refused_read_names_the_cause_and_leaves_the_buffer_alone() {
    let bvh = include_str!("../../../data/clips/figure_walk.bvh");
    let other = Importer::new().read_bytes("other.bvh", bvh, &ClipSettings::new().skeleton(true)).unwrap().remove(0);
    let walk = Bank::builtin_with_figure().clip(named("walk")).unwrap().to_clip();
    let bank = Bank::new(&[walk, other, straight("bare", 1.0, 1.0, 0.9, looping())]).unwrap();
    let [walk, other, bare] = [0, 1, 2].map(ClipId::from_index);
    let (mut crowd, ids) = crowd_of(bank, [walk, other, bare, walk].map(Spawn::new));
    crowd.play(&ids[3..], &[Play::new(other).fade(1.0)]).unwrap();
    let mut joints = vec![Joint::default(); JOINTS];
    for (agents, words) in [
        (&ids[..2], r#""other" is of another figure than "walk""#),
        (&ids[2..3], r#""bare" has no skeleton"#),
        (&ids[3..], r#"mixes "other" and "walk""#),
        (&ids[1..2], "the buffer holds 19 joints"),
    ] {
        let error = crowd.read_joints(agents, Space::Model, &mut joints).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert!(joints.iter().all(|joint| *joint == Joint::default()));
    }
    assert!(crowd.set(&ids[2..3], &[Settings::new().plant_feet(true)]).is_err());
    assert!(crowd.reach(&ids[2..3], &[Reach::to(Limb::LeftHand, [0.0; 3])]).is_err());
    // Two figures share a block, and one agent cannot be posed at all.
    crowd.set(&[ids[0], ids[1], ids[3]], &[Settings::new().plant_feet(true)]).unwrap();
    crowd.step(0.1).and_then(|()| crowd.check()).unwrap();
}
