use super::*;

const NAN: f64 = f64::NAN;

#[test]
fn a_bad_call_says_why_and_leaves_the_crowd_as_it_was() {
    let (mut crowd, mut ids) = simple(&[DODGE, DODGE, AHEAD, IDLE]);
    let stale = ids.pop().unwrap();
    crowd.despawn(&[stale]).unwrap();
    crowd.attach(&ids[1..2], &[Attach::new(ids[0])]).unwrap();
    let (two, unknown, good) = (&ids[..2], ClipId::from_index(99), Spawn::new(IDLE));
    let before = crowd.snapshot().unwrap().to_bytes();
    let mut refused = |words: &str, call: &dyn Fn(&mut Crowd) -> Result<()>| {
        let error = call(&mut crowd).expect_err(words).to_string();
        assert!(error.contains(words), "{error:?} should say {words:?}");
        assert!(crowd.snapshot().unwrap().to_bytes() == before, "{words}");
    };
    refused("dt is NaN", &|crowd| crowd.step(NAN));
    refused("must not be negative", &|crowd| crowd.step(-0.1));
    refused("dt is inf", &|crowd| crowd.step(f64::INFINITY));
    refused("the limit is 2147483648", &|crowd| crowd.reserve(usize::MAX));
    refused("the limit is 2147483648", &|crowd| crowd.spawn(std::iter::repeat(good)).map(drop));
    refused("new agent 1: there is no clip 99", &|crowd| crowd.spawn([good, Spawn::new(unknown)]).map(drop));
    refused("new agent 300: the position is NaN", &|crowd| {
        crowd.spawn([good; 300].into_iter().chain([good.position([0.0, NAN, 0.0])])).map(drop)
    });
    refused("outside \"idle\"", &|crowd| crowd.spawn([good.clip_time(1.5)]).map(drop));
    refused("no agent has the id", &|crowd| crowd.despawn(&[ids[0], stale]));
    refused("no agent has the id", &|crowd| crowd.play(&[ids[0], AgentId::from_bits(0)], &[Play::new(IDLE)]));
    refused("no agent has the id", &|crowd| crowd.attach(two, &[Attach::new(stale)]));
    refused("3 arguments were given for 2 agents", &|crowd| crowd.seek(two, &[0.0; 3]));
    refused("agent 1: clip time NaN", &|crowd| crowd.advance(two, &[0.5, NAN]));
    refused("never ends", &|crowd| crowd.play(two, &[Play::new(AHEAD).then(IDLE)]));
    refused("no clip 99", &|crowd| crowd.play(two, &[Play::new(DODGE).then(unknown)]));
    refused("both fade and inertialize", &|crowd| crowd.play(two, &[Play::new(IDLE).fade(0.1).inertialize(0.1)]));
    refused("the radius is -1", &|crowd| crowd.set(two, &[Settings::new().rate(2.0), Settings::new().radius(-1.0)]));
    refused("the half-life is -1", &|crowd| crowd.offset(two, &[Offset::new().half_life(-1.0)]));
    refused("rate is 0", &|crowd| crowd.montage(two, &[Montage::new(DODGE).rate(0.0)]));
    refused("the heading is NaN", &|crowd| crowd.move_by(two, &[Move::new().turn(NAN)]));
    refused("the position is inf", &|crowd| crowd.teleport(two, &[Teleport::new().position([f64::INFINITY; 3])]));
    refused("the heading is NaN", &|crowd| {
        crowd.write_back(two, &[Transform { heading: NAN, ..Transform::default() }])
    });
    refused("position is NaN", &|crowd| crowd.warp(two, &[Warp::new().position([NAN; 3])]));
    refused("outside \"dodge\"", &|crowd| crowd.warp(two, &[Warp::new().heading(0.0).window(0.2, 0.9)]));
    refused("is empty", &|crowd| crowd.warp(two, &[Warp::new().heading(0.0).window(0.5, 0.2)]));
    refused("agent 2: \"ahead\" loops", &|crowd| crowd.warp(&ids, &[Warp::new().heading(0.0)]));
    refused("no target", &|crowd| crowd.warp(two, &[Warp::new()]));
    refused("cycle", &|crowd| crowd.attach(&ids[..1], &[Attach::new(ids[0])]));
    refused("cycle", &|crowd| crowd.attach(&[ids[2], ids[0]], &[Attach::new(ids[1]), Attach::new(ids[2])]));
    refused("no clip 99", &|crowd| crowd.blend(two, &[Blend::new(&[(unknown, 1.0)])?]));
    refused("the limit is 1024", &|crowd| crowd.set_options(Options::new().threads(1 << 20).poses(false)));
    refused("memory", &|crowd| crowd.set_options(Options::new().events(usize::MAX)));
}

#[test]
fn bad_weights_terrain_walls_and_modes_are_named() {
    let says = |error: Error, words: &str| assert!(error.to_string().contains(words), "{error}");
    says(Blend::new(&[(IDLE, 0.0), (DASH, 0.0)]).unwrap_err(), "every blend weight is zero");
    says(Blend::new(&[(IDLE, 1.0), (DASH, -1.0)]).unwrap_err(), "must not be negative");
    says(Blend::new(&[(IDLE, NAN)]).unwrap_err(), "NaN");
    says(Blend::new(&[(IDLE, 1.0); 5]).unwrap_err(), "1 to 4 clips, not 5");
    says(
        Terrain::new([0.0; 2], 1.0, &[vec![0.0; 3], vec![0.0; 2]]).unwrap_err(),
        "row 1 has 2 heights, but row 0 has 3",
    );
    says(Terrain::new([0.0; 2], 1.0, &[[0.0, NAN]]).unwrap_err(), "row 0, column 1");
    says(Terrain::new([0.0; 2], 0.0, &[[0.0]]).unwrap_err(), "cell size");
    says(World::new().with_walls(&[[0.0, 0.0, 1.0, 1.0], [2.0; 4]]).unwrap_err(), "wall 1: it has no length");
    says("interpolat".parse::<OffsetMode>().unwrap_err(), "did you mean `interpolate`");
}

#[test]
fn the_largest_arguments_that_are_allowed_keep_every_number_finite() {
    for dt in [1e-300, 1e-9, 1e7] {
        let mut crowd = motley(120, Options::new().events(64), dt < 1.0);
        let ids = crowd.ids().to_vec();
        crowd.set(&ids, &[Settings::new().rate(-1e4).scale(1e4).velocity([1e6; 3]).turn_rate(1e6)]).unwrap();
        crowd.set(&ids[..60], &[Settings::new().rate(1e4).radius(1e4)]).unwrap();
        run(&mut crowd, 2.0 * dt, dt);
        crowd.check().unwrap();
    }
}
