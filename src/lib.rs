//! Define an impartial game in a few lines, and find who wins, how and why, by Sprague-Grundy theory.
//!
//! There are two doors. A [`Solver`] answers for any Rust type that implements [`Game`]. A [`Session`] runs
//! `.game` source, with its compiler, kernels and periods, and gives values and diagnostics as data. An [`Interpreter`]
//! is a session that only prints:
//!
//! ```
//! use sprague::{Host, Interpreter, Settings};
//!
//! struct Expects(&'static str);
//!
//! impl Host for Expects {
//!     fn write(&mut self, text: &str) -> std::io::Result<()> {
//!         assert_eq!(text, self.0);
//!         Ok(())
//!     }
//! }
//!
//! let mut interpreter = Interpreter::new(Expects("6\n"), Settings::default());
//! interpreter.run("example", "sg(Nim(3) + Nim(5))")?;
//! # Ok::<(), sprague::Error>(())
//! ```
// Some items serve only the command or the compiler to machine code.
#![cfg_attr(not(all(feature = "cli", feature = "jit", feature = "pictures")), allow(dead_code, unused_imports))]

mod automata;
mod bytecode;
mod check;
mod checkpoint;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod effects;
mod engine;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod guess;
mod interpreter;
#[cfg(feature = "jit")]
mod jit;
mod library;
mod limits;
mod math;
mod memory;
#[cfg(feature = "jit")]
mod packed;
mod persist;
mod prelude;
mod proof;
mod render;
mod rooms;
mod runtime;
mod session;
mod shape;
mod solver;
mod syntax;
mod theory;
mod tree;
mod types;
mod views;
mod vm;

pub use diagnostic::Severity;
pub use interpreter::Interpreter;
pub use library::{Game, Options, SolveError, Solver};
pub use runtime::{Discard, Host};
pub use session::{Canceller, Diagnostic, Error, Exhibit, Label, Literal, Progress, Report, Session, Settings, Value};
pub use session::{Symbol, SymbolKind};

#[cfg(test)]
mod agreement;
