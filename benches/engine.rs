//! Criterion benches of the built-in scenes. Nothing is set up for a bench that the filter leaves out.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use std::cell::LazyCell;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput, criterion_group, criterion_main};
use rootstep::lab::baseline::{Animation, Baked, Baseline, Raw};
use rootstep::lab::measure::pairs::Pair;
use rootstep::lab::streaming::stream;
use rootstep::lab::timer::Frame;
use rootstep::{Backend, Options, Scenario, Scene, Simulation};

const AGENTS: u64 = 100_000;
const DT: f64 = 1.0 / 60.0;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn one_thread() -> Options {
    Options::new().threads(1)
}

fn settled(scene: Scene, agents: u64, options: Options) -> Simulation {
    let mut simulation = Scenario::scene(scene).agents(agents).frames(30).start(options).unwrap();
    simulation.run().unwrap();
    simulation
}

fn step(group: &mut Group<'_>, name: impl ToString, scene: Scene, agents: u64, options: Options) {
    let mut simulation = LazyCell::new(|| settled(scene, agents, options));
    group.throughput(Throughput::Elements(agents)).bench_function(name.to_string(), |bencher| {
        let simulation = &mut *simulation;
        bencher.iter(|| simulation.step().unwrap());
    });
}

fn scenes(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scene");
    Scene::ALL.iter().for_each(|&scene| step(&mut group, scene, scene, AGENTS, one_thread()));
}

fn sweeps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("sweep");
    for backend in Backend::available() {
        step(&mut group, format!("backend/{backend}"), Scene::Plain, AGENTS, one_thread().backend(backend));
    }
    for agents in [1000, 10_000, 100_000, 1_000_000, 10_000_000] {
        step(&mut group, format!("agents/{agents}"), Scene::Plain, agents, one_thread());
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    for threads in (0..=cores.ilog2()).map(|power| 1 << power) {
        step(&mut group, format!("threads/{threads}"), Scene::Plain, 1_000_000, Options::new().threads(threads));
    }
    for chunk in [256, 4096, 65_536] {
        step(&mut group, format!("chunk/{chunk}"), Scene::Plain, 1_000_000, Options::new().chunk(chunk));
    }
}

fn baseline<A: Animation>(group: &mut Group<'_>, name: &str, scene: Scene) {
    let mut baseline = LazyCell::new(|| Baseline::<A>::new(settled(scene, AGENTS, one_thread()).crowd(), usize::MAX));
    group.bench_function(format!("{scene}/{name}"), |bencher| {
        let baseline = baseline.as_mut().unwrap();
        bencher.iter(|| baseline.step(0..baseline.agents(), DT));
    });
}

fn yardsticks(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("yardstick");
    group.throughput(Throughput::Elements(AGENTS));
    for scene in [Scene::Plain, Scene::Move] {
        baseline::<Raw>(&mut group, "per-entity", scene);
        baseline::<Baked>(&mut group, "baked", scene);
        let mut simulation = LazyCell::new(|| settled(scene, AGENTS, one_thread()));
        group.bench_function(format!("{scene}/streaming"), |bencher| {
            let crowd = simulation.crowd_mut();
            bencher.iter(|| stream(crowd, false).unwrap());
        });
    }
}

/// Each stage's part of a frame of the city, which uses nearly all of them.
fn stages(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("stage");
    group.throughput(Throughput::Elements(AGENTS));
    let stages = |simulation: &mut Simulation| Frame::record(simulation).unwrap().stages();
    let mut city = LazyCell::new(|| settled(Scene::City, AGENTS, one_thread()));
    for (name, _) in stages(&mut settled(Scene::City, 1000, one_thread())) {
        group.bench_function(&name, |bencher| {
            let city = &mut *city;
            bencher.iter_custom(|frames| {
                let times = (0..frames).flat_map(|_| stages(city)).filter(|stage| stage.0 == name);
                // Criterion refuses a time of zero, which a stage too short to measure would give.
                Duration::from_nanos(times.map(|(_, time)| time.max(1.0) as u64).sum())
            });
        });
    }
}

fn pairs(criterion: &mut Criterion) {
    for pair in Pair::ALL {
        let mut group = criterion.benchmark_group(format!("pair/{pair}"));
        for (&scene, &agents) in pair.scenes().iter().flat_map(|scene| pair.sizes().iter().map(move |n| (scene, n))) {
            group.throughput(Throughput::Elements(agents));
            let mut sides = LazyCell::new(|| pair.sides(scene, agents, 0, one_thread()).unwrap());
            for (index, named) in pair.sides(scene, 1, 0, one_thread()).unwrap().iter().enumerate() {
                group.bench_function(format!("{scene}/{agents}/{}", named.name), |bencher| {
                    let run = &mut sides[index].run;
                    bencher.iter_custom(|runs| (0..runs).map(|_| run().unwrap()).sum());
                });
            }
        }
    }
}

fn brisk() -> Criterion {
    let second = Duration::from_secs(1);
    Criterion::default().sample_size(20).warm_up_time(second / 2).measurement_time(2 * second)
}

criterion_group!(name = benches; config = brisk(); targets = scenes, sweeps, yardsticks, stages, pairs);
criterion_main!(benches);
