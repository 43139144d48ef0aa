//! What was solved for each ruleset, and how.

use super::Engine;
use super::rules::Rules;
use crate::limits::describe_bytes;
use crate::solver::Table;

const MOST_SHOWN: usize = 20;

impl Engine {
    /// A line for each ruleset that did any work, the busiest first.
    pub fn statistics(&self) -> String {
        let work = |ruleset: &u32| self.solver.table(*ruleset).solved + self.rules[*ruleset as usize].claimed;
        let mut busy: Vec<u32> = (0..self.rules.len() as u32).filter(|ruleset| work(ruleset) > 0).collect();
        busy.sort_by_key(|ruleset| std::cmp::Reverse(work(ruleset)));
        let line = |&ruleset: &u32| {
            let (rules, table) = (&self.rules[ruleset as usize], self.solver.table(ruleset));
            let measured = format!("{} moves, {:.3} s, ", table.moves, rules.time.as_secs_f64());
            format!(
                "{}: {} positions, {}{}; {}\n",
                self.machine.runtime.quote_ruleset(ruleset),
                table.solved,
                if self.mode.measures { &measured } else { "" },
                describe_bytes(table.bytes()),
                method(rules, table)
            )
        };
        let rest = (busy.len() > MOST_SHOWN).then(|| format!("and {} more rulesets\n", busy.len() - MOST_SHOWN));
        busy.iter().take(MOST_SHOWN).map(line).chain(rest).collect()
    }
}

fn method(rules: &Rules, table: &Table) -> String {
    let mut methods = Vec::new();
    if rules.claimed > 0 {
        methods.push(format!("formula ({} answers)", rules.claimed));
    }
    if table.solved > 0 && (table.moves > 0 || rules.claimed == 0) {
        let store = if table.is_mostly_dense() { "dense" } else { "hashed" };
        methods.push(format!("{store} search, {}", if rules.is_compiled() { "compiled" } else { "interpreted" }));
    }
    methods.extend(rules.reduces.then(|| "with reductions".into()));
    methods.join(", ")
}
