//! Linear forms over a few unknown integers, and systems of inequalities on them.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Misfit, misfit};
use crate::base::math::number_theory::gcd;

/// The fields come first, then the binders.
pub const UNKNOWNS: usize = 16;
/// A region that uses only the unknowns below this can be `renamed`.
pub const NEW_NAMES: usize = 4;

/// A bit for each.
pub type Unknowns = u16;

/// Terms stay below this, so that no product of two overflows.
const LARGEST: i128 = 1 << 62;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linear {
    pub factors: [i64; UNKNOWNS],
    pub constant: i64,
}

impl Linear {
    pub fn constant(constant: i64) -> Linear {
        Linear { constant, ..Linear::default() }
    }

    pub fn unknown(index: usize) -> Linear {
        Linear { factors: std::array::from_fn(|at| (at == index).into()), constant: 0 }
    }

    /// The unknowns that it depends on, as bits.
    pub fn unknowns(&self) -> Unknowns {
        self.factors.iter().rev().fold(0, |bits, &factor| bits << 1 | Unknowns::from(factor != 0))
    }

    /// `a * self + b * other`.
    pub fn mix(&self, a: i64, other: &Linear, b: i64) -> Result<Linear, Misfit> {
        let sizes = self.factors.iter().chain(&other.factors).chain([&a, &b, &self.constant, &other.constant]);
        if sizes.fold(0, |all, n| all | (n ^ n >> 63)) < 1 << 30 {
            let factors = std::array::from_fn(|at| a * self.factors[at] + b * other.factors[at]);
            return Ok(Linear { factors, constant: a * self.constant + b * other.constant });
        }
        let mut fits = true;
        let mut term = |x: i64, y: i64| {
            let sum = (i128::from(a) * i128::from(x)).saturating_add(i128::from(b) * i128::from(y));
            fits &= sum.unsigned_abs() < LARGEST as u128;
            sum as i64
        };
        let factors = std::array::from_fn(|at| term(self.factors[at], other.factors[at]));
        let mixed = Linear { factors, constant: term(self.constant, other.constant) };
        if fits { Ok(mixed) } else { misfit("its numbers are near the end of the ints") }
    }

    pub fn minus(&self, other: &Linear) -> Result<Linear, Misfit> {
        self.mix(1, other, -1)
    }

    pub fn plus(&self, constant: i64) -> Result<Linear, Misfit> {
        self.mix(1, &Linear::constant(1), constant)
    }

    /// The form that is at least 0 exactly where this one is not.
    pub fn negation(&self) -> Result<Linear, Misfit> {
        Linear::constant(-1).minus(self)
    }

    /// With a form in the place of an unknown. The form may itself hold that unknown.
    pub fn substituted(&self, unknown: usize, value: &Linear) -> Result<Linear, Misfit> {
        self.mix(1, &value.minus(&Linear::unknown(unknown))?, self.factors[unknown])
    }

    pub fn at(&self, point: &[i64; UNKNOWNS]) -> i128 {
        self.factors.iter().zip(point).map(|(&a, &x)| i128::from(a) * i128::from(x)).sum::<i128>()
            + i128::from(self.constant)
    }
}

/// The integer points at which every form is at least 0.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// Shared, since cases are passed about far more often than they are narrowed.
    pub forms: Rc<Vec<Linear>>,
}

impl Region {
    /// `None` if that plainly leaves no point.
    pub fn and(mut self, mut form: Linear) -> Option<Region> {
        let divisor = form.factors.iter().filter(|&&factor| factor != 0);
        let divisor = divisor.fold(0, |all, factor| gcd(all, factor.unsigned_abs())) as i64;
        if divisor == 0 {
            return (form.constant >= 0).then_some(self);
        }
        if divisor > 1 {
            form = Linear {
                factors: form.factors.map(|factor| factor / divisor),
                constant: form.constant.div_euclid(divisor),
            };
        }
        let opposite = form.factors.map(i64::wrapping_neg);
        if self.forms.iter().any(|other| other.factors == opposite && other.constant.saturating_add(form.constant) < 0)
        {
            return None;
        }
        match self.forms.iter().position(|other| other.factors == form.factors) {
            Some(at) if self.forms[at].constant <= form.constant => {}
            Some(at) => Rc::make_mut(&mut self.forms)[at] = form,
            None => Rc::make_mut(&mut self.forms).push(form),
        }
        Some(self)
    }

    /// `None` if there is plainly no point.
    pub fn of(forms: impl Iterator<Item = Result<Linear, Misfit>>) -> Result<Option<Region>, Misfit> {
        let mut region = Some(Region::default());
        for form in forms {
            let form = form?;
            region = region.and_then(|region| region.and(form));
        }
        Ok(region)
    }

    pub fn substituted(&self, unknown: usize, value: &Linear) -> Result<Option<Region>, Misfit> {
        let change = value.minus(&Linear::unknown(unknown))?;
        Region::of(self.forms.iter().map(|form| form.mix(1, &change, form.factors[unknown])))
    }

    /// Fourier-Motzkin elimination. The shadow may be too large unless the unknown's factors are all 1 or -1.
    pub fn shadow(&self, unknown: usize) -> Result<Option<Region>, Misfit> {
        let signed = |sign: i64| self.forms.iter().filter(move |form| form.factors[unknown].signum() == sign);
        if signed(1).count() * signed(-1).count() > 256 {
            return misfit("its guards have too many conditions");
        }
        let pairs = signed(1)
            .flat_map(|low| signed(-1).map(move |high| low.mix(-high.factors[unknown], high, low.factors[unknown])));
        Region::of(signed(0).copied().map(Ok).chain(pairs))
    }

    /// Bounds that hold for an unknown, perhaps loosely; `None` if the region is surely empty.
    pub fn bounds(&self, unknown: usize) -> Result<Option<(i64, i64)>, Misfit> {
        let others = self.forms.iter().fold(0, |all, form| all | form.unknowns()) & !(1 << unknown);
        if others != 0 {
            return self.shadow(others.trailing_zeros() as usize)?.map_or(Ok(None), |shadow| shadow.bounds(unknown));
        }
        let end =
            |sign: i64| self.forms.iter().find(|form| form.factors[unknown] == sign).map(|form| -sign * form.constant);
        Ok(Some((end(1).unwrap_or(i64::MIN), end(-1).unwrap_or(i64::MAX))))
    }

    /// Whether it surely has no point. Unknowns go cheapest first, which matters when they are many.
    pub fn is_empty(&self) -> Result<bool, Misfit> {
        let used = self.forms.iter().fold(0, |all, form| all | form.unknowns());
        let count =
            |unknown: usize, sign: i64| self.forms.iter().filter(|f| f.factors[unknown].signum() == sign).count();
        let cheapest = (0..UNKNOWNS).filter(|at| used >> at & 1 == 1).min_by_key(|&at| count(at, 1) * count(at, -1));
        let Some(unknown) = cheapest else { return Ok(false) };
        self.shadow(unknown)?.map_or(Ok(true), |shadow| shadow.is_empty())
    }

    /// Whether at each point surely one of the forms is at least 0.
    pub fn implies_any(&self, forms: &[Linear]) -> Result<bool, Misfit> {
        let mut rest = self.clone();
        for form in forms {
            let Some(narrower) = rest.and(form.negation()?) else { return Ok(true) };
            rest = narrower;
        }
        rest.is_empty()
    }

    /// Whether the form is surely at least 0 throughout.
    pub fn implies(&self, form: &Linear) -> Result<bool, Misfit> {
        self.clone().and(form.negation()?).map_or(Ok(true), |rest| Ok(rest.bounds(0)?.is_none()))
    }

    /// The same points, told by the values of some forms alone; those become the unknowns from `NEW_NAMES` up.
    pub fn renamed(&self, names: &[Linear]) -> Result<Option<Region>, Misfit> {
        let mut equations: SmallVec<[Linear; 4]> = names
            .iter()
            .zip(NEW_NAMES..)
            .map(|(form, name)| form.minus(&Linear::unknown(name)))
            .collect::<Result<_, _>>()?;
        let mut region = Some(self.clone());
        let solvable = |equation: &Linear| (0..NEW_NAMES).rfind(|&old| equation.factors[old].abs() == 1);
        while let Some((at, old)) =
            equations.iter().enumerate().find_map(|(at, equation)| Some((at, solvable(equation)?)))
        {
            let equation = equations.remove(at);
            let change = Linear::default().mix(0, &equation, -equation.factors[old])?;
            region = region
                .map_or(Ok(None), |r| Region::of(r.forms.iter().map(|form| form.mix(1, &change, form.factors[old]))))?;
            equations =
                equations.iter().map(|other| other.mix(1, &change, other.factors[old])).collect::<Result<_, _>>()?;
        }
        for equation in equations {
            let opposite = Linear::default().minus(&equation)?;
            region = region.and_then(|region| region.and(equation)?.and(opposite));
        }
        for old in (0..NEW_NAMES).rev() {
            let Some(present) = region else { break };
            if present.forms.iter().any(|form| form.factors[old].abs() > 1) {
                return Err(Misfit {
                    reason: "it steps by more than one in a way that is not followed",
                    wanted: Unknowns::MAX,
                });
            }
            region = present.shadow(old)?;
        }
        Ok(region)
    }
}
