//! Recognises the shape of a ruleset's moves, however they are spelt. It never looks at a name.
//!
//! The rules are run on unknowns. Each move clause becomes a few cases, each a set of linear constraints on the
//! fields and binders, with parts that are linear in them. A shape is claimed only if the cases cover exactly its moves.

pub mod clauses;
pub mod descent;
mod evaluate;
pub mod graphs;
mod heap;
mod inverse;
mod leaps;
pub mod linear;
mod lists;
mod moves;
mod nim;
mod rays;
pub mod slides;
mod statements;
mod symbol;
mod tiling;

use std::sync::Arc;

pub use heap::heap_code;
pub use leaps::leaps;
pub use nim::is_nim;
pub use rays::{ray_directions, rays_by_clause};
pub use tiling::{is_cells, tiling};

use crate::base::limits::Limits;
use crate::front::tree::{Expr, LocalId, Program};
use crate::runtime::Value;
use crate::runtime::builtins::{Native, Site};

/// Evaluates what does not depend on the position. `None` is a fault.
pub trait Oracle {
    fn program(&self) -> &Program;
    fn evaluate(&mut self, expr: &Expr, locals: &[(LocalId, Value)]) -> Option<Value>;
    fn call(&mut self, native: Native, arguments: &[Value], site: &Site) -> Option<Value>;
    /// A game's `let` that reads no state.
    fn game_let(&mut self, index: usize) -> Option<Value>;
    fn global(&self, index: usize) -> Option<Value>;
    fn primes(&mut self, up_to: usize) -> Option<Vec<i64>>;
    fn limits(&self) -> Arc<Limits>;
    /// How long the rules may be looked at. It grows with the search that a shape would save.
    fn steps_allowed(&self) -> usize;
}

pub const TOO_MANY_CASES: &str = "its rules have too many cases";
const STOPPED: &str = "the work was stopped";

/// What in the rules is not of the shape, in the user's words.
#[derive(Clone, Copy, Debug)]
pub struct Misfit {
    pub reason: &'static str,
    /// The unknowns whose values would have let the work go on, as bits.
    wanted: linear::Unknowns,
}

impl Misfit {
    pub fn because(self, reason: &'static str) -> Misfit {
        Misfit { reason, ..self }
    }
}

fn misfit<T>(reason: &'static str) -> Result<T, Misfit> {
    Err(Misfit { reason, wanted: 0 })
}
