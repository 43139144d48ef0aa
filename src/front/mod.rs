//! From source to the typed tree.

pub mod check;
pub mod prelude;
pub mod syntax;
pub mod tree;
