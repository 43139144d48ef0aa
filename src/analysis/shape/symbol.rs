//! Values that depend on unknowns, and the operations on them that can be followed, case by case.

use smallvec::{SmallVec, smallvec};

use super::clauses::Target;
use super::linear::{Linear, Region, Unknowns};
use super::{Misfit, misfit};
use crate::base::math::integer::{Comparison, Operator, Unary};
use crate::runtime::Value;
use crate::runtime::list::Storage;
use crate::runtime::types::Type;

const MOST_CASES: usize = 4096;
const MOST_ITEMS: usize = 12;
const MOST_INDEXED: usize = 16;

#[derive(Clone, Debug)]
pub enum Symbol {
    Known(Value),
    /// A form divided by a positive number, rounding down.
    Quotient(Linear, i64),
    /// The whole square root of a form, plus a number.
    Root(Linear, i64),
    /// A sum of positions.
    Parts(Vec<Target>),
    /// A short tuple or list, not all known.
    Items(Vec<Symbol>),
}

pub type Cases<T> = Result<SmallVec<[(Region, T); 1]>, Misfit>;

impl Symbol {
    pub fn of(form: Linear) -> Symbol {
        if form.unknowns() == 0 { Symbol::Known(Value::Int(form.constant)) } else { Symbol::Quotient(form, 1) }
    }

    pub fn unknowns(&self) -> Unknowns {
        match self {
            Symbol::Quotient(form, _) | Symbol::Root(form, _) => form.unknowns(),
            Symbol::Items(items) => items.iter().fold(0, |all, item| all | item.unknowns()),
            _ => 0,
        }
    }

    /// A list or tuple of a type.
    pub fn of_items(items: Vec<Symbol>, ty: &Type) -> Symbol {
        let known = items.iter().map(|item| if let Symbol::Known(value) = item { Some(value.clone()) } else { None });
        match known.collect::<Option<Vec<Value>>>() {
            Some(values) => Symbol::Known(Storage::of(ty).collect(values.into_iter())),
            None => Symbol::Items(items),
        }
    }

    /// The items of a short list or tuple.
    pub fn items(self) -> Result<Vec<Symbol>, Misfit> {
        match self {
            Symbol::Items(items) => Ok(items),
            Symbol::Known(known) if let items @ ..=MOST_ITEMS = known.items().take(MOST_ITEMS + 1).count() => {
                Ok(known.items().take(items).map(Symbol::Known).collect())
            }
            other => Err(nonlinear(&[&other])),
        }
    }

    fn quotient(&self) -> Option<(Linear, i64)> {
        match *self {
            Symbol::Known(Value::Int(n)) => Some((Linear::constant(n), 1)),
            Symbol::Quotient(form, divisor) => Some((form, divisor)),
            _ => None,
        }
    }

    pub fn linear(&self) -> Result<Linear, Misfit> {
        self.quotient().filter(|quotient| quotient.1 == 1).map(|quotient| quotient.0).ok_or(nonlinear(&[self]))
    }
}

pub fn nonlinear(operands: &[&Symbol]) -> Misfit {
    let wanted = operands.iter().fold(0, |all, operand| all | operand.unknowns());
    Misfit { reason: "it does more with the state than add, subtract and compare", wanted }
}

pub fn one<T>(region: Region, result: T) -> Cases<T> {
    Ok(smallvec![(region, result)])
}

/// Carries on from each case.
pub fn then<T, U>(cases: Cases<T>, mut next: impl FnMut(Region, T) -> Cases<U>) -> Cases<U> {
    let mut all = SmallVec::new();
    for (region, result) in cases? {
        all.extend(next(region, result)?);
    }
    if all.len() > MOST_CASES { misfit("its guards have too many cases") } else { Ok(all) }
}

fn split(region: Region, form: Linear) -> Cases<bool> {
    let sides = [(region.clone().and(form), true), (region.and(form.negation()?), false)];
    Ok(sides.into_iter().filter_map(|(region, truth)| Some((region?, truth))).collect())
}

/// The cases in which `a >= b`, and those in which not.
pub fn at_least(region: Region, a: &Symbol, b: &Symbol) -> Cases<bool> {
    let square = |n: i64| n.checked_mul(n).ok_or(nonlinear(&[]));
    match (a, b, a.quotient(), b.quotient()) {
        (Symbol::Known(a), Symbol::Known(b), ..) => one(region, a >= b),
        (.., Some(_), Some(_)) => split(region, excess(a, b)?),
        (&Symbol::Root(form, offset), Symbol::Known(b), ..) => match b.int().saturating_sub(offset) {
            ..=0 => one(region, true),
            root => split(region, form.plus(-square(root)?)?),
        },
        (Symbol::Known(a), Symbol::Root(..), ..) => {
            then(at_least(region, b, &Symbol::Known(Value::Int(a.int().saturating_add(1)))), |region, truth| {
                one(region, !truth)
            })
        }
        _ => Err(nonlinear(&[a, b])),
    }
}

/// The form that is at least 0 exactly where `a >= b`.
pub fn excess(a: &Symbol, b: &Symbol) -> Result<Linear, Misfit> {
    match (a.quotient(), b.quotient()) {
        (Some((a, divisor)), Some((b, 1))) => a.mix(1, &b, -divisor),
        (Some((a, 1)), Some((b, divisor))) => a.mix(divisor, &b, -1)?.plus(divisor - 1),
        _ => Err(nonlinear(&[a, b])),
    }
}

pub fn compare(region: Region, a: &Symbol, comparison: Comparison, b: &Symbol) -> Cases<bool> {
    match (comparison, a, b) {
        (Comparison::GreaterOrEqual, ..) => at_least(region, a, b),
        (Comparison::LessOrEqual, ..) => at_least(region, b, a),
        (Comparison::Equal, Symbol::Known(a), Symbol::Known(b)) => one(region, a == b),
        (Comparison::Equal, ..) => {
            then(
                at_least(region, a, b),
                |region, holds| if holds { at_least(region, b, a) } else { one(region, false) },
            )
        }
        _ => then(compare(region, a, comparison.negated(), b), |region, truth| one(region, !truth)),
    }
}

pub fn arithmetic(region: Region, operator: Operator, a: &Symbol, b: &Symbol) -> Cases<Symbol> {
    let quotient =
        |form: Linear, divisor: i64| if divisor == 1 { Symbol::of(form) } else { Symbol::Quotient(form, divisor) };
    let sign = if operator == Operator::Add { 1 } else { -1 };
    let result = match (operator, a, b, a.quotient(), b.quotient()) {
        (_, Symbol::Known(a), Symbol::Known(b), ..) => {
            Symbol::Known(Value::Int(operator.apply(a.int(), b.int()).ok_or(faulty())?))
        }
        (Operator::Min | Operator::Max, ..) => {
            return then(at_least(region, a, b), |region, first| {
                one(region, if first == (operator == Operator::Max) { a } else { b }.clone())
            });
        }
        (Operator::Add | Operator::Subtract, .., Some((a, divisor)), Some((b, 1))) => {
            quotient(a.mix(1, &b, sign * divisor)?, divisor)
        }
        (Operator::Add, .., Some((a, 1)), Some((b, divisor))) => quotient(a.mix(divisor, &b, 1)?, divisor),
        (Operator::Subtract, .., Some((a, 1)), Some((b, divisor))) => {
            quotient(a.mix(divisor, &b, -1)?.plus(divisor - 1)?, divisor)
        }
        (Operator::Add | Operator::Subtract, &Symbol::Root(form, offset), Symbol::Known(n), ..) => {
            Symbol::Root(form, operator.apply(offset, n.int()).ok_or(faulty())?)
        }
        (Operator::Multiply, Symbol::Known(n), _, _, Some((form, 1)))
        | (Operator::Multiply, _, Symbol::Known(n), Some((form, 1)), _) => Symbol::of(form.mix(n.int(), &form, 0)?),
        (Operator::Divide, _, &Symbol::Known(Value::Int(n @ 1..1024)), Some((form, divisor @ ..1024)), _) => {
            quotient(form, divisor * n)
        }
        (Operator::Remainder, _, Symbol::Known(Value::Int(1)), ..) => Symbol::Known(Value::Int(0)),
        (Operator::ShiftRight, _, &Symbol::Known(Value::Int(n @ 0..10)), Some((form, divisor @ ..1024)), _) => {
            quotient(form, divisor << n)
        }
        _ => return Err(nonlinear(&[a, b])),
    };
    one(region, result)
}

/// An index that is not known makes a case of each item of a short list.
pub fn item(region: Region, list: &Symbol, index: &Symbol) -> Cases<Symbol> {
    match (list, index) {
        (Symbol::Known(list), Symbol::Known(index)) => {
            let at = usize::try_from(index.int()).ok().filter(|&at| at < list.len()).ok_or(faulty())?;
            one(region, Symbol::Known(list.at(at)))
        }
        (Symbol::Known(list), Symbol::Quotient(form, 1))
            if list.len() <= MOST_INDEXED
                && region.implies(form)?
                && region.implies(&Linear::constant(list.len() as i64 - 1).minus(form)?)? =>
        {
            let mut cases = SmallVec::new();
            for at in 0..list.len() {
                let from = form.plus(-(at as i64))?;
                let up_to = Linear::default().minus(&from)?;
                let exactly = region.clone().and(from).and_then(|region| region.and(up_to));
                cases.extend(exactly.map(|region| (region, Symbol::Known(list.at(at)))));
            }
            Ok(cases)
        }
        _ => Err(nonlinear(&[list, index])),
    }
}

/// The cases of an index that must be below a count.
pub fn index_below(region: Region, index: &Symbol, count: usize) -> Cases<usize> {
    then(item(region, &Symbol::Known(Value::ints((0..count as i64).collect())), index), |region, at| {
        one(region, at.linear()?.constant as usize)
    })
}

pub fn faulty() -> Misfit {
    Misfit { reason: "a part of it fails when tried by itself", wanted: 0 }
}

pub fn added(region: Region, left: &Symbol, right: &Symbol) -> Cases<Symbol> {
    match (left, right) {
        (Symbol::Parts(left), Symbol::Parts(right)) => one(region, Symbol::Parts([&left[..], right].concat())),
        _ => misfit("it leads to another ruleset"),
    }
}

pub fn unary(region: Region, operator: Unary, a: Symbol) -> Cases<Symbol> {
    let zero = Symbol::Known(Value::Int(0));
    match (operator, &a) {
        (_, Symbol::Known(n)) => one(region, Symbol::Known(Value::Int(operator.apply(n.int()).ok_or(faulty())?))),
        (Unary::Negate, _) => arithmetic(region, Operator::Subtract, &zero, &a),
        (Unary::Abs, _) => then(at_least(region, &a, &zero), |region, positive| {
            if positive { one(region, a.clone()) } else { arithmetic(region, Operator::Subtract, &zero, &a) }
        }),
        (Unary::Isqrt, &Symbol::Quotient(form, 1)) if region.implies(&form)? => one(region, Symbol::Root(form, 0)),
        _ => Err(nonlinear(&[&a])),
    }
}
