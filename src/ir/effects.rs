//! What an expression does besides giving its value. Whatever fuses, hoists or reorders code asks here whether that
//! could be seen.

use crate::base::math::integer::{Operator, Unary};
use crate::front::tree::{Expr, Game, Kind, LocalId, MoveClause, Pattern, Program, Step};
use crate::runtime::builtins::{Action, Fold, Id};
use crate::runtime::types::Type;

/// How deep calls and `let`s are looked into. Past that, the answer is the cautious one.
const DEEPEST: usize = 4;
/// The largest literal that counts as a small number.
const SMALL: u64 = 1 << 10;

/// Of pure code, which changes no top-level variable. Names that the code itself declares are left out.
#[derive(Clone, Default)]
pub struct Effects {
    reads: Vec<LocalId>,
    writes: Vec<LocalId>,
    /// Whether it may leave by a `return`, a `break` or a `continue`.
    jumps: bool,
    may_fault: bool,
}

impl Effects {
    pub fn of(expr: &Expr) -> Effects {
        Effects::of_all([expr])
    }

    pub fn of_all<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Effects {
        let mut effects = Effects::default();
        let mut declarations = Vec::new();
        exprs.into_iter().for_each(|expr| effects.add(expr, &mut declarations));
        let is_outside = |id: &LocalId| !declarations.iter().any(|pattern: &Pattern| pattern.binds(*id));
        effects.reads.retain(is_outside);
        effects.writes.retain(is_outside);
        effects
    }

    /// Of what a comprehension does for each item of a source: its later steps, and then its own item.
    pub fn of_turn(fold: Fold, steps: &[Step], item: &Expr) -> Effects {
        let mut effects = Effects::of_all(steps.iter().map(Step::expr).chain([item]));
        effects.jumps |= matches!(fold, Fold::Any | Fold::All);
        effects
    }

    fn add(&mut self, expr: &Expr, declarations: &mut Vec<Pattern>) {
        // A `break` or a `continue` in the body of a loop stays inside that loop.
        let mut enclosed: Vec<*const Expr> = Vec::new();
        expr.visit(&mut |inner| {
            match &inner.kind {
                Kind::Local(id) => self.reads.push(*id),
                Kind::Let(pattern, _) => declarations.push(pattern.clone()),
                Kind::Assign(place, ..) | Kind::Edit(_, place, _) if let Kind::Local(id) = place.root.kind => {
                    self.writes.push(id)
                }
                Kind::For(_, body) | Kind::While(_, body) => body.visit(&mut |statement| {
                    if let Kind::Break | Kind::Continue = statement.kind {
                        enclosed.push(statement);
                    }
                }),
                Kind::Return(_) => self.jumps = true,
                Kind::Break | Kind::Continue => self.jumps |= !enclosed.contains(&std::ptr::from_ref(inner)),
                _ => {}
            }
            self.may_fault |= may_fault(inner);
        });
    }

    /// Whether it neither changes a variable from outside nor jumps out.
    pub fn is_self_contained(&self) -> bool {
        self.writes.is_empty() && !self.jumps
    }

    /// Whether it may run before other code, though it is written to run after, provided that its faults are dropped.
    pub fn may_precede(&self, other: &Effects) -> bool {
        self.is_self_contained() && !other.writes.iter().any(|id| self.reads.contains(id))
    }

    /// Whether, as the source of a loop, it may make each item only when the loop's body needs it.
    pub fn may_interleave(&self, body: &Effects) -> bool {
        self.may_precede(body) && !(body.jumps && self.may_fault)
    }
}

/// Whether this one node may.
fn may_fault(expr: &Expr) -> bool {
    use Operator::*;
    match &expr.kind {
        Kind::Arithmetic(Min | Max | And | Or | Xor, ..) => false,
        Kind::Arithmetic(Divide | Remainder, _, divisor) => !matches!(divisor.kind, Kind::Int(1..)),
        Kind::Index(of, _) => !matches!(of.ty, Type::Tuple(_)),
        Kind::Fold(fold, ..) => !matches!(fold, Fold::Any | Fold::All | Fold::List | Fold::Set),
        Kind::Builtin(builtin, _) => !matches!(builtin.id, Some(Id::ToList | Id::List | Id::Enumerate | Id::Zip)),
        Kind::Arithmetic(..) | Kind::Unary(..) | Kind::Slice(..) | Kind::Call(..) | Kind::GameLet(_) => true,
        Kind::Position { .. } | Kind::Assign(..) | Kind::Edit(..) => true,
        _ => false,
    }
}

/// What is known of the numbers that an expression reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    /// The fields are small, as those of a table are.
    Small,
    Any,
}

/// Judges whether code is cheap enough to run where the program might not have run it.
#[derive(Clone, Copy)]
pub struct Cost<'a> {
    pub program: &'a Program,
    pub game: &'a Game,
    pub numbers: Numbers,
}

impl Cost<'_> {
    /// Whether it asks no question, and each of its loops goes through a small range or a collection that exists.
    pub fn is_brief(self, expr: &Expr) -> bool {
        self.is_brief_within(expr, DEEPEST)
    }

    /// The same, of listing a clause's moves.
    pub fn is_brief_move(self, clause: &MoveClause) -> bool {
        clause.binders.iter().all(|binder| self.is_brief(&binder.source) && self.is_short(&binder.source))
            && clause.guard.iter().chain([&clause.target]).all(|expr| self.is_brief(expr))
    }

    fn is_brief_within(self, expr: &Expr, depth: usize) -> bool {
        // A function's arguments may be anything.
        let called = Cost { numbers: Numbers::Any, ..self };
        !expr.has(&mut |inner| match &inner.kind {
            Kind::While(..) => true,
            Kind::For(binder, _) => !self.is_short(&binder.source),
            Kind::Fold(_, steps, _) => {
                steps.iter().any(|step| matches!(step, Step::For(binder) if !self.is_short(&binder.source)))
            }
            Kind::Length(of) => matches!(of.ty, Type::Lazy(_)),
            Kind::GameLet(index) => depth == 0 || !self.is_brief_within(&self.game.lets[*index].value, depth - 1),
            Kind::Call(id, _) => depth == 0 || !called.is_brief_within(&self.program.functions[id.0].body, depth - 1),
            Kind::Builtin(builtin, _) if matches!(builtin.action, Action::Query(_)) => true,
            Kind::Builtin(builtin, arguments) => {
                use Id::*;
                // Any other number may be the size of the result.
                let sizes_nothing =
                    inner.ty.is_scalar() || matches!(builtin.id, Some(Copies | Replace | Split | Without));
                let is_modest = |argument: &Expr| match argument.ty {
                    Type::Int => sizes_nothing || self.is_small(argument),
                    _ => self.is_short(argument),
                };
                !arguments.iter().all(is_modest)
            }
            _ => false,
        })
    }

    /// Whether it is no range or lazy value that may be long.
    fn is_short(self, source: &Expr) -> bool {
        match (&source.kind, &source.ty) {
            (Kind::Range(low, high) | Kind::Through(low, high), _) => self.is_small(low) && self.is_small(high),
            (Kind::Builtin(builtin, arguments), _) if builtin.is(Id::Step) => self.is_short(&arguments[0]),
            (_, ty) => !matches!(ty, Type::Range | Type::Lazy(_)),
        }
    }

    /// Whether a number is at most a modest multiple of the lengths and the small numbers that it reads.
    fn is_small(self, number: &Expr) -> bool {
        use Operator::*;
        let is_literal = |expr: &Expr| matches!(expr.kind, Kind::Int(_));
        match &number.kind {
            Kind::Int(n) => n.unsigned_abs() <= SMALL,
            Kind::Local(_) => self.numbers == Numbers::Small,
            Kind::Length(of) => self.is_short(of),
            Kind::Unary(Unary::Popcount | Unary::BitLength | Unary::TrailingZeros, _) => true,
            Kind::Unary(_, a) | Kind::Arithmetic(Divide | ShiftRight, a, _) => self.is_small(a),
            Kind::Arithmetic(Remainder, _, b) => self.is_small(b),
            Kind::Arithmetic(Multiply, a, b) if !is_literal(a) && !is_literal(b) => false,
            Kind::Arithmetic(Power | ShiftLeft, ..) => false,
            Kind::Arithmetic(_, a, b) => self.is_small(a) && self.is_small(b),
            Kind::If(arms, Some(otherwise)) => arms.iter().all(|arm| self.is_small(&arm.1)) && self.is_small(otherwise),
            Kind::Block(only) if only.len() == 1 => self.is_small(&only[0]),
            _ => false,
        }
    }
}
