//! Five walkers whose root motion is resolved by rapier. It checks where they end up, and exits 1 if that is wrong.
//!
//! ```text
//! cargo run --manifest-path examples/physics/Cargo.toml
//! ```

mod controller;

use std::error::Error;
use std::f64::consts::FRAC_PI_4;
use std::io::{Write, stdout};
use std::process::ExitCode;

use rapier3d::prelude::{ColliderBuilder, PhysicsWorld, Vector};
use rootstep::{Agent, Apply, Bank, Crowd, Movement, Offset, OffsetMode, Settings, Spawn};

const DT: f64 = 1.0 / 60.0;
const FRAMES: u32 = 480;
const WALL_Z: f32 = 3.0;
const RAMP_HEIGHT: f32 = 1.5;
const HALF_LIFE: f64 = 0.05;

/// A floor, with a wall across x = 10 to 30, and a ramp at x = 40 that rises to a platform and ends in a drop.
fn level() -> PhysicsWorld {
    let block = |low: [f32; 3], high: [f32; 3]| {
        let (low, high) = (Vector::from_array(low), Vector::from_array(high));
        let half = (high - low) / 2.0;
        ColliderBuilder::cuboid(half.x, half.y, half.z).translation(low + half)
    };
    let outline = [(1.0, 0.0), (5.0, RAMP_HEIGHT), (7.0, RAMP_HEIGHT), (7.0, 0.0)];
    let corners: Vec<_> = outline.iter().flat_map(|&(z, y)| [38.0, 42.0].map(|x| Vector::new(x, y, z))).collect();

    let mut physics = PhysicsWorld::new();
    physics.insert_collider(block([-10.0, -1.0, -10.0], [50.0, 0.0, 20.0]), None);
    physics.insert_collider(block([10.0, 0.0, WALL_Z], [30.0, 3.0, WALL_Z + 0.2]), None);
    physics.insert_collider(ColliderBuilder::convex_hull(&corners).expect("the ramp has a volume"), None);
    // Queries see new colliders only after a step.
    physics.step();
    physics
}

/// What is seen of the climber on its way.
#[derive(Default)]
struct Climb {
    highest: f64,
    seconds_falling: f64,
}

impl Climb {
    fn watch(&mut self, climber: Agent<'_>) {
        self.highest = self.highest.max(climber.position()[1]);
        self.seconds_falling += if climber.movement() == Movement::Falling { DT } else { 0.0 };
    }
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (bank, physics) = (Bank::builtin(), level());
    let (walk, arc) = (bank.find("walk")?, bank.find("walk_arc_left")?);
    let walker = |x| Spawn::new(walk).position([x, 0.0, 0.0]);
    let spawns = [Spawn::new(arc), walker(12.0), walker(14.0).heading(FRAC_PI_4), walker(28.0), walker(40.0)];

    let mut crowd = Crowd::new(bank.clone());
    let ids = crowd.spawn(spawns)?.to_vec();
    let [free, blocked, slider, leaner, climber] = ids[..].try_into()?;
    crowd.set(&ids, &[Settings::new().apply(Apply::Controller)])?;
    crowd.offset(&[leaner], &[Offset::new().translation(OffsetMode::Interpolate).half_life(HALF_LIFE)])?;
    // Where the clips alone would take them.
    let unhindered = crowd.predict(&ids, f64::from(FRAMES) * DT)?;

    let mut climb = Climb::default();
    for _ in 0..FRAMES {
        controller::step(&mut crowd, &physics, DT)?;
        climb.watch(crowd.agent(climber)?);
    }

    let at = |id| crowd.agent(id).map(|agent| agent.position());
    let at_wall = f64::from(WALL_Z - controller::RADIUS - controller::SKIN);
    // An offset that gains v a second, and decays at ln 2 / half-life, settles at their ratio.
    let speed = unhindered[3].position[2] / (f64::from(FRAMES) * DT);
    let lean = speed * HALF_LIFE / std::f64::consts::LN_2;
    let fall = (2.0 * f64::from(RAMP_HEIGHT) / crowd.world().gravity()).sqrt();
    let all_hold = report(&[
        ("in the open, an arc ends at x", at(free)?[0], unhindered[0].position[0], 0.02),
        ("and at z", at(free)?[2], unhindered[0].position[2], 0.02),
        ("a wall stops a walker at z", at(blocked)?[2], at_wall, 0.01),
        ("at 45 degrees, it holds one at z", at(slider)?[2], at_wall, 0.01),
        ("who slides along it to x", at(slider)?[0], unhindered[2].position[0], 0.1),
        ("a blocked walker's visible root leads by", crowd.agent(leaner)?.offset().translation[2], lean, 0.02),
        ("a ramp lifts a walker to y", climb.highest, RAMP_HEIGHT.into(), 0.02),
        ("who then falls for seconds", climb.seconds_falling, fall, 0.1),
        ("and lands at y", at(climber)?[1], 0.0, 0.01),
    ])?;
    Ok(if all_hold { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Prints what was found beside what was expected, and says whether all are within their tolerances.
fn report(checks: &[(&str, f64, f64, f64)]) -> std::io::Result<bool> {
    let mut all_hold = true;
    for &(what, found, expected, tolerance) in checks {
        let holds = (found - expected).abs() <= tolerance;
        let verdict = if holds { "ok" } else { "FAIL" };
        writeln!(stdout(), "{verdict:4} {what:41} {found:7.3}  (expected {expected:.3} ± {tolerance})")?;
        all_hold &= holds;
    }
    Ok(all_hold)
}
