//! Each module uses only those before it, as `docs/architecture.md` says.

use std::path::Path;

const ORDER: &[&str] = &[
    "memory",
    "limits",
    "math",
    "automata",
    "solver",
    "library",
    "checkpoint",
    "guess",
    "diagnostic",
    "render",
    "syntax",
    "prelude",
    "types",
    "runtime",
    "tree",
    "effects",
    "check",
    "shape",
    "proof",
    "bytecode",
    "vm",
    "jit",
    "packed",
    "engine",
    "theory",
    "views",
    "persist",
    "rooms",
    "session",
    "interpreter",
    "cli",
];

fn source_under(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| source_under(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read_to_string(path.with_extension("rs")).unwrap_or_default(),
    }
}

/// The first word of each path from the crate's root, also inside `crate::{...}`.
fn modules_named(source: &str) -> Vec<String> {
    let word = |text: &str| text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let mut named = Vec::new();
    for path in source.split("crate::").skip(1) {
        let mut depth = 0;
        for (at, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 0 {
                break;
            }
            named.extend((depth == 1 && matches!(c, '{' | ',')).then(|| word(&path[at + 1..])));
        }
        named.push(word(path));
    }
    named.retain(|name: &String| !name.is_empty());
    named
}

#[test]
fn grouped_imports_are_seen() {
    assert_eq!(modules_named("use crate::{vm::{a, b}, jit}; use crate::cli::{c, d};"), ["vm", "jit", "cli"]);
}

#[test]
fn every_module_has_a_layer() {
    let outside = ["agreement", "fuzz", "lib", "main"];
    for entry in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).unwrap() {
        let name = entry.unwrap().path().file_stem().unwrap().to_str().unwrap().to_string();
        assert!(ORDER.contains(&&name[..]) || outside.contains(&&name[..]), "{name} has no layer");
    }
}

#[test]
fn modules_import_downwards_only() {
    for (at, module) in ORDER.iter().enumerate() {
        let source = source_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
        for used in modules_named(&source) {
            assert!(!ORDER[at + 1..].contains(&&used[..]), "{module} uses {used}");
        }
    }
}

#[test]
fn the_command_reaches_the_language_through_a_session() {
    let source = source_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/cli"));
    // The terminal's own work needs messages, the flag that stops a computation, and the scanner.
    let allowed = ["session", "Host", "diagnostic", "limits", "syntax::token", "syntax::admit"];
    for path in source.split("crate::").skip(1) {
        assert!(allowed.iter().any(|start| path.starts_with(start)), "cli uses {}", path.lines().next().unwrap());
    }
    assert!(!source.contains(".engine"), "cli reaches into a session's engine");
}
