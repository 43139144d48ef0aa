//! Built-ins that read a file, and the formats of tables and graphs.

mod graphs;
mod rows;

use std::path::Path;

use super::Action::{Effect, Pure};
use super::{Builtin, Call, entry};
use crate::base::diagnostic::{Diagnostic, Result, decode};
use crate::base::limits::FILE_BYTES;
use crate::runtime::Value;

#[rustfmt::skip]
pub static FILES: &[Builtin] = &[
    entry("read_file", "(str) -> str", "The text of a file, whose path is relative to the working folder.",
        ("number_rows(read_file(\"heaps.txt\"))", "[[3, 14, 15]]"), Effect(read_file)),
    entry("number_rows", "(str) -> [[int]]", "The rows of a b-file, a CSV or an edge list, less titles and comments.",
        ("number_rows(\"n,value\\n1,4\\n2,-5\")", "[[1, 4], [2, -5]]"), Pure(rows::number_rows)),
    entry("graph6", "(str) -> [[int]]", "The adjacency lists of one graph in nauty's graph6 or sparse6 format.",
        ("graph6(\"Bg\")", "[[1], [0, 2], [1]]"), Pure(graphs::graph6)),
    entry("dimacs", "(str) -> [[int]]", "The adjacency lists, from vertex 0, of a graph in the DIMACS edge format.",
        ("dimacs(\"p edge 3 1\\ne 1 3\")", "[[2], [], [0]]"), Pure(graphs::dimacs)),
];

fn read_file(call: &mut Call) -> Result<Value> {
    let name = call.arguments[0].as_string();
    let (_, bytes) = call.runtime.host.load(Path::new(&name), FILE_BYTES + 1).map_err(|error| {
        Diagnostic::error(format!("cannot read {name}: {error}"))
            .help("name a file; a relative path starts from the working folder, not from the program's")
    })?;
    if bytes.len() > FILE_BYTES {
        return Err(Diagnostic::limit(format!("{name} passes the limit of {} MiB on a file", FILE_BYTES >> 20))
            .help("split it, or give it as standard input and read it with `read_line`"));
    }
    let limits = &call.runtime.limits;
    limits.reserve(bytes.len(), 2 * size_of::<i64>())?;
    let text = decode(&bytes);
    // UTF-16 without its mark reads as text with zeros in it.
    if let Some(at) = text.find(['\u{fffd}', '\0']) {
        let line = text[..at].matches('\n').count() + 1;
        return Err(Diagnostic::error(format!("line {line} of {name} is not UTF-8 text")).help("save it as UTF-8"));
    }
    // DOS editors end a file with Ctrl-Z.
    Ok(Value::ints(limits.gather(text.trim_end_matches('\u{1a}').chars().map(|c| c as i64))?))
}

/// Each line with its number, less byte-order marks at its ends. Joined files have marks in the middle.
fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    (1..).zip(lines.map(|line| line.trim_matches('\u{feff}')))
}
