//! A `Vec` taken apart into fields of a fixed order.

use std::fmt;
use std::mem::{ManuallyDrop, offset_of};
use std::ops::{Deref, DerefMut};

/// The fields are always the raw parts of a `Vec<T>` that the buffer owns.
#[repr(C)]
pub struct Buffer<T: Copy> {
    data: *mut T,
    length: usize,
    capacity: usize,
}

// SAFETY: it owns its items, as a `Vec` does.
unsafe impl<T: Copy + Send> Send for Buffer<T> {}
// SAFETY: a shared buffer gives out only shared items.
unsafe impl<T: Copy + Sync> Sync for Buffer<T> {}

impl<T: Copy> Buffer<T> {
    pub const DATA: usize = offset_of!(Self, data);
    pub const LENGTH: usize = offset_of!(Self, length);
    pub const CAPACITY: usize = offset_of!(Self, capacity);

    /// Lends the items as a vector, for whatever has no method here.
    #[inline]
    pub fn with_vec<R>(&mut self, change: impl FnOnce(&mut Vec<T>) -> R) -> R {
        let parts = ManuallyDrop::new(std::mem::take(self));
        // SAFETY: these are a vector's parts, and their old owner is never dropped.
        let mut items = unsafe { Vec::from_raw_parts(parts.data, parts.length, parts.capacity) };
        let result = change(&mut items);
        *self = items.into();
        result
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        if self.length == self.capacity {
            self.grow();
        }
        let length = self.length;
        // SAFETY: the length is below the capacity.
        unsafe { self.data.add(length).write(item) };
        self.length = length + 1;
    }

    #[cold]
    fn grow(&mut self) {
        self.with_vec(|items| items.reserve(1));
    }
}

impl<T: Copy> From<Vec<T>> for Buffer<T> {
    #[inline]
    fn from(items: Vec<T>) -> Self {
        let mut items = ManuallyDrop::new(items);
        Buffer { data: items.as_mut_ptr(), length: items.len(), capacity: items.capacity() }
    }
}

impl<T: Copy> Default for Buffer<T> {
    #[inline]
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Copy> Drop for Buffer<T> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: these are a vector's parts, and are not used again.
        drop(unsafe { Vec::from_raw_parts(self.data, self.length, self.capacity) });
    }
}

impl<T: Copy> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: these are a vector's items.
        unsafe { std::slice::from_raw_parts(self.data, self.length) }
    }
}

impl<T: Copy> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: these are a vector's items, and the buffer is their only owner.
        unsafe { std::slice::from_raw_parts_mut(self.data, self.length) }
    }
}

impl<'a, T: Copy> IntoIterator for &'a Buffer<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Copy + fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self[..].fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_behaves_as_a_vec_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut buffer = Buffer::default();
        let mut model = Vec::new();
        for item in 0..5000 {
            match random.u8(..100) {
                0 => {
                    buffer.clear();
                    model.clear();
                }
                1 => buffer.with_vec(Vec::shrink_to_fit),
                2..10 => assert_eq!(buffer.with_vec(Vec::pop), model.pop()),
                10..20 => {
                    buffer.reverse();
                    model.reverse();
                }
                _ => {
                    buffer.push(item);
                    model.push(item);
                }
            }
            assert_eq!(buffer[..], model);
        }
    }
}
