//! How agents are grouped decides which loops step them, and must change no bit.

use super::*;

/// Agents with these numbers, in this order. Every tenth has one of the features that a single pass handles.
fn grouped(numbers: &[u64], world: &World, backend: Backend) -> Crowd {
    let bank = Bank::builtin();
    let clips: Vec<_> = bank.clips().map(|clip| clip.id()).collect();
    let mut crowd = Crowd::with_options(bank, Options::new().backend(backend).threads(1).events(4096)).unwrap();
    crowd.set_world(world.clone());
    for &number in numbers {
        let mut random = Random(number);
        let place = [random.range(-8.0, 8.0), 0.0, random.range(-8.0, 8.0)];
        let spawn = Spawn::new(random.pick(&clips)).number(number).position(place).rate(random.range(-2.0, 3.0));
        let ids = crowd.spawn([spawn.heading(random.range(-PI, PI))]).unwrap().to_vec();
        let blend = Blend::new(&[0.5, 0.3, 0.2].map(|weight| (random.pick(&clips), weight))).unwrap();
        let offset = Offset::new().translation(OffsetMode::Interpolate).rotation(OffsetMode::Interpolate);
        match number % 60 {
            0 => crowd.play(&ids, &[Play::new(random.pick(&clips)).fade(random.range(0.1, 1.0))]),
            10 => crowd.blend(&ids, &[blend.sync(true).keep_speed(true)]),
            20 => crowd.blend(&ids, &[blend.fade(0.4)]),
            30 => crowd.set(&ids, &[Settings::new().radius(0.3).scale(1.3).velocity([0.5, 0.1, -1.0]).turn_rate(0.7)]),
            40 => crowd.offset(&ids, &[offset]).and_then(|()| crowd.move_by(&ids, &[Move::new().turn(0.3)])),
            50 => crowd.steer(&ids, &[Steer::velocity([random.range(-2.0, 2.0), 0.0, 1.0])]),
            _ => Ok(()),
        }
        .unwrap();
    }
    crowd
}

#[test]
fn features_give_the_same_bits_spread_thin_as_packed_together() {
    let spread: Vec<u64> = (0..1900).collect();
    let mut packed = spread.clone();
    packed.sort_by_key(|number| (number % 10 != 0, number % 60 >= 30));
    let walls = World::new().with_walls(&[[-9.0, 2.0, 9.0, 2.5], [1.0, -9.0, 1.5, 9.0]]).unwrap();
    let hills =
        walls.clone().with_terrain(Terrain::new([-9.0, -9.0], 9.0, &[[0.0, 1.0, 0.5], [2.0, 0.0, 1.0]]).unwrap());
    for (backend, world) in Backend::available().flat_map(|backend| [(backend, &walls), (backend, &hills)]) {
        let (mut spread, mut packed) = (grouped(&spread, world, backend), grouped(&packed, world, backend));
        for frame in 0..40 {
            spread.step(1.0 / 30.0).unwrap();
            packed.step(1.0 / 30.0).unwrap();
            assert!(fingerprint(&spread) == fingerprint(&packed), "frame {frame} on {backend}");
        }
    }
}

#[test]
fn a_crowd_too_large_for_the_caches_gives_the_outputs_of_a_small_one() {
    const SMALL: usize = 1000;
    let bank = Bank::builtin();
    // A few go so fast that they are left to the general kernel, which writes their outputs a second time.
    let spawn = |row: usize| {
        let rate = if row % SMALL == 700 { 900.0 } else { 1.0 + (row % SMALL) as f64 / 1e3 };
        Spawn::new(ClipId::from_index((row % SMALL % bank.clips().len()) as _)).rate(rate)
    };
    for backend in Backend::available().filter(|&backend| backend != Backend::Scalar) {
        let [small, large] = [SMALL, 530 * SMALL].map(|count| {
            let mut crowd = Crowd::with_options(bank.clone(), Options::new().backend(backend).threads(2)).unwrap();
            crowd.spawn((0..count).map(spawn)).unwrap();
            crowd.step(1.0 / 60.0).unwrap();
            crowd
        });
        let outputs = |crowd: &'_ Crowd| -> Vec<Vec<f32>> {
            crowd.deltas().unwrap().into_iter().chain(crowd.poses().unwrap()).map(<[f32]>::to_vec).collect()
        };
        for (small, large) in outputs(&small).iter().zip(outputs(&large)) {
            assert!(large.chunks(SMALL).all(|part| part == small), "{backend}");
        }
    }
}
