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

mod analysis;
mod automata;
mod base;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod engine;
mod exec;
mod front;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod ir;
mod queries;
mod runtime;
mod session;
mod solver;

pub use base::diagnostic::Severity;
pub use runtime::{Discard, Host};
pub use session::Interpreter;
pub use session::{Canceller, Diagnostic, Error, Exhibit, Label, Literal, Progress, Report, Session, Settings, Value};
pub use session::{Symbol, SymbolKind};
pub use solver::library::{Game, Options, SolveError, Solver};

#[cfg(test)]
mod agreement;
