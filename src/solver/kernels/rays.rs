//! Games like Wythoff's: a move slides any distance in one of a few directions towards the corner.
//! Each ray keeps a bitset of the values met along it, so a position's mex is the first gap in their union.

use std::ops::Range;

use super::simd::vectorised;
use crate::limits::{Limits, Stop};

pub struct Rays {
    directions: Vec<[usize; 2]>,
    /// For each `x` so far, how many `y` are done. It never rises with `x`, so every ray is filled from its start.
    done: Vec<usize>,
    /// The bitsets are laid out for positions below these.
    sides: [usize; 2],
    words: usize,
    /// For each direction, the bitsets of its rays.
    seen: Vec<Vec<u64>>,
    /// For each direction and ray, how many of its first words are full.
    full: Vec<Vec<u32>>,
}

impl Rays {
    /// The steps of a direction must have no common factor.
    pub fn new(directions: Vec<[usize; 2]>) -> Rays {
        let (seen, full) = (vec![Vec::new(); directions.len()], vec![Vec::new(); directions.len()]);
        Rays { directions, done: Vec::new(), sides: [0; 2], words: 0, seen, full }
    }

    pub fn sides_done(&self) -> [usize; 2] {
        [self.done.len(), self.done.first().copied().unwrap_or(0)]
    }

    /// A value is at most the number of options.
    fn words_for(&self, sides: [usize; 2]) -> usize {
        let length =
            |step: &[usize; 2]| (0..2).filter_map(|axis| sides[axis].checked_div(step[axis])).min().unwrap_or(0);
        (self.directions.iter().map(length).sum::<usize>() / 64 + 1).next_multiple_of(4)
    }

    pub fn bytes_for(&self, sides: [usize; 2]) -> usize {
        let rays: usize = self.directions.iter().map(|[a, b]| b * sides[0] + a * sides[1]).sum();
        rays.saturating_mul(8 * self.words_for(sides))
    }

    pub fn bytes(&self) -> usize {
        self.bytes_for(self.sides)
    }

    /// The ray through `(x, y)` has the number `b * x + a * (sides[1] - y)`.
    fn lay_out(&mut self, sides: [usize; 2], limits: &Limits) -> Result<(), Stop> {
        limits.reserve(self.bytes_for(sides), 1)?;
        let words = self.words_for(sides);
        for (([a, b], seen), full) in self.directions.iter().zip(&mut self.seen).zip(&mut self.full) {
            let (rays, shift) = (b * sides[0] + a * sides[1] + 1, a * (sides[1] - self.sides[1]));
            let mut wider = vec![0; rays * words];
            for (old, new) in seen.chunks(self.words.max(1)).zip(wider.chunks_mut(words).skip(shift)) {
                new[..old.len()].copy_from_slice(old);
            }
            *seen = wider;
            full.splice(..0, std::iter::repeat_n(0, shift));
            full.resize(rays, 0);
        }
        (self.sides, self.words) = (sides, words);
        Ok(())
    }

    /// Finds the positions below the sides that are not done, and hands over each new stretch: its `x`, its first
    /// `y`, and the values.
    pub fn extend(
        &mut self,
        sides: [usize; 2],
        limits: &Limits,
        mut take: impl FnMut(usize, usize, &[u32]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        if sides[0] > self.sides[0] || sides[1] > self.sides[1] {
            let roomy = |axis: usize| {
                if sides[axis] > self.sides[axis] {
                    sides[axis].max(self.sides[axis] * 3 / 2)
                } else {
                    self.sides[axis]
                }
            };
            self.lay_out([roomy(0), roomy(1)], limits)?;
        }
        self.done.resize(self.done.len().max(sides[0]), 0);
        let mut values = Vec::new();
        for x in self.done.partition_point(|&done| done >= sides[1])..sides[0] {
            while self.done[x] < sides[1] {
                limits.poll()?;
                let (first, end) = (self.done[x], sides[1].min(self.done[x] + 4096));
                values.clear();
                stretch(self, x, first..end, &mut values);
                limits.count_positions(values.len());
                self.done[x] = end;
                take(x, first, &values)?;
            }
        }
        Ok(())
    }

    /// Inlined, so that a constant count unrolls its loops.
    #[inline(always)]
    fn stretch(&mut self, count: usize, x: usize, ys: Range<usize>, values: &mut Vec<u32>) {
        let (directions, seen, full, words) =
            (&self.directions[..count], &mut self.seen[..count], &mut self.full[..count], self.words);
        for y in ys {
            let ray = |at: usize| directions[at][1] * x + directions[at][0] * (self.sides[1] - y);
            let start = (0..count).fold(0, |most, at| most.max(full[at][ray(at)] as usize)) / 4;
            // Three bitsets are walked in step; a game with fewer repeats one, and one with more indexes the rest.
            let [a, b, c] = [0, 1 % count, 2 % count];
            let (a, b, c) = (
                &seen[a][ray(a) * words..][..words],
                &seen[b][ray(b) * words..][..words],
                &seen[c][ray(c) * words..][..words],
            );
            let (mut first, mut gaps, mut union) = (4 * start, 0u32, [0; 4]);
            while first + 4 <= words {
                for at in 0..4 {
                    union[at] = a[first + at] | b[first + at] | c[first + at];
                    (3..count).for_each(|more| union[at] |= seen[more][ray(more) * words + first + at]);
                    gaps |= u32::from(union[at] != u64::MAX) << at;
                }
                if gaps != 0 {
                    break;
                }
                first += 4;
            }
            let gap = gaps.trailing_zeros() as usize % 4;
            let (word, bit) = (first + gap, union[gap].trailing_ones());
            for at in 0..count {
                let (bits, full) = (&mut seen[at][ray(at) * words..][..words], &mut full[at][ray(at)]);
                bits[word] |= 1 << bit;
                while bits[word] == u64::MAX && bits[*full as usize] == u64::MAX && *full as usize + 1 < words {
                    *full += 1;
                }
            }
            values.push(64 * word as u32 + bit);
        }
    }
}

vectorised! {
    fn stretch(rays: &mut Rays, x: usize, ys: Range<usize>, values: &mut Vec<u32>) -> () {
        match rays.directions.len() {
            3 => rays.stretch(3, x, ys, values),
            count => rays.stretch(count, x, ys, values),
        }
    }
}
