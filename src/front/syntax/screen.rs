//! Faults that show in the tokens alone: foreign characters, refused spellings, and brackets.

use super::token::{Token, TokenKind};
use crate::base::diagnostic::{Diagnostic, Result, SourceId, Span, abridged};
use crate::base::limits::NESTING;

/// The first bracket without a partner.
#[derive(Clone, Copy)]
pub enum Unbalanced<'a> {
    NeverClosed(Token<'a>),
    NeverOpened(Token<'a>),
}

pub fn closer(open: &str) -> &'static str {
    match open {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::limit(format!("the nesting limit of {NESTING} was passed"))
        .label(span, "this lies too deep")
        .help("name the inner parts with `let`")
}

pub fn screen<'a>(tokens: &[Token<'a>], source: SourceId) -> Result<Option<Unbalanced<'a>>> {
    // Each open bracket, with the headings that waited for a block when it opened.
    let mut open: Vec<(Token, usize)> = Vec::new();
    let mut unbalanced = None;
    let mut ifs_in_a_row = 0;
    for token in tokens {
        let span = Span::new(source, token.range());
        if let Some(fault) = refusal(token, span) {
            return Err(fault);
        }
        match token.text {
            "(" | "[" | "{" => {
                let waiting = if token.text == "{" { usize::max(ifs_in_a_row, 1) - 1 } else { ifs_in_a_row };
                open.push((*token, waiting));
            }
            ")" | "]" | "}" => match open.pop() {
                Some((partner, waiting)) if closer(partner.text) == token.text => ifs_in_a_row = waiting,
                Some((partner, _)) => {
                    unbalanced.get_or_insert(Unbalanced::NeverClosed(partner));
                }
                None => {
                    unbalanced.get_or_insert(Unbalanced::NeverOpened(*token));
                }
            },
            // `if if if ...` nests without a bracket.
            "if" => ifs_in_a_row += 1,
            "->" | "for" => ifs_in_a_row = open.last().map_or(0, |&(_, waiting)| waiting),
            _ => {}
        }
        if open.len() > NESTING || ifs_in_a_row > NESTING {
            return Err(too_deep(span));
        }
    }
    Ok(unbalanced.or(open.pop().map(|(token, _)| Unbalanced::NeverClosed(token))))
}

fn refusal(token: &Token, span: Span) -> Option<Diagnostic> {
    let text = token.text;
    let refuse = |title: &str, label: &str, help: &str| Some(Diagnostic::error(title).label(span, label).help(help));
    if token.kind != TokenKind::Comment && text.contains(['\u{fffd}', '\0']) {
        return refuse("this file is not UTF-8 text", "these bytes cannot be read", "save the file as UTF-8");
    }
    match (token.kind, text) {
        (TokenKind::Unclosed, _) => {
            let help = format!("close it with {} on the same line; a line end is written \\n", &text[..1]);
            refuse("a quote is never closed", "it opens here", &help)
        }
        (TokenKind::Number, _) if text.contains('.') => refuse(
            &format!("`{}` is not a whole number", abridged(text)),
            "every number is an int",
            "divide instead: `n / 2` rounds down; write 1.5e6 as 15e5",
        ),
        (TokenKind::Symbol, "^") => {
            refuse("`^` could mean two things", "a power, or xor?", "write `a ** b` for a power, or `a xor b` for xor")
        }
        (TokenKind::Symbol, "//") => refuse(
            "`//` could mean two things",
            "a division, or a comment?",
            "write `/` to divide (it rounds down), or `#` to start a comment",
        ),
        (TokenKind::Symbol, "/*") => refuse("`/*` starts no comment", "here", "start each line of a comment with `#`"),
        (TokenKind::Symbol, "&&") => refuse("`&&` is not an operator", "here", "write `and`"),
        (TokenKind::Symbol, "||") => refuse("`||` is not an operator", "here", "write `or`"),
        (TokenKind::Symbol, "!") => refuse("`!` is not an operator", "here", "write `not`"),
        (TokenKind::Symbol, "++") => {
            refuse("`++` is not an operator", "here", "write `x += 1`, or `xs + ys` to join lists")
        }
        (TokenKind::Symbol, "=>") => {
            refuse("`=>` is not an operator", "here", "write `->` in a clause, or `>=` to compare")
        }
        (TokenKind::Symbol, ":=") => refuse("`:=` is not an operator", "here", "write `let x = ...` or `var x = ...`"),
        (TokenKind::Symbol, "~") => refuse("`~` is not an operator", "here", "write `-1 - x` to flip every bit"),
        (TokenKind::Symbol, "?") => refuse("`?` is not an operator", "here", "write `if condition { a } else { b }`"),
        (TokenKind::Symbol, "\\") => {
            refuse("`\\` does not join lines", "here", "a line goes on inside brackets, and after an operator")
        }
        (TokenKind::Symbol, _) => text.chars().next().and_then(|c| foreign(c, span)),
        _ => None,
    }
}

fn foreign(c: char, span: Span) -> Option<Diagnostic> {
    let code = format!("U+{:04X}", c as u32);
    let instead = match c {
        '!'..='~' => return None,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0)?.to_string(),
        '“' | '”' | '„' | '«' | '»' | '「' | '」' => "\"".into(),
        '‘' | '’' => "'".into(),
        '−' | '–' | '—' | '‐' | '‑' => "-".into(),
        '、' => ",".into(),
        '。' => ".".into(),
        '【' => "[".into(),
        '】' => "]".into(),
        '《' => "<".into(),
        '》' => ">".into(),
        '×' => "*".into(),
        '÷' => "/".into(),
        '≤' => "<=".into(),
        '≥' => ">=".into(),
        '≠' => "!=".into(),
        '→' => "->".into(),
        '…' => "..".into(),
        '⊕' => "xor".into(),
        '∈' => "in".into(),
        _ if c.is_control() || c.is_whitespace() || pest::unicode::FORMAT(c) => {
            let fault = Diagnostic::error(format!("an invisible character ({code}) stands here"));
            return Some(fault.label(span, "here").help("delete it, or type a space instead"));
        }
        _ => {
            let fault = Diagnostic::error(format!("`{c}` ({code}) has no meaning here"));
            return Some(fault.label(span, "here").help("delete it, or put it in a string or a comment"));
        }
    };
    let fault = Diagnostic::error(format!("`{c}` ({code}) is not the plain `{instead}`"));
    Some(fault.label(span, "here").help(format!("type `{instead}` instead")))
}
