//! What a checked program means, for every stage that would move or drop its work.

pub mod effects;
