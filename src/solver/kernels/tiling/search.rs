//! The search of `solver/prune.rs`, on regions of one or two words. It asks whether a region's value lies in a set.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

use super::super::simd::vectorised;
use super::frame::{Frame, Regions};
use super::word::{Word, places};
use super::{Break, Work};
use crate::base::limits::{Limits, Stop};
use crate::solver::{Entry, Fact, Hashed, Occupied, Part};

/// A cell holds a value plus one, or else this bit and the bits of the values that are ruled out.
const OPEN: u32 = 1 << 31;

/// The extra effort of a region that has never been asked about.
const UNMET: u32 = 144;

/// Values below 32, as bits.
type Values = u32;

/// What is known of the regions of one width. A clone shares it.
#[derive(Clone, Default)]
pub struct Known {
    pub narrow: Hashed,
    wide: Arc<Mutex<FxHashMap<u128, u32>>>,
}

#[inline(always)]
fn value_in(cell: u32) -> Option<u32> {
    (1..OPEN).contains(&cell).then(|| cell - 1)
}

impl Known {
    fn wide(&self) -> MutexGuard<'_, FxHashMap<u128, u32>> {
        self.wide.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline(always)]
    fn cell(&self, region: u128) -> u32 {
        if let Ok(key) = u64::try_from(region) { self.narrow.get(key) } else { self.wide_cell(region) }
    }

    #[inline(never)]
    fn wide_cell(&self, region: u128) -> u32 {
        self.wide().get(&region).copied().unwrap_or(0)
    }

    #[inline]
    pub fn learn(&mut self, region: u128, fact: Fact, limits: &Limits) -> Result<(), Stop> {
        let change = |cell: u32| match fact {
            Fact::Value(value @ ..32) => value as u32 + 1,
            Fact::RuledOut(values) if value_in(cell).is_none() => cell | values | OPEN,
            _ if cell == 0 => OPEN,
            _ => cell,
        };
        if let Ok(key) = u64::try_from(region) {
            return self.narrow.update(key, limits, change);
        }
        let mut wide = self.wide();
        if wide.len() == wide.capacity() {
            limits.reserve(wide.len(), 3 * size_of::<(u128, u32)>())?;
        }
        let cell = wide.entry(region).or_default();
        *cell = change(*cell);
        Ok(())
    }

    pub fn facts(&self) -> impl Iterator<Item = (u128, Fact)> + '_ {
        let wide: Vec<(u128, u32)> = self.wide().iter().map(|(&region, &cell)| (region, cell)).collect();
        let fact = |cell| value_in(cell).map_or(Fact::RuledOut(cell & !OPEN), |value| Fact::Value(value.into()));
        let narrow = self.narrow.iter().map(|(key, cell)| (key.into(), cell));
        narrow.chain(wide).map(move |(region, cell)| (region, fact(cell)))
    }

    pub fn bytes(&self) -> usize {
        self.narrow.bytes() + self.wide().capacity() * size_of::<(u128, u32)>()
    }
}

/// The threads that work on one question.
#[derive(Default)]
pub struct Team {
    occupied: Occupied,
    pub is_done: AtomicBool,
}

/// A move's result.
#[derive(Clone, Copy, Default)]
struct Sum<W> {
    /// The hardest of its regions whose values are not known, if there are any.
    hardest: W,
    effort: u32,
    /// The sum of the values that are known.
    value: u32,
    number: u32,
    has_others: bool,
    /// Whether something is known of the hardest.
    is_met: bool,
}

/// A region's options. The memory is used again.
pub struct Options<W> {
    /// Those not known, but for the hardest of each sum.
    regions: Regions<W>,
    sums: Vec<Sum<W>>,
    order: Vec<u64>,
}

pub struct Search<'a> {
    /// `None` if a square of this width needs two words.
    pub narrow: Option<&'a Frame<u64>>,
    pub wide: &'a Frame<u128>,
    pub known: &'a mut Known,
    pub limits: &'a Limits,
    pub team: Option<&'a Team>,
    pub work: Work,
    /// It breaks off after so many questions.
    pub patience: u64,
    pub spare: Vec<Options<u64>>,
}

vectorised! {
    /// Lists the options, those still open in order of effort, and returns the values of the others.
    fn survey<W: Word>(frame: &Frame<W>, known: &Known, board: W, wanted: Values, options: &mut Options<W>) -> Values {
        let Options { regions, sums, order } = options;
        regions.clear();
        sums.clear();
        order.clear();
        let count = frame.options(board, regions);
        regions.iter().for_each(|&(_, region)| known.narrow.prefetch(region.into() as u64));
        sums.extend((0..count).map(|number| Sum { hardest: W::EMPTY, effort: 0, value: 0, number, has_others: false, is_met: false }));
        let mut kept = 0;
        for at in 0..regions.len() {
            let (number, mut region) = regions[at];
            let sum = &mut sums[number as usize];
            let cell = known.cell(region.into());
            if let Some(value) = value_in(cell) {
                sum.value ^= value;
                continue;
            }
            let effort = frame.effort(region);
            if effort >= sum.effort {
                sum.effort = effort;
                sum.is_met = cell != 0;
                std::mem::swap(&mut sum.hardest, &mut region);
            }
            sum.has_others |= region != W::EMPTY;
            regions[kept] = (number, region);
            kept += usize::from(region != W::EMPTY);
        }
        regions.truncate(kept);
        let present = sums.iter().fold(0, |all, sum| all | Values::from(sum.hardest == W::EMPTY) << sum.value);
        if wanted & !present != 0 {
            let open = sums.iter().filter(|sum| sum.hardest != W::EMPTY);
            order.extend(open.map(|sum| u64::from(sum.effort + if sum.is_met { 0 } else { UNMET }) << 32 | u64::from(sum.number)));
            order.sort_unstable();
        }
        present
    }
}

impl Search<'_> {
    /// The value, by asking about 0, 1, 2, ... in turn.
    pub fn value(&mut self, region: u128) -> Result<u32, Break> {
        for guess in 0..Values::BITS {
            if let Some(value) = value_in(self.known.cell(region)) {
                return Ok(value);
            }
            if let Some(value) = self.value_among(region, 1 << guess)? {
                return Ok(value);
            }
        }
        Err(Break::LargeValue)
    }

    /// The value, if it is one of those wanted.
    pub fn value_among(&mut self, region: u128, wanted: Values) -> Result<Option<u32>, Break> {
        let cell = self.known.cell(region);
        let present = cell & !OPEN;
        let value = match (value_in(cell), self.narrow) {
            (Some(value), _) => Some(value),
            _ if wanted & !present == 0 => None,
            (_, Some(frame)) if region <= frame.cells.into() => {
                let mut options = self.spare.pop().unwrap_or_else(Options::new);
                let value = self.ask(frame, region as u64, wanted, present, &mut options)?;
                self.spare.push(options);
                value
            }
            _ => self.ask(self.wide, region, wanted, present, &mut Options::new())?,
        };
        Ok(value.filter(|value| wanted >> value & 1 == 1))
    }

    /// `None` once each value wanted is present among the options.
    fn ask<W: Word>(
        &mut self,
        frame: &Frame<W>,
        board: W,
        wanted: Values,
        mut present: Values,
        options: &mut Options<W>,
    ) -> Result<Option<u32>, Break> {
        self.limits.poll()?;
        let is_done = self.team.is_some_and(|team| team.is_done.load(Relaxed));
        // Some work comes before a pause, so that frequent pauses cannot starve the search.
        if is_done || self.work.questions >= self.patience || self.limits.wants_pause() && self.work.questions > 1024 {
            return Err(Break::Pause);
        }
        present |= survey(frame, self.known, board, wanted & !present, options);
        self.work.questions += 1;
        self.work.moves += options.sums.len() as u64;
        let open = options.order.len();
        // The values wanted come first: an option that has one ends the question, and most questions end so.
        for is_first in [true, false] {
            options.order.truncate(open);
            for at in 0.. {
                let Some(&place) = options.order.get(at) else { break };
                let Some(greatest) = (wanted & !present).checked_ilog2() else { break };
                let missing = !present & if is_first { wanted } else { !wanted & ((1 << greatest) - 1) };
                if missing == 0 {
                    break;
                }
                let sum = options.sums[place as u32 as usize];
                let mark = [Entry::from(Part::nimber(sum.hardest.into() as u64))];
                if let Some(Team { occupied, .. }) = self.team {
                    // An option that another thread is working on comes last.
                    if at < open && occupied.holds(&mark) {
                        options.order.push(place);
                        continue;
                    }
                    occupied.enter(&mark);
                }
                present |= self.sum_among(sum, &options.regions, missing)?;
                self.team.iter().for_each(|team| team.occupied.leave(&mark));
            }
        }
        let is_solved = wanted & !present != 0 || options.sums.iter().all(|sum| sum.hardest == W::EMPTY);
        let value = Some(present.trailing_ones()).filter(|&value| is_solved && value < Values::BITS);
        self.work.solved += u64::from(value.is_some());
        let fact = value.map_or(Fact::RuledOut(present), |value| Fact::Value(value.into()));
        self.known.learn(board.into(), fact, self.limits)?;
        if self.work.questions.is_multiple_of(1024) {
            self.limits.count_positions(1024);
        }
        Ok(value)
    }

    /// The sum's value as a bit, if it is one of those wanted. All its regions but the hardest are solved outright.
    #[inline]
    fn sum_among<W: Word>(&mut self, sum: Sum<W>, regions: &Regions<W>, wanted: Values) -> Result<Values, Break> {
        let mut others = sum.value;
        if sum.has_others {
            for &(_, region) in regions.iter().filter(|(number, _)| *number == sum.number) {
                others ^= self.value(region.into())?;
            }
        }
        let wanted = places(u64::from(wanted)).map(|value| 1 << (value ^ others)).sum();
        Ok(self.value_among(sum.hardest.into(), wanted)?.map_or(0, |value| 1 << (value ^ others)))
    }
}

impl<W> Options<W> {
    fn new() -> Options<W> {
        Options { regions: Vec::new(), sums: Vec::new(), order: Vec::new() }
    }
}
