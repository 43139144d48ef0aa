//! Random loops over lists, of the kinds that machine code checks or opens ahead of time.

use super::{Faults, agree, agree_with, pick, seeds};

/// Indices that rise with a loop's counter are checked before it. The first line of a fault names the index that failed.
#[test]
fn loops_that_run_off_a_list_agree() {
    let offsets = ["0", "0", "1", "-1", "7", "-7", "19_000", "-19_000", "9223372036854775807", "-9223372036854775807"];
    for mut random in seeds(150) {
        let base = pick(&mut random, &["0", "0", "0", "9223372036854735000", "-9223372036854775000"]);
        let mut index = || match random.u8(..4) {
            0 => "i - base",
            1 => "i - base + a",
            2 => "a + (i - base) - b",
            _ => "j",
        };
        let (first, second, third) = (index(), index(), index());
        let (a, b) = (pick(&mut random, &offsets), pick(&mut random, &offsets));
        let (low, high) = (pick(&mut random, &["0", "7", "19_000"]), pick(&mut random, &["9", "20_000", "40_001"]));
        let range = pick(&mut random, &["base + low..base + high", "step(base + low..base + high, 3)"]);
        let change =
            pick(&mut random, &["", "j += 1", "j = j % 5", "if i % 2 == 0 { continue }", "if j > 17_000 { break }"]);
        let code = format!(
            "fn f(base, a, b, low, high) -> (int, int) {{
                let ys = list(0..40_000); var xs = ys{}
                for i in {range} {{ var j = i - base; {change}
                    xs[{first}] = (xs[{second}] + ys[{third}]) % 1009 }}
                (sum(xs), sum(ys)) }}",
            pick(&mut random, &["", "[..30_000]", " + ys"])
        );
        agree_with(Faults::Same, &[code, format!("f({base}, {a}, {b}, {low}, {high})")]);
    }
}

/// A short list of numbers is laid out otherwise than a long one, and machine code must follow it from one to the other.
#[test]
fn lists_that_outgrow_their_place_agree() {
    let edits = [
        "xs.push(i)",
        "xs.push(len(xs))",
        "if len(xs) > 1 { let last = xs.pop(); xs[i % len(xs)] += last % 7 }",
        "if len(xs) > 2 { let last = xs.pop(); rows[0].push(last) }",
        "xs = xs[..min(len(xs), 6)] + rows[1][..min(len(rows[1]), i % 4)]",
        "xs = [i] + xs[len(xs) / 2..]",
        "xs = [i, 1, 2, 3, 4]",
        "xs = [k for k in 0..i % 8]",
        "rows[i % 2] = xs",
        "rows[1].push(i)",
        "for k in 1..len(xs) { xs[k] = (xs[k] + xs[k - 1]) % 100 }",
    ];
    for mut random in seeds(100) {
        let body: Vec<&str> = (0..random.usize(2..6)).map(|_| pick(&mut random, &edits)).collect();
        let code = format!(
            "fn f() {{ var xs = [1]; var rows = [xs, [2, 3]]; for i in 0..12 {{ {}; print(xs, rows) }} }}",
            body.join("; ")
        );
        agree(&[code, "f()".into()]);
    }
}

/// A list that a function is given is opened once, though the code may be entered after it has been dropped.
#[test]
fn lists_that_are_parameters_agree() {
    let steps = [
        "for i in 0..len(xs) { total += xs[i] * i }",
        "for i in 0..n { total += xs[i % 9] }",
        "for x in xs[1..] { total += x }",
        "for row in 0..len(rows) { for x in rows[row] { total += x + row } }",
        "for i in 0..n { if marks[i % len(marks)] { total += i } }",
        "for i in 0..n { total = total * 3 % 1009 }",
        "var ys = xs; for i in 0..len(xs) { ys[i] += total % 5; ys.push(xs[i]) }; total += sum(ys)",
        "for i in 0..min(n, 3) { total += f(rows[i % 2], [xs, [i]], marks, n / 700)[0] }",
    ];
    for mut random in seeds(60) {
        let body: Vec<String> = (0..3).map(|_| format!("if n > 0 {{ {} }}", pick(&mut random, &steps))).collect();
        let code = format!(
            "fn f(xs: [int], rows: [[int]], marks: [bool], n) -> [int] {{ var total = 0; {}; [total] }}",
            body.join("; ")
        );
        let call = |length| format!("f(list(0..{length}), [list(1..11), list(2..3000)], [true, false], 3000)");
        agree_with(Faults::Same, &[code, call(12), call(5), call(0), call(4000)]);
    }
}

/// A list stays open through an outer loop, whatever the loops within do to it, its rows or its copies.
#[test]
fn lists_held_through_nested_loops_agree() {
    let steps = [
        "for k in 0..len(xs) { xs[k] = (xs[k] + ys[k % len(ys)] + i) % 101 }",
        "for k in 0..4 { if xs[k] > 50 + i { break }; ys[k] += xs[k] % 3; total += zs[k] }",
        "for k in 0..i + 3 { if k >= len(ys) { break }; total += ys[k] }",
        "for k in 0..3 { total += xs[k] * ys[k + 1] - zs[k + i % 2] + rows[1][k] }",
        "var k = 0; while k < len(zs) and zs[k] != i { k += 1 }; total += k",
        "var (p, q) = (1, i); for k in 0..5 { let r = p; p = q; q = r + xs[k]; if q > 40 { break } }; total += p - q",
        "for k in 0..3 { rows[k % 2][k] += i; total += len(rows) + len(rows[0]) }",
        "for k in 0..2 { rows[k] = if i % 2 == 0 { ys } else { [k, i, 2, 3, 4, 5] } }",
        "for k in 0..3 { rows[k % 2].push(k); flags[k] = not flags[k + 1] }",
        "total += len(xs) + len(ys) + len(flags)",
        "xs[i % 5] += 1",
        "ys[0] = total % 7",
        "zs = xs",
        "ys = rows[0]",
        "if i == 3 { kept = rows }",
        "if i == 4 { xs.push(i) }",
        "if i % 3 == 1 { total += weigh(xs) }",
        "total += shared[i % 6]; shared[1] += 1",
        "if i == 2 { total += replace() }",
        "if total % 5 == 0 { continue }",
        "if total % 31 == 7 { break }",
    ];
    let variables = "var xs = list(0..6); var ys = xs; var zs = [5, 4, 3, 2, 1, 0]; var rows = [xs, zs]
        var kept = rows; var flags = [true, false, true, true]; var total = 0";
    let helpers = "var shared = list(10..16); let first = shared; memo fn weigh(items: [int]) = sum(items)
        memo fn replace() -> int { len(first) }";
    for mut random in seeds(200) {
        let mut nest = || {
            let steps: Vec<_> = (0..random.usize(1..5)).map(|_| pick(&mut random, &steps)).collect();
            format!("for i in 0..7 {{ if true {{ {} }} }}", steps.join(" }; if true { "))
        };
        let body = format!("{}\n{}\nprint(total, xs, ys, zs, rows, kept, flags, shared, first)", nest(), nest());
        agree(&[format!("{helpers}\n{variables}\nfn local() {{ {variables}\n{body} }}"), "local()".into(), body]);
    }
}

/// A sum that is only an index may wrap, since it then fails as an index. The fault must still be the overflow.
#[test]
fn indices_that_overflow_agree() {
    let edges = ["0", "1", "-1", "9223372036854775807", "-9223372036854775807 - 1", "1 << 61", "-(1 << 61)", "1 << 62"];
    for index in ["base + at[i]", "at[i] + base", "base - at[i]", "at[i] - base", "base * 2 + at[i]"] {
        let code = format!(
            "fn f(base, at: [int]) -> [int] {{ var xs = [1, 2, 3]
                for i in 0..len(at) {{ let x = xs[{index}]; xs[i] = x + 1 }}; xs }}"
        );
        let calls = edges.iter().flat_map(|base| edges.map(|at| format!("f({base}, [{at}, {base}, {at}])")));
        agree_with(Faults::Same, &[code].into_iter().chain(calls).collect::<Vec<_>>());
    }
}

/// Small items are marked in a word, and the others listed.
#[test]
fn the_mex_of_a_generator_agrees() {
    let code =
        "fn f(xs: [int]) = [mex(x - drop for x in xs if x != gap) for drop in 0..3 for gap in [-9, 5, 61, 62, 63]]
        game Heap { state n; move take(k in 1..=min(n, mex(j for j in 0..n % 90) + 1)) -> Self(n - k) }";
    let mut entries = vec![code.into(), "f([1][..0])".into(), "[sg(Heap(n)) for n in 0..200]".into()];
    for mut random in seeds(100) {
        let mut items: Vec<i64> = (0..random.i64(58..70)).chain([random.i64(-3..200), i64::MAX]).collect();
        random.shuffle(&mut items);
        entries.push(format!("f({items:?})"));
    }
    agree(&entries);
}
