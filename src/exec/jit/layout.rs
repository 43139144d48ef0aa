//! Where the parts of a value lie in memory. Each offset follows from a `repr` that Rust defines.

use std::mem::offset_of;

use crate::base::memory::{Header, List};
use crate::runtime::Value;
use crate::runtime::list::Storage;

pub const VALUE_SIZE: i64 = size_of::<Value>() as i64;
/// Of a value's word or pointer. A variant of a `repr(u32)` enum is laid out as a `repr(C)` struct, tag first.
pub const PAYLOAD: i32 = offset_of!(Variant, payload) as i32;

#[repr(C)]
struct Variant {
    tag: u32,
    payload: u64,
}

// Offsets from the pointer of a counted value.
pub const COUNT: i32 = offset_of!(Header, count) as i32;
pub const LENGTH: i32 = offset_of!(Header, length) as i32;
pub const CAPACITY: i32 = offset_of!(Header, capacity) as i32;

pub fn first_item(storage: Storage) -> i64 {
    let offset = match storage {
        Storage::Ints => List::<i64>::ITEMS,
        Storage::Bools => List::<bool>::ITEMS,
        Storage::Boxed => List::<Value>::ITEMS,
    };
    offset as i64
}

pub fn tag(value: &Value) -> i64 {
    // SAFETY: `Value` is `repr(u32)`, so it starts with its tag.
    unsafe { std::ptr::from_ref(value).cast::<u32>().read().into() }
}

pub fn list_tag(storage: Storage) -> i64 {
    tag(&storage.collect(std::iter::empty()))
}

/// Tags from this one up have a pointer to a [`Header`] as their payload.
pub fn first_counted_tag() -> i64 {
    list_tag(Storage::Ints)
}

/// The address of a list's items.
pub fn items(list: &Value) -> Option<usize> {
    match list {
        Value::Ints(items) => Some(items.as_ptr() as usize),
        Value::Bools(items) => Some(items.as_ptr() as usize),
        Value::List(items) => Some(items.as_ptr() as usize),
        _ => None,
    }
}
