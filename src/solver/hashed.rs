//! An open-addressing map from keys to 32-bit cells.

use crate::limits::{Limits, Stop};

/// Twelve bytes. A cell of 0 marks a free slot.
#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    halves: [u32; 2],
    cell: u32,
}

impl Slot {
    fn key(self) -> u64 {
        u64::from(self.halves[0]) | u64::from(self.halves[1]) << 32
    }
}

#[derive(Debug, Default)]
struct Shard {
    slots: Vec<Slot>,
    used: usize,
}

/// A large map is split into shards that grow one at a time, so that growth neither doubles the memory nor
/// keeps Ctrl-C waiting.
#[derive(Debug, Default)]
pub struct Hashed {
    shards: Vec<Shard>,
}

const SHARDS: usize = 256;
const SPLIT_AT: usize = 1 << 15;

#[inline]
fn scramble(key: u64) -> u64 {
    let wide = u128::from(key ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    (wide as u64 ^ (wide >> 64) as u64).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

impl Shard {
    /// The slot of a key, or the free one where it belongs.
    #[inline]
    fn find(&self, key: u64, hash: u64) -> usize {
        let mut at = ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize;
        while self.slots[at].key() != key && self.slots[at].cell != 0 {
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        at
    }

    fn with_room(slots: usize) -> Shard {
        Shard { slots: vec![Slot::default(); slots], used: 0 }
    }

    #[inline]
    fn put(&mut self, slot: Slot) {
        let at = self.find(slot.key(), scramble(slot.key()));
        self.used += usize::from(self.slots[at].cell == 0);
        self.slots[at] = slot;
    }
}

impl Hashed {
    #[inline]
    fn shard_of(&self, hash: u64) -> usize {
        (hash >> 24) as usize & self.shards.len().wrapping_sub(1)
    }

    /// 0 if the key is absent.
    #[inline]
    pub fn get(&self, key: u64) -> u32 {
        let hash = scramble(key);
        self.shards.get(self.shard_of(hash)).map_or(0, |shard| shard.slots[shard.find(key, hash)].cell)
    }

    #[inline]
    pub fn set(&mut self, key: u64, cell: u32, limits: &Limits) -> Result<(), Stop> {
        let hash = scramble(key);
        while self.shards.get(self.shard_of(hash)).is_none_or(|shard| 4 * shard.used >= 3 * shard.slots.len()) {
            self.grow(self.shard_of(hash), limits)?;
        }
        let shard = self.shard_of(hash);
        self.shards[shard].put(Slot { halves: [key as u32, (key >> 32) as u32], cell });
        Ok(())
    }

    #[cold]
    fn grow(&mut self, index: usize, limits: &Limits) -> Result<(), Stop> {
        let Some(size) = self.shards.get(index).map(|shard| shard.slots.len()) else {
            self.shards.push(Shard::with_room(8));
            return Ok(());
        };
        limits.reserve(2 * size, size_of::<Slot>())?;
        if self.shards.len() == 1 && size >= SPLIT_AT {
            // Unequal sizes make the shards fill at different times.
            let shards = (0..SHARDS).map(|shard| Shard::with_room(size / SHARDS * (SHARDS + shard) / SHARDS));
            let whole = std::mem::replace(self, Hashed { shards: shards.collect() });
            return whole.iter().try_for_each(|(key, cell)| self.set(key, cell, limits));
        }
        let old = std::mem::replace(&mut self.shards[index], Shard::with_room(2 * size));
        old.slots.into_iter().filter(|slot| slot.cell != 0).for_each(|slot| self.shards[index].put(slot));
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, u32)> + '_ {
        self.shards
            .iter()
            .flat_map(|shard| &shard.slots)
            .filter(|slot| slot.cell != 0)
            .map(|slot| (slot.key(), slot.cell))
    }

    pub fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.used).sum()
    }

    pub fn bytes(&self) -> usize {
        self.shards.iter().map(|shard| size_of_val(&shard.slots[..])).sum()
    }
}
