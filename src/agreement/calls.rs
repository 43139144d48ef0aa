//! Recursive functions and `memo fn`s: direct calls, the tables of results, and faults on the way.

use super::generator::numbered;
use super::{Faults, agree_with, pick, seeds, transcript};
use crate::Settings;

#[test]
fn memos_of_numbers_agree() {
    let bodies = [
        "if l >= r { ? } else { max(xs[l % 9] - f(l + 1, r, not t), xs[r % 9] - f(l, r - 1, t)) }",
        "if l >= r { 0 } else { mex([f(l + k, r, t) for k in 1..=min(r - l, ?)]) }",
        "if l >= r { -9223372036854775807 - l % 2 } else { max(f(l + 1, r, t), f(l, r - ?, not t) / 2 * 2) }",
        "if l >= r { r } else { (f(l + ?, r, t) + g(l, r)) % 1?? }",
        "if l >= r { l } else { var total = l; for k in 1..min(r - l, 4) { total += f(l + k, r - 1, k == 2) % ?? }; total }",
        "if l >= r { 1 } else { f(l + 1, r, t) * ? + f(l, r - 1, t) }",
        "if l >= r { xs[(l - 2?) / 4 % 10] } else { f(l + 1, r, t) xor f(l, r - 2, t) }",
        "if l >= r { gcd(l, ??) } else { pow_mod(f(l + 1, r, t) - 9, r - 1?, 1??) + mul_mod(l, r, ??) }",
        "if l >= r { 0 } else { let ys = [f(l + 1, r, t), f(l, r - 1, is_prime(l))]; (ys[l % 2] + 1) % (r - 3?) }",
    ];
    for mut random in seeds(16) {
        let definitions = format!(
            "let xs = [3, 1, 4, 1, 5, 9, 2, 6, 5]
            fn g(l, r) -> int = if r % ? == 0 {{ l }} else {{ f(l, r - 1, false) + g(l, r - 1) }}
            memo fn f(l, r, t: bool) -> int = {}",
            pick(&mut random, &bodies)
        );
        let entries = [
            &numbered(&mut random, &definitions),
            "f(0, 1?, true)",
            "[f(0, r, false) for r in 0..4?]",
            "f(-1?, 5?, true)",
            "[f(2 ** 61 + l, 2 ** 61 + 9, true) for l in 0..9]",
            "[f(l * 1000, l * 1000 + 1?, false) for l in 0..9]",
            "sum(f(l, r, true) % 1000 for l in -9..50 for r in 0..50)",
        ];
        agree_with(Faults::Same, &entries.map(|entry| numbered(&mut random, entry)));
    }
}

#[test]
fn calls_with_collections_agree() {
    let definitions = "var log: [int] = []
        var calls = 0
        memo fn row(xs: [int]) -> int = if xs == [] { 0 } else { max(xs[0] - row(xs[1..]), row(xs[..len(xs) - 1]) + 1) }
        memo fn left(s: {int}, t: bool) -> int = mex({left(s - {v, v + 1}, not t) for v in s if t or v % 2 == 0})
        memo fn pair(n) -> (int, [int]) = if n < 2 { (n, [n]) } else { (pair(n - 1).0 + pair(n - 2).1[0], [n % 7]) }
        fn walk(xs: [int], n) -> int {
            calls += 1
            if n == 0 { return 9 / (calls - 700) }
            var ys = xs
            ys[n % 3] += 1
            log.push(ys[0])
            walk(ys, n - 1) + walk(xs, n / 2) + xs[0]
        }";
    for mut random in seeds(3) {
        let entries = [
            "row([?, ?, -?, 0, 0, ?, ?] * ?) + row([2 ** 5? / 99, ?] * 4)",
            "row([0] * 13?) + row([1, 2 ** 40, ?] * 4)",
            "(left(set(0..?), true), left(set(6?..69), false), left(set(0..10), true))",
            "(pair(30?), pair(?))",
            "walk([1, 2, 3], 3?)",
            "(walk([1, 2, 3], 1?), calls, sum(log))",
        ];
        let entries = entries.map(|entry| numbered(&mut random, entry));
        agree_with(Faults::Same, &[&[definitions.to_string()], &entries[..]].concat());
    }
}

#[test]
fn deep_recursion_meets_the_limit_at_the_same_call() {
    // The stack is large enough for some thousands of direct calls; the rest are on the heap.
    let entries =
        ["memo fn down(n) -> int = if n == 0 { 0 } else { down(n - 1) + 1 }", "down(1_000_000)", "down(999_999)"];
    let (printed, _) = transcript(&entries.map(String::from), Settings::default());
    assert!(printed[1].contains("the limit of 1000000 calls in progress was reached in `down`"), "{printed:?}");
    assert_eq!(printed[2], "999999\n");
}
