//! Random well-typed programs, and arithmetic at the edges of the integers.

use super::generator::{COLLECTIONS, DEFINITIONS, FAULTS, Generator, LINEAR, SCRIPT_DEFINITIONS};
use super::{Faults, agree_with, seeds};

const EDGES: [&str; 19] = [
    "-9223372036854775808",
    "-9223372036854775807",
    "-4294967296",
    "-64",
    "-3",
    "-1",
    "0",
    "1",
    "2",
    "7",
    "63",
    "64",
    "3037000500",
    "4294967295",
    "4294967296",
    "4503599627370495",
    "4611686018427387904",
    "9223372036854775806",
    "9223372036854775807",
];
const OPERATORS: [&str; 11] = ["+", "-", "*", "/", "%", "**", "<<", ">>", "&", "|", "xor"];

#[test]
fn arithmetic_agrees_at_the_boundaries() {
    let binary = OPERATORS.iter().chain(&["<", "==", ">="]).map(|operator| format!("a {operator} b"));
    let others =
        ["min(a, b)", "max(a, b)", "-a", "abs(a)", "isqrt(a)", "popcount(a)", "bit_length(a)", "trailing_zeros(a)"];
    let narrowed = [
        "abs(a) / (b % 9 + 1)",
        "a % 7 * (b & 255) - 5",
        "a / 3",
        "a % 1_000_000_007",
        "a / 7",
        "a / 9223372036854775807",
        "a % 8",
        "count(true for _ in a..min(b, a + 3))",
    ];
    for expr in binary.chain(others.into_iter().chain(narrowed).map(String::from)) {
        // A `memo fn` is never inlined, so its arguments reach machine code unfolded.
        let calls = EDGES.iter().flat_map(|a| EDGES.iter().map(move |b| format!("f({a}, {b})")));
        agree_with(Faults::Same, &[format!("memo fn f(a, b) = {expr}")].into_iter().chain(calls).collect::<Vec<_>>());
    }
}

/// With a constant operand, overflow is found by other instructions.
#[test]
fn arithmetic_with_a_constant_agrees_at_the_boundaries() {
    let near = ["1317624576693539401", "1317624576693539402", "-1317624576693539401", "-1317624576693539402"];
    for (operator, constant) in ["+", "-", "*", "<<"].iter().flat_map(|operator| EDGES.map(|edge| (operator, edge))) {
        let code = format!("memo fn f(a) = a {operator} ({constant})\nmemo fn g(a) = ({constant}) {operator} a");
        let calls = EDGES.iter().chain(&near).flat_map(|a| [format!("f({a})"), format!("g({a})")]);
        agree_with(Faults::Same, &[code].into_iter().chain(calls).collect::<Vec<_>>());
    }
}

#[test]
fn random_programs_agree() {
    for mut random in seeds(150) {
        let generator = Generator::of(&[LINEAR, COLLECTIONS]);
        let (generator, faults) = match random.u8(..4) {
            0 => (generator.with(FAULTS), Faults::Same),
            _ => (generator, Faults::None),
        };
        let (variables, body) = generator.script(&mut random, 3);
        let definitions =
            format!("{DEFINITIONS}{SCRIPT_DEFINITIONS}\n{variables}\nfn local() {{ {variables}\n{body} }}");
        agree_with(faults, &[definitions, "local()".into(), body]);
    }
}
