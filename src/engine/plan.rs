//! Which methods may serve a ruleset, and why. The mode and the game's clauses are consulted here alone.

use std::fmt;

use super::Mode;
use super::proved::Proved;
use super::sweep::Sweeping;
use crate::exec::bytecode::{Inlined, stands_alone};
use crate::front::tree::{Claim, Expr, Game, Kind, Program};
use crate::runtime::builtins::Action;
use crate::runtime::codec::Profile;
use crate::runtime::types::{Field, Type};
use crate::solver::RulesetId;
use crate::solver::dense::MAX_LANES;
use crate::solver::kernels::{Heaps, Leaps, Rays, Tiling};
use crate::solver::period::Period;

pub struct Plan {
    /// Whether its game is loopy, or is seen to move into one that is. It then goes by the bare moves.
    pub is_loopy: bool,
    pub formula: Formula,
    pub reduces: bool,
    pub knows_losing: bool,
    pub has_strategy: bool,
    /// Whether its states are a few numbers.
    pub is_scalar: bool,
    /// Whether a kernel may answer. The shape is known either way, since the proof of a period needs it.
    pub uses_kernel: bool,
    pub shape: Shape,
    /// Whether `wins` stops at the first losing option. States of a few numbers are solved faster in a dense table.
    pub prunes: bool,
    /// Whether a dense table alone gives its values, so that machine code may read and fill it.
    pub is_tabulated: bool,
    /// Whether it may have a dense table, which then holds only true values, though a claim may answer first.
    pub has_table: bool,
    pub inlined: Inlined,
    /// Whether its moves are exactly Nim's, once that has been asked.
    pub is_nim: Option<bool>,
    /// Whether its positions fall apart enough for `sg` to prune, once that has been tried. An `effort` says so.
    pub splits: Option<bool>,
    /// Whether a proof may be sought unasked.
    pub may_prove: bool,
    pub proved: Proved,
    /// Whether it may get a twin once it is hot.
    pub may_pack: bool,
    /// Where those of its states that fit are searched.
    pub twin: Option<RulesetId>,
    /// If it is a twin: of which ruleset.
    pub original: Option<RulesetId>,
}

/// When a game's `formula sg` is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Formula {
    Never,
    /// It is cheaper to compute again than to keep.
    AtOnce,
    /// Its results are kept, as it may be slow or may ask about other positions.
    Kept,
}

pub enum Shape {
    Unexamined,
    /// So many steps were not enough to tell.
    Postponed(usize),
    /// With what in the rules stood in the way, if they came near a shape.
    None(Option<&'static str>),
    Heaps(Box<Heaps>),
    Rays(Box<Rays>),
    Leaps(Box<Leaps>),
    /// Each move has a method of its own.
    Sweep(Box<Sweeping>),
    Tiling(Tiling),
}

impl Shape {
    pub fn heaps(&self) -> Option<&Heaps> {
        if let Shape::Heaps(heaps) = self { Some(heaps) } else { None }
    }

    fn of(game: &Game) -> Shape {
        let fields = &game.layout.fields;
        if is_box(game)
            || crate::analysis::shape::is_cells(game)
            || matches!(&fields[..], [Field { ty: Type::Int, .. }])
        {
            Shape::Unexamined
        } else {
            Shape::None(None)
        }
    }
}

/// Whether its states are a few naturals and truths, and so the cells of a box.
pub fn is_box(game: &Game) -> bool {
    let fields = &game.layout.fields;
    let fits = |field: &Field| field.natural || field.ty == Type::Bool;
    fields.len() <= MAX_LANES && fields.iter().all(fits) && fields.iter().any(|field| field.natural)
}

/// Whether it is a number, a truth, or a list of either.
pub(super) fn is_numbers(ty: &Type) -> bool {
    matches!(if let Type::List(item) = ty { item } else { ty }, Type::Int | Type::Bool)
}

/// Whether it asks no question and calls only functions that call nothing.
fn is_simple(expr: &Expr, game: &Game, program: &Program, calls: bool) -> bool {
    !expr.has(&mut |expr| match expr.kind {
        Kind::Builtin(builtin, _) => matches!(builtin.action, Action::Query(_)),
        Kind::GameLet(index) => !calls || !is_simple(&game.lets[index].value, game, program, false),
        Kind::Call(id, _) => !calls || !is_simple(&program.functions[id.0].body, game, program, false),
        Kind::While(..) | Kind::For(..) | Kind::Fold(..) => true,
        _ => false,
    })
}

impl Plan {
    pub(super) fn choose(game: &Game, program: &Program, mode: Mode, is_loopy: bool) -> Plan {
        let takes_claims = !mode.plain && !is_loopy;
        let is_scalar = game.layout.is_scalar();
        let is_cheap = |expr| is_simple(expr, game, program, true);
        let formula = match () {
            () if !takes_claims || game.sg_formulas.is_empty() => Formula::Never,
            () if is_scalar && game.sg_formulas.iter().flat_map(Claim::exprs).all(is_cheap) => Formula::AtOnce,
            () => Formula::Kept,
        };
        let reduces = takes_claims && !game.reductions.is_empty();
        let is_searched = takes_claims && formula == Formula::Never;
        let has_table = takes_claims && is_scalar && (1..=MAX_LANES).contains(&game.layout.fields.len());
        let stand_alone = |claims: &[Claim]| claims.iter().flat_map(Claim::exprs).all(stands_alone);
        let inlines_formula = formula == Formula::AtOnce && stand_alone(&game.sg_formulas);
        let inlined = Inlined {
            formula: inlines_formula,
            reduce: reduces && (is_searched || inlines_formula) && stand_alone(&game.reductions),
        };
        Plan {
            has_table,
            inlined,
            is_loopy,
            formula,
            reduces,
            knows_losing: takes_claims && !game.losing_formulas.is_empty(),
            has_strategy: takes_claims && !game.strategies.is_empty(),
            is_scalar,
            uses_kernel: !mode.plain,
            shape: if is_loopy { Shape::None(None) } else { Shape::of(game) },
            prunes: is_searched && !is_scalar,
            is_tabulated: is_searched && !reduces && has_table,
            is_nim: (mode.plain || game.loopy).then_some(false),
            splits: game.effort.is_some().then_some(true),
            may_pack: is_searched
                && (!is_scalar || game.layout.fields.len() > MAX_LANES)
                && Profile::suits(&game.layout.fields),
            may_prove: takes_claims && game.layout.fields.iter().all(|field| is_numbers(&field.ty)),
            proved: Proved::default(),
            twin: None,
            original: None,
        }
    }

    /// A twin's parts have been through the claims already.
    pub(super) fn of_twin(original: RulesetId, plan: &Plan) -> Plan {
        Plan {
            reduces: false,
            knows_losing: false,
            uses_kernel: false,
            shape: Shape::None(None),
            may_pack: false,
            twin: None,
            may_prove: false,
            proved: Proved::default(),
            original: Some(original),
            ..*plan
        }
    }

    /// A period that answers beyond the kernel's table.
    pub fn period(&self) -> Option<Period> {
        let of_kernel = self.shape.heaps().and_then(|heaps| heaps.period).filter(|_| self.uses_kernel);
        of_kernel.or(self.proved.repetition.as_ref().map(|repetition| repetition.0))
    }
}

/// One of the ways in which a ruleset's values have been found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// With the number of facts read.
    Checkpoint(u64),
    /// With the number of answers.
    Formula(u64),
    /// With the name of the kernel for take-and-break codes.
    Heaps(&'static str),
    Period(Period),
    /// With the number of answers.
    Proof(u64),
    Rays,
    Leaps,
    Sweep,
    Tiling,
    Picking,
    Matching,
    Sieve,
    Search {
        is_dense: bool,
        is_compiled: bool,
    },
    Packed,
    /// With the number of questions.
    Pruning(u64),
    /// With how often.
    Forgetting(u64),
    Threads,
    Reductions,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Method::Checkpoint(facts) => write!(f, "{facts} from the checkpoint"),
            Method::Formula(answers) => write!(f, "formula ({answers} answers)"),
            Method::Heaps(kernel) => f.write_str(kernel),
            Method::Period(period) => write!(f, "proved period {} from heap {}", period.length, period.start),
            Method::Proof(answers) => write!(f, "proof ({answers} answers)"),
            Method::Rays => f.write_str("a bitset per ray"),
            Method::Leaps => f.write_str("a sweep by diagonals"),
            Method::Sweep => f.write_str("a sweep by rows"),
            Method::Tiling => f.write_str("tiles on bitboards"),
            Method::Picking => f.write_str("connected pieces, up to isomorphism"),
            Method::Matching => f.write_str("maximum matching"),
            Method::Sieve => f.write_str("a sieve for outcomes"),
            Method::Search { is_dense, is_compiled } => {
                let table = if is_dense { "dense" } else { "hashed" };
                write!(f, "{table} search, {}", if is_compiled { "compiled" } else { "interpreted" })
            }
            Method::Packed => f.write_str("on packed keys"),
            Method::Pruning(questions) => write!(f, "pruned ({questions} questions)"),
            Method::Forgetting(times) => write!(f, "forgetting to save memory ({times} times)"),
            Method::Threads => f.write_str("on several threads"),
            Method::Reductions => f.write_str("with reductions"),
        }
    }
}
