//! The values found for one family: dense where its keys lie close together, hashed elsewhere.

use rustc_hash::FxHashMap;

use super::dense::{Dense, MAX_LANES, Tier};
use super::hashed::Hashed;
use crate::limits::{Limits, Stop};

/// The box may hold this many cells for each position met. A hashed value costs about 20 bytes.
const CELLS_PER_POSITION: u64 = 64;

/// It holds finished values only, so a search that stops leaves it usable.
#[derive(Debug)]
pub struct Table {
    pub dense: Dense,
    /// How many times a position's options were listed.
    pub expansions: u64,
    pub solved: u64,
    pub moves: u64,
    /// How many values came from a kernel.
    pub filled: u64,
    hashed: Hashed,
    /// Values that fit no cell.
    huge: FxHashMap<u64, u64>,
}

impl Table {
    pub fn new(lanes: usize) -> Table {
        let (hashed, huge) = Default::default();
        Table { dense: Dense::new(lanes), expansions: 0, solved: 0, moves: 0, filled: 0, hashed, huge }
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<u64> {
        let found = match self.dense.index(key) {
            Some(index) => self.dense.get(index),
            None => u64::from(self.hashed.get(key)).checked_sub(1),
        };
        if found.is_some() || self.huge.is_empty() { found } else { self.huge.get(&key).copied() }
    }

    #[inline]
    pub fn set(&mut self, key: u64, value: u64, limits: &Limits) -> Result<(), Stop> {
        self.solved += 1;
        if value >= self.dense.tier.bound() && !self.dense.raise(Tier::of(value), limits) {
            return Err(Stop::Memory);
        }
        if value >= Tier::Long.bound() {
            self.huge.insert(key, value);
            return Ok(());
        }
        match self.dense.index(key) {
            Some(index) => self.dense.set(index, value),
            None => self.hashed.set(key, value as u32 + 1, limits)?,
        }
        Ok(())
    }

    /// Counts a position about to be expanded, and grows the box around it if the work so far warrants that.
    #[inline]
    pub fn meet(&mut self, key: u64, limits: &Limits) {
        self.expansions += 1;
        let most = 256 + CELLS_PER_POSITION * self.expansions.max(self.solved);
        if self.dense.index(key).is_none() && self.dense.include(key, most, limits) {
            self.migrate();
        }
    }

    /// Grows the box around a position, however little has been solved.
    pub fn make_room(&mut self, coordinates: [u64; MAX_LANES], limits: &Limits) -> Result<usize, Stop> {
        let key = self.dense.key(coordinates).ok_or(Stop::Memory)?;
        if self.dense.index(key).is_none() && self.dense.include(key, u64::MAX, limits) {
            self.migrate();
        }
        self.dense.index(key).ok_or(Stop::Memory)
    }

    /// Stores a kernel's values along the last lane, from a position on.
    pub fn fill(&mut self, mut coordinates: [u64; MAX_LANES], values: &[u32], limits: &Limits) -> Result<(), Stop> {
        let Some(&greatest) = values.iter().max() else { return Ok(()) };
        if u64::from(greatest) >= self.dense.tier.bound() && !self.dense.raise(Tier::of(greatest.into()), limits) {
            return Err(Stop::Memory);
        }
        coordinates[self.dense.lanes - 1] += values.len() as u64 - 1;
        let first = self.make_room(coordinates, limits)? + 1 - values.len();
        values.iter().zip(first..).for_each(|(&value, index)| self.dense.set(index, value.into()));
        self.filled += values.len() as u64;
        Ok(())
    }

    #[cold]
    fn migrate(&mut self) {
        let mut moved = 0;
        for (key, cell) in self.hashed.iter() {
            if let Some(index) = self.dense.index(key) {
                self.dense.set(index, u64::from(cell) - 1);
                moved += 1;
            }
        }
        if moved == self.hashed.len() {
            self.hashed = Hashed::default();
        }
    }

    pub fn bytes(&self) -> usize {
        self.dense.cells.len() + self.hashed.bytes() + self.huge.capacity() * 17
    }

    pub fn is_mostly_dense(&self) -> bool {
        self.hashed.len() as u64 * 2 <= self.solved
    }
}
