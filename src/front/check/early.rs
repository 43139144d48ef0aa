//! Tests the leading parts of a move's guard, which read no binder, before the binders.
//!
//! An answer can tell the order only where a binder's source would fault. Such a source is rewritten to be empty when
//! those parts are false, so that no later stage needs a rule of its own. The guard itself stays whole, and a part is
//! tested early only if it is sure not to fault, or the source is sure to: its fault must wait for a binding.

use crate::base::math::integer::{Comparison, Operator, Unary};
use crate::front::syntax::ast::Relation::{self, Compare};
use crate::front::tree::{Expr, Game, Kind, LocalId, MoveClause};
use crate::runtime::builtins::{self, Fold, Id};
use crate::runtime::types::Type;

/// The nodes of one expression that are examined, and the parts of one guard. Conditions copy them.
const MOST_NODES: usize = 200;
const MOST_PARTS: usize = 32;

pub fn test_early(game: &Game, clause: &mut MoveClause) {
    let Some(guard) = clause.guard.as_ref().filter(|_| !clause.binders.is_empty()) else { return };
    let mut parts = Vec::new();
    gather_parts(guard, &mut parts);
    let is_free = |part: &&Expr| !part.has(&mut |e| matches!(e.kind, Kind::Local(id) if clause.bound.contains(&id)));
    let leading: Vec<&Expr> = parts.into_iter().take_while(is_free).take(MOST_PARTS).collect();
    clause.opening = gate(game, &leading, &Hazards::new(game));
    for binder in &mut clause.binders {
        let hazards = Hazards::of(game, &binder.source);
        // A fingerprint counts each mention of `args`, so none may be copied.
        let reads_args = |gate: &Expr| gate.has(&mut |e| matches!(e.kind, Kind::Builtin(b, _) if b.is(Id::Args)));
        if !hazards.is_harmless()
            && let Some(gate) = gate(game, &leading, &hazards).filter(|gate| !reads_args(gate))
        {
            binder.source = emptied_unless(gate, binder.source.clone());
        }
    }
}

fn gather_parts<'e>(guard: &'e Expr, parts: &mut Vec<&'e Expr>) {
    match &guard.kind {
        Kind::And(all) => all.iter().for_each(|part| gather_parts(part, parts)),
        _ => parts.push(guard),
    }
}

/// A test that is false only if one of the parts is.
fn gate(game: &Game, parts: &[&Expr], source: &Hazards) -> Option<Expr> {
    let (&first, rest) = parts.split_first()?;
    let truth = |kind| Expr::new(kind, Type::Bool, first.span);
    let all = |mut tests: Vec<Expr>| if tests.len() == 1 { tests.remove(0) } else { truth(Kind::And(tests)) };
    let hazards = Hazards::of(game, first);
    // Where the source's faults are not all known, a mere sum must not keep a part from protecting it.
    if hazards.has_others || (hazards.may_overflow && !source.has_others) {
        let tests = || all(parts.iter().copied().cloned().collect());
        return (!source.conditions.is_empty()).then(|| truth(Kind::Or(vec![all(source.conditions.clone()), tests()])));
    }
    let passes = all([first.clone()].into_iter().chain(gate(game, rest, source)).collect());
    if hazards.conditions.is_empty() {
        return Some(passes);
    }
    Some(truth(Kind::Or(vec![truth(Kind::Not(Box::new(all(hazards.conditions)))), passes])))
}

fn emptied_unless(gate: Expr, source: Expr) -> Expr {
    let span = source.span;
    let choose = |then: Expr, otherwise: Kind| {
        let ty = then.ty.clone();
        let otherwise = Box::new(Expr::new(otherwise, ty.clone(), span));
        Expr::new(Kind::If(vec![(gate.clone(), then)], Some(otherwise)), ty, span)
    };
    // A range stays written out, since that is how the fast paths know it.
    let ends = |low: Box<Expr>, high: Box<Expr>| match low.kind {
        Kind::Int(first) if first > i64::MIN => (low, Box::new(choose(*high, Kind::Int(first - 1)))),
        _ => (Box::new(choose(*low, Kind::Int(1))), Box::new(choose(*high, Kind::Int(0)))),
    };
    let kind = match source.kind {
        Kind::Range(low, high) => {
            let (low, high) = ends(low, high);
            Kind::Range(low, high)
        }
        Kind::Through(low, last) => {
            let (low, last) = ends(low, last);
            Kind::Through(low, last)
        }
        _ => {
            let int = |n| Expr::int(n, span);
            let call = |name, arguments| Kind::Builtin(builtins::named(name)[0], arguments);
            let no_range = Kind::Range(Box::new(int(0)), Box::new(int(0)));
            let nothing = match &source.ty {
                Type::Range => no_range,
                Type::Set(_) | Type::Map(..) => Kind::Members(Vec::new()),
                Type::List(_) => Kind::Items(Vec::new()),
                Type::Grid => call("grid", vec![int(0), int(0)]),
                Type::Lazy(item) if **item == Type::Int => {
                    call("step", vec![Expr::new(no_range, Type::Range, span), int(1)])
                }
                Type::Lazy(_) => call("partitions", vec![int(-1)]),
                _ => return source,
            };
            return choose(source, nothing);
        }
    };
    Expr::new(kind, source.ty, span)
}

/// The ways in which an expression may fault.
struct Hazards<'g> {
    game: &'g Game,
    /// In the order of evaluation. If one is false, the expression faults.
    conditions: Vec<Expr>,
    /// Whether it may fault even if all of them hold.
    has_others: bool,
    /// By linear arithmetic, which is counted apart since nearly every source has some.
    may_overflow: bool,
    budget: usize,
}

impl<'g> Hazards<'g> {
    fn new(game: &'g Game) -> Self {
        Hazards { game, conditions: Vec::new(), has_others: false, may_overflow: false, budget: MOST_NODES }
    }

    fn of(game: &'g Game, expr: &Expr) -> Self {
        let mut hazards = Hazards::new(game);
        hazards.visit(expr);
        hazards
    }

    fn is_harmless(&self) -> bool {
        self.conditions.is_empty() && !self.has_others
    }

    fn need(&mut self, left: &Expr, relation: Relation, right: Expr) {
        let kind = Kind::Relations(Box::new(left.clone()), vec![(relation, right)]);
        self.conditions.push(Expr::new(kind, Type::Bool, left.span));
    }

    fn need_at_least(&mut self, number: &Expr, least: i64) {
        let is_natural = |id: LocalId| {
            let mut fields = self.game.layout.fields.iter().enumerate();
            fields.any(|(at, field)| field.natural && self.game.field_local(at) == id)
        };
        match number.kind {
            Kind::Int(n) if n >= least => {}
            Kind::Local(id) if least <= 0 && is_natural(id) => {}
            _ => self.need(number, Compare(Comparison::GreaterOrEqual), Expr::int(least, number.span)),
        }
    }

    /// For operands that may not run at all, whose conditions therefore prove no fault.
    fn visit_optional<'e>(&mut self, operands: impl IntoIterator<Item = &'e Expr>) {
        let before = self.conditions.len();
        operands.into_iter().for_each(|operand| self.visit(operand));
        self.has_others |= self.conditions.len() > before;
        self.conditions.truncate(before);
    }

    fn visit(&mut self, expr: &Expr) {
        if self.budget == 0 {
            self.has_others = true;
            return;
        }
        self.budget -= 1;
        match &expr.kind {
            Kind::Int(_) | Kind::Text(_) | Kind::Local(_) | Kind::Global(_) | Kind::OwnRuleset => {}
            Kind::GameLet(index) => self.visit(&self.game.lets[*index].value),
            Kind::Not(a) => self.visit(a),
            Kind::Length(a) => {
                self.visit(a);
                self.has_others |= matches!(a.ty, Type::Lazy(_));
            }
            Kind::Range(a, b) | Kind::Through(a, b) | Kind::Join(_, a, b) => [a, b].iter().for_each(|e| self.visit(e)),
            Kind::Items(all) | Kind::Members(all) => all.iter().for_each(|item| self.visit(item)),
            Kind::Block(all) if all.len() == 1 => self.visit(&all[0]),
            Kind::And(all) | Kind::Or(all) => {
                all.iter().take(1).for_each(|first| self.visit(first));
                self.visit_optional(all.iter().skip(1));
            }
            Kind::Relations(first, rest) => {
                self.visit(first);
                rest.iter().take(1).for_each(|(_, second)| self.visit(second));
                self.visit_optional(rest.iter().skip(1).map(|(_, operand)| operand));
            }
            Kind::If(arms, otherwise) => {
                self.visit_optional(arms.iter().flat_map(|(test, arm)| [test, arm]).chain(otherwise.as_deref()));
            }
            Kind::Fold(fold, steps, item) => {
                steps.iter().take(1).for_each(|first| self.visit(first.expr()));
                self.visit_optional(steps.iter().skip(1).map(|step| step.expr()).chain([&**item]));
                self.may_overflow |= matches!(fold, Fold::Combine(Operator::Add, _));
                self.has_others |= matches!(fold, Fold::Least | Fold::Greatest | Fold::Combine(Operator::Multiply, _));
            }
            Kind::Unary(operator, a) => {
                self.visit(a);
                match operator {
                    Unary::Isqrt | Unary::Popcount | Unary::BitLength => self.need_at_least(a, 0),
                    Unary::TrailingZeros => self.need(a, Compare(Comparison::NotEqual), Expr::int(0, a.span)),
                    Unary::Negate | Unary::Abs => self.may_overflow = true,
                }
            }
            Kind::Arithmetic(operator, a, b) => {
                [a, b].iter().for_each(|operand| self.visit(operand));
                self.arithmetic(*operator, a, b);
            }
            Kind::Index(of, index) => {
                [of, index].iter().for_each(|operand| self.visit(operand));
                match of.ty {
                    Type::List(_) => {
                        self.need_at_least(index, 0);
                        self.need(
                            index,
                            Compare(Comparison::Less),
                            Expr::new(Kind::Length(of.clone()), Type::Int, of.span),
                        );
                    }
                    Type::Map(..) => self.need(index, Relation::In, (**of).clone()),
                    Type::Tuple(_) => {}
                    _ => self.has_others = true,
                }
            }
            Kind::Builtin(builtin, arguments) => {
                use Id::*;
                arguments.iter().for_each(|argument| self.visit(argument));
                match builtin.id {
                    Some(Combinations | Tuples) => self.need_at_least(&arguments[1], 0),
                    Some(Divisors) => self.need_at_least(&arguments[0], 1),
                    Some(Contains | Enumerate | Gcd | IsPrime | List | Mex | Ord | Primes | Regions | Reversed) => {}
                    Some(Set | Sorted | Split | Str | Subsets | ToList | Zip) => {}
                    _ => self.has_others = true,
                }
            }
            Kind::Call(_, arguments) => {
                arguments.iter().for_each(|argument| self.visit(argument));
                self.has_others = true;
            }
            _ => self.has_others = true,
        }
    }

    fn arithmetic(&mut self, operator: Operator, a: &Expr, b: &Expr) {
        self.may_overflow |= matches!(operator, Operator::Add | Operator::Subtract | Operator::Multiply);
        match (operator, &a.kind, &b.kind) {
            (Operator::Divide | Operator::Remainder, _, Kind::Int(1..))
            | (Operator::ShiftRight, _, Kind::Int(0..64)) => {}
            (Operator::Divide | Operator::Remainder, ..) => {
                self.need(b, Compare(Comparison::NotEqual), Expr::int(0, b.span))
            }
            (Operator::Multiply, Kind::Int(_), _) | (Operator::Multiply, _, Kind::Int(_)) => {}
            (Operator::Multiply, ..) => self.has_others = true,
            (Operator::Power | Operator::ShiftLeft | Operator::ShiftRight, ..) => {
                self.need_at_least(b, 0);
                self.has_others = true;
            }
            _ => {}
        }
    }
}
