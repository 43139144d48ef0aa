//! Built-ins that only the prelude can name. Its compounds need them, and `queries/theory/compounds.rs` answers them.

use super::queries::Query;
use super::{Action, Builtin, entry};

#[rustfmt::skip]
pub static FOR_THE_PRELUDE: &[Builtin] = &[
    entry("ends", "(position) -> bool", "Whether it is played normally, and no part is of a loopy game.", ("", ""), Action::Query(Query::Ends)),
    entry("can_move", "(position) -> bool", "Whether there is a move.", ("", ""), Action::Query(Query::CanMove)),
    entry("moves_to", "(position, int) -> [move]", "One move to a value, or none.", ("", ""), Action::Query(Query::MovesTo)),
    entry("tidied", "([position], int) -> [position]", "A compound's elements in a usual form.", ("", ""), Action::Query(Query::Tidied)),
];

/// For the compiler: at least the number of a position's moves, or of the ways to move in each of a list of them.
pub static COUNT_MOVES: Builtin = entry("count moves", "", "", ("", ""), Action::Query(Query::CountMoves));
