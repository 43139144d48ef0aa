//! Runs a game's move clauses on unknowns. A range stays an unknown if the rest is linear in it, and is else tried
//! number by number, as far as a horizon.

use std::rc::Rc;

use super::evaluate::{Cases, Evaluator, Symbol, arithmetic, at_least, nonlinear, then};
use super::linear::{Linear, NEW_NAMES, Region};
use super::{Misfit, Oracle, misfit};
use crate::math::integer::Operator;
use crate::runtime::Value;
use crate::tree::{Binder, Expr, Game, Kind, LocalId, MoveClause};

/// Takes one case: where it applies, and its parts. It may fail, to have the binders tried number by number.
/// A case may be given twice, so what is done with it must bear that.
pub type Sink<'a> = &'a mut dyn FnMut(Region, &[Vec<Linear>]) -> Result<(), Misfit>;

struct Walker<'a> {
    evaluator: Evaluator<'a>,
    sink: Sink<'a>,
    horizon: i64,
    is_cut_short: bool,
}

/// Returns whether there are moves that only a first field above the horizon has.
pub fn cases(
    oracle: &mut dyn Oracle,
    game: &Game,
    ruleset: u32,
    parameters: &[Value],
    horizon: i64,
    sink: Sink,
) -> Result<bool, Misfit> {
    let fields = game.layout.fields.len();
    let known = parameters.iter().cloned().map(Symbol::Known);
    let locals =
        (0..).map(LocalId).zip(known.chain((0..fields).map(|field| Symbol::of(Linear::unknown(field))))).collect();
    let fuel = (1 << 22) + 256 * horizon as usize;
    let evaluator = Evaluator { oracle, game, ruleset, locals, depth: 0, fuel };
    let mut walker = Walker { evaluator, sink, horizon, is_cut_short: false };
    for clause in &game.moves {
        let naturals = Region { forms: Rc::new((0..fields).map(Linear::unknown).collect()) };
        walker.binders(naturals, clause, &clause.binders, fields)?;
    }
    Ok(walker.is_cut_short)
}

fn only(cases: Cases<bool>, wanted: bool) -> Cases<()> {
    Ok(cases?.into_iter().filter(|case| case.1 == wanted).map(|case| (case.0, ())).collect())
}

impl Walker<'_> {
    fn binders(
        &mut self,
        region: Region,
        clause: &MoveClause,
        binders: &[Binder],
        unknowns: usize,
    ) -> Result<(), Misfit> {
        let Some((binder, rest)) = binders.split_first() else { return self.target(region, clause) };
        let with = |this: &mut Self, region: Region, symbol: Symbol, unknowns: usize| {
            if this.evaluator.oracle.is_stopped() {
                return misfit("the work was stopped");
            }
            let outer = this.evaluator.locals.len();
            let result = this
                .evaluator
                .bind(&binder.pattern, symbol)
                .and_then(|()| this.binders(region, clause, rest, unknowns));
            this.evaluator.locals.truncate(outer);
            result
        };
        match &binder.source.kind {
            Kind::Range(low, high) => {
                if unknowns < NEW_NAMES {
                    let unknown = Symbol::of(Linear::unknown(unknowns));
                    let inside = then(self.bounded(region.clone(), &unknown, low, true), |r, ()| {
                        self.bounded(r, &unknown, high, false)
                    });
                    match inside.and_then(|cases| {
                        cases.into_iter().try_for_each(|(r, ())| with(self, r, unknown.clone(), unknowns + 1))
                    }) {
                        Err(misfit) if misfit.wanted >> unknowns & 1 == 1 => {}
                        result => return result,
                    }
                }
                for (region, low) in self.evaluator.evaluate(region, low)? {
                    let Symbol::Known(Value::Int(low)) = low else { return Err(nonlinear(&[&low])) };
                    for number in (low..i64::MAX).map(|n| Symbol::Known(Value::Int(n))) {
                        let inside = self.bounded(region.clone(), &number, high, false)?;
                        let mut goes_on = false;
                        for (region, ()) in inside {
                            if self.is_in_sight(&region)? {
                                goes_on = true;
                                with(self, region, number.clone(), unknowns)?;
                            }
                        }
                        if !goes_on {
                            break;
                        }
                    }
                }
            }
            Kind::Builtin(builtin, bound) if builtin.name == "primes" => {
                for (region, bound) in self.evaluator.evaluate(region, &bound[0])? {
                    // By Bertrand's postulate this list reaches past the horizon.
                    let most = if let Symbol::Known(n) = &bound { n.int().max(0) } else { 2 * self.horizon + 2 };
                    let primes = self.evaluator.oracle.primes(most as usize).ok_or(nonlinear(&[]))?;
                    let mut is_whole = matches!(bound, Symbol::Known(_));
                    for prime in primes.into_iter().map(|prime| Symbol::Known(Value::Int(prime))) {
                        match only(at_least(region.clone(), &bound, &prime), true)?.pop() {
                            Some((region, ())) if self.is_in_sight(&region)? => with(self, region, prime, unknowns)?,
                            _ => {
                                is_whole = true;
                                break;
                            }
                        }
                    }
                    if !is_whole {
                        return misfit("its primes outgrow the heap");
                    }
                }
            }
            _ => {
                for (region, source) in self.evaluator.evaluate(region, &binder.source)? {
                    let Symbol::Known(source) = source else { return misfit("its choices depend on the state") };
                    source.items().try_for_each(|item| with(self, region.clone(), Symbol::Known(item), unknowns))?;
                }
            }
        }
        Ok(())
    }

    fn is_in_sight(&mut self, region: &Region) -> Result<bool, Misfit> {
        let Some((least, _)) = region.bounds(0)? else { return Ok(false) };
        self.is_cut_short |= least > self.horizon;
        Ok(least <= self.horizon)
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

    fn target(&mut self, region: Region, clause: &MoveClause) -> Result<(), Misfit> {
        let allowed = match &clause.guard {
            Some(guard) => only(self.evaluator.truth(region, guard), true),
            None => Ok([(region, ())].into()),
        };
        for (region, target) in then(allowed, |region, ()| self.evaluator.evaluate(region, &clause.target))? {
            let Symbol::Parts(parts) = target else { return misfit("it leads to another ruleset") };
            (self.sink)(region, &parts)?;
        }
        Ok(())
    }
}
