//! Counts the memory in use, and finds how much the machine has.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use mimalloc::MiMalloc;

use crate::limits::BYTES_IN_USE;

/// A thread reports in steps of this size; an atomic add for each allocation would cost more than the allocation.
const BATCH: isize = 1 << 16;

static PEAK: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    static UNREPORTED: Cell<isize> = const { Cell::new(0) };
}

/// Counted so that the memory limit can be kept. mimalloc builds the `dag` benchmark's graph twice as fast as glibc.
pub struct CountingAllocator;

/// Blocks come in size classes.
fn cost(size: usize) -> isize {
    (size as isize + 15) & !15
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

// SAFETY: every call is passed on unchanged to mimalloc.
unsafe impl GlobalAlloc for CountingAllocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { MiMalloc.alloc(layout) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { MiMalloc.alloc_zeroed(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { MiMalloc.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(cost(size) - cost(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { MiMalloc.realloc(block, layout, size) }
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
