//! The part to take into a game: rootstep asks for a movement, and rapier decides how much of it happens.

use rapier3d::control::{CharacterLength, KinematicCharacterController};
use rapier3d::prelude::{Capsule, PhysicsWorld, Pose, Vector};
use rootstep::{Agent, Crowd, Delta, Movement, Result, Settings, Transform};

pub const RADIUS: f32 = 0.3;
/// The gap that rapier keeps around a capsule.
pub const SKIN: f32 = 0.01;
const HALF_HEIGHT: f32 = 0.9;

/// One frame for a crowd whose agents are all under `Apply::Controller`.
pub fn step(crowd: &mut Crowd, physics: &PhysicsWorld, dt: f64) -> Result<()> {
    // This plays the clips and publishes deltas, but moves no one.
    crowd.step(dt)?;
    let (transforms, movements): (Vec<_>, Vec<_>) = crowd.agents().map(|agent| resolve(agent, physics, dt)).unzip();
    let ids = crowd.ids().to_vec();
    crowd.write_back(&ids, &transforms)?;
    crowd.set(&ids, &movements)
}

/// Where an agent's delta takes it, and whether it then stands or falls. rootstep adds gravity to a faller's deltas.
fn resolve(agent: Agent<'_>, physics: &PhysicsWorld, dt: f64) -> (Transform, Settings) {
    let Delta { translation, yaw, .. } = agent.delta().expect("a crowd writes deltas by default");
    let Transform { position, heading } = agent.transform();

    // An agent's position is at its feet, and a capsule's at its centre.
    let centre = Vector::from_array(position.map(|part| part as f32)) + Vector::Y * (HALF_HEIGHT + SKIN);
    let controller = KinematicCharacterController { offset: CharacterLength::Absolute(SKIN), ..Default::default() };
    let allowed = controller.move_shape(
        dt as f32,
        &physics.query_pipeline(),
        &Capsule::new_y(HALF_HEIGHT - RADIUS, RADIUS),
        &Pose::from_translation(centre),
        Vector::from_array(translation.map(|part| part as f32)),
        |_collision| {},
    );

    let position = [0, 1, 2].map(|axis| position[axis] + f64::from(allowed.translation[axis]));
    let movement = if allowed.grounded { Movement::Walking } else { Movement::Falling };
    (Transform { position, heading: heading + yaw }, Settings::new().movement(movement))
}
