//! Text to a syntax tree, by `grammar/sprague.pest`. It knows nothing of names or types.

pub mod ast;
mod build;
mod explain;
mod literal;
mod operators;
mod screen;
pub mod token;

use pest::Parser;

use crate::diagnostic::{Diagnostic, Result, SourceId};
use crate::limits::{SOURCE_BYTES, describe_bytes};

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/sprague.pest"]
struct Grammar;

pub fn parse(text: &str, source: SourceId) -> Result<Vec<ast::Statement>> {
    let tokens = token::scan(text);
    let unbalanced = screen::screen(&tokens, source)?;
    match Grammar::parse(Rule::program, text) {
        Ok(pairs) => build::Builder { source }.program(pairs),
        Err(_) => {
            // Only the detailed mode knows how far the parser got; it is slower, so it waits for a failure.
            pest::set_error_detail(true);
            let attempts = Grammar::parse(Rule::program, text).err().and_then(|error| error.parse_attempts());
            let reached = attempts.map_or(text.len(), |attempts| attempts.max_position);
            Err(explain::explain(&tokens, source, reached, unbalanced))
        }
    }
}

/// Refuses a source of too many bytes.
pub fn admit(name: &str, bytes: usize) -> Result<()> {
    if bytes <= SOURCE_BYTES {
        return Ok(());
    }
    Err(Diagnostic::limit(format!("{name} passes the source file limit of {}", describe_bytes(SOURCE_BYTES)))
        .help("give large data as input, and read it with `read_ints`"))
}
