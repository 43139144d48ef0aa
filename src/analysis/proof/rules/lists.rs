//! Collections whose length is known, though their items may not be.

use super::expr::{Evaluator, TOO_MANY_CASES};
use super::path::{Path, Paths, Symbol, fold, map, only, then};
use crate::analysis::proof::{Obstacle, Result};
use crate::automata::Linear;
use crate::base::diagnostic::Span;
use crate::base::math::integer::Operator;
use crate::front::tree::{Expr, Kind, LocalId, Step};
use crate::runtime::builtins::{Builtin, Fold, Id};
use crate::runtime::types::Type;

pub const MOST_ITEMS: usize = 512;
const OUT_OF_RANGE: &str = "is out of range";

impl Symbol {
    /// If it is a range.
    pub fn ends(&self, ty: &Type) -> Option<(Linear, Linear)> {
        match self {
            Symbol::Range(low, high) => Some((low.clone(), high.clone())),
            Symbol::Known(range) if *ty == Type::Range => {
                let (low, high) = range.ends_exactly();
                Some((i128::from(low).into(), high.into()))
            }
            _ => None,
        }
    }
}

impl Evaluator<'_> {
    pub fn listed(&mut self, collection: &Symbol, span: Span) -> Result<Vec<Symbol>> {
        let items: Vec<Symbol> = match collection {
            Symbol::Items(items) => items.clone(),
            Symbol::Known(value) => value.items().take(MOST_ITEMS + 1).map(Symbol::of).collect(),
            Symbol::Range(low, high) if let Some(length) = (high.clone() - low.clone()).known() => {
                (0..length).take(MOST_ITEMS + 1).map(|at| Symbol::Number(low.clone() + at)).collect()
            }
            _ => return Err(Obstacle::NotLinear(span, "is a collection whose length depends on the position")),
        };
        if items.len() > MOST_ITEMS { Err(Obstacle::NotLinear(span, TOO_MANY_CASES)) } else { Ok(items) }
    }

    /// Of an expression's value.
    pub fn items(&mut self, collection: &Symbol, of: &Expr) -> Result<Vec<Symbol>> {
        match of.ty.has(&|ty| matches!(ty, Type::Map(..) | Type::Record(_))) {
            true => Err(Obstacle::NotLinear(of.span, "is a map that the position picks from")),
            false => self.listed(collection, of.span),
        }
    }

    /// A path for each number below a count that an index can be.
    pub fn place_in(&mut self, path: Path, count: usize, index: Linear, span: Span) -> Result<Paths<usize>> {
        let mut places = Vec::new();
        for (path, is_natural) in path.by_sign(index.clone()) {
            for (path, is_below) in path.by_sign(-index.clone() + (count as i128 - 1)) {
                if !is_natural || !is_below {
                    self.fault::<()>(path, span, OUT_OF_RANGE)?;
                    continue;
                }
                for at in index.known().map_or(0..count, |at| at as usize..at as usize + 1) {
                    self.spend(span)?;
                    let there = path.clone().by_zero(index.clone() - at as i128).into_iter().filter(|case| case.1);
                    places.extend(there.map(|case| (case.0, at)));
                }
            }
        }
        Ok(places)
    }

    pub fn slice(&mut self, path: Path, of: &Expr, low: Option<&Expr>, high: Option<&Expr>) -> Result<Paths<Symbol>> {
        then(self.evaluate(path, of)?, |path, list| {
            let items = self.items(&list, of)?;
            let mut end = |path: Path, end: Option<&Expr>, unless: usize| match end {
                Some(end) => {
                    then(self.number(path, end)?, |path, at| self.place_in(path, items.len() + 1, at, end.span))
                }
                None => only(path, unless),
            };
            then(end(path, low, 0)?, |path, low| {
                map(end(path, high, items.len())?, |high| Symbol::Items(items[low..high.max(low)].into()))
            })
        })
    }

    pub fn builtin(
        &mut self,
        path: Path,
        builtin: &'static Builtin,
        arguments: &[Expr],
        ty: &Type,
        span: Span,
    ) -> Result<Paths<Symbol>> {
        let unknown = Obstacle::NotLinear(span, "is a built-in that is not linear");
        then(self.all(path, arguments)?, |path, values| {
            // Its arguments may be known though they read the state, as a list's length is.
            let known =
                |(at, argument): (usize, &Expr)| Some((LocalId(at), values[at].value(&argument.ty, &Linear::known)?));
            if let Some(locals) = arguments.iter().enumerate().map(known).collect::<Option<Vec<_>>>() {
                let named = |(at, argument): (usize, &Expr)| Expr {
                    kind: Kind::Local(LocalId(at)),
                    ty: argument.ty.clone(),
                    span,
                };
                let kind = Kind::Builtin(builtin, arguments.iter().enumerate().map(named).collect());
                return self.constant(path, &Expr { kind, ty: ty.clone(), span }, &locals);
            }
            let id = builtin.id.ok_or(unknown.clone())?;
            let mut items = |at: usize| self.items(&values[at], &arguments[at]);
            let list = match id {
                Id::Ord => return only(path, values[0].clone()),
                Id::ToList | Id::List => items(0)?,
                Id::Reversed => items(0)?.into_iter().rev().collect(),
                Id::Enumerate => (0..)
                    .zip(items(0)?)
                    .map(|(at, item)| Symbol::Items(vec![Symbol::Number(Linear::from(at)), item]))
                    .collect(),
                Id::Zip => items(0)?.into_iter().zip(items(1)?).map(|(a, b)| Symbol::Items(vec![a, b])).collect(),
                Id::Replace | Id::Without => {
                    let items = items(0)?;
                    let places = self.place_in(path, items.len(), values[1].clone().number(), span)?;
                    return map(places, |at| Symbol::Items([&items[..at], &values[2..], &items[at + 1..]].concat()));
                }
                Id::Sorted if arguments[0].ty.item().is_some_and(|item| item.is_scalar()) => {
                    let items = items(0)?;
                    return map(
                        fold(path, Vec::new(), items, |path, list, item| self.inserted(path, list, item, span))?,
                        Symbol::Items,
                    );
                }
                Id::Repeat | Id::Copies => {
                    let count = usize::from(arguments[0].ty != Type::Int);
                    let times =
                        values[count].clone().number().known().filter(|times| (0..=MOST_ITEMS as i128).contains(times));
                    let times = times
                        .ok_or(Obstacle::NotLinear(span, "repeats something as often as the position says"))?
                        as usize;
                    if id == Id::Copies {
                        let parts = self.parts_of(&values[1 - count], span)?;
                        return only(
                            path,
                            Symbol::Parts(
                                vec![parts; if times == 0 { return Err(unknown.clone()) } else { 2 - times % 2 }]
                                    .concat(),
                            ),
                        );
                    }
                    vec![items(1 - count)?; times].concat()
                }
                _ => return Err(unknown.clone()),
            };
            only(path, Symbol::Items(list))
        })
    }

    /// Into a sorted list.
    fn inserted(&mut self, path: Path, mut list: Vec<Symbol>, item: &Symbol, span: Span) -> Result<Paths<Vec<Symbol>>> {
        self.spend(span)?;
        let Some(last) = list.pop() else { return only(path, vec![item.clone()]) };
        then(path.by_sign(item.clone().number() - last.clone().number()), |path, comes_last| match comes_last {
            true => only(path, [&list[..], &[last.clone(), item.clone()]].concat()),
            false => {
                map(self.inserted(path, list.clone(), item, span)?, |before| [before, vec![last.clone()]].concat())
            }
        })
    }

    /// Goes through the turns of a comprehension in order, until the result so far is final.
    pub fn turns<T: Default + Clone>(
        &mut self,
        path: Path,
        steps: &[Step],
        so_far: T,
        is_final: &dyn Fn(&T) -> bool,
        turn: Turn<T>,
    ) -> Result<Paths<T>> {
        match steps.split_first() {
            _ if is_final(&so_far) => only(path, so_far),
            None => turn(self, path, so_far),
            Some((Step::If(test), rest)) => then(self.truth(path, test)?, |path, holds| {
                if holds { self.turns(path, rest, so_far.clone(), is_final, turn) } else { only(path, so_far.clone()) }
            }),
            Some((Step::For(binder), rest)) => then(self.evaluate(path, &binder.source)?, |path, source| {
                fold(path, so_far.clone(), self.items(&source, &binder.source)?, |mut path, so_far, item| {
                    self.bind(&mut path, &binder.pattern, item.clone(), binder.source.span)?;
                    self.turns(path, rest, so_far, is_final, turn)
                })
            }),
        }
    }

    pub fn folded(&mut self, path: Path, how: Fold, steps: &[Step], item: &Expr, span: Span) -> Result<Paths<Symbol>> {
        let gather = &mut |this: &mut Evaluator, path, so_far: Vec<Symbol>| {
            map(this.evaluate(path, item)?, |item| [&so_far[..], &[item]].concat())
        };
        then(self.turns(path, steps, Vec::new(), &|_| false, gather)?, |path, items| {
            let (operator, start) = match (how, items.first()) {
                (Fold::List, _) => return only(path, Symbol::Items(items)),
                (Fold::Positions, _) => {
                    let parts: Vec<_> = items.iter().map(|item| self.parts_of(item, span)).collect::<Result<_>>()?;
                    return only(path, Symbol::Parts(parts.concat()));
                }
                (Fold::Combine(operator, start), _) => (operator, i128::from(start).into()),
                (Fold::Least | Fold::Greatest, None) => return self.fault(path, span, "has no item"),
                (Fold::Least, Some(Symbol::Number(first))) => (Operator::Min, first.clone()),
                (Fold::Greatest, Some(Symbol::Number(first))) => (Operator::Max, first.clone()),
                _ => return Err(Obstacle::NotLinear(span, "builds a set or a map from the position")),
            };
            map(
                fold(path, start, items, |path, so_far, item| {
                    self.arithmetic(path, operator, so_far, item.clone().number(), span)
                })?,
                Symbol::Number,
            )
        })
    }
}

type Turn<'t, T> = &'t mut dyn FnMut(&mut Evaluator, Path, T) -> Result<Paths<T>>;
