//! One run through the rules: what it has assumed of the unknowns, and what its names hold.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Target;
use crate::analysis::proof::Result;
use crate::automata::{Atom, Conjunction, Linear};
use crate::front::tree::LocalId;
use crate::runtime::Value;
use crate::runtime::list::Storage;
use crate::runtime::types::Type;

/// A value that may depend on the unknowns.
#[derive(Clone, Debug)]
pub enum Symbol {
    /// Any scalar.
    Number(Linear),
    Known(Value),
    /// A tuple or a list.
    Items(Vec<Symbol>),
    /// Its end is left out.
    Range(Linear, Linear),
    Parts(Vec<Target>),
}

impl Default for Symbol {
    fn default() -> Symbol {
        Symbol::Items(Vec::new())
    }
}

impl From<bool> for Symbol {
    fn from(truth: bool) -> Symbol {
        Symbol::Number(i128::from(truth).into())
    }
}

impl Symbol {
    pub fn of(value: Value) -> Symbol {
        value.as_int().map_or(Symbol::Known(value), |n| Symbol::Number(i128::from(n).into()))
    }

    pub fn number(self) -> Linear {
        if let Symbol::Number(form) = self { form } else { Linear::default() }
    }

    /// Its value, if each of its forms has one.
    pub fn value(&self, ty: &Type, number: &dyn Fn(&Linear) -> Option<i128>) -> Option<Value> {
        let int = |form| i64::try_from(number(form)?).ok();
        match (self, ty) {
            (Symbol::Number(form), _) => int(form).map(Value::Int),
            (Symbol::Known(value), _) => Some(value.clone()),
            (Symbol::Range(low, high), _) => Some(Value::range(int(low)?, int(high)?)),
            (Symbol::Items(items), Type::Tuple(_) | Type::List(_)) => {
                let item_type =
                    |at: usize| if let Type::Tuple(types) = ty { Some(types[at].clone()) } else { ty.item() };
                let item = |(at, item): (usize, &Symbol)| item.value(&item_type(at)?, number);
                let items: Vec<Value> = items.iter().enumerate().map(item).collect::<Option<_>>()?;
                Some(Storage::of(ty).collect(items.into_iter()))
            }
            _ => None,
        }
    }

    /// In numbers. A known value is shared, and so counts as one.
    pub fn size(&self) -> usize {
        match self {
            Symbol::Items(items) => 1 + items.iter().map(Symbol::size).sum::<usize>(),
            Symbol::Parts(parts) => parts.iter().map(|part| part.numbers.len()).sum(),
            _ => 1,
        }
    }

    /// The forms in it.
    pub fn forms(&self) -> Vec<&Linear> {
        match self {
            Symbol::Number(form) => vec![form],
            Symbol::Range(low, high) => vec![low, high],
            Symbol::Items(items) => items.iter().flat_map(Symbol::forms).collect(),
            Symbol::Known(_) | Symbol::Parts(_) => Vec::new(),
        }
    }
}

#[derive(Clone)]
pub enum Jump {
    Break,
    Continue,
    Return(Symbol),
}

#[derive(Clone, Default)]
pub struct Path {
    pub atoms: Conjunction,
    pub locals: Rc<FxHashMap<LocalId, Symbol>>,
    /// The game's `let`s that it has read.
    pub lets: Rc<FxHashMap<usize, Symbol>>,
    /// While there is one, nothing is evaluated.
    pub jump: Option<Jump>,
}

impl Path {
    pub fn set(&mut self, local: LocalId, symbol: Symbol) {
        Rc::make_mut(&mut self.locals).insert(local, symbol);
    }

    pub fn with(mut self, atom: Atom) -> Path {
        self.atoms.push(atom);
        self
    }

    /// Whether a form is at least 0, if one atom alone settles that. The automata drop the other dead paths.
    fn settles(&self, form: &Linear) -> Option<bool> {
        let facts = self.atoms.iter().flat_map(|atom| match atom {
            Atom::Natural(known) => vec![known.clone()],
            Atom::Zero(known) => vec![known.clone(), -known.clone()],
            _ => Vec::new(),
        });
        facts.chain([Linear::default()]).find_map(|known| {
            Atom::Natural(form.clone() - known.clone())
                .decided()
                .filter(|&holds| holds)
                .or_else(|| Atom::Natural(form.clone() + known).decided().filter(|&holds| !holds))
        })
    }

    /// The paths on which a form is at least 0, and on which it is not.
    pub fn by_sign(self, form: Linear) -> Paths<bool> {
        match self.settles(&form) {
            Some(holds) => vec![(self, holds)],
            None => vec![
                (self.clone().with(Atom::Natural(form.clone())), true),
                (self.with(Atom::Natural(-form - 1)), false),
            ],
        }
    }

    /// The paths on which a form is 0, and on which it is not.
    pub fn by_zero(self, form: Linear) -> Paths<bool> {
        let is_excluded = self.atoms.contains(&Atom::NotZero(form.clone()));
        match [self.settles(&form), self.settles(&-form.clone())] {
            [Some(true), Some(true)] => vec![(self, true)],
            sides if is_excluded || sides.contains(&Some(false)) => vec![(self, false)],
            _ => vec![(self.clone().with(Atom::Zero(form.clone())), true), (self.with(Atom::NotZero(form)), false)],
        }
    }
}

/// Together they cover a path, but for where it faults.
pub type Paths<T> = Vec<(Path, T)>;

pub fn only<T>(path: Path, result: T) -> Result<Paths<T>> {
    Ok(vec![(path, result)])
}

pub fn then<A, B: Default>(paths: Paths<A>, mut next: impl FnMut(Path, A) -> Result<Paths<B>>) -> Result<Paths<B>> {
    let mut all = Vec::new();
    for (path, result) in paths {
        all.extend(if path.jump.is_some() { only(path, B::default()) } else { next(path, result) }?);
    }
    Ok(all)
}

pub fn map<A, B: Default>(paths: Paths<A>, mut change: impl FnMut(A) -> B) -> Result<Paths<B>> {
    then(paths, |path, result| only(path, change(result)))
}

/// Goes through some items in turn, with a result so far.
pub fn fold<I, T: Default>(
    path: Path,
    start: T,
    items: impl IntoIterator<Item = I>,
    mut step: impl FnMut(Path, T, &I) -> Result<Paths<T>>,
) -> Result<Paths<T>> {
    items.into_iter().try_fold(vec![(path, start)], |paths, item| then(paths, |path, so_far| step(path, so_far, &item)))
}
