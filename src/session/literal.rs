//! Values that another program hands in. They become source, so they are typed, limited and saved like any other.

use crate::base::diagnostic::{Diagnostic, Result, abridged};
use crate::base::limits::NESTING;
use crate::front::syntax::token::scan;

/// A value for [`Session::define`](super::Session::define). The items of a collection must have one type.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Literal {
    /// An `int`.
    Int(i64),
    /// A `bool`.
    Bool(bool),
    /// A `str`.
    Text(String),
    /// A `range`.
    Range(std::ops::Range<i64>),
    /// A list.
    List(Vec<Literal>),
    /// A tuple, of two items or more. As in source, one of a single item is that item.
    Tuple(Vec<Literal>),
    /// A set.
    Set(Vec<Literal>),
    /// A map, as its keys and values.
    Map(Vec<(Literal, Literal)>),
}

impl From<i64> for Literal {
    fn from(number: i64) -> Literal {
        Literal::Int(number)
    }
}

impl From<bool> for Literal {
    fn from(truth: bool) -> Literal {
        Literal::Bool(truth)
    }
}

impl From<&str> for Literal {
    fn from(text: &str) -> Literal {
        Literal::Text(text.into())
    }
}

impl<T: Into<Literal>> From<Vec<T>> for Literal {
    fn from(items: Vec<T>) -> Literal {
        Literal::List(items.into_iter().map(T::into).collect())
    }
}

/// The `let` statement that gives a name this value.
pub fn definition(name: &str, value: &Literal) -> Result<String> {
    if !matches!(scan(name)[..], [word] if word.is_name() && word.text == name && name != "_") {
        return Err(Diagnostic::error(format!("`{}` is not a name", abridged(name)))
            .help("a name is letters, digits and `_`, starts with no digit, and is not a keyword"));
    }
    Ok(format!("let {name} = {}", written(value, 0)?))
}

fn written(value: &Literal, depth: usize) -> Result<String> {
    if depth > NESTING {
        return Err(Diagnostic::limit(format!("the nesting limit of {NESTING} was passed by this value")));
    }
    let inner = |item| written(item, depth + 1);
    Ok(match value {
        Literal::Int(number) => number.to_string(),
        Literal::Bool(truth) => truth.to_string(),
        Literal::Text(text) => format!("\"{}\"", text.chars().flat_map(char::escape_default).collect::<String>()),
        Literal::Range(range) => format!("{}..{}", range.start, range.end),
        Literal::List(items) => format!("[{}]", joined(items.iter().map(inner))?),
        Literal::Tuple(items) => format!("({})", joined(items.iter().map(inner))?),
        Literal::Set(items) => format!("{{{}}}", joined(items.iter().map(inner))?),
        Literal::Map(entries) if entries.is_empty() => "{:}".into(),
        Literal::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| Ok(format!("{}: {}", inner(key)?, inner(value)?)));
            format!("{{{}}}", joined(entries)?)
        }
    })
}

fn joined(items: impl Iterator<Item = Result<String>>) -> Result<String> {
    Ok(items.collect::<Result<Vec<_>>>()?.join(", "))
}
