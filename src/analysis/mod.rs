//! Reads the rules without running them: to describe a game to a kernel, or to prove its values.

pub mod proof;
pub mod shape;
