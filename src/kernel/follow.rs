//! Placing followers at their offsets from their drivers.

use bytemuck::Zeroable;

use crate::simd::{D, F, I, Kernel, Lanes, Value, Vec2};

/// Followers placed at a time.
pub(crate) const GROUP: usize = 64;

/// Transforms gathered from anywhere in a crowd: first the drivers', then, once run, their followers'.
#[derive(Zeroable)]
pub(crate) struct Followers {
    pub len: usize,
    pub position: [[f64; GROUP]; 3],
    pub heading: [i32; GROUP],
    pub offset: [[f32; GROUP]; 3],
    pub offset_yaw: [i32; GROUP],
}

impl Kernel for &mut Followers {
    type Output = ();

    fn run<L: Lanes>(self) {
        L::enter(
            #[inline(always)]
            || {
                for at in (0..self.len).step_by(L::N) {
                    let (heading, [x, y, z]) = (I::<L>::load(&self.heading[at..]), &self.offset);
                    let turned = Vec2 { x: F::load(&x[at..]), z: F::load(&z[at..]) }.turned(heading.rotor());
                    for (column, offset) in self.position.iter_mut().zip([turned.x, F::load(&y[at..]), turned.z]) {
                        (D::load(&column[at..]) + offset.wide()).store(&mut column[at..]);
                    }
                    (heading + I::load(&self.offset_yaw[at..])).store(&mut self.heading[at..]);
                }
            },
        );
    }
}
