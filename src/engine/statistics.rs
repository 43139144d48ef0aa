//! What was solved for each ruleset, and how.

use super::Engine;
use super::plan::{Method, Shape};
use crate::base::limits::describe_bytes;
use crate::solver::RulesetId;

const MOST_SHOWN: usize = 20;

impl Engine {
    /// A line for each ruleset that did any work, the busiest first.
    pub fn statistics(&self) -> String {
        let work = |ruleset: &RulesetId| {
            let rules = &self.rules[*ruleset];
            self.positions(*ruleset) + rules.claimed + rules.by_proof + self.solver.table(*ruleset).restored
        };
        let is_busy = |ruleset: &RulesetId| self.plan(*ruleset).original.is_none() && work(ruleset) > 0;
        let mut busy: Vec<RulesetId> = RulesetId::up_to(self.rules.len()).filter(is_busy).collect();
        busy.sort_by_key(|ruleset| std::cmp::Reverse(work(ruleset)));
        let line = |&ruleset: &RulesetId| {
            let rules = &self.rules[ruleset];
            let keys: usize = rules.twins.iter().map(|&twin| self.runtime().store.interner(twin).bytes()).sum();
            let tables = self.total(ruleset, |table| table.bytes() as u64) as usize;
            let positions = self.positions(ruleset);
            let measured =
                format!("{} moves, {:.3} s, ", self.total(ruleset, |table| table.moves), rules.time.as_secs_f64());
            format!(
                "{}: {positions} position{}, {}{}; {}\n",
                self.machine.runtime.quote_ruleset(ruleset),
                if positions == 1 { "" } else { "s" },
                if self.mode.measures { &measured } else { "" },
                describe_bytes(
                    tables + keys + rules.sieves.bytes() + rules.graphs.bytes() + kernel_bytes(&rules.plan.shape)
                ),
                self.describe_methods(ruleset)
            )
        };
        let rest = (busy.len() > MOST_SHOWN).then(|| format!("and {} more rulesets\n", busy.len() - MOST_SHOWN));
        busy.iter().take(MOST_SHOWN).map(line).chain(rest).collect()
    }

    /// How a ruleset's values have been found so far.
    pub fn methods(&self, ruleset: RulesetId) -> Vec<Method> {
        let rules = &self.rules[ruleset];
        let table = self.solver.table(ruleset);
        let mut methods = Vec::new();
        methods.extend((table.restored > 0).then_some(Method::Checkpoint(table.restored)));
        methods.extend((rules.claimed > 0).then_some(Method::Formula(rules.claimed)));
        methods.extend((rules.by_proof > 0).then_some(Method::Proof(rules.by_proof)));
        let has_kernel = table.filled > 0 || rules.plan.shape.heaps().is_some_and(|heaps| heaps.len() > 1);
        match &rules.plan.shape {
            Shape::Heaps(heaps) if has_kernel => {
                methods.push(Method::Heaps(heaps.method()));
                methods.extend(heaps.period.map(Method::Period));
            }
            Shape::Rays(_) if has_kernel => methods.push(Method::Rays),
            Shape::Leaps(_) if has_kernel => methods.push(Method::Leaps),
            Shape::Sweep(_) if has_kernel => methods.push(Method::Sweep),
            Shape::Tiling(tiling) => {
                methods.push(Method::Tiling);
                methods.extend(tiling.was_helped.then_some(Method::Threads));
            }
            _ => {}
        }
        methods.extend(rules.graphs.methods());
        methods.extend((rules.sieves.positions() > 0).then_some(Method::Sieve));
        let is_packed = rules.twins.iter().map(|&twin| self.solver.table(twin)).any(|table| table.moves > 0);
        let is_searched = !has_kernel || matches!(rules.plan.shape, Shape::None(_));
        if self.total(ruleset, |table| table.solved) > 0 && is_searched && (table.moves > 0 || rules.claimed == 0) {
            let table = self.solver.table(rules.plan.twin.unwrap_or(ruleset));
            let is_dense = table.is_mostly_dense() && !table.keys_are_places;
            methods.push(Method::Search { is_dense, is_compiled: is_packed || rules.is_compiled() });
        }
        methods.extend(is_packed.then_some(Method::Packed));
        let questions = self.total(ruleset, |table| table.questions);
        methods.extend((questions > 0).then_some(Method::Pruning(questions)));
        let droppings = self.total(ruleset, |table| table.droppings);
        methods.extend((droppings > 0).then_some(Method::Forgetting(droppings)));
        methods.extend((self.total(ruleset, |table| table.is_shared.into()) > 0).then_some(Method::Threads));
        methods.extend(rules.plan.reduces.then_some(Method::Reductions));
        methods
    }

    fn describe_methods(&self, ruleset: RulesetId) -> String {
        let methods: Vec<String> = self.methods(ruleset).iter().map(Method::to_string).collect();
        match self.plan(ruleset).shape {
            Shape::None(Some(reason)) if self.rules[ruleset].sieves.positions() == 0 => {
                format!("{} (no kernel fits: {reason})", methods.join(", "))
            }
            _ => methods.join(", "),
        }
    }

    /// How many the methods have solved.
    pub(super) fn positions(&self, ruleset: RulesetId) -> u64 {
        let valued = match &self.plan(ruleset).shape {
            Shape::Heaps(heaps) => self.solver.table(ruleset).solved.max(heaps.len() as u64),
            _ => self.total(ruleset, |table| table.solved + table.filled),
        };
        valued.max(self.rules[ruleset].sieves.positions()).max(self.rules[ruleset].graphs.positions())
    }
}

fn kernel_bytes(shape: &Shape) -> usize {
    match shape {
        Shape::Heaps(heaps) => heaps.bytes(),
        Shape::Rays(rays) => rays.bytes(),
        Shape::Leaps(leaps) => leaps.bytes(),
        Shape::Sweep(sweeping) => sweeping.bytes(),
        Shape::Tiling(tiling) => tiling.bytes(),
        _ => 0,
    }
}
