//! A game's clauses as linear cases, one clause at a time, for any method that can use them.
//!
//! The state is the first unknowns: one for each number or truth, and one for each item of a list. Binders follow.

use super::evaluate::Evaluator;
use super::linear::{Linear, Region, UNKNOWNS};
use super::moves::Walker;
use super::symbol::{Cases, Symbol, one, then};
use super::{Misfit, Oracle, TOO_MANY_CASES, misfit};
use crate::front::tree::{Game, Kind, LocalId, MoveClause};
use crate::runtime::Value;
use crate::runtime::types::Type;
use crate::solver::RulesetId;

const MOST_CASES: usize = 1 << 14;

/// The positions that are looked at.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub game: &'a Game,
    pub ruleset: RulesetId,
    pub parameters: &'a [Value],
    /// Of each field that is a list, in order.
    pub lengths: &'a [usize],
    /// Whether to leave out the positions in which an `int`, or an item of a list, is negative.
    pub only_naturals: bool,
    /// A binder in which the rest is not linear is tried number by number, until some field would have to pass this.
    pub horizon: i64,
}

/// One part of what a move leaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub ruleset: RulesetId,
    /// A truth is 0 or 1, and a list is its items. The move faults where a `nat` is negative.
    pub fields: Vec<Linear>,
    /// Of each field that is a list, in order.
    pub lengths: Vec<usize>,
    /// Whether its game's `require`s are tested, so that the move faults where one fails.
    pub is_tested: bool,
}

/// Each integer point of the region is a move, from the state in its first unknowns to the sum of the parts.
#[derive(Clone, Debug)]
pub struct Case {
    /// It may have no point.
    pub region: Region,
    /// How many there are, those of the state included.
    pub unknowns: usize,
    pub parts: Vec<Target>,
}

/// The cases give all the clause's options and no others, though perhaps more than once.
///
/// Within the scope the clause cannot fault, except as [`Target`] and `safe_size` say. One that might has no cases.
#[derive(Clone, Debug)]
pub struct Clause {
    pub cases: Vec<Case>,
    /// Whether there are more moves, which only positions with a field above the horizon have.
    pub is_cut_short: bool,
    /// No arithmetic overflows while every field, and every number of a binder's range, is within this of 0.
    pub safe_size: i64,
}

/// What a scope's state is made of.
pub struct State {
    /// For each unknown, whether it is a truth.
    pub truths: Vec<bool>,
    /// The values that they can take. The `require`s play no part in it.
    pub domain: Region,
    symbols: Vec<Symbol>,
}

impl Scope<'_> {
    pub fn state(&self) -> Result<State, Misfit> {
        let mut truths = Vec::new();
        let mut forms = Vec::new();
        let mut number = |ty: &Type, natural: bool| {
            if truths.len() == UNKNOWNS || !matches!(ty, Type::Int | Type::Bool) {
                return misfit("its state is not a few numbers");
            }
            let unknown = Linear::unknown(truths.len());
            truths.push(*ty == Type::Bool);
            forms.extend((natural || self.only_naturals || *ty == Type::Bool).then_some(Ok(unknown)));
            forms.extend((*ty == Type::Bool).then(|| Linear::constant(1).minus(&unknown)));
            Ok(Symbol::of(unknown))
        };
        let mut lengths = self.lengths.iter();
        let symbols = self.game.layout.fields.iter().map(|field| match &field.ty {
            Type::List(item) if let Some(&length) = lengths.next() => {
                Ok(Symbol::of_items((0..length).map(|_| number(item, false)).collect::<Result<_, _>>()?, &field.ty))
            }
            ty => number(ty, field.natural),
        });
        let symbols = symbols.collect::<Result<_, _>>()?;
        Ok(State { truths, domain: Region::of(forms.into_iter())?.unwrap_or_default(), symbols })
    }

    fn evaluator<'e>(&'e self, oracle: &'e mut dyn Oracle, state: &State) -> Evaluator<'e> {
        let known = self.parameters.iter().cloned().map(Symbol::Known);
        Evaluator {
            fuel: oracle.steps_allowed(),
            oracle,
            game: self.game,
            ruleset: self.ruleset,
            locals: (0..).map(LocalId).zip(known.chain(state.symbols.iter().cloned())).collect(),
            depth: 0,
            is_thorough: true,
            safe_size: i64::MAX,
        }
    }

    /// Where every `require` holds, as cases with no parts. Elsewhere one fails.
    pub fn allowed(&self, oracle: &mut dyn Oracle) -> Result<Clause, Misfit> {
        let state = self.state()?;
        let mut evaluator = self.evaluator(oracle, &state);
        let mut cases: Cases<()> = one(state.domain, ());
        for require in &self.game.requires {
            let Kind::If(arms, None) = &require.kind else { return misfit("a `require` is not a plain test") };
            cases = then(cases, |region, ()| {
                let broken = evaluator.truth(region, &arms[0].0)?;
                Ok(broken.into_iter().filter(|case| !case.1).map(|case| (case.0, ())).collect())
            });
        }
        let case = |(region, ())| Case { region, unknowns: state.truths.len(), parts: Vec::new() };
        Ok(Clause {
            cases: cases?.into_iter().map(case).collect(),
            is_cut_short: false,
            safe_size: evaluator.safe_size,
        })
    }

    /// What each `reduce` would give wherever its guard holds, as if it were a move.
    pub fn reductions(&self, oracle: &mut dyn Oracle) -> Result<Clause, Misfit> {
        let state = self.state()?;
        let mut evaluator = self.evaluator(oracle, &state);
        let mut cases = Vec::new();
        for claim in &self.game.reductions {
            let guarded = match &claim.guard {
                Some(guard) => evaluator.truth(state.domain.clone(), guard),
                None => one(state.domain.clone(), true),
            };
            for (region, _) in guarded?.into_iter().filter(|case| case.1) {
                for (region, result) in evaluator.evaluate(region, &claim.result)? {
                    let Symbol::Parts(parts) = result else { return misfit("it leads to another ruleset") };
                    cases.push(Case { region, unknowns: state.truths.len(), parts });
                }
            }
        }
        Ok(Clause { cases, is_cut_short: false, safe_size: evaluator.safe_size })
    }

    /// The linear cases of one of the game's move clauses, or why it has none.
    pub fn clause(&self, oracle: &mut dyn Oracle, clause: &MoveClause) -> Result<Clause, Misfit> {
        let state = self.state()?;
        let mut cases = Vec::new();
        let mut sink = |region, parts, unknowns| {
            cases.push(Case { region, unknowns, parts });
            if cases.len() > MOST_CASES { misfit(TOO_MANY_CASES) } else { Ok(()) }
        };
        let mut walker = Walker::new(self.evaluator(oracle, &state), state.truths.len(), self.horizon, &mut sink);
        walker.clause(state.domain, clause)?;
        let Walker { is_cut_short, evaluator: Evaluator { safe_size, .. }, .. } = walker;
        Ok(Clause { cases, is_cut_short, safe_size })
    }
}
