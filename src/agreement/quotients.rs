//! Quotients of positions, canonical forms and proved misère periods, against their definitions.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;

use super::endings::{Position, Rules, expect, misere_value, spell, winning};
use super::{seeds, transcript};
use crate::Settings;

fn printed(entries: &[String]) -> Vec<String> {
    transcript(entries, Settings::default()).0.iter().map(|text| text.trim_end().into()).collect()
}

/// The sums of at most so many of some vertices.
fn sums(vertices: &[usize], most: usize) -> Vec<Position> {
    let Some((&first, rest)) = vertices.split_first() else { return vec![Vec::new()] };
    let with = |copies| sums(rest, most - copies).into_iter().map(move |sum| [vec![first; copies], sum].concat());
    (0..=most).flat_map(with).collect()
}

#[test]
fn positions_share_a_class_when_no_sum_tells_them_apart() {
    let mut closed = 0;
    for mut random in seeds(30) {
        let rules = Rules::random(&mut random, 8, false);
        let positions: Vec<Position> = (0..5).map(|_| rules.position(&mut random, 2)).collect();
        let mut reached: BTreeSet<usize> = positions.concat().into_iter().collect();
        for vertex in (0..8).rev() {
            reached.extend(if reached.contains(&vertex) { rules.0[vertex].concat() } else { Vec::new() });
        }
        let list = positions.iter().map(|position| spell(position)).collect::<Vec<_>>().join(", ");
        let source = format!("{}\nlet classes = quotient([{list}]).classes", rules.source(false));
        if printed(std::slice::from_ref(&source))[0].contains("does not close") {
            continue;
        }
        closed += 1;
        let mut known = HashMap::new();
        let others = sums(&Vec::from_iter(reached), 4);
        let outcomes = |position: &Position| -> Vec<bool> {
            others
                .iter()
                .map(|other| rules.fold(&[&position[..], other].concat(), &mut known, misere_value) == 0)
                .collect()
        };
        let outcomes: Vec<Vec<bool>> = positions.iter().map(outcomes).collect();
        let same: Vec<bool> = outcomes.iter().flat_map(|a| outcomes.iter().map(move |b| a == b)).collect();
        let mut cases = vec![("[a == b for a in classes for b in classes]".into(), format!("{same:?}"))];
        for _ in 0..8 {
            let at = random.usize(..others.len());
            let terms: String = others[at].iter().map(|vertex| format!(" + G({vertex})")).collect();
            cases.push((format!("loses(misere({}{terms}))", spell(&positions[0])), outcomes[0][at].to_string()));
        }
        expect(&source, &cases);
    }
    assert!(closed > 20);
}

/// Most games get a stand-in here, while the quotient of heaps makes each a generator.
#[test]
fn stand_ins_change_no_quotient() {
    let mut closed = 0;
    for mut random in seeds(30) {
        let game = format!("let G = Octal(\"0.{}{}{}\")", random.u8(..8), random.u8(..8), random.u8(1..8));
        let last = random.usize(8..16);
        let summary = |query: String| {
            format!("let q = {query}; (q.order, q.losing, [a == b for a in q.classes for b in q.classes])")
        };
        let queries = [format!("quotient(G, {last})"), format!("quotient([G(n) for n in 0..={last}])")];
        let answers = printed(&[game.clone(), summary(queries[0].clone())]);
        if !answers[1].contains("does not close") {
            closed += 1;
            assert_eq!(answers, printed(&[game.clone(), summary(queries[1].clone())]), "{game}, {last}");
        }
    }
    assert!(closed > 15);
}

/// Conway's test, which simplifies nothing.
struct Equality<'a> {
    rules: &'a Rules,
    known: HashMap<(Position, Position), bool>,
    values: HashMap<Position, u64>,
}

impl Equality<'_> {
    /// Whether both are lost beside some one game.
    fn are_linked(&mut self, a: &Position, b: &Position) -> bool {
        [(a, b), (b, a)].iter().all(|(a, b)| self.rules.options(a).iter().all(|option| !self.are_equal(option, b)))
    }

    fn are_equal(&mut self, a: &Position, b: &Position) -> bool {
        let key = (a.clone(), b.clone());
        if !self.known.contains_key(&key) {
            let [first, second] = [a, b].map(|game| self.rules.fold(game, &mut self.values, misere_value));
            let are_equal = (first == 0) == (second == 0)
                && [(a, b), (b, a)]
                    .iter()
                    .all(|(a, b)| self.rules.options(a).iter().all(|option| !self.are_linked(option, b)));
            self.known.insert(key.clone(), are_equal);
        }
        self.known[&key]
    }
}

#[test]
fn forms_are_the_same_when_games_are_equal() {
    let mut equal_pairs = 0;
    let mut printed_forms = 0;
    for mut random in seeds(40) {
        let rules = Rules::random(&mut random, 10, false);
        // Conway's test meets every pair of the positions that two games reach.
        let reaches_few = |position: &Position| {
            let mut reached = HashMap::new();
            rules.fold(position, &mut reached, misere_value);
            reached.len() <= 300
        };
        let drawn = std::iter::repeat_with(|| rules.position(&mut random, 2));
        let positions: Vec<Position> = drawn.filter(reaches_few).take(10).collect();
        let mut equality = Equality { rules: &rules, known: HashMap::new(), values: HashMap::new() };
        let pairs = positions.iter().flat_map(|a| positions.iter().map(move |b| (a, b)));
        let same: Vec<bool> = pairs.map(|(a, b)| equality.are_equal(a, b)).collect();
        equal_pairs += same.iter().filter(|&&same| same).count() - positions.len();
        let list = positions.iter().map(|position| spell(position)).collect::<Vec<_>>().join(", ");
        let source = format!("{}\nlet forms = [misere_form(p) for p in [{list}]]", rules.source(false));
        let case = |test| (format!("[{test} for a in forms for b in forms]"), format!("{same:?}"));
        // A form's text may be as long as its game's whole tree, which can pass any limit.
        let tree_size = |options: &[u64]| options.iter().copied().fold(1, u64::saturating_add);
        let mut sizes = HashMap::new();
        let small: Vec<usize> =
            (0..positions.len()).filter(|&at| rules.fold(&positions[at], &mut sizes, tree_size) < 1_000_000).collect();
        printed_forms += small.len();
        let same_text: Vec<bool> = small
            .iter()
            .flat_map(|a| small.iter().map(|b| same[a * positions.len() + b]).collect::<Vec<_>>())
            .collect();
        let texts = format!("let texts = [str(forms[at]) for at in {small:?}]; [a == b for a in texts for b in texts]");
        expect(&source, &[case("a == b"), case("len({a, b}) == 1"), (texts, format!("{same_text:?}"))]);
    }
    assert!(equal_pairs > 100 && printed_forms > 300, "{equal_pairs}, {printed_forms}");
}

const NIM_HEAPS: usize = 19;

/// The Nim heaps, and then the heaps of an octal game, with options in the order of the prelude's `Octal`.
fn octal(digits: &[u8], count: usize) -> Rules {
    let nim = (0..NIM_HEAPS).map(|size| (0..size).rev().map(|smaller| vec![smaller]).collect());
    let heap = |size: usize| {
        let left =
            |bit: u8| (1..=digits.len().min(size)).filter(move |&k| digits[k - 1] & bit != 0).map(move |k| size - k);
        let cleared = left(1).filter(|&rest| rest == 0).map(|_| Vec::new());
        let lowered = left(2).filter(|&rest| rest > 0).map(|rest| vec![NIM_HEAPS + rest]);
        let split = left(4).flat_map(|rest| (1..=rest / 2).map(move |a| vec![NIM_HEAPS + a, NIM_HEAPS + rest - a]));
        cleared.chain(lowered).chain(split).collect()
    };
    Rules(nim.chain((0..count).map(heap)).collect())
}

/// Questions about a sum of heaps beyond a proof's, and Nim heaps.
fn sum_cases(
    rules: &Rules,
    random: &mut Rng,
    most: usize,
    known: &mut HashMap<Position, u64>,
) -> [(String, String); 2] {
    let mut position: Position = (0..random.usize(1..=most)).map(|_| random.usize(NIM_HEAPS..rules.0.len())).collect();
    position.extend((0..random.usize(..=2)).map(|_| random.usize(..NIM_HEAPS)));
    let part = |&v: &usize| v.checked_sub(NIM_HEAPS).map_or(format!("Nim({v})"), |size| format!("G({size})"));
    let p = format!("misere({})", position.iter().map(part).collect::<Vec<_>>().join(" + "));
    let wins = rules.options(&position).iter().map(|next| rules.fold(next, known, misere_value) == 0).collect();
    let value = rules.fold(&position, known, misere_value);
    [(format!("(wins({p}), sg({p}))"), format!("({}, {value})", value != 0)), winning(&p, wins)]
}

#[test]
fn proved_periods_hold_beyond_their_proofs() {
    let mut proved = 0;
    for mut random in seeds(40) {
        let splits = random.bool();
        let digits: Vec<u8> = (0..random.usize(1..=3)).map(|_| random.u8(..if splits { 8 } else { 4 })).collect();
        let (proof, count) = if splits { (14, 19) } else { (20, 32) };
        let code: String = digits.iter().map(u8::to_string).collect();
        let mut entries = vec![format!("let G = Octal(\"0.{code}\"); let p = period(misere(G), {proof}); p.proved")];
        if printed(&entries)[0] != "true" {
            continue;
        }
        proved += 1;
        let rules = octal(&digits, count);
        let mut known = HashMap::new();
        let values: Vec<u64> =
            (0..count).map(|size| rules.fold(&[NIM_HEAPS + size], &mut known, misere_value)).collect();
        let start =
            |length: usize| (0..count - length).rfind(|&n| values[n] != values[n + length]).map_or(0, |n| n + 1);
        let length = (1..count).find(|&length| start(length) + length <= proof).unwrap();
        let mut cases = vec![("(p.length, p.start)".to_string(), format!("({length}, {})", start(length)))];
        cases.extend((0..3).flat_map(|_| sum_cases(&rules, &mut random, if splits { 1 } else { 2 }, &mut known)));
        entries.extend(cases.iter().map(|case| case.0.clone()));
        for ((question, answer), printed) in cases.iter().zip(&printed(&entries)[1..]) {
            assert_eq!(printed, answer, "0.{code}: {question}");
        }
    }
    assert!(proved > 15);
}

/// The quotient of Kayles tells only the lower values, so some of these are left to search.
#[test]
fn a_quotient_without_all_the_values_gives_the_right_answers() {
    let rules = octal(&[7, 7], 15);
    let mut known = HashMap::new();
    let cases: Vec<_> = seeds(24).flat_map(|mut random| sum_cases(&rules, &mut random, 2, &mut known)).collect();
    let source = "let G = Octal(\"0.77\"); let huge = sg(misere(G(1e18)))".to_string();
    let entries: Vec<String> = [source].into_iter().chain(cases.iter().map(|case| case.0.clone())).collect();
    let answers: Vec<&str> = [""].into_iter().chain(cases.iter().map(|case| case.1.as_str())).collect();
    assert_eq!(printed(&entries), answers);
}

#[test]
fn rules_that_change_far_out_get_no_proof() {
    for moves in [
        "move m(k in 1..=2) if k <= n and n != 5000 -> Self(n - k)",
        "move m(k in 1..=2) if k <= n -> Self(n - k); move far if n >= 5000 -> Self(n - 5000)",
        "move m(k in 1..=2) if k <= n -> Self(n - k); move out if n == 5000 -> Nim(7)",
        "move m(k in 1..=2) if k <= n -> Self(n - k); move twin if n >= 5000 -> Self(n - 9) + 2 * Self(2)",
    ] {
        let entries = [format!("game G {{ state n; {moves} }}; period(misere(G), 200)")];
        let answer = &printed(&entries)[0];
        assert!(
            answer.starts_with("period 3 from heap 0 (a conjecture; it holds up to heap 200)"),
            "{moves}: {answer}"
        );
    }
}
