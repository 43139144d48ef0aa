//! A game's rules as statements about naturals, found by running them on unknowns.
//!
//! Each branch that depends on the state splits the run, so a clause becomes a list of cases. A state's numbers are the
//! first tracks. Binders, quotients and the results of bit operators get tracks of their own.

mod binders;
mod expr;
mod lists;
mod numbers;
mod path;

use std::sync::Arc;

use self::expr::Evaluator;
pub use self::path::Symbol;
use self::path::{Path, then};
use super::{Claims, MOST_TRACKS, Obstacle, Result, allowed_in};
use crate::automata::{Atom, Conjunction, Linear, Track};
use crate::base::diagnostic::Span;
use crate::front::tree::{Claim, Expr, Game, Kind, LocalId, Program};
use crate::runtime::types::Type;
use crate::runtime::{Runtime, Value};
use crate::solver::RulesetId;

/// The tracks below this are for the state, and for the statements that are made about the rules.
pub const FIRST_INNER: Track = 64;
const MOST_FAMILIES: usize = 16;

/// Evaluates what does not depend on the position. `None` is a fault.
pub trait Surroundings {
    fn program(&self) -> &Arc<Program>;
    fn runtime(&self) -> &Runtime;
    fn evaluate(&mut self, ruleset: RulesetId, expr: &Expr, locals: &[(LocalId, Value)]) -> Option<Value>;
}

/// The positions of a ruleset whose lists have certain lengths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Family {
    pub ruleset: RulesetId,
    pub lengths: Vec<usize>,
}

/// One part of what a move leaves.
#[derive(Clone, Debug)]
pub struct Target {
    /// An index into the system.
    pub family: usize,
    pub numbers: Vec<Linear>,
}

impl Target {
    /// The ways in which it may be no allowed position, each with its wording.
    pub fn breaches(&self, tests_requires: bool) -> Vec<(Atom, &'static str)> {
        let negative = |number: &Linear| (Atom::Natural(-number.clone() - 1), "makes a number negative");
        let mut breaches: Vec<_> = self.numbers.iter().map(negative).collect();
        if tests_requires {
            let cases = vec![vec![Atom::Relation(allowed_in(self.family), self.numbers.clone())]];
            let is_forbidden = Atom::Any { cases, inner: Track::MAX, holds: false };
            breaches.push((is_forbidden, "leads to a position that a `require` forbids"));
        }
        breaches.retain(|breach| breach.0.decided() != Some(false));
        breaches
    }
}

/// Each solution of the atoms is a move to the sum of the parts.
pub struct Case {
    pub clause: usize,
    pub atoms: Conjunction,
    pub binders: Vec<Symbol>,
    /// The rules list a clause's moves in the dictionary order of these. Two solutions of one rank are one move.
    pub rank: Vec<Linear>,
    pub parts: Vec<Target>,
}

/// Where the atoms hold, the cases do not say what the rules do.
pub struct Fault {
    pub atoms: Conjunction,
    pub span: Span,
    pub what: &'static str,
}

pub struct Rules {
    pub family: Family,
    pub game: Arc<Game>,
    /// For each of the state's numbers, whether it is a truth.
    pub truths: Vec<bool>,
    /// Where the `require`s hold.
    pub allowed: Vec<Conjunction>,
    pub cases: Vec<Case>,
    pub faults: Vec<Fault>,
}

impl Rules {
    pub fn tracks(&self) -> Vec<Track> {
        (0..self.truths.len() as Track).collect()
    }

    pub fn state(&self) -> Vec<Linear> {
        self.tracks().into_iter().map(Linear::of).collect()
    }

    /// The first track past the state.
    pub fn value_track(&self) -> Track {
        self.truths.len() as Track
    }

    pub fn span_of(&self, case: &Case) -> Span {
        self.game.moves[case.clause].span
    }
}

/// The rules of a family, which comes first, and of all that it moves into.
pub struct System {
    pub rules: Vec<Rules>,
}

impl System {
    pub fn of(world: &mut dyn Surroundings, family: Family) -> Result<System> {
        let mut families = vec![family];
        let mut rules = Vec::new();
        while let Some(family) = families.get(rules.len()).cloned() {
            let game = world.program().games[world.runtime().store.ruleset(family.ruleset).game.0].clone();
            if game.loopy {
                return Err(Obstacle::Game(game.span, "is loopy"));
            }
            let (mut evaluator, start, truths) = enter(world, &game, &family, &mut families)?;
            let allowed = evaluator.allowed(start.clone(), &truths)?;
            let mut cases = Vec::new();
            for (index, clause) in game.moves.iter().enumerate() {
                cases.extend(evaluator.clause(&start, index, clause)?);
            }
            let faults = evaluator.faults;
            rules.push(Rules { family, game: game.clone(), truths, allowed, cases, faults });
            if families.len() > MOST_FAMILIES {
                return Err(Obstacle::Game(game.span, "moves into too many rulesets, or lists of too many lengths"));
            }
        }
        Ok(System { rules })
    }

    /// The formulas of a game that has the family's state and parameters. They may ask about the system's positions.
    pub fn claims(&self, world: &mut dyn Surroundings, family: usize, game: &Game, are_values: bool) -> Result<Claims> {
        let mut families: Vec<Family> = self.rules.iter().map(|rules| rules.family.clone()).collect();
        let (mut evaluator, start, _) = enter(world, game, &self.rules[family].family, &mut families)?;
        evaluator.may_ask = true;
        let cases = evaluator.claims(start, if are_values { &game.sg_formulas } else { &game.losing_formulas })?;
        Ok(Claims { family, are_values, cases })
    }
}

/// An evaluator inside a game, a path on which its fields are unknowns, and which of those are truths.
fn enter<'a>(
    world: &'a mut dyn Surroundings,
    game: &'a Game,
    family: &Family,
    families: &'a mut Vec<Family>,
) -> Result<(Evaluator<'a>, Path, Vec<bool>)> {
    let mut truths = Vec::new();
    let mut unknown = |ty: &Type| match ty {
        Type::Int | Type::Bool if truths.len() < MOST_TRACKS => {
            truths.push(*ty == Type::Bool);
            Ok(Symbol::Number(Linear::of(truths.len() as Track - 1)))
        }
        Type::Int | Type::Bool => Err(Obstacle::Game(game.span, "has more than eight numbers in its state")),
        _ => Err(Obstacle::Game(game.span, "has a state that is not numbers, truths or lists of them")),
    };
    let mut lengths = family.lengths.iter();
    let mut start = Path::default();
    for (at, field) in game.layout.fields.iter().enumerate() {
        let symbol = match (&field.ty, lengths.clone().next()) {
            (Type::List(item), Some(&length)) => {
                lengths.next();
                Symbol::Items((0..length).map(|_| unknown(item)).collect::<Result<_>>()?)
            }
            (ty, _) => unknown(ty)?,
        };
        start.set(game.field_local(at), symbol);
    }
    let parameters = world.runtime().store.ruleset(family.ruleset).parameters.clone();
    for (at, parameter) in parameters.into_iter().take(game.layout.parameters.len()).enumerate() {
        start.set(LocalId(at), Symbol::of(parameter));
    }
    Ok((Evaluator::new(world, game, family.ruleset, families), start, truths))
}

impl Evaluator<'_> {
    fn allowed(&mut self, start: Path, truths: &[bool]) -> Result<Vec<Conjunction>> {
        let bounds = (0..).zip(truths).filter(|field| *field.1).map(|(track, _)| Atom::Natural(-Linear::of(track) + 1));
        let mut paths = vec![(bounds.fold(start, Path::with), ())];
        for require in &self.game.requires {
            let Kind::If(arms, None) = &require.kind else { unreachable!("a `require` is a test and a fault") };
            paths = then(paths, |path, ()| {
                Ok(self.guarded(path, &arms[0].0, false)?.into_iter().map(|path| (path, ())).collect())
            })?;
        }
        // A position at which a `require` faults cannot be built either.
        match self.faults.drain(..).find(|fault| fault.what == numbers::NEGATIVE_BITS) {
            Some(fault) => Err(Obstacle::NotLinear(fault.span, fault.what)),
            None => Ok(paths.into_iter().map(|(path, ())| path.atoms).collect()),
        }
    }

    /// Each case has the span of the clause that applies, and its result.
    fn claims(&mut self, start: Path, claims: &[Claim]) -> Result<Vec<(Conjunction, Span, Linear)>> {
        let mut open = vec![start];
        let mut cases = Vec::new();
        for claim in claims {
            for path in std::mem::take(&mut open) {
                let tested =
                    claim.guard.as_ref().map_or(Ok(vec![(path.clone(), true)]), |guard| self.truth(path, guard))?;
                for (path, applies) in tested {
                    if !applies {
                        open.push(path);
                        continue;
                    }
                    cases.extend(
                        self.number(path, &claim.result)?
                            .into_iter()
                            .map(|(path, result)| (path.atoms, claim.span, result)),
                    );
                }
            }
        }
        Ok(cases)
    }
}
