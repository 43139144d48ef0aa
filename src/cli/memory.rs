//! Counts the memory in use, and finds how much the machine has.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use crate::limits::BYTES_IN_USE;

/// A thread reports in steps of this size; an atomic add for each allocation would cost more than the allocation.
const BATCH: isize = 1 << 16;

static PEAK: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    static UNREPORTED: Cell<isize> = const { Cell::new(0) };
}

/// The system's allocator, counted so that the memory limit can be kept.
pub struct CountingAllocator;

/// What the system really spends on a block: its header, and rounding.
fn cost(size: usize) -> isize {
    (size.max(24) as isize + 23) & !15
}

#[inline]
fn count(change: isize) {
    let pending = UNREPORTED.get() + change;
    if pending.abs() < BATCH {
        return UNREPORTED.set(pending);
    }
    UNREPORTED.set(0);
    PEAK.fetch_max(BYTES_IN_USE.fetch_add(pending, Relaxed) + pending, Relaxed);
}

// SAFETY: every call is passed on unchanged to the system's allocator.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(cost(size) - cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.realloc(block, layout, size) }
    }
}

pub fn peak() -> usize {
    PEAK.load(Relaxed) as usize
}

/// Half of the machine's or the container's memory; 4 GiB where neither can be read.
pub fn default_limit() -> usize {
    let first_number =
        |path: &str| std::fs::read_to_string(path).ok()?.split_whitespace().find_map(|word| word.parse::<u64>().ok());
    let machine = first_number("/proc/meminfo").map(|kibibytes| kibibytes * 1024);
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let group = std::path::Path::new(groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/"));
    let limits = group.ancestors().map(|group| format!("/sys/fs/cgroup{}/memory.max", group.display()));
    let limits =
        limits.chain(["/sys/fs/cgroup/memory/memory.limit_in_bytes".into()]).filter_map(|path| first_number(&path));
    (limits.chain(machine).min().unwrap_or(8 << 30) / 2).try_into().unwrap_or(usize::MAX)
}
