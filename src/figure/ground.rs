//! Where each figure stands in the world, and the ground under its feet.

use super::sample::Agents;
use super::vector::{Placed, Quat, Vec3, across, lanes_where};
use crate::simd::{D, F, I, Lanes, M, Rotor, Vec2, vectorised};
use crate::skeleton::Chain;
use crate::world::World;

/// A smaller figure than this is too small to plant or to reach.
pub(super) const LEAST_SCALE: f32 = 1e-3;
/// The most that the ground lifts or lowers a foot, in leg lengths. Ground twice as far off is a wall or a drop.
const MOST_LIFT: f32 = 0.5;
/// The steepest slope that a foot is tilted to.
const STEEPEST: f32 = 1.0;
/// The ground is felt at this many points along the sole, and at this many more beyond each of its ends.
const SOLE_POINTS: usize = 5;
const FEELERS: usize = 5;
/// Leg lengths between those beyond it.
const SPACING: f32 = 0.055;

/// Each agent's visible root. Model space has its origin there, and is in the clips' own metres.
#[derive(Clone, Copy)]
pub(super) struct Frame<L: Lanes> {
    origin: Vec2<D<L>>,
    height: D<L>,
    heading: I<L>,
    pub rotor: Rotor<F<L>>,
    pub scale: F<L>,
    pub per_scale: F<L>,
}

impl<L: Lanes> Frame<L> {
    pub(super) fn of(agents: &Agents<'_>) -> Self {
        vectorised!(L, |agents| {
            let heading: I<L> = across(|lane| agents[lane].stand.heading);
            let scale: F<L> = across(|lane| agents[lane].settings.scale);
            Self {
                origin: Vec2 {
                    x: across(|lane| agents[lane].stand.position[0]),
                    z: across(|lane| agents[lane].stand.position[2]),
                },
                height: across(|lane| agents[lane].stand.position[1]),
                heading,
                rotor: heading.rotor(),
                scale,
                per_scale: F::from(1.0) / scale.max(LEAST_SCALE),
            }
        })
    }

    /// Where it lies from a point of the world.
    #[inline(always)]
    pub(super) fn seen_from(&self, [x, y, z]: [f64; 3]) -> Placed<L> {
        let half = (self.heading >> 1).rotor();
        let position =
            Vec3 { x: (self.origin.x - x).narrow(), y: (self.height - y).narrow(), z: (self.origin.z - z).narrow() };
        Placed { position, rotation: Quat { axis: Vec3::up(half.sin), w: half.cos } }
    }

    #[inline(always)]
    pub(super) fn in_world(&self, point: Vec2<F<L>>) -> Vec2<D<L>> {
        self.origin + (point.turned(self.rotor) * self.scale).wide()
    }

    /// A vector in world axes, in model space.
    #[inline(always)]
    pub(super) fn vector_in_model(&self, vector: Vec2<F<L>>) -> Vec2<F<L>> {
        vector.turned(Rotor { sin: -self.rotor.sin, cos: self.rotor.cos }) * self.per_scale
    }

    #[inline(always)]
    pub(super) fn point_in_model(&self, plan: Vec2<D<L>>, height: D<L>) -> Vec3<L> {
        let Vec2 { x, z } = self.vector_in_model((plan - self.origin).narrow());
        Vec3 { x, y: (height - self.height).narrow() * self.per_scale, z }
    }
}

/// What each agent stands on: its own ground, or else the terrain, or else the level that it is at.
pub(super) struct Ground<'a, L: Lanes> {
    frame: &'a Frame<L>,
    world: &'a World,
    has_own: M<L>,
    level: D<L>,
    slope: Vec2<D<L>>,
}

/// How the ground holds a foot up.
#[derive(Clone, Copy)]
pub(super) struct Support<L: Lanes> {
    /// Its height under the toe, in model space.
    pub lift: F<L>,
    /// The turn from level to its slope.
    pub tilt: Quat<L>,
}

impl<'a, L: Lanes> Ground<'a, L> {
    #[inline(always)]
    pub(super) fn of(agents: &Agents<'_>, frame: &'a Frame<L>, world: &'a World) -> Self {
        let own = |lane: usize| agents[lane].ground;
        Self {
            frame,
            world,
            has_own: lanes_where(|lane| own(lane).is_some()),
            level: across(|lane| own(lane).map_or(agents[lane].stand.floor, |plane| plane.level)),
            slope: Vec2 {
                x: across(|lane| own(lane).map_or(0.0, |plane| plane.slope_x.into())),
                z: across(|lane| own(lane).map_or(0.0, |plane| plane.slope_z.into())),
            },
        }
    }

    /// Its height in model space, at a place that is `x` and `z` from `point`.
    fn height(&self, point: &Vec2<F<L>>, x: f32, z: f32) -> F<L> {
        let ground = self;
        vectorised!(L, |ground, point, x, z| {
            let place = ground.frame.in_world(Vec2 { x: point.x + x, z: point.z + z });
            let mut height = ground.level + ground.slope.dot(place);
            if let Some(field) = ground.world.field() {
                height = ground.has_own.select(height, field.height(&field.spot(field.in_cells(place))).wide());
            }
            (height - ground.frame.height).narrow() * ground.frame.per_scale
        })
    }

    /// What holds up a foot whose toe is over `toe`. With no `grip` it is in the air, and clears a step before it comes.
    #[inline(always)]
    pub(super) fn support(&self, leg: &Chain, toe: &Vec2<F<L>>, grip: F<L>) -> Support<L> {
        let [behind, ahead] = leg.sole;
        let spacing = (behind + ahead).max(1e-4) / (SOLE_POINTS - 1) as f32;
        let along = |point: usize| {
            let on_sole = point.clamp(FEELERS, FEELERS + SOLE_POINTS - 1);
            (on_sole - FEELERS) as f32 * spacing - behind + (point as f32 - on_sole as f32) * SPACING * leg.length
        };
        let mut heights = [F::zero(); SOLE_POINTS + 2 * FEELERS];
        for (point, height) in heights.iter_mut().enumerate() {
            *height = self.height(toe, 0.0, along(point));
        }
        let sole = &heights[FEELERS..][..SOLE_POINTS];
        let mut rise = sole[1] - sole[0];
        for pair in sole.windows(2) {
            rise = gentler(rise, pair[1] - pair[0]);
        }
        let middle = sole[SOLE_POINTS / 2];
        let [right, left] = [-spacing, spacing].map(|x| self.height(toe, x, along(FEELERS + SOLE_POINTS / 2)));
        let slope =
            Vec2 { x: gentler(middle - right, left - middle) / spacing, z: rise / spacing }.limited(STEEPEST.into());
        for (point, height) in heights.iter_mut().enumerate() {
            *height = *height - slope.z * along(point);
        }

        // The sole rests on the highest point under it. A foot in the air takes the mean of what would hold up a longer
        // sole, slid from behind it to ahead of it. That is never lower, and turns each step into a ramp.
        let resting = highest(&heights[FEELERS..][..SOLE_POINTS]);
        let mut clearing = F::zero();
        for longer in heights.windows(SOLE_POINTS + FEELERS) {
            clearing += highest(longer) * (1.0 / (FEELERS + 1) as f32);
        }
        let lift = clearing.lerp(resting, grip);
        let most = F::from(MOST_LIFT * leg.length);
        let normal = Vec3 { x: -slope.x, y: 1.0.into(), z: -slope.z };
        let up = Vec3::splat([0.0, 1.0, 0.0]);
        Support {
            lift: (most - (lift.abs() - most).abs()).max(0.0).flip(lift.bits()),
            tilt: Quat::arc(up, normal.unit_or(up), up),
        }
    }
}

/// The smaller of two rises, or zero if they differ in sign. On a slope both are alike, and at a stair's edge one is zero.
#[inline(always)]
fn gentler<L: Lanes>(a: F<L>, b: F<L>) -> F<L> {
    a.min(b).max(0.0) + a.max(b).min(0.0)
}

#[inline(always)]
fn highest<L: Lanes>(heights: &[F<L>]) -> F<L> {
    let mut highest = heights[0];
    for &height in heights {
        highest = highest.max(height);
    }
    highest
}
