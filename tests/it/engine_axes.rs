//! The conversion tables of `docs/guides/in-your-engine.md`, read from that page and held to each engine's own
//! conventions.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec3};
use rootstep::{Bank, Crowd, Spawn, Transform};

const GUIDE: &str = include_str!("../../docs/guides/in-your-engine.md");
const TO_ENGINE: &str = "### To the engine";
const FROM_ENGINE: &str = "### From the engine";

/// An engine's conventions, from the sources that the guide cites. All of them rotate a vector v as q·v·q*.
struct Engine {
    name: &'static str,
    forward: DVec3,
    left: DVec3,
    up: DVec3,
    units_per_metre: f64,
    /// The yaw that turns a character to face its left.
    quarter_turn_left: f64,
    quaternion_order: &'static str,
}

const ENGINES: [Engine; 5] = [
    Engine {
        name: "Unreal",
        forward: DVec3::X,
        left: DVec3::NEG_Y,
        up: DVec3::Z,
        units_per_metre: 100.0,
        quarter_turn_left: -90.0,
        quaternion_order: "xyzw",
    },
    Engine {
        name: "Unity",
        forward: DVec3::Z,
        left: DVec3::NEG_X,
        up: DVec3::Y,
        units_per_metre: 1.0,
        quarter_turn_left: -90.0,
        quaternion_order: "xyzw",
    },
    Engine {
        name: "Godot",
        forward: DVec3::Z,
        left: DVec3::X,
        up: DVec3::Y,
        units_per_metre: 1.0,
        quarter_turn_left: FRAC_PI_2,
        quaternion_order: "xyzw",
    },
    Engine {
        name: "Bevy",
        forward: DVec3::NEG_Z,
        left: DVec3::NEG_X,
        up: DVec3::Y,
        units_per_metre: 1.0,
        quarter_turn_left: FRAC_PI_2,
        quaternion_order: "xyzw",
    },
    Engine {
        name: "Blender",
        forward: DVec3::NEG_Y,
        left: DVec3::X,
        up: DVec3::Z,
        units_per_metre: 1.0,
        quarter_turn_left: FRAC_PI_2,
        quaternion_order: "wxyz",
    },
];

/// The value of a product such as `-h*180/pi`, where each letter of `names` stands for one of `values`.
fn evaluate(product: &str, names: &str, values: &[f64]) -> f64 {
    let factor = |text: &str| match text {
        "pi" => PI,
        _ => text.parse().unwrap_or_else(|_| values[names.find(text).expect("a component's name")]),
    };
    let (sign, product) = product.strip_prefix('-').map_or((1.0, product), |rest| (-1.0, rest));
    let (numerator, denominator) = product.split_once('/').unwrap_or((product, "1"));
    sign * numerator.split('*').map(factor).product::<f64>() / factor(denominator)
}

impl Engine {
    /// Applies the formulas in one cell of this engine's row.
    fn convert(&self, table: &str, column: usize, names: &str, values: &[f64]) -> Vec<f64> {
        let (_, section) = GUIDE.split_once(table).expect("the table's heading");
        let start = format!("| {} |", self.name);
        let mut lines = section.lines().take_while(|line| !line.starts_with('#'));
        let row = lines.find_map(|line| line.strip_prefix(&start)).expect("the engine's row");
        let cell = row.split('|').nth(column).unwrap().trim().trim_matches('`');
        cell.split(", ").map(|product| evaluate(product, names, values)).collect()
    }

    fn position(&self, table: &str, position: DVec3) -> DVec3 {
        DVec3::from_slice(&self.convert(table, 0, "xyz", &position.to_array()))
    }

    fn yaw(&self, table: &str, angle: f64) -> f64 {
        self.convert(table, 1, "h", &[angle])[0]
    }

    /// The rotation that the engine makes of the converted quaternion's four numbers.
    fn rotation(&self, ours: DQuat) -> DQuat {
        let numbers = self.convert(TO_ENGINE, 2, "xyzw", &ours.to_array());
        DQuat::from_array(['x', 'y', 'z', 'w'].map(|name| numbers[self.quaternion_order.find(name).unwrap()]))
    }

    /// The way that a character with this yaw faces in the engine.
    fn facing(&self, yaw: f64) -> DVec3 {
        let leftward = yaw / self.quarter_turn_left * FRAC_PI_2;
        self.forward * libm::cos(leftward) + self.left * libm::sin(leftward)
    }

    #[track_caller]
    fn assert_near(&self, got: DVec3, expected: DVec3, tolerance: f64) {
        assert!(got.distance(expected) < tolerance, "{}: got {got}, expected {expected}", self.name);
    }
}

/// Where whole loops of a built-in clip take an agent from the origin. A walk's loop lasts 1.05 s.
fn walk(clip: &str, loops: f64, heading: f64) -> Transform {
    let mut crowd = Crowd::new(Bank::builtin());
    let clip = crowd.bank().find(clip).unwrap();
    let id = crowd.spawn([Spawn::new(clip).heading(heading)]).unwrap()[0];
    crowd.step(loops * 1.05).unwrap();
    crowd.agent(id).unwrap().transform()
}

/// A rotation whose four components all differ in size.
fn tilted() -> DQuat {
    DQuat::from_xyzw(1.0, -2.0, 3.0, 5.0).normalize()
}

#[test]
fn a_walker_goes_the_way_that_its_yaw_faces_in_the_engines_units() {
    for heading in [0.0, 0.7, -2.0] {
        let end = walk("walk", 1.0, heading);
        for engine in &ENGINES {
            let metres = engine.position(TO_ENGINE, end.position.into()) / engine.units_per_metre;
            let facing = engine.facing(engine.yaw(TO_ENGINE, end.heading));
            engine.assert_near(metres, facing * 1.4 * 1.05, 1e-3);
        }
    }
}

#[test]
fn a_left_turning_walker_ends_ahead_and_to_the_engines_left_and_faces_left() {
    // Two loops of 45° at 1.4 m/s are a quarter of a circle.
    let end = walk("walk_arc_left", 2.0, 0.0);
    let radius = 2.0 * 1.4 * 1.05 / FRAC_PI_2;
    for engine in &ENGINES {
        let metres = engine.position(TO_ENGINE, end.position.into()) / engine.units_per_metre;
        engine.assert_near(metres, (engine.forward + engine.left) * radius, 0.01);
        engine.assert_near(engine.facing(engine.yaw(TO_ENGINE, end.heading)), engine.left, 1e-4);
        engine.assert_near(engine.rotation(DQuat::from_rotation_y(end.heading)) * engine.forward, engine.left, 1e-4);
    }
}

#[test]
fn height_goes_along_the_engines_up() {
    for engine in &ENGINES {
        engine.assert_near(engine.position(TO_ENGINE, DVec3::Y), engine.up * engine.units_per_metre, 1e-12);
    }
}

#[test]
fn a_converted_quaternion_turns_converted_points_as_the_original_turns_ours() {
    for engine in &ENGINES {
        for point in DVec3::AXES {
            let turned_there = engine.rotation(tilted()) * engine.position(TO_ENGINE, point);
            engine.assert_near(turned_there, engine.position(TO_ENGINE, tilted() * point), 1e-9);
        }
    }
}

#[test]
fn converting_back_gives_what_was_converted() {
    let point = DVec3::new(1.0, -2.0, 3.0);
    for engine in &ENGINES {
        engine.assert_near(engine.position(FROM_ENGINE, engine.position(TO_ENGINE, point)), point, 1e-12);
        let heading = engine.yaw(FROM_ENGINE, engine.yaw(TO_ENGINE, 0.7));
        assert!((heading - 0.7).abs() < 1e-12, "{}: {heading}", engine.name);
        let rotation = engine.convert(FROM_ENGINE, 2, "xyzw", &engine.rotation(tilted()).to_array());
        assert_eq!(rotation, tilted().to_array(), "{}", engine.name);
    }
}
