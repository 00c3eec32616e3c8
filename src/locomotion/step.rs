//! Stepping steered agents: a decision, then the kernels, for each part of the step.

use super::approach::approach;
use super::decide::{self, Gains};
use super::gaits::Gaits;
use crate::kernel::general::Scratch;
use crate::kernel::{Context, Stage, parts};
use crate::simd::{Lanes, angle_from_radians};
use crate::store::{BLOCK, Block, Drive, Mask};

/// Decides what the steered agents of `mask` do in a step of one part.
pub(crate) fn decide<L: Lanes>(block: &mut Block<'_>, context: &Context<'_>, gaits: &Gaits, mask: Mask) {
    if context.dt > 0.0 {
        let side = &*block.side;
        let waiting = side.montage.mask() | side.warp.mask() | side.link.mask() | side.held;
        decide::decide::<L>(block, gaits, &Gains::new(gaits, context.dt), mask & block.side.steer.mask(), waiting);
        (mask & block.side.approach.mask() & !waiting).seats().for_each(|seat| approach(block, gaits, seat));
        context.lap(Stage::Decide);
    }
}

/// Takes the agents of `mask`, all of which are steered, through a step of several parts.
pub(crate) fn step_in_parts<L: Lanes>(
    scratch: &mut Scratch<L>,
    block: &mut Block<'_>,
    context: &Context<'_>,
    gaits: &Gaits,
    mask: Mask,
) {
    let count = parts(context.dt);
    let context = &Context { dt: context.dt / count as f64, ..*context };
    let controlled = Controlled::new(block, mask);
    // Agents under controllers are placed by their deltas, so those are needed even if the host wants none.
    let mut spare = None;
    let block = &mut block.reborrow();
    if block.columns.deltas.is_none() && !controlled.mask.is_empty() {
        block.columns.deltas = Some(spare.insert([[0.0; BLOCK]; 4]).each_mut());
    }
    for part in 0..count {
        decide::<L>(block, context, gaits, mask);
        scratch.step_part(block, context, mask, part > 0);
        controlled.place(block, part + 1 < count);
    }
}

/// Where the agents under controllers began the step. Between its parts they are put where they have asked to be.
struct Controlled {
    mask: Mask,
    positions: [[f64; BLOCK]; 3],
    headings: [i32; BLOCK],
}

impl Controlled {
    fn new(block: &Block<'_>, among: Mask) -> Self {
        let (mut mask, side, columns) = (Mask::default(), &*block.side, &block.columns);
        for seat in (among & side.drive.mask() & !side.link.mask()).seats() {
            mask.set(seat, side.drive.get(seat).is_some_and(|drive| drive.modes & Drive::CONTROLLER != 0));
        }
        Self { mask, positions: [*columns.x, *columns.y, *columns.z], headings: *columns.heading }
    }

    fn place(&self, block: &mut Block<'_>, moved: bool) {
        let columns = &mut block.columns;
        for seat in self.mask.seats() {
            [columns.x[seat], columns.y[seat], columns.z[seat]] = self.positions.each_ref().map(|all| all[seat]);
            columns.heading[seat] = self.headings[seat];
            if let Some(deltas) = columns.deltas.as_ref().filter(|_| moved) {
                let [x, y, z, yaw] = deltas.each_ref().map(|column| f64::from(column[seat]));
                (columns.x[seat], columns.y[seat], columns.z[seat]) =
                    (columns.x[seat] + x, columns.y[seat] + y, columns.z[seat] + z);
                columns.heading[seat] = columns.heading[seat].wrapping_add(angle_from_radians(yaw));
            }
        }
    }
}
