//! Changing a typed tree in place: the parts of an expression, and new numbers for its locals.

use rustc_hash::FxHashMap;

use crate::front::tree::{Expr, Kind, LocalId, Pattern, Place, Step};

/// What a name stands for inside one function or game.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Local(usize),
    GameLet(usize),
    OwnRuleset,
}

impl Slot {
    pub fn of(kind: &Kind) -> Option<Slot> {
        match *kind {
            Kind::Local(id) => Some(Slot::Local(id.0)),
            Kind::GameLet(index) => Some(Slot::GameLet(index)),
            Kind::OwnRuleset => Some(Slot::OwnRuleset),
            _ => None,
        }
    }
}

/// A local that it has not been told of gets the next free number.
#[derive(Default)]
pub struct Renumbering {
    pub meanings: FxHashMap<Slot, Kind>,
    pub count: usize,
}

impl Renumbering {
    /// These become the first locals.
    pub fn of(first: impl Iterator<Item = Slot>) -> Renumbering {
        let mut renumbering = Renumbering::default();
        first.for_each(|slot| _ = renumbering.assign(slot));
        renumbering
    }

    pub fn fresh(&mut self) -> LocalId {
        self.count += 1;
        LocalId(self.count - 1)
    }

    pub fn assign(&mut self, slot: Slot) -> LocalId {
        let id = self.fresh();
        self.meanings.insert(slot, Kind::Local(id));
        id
    }

    pub fn local(&mut self, id: &mut LocalId) {
        *id = match self.meanings.get(&Slot::Local(id.0)) {
            Some(&Kind::Local(new)) => new,
            _ => self.assign(Slot::Local(id.0)),
        };
    }

    pub fn pattern(&mut self, pattern: &mut Pattern) {
        match pattern {
            Pattern::Local { id, .. } => self.local(id),
            Pattern::Tuple(patterns) => patterns.iter_mut().for_each(|pattern| self.pattern(pattern)),
            Pattern::Ignore | Pattern::Global(_) => {}
        }
    }

    /// Renumbers what this one node reads or binds.
    pub fn node(&mut self, kind: &mut Kind) {
        if let Some(meaning) = Slot::of(kind).and_then(|slot| self.meanings.get(&slot)) {
            return *kind = meaning.clone();
        }
        match kind {
            Kind::Local(id) => self.local(id),
            Kind::Let(pattern, _) => self.pattern(pattern),
            Kind::For(binder, _) => self.pattern(&mut binder.pattern),
            Kind::Fold(_, steps, _) => self.steps(steps),
            _ => {}
        }
    }

    pub fn steps(&mut self, steps: &mut [Step]) {
        for step in steps {
            if let Step::For(binder) = step {
                self.pattern(&mut binder.pattern);
            }
        }
    }

    pub fn apply(&mut self, expr: &mut Expr) {
        self.node(&mut expr.kind);
        children(&mut expr.kind).into_iter().for_each(|child| self.apply(child));
    }
}

pub fn step_expr(step: &mut Step) -> &mut Expr {
    match step {
        Step::For(binder) => &mut binder.source,
        Step::If(condition) => condition,
    }
}

fn place_exprs(place: &mut Place) -> impl Iterator<Item = &mut Expr> {
    [&mut *place.root].into_iter().chain(place.path.iter_mut().map(|(index, _)| index))
}

/// In the order of the source.
pub fn children(kind: &mut Kind) -> Vec<&mut Expr> {
    match kind {
        Kind::Int(_) | Kind::Text(_) | Kind::Local(_) | Kind::Global(_) | Kind::GameLet(_) => Vec::new(),
        Kind::OwnRuleset | Kind::Break | Kind::Continue => Vec::new(),
        Kind::Unary(_, a) | Kind::Not(a) | Kind::Length(a) | Kind::Let(_, a) | Kind::Return(a) => vec![a],
        Kind::Range(a, b) | Kind::Arithmetic(_, a, b) | Kind::Index(a, b) | Kind::Join(_, a, b) => vec![a, b],
        Kind::Through(a, b) | Kind::While(a, b) => vec![a, b],
        Kind::Items(all) | Kind::Members(all) | Kind::And(all) | Kind::Or(all) | Kind::Block(all) => {
            all.iter_mut().collect()
        }
        Kind::Builtin(_, all) | Kind::Call(_, all) | Kind::Ruleset(_, all) => all.iter_mut().collect(),
        Kind::Relations(first, rest) => [&mut **first].into_iter().chain(rest.iter_mut().map(|(_, e)| e)).collect(),
        Kind::Slice(of, low, high) => [of].into_iter().chain(low).chain(high).map(|e| &mut **e).collect(),
        Kind::Position { ruleset, fields, .. } => [&mut **ruleset].into_iter().chain(fields).collect(),
        Kind::Fold(_, steps, item) => steps.iter_mut().map(step_expr).chain([&mut **item]).collect(),
        Kind::If(arms, otherwise) => {
            arms.iter_mut().flat_map(|(a, b)| [a, b]).chain(otherwise.as_deref_mut()).collect()
        }
        Kind::Assign(place, _, value) => place_exprs(place).chain([&mut **value]).collect(),
        Kind::Edit(_, place, operand) => place_exprs(place).chain(operand.as_deref_mut()).collect(),
        Kind::For(binder, body) => vec![&mut binder.source, body],
    }
}
