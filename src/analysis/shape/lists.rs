//! Follows what only a thorough look needs: short lists of unknowns, generators over them, and any ruleset's positions.

use super::clauses::Target;
use super::evaluate::Evaluator;
use super::linear::{Region, UNKNOWNS};
use super::symbol::{Cases, Symbol, added, arithmetic, at_least, faulty, index_below, item, nonlinear, one, then};
use super::{Misfit, misfit};
use crate::base::math::integer::Operator;
use crate::front::tree::{Edit, Expr, Kind, Step};
use crate::runtime::Value;
use crate::runtime::builtins::{Fold, Id};
use crate::runtime::position::PlayedRuleset;
use crate::runtime::types::Type;

const MOST_ITEMS: usize = 4 * UNKNOWNS;
/// Sorting makes a case of each order.
const MOST_SORTED: usize = 5;

/// A position that is made and then dropped could fault unseen.
pub const HELD: &str = "it keeps a position for later";

/// Takes a total and an item to the next total.
type Combine<'f, 'a, T> = &'f dyn Fn(&mut Evaluator<'a>, Region, T, Symbol) -> Cases<T>;

fn int(n: i64) -> Symbol {
    Symbol::Known(Value::Int(n))
}

pub fn short_items(collection: &Symbol) -> Result<Vec<Symbol>, Misfit> {
    let items: Vec<Symbol> = match collection {
        Symbol::Items(items) => items.clone(),
        Symbol::Known(known) => known.items().take(MOST_ITEMS + 1).map(Symbol::Known).collect(),
        other => return Err(nonlinear(&[other])),
    };
    if items.len() > MOST_ITEMS { misfit("it loops over a long list") } else { Ok(items) }
}

/// By insertion.
fn sorted(region: Region, items: Vec<Symbol>) -> Cases<Vec<Symbol>> {
    fn insert(region: Region, mut list: Vec<Symbol>, at: usize) -> Cases<Vec<Symbol>> {
        if at == 0 {
            return one(region, list);
        }
        let unchanged = list.clone();
        let comparisons = at_least(region, &list[at], &list[at - 1]);
        list.swap(at, at - 1);
        then(comparisons, |region, is_in_place| {
            if is_in_place { one(region, unchanged.clone()) } else { insert(region, list.clone(), at - 1) }
        })
    }
    if items.len() > MOST_SORTED {
        return misfit("it sorts a long list");
    }
    (1..items.len()).fold(one(region, items), |cases, at| then(cases, |region, list| insert(region, list, at)))
}

impl<'a> Evaluator<'a> {
    /// `None` leaves the expression to the ordinary look.
    pub fn follow_thoroughly(&mut self, region: &Region, expr: &Expr) -> Option<Cases<Symbol>> {
        let region = region.clone();
        let list = |region, items| one(region, Symbol::of_items(items, &expr.ty));
        Some(match &expr.kind {
            Kind::Call(_, arguments) if arguments.iter().any(|argument| argument.ty == Type::Position) => misfit(HELD),
            _ if expr.ty != Type::Position && expr.ty.has(&|ty| *ty == Type::Position) => misfit(HELD),
            Kind::Position { ruleset, fields, outside } => self.position(region, ruleset, fields, *outside),
            Kind::Builtin(builtin, both) if builtin.is(Id::Copies) => {
                then(self.all(region, &[&both[0], &both[1]]), |region, both| match &both[..] {
                    [Symbol::Parts(parts), Symbol::Known(Value::Int(copies @ 0..=8))]
                    | [Symbol::Known(Value::Int(copies @ 0..=8)), Symbol::Parts(parts)]
                        // With no copies, a part that faults would be lost.
                        if *copies > 0 || parts.is_empty() =>
                    {
                        one(region, Symbol::Parts(vec![&parts[..]; *copies as usize].concat()))
                    }
                    _ => Err(nonlinear(&[&both[0], &both[1]])),
                })
            }
            Kind::Fold(Fold::Positions, steps, item) => {
                let add = |_: &mut Self, region, sum, more| added(region, &sum, &more);
                self.fold(region, steps, item, Symbol::Parts(Vec::new()), &|_| false, &add)
            }
            Kind::Block(statements) => self.value_of_block(region, statements),
            Kind::Index(of, index) if !matches!(of.ty, Type::Map(..)) => {
                then(self.all(region, &[of, index]), |region, both| match &both[0] {
                    Symbol::Items(items) => {
                        then(index_below(region, &both[1], items.len()), |region, at| one(region, items[at].clone()))
                    }
                    known => item(region, known, &both[1]),
                })
            }
            Kind::Arithmetic(operator, a, b) if expr.ty == Type::Bool => then(self.truth(region, a), |region, a| {
                then(self.truth(region, b), |region, b| arithmetic(region, *operator, &int(a.into()), &int(b.into())))
            }),
            Kind::Length(_) | Kind::Slice(..) | Kind::Join(..) | Kind::Fold(..) | Kind::Builtin(..)
                if self.known_locals(expr).is_ok() =>
            {
                return None;
            }
            Kind::Length(of) if matches!(of.ty, Type::List(_)) => {
                then(self.listed(region, of), |region, items| one(region, int(items.len() as i64)))
            }
            Kind::Slice(of, low, high) if matches!(of.ty, Type::List(_)) => {
                then(self.listed(region, of), |region, items| {
                    then(self.slice_end(region, low, 0, items.len()), |region, low| {
                        then(self.slice_end(region, high, items.len(), items.len()), |region, high| {
                            list(region, items.get(low..high).ok_or(faulty())?.into())
                        })
                    })
                })
            }
            Kind::Join(Edit::Append, left, right) => then(self.listed(region, left), |region, left| {
                then(self.listed(region, right), |region, right| list(region, [&left[..], &right].concat()))
            }),
            Kind::Fold(Fold::List, steps, item) => then(self.gathered(region, steps, item), list),
            Kind::Fold(Fold::Combine(operator, start), steps, item) => {
                self.fold(region, steps, item, int(*start), &|_| false, &|this, region, total, item| {
                    let totals = arithmetic(region, *operator, &total, &item)?;
                    totals.iter().for_each(|(_, total)| this.note_size(total));
                    Ok(totals)
                })
            }
            Kind::Fold(fold @ (Fold::Least | Fold::Greatest), steps, item) => {
                let operator = if *fold == Fold::Least { Operator::Min } else { Operator::Max };
                then(self.gathered(region, steps, item), |region, items| {
                    let (first, rest) = items.split_first().ok_or(faulty())?;
                    rest.iter().fold(one(region, first.clone()), |cases, item| {
                        then(cases, |region, best| arithmetic(region, operator, &best, item))
                    })
                })
            }
            Kind::Fold(fold @ (Fold::Any | Fold::All), steps, item) => {
                let deciding = *fold == Fold::Any;
                let test = |_: &mut Self, region, _, item| at_least(region, &item, &int(1));
                let cases = self.fold(region, steps, item, !deciding, &|&truth| truth == deciding, &test);
                then(cases, |region, truth| one(region, int(truth.into())))
            }
            Kind::Builtin(builtin, arguments) => then(self.list_builtin(region, builtin.id?, arguments)?, list),
            _ => return None,
        })
    }

    fn list_builtin(&mut self, region: Region, id: Id, arguments: &[Expr]) -> Option<Cases<Vec<Symbol>>> {
        let paired = |firsts: Vec<Symbol>, seconds: Vec<Symbol>| {
            let pair = |(a, b)| match (a, b) {
                (Symbol::Known(a), Symbol::Known(b)) => Symbol::Known(Value::tuple(vec![a, b])),
                (a, b) => Symbol::Items(vec![a, b]),
            };
            firsts.into_iter().zip(seconds).map(pair).collect()
        };
        Some(match (id, arguments) {
            (Id::List | Id::ToList, [list]) => self.listed(region, list),
            (Id::Sorted, [list]) => then(self.listed(region, list), sorted),
            (Id::Reversed, [list]) => {
                then(self.listed(region, list), |region, items| one(region, items.into_iter().rev().collect()))
            }
            (Id::Enumerate, [list]) => then(self.listed(region, list), |region, items| {
                one(region, paired((0..items.len() as i64).map(int).collect(), items))
            }),
            (Id::Zip, [firsts, seconds]) => then(self.listed(region, firsts), |region, firsts| {
                then(self.listed(region, seconds), |region, seconds| one(region, paired(firsts.clone(), seconds)))
            }),
            (Id::Replace | Id::Without, _) => {
                then(self.all(region, &arguments.iter().collect::<Vec<_>>()), |region, all| {
                    let items = short_items(&all[0])?;
                    then(index_below(region, &all[1], items.len()), |region, at| {
                        one(region, [&items[..at], &all[2..], &items[at + 1..]].concat())
                    })
                })
            }
            _ => return None,
        })
    }

    pub fn listed(&mut self, region: Region, collection: &Expr) -> Cases<Vec<Symbol>> {
        then(self.evaluate(region, collection), |region, symbol| one(region, short_items(&symbol)?))
    }

    fn slice_end(&mut self, region: Region, end: &Option<Box<Expr>>, default: usize, length: usize) -> Cases<usize> {
        let Some(end) = end else { return one(region, default) };
        then(self.evaluate(region, end), |region, end| index_below(region, &end, length + 1))
    }

    fn gathered(&mut self, region: Region, steps: &[Step], item: &Expr) -> Cases<Vec<Symbol>> {
        self.fold(region, steps, item, Vec::new(), &|_| false, &|_, region, mut items, item| {
            items.push(item);
            if items.len() > MOST_ITEMS { misfit("it makes a long list") } else { one(region, items) }
        })
    }

    /// Runs a generator over short lists, until the total is decided.
    fn fold<T: Clone>(
        &mut self,
        region: Region,
        steps: &[Step],
        item: &Expr,
        total: T,
        is_decided: &dyn Fn(&T) -> bool,
        combine: Combine<'_, 'a, T>,
    ) -> Cases<T> {
        match steps.split_first() {
            _ if is_decided(&total) => one(region, total),
            None => then(self.evaluate(region, item), |region, item| combine(self, region, total.clone(), item)),
            Some((Step::If(condition), rest)) => then(self.truth(region, condition), |region, truth| match truth {
                true => self.fold(region, rest, item, total.clone(), is_decided, combine),
                false => one(region, total.clone()),
            }),
            Some((Step::For(binder), rest)) => then(self.listed(region, &binder.source), |region, items| {
                items.into_iter().fold(one(region, total.clone()), |totals, symbol| {
                    then(totals, |region, total| {
                        self.scoped(|this| {
                            this.bind(&binder.pattern, symbol.clone())?;
                            this.fold(region, rest, item, total, is_decided, combine)
                        })
                    })
                })
            }),
        }
    }

    /// A number as the `min` or the `max` of some others, with no case for each that might be the one.
    pub fn extreme(&mut self, region: Region, expr: &Expr) -> Cases<(Operator, Vec<Symbol>)> {
        match &expr.kind {
            Kind::Arithmetic(operator @ (Operator::Min | Operator::Max), a, b) => {
                then(self.operands(region, *operator, a), |region, a| {
                    then(self.operands(region, *operator, b), |region, b| {
                        one(region, (*operator, [&a[..], &b].concat()))
                    })
                })
            }
            Kind::Arithmetic(operator @ (Operator::Add | Operator::Subtract), a, b)
                if let Kind::Int(shift @ 0..=64) = b.kind =>
            {
                then(self.extreme(region, a), |region, (kind, all)| {
                    let mut shifted = Vec::new();
                    for symbol in all {
                        let cases = arithmetic(region.clone(), *operator, &symbol, &int(shift))?;
                        shifted.extend(cases.into_iter().map(|case| case.1));
                    }
                    shifted.iter().for_each(|symbol| self.note_size(symbol));
                    one(region, (kind, shifted))
                })
            }
            Kind::Fold(fold @ (Fold::Least | Fold::Greatest), steps, item) if self.known_locals(expr).is_err() => {
                let operator = if *fold == Fold::Least { Operator::Min } else { Operator::Max };
                then(self.gathered(region, steps, item), |region, items| {
                    if items.is_empty() { Err(faulty()) } else { one(region, (operator, items)) }
                })
            }
            Kind::GameLet(index)
                if let definition = &self.game.lets[*index]
                    && definition.reads_state
                    && matches!(
                        definition.value.kind,
                        Kind::Fold(..) | Kind::Arithmetic(Operator::Min | Operator::Max, ..)
                    ) =>
            {
                self.deeper(|this| this.extreme(region, &definition.value))
            }
            _ => then(self.evaluate(region, expr), |region, symbol| one(region, (Operator::Min, vec![symbol]))),
        }
    }

    /// Numbers of which an expression is the `min`, or the `max`.
    fn operands(&mut self, region: Region, operator: Operator, expr: &Expr) -> Cases<Vec<Symbol>> {
        then(self.extreme(region, expr), |region, (kind, all)| {
            if kind == operator {
                return one(region, all);
            }
            all[1..].iter().fold(one(region, all[..1].to_vec()), |cases, item| {
                then(cases, |region, best| then(arithmetic(region, kind, &best[0], item), |r, best| one(r, vec![best])))
            })
        })
    }

    fn position(&mut self, region: Region, ruleset: &Expr, fields: &[Expr], outside: bool) -> Cases<Symbol> {
        if fields.len() > UNKNOWNS {
            return misfit("it leads to a state that is not a few numbers");
        }
        then(self.all(region, &[ruleset].into_iter().chain(fields).collect::<Vec<_>>()), |region, symbols| {
            let Symbol::Known(ruleset) = &symbols[0] else { return Err(nonlinear(&[&symbols[0]])) };
            let PlayedRuleset { id, is_misere: false } = PlayedRuleset::from_scalar(ruleset.int()) else {
                return misfit("it leads to misère play");
            };
            let mut target = Target { ruleset: id, fields: Vec::new(), lengths: Vec::new(), is_tested: outside };
            for (field, symbol) in fields.iter().zip(&symbols[1..]) {
                let numbers = match &field.ty {
                    Type::Int | Type::Bool => vec![symbol.clone()],
                    Type::List(item) if matches!(**item, Type::Int | Type::Bool) => {
                        short_items(symbol).inspect(|items| target.lengths.push(items.len()))?
                    }
                    _ => return misfit("it leads to a state that is not a few numbers"),
                };
                for number in numbers {
                    target.fields.push(number.linear()?);
                }
            }
            one(region, Symbol::Parts(vec![target]))
        })
    }
}
