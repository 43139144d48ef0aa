//! Programs that are long or deep. A cost out of proportion to their size would keep them from ending.
#![cfg(feature = "cli")]

mod common;

use std::fmt::Write;

use common::run_in;

fn answer(code: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("large.game"), code).unwrap();
    let ran = run_in(folder.path(), &["--timeout", "100", "large.game"], b"");
    assert_eq!(ran.status, 0, "{}", ran.errors);
    ran.output.trim_end().into()
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut all, at| writeln!(all, "{}", line(at)).map(|()| all).unwrap())
}

#[test]
fn a_let_that_several_others_read_is_computed_once() {
    let lets = lines(200, |at| format!("let x{} = (x{} + x{at}) % 1000", at + 2, at + 1));
    let code =
        format!("game G {{ state n; let x0 = n; let x1 = 1\n{lets} move go if n > 0 -> Nim(x201) }}; moves(G(3))");
    let last = (0..200).fold((3, 1), |(a, b), _| (b, (a + b) % 1000)).1;
    assert_eq!(answer(&code), format!("G(3): go -> Nim({last})"));
}

#[test]
fn a_chain_of_games_ends_in_a_loopy_one_or_beside_it() {
    let chain = lines(20_000, |at| format!("game G{} {{ state n; move go -> G{at}(n) }}", at + 1));
    for (last, outcome) in [("empty", "first player wins (N)"), ("L(n)", "draw (D)")] {
        let start =
            format!("loopy game L {{ state n; move wait -> Self(n) }}; game G0 {{ state n; move end -> {last} }}");
        assert_eq!(answer(&format!("{start}\n{chain} outcome(G20000(1))")), outcome);
    }
}

#[test]
fn rules_may_ask_about_their_own_game_under_another_ending() {
    for (question, kind) in [
        ("wins(misere(Self(m)))", ""),
        ("remoteness(Self(m)) % 2 == 1", ""),
        ("wins(every([Self(m)]))", ""),
        ("remoteness(Self(m)) % 2 == 1", "loopy"),
    ] {
        let code = format!(
            "{kind} game G {{ state n; move to(m in max(0, n - 2)..n) if {question} or m == n - 1 -> Self(m) }}
            fn asked(m) = {}\n[asked(m) for m in [150, 151]]",
            question.replace("Self", "G")
        );
        // The move by two is allowed only where it loses, so the winner alternates.
        let expected = if question.contains("misere") { "[true, false]" } else { "[false, true]" };
        assert_eq!(answer(&code), expected, "{question}");
    }
}

#[test]
fn equal_parts_of_a_long_sum_are_tried_once() {
    let code = "let p = sum(Kayles(3000 + i % 4) for i in 0..1e6) + Nim(64)
        (winning_move(p).part, len(winning_moves(p)))
        [m.part for m in winning_moves(Nim(1) + Nim(2) + Nim(1) + Nim(2) + Nim(1))]";
    assert_eq!(answer(code), "(1000000, 1)\n[0, 2, 4]");
}

#[test]
fn deep_positions_print_and_deep_moves_are_refused() {
    let boxes = "game B { state p: position; move open -> p }; var p = empty; for _ in 0..3e5 { p = B(p) }";
    assert_eq!(answer(&format!("{boxes}; len(str(p)); p == p")), "900005\ntrue");
    let ran = common::run(&["--max-memory", "100M", "-e", &format!("{boxes}; p")], "");
    assert_eq!((ran.status, ran.output.len()), (0, 900_006), "{}", ran.errors);
    let moves = "game G { state n; move go(m in earlier(n)) -> empty }
        memo fn earlier(n) -> [move] = moves(if n == 0 { Nim(1) } else { G(n - 1) })
        for n in 0..1e6 { check len(earlier(n)) == 1 }";
    let ran = common::run(&["-e", moves], "");
    assert!(ran.status == 3 && ran.errors.contains("256 moves inside one another"), "{}", ran.errors);
}

#[test]
fn only_a_growing_state_is_suspected() {
    for (step, start, grows) in [("- 1", "1e12", false), ("+ 1", "1", true)] {
        let code =
            format!("game G {{ state n, tag: str; move go if n > 0 -> Self(n {step}, tag) }}; sg(G({start}, \"a\"))");
        let ran = common::run(&["--max-memory", "24M", "-e", &code], "");
        assert_eq!((ran.status, ran.errors.contains("grow")), (3, grows), "{}", ran.errors);
    }
}

#[test]
fn an_entry_costs_no_more_for_those_before_it() {
    let entries = lines(30_000, |at| format!("fn f{at}(n) = n + 1\nlet x{} = f{at}(x{at})", at + 1));
    let long_entry = format!("len([\n{}])", lines(50_000, |_| "1,".into()));
    let ran = common::run(&[], &format!("let x0 = 0\n{entries}x30000\n{long_entry}\n"));
    assert_eq!(ran.output, "30000\n50000\n", "{}", ran.errors);
}

#[test]
fn the_time_limit_ends_reading_and_checking() {
    let ran = common::run(&["--check", "--timeout", "0.01"], &lines(400_000, |at| format!("let x{at} = [{at}]")));
    assert!(ran.status == 3 && ran.errors.contains("time limit"), "{}", ran.errors);
}

#[test]
fn hexadecimal_codes_get_their_periods() {
    assert_eq!(answer(r#"all(period(Octal(c), 150).proved for c in ["0.81", "0.A2", "0.B7", "0.F3"])"#), "true");
}
