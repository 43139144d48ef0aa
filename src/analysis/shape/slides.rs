//! Move clauses whose last choice runs through a range. From one position to the next only the ends of the range
//! move, so a sweep can keep the values that it covers. The ends may be any expressions: the real rules compute them.

use std::ops::Bound;

use crate::base::math::integer::{Comparison, Operator, Unary};
use crate::front::syntax::ast::Relation;
use crate::front::tree::{Binder, Expr, Game, Kind, LocalId, MoveClause, Pattern};
use crate::runtime::builtins::Id;
use crate::runtime::types::Type;

pub struct Slide<'a> {
    /// The binders before the last.
    pub outer: &'a [Binder],
    pub choice: LocalId,
    pub low: &'a Expr,
    pub high: Bound<&'a Expr>,
    pub stride: Option<&'a Expr>,
    /// The first conditions of the guard, which leave an unbroken range.
    pub conditions: Vec<Condition<'a>>,
    /// The others.
    pub filters: Vec<&'a Expr>,
    target: &'a Expr,
}

pub enum Condition<'a> {
    /// It does not read the choice.
    Fixed(&'a Expr),
    /// Both sides are affine in the choice.
    Order(&'a Expr, Comparison, &'a Expr),
}

pub fn reads(expr: &Expr, local: LocalId) -> bool {
    expr.has(&mut |inner| matches!(inner.kind, Kind::Local(id) if id == local))
}

/// Whether it is the choice times something plus something.
fn is_affine(expr: &Expr, choice: LocalId) -> bool {
    match &expr.kind {
        _ if !reads(expr, choice) => true,
        Kind::Local(_) => true,
        Kind::Unary(Unary::Negate, a) => is_affine(a, choice),
        Kind::Arithmetic(Operator::Multiply, a, b) if reads(a, choice) && reads(b, choice) => false,
        Kind::Arithmetic(Operator::Add | Operator::Subtract | Operator::Multiply, a, b) => {
            is_affine(a, choice) && is_affine(b, choice)
        }
        _ => false,
    }
}

/// The comparisons that make up a condition, if they only bound the choice.
fn orders(condition: &Expr, choice: LocalId) -> Option<Vec<Condition<'_>>> {
    let Kind::Relations(first, rest) = &condition.kind else { return None };
    let mut pairs = Vec::new();
    let mut left = &**first;
    for (relation, right) in rest {
        match (*relation, right.range_ends()) {
            (Relation::Compare(comparison), _) if comparison.orders() => pairs.push((left, comparison, right)),
            (Relation::In, Some((low, Bound::Included(last)))) => {
                pairs.extend([(left, Comparison::GreaterOrEqual, low), (left, Comparison::LessOrEqual, last)]);
            }
            (Relation::In, Some((low, Bound::Excluded(high)))) => {
                pairs.extend([(left, Comparison::GreaterOrEqual, low), (left, Comparison::Less, high)]);
            }
            _ => return None,
        }
        left = right;
    }
    let fits = |side: &Expr| side.ty == Type::Int && is_affine(side, choice);
    pairs.into_iter().map(|(a, order, b)| (fits(a) && fits(b)).then_some(Condition::Order(a, order, b))).collect()
}

impl<'a> Slide<'a> {
    pub fn of(clause: &'a MoveClause) -> Option<Slide<'a>> {
        let (last, outer) = clause.binders.split_last()?;
        let Pattern::Local { id: choice, .. } = last.pattern else { return None };
        let mut source = &last.source;
        let mut stride = None;
        while let Kind::Builtin(builtin, arguments) = &source.kind {
            match (builtin.id?, &arguments[..]) {
                (Id::ToList | Id::List | Id::Reversed, [inner]) if stride.is_none() => source = inner,
                (Id::Step, [inner, step]) if stride.is_none() => (source, stride) = (inner, Some(step)),
                _ => return None,
            }
        }
        let (low, high) = source.range_ends()?;
        let (conditions, filters) = Default::default();
        let mut slide = Slide { outer, choice, low, high, stride, conditions, filters, target: &clause.target };
        clause.guard.iter().for_each(|guard| slide.require(guard));
        Some(slide)
    }

    /// Nothing is moved ahead of a filter, which might fail on the choices that it would spare it.
    fn require(&mut self, condition: &'a Expr) {
        match &condition.kind {
            Kind::And(all) => all.iter().for_each(|one| self.require(one)),
            _ if !self.filters.is_empty() => self.filters.push(condition),
            _ if !reads(condition, self.choice) => self.conditions.push(Condition::Fixed(condition)),
            _ if let Some(orders) = orders(condition, self.choice) => self.conditions.extend(orders),
            _ => self.filters.push(condition),
        }
    }

    /// The fields of the target, if the targets are an unbroken stretch of one line.
    pub fn line(&self) -> Option<&'a [Expr]> {
        let Kind::Position { ruleset, fields, .. } = &self.target.kind else { return None };
        let is_line = !reads(ruleset, self.choice) && fields.iter().all(|field| is_affine(field, self.choice));
        (is_line && self.filters.is_empty()).then_some(fields)
    }

    /// Whether a field only limits the choice, as in Fibonacci Nim: it has no say in where a choice leads.
    /// A line along one axis is left out, since a window serves it in any order of the sweep.
    pub fn is_limited_by(&self, game: &Game, field: usize) -> bool {
        let moving = |fields: &[Expr]| fields.iter().filter(|field| reads(field, self.choice)).count();
        let mut has_say = |expr: &Expr| reads_field(expr, game, field, DEEPEST);
        game.layout.fields[field].natural
            && self.outer.is_empty()
            && self.stride.is_none()
            && self.line().is_none_or(|fields| moving(fields) > 1)
            && !has_say(self.target)
            && !self.filters.iter().copied().any(&mut has_say)
    }
}

/// Of `let`s and calls that are looked into. Past that, the answer is the cautious one.
const DEEPEST: usize = 4;

fn reads_field(expr: &Expr, game: &Game, field: usize, depth: usize) -> bool {
    expr.has(&mut |inner| match inner.kind {
        Kind::Local(id) => id == game.field_local(field),
        Kind::GameLet(index) if game.lets[index].reads_state => {
            depth == 0 || reads_field(&game.lets[index].value, game, field, depth - 1)
        }
        _ => false,
    })
}
