//! Whether a sieve can find a game's outcomes: every move must be linear, free of faults, and lower in one order.

use super::clauses::{Case, Scope, State};
use super::inverse::{Inverse, is_moderate, on_axes, retold};
use super::linear::{Linear, Region, UNKNOWNS};
use super::{Misfit, Oracle, STOPPED, misfit};
use crate::solver::kernels::sieve::{AXES, Form};

/// Fields stay below 2^31, which leaves binders much room.
const SAFE_SIZE: i64 = 1 << 46;
/// A move that can take so many stones is taken to have no end.
const FAR: i64 = 1 << 10;
/// Each case is compared with each, to see that the rules are symmetric.
const MOST_COMPARED: usize = 128;
/// Of more sorted fields, a box holds too many orders of each position.
const MOST_SORTED: usize = 4;

/// What a box must hold for all the play from a position to stay in it.
#[derive(Clone, Debug, PartialEq)]
pub enum Closure {
    /// No number ever rises.
    Own,
    /// None rises above the largest.
    Largest,
    /// These axes may rise, but the sum of all does not.
    Sum(Vec<usize>),
}

/// How a position is looked up.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The field of each axis.
    pub order: Vec<usize>,
    pub has_row_ray: bool,
    pub closure: Closure,
    /// Forms of the axes that are all at least 0 just where the `require`s hold, if there are such.
    pub tests: Option<Vec<Form>>,
}

pub struct Descent {
    pub reading: Reading,
    pub inverse: Inverse,
    /// For each axis, whether it is a truth.
    pub truths: Vec<bool>,
    /// The largest field for which all the moves are known.
    pub horizon: i64,
    /// Whether a position's moves grow in number with it, which makes losing positions rare.
    pub has_long_moves: bool,
    /// Whether play from a position seems to reach much of the box below it.
    pub fills_box: bool,
}

fn target(case: &Case) -> &[Linear] {
    &case.parts[0].fields
}

fn fall(case: &Case, field: usize) -> Result<Linear, Misfit> {
    Linear::unknown(field).minus(&target(case)[field])
}

fn always(cases: &[Case], forms: impl Fn(&Case) -> Result<Vec<Linear>, Misfit>) -> Result<bool, Misfit> {
    cases.iter().try_fold(true, |all, case| Ok(all && case.region.implies_any(&forms(case)?)?))
}

/// The case where some more forms are at least 0, unless it surely has no move there.
fn narrowed(case: &Case, forms: impl IntoIterator<Item = Linear>) -> Result<Option<Case>, Misfit> {
    let Some(region) = forms.into_iter().try_fold(case.region.clone(), Region::and) else { return Ok(None) };
    Ok((!region.is_empty()?).then(|| Case { region, ..case.clone() }))
}

/// The fields, in an order by which every move goes down as in a dictionary. Truths come early, to keep rows long.
fn order(cases: &[Case], truths: &[bool]) -> Result<Vec<usize>, Misfit> {
    const MAY_CYCLE: &str = "no order of its fields makes every move go down";
    let mut left: Vec<usize> = (0..truths.len()).collect();
    left.sort_by_key(|&field| !truths[field]);
    let mut level = cases.to_vec();
    let mut order = Vec::new();
    while !left.is_empty() {
        let never_rises = |&field: &usize| always(&level, |case| Ok(vec![fall(case, field)?])).unwrap_or(false);
        let Some(at) = left.iter().position(never_rises) else { return misfit(MAY_CYCLE) };
        let field = left.remove(at);
        let stays = |case: &Case| narrowed(case, [Linear::default().minus(&fall(case, field)?)?]);
        level = level.iter().filter_map(|case| stays(case).transpose()).collect::<Result<_, _>>()?;
        order.push(field);
    }
    if level.is_empty() { Ok(order) } else { misfit(MAY_CYCLE) }
}

/// A truth always has both its values in the box.
fn closure(cases: &[Case], order: &[usize], truths: &[bool]) -> Result<Closure, Misfit> {
    let numbers = || (0..order.len()).filter(|&field| !truths[field]);
    let mut rising = Vec::new();
    let mut is_capped = true;
    for (axis, &field) in order.iter().enumerate() {
        if !truths[field] && !always(cases, |case| Ok(vec![fall(case, field)?]))? {
            rising.push(axis);
            let gaps =
                |case: &Case| numbers().map(|other| Linear::unknown(other).minus(&target(case)[field])).collect();
            is_capped = is_capped && always(cases, gaps)?;
        }
    }
    let total =
        |case: &Case| (0..order.len()).try_fold(Linear::default(), |sum, field| sum.mix(1, &fall(case, field)?, 1));
    match () {
        () if rising.is_empty() => Ok(Closure::Own),
        () if is_capped => Ok(Closure::Largest),
        () if always(cases, |case| Ok(vec![total(case)?]))? => Ok(Closure::Sum(rising)),
        () => misfit("a move may add stones"),
    }
}

/// Whether at a sample position each number can be lowered a little while no other falls.
fn fills_at(cases: &[Case], truths: &[bool], sample: impl Fn(usize) -> i64) -> bool {
    let lowers = |case: &Case, lowered: usize| {
        let mut forms = Vec::new();
        for (field, &is_truth) in truths.iter().enumerate() {
            let offset = Linear::unknown(field).plus(if is_truth { -1 } else { -sample(field) })?;
            let fall = fall(case, field)?;
            let (least, most) = if field == lowered { (1, 4) } else { (-4, 0) };
            forms.extend([
                offset,
                Linear::default().minus(&offset)?,
                fall.plus(-least)?,
                Linear::constant(most).minus(&fall)?,
            ]);
        }
        narrowed(case, forms)
    };
    (0..truths.len()).all(|field| truths[field] || cases.iter().any(|case| matches!(lowers(case, field), Ok(Some(_)))))
}

/// Whether the moves stay the same however the fields are put in another order.
fn is_symmetric(cases: &[Case], fields: usize) -> Result<bool, Misfit> {
    if cases.len() > MOST_COMPARED {
        return Ok(false);
    }
    let mut relations = Vec::new();
    for case in cases {
        let names: Vec<Linear> = (0..fields).map(Linear::unknown).chain(target(case).iter().copied()).collect();
        match retold(&case.region, case.unknowns, &names, &[])? {
            Some((relation, _, 0)) => relations.push(relation),
            Some(_) => return Ok(false),
            None => {}
        }
    }
    // One swap and one turn make every order.
    let changes: [fn(&mut [i64]); 2] = [|factors| factors[..2].reverse(), |factors| factors.rotate_left(1)];
    let has_image = |relation: &Region, change: fn(&mut [i64])| {
        let mut forms = relation.forms.to_vec();
        forms.iter_mut().for_each(|form| form.factors[..2 * fields].chunks_mut(fields).for_each(change));
        let image = Region { forms: forms.into() };
        relations.iter().any(|other| other.forms.iter().all(|form| image.implies_any(&[*form]).unwrap_or(false)))
    };
    Ok(fields < 2 || relations.iter().all(|relation| changes.iter().all(|&change| has_image(relation, change))))
}

/// Whether each `reduce` only puts the fields of a symmetric game in another order, and so changes no outcome.
fn reduces_harmlessly(oracle: &mut dyn Oracle, scope: &Scope, cases: &[Case], state: &State) -> Result<bool, Misfit> {
    let fields = state.truths.len();
    let reorders = |case: &Case| {
        leads_home(case, scope) && (0..fields).all(|field| target(case).contains(&Linear::unknown(field)))
    };
    let reductions = scope.reductions(oracle)?;
    Ok(!state.truths.contains(&true)
        && reductions.safe_size >= SAFE_SIZE
        && reductions.cases.iter().all(reorders)
        && is_symmetric(cases, fields)?)
}

fn leads_home(case: &Case, scope: &Scope) -> bool {
    matches!(&case.parts[..], [part] if part.ruleset == scope.ruleset
        && part.lengths == scope.lengths
        && (!part.is_tested || scope.game.requires.is_empty()))
}

fn tests(oracle: &mut dyn Oracle, scope: &Scope, state: &State, order: &[usize]) -> Option<Vec<Form>> {
    let allowed = scope.allowed(oracle).ok().filter(|allowed| allowed.safe_size >= SAFE_SIZE)?;
    let [Case { region, .. }] = &allowed.cases[..] else { return None };
    let by_axis = |form: &Linear| {
        let factors: [i64; UNKNOWNS] =
            std::array::from_fn(|axis| order.get(axis).map_or(0, |&field| form.factors[field]));
        is_moderate(form).then(|| on_axes(&Linear { factors, ..*form }, order.len()))
    };
    region.forms.iter().filter(|form| !state.domain.forms.contains(form)).map(by_axis).collect()
}

/// The scope must have only naturals.
pub fn descent(oracle: &mut dyn Oracle, scope: &Scope) -> Result<Descent, Misfit> {
    let state = scope.state()?;
    let fields = state.truths.len();
    if !(1..=AXES).contains(&fields) {
        return misfit("its state is not a few numbers");
    }
    let limits = oracle.limits();
    let mut cases = Vec::new();
    let mut is_cut_short = false;
    for clause in &scope.game.moves {
        let clause = scope.clause(oracle, clause)?;
        is_cut_short |= clause.is_cut_short;
        if clause.safe_size < SAFE_SIZE {
            return misfit("its numbers are near the end of the ints");
        }
        for case in clause.cases {
            limits.poll().or(misfit(STOPPED))?;
            if case.region.is_empty()? {
                continue;
            }
            if !leads_home(&case, scope) {
                return misfit("a move does not leave one position like its own");
            }
            if !target(&case).iter().try_fold(true, |all, field| Ok(all && case.region.implies_any(&[*field])?))? {
                return misfit("a move may take more than there is");
            }
            cases.push(case);
        }
    }
    let order = order(&cases, &state.truths)?;
    let closure = closure(&cases, &order, &state.truths)?;
    let reduces = !scope.game.reductions.is_empty();
    if reduces && !reduces_harmlessly(oracle, scope, &cases, &state)? {
        return misfit("its `reduce` does more than put the fields in order");
    }
    let inverse = Inverse::new(&cases, &order, &state.domain)?;
    let goes_far =
        |case: &Case, field| matches!(fall(case, field).and_then(|f| narrowed(case, [f.plus(-FAR)?])), Ok(Some(_)));
    let is_long = |case: &Case| case.unknowns > fields && (0..fields).any(|field| goes_far(case, field));
    let rising = fills_at(&cases, &state.truths, |field| 20 + 5 * field as i64);
    let falling = fills_at(&cases, &state.truths, |field| 60 - 5 * field as i64);
    let sorts = reduces || closure == Closure::Largest;
    Ok(Descent {
        truths: order.iter().map(|&field| state.truths[field]).collect(),
        horizon: if is_cut_short { scope.horizon } else { i64::MAX },
        has_long_moves: is_cut_short || cases.iter().any(is_long),
        fills_box: if sorts { fields <= MOST_SORTED && (rising || falling) } else { rising && falling },
        reading: Reading {
            tests: tests(oracle, scope, &state, &order),
            order,
            has_row_ray: inverse.has_row_ray,
            closure,
        },
        inverse,
    })
}
