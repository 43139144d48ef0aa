//! Automata for linear constraints and for bit operators.

use std::ops::{Add, Mul, Neg, Sub};

use super::{Automaton, Effort, Numeration, Result, Track, Unfinished};
use crate::base::math::integer::Operator;

/// A larger constant is read from a track of its own. Counting up to it would take as many states as it is large.
const SMALL: i128 = 8;
const HEAVIEST: i128 = 1 << 20;
const LARGEST: i128 = 1 << 80;

/// A sum of multiples of tracks, and a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    /// By ascending track, with no factor of 0.
    pub terms: Vec<(Track, i128)>,
    pub constant: i128,
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Linear {
        Linear { terms: Vec::new(), constant }
    }
}

impl Linear {
    pub fn of(track: Track) -> Linear {
        Linear { terms: vec![(track, 1)], constant: 0 }
    }

    pub fn known(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn as_track(&self) -> Option<Track> {
        if let ([(track, 1)], 0) = (&self.terms[..], self.constant) { Some(*track) } else { None }
    }

    pub fn factor(&self, track: Track) -> i128 {
        self.terms.iter().find(|term| term.0 == track).map_or(0, |term| term.1)
    }

    /// Whether it is plainly at least 0, since no track is negative.
    pub fn is_natural(&self) -> bool {
        self.constant >= 0 && self.terms.iter().all(|term| term.1 > 0)
    }

    /// Whether its numbers are so small that a few more operations cannot overflow.
    pub fn is_modest(&self) -> bool {
        self.constant.abs() < LARGEST && self.terms.iter().all(|term| term.1.abs() < HEAVIEST)
    }

    pub fn at(&self, value: impl Fn(Track) -> i128) -> i128 {
        self.terms
            .iter()
            .map(|&(track, factor)| factor.saturating_mul(value(track)))
            .fold(self.constant, i128::saturating_add)
    }
}

impl<T: Into<Linear>> Add<T> for Linear {
    type Output = Linear;

    fn add(mut self, other: T) -> Linear {
        let other: Linear = other.into();
        for (track, factor) in other.terms {
            match self.terms.binary_search_by_key(&track, |term| term.0) {
                Ok(at) => self.terms[at].1 += factor,
                Err(at) => self.terms.insert(at, (track, factor)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        self.constant += other.constant;
        self
    }
}

impl<T: Into<Linear>> Sub<T> for Linear {
    type Output = Linear;

    fn sub(self, other: T) -> Linear {
        self + -other.into()
    }
}

impl Neg for Linear {
    type Output = Linear;

    fn neg(self) -> Linear {
        self * -1
    }
}

/// It saturates, so `is_modest` shows an overflow.
impl Mul<i128> for Linear {
    type Output = Linear;

    fn mul(mut self, by: i128) -> Linear {
        let times = |n: i128| n.saturating_mul(by).clamp(-LARGEST, LARGEST);
        self.terms.retain_mut(|term| {
            term.1 = times(term.1);
            term.1 != 0
        });
        self.constant = times(self.constant);
        self
    }
}

impl Automaton {
    /// Where a form is 0 if `is_equation`, and else where it is at least 0.
    pub fn linear(numeration: Numeration, form: &Linear, is_equation: bool, effort: &mut Effort) -> Result<Automaton> {
        if !form.is_modest() {
            return Err(Unfinished::TooLarge);
        }
        if form.constant.abs() > SMALL {
            let spare = form.terms.last().map_or(0, |term| term.0 + 1);
            let shifted = form.clone() - form.constant + Linear::of(spare) * form.constant.signum();
            let constant = Automaton::constant(numeration, spare, form.constant.unsigned_abs(), effort)?;
            return Automaton::linear(numeration, &shifted, is_equation, effort)?
                .and(&constant, effort)?
                .exists(spare, effort);
        }
        let tracks: Vec<Track> = form.terms.iter().map(|term| term.0).collect();
        let sum = |letter| -> i64 {
            form.terms.iter().enumerate().map(|(at, term)| term.1 as i64 * numeration.digit(letter, at) as i64).sum()
        };
        let sums: Vec<i64> = (0..numeration.letters(tracks.len())?).map(sum).collect();
        let constant = form.constant as i64;
        // The digits so far are worth `s` times the last place read and `t` times the next. `s * root + t` grows by
        // the factor `root` with each digit, so past the first bound no later digit can bring it back. Past the second, it
        // outweighs the constant and the part of the sum that does not grow.
        let (p, q) = numeration.recurrence();
        let root = (p as f64 + ((p * p + 4 * q) as f64).sqrt()) / 2.0;
        let heaviest = sums.iter().map(|sum| sum.abs()).max().unwrap_or(0) as f64;
        let decided = (heaviest * root / (root - 1.0)).max(heaviest + 3.0 * constant.abs() as f64) + 1.0;
        const ABOVE: (i64, i64) = (i64::MAX / 4, 0);
        let step = |&(s, t): &(i64, i64), letter: usize| {
            if (s, t) == ABOVE {
                return Some(ABOVE);
            }
            let (s, t) = (p * s + t + sums[letter], q * s);
            let size = s as f64 * root + t as f64;
            if size.abs() < decided { Some((s, t)) } else { (size > 0.0 && !is_equation).then_some(ABOVE) }
        };
        let accepts = |&(s, t): &(i64, i64)| s + t + constant == 0 || (s + t + constant > 0 && !is_equation);
        let numerals = Automaton::everything(numeration, &tracks, effort)?;
        Automaton::explore(numeration, tracks, (0, 0), effort, |_| 1, accepts, step)?.and(&numerals, effort)
    }

    fn constant(numeration: Numeration, track: Track, number: u128, effort: &mut Effort) -> Result<Automaton> {
        let digits: Vec<usize> = numeration.digits(number, numeration.length(number)).collect();
        let step = |&read: &usize, digit: usize| match (read, digit) {
            (0, 0) => Some(0),
            _ => (digits.get(read) == Some(&digit)).then_some(read + 1),
        };
        Automaton::explore(numeration, vec![track], 0, effort, |_| 1, |&read| read == digits.len(), step)
    }

    /// Track 2 is `&`, `|` or `xor` of tracks 0 and 1.
    pub fn bitwise(numeration: Numeration, operator: Operator, effort: &mut Effort) -> Result<Automaton> {
        if numeration != Numeration::Binary {
            return Err(Unfinished::Inexpressible);
        }
        let step = |_: &(), letter: usize| {
            let [a, b, result] = [0, 1, 2].map(|at| (letter >> at & 1) as i64);
            (operator.apply(a, b) == Some(result)).then_some(())
        };
        Automaton::explore(numeration, vec![0, 1, 2], (), effort, |_| 1, |_| true, step)
    }
}
