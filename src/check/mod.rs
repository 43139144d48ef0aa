//! Names, types and purity: a syntax tree in, a typed tree out. It runs nothing.

mod assertion;
mod body;
mod call;
mod declare;
mod expr;
mod game;
mod mismatch;
mod module;
mod operator;
mod purity;
mod signature;
mod statement;

use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use game::usage;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Result, Sources, Span};
use crate::runtime::{GameId, Host};
use crate::syntax::ast;
use crate::tree::{Expr, FunctionId, GlobalId, Program};
use crate::types::{Type, Unifier};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Game(GameId),
    Function(FunctionId),
    Global(GlobalId),
    /// A `let` of an imported file: a function of nothing, run when first read.
    Constant(FunctionId),
    /// Two imports define the name.
    Ambiguous,
}

#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub item: Item,
    /// Of its name.
    pub span: Span,
    /// Of its whole statement.
    pub statement: Span,
}

pub type Names = IndexMap<String, Definition>;

/// What earlier entries have defined.
#[derive(Clone, Default)]
pub struct Environment {
    pub program: Program,
    pub names: Names,
    /// What each imported file offers.
    pub files: FxHashMap<PathBuf, Names>,
    prelude: Names,
    /// Why each function is impure, if it is.
    effects: Vec<Option<purity::Effect>>,
    mentions: FxHashMap<Item, Vec<Item>>,
}

/// A file, or one entry of the REPL.
pub struct Entry<'a> {
    pub statements: Vec<ast::Statement>,
    /// The file as the user named it, and as the host does.
    pub path: Option<(&'a Path, &'a Path)>,
    /// Whether each value shown becomes `ans`.
    pub keeps_answer: bool,
}

pub struct Checked {
    pub environment: Environment,
    pub statements: Vec<Expr>,
    /// Of the last statement, if it is an expression.
    pub last_type: Option<Type>,
    pub warnings: Vec<Diagnostic>,
    pub outline: Outline,
}

/// How an entry's text names things, so that entries can be joined into one file.
#[derive(Clone, Default)]
pub struct Outline {
    /// Each place that defines or uses a top-level name; `None` is a built-in.
    pub names: Vec<(Span, Option<Item>)>,
    pub defined: Vec<Item>,
    /// The statements that only show a value, each with the `ans` that it made, and whether it changes anything.
    pub questions: Vec<(Span, Option<Item>, bool)>,
    pub imports: Vec<(Span, PathBuf)>,
}

/// What outlasts one pass over an entry.
struct Reader<'a> {
    sources: &'a mut Sources,
    host: &'a mut dyn Host,
    parsed: FxHashMap<PathBuf, Rc<[ast::Statement]>>,
}

struct Checker<'a, 'b> {
    environment: Environment,
    reader: &'a mut Reader<'b>,
    modules: Vec<module::Module>,
    /// The files whose imports are being followed.
    importing: Vec<(PathBuf, String)>,
    unchecked: IndexMap<Item, declare::Declaration>,
    /// How many definitions wait for the type of the one being checked.
    waiting: usize,
    body: body::Body,
    purity: purity::Ledger,
    unifier: Unifier,
    /// The type of each empty literal that its context did not give one.
    empties: FxHashMap<Span, Type>,
    outline: Outline,
}

pub fn check(environment: &Environment, entry: Entry, sources: &mut Sources, host: &mut dyn Host) -> Result<Checked> {
    let mut reader = Reader { sources, host, parsed: FxHashMap::default() };
    let statements: Rc<[ast::Statement]> = entry.statements.into();
    let mut empties = FxHashMap::default();
    loop {
        let known = empties.len();
        let mut checker = Checker {
            environment: environment.clone(),
            reader: &mut reader,
            modules: Vec::new(),
            importing: Vec::new(),
            unchecked: IndexMap::new(),
            waiting: 0,
            body: body::Body::default(),
            purity: purity::Ledger::default(),
            unifier: Unifier::default(),
            empties,
            outline: Outline::default(),
        };
        let checked = checker.entry(&statements, entry.path, entry.keeps_answer)?;
        if checker.empties.len() == known {
            return Ok(checked);
        }
        // Later uses have now fixed the empty literals' types. A second pass yields a tree with no unknown type in it.
        empties = checker.empties.iter().map(|(&span, ty)| (span, checker.unifier.settle(ty))).collect();
    }
}

impl Checker<'_, '_> {
    fn entry(
        &mut self,
        all: &Rc<[ast::Statement]>,
        path: Option<(&Path, &Path)>,
        keeps_answer: bool,
    ) -> Result<Checked> {
        self.importing.extend(path.map(|(shown, key)| (key.to_path_buf(), shown.display().to_string())));
        let main = self.declare_module(all, path.map(|path| path.0), true)?;
        let (mut statements, mut last_type) = (Vec::new(), None);
        for index in 0..all.len() {
            last_type = self.top_level(all, main, index, keeps_answer, &mut statements)?;
        }
        while let Some(&item) = self.unchecked.keys().next_back() {
            self.finish(item)?;
            self.unchecked.swap_remove(&item);
        }
        self.settle_purity()?;
        let warnings = self.publish(main);
        for definition in self.modules[main].own.values() {
            self.outline.names.push((definition.span, Some(definition.item)));
            self.outline.defined.push(definition.item);
        }
        let (environment, outline) = (std::mem::take(&mut self.environment), std::mem::take(&mut self.outline));
        Ok(Checked { environment, statements, last_type, warnings, outline })
    }

    /// Makes the entry's names visible to later ones, and says who keeps a thing whose name was taken.
    fn publish(&mut self, main: usize) -> Vec<Diagnostic> {
        let Environment { names, mentions, .. } = &mut self.environment;
        let mut replaced = Vec::new();
        for (name, definition) in self.modules[main].visible() {
            let old = names.shift_remove(&name).filter(|old| old.item != definition.item);
            replaced.extend(old.map(|old| (name.clone(), old.item)));
            names.insert(name, definition);
        }
        let own = &self.modules[main].own;
        let warning = |(name, old): (String, Item)| {
            let keeps =
                |definition: &Definition| mentions.get(&definition.item).is_some_and(|items| items.contains(&old));
            let keepers: Vec<String> = (names.iter())
                .filter(|(other, definition)| keeps(definition) && !own.contains_key(*other))
                .map(|(other, _)| format!("`{other}`"))
                .collect();
            let verb = if keepers.len() == 1 { "keeps" } else { "keep" };
            let title = format!("`{name}` is defined again; {} {verb} the old one", keepers.join(", "));
            (!keepers.is_empty())
                .then(|| Diagnostic::warning(title).help("enter a definition again to make it use the new one"))
        };
        replaced.into_iter().filter_map(warning).collect()
    }
}
