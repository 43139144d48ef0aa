//! Choices: the binders of a move, and of `any` and `all`. A number chosen from a range is one more unknown.

use super::Case;
use super::expr::Evaluator;
use super::lists::MOST_ITEMS;
use super::path::{Path, Paths, Symbol, fold, map, only, then};
use crate::analysis::proof::{Obstacle, Result};
use crate::automata::{Atom, Linear};
use crate::front::tree::{Binder, Edit, Expr, Kind, MoveClause, Step};
use crate::ir::effects::Effects;
use crate::runtime::builtins::{Fold, Id};

/// A shorter range is gone through number by number, which keeps what depends on it linear.
const SHORT: i128 = 8;

/// An item of a binder's source.
#[derive(Clone, Default)]
struct Choice {
    item: Symbol,
    /// As `Case::rank`.
    rank: Vec<Linear>,
}

impl Choice {
    /// Or in any other source that ascends with no repeats.
    fn in_set(item: Symbol) -> Choice {
        Choice { rank: rank_when_sorted(&item), item }
    }

    /// With forms that decide its place before its own do.
    fn after(self, first: Vec<Linear>) -> Choice {
        Choice { rank: [first, self.rank].concat(), ..self }
    }
}

/// In a collection, a 1 stands before each item and a 0 at the end, which gives dictionary order.
fn rank_when_sorted(item: &Symbol) -> Vec<Linear> {
    let items: Vec<Symbol> = match item {
        Symbol::Items(items) => items.clone(),
        Symbol::Known(collection) => collection.items().take(MOST_ITEMS).map(Symbol::of).collect(),
        other => return other.forms().into_iter().cloned().collect(),
    };
    let marked = items.iter().flat_map(|item| [vec![1.into()], rank_when_sorted(item)].concat());
    marked.chain([0.into()]).collect()
}

impl Evaluator<'_> {
    pub fn clause(&mut self, start: &Path, index: usize, clause: &MoveClause) -> Result<Vec<Case>> {
        let before = (self.faults.len(), self.families_met());
        self.unrolled = SHORT;
        self.cases(start, index, clause).or_else(|obstacle| {
            self.faults.truncate(before.0);
            self.forget_families(before.1);
            self.unrolled = MOST_ITEMS as i128;
            self.cases(start, index, clause)
                .map_err(|second| if let Obstacle::Stopped(_) = second { second } else { obstacle })
        })
    }

    fn cases(&mut self, start: &Path, index: usize, clause: &MoveClause) -> Result<Vec<Case>> {
        let bound = fold(start.clone(), Vec::new(), &clause.binders, |path, so_far, binder| {
            map(self.bound(path, binder)?, |choice| [&so_far[..], &[choice]].concat())
        })?;
        let mut cases = Vec::new();
        for (path, choices) in bound {
            for path in clause.guard.as_ref().map_or(Ok(vec![path.clone()]), |guard| self.guarded(path, guard, true))? {
                let case = |(path, parts): (Path, _)| Case {
                    clause: index,
                    atoms: path.atoms,
                    binders: choices.iter().map(|choice| choice.item.clone()).collect(),
                    rank: choices.iter().flat_map(|choice| choice.rank.clone()).collect(),
                    parts,
                };
                cases.extend(self.parts(path, &clause.target)?.into_iter().map(case));
            }
        }
        Ok(cases)
    }

    fn bound(&mut self, path: Path, binder: &Binder) -> Result<Paths<Choice>> {
        then(self.chosen(path, &binder.source)?, |mut path, choice| {
            self.bind(&mut path, &binder.pattern, choice.item.clone(), binder.source.span)?;
            only(path, choice)
        })
    }

    /// A path for each way to pick an item. These overlap.
    fn chosen(&mut self, path: Path, source: &Expr) -> Result<Paths<Choice>> {
        match &source.kind {
            Kind::Fold(how @ (Fold::List | Fold::Set), steps, item) if self.constants_of(&path, source).is_none() => {
                then(self.each_turn(path, steps)?, |path, rank| {
                    map(self.evaluate(path, item)?, |item| match how {
                        Fold::Set => Choice::in_set(item),
                        _ => Choice { item, rank: rank.clone() },
                    })
                })
            }
            Kind::Members(items) if source.ty.item().is_some_and(|item| item.is_scalar()) => {
                then(self.all(path, items)?, |path, items| {
                    Ok(items.into_iter().map(|item| (path.clone(), Choice::in_set(item))).collect())
                })
            }
            Kind::Join(Edit::Append, left, right) => {
                let left = map(self.chosen(path.clone(), left)?, |choice| choice.after(vec![0.into()]))?;
                let right = map(self.chosen(path, right)?, |choice| choice.after(vec![1.into()]))?;
                Ok([left, right].concat())
            }
            Kind::Builtin(builtin, inner)
                if let Some(id @ (Id::ToList | Id::List | Id::Set | Id::Reversed | Id::Sorted)) = builtin.id =>
            {
                map(self.chosen(path, &inner[0])?, |choice| match id {
                    Id::Set => Choice::in_set(choice.item),
                    Id::Reversed => Choice { rank: choice.rank.into_iter().map(|form| -form).collect(), ..choice },
                    Id::Sorted => {
                        let first = rank_when_sorted(&choice.item);
                        choice.after(first)
                    }
                    _ => choice,
                })
            }
            Kind::Builtin(builtin, arguments) if builtin.is(Id::Step) => {
                then(self.all(path, arguments)?, |path, values| {
                    match (values[0].ends(&arguments[0].ty), values[1].clone().number().known()) {
                        (Some(ends), Some(stride @ 1..)) => self.within(path, ends, stride),
                        _ => Err(Obstacle::NotLinear(source.span, "takes steps whose length varies")),
                    }
                })
            }
            Kind::Builtin(builtin, arguments) if builtin.is(Id::Tuples) => {
                then(self.number(path, &arguments[1])?, |path, size| {
                    let Some(size @ 1..=SHORT) = size.known() else {
                        return Err(Obstacle::NotLinear(
                            source.span,
                            "picks too many items, or a number of them that varies",
                        ));
                    };
                    let picked = fold(path, Vec::new(), 0..size, |path, so_far, _| {
                        map(self.chosen(path, &arguments[0])?, |choice| [&so_far[..], &[choice]].concat())
                    });
                    map(picked?, |choices| Choice {
                        item: Symbol::Items(choices.iter().map(|choice| choice.item.clone()).collect()),
                        rank: choices.into_iter().flat_map(|choice| choice.rank).collect(),
                    })
                })
            }
            _ => then(self.evaluate(path, source)?, |path, collection| {
                if let Some(ends) = collection.ends(&source.ty) {
                    return self.within(path, ends, 1);
                }
                let choice = |(at, item): (i128, Symbol)| (path.clone(), Choice { item, rank: vec![at.into()] });
                Ok((0..).zip(self.items(&collection, source)?).map(choice).collect())
            }),
        }
    }

    fn within(&mut self, path: Path, (low, high): (Linear, Linear), stride: i128) -> Result<Paths<Choice>> {
        if let Some(length) = (high.clone() - low.clone()).known().filter(|&length| length / stride <= self.unrolled) {
            return Ok((0..length)
                .step_by(stride as usize)
                .map(|at| (path.clone(), Choice::in_set(Symbol::Number(low.clone() + at))))
                .collect());
        }
        let number = low + self.fresh() * stride;
        let inside = path.by_sign(high - number.clone() - 1).into_iter().filter(|case| case.1);
        Ok(inside.map(|case| (case.0, Choice::in_set(Symbol::Number(number.clone())))).collect())
    }

    /// Each with its rank. No turn sees what another has done, so the steps must have no effects.
    fn each_turn(&mut self, path: Path, steps: &[Step]) -> Result<Paths<Vec<Linear>>> {
        fold(path, Vec::new(), steps, |path, rank, step| match step {
            Step::If(test) => {
                Ok(self.guarded(path, test, true)?.into_iter().map(|path| (path, rank.clone())).collect())
            }
            Step::For(binder) => map(self.bound(path, binder)?, |choice| choice.after(rank.clone()).rank),
        })
    }

    /// `any` if `deciding`, else `all`.
    pub fn quantified(&mut self, path: Path, deciding: bool, steps: &[Step], item: &Expr) -> Result<Paths<bool>> {
        let faults = self.faults.len();
        let in_order =
            self.turns(path.clone(), steps, !deciding, &|&so_far| so_far == deciding, &mut |this, path, _| {
                this.truth(path, item)
            });
        let Err(Obstacle::NotLinear(..)) = in_order else { return in_order };
        if !Effects::of_all(steps.iter().map(Step::expr).chain([item])).is_self_contained() {
            return Err(Obstacle::NotLinear(
                item.span,
                "assigns or jumps inside an `any` or an `all` whose length varies",
            ));
        }
        self.faults.truncate(faults);
        let inner = self.next_track;
        let mut cases = Vec::new();
        for (turn, _) in self.each_turn(path.clone(), steps)? {
            cases.extend(
                self.guarded(turn, item, deciding)?.into_iter().map(|turn| turn.atoms[path.atoms.len()..].to_vec()),
            );
        }
        let case = |holds| (path.clone().with(Atom::Any { cases: cases.clone(), inner, holds }), holds == deciding);
        Ok([true, false].map(case).into())
    }
}
