//! What earlier entries have defined. It is changed in place, so an entry costs no more for those before it.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};
use std::path::PathBuf;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::purity::Effect;
use super::specialise::Closure;
use super::{Definition, Item, Names};
use crate::base::diagnostic::Diagnostic;
use crate::front::tree::{FunctionId, Program};
use crate::runtime::types::Spelt;

/// A slip is compared with so many of the latest names, and as many on each side of it in the alphabet.
const MOST_COMPARED: usize = 100;
const MOST_KEEPERS_NAMED: usize = 8;

#[derive(Default)]
pub struct Environment {
    pub names: PresentNames,
    /// What each imported file offers.
    pub files: FxHashMap<PathBuf, Names>,
    pub(super) prelude: Names,
    /// Why each function is impure, if it is.
    pub(super) effects: Vec<Option<Effect>>,
    /// The function that each top-level `let` of a function's type names.
    pub(super) aliases: FxHashMap<Item, FunctionId>,
    /// The source of each `fn` that has no name, by its number among the functions.
    pub(super) spellings: BTreeMap<usize, Vec<Spelt>>,
    /// The copy of a function or a game for the functions that it is given.
    pub(super) copies: IndexMap<(Item, Vec<Closure>), Item>,
    /// The definitions that mention each item.
    users: FxHashMap<Item, Vec<Item>>,
}

/// What an entry adds to the environment if it runs to its end.
#[derive(Default)]
pub struct Additions {
    pub(super) answer: Option<Definition>,
    pub(super) imported: Names,
    pub(super) own: Names,
    pub(super) files: FxHashMap<PathBuf, Names>,
    /// Each definition, with an item that it mentions.
    pub(super) mentions: Vec<(Item, Item)>,
}

/// How far the program had grown.
#[derive(Clone, Copy)]
pub struct Mark {
    globals: usize,
    pub(super) functions: usize,
    pub(super) games: usize,
    copies: usize,
    prelude: usize,
}

impl Environment {
    pub fn mark(&self, program: &Program) -> Mark {
        Mark {
            globals: program.globals.len(),
            functions: program.functions.len(),
            games: program.games.len(),
            copies: self.copies.len(),
            prelude: self.prelude.len(),
        }
    }

    /// Takes back what was checked since the mark. None of it may have run.
    pub fn rewind(&mut self, program: &mut Program, mark: Mark) {
        program.globals.truncate(mark.globals);
        program.functions.truncate(mark.functions);
        program.games.truncate(mark.games);
        self.effects.truncate(mark.functions);
        self.spellings.split_off(&mark.functions);
        self.copies.truncate(mark.copies);
        self.prelude.truncate(mark.prelude);
    }

    /// Makes an entry's names visible to later ones, and says who keeps a thing whose name was taken.
    pub fn publish(&mut self, program: &Program, additions: Additions) -> Vec<Diagnostic> {
        let Additions { answer, imported: mut visible, own, files, mentions } = additions;
        self.files.extend(files);
        for (user, item) in mentions {
            self.users.entry(item).or_default().push(user);
        }
        if let Some(answer) = answer {
            self.names.define("ans", answer);
        }
        visible.extend(own.clone());
        let mut replaced = Vec::new();
        for (name, &definition) in &visible {
            let old = self.names.define(name, definition).filter(|old| old.item != definition.item);
            replaced.extend(old.map(|old| (name, old.item)));
        }
        replaced.into_iter().filter_map(|(name, old)| kept_by(name, &self.keepers(program, old, &own))).collect()
    }

    /// The present names whose definitions mention an item, oldest first, less those that were just defined.
    fn keepers<'p>(&self, program: &'p Program, item: Item, fresh: &Names) -> Vec<&'p str> {
        let keeper = |user: &Item| {
            let name = user.name(program)?;
            let (turn, definition) = self.names.by_name.get(name)?;
            (definition.item == *user && !fresh.contains_key(name)).then_some((*turn, name))
        };
        let keepers: BTreeMap<usize, &str> = self.users.get(&item).into_iter().flatten().filter_map(keeper).collect();
        keepers.into_values().collect()
    }
}

fn kept_by(name: &str, keepers: &[&str]) -> Option<Diagnostic> {
    let named: Vec<String> = keepers.iter().take(MOST_KEEPERS_NAMED).map(|keeper| format!("`{keeper}`")).collect();
    let verb = match keepers.len() {
        0 => return None,
        1 => "keeps".into(),
        2..=MOST_KEEPERS_NAMED => "keep".into(),
        count => format!("and {} more keep", count - MOST_KEEPERS_NAMED),
    };
    let title = format!("`{name}` is defined again; {} {verb} the old one", named.join(", "));
    Some(Diagnostic::warning(title).help("enter a definition again to make it use the new one"))
}

/// The latest definition of each name. A definition's turn counts those that were made before it.
#[derive(Default)]
pub struct PresentNames {
    by_name: BTreeMap<String, (usize, Definition)>,
    by_turn: BTreeMap<usize, String>,
}

impl PresentNames {
    pub fn get(&self, name: &str) -> Option<&Definition> {
        self.by_name.get(name).map(|(_, definition)| definition)
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Definition)> {
        self.by_turn.values().map(|name| (name, &self.by_name[name].1))
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.by_name.keys()
    }

    /// The names that a word is most likely to be a slip for.
    pub(super) fn around(&self, word: &str) -> impl Iterator<Item = &String> {
        let before = self.by_name.range::<str, _>((Unbounded, Excluded(word))).rev().take(MOST_COMPARED);
        let after = self.by_name.range::<str, _>((Excluded(word), Unbounded)).take(MOST_COMPARED);
        before.chain(after).map(|(name, _)| name).chain(self.by_turn.values().rev().take(MOST_COMPARED))
    }

    /// Returns what the name meant before.
    fn define(&mut self, name: &str, definition: Definition) -> Option<Definition> {
        let turn = self.by_turn.last_key_value().map_or(0, |(last, _)| last + 1);
        self.by_turn.insert(turn, name.to_string());
        let (old_turn, old) = self.by_name.insert(name.to_string(), (turn, definition))?;
        self.by_turn.remove(&old_turn);
        Some(old)
    }
}
