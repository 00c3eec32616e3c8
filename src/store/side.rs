//! A block's side tables, declared once. Moving, hashing and snapshots all follow that declaration.

use super::records::*;
use super::table::AnyTable;
use super::{BLOCK, Mask, Table};

/// Layers besides the lead: enough for a blend of four to fade into another.
pub(crate) const EXTRA_LAYERS: usize = 7;

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {
        #[derive(Default)]
        pub(crate) struct Side {
            $($(#[$doc])* pub $name: Table<$type>,)*
            /// An agent's layers fill these from the first.
            pub layers: [Table<Layer>; EXTRA_LAYERS],
            /// Agents that may have followers.
            pub drivers: Mask,
            /// Agents that a follower moves. Like `locked`, this is worked out from the links before a step.
            pub held: Mask,
            /// Followers that keep their driver's phase, and so step after it.
            pub locked: Mask,
            /// Whether the current step has been through this block.
            pub stepped: bool,
            /// Events raised in the current step, which orders each agent's own.
            pub raised: u32,
        }

        impl Side {
            /// Every table, in the order of snapshots. A new table goes last.
            pub(crate) fn each(&self) -> impl Iterator<Item = &dyn AnyTable> {
                self.layers.iter().map(|table| table as _).chain([$(&self.$name as &dyn AnyTable),*])
            }

            pub(crate) fn each_mut(&mut self) -> impl Iterator<Item = &mut dyn AnyTable> {
                self.layers.iter_mut().map(|table| table as _).chain([$(&mut self.$name as &mut dyn AnyTable),*])
            }

            /// Asks for the first cache line of each table.
            #[inline]
            pub(crate) fn prefetch_heads(&self) {
                $(self.$name.prefetch_head();)*
                self.layers.iter().for_each(Table::prefetch_head);
            }

            /// Copies an agent's rows from `source` or, without one, from another seat of this block.
            pub(super) fn copy(&mut self, to: usize, source: Option<&Self>, from: usize) {
                $(self.$name.set(to, source.unwrap_or(self).$name.get(from).copied());)*
                for layer in 0..EXTRA_LAYERS {
                    self.layers[layer].set(to, source.unwrap_or(self).layers[layer].get(from).copied());
                }
                self.drivers.set(to, source.unwrap_or(self).drivers.has(from));
            }

            pub(super) fn clear(&mut self, seat: usize) {
                $(self.$name.set(seat, None);)*
                self.layers.iter_mut().for_each(|table| table.set(seat, None));
                for mask in [&mut self.drivers, &mut self.held, &mut self.locked] {
                    mask.set(seat, false);
                }
            }

            pub(super) fn copy_from(&mut self, source: &Self) {
                $(self.$name.copy_from(&source.$name);)*
                self.layers.iter_mut().zip(&source.layers).for_each(|(table, source)| table.copy_from(source));
                (self.drivers, self.held, self.locked) = (source.drivers, source.held, source.locked);
            }
        }
    };
}

tables! {
    drive: Drive,
    fall: Fall,
    queue: Queue,
    mix: Mix,
    inertia: Inertia,
    montage: MontageRow,
    offset: OffsetRow,
    pending: Pending,
    warp: WarpRow,
    miss: Miss,
    link: Link,
    steer: SteerRow,
    approach: ApproachRow,
}

impl Side {
    /// Gives the address and length of each part of the tables that crowds commonly use throughout.
    #[inline(always)]
    pub(crate) fn visit_memory(&self, visit: &mut impl FnMut(*const u8, usize)) {
        self.steer.visit_memory(visit);
        self.drive.visit_memory(visit);
        self.mix.visit_memory(visit);
        self.layers[..3].iter().for_each(|table| table.visit_memory(visit));
        self.offset.visit_memory(visit);
    }

    /// Makes room for the rows that a step may add. Call it whenever agents or features arrive in the block.
    pub(crate) fn provision(&mut self, ledges: bool) {
        self.fall.reserve(if ledges { BLOCK } else { 0 });
        self.pending.reserve(self.offset.len().min(self.drive.len()));
        let warps = self.warp.len() + self.approach.len();
        self.warp.reserve(warps);
        self.miss.reserve(if warps > 0 { warps + self.miss.len() } else { 0 });
        if self.steer.len() > 0 {
            // A gait of two clips fades into another, and an entry clip may interrupt. A host's blend can need more.
            let crowded = !(self.layers[1].mask() & self.steer.mask()).is_empty();
            self.mix.reserve(BLOCK);
            self.layers.iter_mut().take(if crowded { EXTRA_LAYERS } else { 4 }).for_each(|table| table.reserve(BLOCK));
        }
    }
}
