//! How fast this machine reads and writes back a buffer of some size.

use std::hint::black_box;
use std::time::Duration;

use rayon::prelude::*;

use super::{rounds, turn};
use crate::crowd::start_pool;
use crate::error::Result;
use crate::simd::{Detected, I, Kernel, Lanes, Value, vectorised};

/// A larger buffer would be no further from the caches.
const MOST_BYTES: usize = 1 << 28;
/// A small buffer is gone through until this much has been read, so that the clock is seldom looked at.
const BYTES_BETWEEN_CLOCKS: usize = 1 << 20;
const WORDS_IN_LINE: usize = 16;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([i32; WORDS_IN_LINE]);

/// The bytes read plus the bytes written in a nanosecond, by `threads` that add one to each word of `bytes`.
///
/// A crowd of that size lies in the same level of the caches, so this is what bounds its step.
pub fn bandwidth(bytes: usize, threads: usize, time: Duration) -> Result<f64> {
    let count = bytes.clamp(1, MOST_BYTES).div_ceil(size_of::<Line>());
    let bytes = count * size_of::<Line>();
    crate::memory::ensure(bytes, format_args!("the {bytes} bytes that bandwidth is measured on"))?;
    let mut lines = vec![Line([1; WORDS_IN_LINE]); count];
    let pool = (threads > 1).then(|| start_pool(threads)).transpose()?;
    let passes = BYTES_BETWEEN_CLOCKS.div_ceil(bytes);
    let backend = Detected::widest();
    let run = |lines: &mut [Line]| (0..passes).for_each(|_| backend.run(Increment(black_box(&mut *lines))));
    let mut work = || {
        match &pool {
            Some(pool) => pool.install(|| lines.par_chunks_mut(count.div_ceil(threads)).for_each(run)),
            None => run(&mut lines),
        }
        Ok(2 * bytes * passes)
    };
    Ok(1.0 / rounds(1, time, |_| turn(&mut work))?[0].value)
}

struct Increment<'a>(&'a mut [Line]);

impl Kernel for Increment<'_> {
    type Output = ();

    fn run<L: Lanes>(mut self) {
        let buffer = &mut self;
        vectorised!(L, |buffer| {
            for Line(words) in buffer.0.iter_mut() {
                for at in (0..WORDS_IN_LINE).step_by(L::N) {
                    (I::<L>::load(&words[at..]) + 1).store(&mut words[at..]);
                }
            }
        });
    }
}
