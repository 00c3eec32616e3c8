//! The weights that mix points into a target, as a linear program.
//!
//! Of all the weights that give the target, those with the least Σ w·|p|² belong to the corners of the Delaunay cell
//! around it. So they use near points, at most four, and change continuously. Slack at a high price lets a target
//! that no mix reaches get the nearest, and lets the points lie in a plane or on a line.

/// One equation for each coordinate, and one for the sum of the weights.
const EQUATIONS: usize = 4;
/// The price of missing by one, when every point lies within one of the origin.
const MISS: f64 = 1e3;
const TINY: f64 = 1e-9;

type Column = [f64; EQUATIONS];

/// Up to four points' indices and positive weights. There must be a point, and none may lie beyond the unit ball.
pub(super) fn weights(points: &[[f64; 3]], target: [f64; 3]) -> impl Iterator<Item = (usize, f64)> + use<> {
    // Start on the first point, with slack making up each coordinate.
    let count = points.len();
    let short = [0, 1, 2].map(|axis| target[axis] - points[0][axis]);
    let mut basis = [0; EQUATIONS];
    let mut inverse = [[0.0, 0.0, 0.0, 1.0]; EQUATIONS];
    for axis in 0..3 {
        let sign = 1f64.copysign(short[axis]);
        basis[axis] = count + 2 * axis + usize::from(sign < 0.0);
        (inverse[axis][axis], inverse[axis][3]) = (sign, -sign * points[0][axis]);
    }
    let values = |inverse: &[Column; EQUATIONS]| inverse.map(|row| dot(row, [target[0], target[1], target[2], 1.0]));

    // Taking the first column that gains, and the first that blocks it, cannot cycle.
    for _ in 0..64 * (count + 6) {
        let costs = basis.map(|index| column(points, index).1);
        let prices = [0, 1, 2, 3].map(|equation| dot(costs, inverse.map(|row| row[equation])));
        let gains = |&index: &usize| {
            let (column, cost) = column(points, index);
            !basis.contains(&index) && cost - dot(prices, column) < -TINY
        };
        let Some(entering) = (0..count + 6).find(gains) else { break };
        let (along, values) = (inverse.map(|row| dot(row, column(points, entering).0)), values(&inverse));
        let room = |row: usize| values[row].max(0.0) / along[row];
        let blocking = (0..EQUATIONS).filter(|&row| along[row] > TINY);
        let Some(leaving) = blocking.min_by(|&a, &b| room(a).total_cmp(&room(b)).then(basis[a].cmp(&basis[b]))) else {
            break;
        };
        let pivot = inverse[leaving].map(|value| value / along[leaving]);
        for (row, along) in inverse.iter_mut().zip(along) {
            *row = [0, 1, 2, 3].map(|equation| row[equation] - along * pivot[equation]);
        }
        (inverse[leaving], basis[leaving]) = (pivot, entering);
    }
    basis.into_iter().zip(values(&inverse)).filter(move |&(index, weight)| index < count && weight > TINY)
}

/// A column and its cost: the points, then slack up and down each axis.
fn column(points: &[[f64; 3]], index: usize) -> (Column, f64) {
    if let Some(&[x, y, z]) = points.get(index) {
        // Points on one sphere, such as mirrored clips, would tie.
        return ([x, y, z, 1.0], x * x + y * y + z * z + 1e-6 * (index as f64).sqrt());
    }
    let (slack, mut column) = (index - points.len(), [0.0; EQUATIONS]);
    column[slack / 2] = if slack.is_multiple_of(2) { 1.0 } else { -1.0 };
    (column, MISS * (1.0 + 0.01 * (slack / 2) as f64))
}

fn dot(a: Column, b: Column) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}
