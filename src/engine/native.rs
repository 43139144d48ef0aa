//! Decides when a ruleset is solved by machine code that reads and fills its dense table itself.

use super::Engine;
use super::rules::Formula;
use crate::bytecode::{Rule, State, lower_rule};
use crate::diagnostic::{Result, Severity};
use crate::jit::{self, Compiling, Jit, Lookup, Solved};
use crate::runtime::builtins::queries::Query;
use crate::solver::Part;
use crate::solver::dense::{MAX_LANES, Tier};

#[derive(Default)]
pub struct Solving {
    /// Boxed, since machine code holds its address.
    entry: Box<jit::Entry>,
    /// The tier for which it was compiled.
    compiled: Option<(Tier, std::rc::Rc<jit::Search>)>,
    refused: bool,
}

impl Solving {
    pub fn has_compiled(&self) -> bool {
        self.compiled.is_some()
    }
}

impl Engine {
    /// Whether the table alone gives this ruleset's values, by a few scalar fields.
    fn is_tabulated(&self, ruleset: u32) -> bool {
        let rules = &self.rules[ruleset as usize];
        let layout = &rules.game.layout;
        layout.is_scalar()
            && (1..=MAX_LANES).contains(&layout.fields.len())
            && rules.formula == Formula::Never
            && !rules.reduces
    }

    /// `None` leaves the part to the general search, which also words any fault.
    #[inline]
    pub(super) fn solve_natively(&mut self, part: Part) -> Result<Option<u64>> {
        let (table, native) = (self.solver.table(part.family), &self.rules[part.family as usize].native);
        if native.refused || table.dense.index(part.key).is_none() {
            return Ok(None);
        }
        let search = match &native.compiled {
            Some((tier, search)) if *tier == table.dense.tier => search.clone(),
            _ => return Ok(if self.compile_search(part.family) { self.solve_natively(part)? } else { None }),
        };
        let coordinates = table.dense.coordinates(part.key);
        match jit::solve(self, &search, coordinates) {
            Solved::Value(value) => {
                // The solver stores it again.
                self.solver.table_mut(part.family).solved -= 1;
                Ok(Some(value))
            }
            Solved::Fault(fault)
                if fault.severity != Severity::Error || fault.names_position || self.solver.is_unwinding() =>
            {
                Err(fault)
            }
            _ => Ok(None),
        }
    }

    fn compile_search(&mut self, ruleset: u32) -> bool {
        let table = self.solver.table(ruleset);
        let tier = table.dense.tier;
        if self.machine.heat_wanted.is_none_or(|heat| table.expansions + table.moves / 4 < heat.into()) {
            return false;
        }
        let search = self.lookup(ruleset).filter(|_| tier != Tier::Long).and_then(|lookup| {
            let routine = lower_rule(self, ruleset, Rule::Options);
            jit::compile_search(self, routine, lookup, self.mode.measures)
        });
        let native = &mut self.rules[ruleset as usize].native;
        native.entry.point_at(search.as_deref().filter(|_| !self.mode.measures));
        native.refused = search.is_none();
        native.compiled = search.map(|search| (tier, search)).or(native.compiled.take());
        !native.refused
    }

    fn lookup(&mut self, ruleset: u32) -> Option<Lookup> {
        self.is_tabulated(ruleset).then(|| {
            let rules = &self.rules[ruleset as usize];
            let table = self.solver.table_mut(ruleset);
            Lookup {
                ruleset,
                layout: rules.game.layout.clone(),
                tier: table.dense.tier,
                table,
                entry: &*rules.native.entry,
            }
        })
    }
}

impl Compiling for Engine {
    fn jit(&mut self) -> &mut Jit {
        &mut self.jit
    }

    fn table_for(&mut self, ruleset: u32, query: Query, state: &State) -> Option<Lookup> {
        let rules = &self.rules[ruleset as usize];
        let bypassed = (state.outside && !rules.game.requires.is_empty()) || (query != Query::Sg && rules.knows_losing);
        if bypassed { None } else { self.lookup(ruleset) }
    }

    #[inline]
    fn value_of(&mut self, part: Part) -> Result<u64> {
        self.value(part)
    }
}
