//! Two streams of walkers cross. dodgy_2d decides how they avoid one another, and rootstep's clips move them.
//!
//! The loop is closed: avoidance sees where the clips really took each agent. It exits with 1 if two bodies overlap or
//! an agent does not arrive.

use std::borrow::Cow;
use std::error::Error;
use std::io::{Write, stdout};

use dodgy_2d::{Agent, AvoidanceOptions, Vec2};
use rootstep::{Bank, Crowd, Locomotion, Spawn};

const AGENTS: usize = 60;
const DT: f32 = 1.0 / 60.0;
const SECONDS: f32 = 40.0;
const SPEED: f32 = 1.3;
const BODY: f32 = 0.22;
/// A body takes a moment to turn and sways as it walks, so avoidance is given a wider circle.
const BERTH: f32 = 0.35;
const SIGHT: f32 = 4.0;

/// Where an agent starts and where it is going, as x and z. Even ones go east, and odd ones south.
fn route(index: usize) -> [Vec2; 2] {
    let (rank, file) = ((index / 10) as f32, (index / 2 % 5) as f32);
    let across = 1.4 * (file - 2.0) + 0.2 * (index as f32 * 0.618).fract();
    let ends = [-6.0, 16.0].map(|along| Vec2::new(along - 1.8 * rank, across));
    if index.is_multiple_of(2) { ends } else { ends.map(Vec2::perp) }
}

/// The velocity that takes one agent toward its goal and clear of the others.
fn avoid(agents: &[Agent], index: usize) -> Vec2 {
    let agent = &agents[index];
    let seen = |&(other, them): &(usize, &Agent)| other != index && them.position.distance(agent.position) < SIGHT;
    let neighbours: Vec<_> = agents.iter().enumerate().filter(seen).map(|(_, them)| Cow::Borrowed(them)).collect();
    let preferred = (route(index)[1] - agent.position).clamp_length_max(SPEED);
    let options = AvoidanceOptions { obstacle_margin: 0.0, time_horizon: 2.0, obstacle_time_horizon: 1.0 };
    agent.compute_avoiding_velocity(&neighbours, &[], preferred, 1.3 * SPEED, 0.25, &options)
}

fn closest(agents: &[Agent]) -> f32 {
    let pairs = agents.iter().enumerate().flat_map(|(index, a)| agents[..index].iter().map(move |b| (a, b)));
    pairs.map(|(a, b)| a.position.distance(b.position)).fold(f32::MAX, f32::min)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut crowd = Crowd::new(Bank::builtin());
    // A stop clip walks on for most of a metre, which avoidance has not allowed for.
    crowd.set_locomotion(&Locomotion::new().starts_and_stops(false))?;
    let idle = crowd.bank().find("idle")?;
    let starts = (0..AGENTS).map(|index| route(index)[0]);
    crowd.spawn(starts.clone().map(|start| Spawn::new(idle).position([start.x.into(), 0.0, start.y.into()])))?;
    let at_rest = |position| Agent { position, velocity: Vec2::ZERO, radius: BERTH, avoidance_responsibility: 1.0 };
    let mut agents: Vec<_> = starts.map(at_rest).collect();

    let mut nearest = f32::MAX;
    for _ in 0..(SECONDS / DT) as u32 {
        let wanted: Vec<_> = (0..AGENTS).map(|index| avoid(&agents, index)).collect();
        let (x, z): (Vec<_>, Vec<_>) = wanted.iter().map(|to| (f64::from(to.x), f64::from(to.y))).unzip();
        crowd.steer_velocities([&x, &z])?;
        crowd.step(DT.into())?;

        let [x, _, z] = crowd.positions();
        for (row, agent) in agents.iter_mut().enumerate() {
            (agent.position, agent.velocity) = (Vec2::new(x[row] as f32, z[row] as f32), wanted[row]);
        }
        nearest = nearest.min(closest(&agents));
    }

    let arrived = (0..AGENTS).filter(|&index| agents[index].position.distance(route(index)[1]) < 0.3).count();
    writeln!(stdout(), "{arrived} of {AGENTS} agents arrived, and no two came closer than {nearest:.2} m")?;
    if arrived < AGENTS || nearest < 2.0 * BODY { Err("the crossing failed".into()) } else { Ok(()) }
}
