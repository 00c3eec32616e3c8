//! Terrain and agents' own planes: their heights, steep slopes, standing and landing.

use std::f64::consts::PI;

use glam::DVec3;

use super::motion::{flat, turned, wrapped};
use super::rounding::{DOUBLE, Route, SINGLE, Slack};
use super::state::Plane;
use super::step::Walk;
use crate::{EventKind, World};

/// A piece of path shorter than this share of a cell does not interrupt a steep slope.
const SLIVER: f64 = 1e-4;
/// Metres by which ground may be taller than the step height, and still be stepped over.
const ALLOWANCE: f64 = 1e-4;
/// Metres by which a faller must sink under a height to have passed it.
const TOUCH: f64 = 1e-6;
/// After this many falls in one pass, an agent walks.
const MOST_FALLS: usize = 8;
/// Two courses that end within this many metres end at one ledge, whichever cell each finds it in.
const SAME_PLACE: f64 = 1e-4;
/// Where a slope turns steep, the error in the aim of a movement of fewer metres can move its stop all along it.
const SHORT: f64 = 2e-3;
/// The slope of 60°.
const STEEP: f64 = 1.732_050_807_568_877_2;

pub(super) struct Ground {
    origin: [f64; 2],
    cell: f64,
    /// At least two rows of at least two.
    heights: Vec<Vec<f64>>,
    /// The steepest slope in each cell, by row.
    steepest: Vec<Vec<f64>>,
    highest: f64,
}

/// A piece of a path, within one cell, that is all gentle or all steep one way.
struct Piece {
    /// Metres along the path of both ends, and the slope at each.
    ends: [f64; 2],
    slopes: [f64; 2],
    /// 1 if it rises steeply, −1 if it drops steeply, and otherwise 0.
    sign: f64,
    /// Tells it from other pieces, however the path is rounded.
    name: usize,
}

impl Piece {
    fn slope(&self, distance: f64) -> f64 {
        let [from, to] = self.ends;
        self.slopes[0] + (self.slopes[1] - self.slopes[0]) * (distance - from) / (to - from)
    }
}

/// A faller's height along a path.
#[derive(Clone, Copy)]
struct Flight {
    /// Metres along the path at which it has this height and this upward speed.
    from: f64,
    height: f64,
    speed: f64,
    /// What a command adds to the height in each metre, taking no time.
    ramp: f64,
    seconds_per_metre: f64,
    gravity: f64,
}

impl Flight {
    fn height(&self, distance: f64) -> f64 {
        let time = (distance - self.from) * self.seconds_per_metre;
        self.height + self.ramp * (distance - self.from) + self.speed * time - self.gravity * time * time / 2.0
    }

    fn slope(&self, distance: f64) -> f64 {
        let time = (distance - self.from) * self.seconds_per_metre;
        self.ramp + (self.speed - self.gravity * time) * self.seconds_per_metre
    }

    /// Where it first sinks under a surface, by bisection. The surface's slope changes evenly between the ends.
    fn sinks(&self, [from, to]: [f64; 2], surface: impl Fn(f64) -> f64, slopes: [f64; 2]) -> Option<f64> {
        let gap = |distance: f64| self.height(distance) - surface(distance);
        let floor = gap(from).min(0.0) - TOUCH;
        let closing = slopes[0] - self.slope(from);
        let opening = self.slope(to) - slopes[1];
        let nearest =
            if closing > 0.0 && opening > 0.0 { from + (to - from) * closing / (closing + opening) } else { to };
        if gap(nearest) >= floor {
            return None;
        }
        let mut bracket = [from, nearest];
        for _ in 0..60 {
            let middle = bracket[0].midpoint(bracket[1]);
            bracket[usize::from(gap(middle) < floor)] = middle;
        }
        Some(bracket[1])
    }
}

impl Ground {
    pub(super) fn of(world: &World) -> Option<Self> {
        let field = world.field()?;
        let rows = field.heights.chunks(field.stride());
        let heights: Vec<Vec<f64>> = rows.map(|row| row.iter().copied().map(f64::from).collect()).collect();
        let steepest = |(near, far): (&[f64], &[f64])| {
            let along_x = f64::max((near[1] - near[0]).abs(), (far[1] - far[0]).abs());
            let along_z = f64::max((far[0] - near[0]).abs(), (far[1] - near[1]).abs());
            (along_x * along_x + along_z * along_z).sqrt() / field.cell
        };
        let cells = |rows: &[Vec<f64>]| rows[0].windows(2).zip(rows[1].windows(2)).map(steepest).collect();
        Some(Self {
            origin: field.origin,
            cell: field.cell,
            steepest: heights.windows(2).map(cells).collect(),
            highest: heights.iter().flatten().copied().fold(f64::MIN, f64::max),
            heights,
        })
    }

    /// Whether there may be steep ground within `reach` of a place in the world.
    #[cfg(feature = "cli")]
    pub(super) fn may_be_steep(&self, place: DVec3, reach: f64) -> bool {
        self.steepest_near(self.local(place), reach) >= 0.999 * STEEP
    }

    /// No less than the steepest slope within `reach` of a place.
    fn steepest_near(&self, place: DVec3, reach: f64) -> f64 {
        let [columns, rows] = [(0, place.x), (1, place.z)].map(|(axis, metres)| {
            let cell = |metres: f64| ((metres / self.cell) as usize).min(self.cells()[axis] - 1);
            cell(metres - reach)..=cell(metres + reach)
        });
        self.steepest[rows].iter().flat_map(|row| &row[columns.clone()]).copied().fold(0.0, f64::max)
    }

    /// A place from the grid's origin, as the other methods take it. Far out in the world, a short path would be
    /// rounded to a staircase.
    fn local(&self, place: DVec3) -> DVec3 {
        place - DVec3::new(self.origin[0], 0.0, self.origin[1])
    }

    fn cells(&self) -> [usize; 2] {
        [self.heights[0].len() - 1, self.heights.len() - 1]
    }

    /// The height at a place, and how far rounding may move it.
    fn height(&self, place: DVec3) -> (f64, f64) {
        let [(column, u), (row, v)] = [(0, place.x), (1, place.z)].map(|(axis, metres)| {
            let cells = (metres / self.cell).clamp(0.0, self.cells()[axis] as f64);
            let index = (cells as usize).min(self.cells()[axis] - 1);
            (index, cells - index as f64)
        });
        let corners = [(0, 0, (1.0 - u) * (1.0 - v)), (1, 0, u * (1.0 - v)), (0, 1, (1.0 - u) * v), (1, 1, u * v)];
        corners.iter().fold((0.0, 0.0), |(sum, error), &(x, z, weight)| {
            let height = self.heights[row + z][column + x];
            (sum + height * weight, f64::max(error, SINGLE * height.abs()))
        })
    }

    /// The least distance over `after` at which a ray crosses a line of the grid.
    fn next_line(&self, start: DVec3, direction: DVec3, after: f64) -> Option<f64> {
        let axes = [(0, start.x, direction.x), (1, start.z, direction.z)].into_iter();
        let distances = axes.flat_map(|(axis, from, pace)| {
            let last = self.cells()[axis];
            let nearest = (((from + pace * after) / self.cell + 0.5) as usize).min(last);
            let lines = nearest.saturating_sub(1)..=last.min(nearest + 1);
            lines.map(move |line| (line as f64 * self.cell - from) / pace)
        });
        distances.filter(|&distance| after < distance && distance < 1e30).reduce(f64::min)
    }

    /// The slope at a place along a direction, in the cell that holds `inside`.
    fn slope(&self, place: DVec3, direction: DVec3, inside: DVec3) -> f64 {
        // For each axis: the cell, the weights of its two sides, and how fast those change.
        let [(column, u, du), (row, v, dv)] = [(0, 0), (1, 2)].map(|(axis, part)| {
            let last = self.cells()[axis] as f64;
            let [cells, middle] = [place, inside].map(|point| point[part] / self.cell);
            let index = middle.floor().clamp(0.0, last - 1.0);
            let share = cells.clamp(index, index + 1.0) - index;
            let pace = if (0.0..=last).contains(&middle) { direction[part] / self.cell } else { 0.0 };
            (index as usize, [1.0 - share, share], [-pace, pace])
        });
        let base = self.heights[row][column];
        let corners = [(0, 0), (1, 0), (0, 1), (1, 1)].into_iter();
        corners.map(|(x, z)| (self.heights[row + z][column + x] - base) * (du[x] * v[z] + u[x] * dv[z])).sum()
    }

    /// The pieces of a ray as far as `length`, and on to the end of any slope there that is over `steep`.
    fn pieces(&self, start: DVec3, direction: DVec3, length: f64, steep: f64) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut from = 0.0;
        loop {
            let line = self.next_line(start, direction, from);
            let to = line.unwrap_or(2.0 * from + length + self.cell);
            let inside = start + direction * f64::midpoint(from, to);
            let slopes = [from, to].map(|distance| self.slope(start + direction * distance, direction, inside));
            let cell =
                ((inside.z / self.cell) as usize).min(1 << 24) * 4099 + ((inside.x / self.cell) as usize).min(1 << 24);
            let whole = Piece { ends: [from, to], slopes, sign: 0.0, name: 0 };
            let shares = [-steep, steep].map(|slope| (slope - slopes[0]) / (slopes[1] - slopes[0]));
            let within = shares.into_iter().filter(|share| (0.0..1.0).contains(share));
            let mut cuts = [from, to, to, to];
            cuts[1..].iter_mut().zip(within).for_each(|(cut, share)| *cut = from + (to - from) * share);
            cuts.sort_by(f64::total_cmp);
            for ends in cuts.windows(2).map(|pair| [pair[0], pair[1]]).filter(|ends| ends[0] < ends[1]) {
                let middle = whole.slope(ends[0].midpoint(ends[1]));
                let sign = if middle.abs() > steep { middle.signum() } else { 0.0 };
                let name = 2 * cell + usize::from(ends[0] > from);
                pieces.push(Piece { ends, slopes: ends.map(|end| whole.slope(end)), sign, name });
                if sign == 0.0 && ends[1] > length && ends[1] - ends[0] > SLIVER * self.cell {
                    return pieces;
                }
            }
            if line.is_none() {
                return pieces;
            }
            from = to;
        }
    }

    /// Metres along the path at which the steep slope of the first of these pieces ends.
    fn end_of_slope(&self, pieces: &[Piece]) -> f64 {
        let is_alike = |piece: &&Piece| piece.sign == pieces[0].sign;
        let slope =
            pieces.iter().take_while(|piece| is_alike(piece) || piece.ends[1] - piece.ends[0] <= SLIVER * self.cell);
        slope.filter(is_alike).last().map_or(0.0, |piece| piece.ends[1])
    }
}

/// A movement over the ground, as one rounding has it.
#[derive(Clone, Copy)]
struct Crossing {
    start: DVec3,
    direction: DVec3,
    length: f64,
    /// What it adds to a faller's height, and what a command adds to anyone's.
    rise: f64,
    raised: f64,
    seconds: f64,
    steep: f64,
    step: f64,
}

/// What a movement meets.
#[derive(Default)]
struct Course {
    has_landed: bool,
    /// The height at which the fall that it ends in began, and how many seconds ago.
    edge: Option<[f64; 2]>,
    /// As much of the movement as is made, if a rise stops it.
    stop: Option<DVec3>,
    route: Route,
}

impl Course {
    fn ends_alike(&self, other: &Self) -> bool {
        let kind = |course: &Self| [course.has_landed, course.edge.is_some(), course.stop.is_some()];
        kind(self) == kind(other)
    }
}

impl Walk<'_> {
    /// The height of the ground at a place, if there is any, and how far rounding may move it.
    pub(super) fn ground_under(&self, place: DVec3) -> Option<(f64, f64)> {
        let Some(Plane { level, slope }) = self.agent.plane else {
            return self.reference.ground.as_ref().map(|ground| ground.height(ground.local(place)));
        };
        Some((level + slope.dot(place), DOUBLE * (level.abs() + slope.abs().dot(place.abs()))))
    }

    /// What tall steep ground makes of a movement: a drop starts a fall at its edge, and a rise stops it at its foot.
    pub(super) fn meet_ledges(&mut self, mut by: DVec3, seconds: f64, slid: bool, raised: f64) -> DVec3 {
        let Some(ground) = self.reference.ground.as_ref().filter(|_| self.agent.plane.is_none()) else { return by };
        let length = flat(by).length();
        let start = ground.local(self.agent.position);
        let is_falling = self.agent.fall.is_some();
        let steepest = ground.steepest_near(start, length + 2.0 * self.agent.slack.metres);
        let is_clear =
            if is_falling { start.y + by.y.min(0.0) > ground.highest + 1.0 } else { steepest < 0.999 * STEEP };
        if is_clear || length == 0.0 {
            return by;
        }
        let is_steep = steepest >= 0.999 * STEEP;
        if is_steep && length < SHORT {
            // Its hops are about as high as a touch, so rounding decides how many there are.
            self.asked.slack.hops += MOST_FALLS as f64;
        }
        self.agent.slack.hops += f64::from(u8::from(is_steep));
        let sweep = slid.then(|| self.sweep(by, is_falling || raised > 0.0).0);
        let step = self.agent.step_height + ALLOWANCE;
        let direction = flat(by) / length;
        let exact = Crossing { start, direction, length, rise: by.y, raised, seconds, steep: STEEP, step };
        let mut course = self.rounded_course(ground, exact);
        // A movement that is no longer than its error may point down any slope that is near.
        if is_steep && !is_falling && length <= self.agent.slack.metres && self.rounding.side(2) == 1 {
            course = Course { edge: Some([ground.height(start).0, seconds]), ..Course::default() };
            self.agent.slack.fall += self.reference.gravity * seconds;
        }
        if course.has_landed {
            self.agent.fall = None;
            by.y = 0.0;
            self.raise(EventKind::Landed);
        }
        if let Some([height, seconds]) = course.edge {
            self.agent.position.y = height;
            self.agent.fall = Some(0.0);
            by.y -= self.fall(seconds);
            self.agent.slack.metres += SINGLE * length;
            self.agent.slack.height += ground.height(start).1.max(SINGLE * height.abs());
            if self.rounding.is_in_doubt() {
                // The engine may find the edge a little way down the drop.
                self.agent.slack.height += steepest * self.agent.slack.metres;
            }
        }
        let Some(mut short) = course.stop else { return by };
        self.agent.slack.metres += SINGLE * length;
        // The chord of a slide may cut a corner that the agent went round.
        if let Some(sweep) = sweep {
            short *= self.share_before_a_wall(sweep, short);
        }
        short.with_y(by.y)
    }

    /// The course on the side of each threshold that is to be taken. Adds what it magnifies to the slack.
    fn rounded_course(&mut self, ground: &Ground, exact: Crossing) -> Course {
        let Slack { metres, height, .. } = self.agent.slack;
        let (is_falling, gravity) = (self.agent.fall.is_some(), self.reference.gravity);
        // A movement that is no longer than its error may point any way.
        let swing = if metres < exact.length { PI / 2.0 * metres / exact.length } else { PI };
        // Whether a drop is tall depends on the way down it, so a wide swing is tried at several angles.
        let fan = self.rounding.side(if swing > 1e-3 { 13 } else { 1 });
        let aside = if fan == 0 { 0.0 } else { swing / (1 << fan.div_ceil(2)) as f64 };
        let exact = Crossing {
            direction: turned(exact.direction, if fan.is_multiple_of(2) { aside } else { -aside }),
            ..exact
        };
        let toward_the_fall_line = |sign: f64| {
            let [x, z] = [DVec3::X, DVec3::Z].map(|axis| sign * ground.slope(exact.start, axis, exact.start));
            wrapped(libm::atan2(x, z) - libm::atan2(exact.direction.x, exact.direction.z)).clamp(-swing, swing)
        };
        let work = |[x, y, z, turn, fall_line, length, steep, step]: [f64; 8]| {
            let turn = if fall_line == 0.0 { turn * swing.min(PI / 2.0) } else { toward_the_fall_line(fall_line) };
            let crossing = Crossing {
                start: exact.start + DVec3::new(x * metres, y * height, z * metres),
                direction: turned(exact.direction, turn),
                length: exact.length + length * metres,
                steep: STEEP * (1.0 + steep * SINGLE),
                step: exact.step * (1.0 + step * SINGLE),
                ..exact
            };
            if crossing.length > 0.0 { ground.course(crossing, is_falling, gravity) } else { Course::default() }
        };
        let (course, neighbours) = self.rounding.explore(work, |a, b| a.ends_alike(b) && a.route == b.route);
        let mut most = [0.0; 3];
        for other in neighbours.iter().filter(|other| other.ends_alike(&course)) {
            let [[height, seconds], [other_height, other_seconds]] =
                [&course, other].map(|it| it.edge.unwrap_or_default());
            let along = other.stop.unwrap_or_default().distance(course.stop.unwrap_or_default());
            let apart = [along, (height - other_height).abs(), (seconds - other_seconds).abs()];
            if other.route == course.route || along.max(apart[1]) < SAME_PLACE + 8.0 * metres {
                most = [0, 1, 2].map(|part| f64::max(most[part], 2.0 * apart[part]));
            }
        }
        if exact.length < SHORT && neighbours.iter().any(|other| other.stop.is_some() != course.stop.is_some()) {
            most[0] = most[0].max(exact.length);
        }
        let slack = &mut self.agent.slack;
        slack.metres += most[0];
        slack.height += most[1] + gravity * exact.seconds * most[2];
        slack.fall += gravity * most[2];
        course
    }

    /// Walkers follow the ground, fallers land on it, and no one is under it.
    pub(super) fn stand(&mut self, airborne: bool) {
        let falling = self.agent.fall.is_some();
        let (height, error) = match self.ground_under(self.agent.position) {
            Some(found) => found,
            None if falling => (0.0, 0.0),
            None => return,
        };
        // On terrain that can be walked, an error along it makes at most twice as much in height.
        let metres = self.agent.slack.metres;
        let steepest = match (self.agent.plane, &self.reference.ground) {
            (Some(plane), _) => 2.0 * plane.slope.length(),
            (None, Some(ground)) if self.rounding.is_in_doubt() => {
                f64::max(2.0, 1.5 * ground.steepest_near(ground.local(self.agent.position), metres))
            }
            _ => 2.0,
        };
        let error = error + steepest * metres;
        // Just at the height of level terrain is not under it, however the corners' weights round.
        let allowance = if self.agent.plane.is_some() { 0.0 } else { 4.0 * DOUBLE * height.abs() };
        let depth = height - allowance - self.agent.position.y;
        if !(falling || airborne) || self.rounding.is_positive(depth, error + self.agent.slack.height) {
            self.agent.position.y = height;
            // What the agent asked for keeps its error.
            self.asked.slack.height += std::mem::replace(&mut self.agent.slack.height, error);
            if self.agent.fall.take().is_some() {
                self.raise(EventKind::Landed);
            }
        }
    }
}

impl Ground {
    /// Follows a movement over the ground, through each fall and landing.
    fn course(&self, crossing: Crossing, is_falling: bool, gravity: f64) -> Course {
        let Crossing { start, direction, length, rise, raised, seconds, steep, step } = crossing;
        let height = |distance: f64| self.height(start + direction * distance).0;
        let y = start.y + raised;
        let at_rest =
            Flight { from: 0.0, height: y, speed: 0.0, ramp: 0.0, seconds_per_metre: seconds / length, gravity };
        let mut flight = (is_falling && raised == 0.0).then(|| match seconds {
            0.0 => Flight { ramp: rise / length, ..at_rest },
            _ => Flight { speed: rise / seconds + gravity * seconds / 2.0, ..at_rest },
        });

        let pieces = self.pieces(start, direction, length, steep);
        let mut course = Course::default();
        let mut falls = 0;
        for (index, piece) in pieces.iter().enumerate().take_while(|(_, piece)| piece.ends[0] < length) {
            let far_height = if piece.sign == 0.0 { 0.0 } else { height(self.end_of_slope(&pieces[index..])) };
            let end = piece.ends[1].min(length);
            let mut next = Some(piece.ends[0]);
            while let Some(at) = next {
                let is_tall = piece.sign != 0.0 && piece.sign * (far_height - height(at)) > step;
                if is_tall && piece.sign < 0.0 && flight.is_none() && raised == 0.0 && falls < MOST_FALLS {
                    flight = Some(Flight { from: at, height: height(at), ..at_rest });
                    course.edge = Some([height(at), seconds * (1.0 - at / length)]);
                    course.route.take(piece.name);
                    falls += 1;
                }
                next = flight.and_then(|flight| flight.sinks([at, end], height, [piece.slope(at), piece.slope(end)]));
                if is_tall && piece.sign > 0.0 {
                    let lowest = far_height - step;
                    let stop = match flight {
                        Some(flight) if flight.height(at) >= lowest => {
                            flight.sinks([at, next.unwrap_or(end)], |_| lowest, [0.0; 2])
                        }
                        None if raised > 0.0 && y >= lowest => None,
                        _ => Some(at),
                    };
                    if let Some(stop) = stop {
                        course.route.take(2 * piece.name + usize::from(stop == at));
                        return Course { stop: Some(direction * stop), ..course };
                    }
                }
                if next.is_some() {
                    flight = None;
                    course = Course { has_landed: true, edge: None, ..course };
                }
            }
        }
        course
    }
}
