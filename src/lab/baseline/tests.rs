use glam::{DVec3, Quat, Vec3};

use super::{Animation, Baked, Baseline, Raw};
use crate::{Bank, Crowd, Options, Playback, Spawn};

/// Position, heading, delta, delta's turn, pose position and pose rotation.
type Outputs = (Vec3, Quat, Vec3, Quat, Vec3, Quat);

/// Every built-in clip in every playback, at rates of both signs.
fn crowd(options: Options) -> Crowd {
    let clips: Vec<_> = crate::clip::builtin(false)
        .unwrap()
        .iter()
        .flat_map(|clip| {
            [Playback::Loop, Playback::Once, Playback::PingPong].map(|playback| crate::Clip {
                name: format!("{} {playback}", clip.name),
                playback,
                ..clip.clone()
            })
        })
        .collect();
    let bank = Bank::new(&clips).unwrap();
    let mut crowd = Crowd::with_options(bank.clone(), options).unwrap();
    for (index, rate) in [0.83, 1.19, -0.91, 0.0].into_iter().enumerate() {
        let spawn = |clip: crate::ClipView<'_>| {
            let agent = Spawn::new(clip.id()).rate(rate).clip_time(clip.duration() * (0.113 + 0.23 * index as f64));
            agent.position([3.0, 1.0, -2.0]).heading(f64::from(clip.id().index()))
        };
        crowd.spawn(bank.clips().map(spawn)).unwrap();
    }
    // Some ping-pongs are on their way back when they are copied.
    crowd.step(0.7).unwrap();
    crowd
}

fn agrees_with_the_engine<A: Animation>(metres: f32, radians: f32, read: impl Fn(&A::Entity) -> Outputs) {
    let mut crowd = crowd(Options::new());
    let mut baseline = Baseline::<A>::new(&crowd, usize::MAX).unwrap();
    for dt in [1.0 / 60.0; 90].into_iter().chain([0.0, 2.9, 0.02, 0.3]) {
        crowd.step(dt).unwrap();
        baseline.step_in_parallel(0..crowd.len(), dt);
        for (agent, entity) in crowd.agents().zip(&baseline.entities) {
            let (position, heading, travel, turn, pose_position, pose_rotation) = read(entity);
            let (delta, pose) = (agent.delta_row().unwrap(), agent.pose().unwrap());
            let gaps = [
                position - DVec3::from(agent.position()).as_vec3(),
                travel - Vec3::from_slice(&delta),
                pose_position - Vec3::from_slice(&pose),
            ]
            .map(Vec3::length);
            let angles = [
                (heading, Quat::from_rotation_y(agent.heading().radians() as f32)),
                (turn, Quat::from_rotation_y(delta[3])),
                (pose_rotation, Quat::from_slice(&pose[3..])),
            ]
            .map(|(a, b)| 2.0 * (a.conjugate() * b).xyz().length());
            let clip = crowd.bank().view(agent.clip()).name();
            assert!(gaps.iter().all(|&gap| gap < metres), "{clip}, dt {dt}: {gaps:?} m");
            assert!(angles.iter().all(|&angle| angle < radians), "{clip}, dt {dt}: {angles:?} rad");
        }
    }
}

#[test]
fn the_per_entity_loop_gives_the_engines_outputs() {
    agrees_with_the_engine::<Raw>(2e-3, 1e-3, |entity| {
        let (transform, delta, pose) = (entity.transform, entity.delta, entity.pose);
        (transform.translation, transform.rotation, delta.translation, delta.rotation, pose.translation, pose.rotation)
    });
}

#[test]
fn the_baked_loop_gives_the_engines_outputs() {
    agrees_with_the_engine::<Baked>(5e-4, 1e-4, |entity| {
        let [heading, turn] = [entity.heading, entity.delta[3]].map(Quat::from_rotation_y);
        (entity.position, heading, Vec3::from_slice(&entity.delta), turn, entity.pose_position, entity.pose_rotation)
    });
}

#[test]
fn a_crowd_without_outputs_gets_a_baseline_without_them() {
    let crowd = crowd(Options::new().deltas(false).poses(false));
    let mut baseline = Baseline::<Raw>::new(&crowd, 20).unwrap();
    let start = baseline.entities[19].transform.translation;
    baseline.step(0..baseline.agents(), 0.1);
    assert_ne!(baseline.entities[19].transform.translation, start);
    assert!(baseline.entities.iter().all(|entity| entity.pose.translation == Vec3::ZERO));
}
