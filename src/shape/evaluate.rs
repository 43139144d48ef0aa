//! Evaluates expressions on unknowns, splitting into cases wherever the result depends on them.

use smallvec::{SmallVec, smallvec};

use super::linear::{Linear, Region};
use super::{Misfit, Oracle, misfit};
use crate::math::integer::{Comparison, Operator, Unary};
use crate::runtime::Value;
use crate::runtime::builtins::{Action, Site};
use crate::syntax::ast::Relation;
use crate::tree::{Edit, Expr, Game, Kind, LocalId, Pattern};
use crate::types::Type;

const MOST_CASES: usize = 4096;
/// Of inlined functions and `let`s.
const DEEPEST: usize = 12;

#[derive(Clone, Debug)]
pub enum Symbol {
    Known(Value),
    /// A form divided by a positive number, rounding down.
    Quotient(Linear, i64),
    /// The whole square root of a form, plus a number.
    Root(Linear, i64),
    /// A sum of the ruleset's own positions, each as its fields.
    Parts(Vec<Vec<Linear>>),
}

pub type Cases<T> = Result<SmallVec<[(Region, T); 1]>, Misfit>;

pub struct Evaluator<'a> {
    pub oracle: &'a mut dyn Oracle,
    pub game: &'a Game,
    pub ruleset: u32,
    /// Innermost last.
    pub locals: Vec<(LocalId, Symbol)>,
    pub depth: usize,
    /// Steps left, so that rules which fit no shape cost little.
    pub fuel: usize,
}

impl Symbol {
    pub fn of(form: Linear) -> Symbol {
        if form.unknowns() == 0 { Symbol::Known(Value::Int(form.constant)) } else { Symbol::Quotient(form, 1) }
    }

    fn unknowns(&self) -> u8 {
        if let Symbol::Quotient(form, _) | Symbol::Root(form, _) = self { form.unknowns() } else { 0 }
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

fn one<T>(region: Region, result: T) -> Cases<T> {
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
        (.., Some((a, divisor)), Some((b, 1))) => split(region, a.mix(1, &b, -divisor)?),
        (.., Some((a, 1)), Some((b, divisor))) => split(region, a.mix(divisor, &b, -1)?.plus(divisor - 1)?),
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

fn compare(region: Region, a: &Symbol, comparison: Comparison, b: &Symbol) -> Cases<bool> {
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
        (Operator::ShiftRight, _, &Symbol::Known(Value::Int(n @ 0..10)), Some((form, divisor @ ..1024)), _) => {
            quotient(form, divisor << n)
        }
        _ => return Err(nonlinear(&[a, b])),
    };
    one(region, result)
}

fn faulty() -> Misfit {
    Misfit { reason: "a part of it fails when tried by itself", wanted: 0 }
}

impl Evaluator<'_> {
    fn local(&self, id: LocalId) -> Option<&Symbol> {
        self.locals.iter().rfind(|local| local.0 == id).map(|local| &local.1)
    }

    pub fn bind(&mut self, pattern: &Pattern, symbol: Symbol) -> Result<(), Misfit> {
        match (pattern, symbol) {
            (Pattern::Ignore, _) => {}
            (Pattern::Local { id, mutable: false }, symbol) => self.locals.push((*id, symbol)),
            (Pattern::Tuple(patterns), Symbol::Known(tuple)) => {
                patterns
                    .iter()
                    .zip(tuple.items())
                    .try_for_each(|(pattern, item)| self.bind(pattern, Symbol::Known(item)))?;
            }
            _ => return misfit("it has a `var`"),
        }
        Ok(())
    }

    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        let result = inside(self);
        self.locals.truncate(outer);
        result
    }

    pub fn evaluate(&mut self, region: Region, expr: &Expr) -> Cases<Symbol> {
        self.fuel = self.fuel.checked_sub(1).ok_or(Misfit { reason: "its rules have too many cases", wanted: 0 })?;
        let followed = self.follow(region.clone(), expr);
        let Err(misfit) = followed else { return followed };
        // What cannot be followed step by step can still be run, if it reads no unknown.
        let (mut locals, mut wanted, mut asks) = (Vec::new(), misfit.wanted, false);
        let mut is_open = false;
        expr.has(&mut |inner| {
            match &inner.kind {
                Kind::Local(id) => match self.local(*id) {
                    Some(Symbol::Known(value)) => locals.push((*id, value.clone())),
                    Some(symbol) => (is_open, wanted) = (true, wanted | symbol.unknowns()),
                    None => {}
                },
                Kind::GameLet(index) => is_open |= self.game.lets[*index].reads_state,
                Kind::Builtin(builtin, _) => asks |= matches!(builtin.action, Action::Query(_)),
                Kind::Return(_) | Kind::Assign(..) | Kind::Edit(..) | Kind::Break | Kind::Continue => is_open = true,
                _ => {}
            }
            false
        });
        if is_open || asks || expr.ty == Type::Position || self.fuel < 64 {
            return Err(Misfit { wanted, ..misfit });
        }
        self.fuel -= 64;
        one(region, Symbol::Known(self.oracle.evaluate(expr, &locals).ok_or(faulty())?))
    }

    pub fn truth(&mut self, region: Region, expr: &Expr) -> Cases<bool> {
        then(self.evaluate(region, expr), |region, symbol| match symbol {
            Symbol::Known(truth) => one(region, truth.int() != 0),
            other => Err(nonlinear(&[&other])),
        })
    }

    fn all(&mut self, region: Region, exprs: &[&Expr]) -> Cases<SmallVec<[Symbol; 2]>> {
        let Some((last, before)) = exprs.split_last() else { return one(region, SmallVec::new()) };
        let earlier = self.all(region, before);
        then(earlier, |region, symbols| {
            then(self.evaluate(region, last), |region, symbol| {
                one(region, symbols.iter().cloned().chain([symbol]).collect())
            })
        })
    }

    /// Applies a function of values, if the operands are all known.
    fn on_values(
        &mut self,
        region: Region,
        exprs: &[&Expr],
        apply: &mut dyn FnMut(&mut Self, &[Value]) -> Option<Value>,
    ) -> Cases<Symbol> {
        let operands = self.all(region, exprs);
        then(operands, |region, symbols| {
            let known = |symbol: &Symbol| if let Symbol::Known(value) = symbol { Some(value.clone()) } else { None };
            let values: Option<SmallVec<[Value; 2]>> = symbols.iter().map(known).collect();
            let values = values.ok_or_else(|| nonlinear(&symbols.iter().collect::<Vec<_>>()))?;
            one(region, Symbol::Known(apply(self, &values).ok_or(faulty())?))
        })
    }

    fn deeper(&mut self, region: Region, expr: &Expr) -> Cases<Symbol> {
        if self.depth == DEEPEST {
            return misfit("it calls functions too deeply");
        }
        self.depth += 1;
        let cases = self.evaluate(region, expr);
        self.depth -= 1;
        cases
    }

    fn follow(&mut self, region: Region, expr: &Expr) -> Cases<Symbol> {
        let known = |region, value: Option<Value>| one(region, Symbol::Known(value.ok_or(faulty())?));
        let as_symbol = |cases: Cases<bool>| then(cases, |region, truth| one(region, Symbol::Known(truth.into())));
        match &expr.kind {
            Kind::Int(n) => known(region, Some(Value::Int(*n))),
            Kind::Local(id) => one(region, self.local(*id).ok_or(faulty())?.clone()),
            Kind::Global(id) => known(region, self.oracle.global(id.0)),
            Kind::OwnRuleset => known(region, Some(Value::Int(self.ruleset.into()))),
            Kind::GameLet(index) if self.game.lets[*index].reads_state => {
                self.deeper(region, &self.game.lets[*index].value)
            }
            Kind::GameLet(index) => known(region, self.oracle.game_let(*index)),
            Kind::Arithmetic(operator, a, b) => {
                then(self.all(region, &[a, b]), |region, ab| arithmetic(region, *operator, &ab[0], &ab[1]))
            }
            Kind::Unary(operator, a) => then(self.evaluate(region, a), |region, a| unary(region, *operator, a)),
            Kind::Not(inner) => as_symbol(then(self.truth(region, inner), |region, truth| one(region, !truth))),
            Kind::And(operands) | Kind::Or(operands) => {
                let deciding = matches!(expr.kind, Kind::Or(_));
                as_symbol(operands.iter().fold(one(region, !deciding), |cases, operand| {
                    then(
                        cases,
                        |region, truth| {
                            if truth == deciding { one(region, truth) } else { self.truth(region, operand) }
                        },
                    )
                }))
            }
            Kind::Relations(first, rest) => {
                let start = then(self.evaluate(region, first), |region, left| one(region, Some(left)));
                let end = rest.iter().fold(start, |cases, (relation, right)| {
                    then(cases, |region, left| match left {
                        Some(left) => self.relation(region, &left, *relation, right),
                        None => one(region, None),
                    })
                });
                as_symbol(then(end, |region, last| one(region, last.is_some())))
            }
            Kind::If(arms, Some(otherwise)) if arms.len() <= DEEPEST => self.conditional(region, arms, otherwise),
            Kind::Block(statements) if statements.len() <= 4 * DEEPEST => self.block(region, statements),
            Kind::Call(id, arguments) if arguments.len() <= DEEPEST => {
                let function = self.oracle.program().functions[id.0].clone();
                if function.memo && arguments.is_empty() {
                    return misfit("it reads an imported `let`");
                }
                let arguments = self.all(region, &arguments.iter().collect::<Vec<_>>());
                then(arguments, |region, symbols| {
                    let outer = std::mem::replace(&mut self.locals, (0..).map(LocalId).zip(symbols).collect());
                    let cases = self.deeper(region, &function.body);
                    self.locals = outer;
                    cases
                })
            }
            Kind::Index(list, index) if !matches!(list.ty, Type::Map(..)) => {
                self.on_values(region, &[list, index], &mut |_, values| {
                    usize::try_from(values[1].int()).ok().filter(|&at| at < values[0].len()).map(|at| values[0].at(at))
                })
            }
            Kind::Length(list) if matches!(list.ty, Type::List(_)) => {
                self.on_values(region, &[list], &mut |_, values| Some(values[0].len().into()))
            }
            Kind::Range(low, high) => {
                self.on_values(region, &[low, high], &mut |_, ends| Some(Value::range(ends[0].int(), ends[1].int())))
            }
            Kind::Builtin(builtin, _) if builtin.signature == "position" => one(region, Symbol::Parts(Vec::new())),
            Kind::Builtin(builtin, arguments)
                if let (Action::Pure(native), ..=DEEPEST) = (builtin.action, arguments.len()) =>
            {
                let site =
                    Site { arguments: arguments.iter().map(|a| a.ty.clone()).collect(), result: expr.ty.clone() };
                self.on_values(region, &arguments.iter().collect::<Vec<_>>(), &mut |this, values| {
                    this.oracle.call(native, values, &site)
                })
            }
            Kind::Position { ruleset, fields, outside } => {
                let operands =
                    self.all(region, &[&**ruleset].into_iter().chain(fields.iter().take(DEEPEST)).collect::<Vec<_>>());
                then(operands, |region, symbols| match &symbols[0] {
                    Symbol::Known(ruleset)
                        if ruleset.int() == self.ruleset.into() && (!outside || self.game.requires.is_empty()) =>
                    {
                        one(
                            region,
                            Symbol::Parts(vec![symbols[1..].iter().map(Symbol::linear).collect::<Result<_, _>>()?]),
                        )
                    }
                    _ => misfit("it leads to another ruleset"),
                })
            }
            Kind::Join(Edit::AddPosition, left, right) => {
                then(self.all(region, &[left, right]), |region, sides| match &sides[..] {
                    [Symbol::Parts(left), Symbol::Parts(right)] => {
                        one(region, Symbol::Parts([&left[..], right].concat()))
                    }
                    _ => misfit("it leads to another ruleset"),
                })
            }
            _ => misfit("it uses the state in a loop, a collection or a query"),
        }
    }

    /// The right operand in the cases where the relation holds, and `None` in the others.
    fn relation(&mut self, region: Region, left: &Symbol, relation: Relation, right: &Expr) -> Cases<Option<Symbol>> {
        let wanted = relation != Relation::NotIn;
        if let (Relation::In | Relation::NotIn, Kind::Range(low, high)) = (relation, &right.kind) {
            return then(self.all(region, &[low, high]), |region, ends| {
                let inside = then(at_least(region, left, &ends[0]), |region, above| {
                    if above { compare(region, left, Comparison::Less, &ends[1]) } else { one(region, false) }
                });
                // No relation can follow a range with an unknown end, so a stand-in will do.
                then(inside, |region, inside| one(region, (inside == wanted).then(|| Symbol::Parts(Vec::new()))))
            });
        }
        then(self.evaluate(region, right), |region, right| {
            let cases = match (relation, left, &right) {
                (Relation::Compare(comparison), ..) => compare(region, left, comparison, &right),
                (_, Symbol::Known(item), Symbol::Known(collection)) => one(region, collection.contains(item) == wanted),
                (_, Symbol::Quotient(..), Symbol::Known(items @ (Value::Ints(_) | Value::Bits(_) | Value::Set(_))))
                    if items.len() <= 32 =>
                {
                    let found = items.items().fold(one(region, false), |cases, item| {
                        let item = Symbol::Known(item);
                        then(cases, |region, found| {
                            if found { one(region, true) } else { compare(region, left, Comparison::Equal, &item) }
                        })
                    });
                    then(found, |region, found| one(region, found == wanted))
                }
                _ => Err(nonlinear(&[left, &right])),
            };
            then(cases, |region, holds| one(region, holds.then(|| right.clone())))
        })
    }

    fn conditional(&mut self, region: Region, arms: &[(Expr, Expr)], otherwise: &Expr) -> Cases<Symbol> {
        let Some(((condition, block), rest)) = arms.split_first() else { return self.evaluate(region, otherwise) };
        then(self.truth(region, condition), |region, truth| {
            if truth { self.evaluate(region, block) } else { self.conditional(region, rest, otherwise) }
        })
    }

    fn block(&mut self, region: Region, statements: &[Expr]) -> Cases<Symbol> {
        match statements {
            [tail] => self.evaluate(region, tail),
            [Expr { kind: Kind::Let(pattern, value), .. }, rest @ ..] => {
                then(self.evaluate(region, value), |region, symbol| {
                    self.scoped(|this| this.bind(pattern, symbol).and_then(|()| this.block(region, rest)))
                })
            }
            _ => misfit("it uses the state in a loop or an assignment"),
        }
    }
}

fn unary(region: Region, operator: Unary, a: Symbol) -> Cases<Symbol> {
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
