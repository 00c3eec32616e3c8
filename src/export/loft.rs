//! Closed, smooth shapes made by stretching a skin over a row of rings.

use std::f64::consts::{FRAC_PI_2, TAU};

use glam::DVec3;

use super::model::{Influences, Primitive};

const SIDES: u32 = 12;
/// The rings in each rounded end of a capsule.
const CAP_RINGS: u32 = 3;

/// An ellipse. Its two radii, crossed in order, point at the next ring.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub centre: DVec3,
    pub radii: [DVec3; 2],
    pub influences: Influences,
}

/// One end of a capsule.
#[derive(Clone, Copy)]
pub(super) struct Ball {
    pub centre: DVec3,
    pub radius: f64,
}

impl Primitive {
    /// Adds a surface over at least one ring, which closes to a point at each of `poles`.
    pub(super) fn add_loft(&mut self, rings: &[Ring], poles: [DVec3; 2]) {
        let first = self.positions.len() as u32;
        let first_triangle = self.triangles.len();
        let last_ring = rings.len() as u32 - 1;
        for ring in rings {
            for side in 0..SIDES {
                let (sin, cos) = libm::sincos(TAU * f64::from(side) / f64::from(SIDES));
                self.add_vertex(ring.centre + ring.radii[0] * cos + ring.radii[1] * sin, ring.influences);
            }
        }
        let start = self.add_vertex(poles[0], rings[0].influences);
        let end = self.add_vertex(poles[1], rings[rings.len() - 1].influences);
        let at = |ring: u32, side: u32| first + ring * SIDES + side % SIDES;
        for side in 0..SIDES {
            self.triangles.push([start, at(0, side + 1), at(0, side)]);
            for ring in 0..last_ring {
                self.add_quad([at(ring, side), at(ring, side + 1), at(ring + 1, side + 1), at(ring + 1, side)]);
            }
            self.triangles.push([end, at(last_ring, side), at(last_ring, side + 1)]);
        }
        self.smooth(first_triangle);
    }

    /// Adds two balls and the cone between them, all moved by one joint.
    pub(super) fn add_capsule(&mut self, from: Ball, to: Ball, joint: usize) {
        let along = (to.centre - from.centre).normalize_or(DVec3::Y);
        let across = along.any_orthonormal_vector();
        let ring = |ball: Ball, latitude: f64| {
            let (sin, cos) = libm::sincos(latitude * FRAC_PI_2 / f64::from(CAP_RINGS));
            Ring {
                centre: ball.centre + along * ball.radius * sin,
                radii: [across, along.cross(across)].map(|axis| axis * ball.radius * cos),
                influences: Influences::rigid(joint),
            }
        };
        let latitudes = (0..CAP_RINGS).map(f64::from);
        let behind = latitudes.clone().rev().map(|latitude| ring(from, -latitude));
        let rings: Vec<Ring> = behind.chain(latitudes.map(|latitude| ring(to, latitude))).collect();
        self.add_loft(&rings, [from.centre - along * from.radius, to.centre + along * to.radius]);
    }

    pub(super) fn add_quad(&mut self, [a, b, c, d]: [u32; 4]) {
        self.triangles.extend([[a, b, c], [a, c, d]]);
    }

    fn add_vertex(&mut self, position: DVec3, influences: Influences) -> u32 {
        self.positions.push(position.as_vec3().into());
        self.influences.push(influences);
        self.positions.len() as u32 - 1
    }

    /// Gives each vertex that has no normal yet the mean of its triangles'.
    fn smooth(&mut self, first_triangle: usize) {
        let first = self.normals.len();
        let mut sums = vec![DVec3::ZERO; self.positions.len() - first];
        for triangle in &self.triangles[first_triangle..] {
            let [a, b, c] = triangle.map(|corner| glam::Vec3::from(self.positions[corner as usize]).as_dvec3());
            triangle.iter().for_each(|&corner| sums[corner as usize - first] += (b - a).cross(c - a));
        }
        self.normals.extend(sums.iter().map(|sum| sum.normalize_or(DVec3::Y).as_vec3().to_array()));
    }
}
