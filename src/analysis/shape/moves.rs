//! Runs a game's move clauses on unknowns. A range stays an unknown if the rest is linear in it, and is else tried
//! number by number, as far as a horizon.

use std::ops::Bound;
use std::rc::Rc;

use smallvec::SmallVec;

use super::clauses::Target;
use super::evaluate::Evaluator;
use super::linear::{Linear, NEW_NAMES, Region, UNKNOWNS};
use super::symbol::{Cases, Symbol, arithmetic, at_least, excess, nonlinear, one, then};
use super::{Misfit, Oracle, STOPPED, misfit};
use crate::base::limits::saturated;
use crate::base::math::integer::Operator;
use crate::front::tree::{Edit, Expr, Game, Kind, LocalId, MoveClause, Step};
use crate::runtime::Value;
use crate::runtime::builtins::{Fold, Id};
use crate::runtime::types::Type;
use crate::solver::RulesetId;

/// Takes one case: where it applies, and its parts. It may fail, to have the binders tried number by number.
/// A case may be given twice, so what is done with it must bear that.
pub type Sink<'a> = &'a mut dyn FnMut(Region, &[Vec<Linear>]) -> Result<(), Misfit>;

/// The same, with whole targets and the number of unknowns in use.
pub type TargetSink<'a> = &'a mut dyn FnMut(Region, Vec<Target>, usize) -> Result<(), Misfit>;

/// A thorough walk tries a constant range of up to so many numbers one by one.
const SHORT_RANGE: i64 = 8;

/// What to do in a case, given how many unknowns are in use.
type Body<'f, 'a> = &'f mut dyn FnMut(&mut Walker<'a>, Region, usize) -> Result<(), Misfit>;
type ItemBody<'f, 'a> = &'f mut dyn FnMut(&mut Walker<'a>, Region, Symbol, usize) -> Result<(), Misfit>;

pub struct Walker<'a> {
    pub evaluator: Evaluator<'a>,
    sink: TargetSink<'a>,
    /// How many unknowns stand for the state.
    fields: usize,
    horizon: i64,
    pub is_cut_short: bool,
    /// Of each list, one form must be at least 0. A guard often implies that, so the cases are made last.
    put_off: Vec<Vec<Linear>>,
}

/// Returns whether there are moves that only a field above the horizon has.
pub fn cases(
    oracle: &mut dyn Oracle,
    game: &Game,
    ruleset: RulesetId,
    parameters: &[Value],
    horizon: i64,
    sink: Sink,
) -> Result<bool, Misfit> {
    let fields = game.layout.fields.len();
    let known = parameters.iter().cloned().map(Symbol::Known);
    let locals =
        (0..).map(LocalId).zip(known.chain((0..fields).map(|field| Symbol::of(Linear::unknown(field))))).collect();
    let fuel = oracle.steps_allowed();
    let evaluator =
        Evaluator { oracle, game, ruleset, locals, depth: 0, fuel, is_thorough: false, safe_size: i64::MAX };
    let mut sink = |region, parts: Vec<Target>, _| {
        sink(region, &parts.into_iter().map(|part| part.fields).collect::<SmallVec<[_; 3]>>())
    };
    let mut walker = Walker::new(evaluator, fields, horizon, &mut sink);
    for clause in &game.moves {
        walker.clause(Region { forms: Rc::new((0..fields).map(Linear::unknown).collect()) }, clause)?;
    }
    Ok(walker.is_cut_short)
}

fn only(cases: Cases<bool>, wanted: bool) -> Cases<()> {
    Ok(cases?.into_iter().filter(|case| case.1 == wanted).map(|case| (case.0, ())).collect())
}

impl<'a> Walker<'a> {
    pub fn new(evaluator: Evaluator<'a>, fields: usize, horizon: i64, sink: TargetSink<'a>) -> Walker<'a> {
        Walker { evaluator, sink, fields, horizon, is_cut_short: false, put_off: Vec::new() }
    }

    pub fn clause(&mut self, domain: Region, clause: &MoveClause) -> Result<(), Misfit> {
        let steps: Vec<Step> =
            clause.binders.iter().cloned().map(Step::For).chain(clause.guard.clone().map(Step::If)).collect();
        self.steps(domain, &steps, self.fields, &mut |this, region, unknowns| this.target(region, clause, unknowns))
    }

    fn steps(&mut self, region: Region, steps: &[Step], unknowns: usize, body: Body<'_, 'a>) -> Result<(), Misfit> {
        match steps.split_first() {
            None => body(self, region, unknowns),
            Some((Step::If(condition), rest)) => {
                let allowed = only(self.evaluator.truth(region, condition), true)?;
                allowed.into_iter().try_for_each(|(region, ())| self.steps(region, rest, unknowns, body))
            }
            Some((Step::For(binder), rest)) => {
                self.each(region, &binder.source, unknowns, &mut |this, region, item, unknowns| {
                    if this.evaluator.oracle.limits().poll().is_err() {
                        return misfit(STOPPED);
                    }
                    if this.evaluator.is_thorough {
                        this.evaluator.spend()?;
                    }
                    let outer = this.evaluator.locals.len();
                    let result = this
                        .evaluator
                        .bind(&binder.pattern, item)
                        .and_then(|()| this.steps(region, rest, unknowns, body));
                    this.evaluator.locals.truncate(outer);
                    result
                })
            }
        }
    }

    /// Order and repeats do not matter here, so a list is as good as its set.
    fn each(&mut self, region: Region, source: &Expr, unknowns: usize, body: ItemBody<'_, 'a>) -> Result<(), Misfit> {
        let mut give = |this: &mut Self, region: Region, item: &Expr, unknowns: usize| {
            let cases = this.evaluator.evaluate(region, item)?;
            cases.into_iter().try_for_each(|(region, item)| body(this, region, item, unknowns))
        };
        match &source.kind {
            _ if self.evaluator.is_thorough && source.range_ends().is_some() && self.is_short(&region, source) => {
                self.known_items(region, source, unknowns, body)
            }
            _ if let Some(ends) = source.range_ends() => self.range(region, ends, 1, unknowns, body),
            Kind::Items(items) | Kind::Members(items) => {
                items.iter().try_for_each(|item| give(self, region.clone(), item, unknowns))
            }
            Kind::Fold(..) if self.evaluator.evaluate(region.clone(), source).is_ok() => {
                self.known_items(region, source, unknowns, body)
            }
            Kind::Fold(Fold::List | Fold::Set, steps, item) => {
                self.steps(region, steps, unknowns, &mut |this, region, unknowns| give(this, region, item, unknowns))
            }
            Kind::Join(Edit::Append, left, right) => {
                [left, right].into_iter().try_for_each(|some| self.each(region.clone(), some, unknowns, body))
            }
            Kind::Builtin(builtin, arguments) => match (builtin.id, &arguments[..]) {
                (Some(Id::ToList | Id::List | Id::Set | Id::Sorted | Id::Reversed), [inner]) => {
                    self.each(region, inner, unknowns, body)
                }
                (Some(Id::Tuples), [pool, size])
                    if self.evaluator.is_thorough
                        && let Some(ends) = pool.range_ends() =>
                {
                    self.evaluator.evaluate(region, size)?.into_iter().try_for_each(|(region, size)| match size {
                        Symbol::Known(Value::Int(size @ 1..)) if size <= UNKNOWNS as i64 => {
                            self.tuples(region, ends, size as usize, &[], unknowns, body)
                        }
                        other => Err(nonlinear(&[&other])),
                    })
                }
                (Some(Id::Primes), [bound]) => self.primes(region, bound, unknowns, body),
                (Some(Id::Step), [range, stride]) if let Some(ends) = range.range_ends() => {
                    self.evaluator.evaluate(region, stride)?.into_iter().try_for_each(|(region, stride)| match stride {
                        Symbol::Known(Value::Int(stride @ 1..)) if let Ok(stride) = usize::try_from(stride) => {
                            self.range(region, ends, stride, unknowns, body)
                        }
                        other => Err(nonlinear(&[&other])),
                    })
                }
                _ => self.known_items(region, source, unknowns, body),
            },
            _ => self.known_items(region, source, unknowns, body),
        }
    }

    fn is_short(&mut self, region: &Region, range: &Expr) -> bool {
        let cases = self.evaluator.evaluate(region.clone(), range).unwrap_or_default();
        matches!(&cases[..], [(_, Symbol::Known(range))] if range.ends().1.saturating_sub(range.ends().0) <= SHORT_RANGE)
    }

    /// Each item of a tuple is a binder of its own.
    fn tuples(
        &mut self,
        region: Region,
        ends: (&Expr, Bound<&Expr>),
        size: usize,
        chosen: &[Symbol],
        unknowns: usize,
        body: ItemBody<'_, 'a>,
    ) -> Result<(), Misfit> {
        if chosen.len() == size {
            return body(self, region, Symbol::of_items(chosen.into(), &Type::list(Type::Int)), unknowns);
        }
        self.range(region, ends, 1, unknowns, &mut |this, region, item, unknowns| {
            this.tuples(region, ends, size, &[chosen, &[item]].concat(), unknowns, body)
        })
    }

    /// Gives the body a new unknown that stands for every number of a range.
    fn whole_range(
        &mut self,
        region: Region,
        (low, high): (&Expr, Bound<&Expr>),
        stride: usize,
        unknowns: usize,
        body: ItemBody<'_, 'a>,
    ) -> Result<(), Misfit> {
        let (Bound::Included(end) | Bound::Excluded(end)) = high else { return misfit("a range has no end") };
        let unknown = Linear::unknown(unknowns);
        let wants_numbers = |misfit: Misfit| Misfit { wanted: misfit.wanted | 1 << unknowns, ..misfit };
        // Both ends are evaluated before either narrows the region, since an empty range can fault too.
        let starts = match stride {
            1 => self.evaluator.extreme(region, low),
            _ => then(self.evaluator.evaluate(region, low), |region, low| one(region, (Operator::Max, vec![low]))),
        };
        for (region, (low_kind, lows)) in starts? {
            let number = match stride {
                1 => unknown,
                _ => lows[0].linear()?.mix(1, &unknown, stride as i64)?,
            };
            let next = Symbol::of(number.plus(matches!(high, Bound::Excluded(_)).into())?);
            let number = Symbol::of(number);
            for (region, (high_kind, highs)) in self.evaluator.extreme(region, end)? {
                let above: Result<Vec<_>, _> = lows.iter().map(|low| excess(&number, low)).collect();
                let below: Result<Vec<_>, _> = highs.iter().map(|high| excess(high, &next)).collect();
                let sides = [(above, low_kind == Operator::Max), (below, high_kind == Operator::Min)];
                let mut inside = Some(region);
                let mut choices = Vec::new();
                for (forms, needs_all) in sides {
                    let forms = forms.map_err(wants_numbers)?;
                    if needs_all || forms.len() == 1 {
                        inside = inside.and_then(|region| forms.into_iter().try_fold(region, Region::and));
                    } else {
                        choices.push(forms);
                    }
                }
                let outer = self.put_off.len();
                self.put_off.extend(choices);
                let result = inside.map_or(Ok(()), |region| body(self, region, number.clone(), unknowns + 1));
                self.put_off.truncate(outer);
                result?;
            }
        }
        Ok(())
    }

    /// The parts of a region that meet the bounds which were put off.
    fn settled(&self, region: Region) -> Cases<()> {
        self.put_off.iter().fold(one(region, ()), |cases, forms| {
            then(cases, |region, ()| {
                if region.implies_any(forms)? {
                    return one(region, ());
                }
                let mut cases = SmallVec::new();
                let mut rest = Some(region);
                for form in forms {
                    let Some(region) = rest else { break };
                    cases.extend(region.clone().and(*form).map(|region| (region, ())));
                    rest = region.and(form.negation()?);
                }
                Ok(cases)
            })
        })
    }

    fn known_items(
        &mut self,
        region: Region,
        source: &Expr,
        unknowns: usize,
        body: ItemBody<'_, 'a>,
    ) -> Result<(), Misfit> {
        for (region, source) in self.evaluator.evaluate(region, source)? {
            let items: Box<dyn Iterator<Item = Symbol>> = match &source {
                Symbol::Known(source) => Box::new(source.items().map(Symbol::Known)),
                Symbol::Items(items) if self.evaluator.is_thorough => Box::new(items.iter().cloned()),
                _ => return misfit("its choices depend on the state"),
            };
            { items }.try_for_each(|item| body(self, region.clone(), item, unknowns))?;
        }
        Ok(())
    }

    fn range(
        &mut self,
        region: Region,
        (low, high): (&Expr, Bound<&Expr>),
        stride: usize,
        unknowns: usize,
        body: ItemBody<'_, 'a>,
    ) -> Result<(), Misfit> {
        if self.evaluator.is_thorough {
            if unknowns < UNKNOWNS {
                match self.whole_range(region.clone(), (low, high), stride, unknowns, body) {
                    Err(misfit) if misfit.wanted >> unknowns & 1 == 1 => {}
                    result => return result,
                }
            }
        } else if unknowns < NEW_NAMES && stride == 1 {
            let unknown = Symbol::of(Linear::unknown(unknowns));
            let inside = then(self.bounded(region.clone(), &unknown, low, true), |r, ()| self.below(r, &unknown, high));
            match inside.and_then(|cases| {
                cases.into_iter().try_for_each(|(r, ())| body(self, r, unknown.clone(), unknowns + 1))
            }) {
                Err(misfit) if misfit.wanted >> unknowns & 1 == 1 => {}
                result => return result,
            }
        }
        for (region, low) in self.evaluator.evaluate(region, low)? {
            let Symbol::Known(Value::Int(low)) = low else { return Err(nonlinear(&[&low])) };
            for number in (low..i64::MAX).step_by(stride).map(|n| Symbol::Known(Value::Int(n))) {
                let mut goes_on = false;
                for (region, ()) in self.below(region.clone(), &number, high)? {
                    if self.is_in_sight(&region)? {
                        goes_on = true;
                        body(self, region, number.clone(), unknowns)?;
                    }
                }
                if !goes_on {
                    break;
                }
            }
        }
        Ok(())
    }

    fn primes(&mut self, region: Region, bound: &Expr, unknowns: usize, body: ItemBody<'_, 'a>) -> Result<(), Misfit> {
        'cases: for (region, bound) in self.evaluator.evaluate(region, bound)? {
            // By Bertrand's postulate this list reaches past the horizon.
            let most = if let Symbol::Known(n) = &bound { n.int().max(0) } else { 2 * self.horizon + 2 };
            let primes = self.evaluator.oracle.primes(saturated(most)).ok_or(nonlinear(&[]))?;
            for prime in primes.into_iter().map(|prime| Symbol::Known(Value::Int(prime))) {
                match only(at_least(region.clone(), &bound, &prime), true)?.pop() {
                    Some((region, ())) if self.is_in_sight(&region)? => body(self, region, prime, unknowns)?,
                    _ => continue 'cases,
                }
            }
            if !matches!(bound, Symbol::Known(_)) {
                return misfit("its primes outgrow the heap");
            }
        }
        Ok(())
    }

    /// The cases in which a number has not passed the upper end of a range.
    fn below(&mut self, region: Region, number: &Symbol, high: Bound<&Expr>) -> Cases<()> {
        match high {
            Bound::Excluded(high) => self.bounded(region, number, high, false),
            Bound::Included(last) => {
                let before = arithmetic(region, Operator::Subtract, number, &Symbol::Known(Value::Int(1)));
                then(before, |region, before| self.bounded(region, &before, last, false))
            }
            Bound::Unbounded => one(region, ()),
        }
    }

    fn is_in_sight(&mut self, region: &Region) -> Result<bool, Misfit> {
        for field in 0..self.fields {
            let Some((least, _)) = region.bounds(field)? else { return Ok(false) };
            if least > self.horizon {
                self.is_cut_short = true;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The cases in which a number is at least a range's low end, or below its high end. A bound by a `min` or
    /// a `max` is two bounds, which makes no new case.
    fn bounded(&mut self, region: Region, number: &Symbol, end: &Expr, is_low: bool) -> Cases<()> {
        match &end.kind {
            Kind::Arithmetic(operator, a, b) if *operator == if is_low { Operator::Max } else { Operator::Min } => {
                then(self.bounded(region, number, a, is_low), |region, ()| self.bounded(region, number, b, is_low))
            }
            Kind::Arithmetic(Operator::Add, a, b) if let Kind::Int(shift) = b.kind => {
                let shifted = arithmetic(region, Operator::Subtract, number, &Symbol::Known(Value::Int(shift)));
                then(shifted, |region, number| self.bounded(region, &number, a, is_low))
            }
            _ => then(self.evaluator.evaluate(region, end), |region, end| only(at_least(region, number, &end), is_low)),
        }
    }

    fn target(&mut self, region: Region, clause: &MoveClause, unknowns: usize) -> Result<(), Misfit> {
        for (region, target) in
            then(self.settled(region), |region, ()| self.evaluator.evaluate(region, &clause.target))?
        {
            let Symbol::Parts(parts) = target else { return misfit("it leads to another ruleset") };
            (self.sink)(region, parts, unknowns)?;
        }
        Ok(())
    }
}
