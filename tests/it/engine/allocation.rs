use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use super::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call goes straight to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as for `alloc`.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// How many times this thread allocates during `work`.
pub(super) fn allocations(work: impl FnOnce()) -> usize {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

#[test]
fn a_step_allocates_nothing_from_the_first() {
    assert_eq!(allocations(|| drop(std::hint::black_box(vec![1]))), 1);
    for rough in [false, true] {
        let mut crowd = motley(1500, Options::new().threads(1).events(200), rough);
        let start = crowd.snapshot().unwrap();
        let changes: [&dyn Fn(&mut Crowd); 4] = [
            &|_| {},
            &|crowd| crowd.despawn(&crowd.ids().iter().step_by(3).copied().collect::<Vec<_>>()).unwrap(),
            &|crowd| crowd.sort_by_clip().unwrap(),
            &|crowd| _ = crowd.import(&start).unwrap(),
        ];
        for (index, change) in changes.into_iter().enumerate() {
            change(&mut crowd);
            assert_eq!(allocations(|| FRAMES.into_iter().for_each(|dt| crowd.step(dt).unwrap())), 0, "change {index}");
            crowd.restore(&start).unwrap();
        }
    }
}

#[test]
fn spawning_into_reserved_room_and_rolling_back_allocate_nothing() {
    let (mut crowd, _) = simple(&[]);
    crowd.reserve(1000).unwrap();
    assert_eq!(allocations(|| (0..10).for_each(|_| _ = crowd.spawn([Spawn::new(AHEAD); 100]).unwrap())), 0);
    let mut snapshot = crowd.snapshot().unwrap();
    assert_eq!(allocations(|| crowd.snapshot_into(&mut snapshot).and_then(|()| crowd.restore(&snapshot)).unwrap()), 0);
}
