//! Machine code that reads a sieve's outcomes, for `wins` and `loses`.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Variable;

use super::Compiling;
use super::loops::Loop;
use super::objects::Access;
use super::translate::{Path, Translator};
use crate::base::math::integer::Operator;
use crate::base::memory::Buffer;
use crate::exec::bytecode::{Instruction, Register, Scalar, State};
use crate::runtime::builtins::queries::Query;
use crate::runtime::list::Storage;
use crate::solver::RulesetId;
use crate::solver::kernels::sieve::{Form, Outcomes};

pub struct SieveLookup {
    /// It stays good as long as the world does.
    pub outcomes: *const Outcomes,
    /// Of the fields that are lists.
    pub lengths: Vec<usize>,
    /// For each axis, its place among the state's numbers.
    pub order: Vec<usize>,
    pub has_row_ray: bool,
    pub limits_sum: bool,
    /// Forms of the axes. Where one is negative, a `require` fails.
    pub tests: Vec<Form>,
}

/// What a loop knows of the one row that an instruction asks about. It stays true whatever becomes of the sieve.
#[derive(Clone, Copy)]
pub struct Row {
    at: usize,
    /// The position's last axis.
    place: Scalar,
    /// How much of the row is known: 0 until it has been read.
    end: Variable,
    loser: Variable,
}

impl<W: Compiling> Translator<'_, '_, W> {
    /// Returns false, having written nothing, unless the instruction asks for an outcome that a sieve may hold.
    pub fn ask_sieve(&mut self, instruction: &Instruction) -> bool {
        let Instruction::Ask { to, query: query @ (Query::Wins | Query::Loses), ref state } = *instruction else {
            return false;
        };
        let Some(lookup) = self.sieve_of(state) else { return false };
        let condition = if query == Query::Wins { IntCC::NotEqual } else { IntCC::Equal };
        let row = self.rows.iter().find(|row| row.at == self.at).copied();
        let common = |this: &mut Self, general| {
            let numbers = this.numbers(state, &lookup.lengths, general);
            let point: Vec<Value> = lookup.order.iter().map(|&at| numbers[at]).collect();
            let truth = this.read_outcome(&lookup, &point, condition, row, general);
            let answer = this.builder.ins().uextend(I64, truth);
            this.set(to, answer);
        };
        let look_up = |this: &mut Self| this.either(common, |this| _ = this.step(Path::Rare));
        let Some(row) = row else {
            look_up(self);
            return true;
        };
        let in_row = |this: &mut Self, unknown| {
            let place = this.get(row.place);
            let [end, loser] = [row.end, row.loser].map(|variable| this.builder.use_var(variable));
            let past = this.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, place, end);
            this.leave_if(past, unknown);
            let truth = this.builder.ins().icmp(condition, loser, place);
            let answer = this.builder.ins().uextend(I64, truth);
            this.set(to, answer);
        };
        self.either(in_row, look_up);
        true
    }

    /// Before a loop: finds the questions that keep to one row of a sieve, whose loser can then stay in a register.
    pub fn open_rows(&mut self, brief: &Loop) {
        for (at, instruction) in self.routine.code.iter().enumerate().take(brief.end).skip(brief.top) {
            let Instruction::Ask { query: Query::Wins | Query::Loses, state, .. } = instruction else { continue };
            let Some(lookup) = self.sieve_of(state) else { continue };
            if !lookup.has_row_ray || lookup.limits_sum || !lookup.tests.is_empty() || !lookup.lengths.is_empty() {
                continue;
            }
            let scalar =
                |&field: &usize| if let Register::Scalar(at) = state.fields[field] { Some(Scalar(at)) } else { None };
            let axes: Vec<Scalar> = lookup.order.iter().filter_map(scalar).collect();
            if let [outer @ .., place] = &axes[..]
                && !outer.iter().any(|&scalar| brief.writes(self.routine, scalar))
            {
                let [end, loser] = [(); 2].map(|()| self.builder.declare_var(I64));
                let zero = self.int(0);
                [end, loser].into_iter().for_each(|variable| self.builder.def_var(variable, zero));
                self.rows.push(Row { at, place: *place, end, loser });
            }
        }
    }

    fn sieve_of(&self, state: &State) -> Option<SieveLookup> {
        let ruleset = RulesetId(self.routine.scalars[state.ruleset.0 as usize]? as u32);
        let is_local = !state.fields.iter().any(|field| matches!(field, Register::Global(_)));
        self.world.sieve_for(ruleset, state).filter(|_| is_local)
    }

    /// The fields, with each list as its items.
    fn numbers(&mut self, state: &State, lengths: &[usize], general: Block) -> Vec<Value> {
        let mut lengths = lengths.iter();
        let mut numbers = Vec::new();
        for &field in &state.fields {
            if let Register::Scalar(at) = field {
                numbers.push(self.get(Scalar(at)));
            } else if let Some(&length) = lengths.next() {
                let list = self.open(field, &[], Storage::Ints, Access::Read, general);
                self.leave_when(list.length, IntCC::NotEqual, length as i64, general);
                numbers.extend((0..length).map(|at| self.load(I64, list.data, 8 * at as i32)));
            }
        }
        numbers
    }

    /// Compares a position with one that loses. If its row is kept, it is kept from now on.
    fn read_outcome(
        &mut self,
        lookup: &SieveLookup,
        point: &[Value],
        condition: IntCC,
        row: Option<Row>,
        general: Block,
    ) -> Value {
        let outcomes = self.address(lookup.outcomes);
        let field = |this: &mut Self, offset: usize| this.load(I64, outcomes, offset as i32);
        // One unsigned comparison an axis also catches a negative number.
        let leave_unless_below = |this: &mut Self, number: Value, offset: usize| {
            let end = field(this, offset);
            let past = this.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, number, end);
            this.leave_if(past, general);
        };
        for (axis, &number) in point.iter().enumerate() {
            leave_unless_below(self, number, offset_of!(Outcomes, reach) + 8 * axis);
        }
        if lookup.limits_sum {
            let sum = self.form_at(&Form { factors: [1; _], constant: 0 }, point);
            leave_unless_below(self, sum, offset_of!(Outcomes, sum_limit));
        }
        for test in &lookup.tests {
            let value = self.form_at(test, point);
            self.leave_when(value, IntCC::SignedLessThan, 0, general);
        }
        let indexed = &point[..point.len() - usize::from(lookup.has_row_ray)];
        let mut index = indexed.first().copied().unwrap_or_else(|| self.int(0));
        for (axis, &number) in indexed.iter().enumerate().skip(1) {
            let side = field(self, offset_of!(Outcomes, sides) + 8 * axis);
            let row = self.builder.ins().imul(index, side);
            index = self.builder.ins().iadd(row, number);
        }
        if lookup.has_row_ray {
            let losers = field(self, offset_of!(Outcomes, losers) + Buffer::<u32>::DATA);
            let offset = self.with_constant(Operator::ShiftLeft, index, 2);
            let cell = self.builder.ins().iadd(losers, offset);
            let loser = self.load(I32, cell, 0);
            if let Some(row) = row {
                let end = field(self, offset_of!(Outcomes, reach) + 8 * indexed.len());
                self.builder.def_var(row.end, end);
                self.builder.def_var(row.loser, loser);
            }
            return self.builder.ins().icmp(condition, loser, point[point.len() - 1]);
        }
        let marks = field(self, offset_of!(Outcomes, marks) + Buffer::<u64>::DATA);
        let words = self.shifted_right(index, 6);
        let offset = self.with_constant(Operator::ShiftLeft, words, 3);
        let cell = self.builder.ins().iadd(marks, offset);
        let word = self.load(I64, cell, 0);
        let shifted = self.builder.ins().ushr(word, index);
        let one = self.int(1);
        let bit = self.builder.ins().band(shifted, one);
        self.test(bit, condition, 0)
    }

    fn form_at(&mut self, form: &Form, point: &[Value]) -> Value {
        let mut sum = self.int(form.constant);
        for (&number, factor) in point.iter().zip(form.factors) {
            let factor = self.int(factor);
            let term = self.builder.ins().imul(number, factor);
            sum = self.builder.ins().iadd(sum, term);
        }
        sum
    }
}
