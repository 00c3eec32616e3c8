//! Writing a block's deltas and poses, past the caches if they would not stay there.

use crate::simd::{F, Lanes, Value};
use crate::store::{BLOCK, BlockColumns};

/// How one block's deltas and poses are written.
#[derive(Clone, Copy)]
pub(super) struct Outputs {
    streamed: bool,
}

impl Outputs {
    /// An ordinary store first reads its line, which in a crowd too large for the caches is a third of the traffic.
    pub(super) fn new(columns: &BlockColumns<'_>, streamed: bool) -> Self {
        let mut all = columns.deltas.iter().flatten().chain(columns.poses.iter().flatten());
        Self { streamed: streamed && all.all(|column| column.as_ptr().addr().is_multiple_of(64)) }
    }

    pub(super) fn are_streamed(self) -> bool {
        self.streamed
    }

    /// # Safety
    /// `column` must be one that [`Outputs::new`] saw, and `at` a multiple of the lanes. If outputs are streamed, the
    /// place must not be touched again before [`finish_streaming`](crate::simd::finish_streaming).
    #[inline(always)]
    pub(super) unsafe fn write<L: Lanes>(self, column: &mut [f32; BLOCK], at: usize, value: F<L>) {
        if self.streamed {
            // SAFETY: `new` saw that the column is aligned, and the caller promises the rest.
            unsafe { value.stream(&mut column[at..]) }
        } else {
            value.store(&mut column[at..]);
        }
    }
}
