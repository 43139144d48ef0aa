//! One heap: finds the take-and-break code, if the rules have one.
//!
//! Each case is retold by the stones taken and the sizes left. For each amount taken, the cases together must allow
//! every way to leave so many heaps, or none; for two heaps, every unequal way will do too.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::linear::{Linear, NEW_NAMES, Region, UNKNOWNS};
use super::{Misfit, Oracle, STOPPED, misfit, moves};
use crate::base::limits::saturated;
use crate::front::tree::Game;
use crate::runtime::Value;
use crate::solver::RulesetId;
use crate::solver::kernels::Code;

const TAKEN: usize = NEW_NAMES;
/// The largest threshold on the sizes of two parts that is looked into.
const LARGEST_THRESHOLD: i64 = 64;
/// At single amounts, beyond a few for each heap up to the horizon.
const MOST_LOOKS: usize = 1 << 15;

const UNEVEN: &str = "what may be left depends on the size of the heap";

/// What is known of the moves that take one amount.
#[derive(Default)]
struct Digit {
    bits: u8,
    /// Sizes of one heap, where a case allows only some.
    singles: Vec<(i64, i64)>,
    /// The same for two and three heaps, none empty.
    splits: [Vec<Region>; 2],
}

/// The code is exact for heaps up to the horizon, and for all heaps unless it is marked as cut short.
pub fn heap_code(
    oracle: &mut dyn Oracle,
    game: &Game,
    ruleset: RulesetId,
    parameters: &[Value],
    horizon: usize,
) -> Result<Code, Misfit> {
    let limits = oracle.limits();
    let poll = || limits.poll().or(misfit(STOPPED));
    let (mut bits, mut partial, mut too_far) = (Vec::new(), BTreeMap::<usize, Digit>::new(), false);
    // Each amount of each case may need a look of its own, which is quadratic where the cases are many.
    let mut looks = 0..MOST_LOOKS + 4 * horizon;
    let mut sink = |region: Region, parts: &[Vec<Linear>]| {
        let sizes: Vec<Linear> =
            parts.iter().map(|fields| fields[0]).filter(|size| *size != Linear::default()).collect();
        if sizes.len() > 3 {
            return misfit("a move leaves more than three heaps");
        }
        let taken = sizes.iter().try_fold(Linear::unknown(0), |rest, size| rest.minus(size))?;
        // The usual case of a long list of amounts needs no elimination: `n - k`, wherever that is not negative.
        if let ([size], [form], 0, amount @ 1..) =
            (&sizes[..], &region.forms[..], taken.unknowns(), saturated(taken.constant))
            && size == form
            && amount <= horizon
        {
            bits.resize(bits.len().max(amount + 1), 0);
            bits[amount] |= Code::NONE | Code::ONE;
            return Ok(());
        }
        let Some(region) = region.renamed(&[&[taken][..], &sizes].concat())? else { return Ok(()) };
        let Some((least, most)) = region.bounds(TAKEN)? else { return Ok(()) };
        let names: Vec<usize> = (TAKEN + 1..).take(sizes.len()).collect();
        if least < 0 || !names.iter().try_fold(true, |all, &name| Ok(all && region.implies(&Linear::unknown(name))?))? {
            return misfit("a move may add stones, or take more than there are");
        }
        too_far |= most > horizon as i64;
        let always_holds = |form: &Linear| form.constant >= 0 && form.factors.iter().all(|&factor| factor >= 0);
        let is_apart = |form: &Linear| form.factors[TAKEN] == 0 || form.unknowns() == 1 << TAKEN;
        let is_uniform = region.forms.iter().all(|form| is_apart(form) || always_holds(form));
        let mut same = None;
        for amount in saturated(least)..=most.min(horizon as i64) as usize {
            poll()?;
            bits.resize(bits.len().max(amount + 1), 0);
            if let Some(same) = same {
                bits[amount] |= same;
            } else if looks.next().is_none() {
                return misfit(UNEVEN);
            } else if let Some(region) = region.substituted(TAKEN, &Linear::constant(amount as i64))? {
                let mut digit = Digit::default();
                digit.add(region, &names)?;
                bits[amount] |= digit.bits;
                if digit.singles.is_empty() && digit.splits.iter().all(Vec::is_empty) {
                    same = is_uniform.then_some(digit.bits);
                } else {
                    partial.entry(amount).or_default().absorb(digit);
                }
            }
        }
        Ok(())
    };
    let is_cut_short = moves::cases(oracle, game, ruleset, parameters, horizon as i64, &mut sink)?;
    for (amount, digit) in partial {
        poll()?;
        bits[amount] = digit.settle(bits[amount])?;
    }
    if bits.first().is_some_and(|bits| bits & (Code::NONE | Code::ONE) != 0) {
        return misfit("a move may take nothing and break nothing");
    }
    Ok(Code::new(bits, (is_cut_short || too_far).then_some(horizon)))
}

impl Digit {
    fn absorb(&mut self, other: Digit) {
        self.singles.extend(other.singles);
        self.splits.iter_mut().zip(other.splits).for_each(|(own, more)| own.extend(more));
    }

    /// Adds a region of sizes. Where a size is 0, the move leaves fewer heaps.
    fn add(&mut self, region: Region, names: &[usize]) -> Result<(), Misfit> {
        for (at, &name) in names.iter().enumerate() {
            if let Some(slice) = region.substituted(name, &Linear::default())? {
                self.add(slice, &[&names[..at], &names[at + 1..]].concat())?;
            }
        }
        let positive =
            names.iter().try_fold(region, |region, &name| region.and(Linear { constant: -1, ..Linear::unknown(name) }));
        let Some(positive) = positive else { return Ok(()) };
        // Renumbered from 0, and without the forms that every positive size meets.
        let renumbered = |form: &Linear| Linear {
            factors: std::array::from_fn(|at| names.get(at).map_or(0, |&name| form.factors[name])),
            ..*form
        };
        let binds = |form: &Linear| form.factors.iter().any(|&factor| factor < 0) || form.at(&[1; UNKNOWNS]) < 0;
        let region = Region { forms: Rc::new(positive.forms.iter().map(renumbered).filter(binds).collect()) };
        match names.len() {
            count if region.forms.is_empty() => self.bits |= [Code::NONE, Code::ONE, Code::TWO, Code::THREE][count],
            1 => self.singles.extend(region.bounds(0)?.map(|(least, most)| (least.max(1), most))),
            count => self.splits[count - 2].push(without_implied_forms(region, count)?),
        }
        Ok(())
    }

    /// The whole digit, given the bits that single cases have earned.
    fn settle(mut self, mut bits: u8) -> Result<u8, Misfit> {
        self.singles.sort_unstable();
        let reach = self
            .singles
            .iter()
            .fold(0, |reach: i64, &(least, most)| if least - 1 <= reach { reach.max(most) } else { reach });
        if reach == i64::MAX {
            bits |= Code::ONE;
        } else if bits & Code::ONE == 0 && !self.singles.is_empty() {
            return misfit(UNEVEN);
        }
        if bits & Code::TWO == 0 {
            bits |= pairs(&self.splits[0])?;
        }
        if bits & Code::THREE == 0 {
            bits |= triples(&self.splits[1])?;
        }
        Ok(bits)
    }
}

/// A bound such as "at most a third of the heap" often only repeats that the sizes are in order.
fn without_implied_forms(mut region: Region, sizes: usize) -> Result<Region, Misfit> {
    let positive = (0..sizes).map(|size| Linear { constant: -1, ..Linear::unknown(size) });
    for at in (0..region.forms.len()).rev() {
        let mut others = region.forms.to_vec();
        let form = others.remove(at);
        if (Region { forms: Rc::new(others.iter().copied().chain(positive.clone()).collect()) }).implies(&form)? {
            region.forms = Rc::new(others);
        }
    }
    Ok(region)
}

fn allows(regions: &[Region], sizes: [i64; 3]) -> bool {
    let point = std::array::from_fn(|at| sizes.get(at).copied().unwrap_or(0));
    regions.iter().any(|region| region.forms.iter().all(|form| form.at(&point) >= 0))
}

/// With factors of 1, 0 and -1 and thresholds up to c, all the lines cross within 2c, and each cell that they
/// make has a point within 3c + 3. So a box of that side shows the whole quadrant.
fn pairs(regions: &[Region]) -> Result<u8, Misfit> {
    let forms = || regions.iter().flat_map(|region| region.forms.iter());
    let threshold = forms().map(|form| form.constant.abs() + 1).max().unwrap_or(0);
    if threshold > LARGEST_THRESHOLD || forms().any(|form| form.factors.iter().any(|factor| factor.abs() > 1)) {
        return misfit(UNEVEN);
    }
    // Whether some pair is allowed, and whether some is not: of unequal sizes, then of equal ones.
    let mut seen = [[false; 2]; 2];
    for a in 1..=3 * threshold + 4 {
        for b in 1..=a {
            seen[usize::from(a == b)][usize::from(allows(regions, [a, b, 0]) || allows(regions, [b, a, 0]))] = true;
        }
    }
    match seen {
        [[true, false], [true, false]] => Ok(0),
        [[false, true], [false, true]] => Ok(Code::TWO),
        [[false, true], [true, false]] => Ok(Code::UNEQUAL),
        _ => misfit(UNEVEN),
    }
}

/// Three sizes may only be put in an order; then the sizes 1 to 3 show every case.
fn triples(regions: &[Region]) -> Result<u8, Misfit> {
    let is_order = |form: &Linear| {
        let count = |factor: i64| form.factors.iter().filter(|&&found| found == factor).count();
        form.constant == 0 && (count(1), count(-1), count(0)) == (1, 1, UNKNOWNS - 2)
    };
    let some_order = |[a, b, c]: [i64; 3]| {
        [[a, b, c], [a, c, b], [b, a, c], [b, c, a], [c, a, b], [c, b, a]].iter().any(|&s| allows(regions, s))
    };
    let covers = [[1, 1, 1], [1, 1, 2], [1, 2, 2], [1, 2, 3]].into_iter().all(some_order);
    match regions.iter().flat_map(|region| region.forms.iter()).all(is_order) {
        _ if regions.is_empty() => Ok(0),
        true if covers => Ok(Code::THREE),
        _ => misfit(UNEVEN),
    }
}
