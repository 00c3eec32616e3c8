//! Sliding a circle along walls.

use glam::DVec3;

use super::motion::{flat, turned};
use super::rounding::{Route, SINGLE};
use super::step::Walk;
use crate::World;

/// An agent stops at the fourth wall that it meets in one pass.
const LEGS: usize = 4;
/// A smaller radius counts as this.
pub(super) const MIN_RADIUS: f64 = 1e-3;
/// The engine keeps this share of each movement clear of a wall, so that rounding cannot take it inside.
pub(super) const CLEARANCE: f64 = 2e-6;
/// The engine finds where a wall's end is grazed from a difference of squares in `f32`, and so only to within this many
/// radians round it: the root of that type's epsilon.
const GRAZE: f64 = 3.5e-4;

/// Metres by which feet may be under a wall's bottom or top, and count as level with it.
const LEVEL: f64 = 1e-3;
/// A square of the grid lists the walls within this many metres of it.
const NEAR: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Wall {
    pub start: DVec3,
    pub end: DVec3,
    pub bottom: f64,
    pub top: f64,
    pub is_on: bool,
}

impl Wall {
    fn all_of(world: &World) -> Vec<Self> {
        let wall = |(index, &[x0, z0, x1, z1]): (usize, &[f64; 4])| {
            let [bottom, top] = world.wall_heights().get(index).copied().unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
            Self { start: DVec3::new(x0, 0.0, z0), end: DVec3::new(x1, 0.0, z1), bottom, top, is_on: true }
        };
        let mut walls: Vec<_> = world.walls().iter().enumerate().map(wall).collect();
        world.walls_off().into_iter().for_each(|index| walls[index].is_on = false);
        walls
    }

    /// Whether it stops an agent whose feet go from one height to another.
    fn stops(&self, [from, to]: [f64; 2]) -> bool {
        self.is_on && from.max(to) >= self.bottom - LEVEL && from.min(to) < self.top - LEVEL
    }

    /// Whether it stops an agent at every height from one to the other.
    pub(super) fn spans(&self, [low, high]: [f64; 2]) -> bool {
        self.is_on && self.bottom <= low && high <= self.top - 2.0 * LEVEL
    }

    /// From the nearest point of the wall to a point.
    pub(super) fn away(&self, point: DVec3) -> DVec3 {
        let (along, point) = (self.end - self.start, flat(point) - self.start);
        point - along * (point.dot(along) / along.length_squared()).clamp(0.0, 1.0)
    }

    fn is_past_an_end(&self, point: DVec3) -> bool {
        let along = self.end - self.start;
        !(0.0..=along.length_squared()).contains(&(flat(point) - self.start).dot(along))
    }

    fn is_within(&self, reach: f64, point: DVec3) -> bool {
        let point = flat(point);
        (point - point.clamp(self.start.min(self.end), self.start.max(self.end))).length_squared() <= reach * reach
    }

    /// Whether a circle that makes a movement starts so near the wall's line that it may not graze it.
    fn cramps(&self, start: DVec3, by: DVec3, radius: f64) -> bool {
        let (along, from, reach) = (self.end - self.start, flat(start) - self.start, radius + by.length());
        let past = from.dot(along.normalize());
        from.reject_from(along).length() < MIN_RADIUS + CLEARANCE * by.length()
            && -reach < past
            && past < along.length() + reach
    }

    /// The share of a movement after which a circle touches the wall, and the wall's normal there.
    ///
    /// A circle that touches it already, and closes at less than `parallel` radians, is going along it.
    fn touch(&self, start: DVec3, by: DVec3, [radius, end_radius]: [f64; 2], parallel: f64) -> Option<(f64, DVec3)> {
        let away = self.away(start);
        if away.length() <= if self.is_past_an_end(start) { end_radius } else { radius } {
            // Distance to a segment is convex along a line, so a circle that is not closing now never will.
            let normal = away.try_normalize()?;
            return (by.dot(normal) < -parallel * by.length()).then_some((0.0, normal));
        }
        let (along, from) = (self.end - self.start, flat(start) - self.start);
        let across = along.cross(DVec3::Y).normalize();
        let normal = across * from.dot(across).signum();
        let face = Some((from.dot(normal) - radius) / -by.dot(normal))
            .filter(|&t| by.dot(normal) < 0.0 && (0.0..=along.length_squared()).contains(&(from + by * t).dot(along)));
        let ends = [from, from - along].map(|from| {
            let nearest = -from.dot(by) / by.length_squared();
            let inside = end_radius * end_radius - (from + by * nearest).length_squared();
            let t = nearest - (inside.max(0.0) / by.length_squared()).sqrt();
            (inside > 0.0 && nearest > 0.0).then(|| (t.max(0.0), (from + by * t).normalize()))
        });
        let touches = ends.into_iter().flatten().chain(face.map(|t| (t, normal)));
        touches.filter(|&(t, _)| (0.0..1.0).contains(&t)).min_by(|a, b| a.0.total_cmp(&b.0))
    }
}

/// A world's walls, and which of them are near each square of a grid.
#[derive(Clone)]
pub(super) struct Walls {
    pub all: Vec<Wall>,
    every: Vec<usize>,
    corner: DVec3,
    side: f64,
    columns: usize,
    squares: Vec<Vec<usize>>,
}

impl Walls {
    pub(super) fn new(world: &World) -> Self {
        let all = Wall::all_of(world);
        let ends = || all.iter().flat_map(|wall| [wall.start, wall.end]);
        let corner = ends().reduce(DVec3::min).unwrap_or_default() - flat(DVec3::splat(NEAR));
        let width = (ends().reduce(DVec3::max).unwrap_or_default() - corner).max_element() + NEAR;
        let columns = (4 * all.len().isqrt()).clamp(1, 256);
        let side = width / columns as f64;
        let mut squares = vec![Vec::new(); columns * columns];
        for (index, wall) in all.iter().enumerate() {
            let first = (wall.start.min(wall.end) - corner - NEAR) / side;
            let last = ((wall.start.max(wall.end) - corner + NEAR) / side).min(DVec3::splat(columns as f64 - 1.0));
            for row in first.z as usize..=last.z as usize {
                for column in first.x as usize..=last.x as usize {
                    let middle = corner + DVec3::new(column as f64 + 0.5, 0.0, row as f64 + 0.5) * side;
                    if wall.away(middle).length() <= NEAR + 0.75 * side {
                        squares[row * columns + column].push(index);
                    }
                }
            }
        }
        Self { every: (0..all.len()).collect(), all, corner, side, columns, squares }
    }

    /// Each wall that may be within `reach` of a point, with its index.
    pub(super) fn near(&self, point: DVec3, reach: f64) -> impl Iterator<Item = (usize, &Wall)> + Clone {
        let square = flat(point - self.corner) / self.side;
        let listed: &[usize] = if reach > NEAR {
            &self.every
        } else if square.min_element() >= 0.0 && square.max_element() < self.columns as f64 {
            &self.squares[square.z as usize * self.columns + square.x as usize]
        } else {
            &[]
        };
        listed.iter().map(|&index| (index, &self.all[index])).filter(move |(_, wall)| wall.is_within(reach, point))
    }
}

/// A circle on its way among walls, as one rounding has it.
#[derive(Clone, Copy)]
pub(super) struct Sweep<'a> {
    walls: &'a Walls,
    start: DVec3,
    radius: f64,
    /// The heights of its feet before and after the movement.
    climb: [f64; 2],
    /// The radians at which it may close on a wall that it touches, and be going along it.
    parallel: f64,
    /// The radians by which the normal of an end that it grazes is out.
    graze: f64,
    /// The share by which its radius is out at the ends of walls, where one may stick out past the face of the next.
    ends: f64,
    /// The share of each leg that it keeps clear of a wall.
    clearance: f64,
    /// Two normals whose product is less than this face each other.
    facing: f64,
    /// A slide goes on if the cosine from what was asked, times its share of what was left, is more than this.
    onward: f64,
}

/// What walls make of a movement.
struct Slide {
    /// If any is in its way.
    moved: Option<DVec3>,
    error: f64,
    route: Route,
    /// In each leg, how many walls it met at once.
    ties: [usize; LEGS],
}

impl Sweep<'_> {
    /// The walls that a movement from `offset` meets first, all at once: when, with their normals and their indices.
    ///
    /// An agent that is `wedged` between two walls may graze them.
    fn first_touches(&self, offset: DVec3, by: DVec3, wedged: bool) -> Vec<(f64, DVec3, usize)> {
        if by == DVec3::ZERO {
            return Vec::new();
        }
        let start = self.start + offset;
        let near = self.walls.near(start, 1.001 * (self.radius + by.length()));
        let touches = near.filter(|(_, wall)| wall.stops(self.climb)).filter_map(|(index, wall)| {
            let may_graze = wedged && !wall.cramps(start, by, self.radius);
            let parallel = if may_graze { self.parallel + CLEARANCE } else { self.parallel };
            let (t, mut normal) = wall.touch(start, by, [self.radius, self.radius * (1.0 + self.ends)], parallel)?;
            if wall.is_past_an_end(start + by * t) && -by.dot(normal) < GRAZE * by.length() {
                normal = turned(normal, self.graze);
            }
            Some((t, normal, index))
        });
        let mut touches: Vec<(f64, DVec3, usize)> = touches.collect();
        touches.sort_by(|a, b| a.0.total_cmp(&b.0));
        let first = touches.first().map_or(0.0, |touch| touch.0);
        touches.retain(|touch| touch.0 <= first + SINGLE);
        touches
    }

    /// Whether it is in a doorway of just its own width, give or take `error`. There it grazes both sides.
    fn is_in_a_throat(&self, offset: DVec3, error: f64) -> bool {
        let place = self.start + offset;
        let near = self.walls.near(place, self.radius + 2.0 * error).map(|(_, wall)| wall);
        let touched =
            near.filter(|wall| wall.stops(self.climb) && wall.away(place).length() < self.radius + 2.0 * error);
        let faces =
            |end: &Wall, other: &Wall| (end.away(place) + other.away(place)).length() < 20.0 * GRAZE * self.radius;
        touched.clone().any(|end| end.is_past_an_end(place) && touched.clone().any(|other| faces(end, other)))
    }

    /// `firsts` says, for each leg, which of the walls that it meets at once counts as the first.
    fn slide(&self, asked: DVec3, firsts: &[usize; LEGS]) -> Slide {
        let mut slide = Slide { moved: None, error: 0.0, route: Route::default(), ties: [0; LEGS] };
        let (mut moved, mut left, mut last_normal) = (DVec3::ZERO, asked, DVec3::ZERO);
        let mut wedged = false;
        for (leg, &first) in firsts.iter().enumerate() {
            let touches = self.first_touches(moved, left, wedged);
            slide.ties[leg] = touches.len();
            let Some(&(t, normal, wall)) = touches.get(first).or(touches.last()) else {
                return Slide { moved: (leg > 0).then_some(moved + left), ..slide };
            };
            slide.route.take(wall);
            slide.error += (CLEARANCE + SINGLE) * left.length() + SINGLE * self.radius;
            if self.ends != 0.0 {
                // Between missing an end and meeting it, the engine may graze it.
                slide.error += 3.0 * GRAZE * left.length();
            }
            let (start, leg) = (self.start + moved, left);
            moved += left * t * (1.0 - self.clearance);
            let rest = left * (1.0 - t);
            left = rest.reject_from_normalized(normal);
            // A slide never turns back on what was asked.
            if left.dot(asked) <= self.onward * rest.length() * asked.length() {
                break;
            }
            // The engine leans away from a wall, unless it faces the last one and there is room to graze both.
            let is_cramped = || {
                let mut near = self.walls.near(start, 1.5 * (self.radius + leg.length()));
                near.any(|(_, wall)| wall.stops(self.climb) && wall.cramps(start, leg, self.radius))
            };
            wedged = normal.dot(last_normal) < self.facing && !is_cramped();
            if !wedged {
                left += normal * self.clearance * rest.length();
            }
            last_normal = normal;
        }
        slide.route.take(usize::MAX / 2);
        Slide { moved: Some(moved), ..slide }
    }
}

impl<'a> Walk<'a> {
    /// Its circle, for a movement that it is about to make, and the error in the heights of its feet.
    pub(super) fn sweep(&self, by: DVec3, is_airborne: bool) -> (Sweep<'a>, f64) {
        let agent = &*self.agent;
        let end = agent.position + by;
        let (to, error) = match self.ground_under(end) {
            Some((ground, error)) if !is_airborne || end.y < ground => (ground, error + 2.0 * agent.slack.metres),
            _ => (end.y, 0.0),
        };
        let sweep = Sweep {
            walls: &self.reference.walls,
            start: agent.position,
            radius: agent.radius.max(MIN_RADIUS),
            climb: [agent.position.y, to],
            parallel: 1e-12,
            graze: 0.0,
            ends: 0.0,
            clearance: 0.0,
            facing: CLEARANCE - 1.0,
            onward: 0.0,
        };
        (sweep, error + agent.slack.height + SINGLE * to.abs())
    }

    /// The share of a movement that is made before the first wall, with no slide.
    pub(super) fn share_before_a_wall(&mut self, exact: Sweep<'_>, by: DVec3) -> f64 {
        let error = self.agent.slack.metres + SINGLE * exact.radius;
        let work = |[x, z, radius]: [f64; 3]| {
            let sweep = Sweep { radius: exact.radius + radius * error.min(exact.radius / 2.0), ..exact };
            let touches = sweep.first_touches(DVec3::ZERO, by + DVec3::new(x, 0.0, z) * error, false);
            touches.first().map(|&(t, _, wall)| (t, wall))
        };
        let wall = |touch: &Option<(f64, usize)>| touch.map(|(_, wall)| wall);
        let share = |touch: &Option<(f64, usize)>| touch.map_or(1.0, |(t, _)| t);
        let (touch, neighbours) = self.rounding.explore(work, |a, b| wall(a) == wall(b));
        let alike = neighbours.iter().filter(|other| wall(other) == wall(&touch));
        let apart = alike.map(|other| (share(other) - share(&touch)).abs()).fold(0.0, f64::max);
        self.agent.slack.metres += 2.0 * apart * by.length();
        share(&touch)
    }

    /// What walls make of a movement on the ground plan, if one is in its way.
    pub(super) fn slide(&mut self, by: DVec3, is_airborne: bool) -> Option<DVec3> {
        let asked = flat(by);
        let reach = 1.01 * (self.agent.radius.max(MIN_RADIUS) + asked.length() + self.agent.slack.metres);
        if self.agent.radius == 0.0 || asked == DVec3::ZERO {
            return None;
        }
        self.reference.walls.near(self.agent.position, reach).next()?;
        let (exact, height_error) = self.sweep(by, is_airborne);
        let by_error = self.agent.slack.metres;
        let start_error = SINGLE * exact.radius + by_error;
        let radius_error = (start_error + CLEARANCE * asked.length()).min(exact.radius / 2.0);
        // Exact arithmetic needs no clearance.
        let clearance = if self.rounding.is_in_doubt() { CLEARANCE } else { 0.0 };
        let mut firsts = [0; LEGS];
        if self.rounding.is_in_doubt() {
            // Of walls that are met at once, any may count as the first.
            for leg in 0..LEGS {
                let ties = [0.0, radius_error].map(|more| {
                    Sweep { radius: exact.radius + more, clearance, ..exact }.slide(asked, &firsts).ties[leg]
                });
                firsts[leg] = self.rounding.side(ties[0].max(ties[1]));
            }
        }
        let work = |[x, z, by_x, by_z, radius, from, to, parallel, graze, ends, clear, facing, onward]: [f64; 13]| {
            let sweep = Sweep {
                start: exact.start + DVec3::new(x, 0.0, z) * start_error,
                radius: exact.radius + radius * radius_error,
                climb: [exact.climb[0] + from * height_error, exact.climb[1] + to * height_error],
                // The engine holds a wall's direction in `f32`.
                parallel: exact.parallel.max(parallel * 2.0 * SINGLE),
                graze: graze * GRAZE,
                ends: ends * SINGLE,
                clearance: clearance * (1.0 + clear),
                facing: exact.facing + facing * SINGLE,
                onward: onward * SINGLE,
                ..exact
            };
            sweep.slide(asked + DVec3::new(by_x, 0.0, by_z) * by_error, &firsts)
        };
        let (slide, neighbours) = self.rounding.explore(work, |a, b| a.route == b.route);
        // A wall's end magnifies error, and a graze of one may or may not count as a touch.
        let radians = (2.0 * radius_error / exact.radius).sqrt().clamp(GRAZE, 10.0 * GRAZE);
        let grazing = radians * (exact.radius + asked.length());
        let magnified = neighbours.iter().map(|other| {
            let apart = other.moved.unwrap_or(asked).distance(slide.moved.unwrap_or(asked));
            if other.route == slide.route || apart < grazing { apart } else { 0.0 }
        });
        let mut error = slide.error + 2.0 * magnified.fold(0.0, f64::max);
        let ends = [DVec3::ZERO, slide.moved.unwrap_or(asked)];
        if self.rounding.is_in_doubt() && ends.iter().any(|&moved| exact.is_in_a_throat(moved, radius_error)) {
            error += grazing;
        }
        self.agent.slack.metres += error;
        slide.moved
    }
}
