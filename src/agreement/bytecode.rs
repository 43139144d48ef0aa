//! Snapshots of bytecode, so that a change to lowering shows in review.

use super::transcript;
use crate::exec::bytecode::{Context, Rule, lower_function, lower_rule};
use crate::front::tree::FunctionId;
use crate::runtime::GameId;
use crate::{Interpreter, Settings};

fn after(source: &str) -> Interpreter {
    let (printed, interpreter) = transcript(&[source.into()], Settings::default());
    assert_eq!(printed, [""]);
    interpreter
}

fn first_function(source: &str) -> String {
    lower_function(&mut *after(source).session.engine, FunctionId(0)).to_string()
}

#[test]
fn a_function() {
    insta::assert_snapshot!(first_function("fn factorial(n) -> int { if n < 2 { 1 } else { n * factorial(n - 1) } }"));
}

#[test]
fn a_loop() {
    insta::assert_snapshot!(first_function("fn evens(xs: [int]) = [x for x in xs if x % 2 == 0]"));
}

#[test]
fn the_options_of_a_game() {
    let source =
        "game Row {\n state n\n move take(k in 1..=2, left in 0..=n - k) -> Self(left) + Self(n - k - left)\n}";
    let engine = &mut *after(source).session.engine;
    let ruleset = engine.instantiate(GameId(0), &[]);
    insta::assert_snapshot!(lower_rule(engine, ruleset, Rule::Options).to_string());
}
