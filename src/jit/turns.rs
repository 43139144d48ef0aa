//! Writes a brief loop so that a turn does little: no polling, no sum or product that is the same in every turn, and no
//! checks on `xs[i]` and `xs[i + k]`.
//!
//! Such an index rises with the counter. It is checked for the first turn, and the loop pauses before the turn at which it
//! would leave its list. Only instructions that every turn runs are treated so: a failed check then means a real fault, or
//! a list that must first be copied, and the VM takes that turn.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use rustc_hash::FxHashMap;

use super::loops::{Count, Loop};
use super::translate::Translator;
use super::{Compiling, placement};
use crate::bytecode::{Instruction, Key, Register, Scalar};
use crate::math::integer::{Comparison, Operator};

/// The turns that a counted loop makes between two polls.
const TURNS_PER_POLL: i64 = 1 << 14;

/// How a number goes from turn to turn, with its value in the first.
#[derive(Clone, Copy)]
enum Course {
    Fixed(Value),
    /// By as much as the counter.
    Rising(Value),
}

impl<W: Compiling> Translator<'_, '_, W> {
    /// Does once what every turn would, and returns the block at which a turn starts.
    pub fn open_loop(&mut self, brief: &Loop) -> Block {
        self.hoist(brief);
        if let Some(count) = brief.count {
            let pause = self.next_pause(brief, count);
            self.builder.def_var(self.pause, pause);
        }
        let top = self.builder.create_block();
        self.builder.ins().jump(top, &[]);
        self.builder.switch_to_block(top);
        top
    }

    pub fn close_loop(&mut self, brief: &Loop, top: Block, jump: &Instruction) {
        match brief.count {
            Some(count) => self.close_counted_loop(count, top, self.block(brief.top)),
            None => {
                let outer = self.blocks[brief.top].replace(top);
                self.instruction(jump);
                self.blocks[brief.top] = outer;
            }
        }
    }

    /// One comparison a turn serves both to end the loop and to poll now and then.
    fn close_counted_loop(&mut self, Count { counter, high, stride }: Count, top: Block, opening: Block) {
        let (now, pause) = (self.get(counter), self.builder.use_var(self.pause));
        let goes_on = self.builder.ins().icmp(IntCC::SignedLessThan, now, pause);
        self.leave_if(goes_on, top);
        placement::set_depth(self.builder, self.depths[self.at] - 1);
        if stride == 1 {
            // The same number, but Cranelift would add the stride again here, and so hold two counters in the loop.
            self.set(counter, pause);
        }
        let (paused, unfinished) = (self.builder.create_block(), self.compare(Comparison::Less, counter, high));
        let done = self.sibling_block();
        self.builder.ins().brif(unfinished, paused, &[], done, &[]);
        self.enter_cold(paused);
        self.poll();
        self.builder.ins().jump(opening, &[]);
        self.builder.switch_to_block(done);
    }

    /// The value of the counter at which the loop must next pause. Its lists must be open.
    fn next_pause(&mut self, brief: &Loop, Count { counter, high, .. }: Count) -> Value {
        let mut room = self.int(TURNS_PER_POLL);
        if !self.hoisted.1.is_empty() {
            self.or_leave(|this, fault| room = this.check_first_turn(brief, counter, room, fault));
        }
        let (counter, high) = (self.get(counter), self.get(high));
        let left = self.builder.ins().isub(high, counter);
        let turns = self.builder.ins().umin(room, left);
        self.builder.ins().iadd(counter, turns)
    }

    /// Notes the instructions that need no check, and returns by how much the counter may rise, at most, plus one.
    fn check_first_turn(&mut self, brief: &Loop, counter: Scalar, mut room: Value, fault: Block) -> Value {
        let body = &self.routine.code[brief.top..brief.end];
        let is_unwritten = |scalar: Scalar| body.iter().all(|instruction| instruction.result() != Some(scalar.into()));
        let mut courses = FxHashMap::from_iter([(counter, Course::Rising(self.get(counter)))]);
        // The last instruction steps the counter.
        for (at, instruction) in (brief.top..brief.end - 1).zip(body) {
            let mut course = |scalar: Scalar| match is_unwritten(scalar) {
                true => Some(Course::Fixed(self.get(scalar))),
                false => courses.get(&scalar).copied(),
            };
            let mut result = None;
            match *instruction {
                // An exit often guards an index, and would then have the VM finish every run of the loop.
                Instruction::Branch { target, .. } if target as usize > brief.end => {
                    courses.retain(|_, course| matches!(course, Course::Fixed(_)));
                }
                Instruction::Branch { .. } | Instruction::Jump { .. } => break,
                Instruction::Copy { from, .. } => result = course(from),
                Instruction::Arithmetic { operator, a, b, .. } => {
                    let operands = course(a).zip(course(b));
                    result = operands.and_then(|operands| self.first_result(operator, operands, fault));
                    match result {
                        Some(Course::Fixed(value)) => _ = self.invariants.insert(at, value),
                        Some(Course::Rising(_)) => _ = self.needs_no_check.insert(at),
                        None => {}
                    }
                }
                Instruction::Load { from: ref place, .. } | Instruction::Store { to: ref place, .. } => {
                    if let [Key { index: Register::Scalar(index), .. }] = place.path[..]
                        && let Some(Course::Rising(first)) = course(Scalar(index))
                        && let Some(list) = self.held_open(place.root)
                    {
                        let outside = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, first, list.length);
                        self.leave_if(outside, fault);
                        let left = self.builder.ins().isub(list.length, first);
                        room = self.builder.ins().smin(room, left);
                        self.needs_no_check.insert(at);
                    }
                }
                _ => {}
            }
            if let Some(Register::Scalar(to)) = instruction.result() {
                courses.remove(&Scalar(to));
                courses.extend(result.map(|course| (Scalar(to), course)));
            }
        }
        room
    }

    fn first_result(&mut self, operator: Operator, operands: (Course, Course), fault: Block) -> Option<Course> {
        use Course::*;
        use Operator::*;
        match (operator, operands) {
            (Add | Subtract | Multiply | ShiftLeft, (Fixed(a), Fixed(b))) => {
                Some(Fixed(self.checked(operator, a, b, fault)))
            }
            (Add | Subtract, (Rising(first), Fixed(offset))) | (Add, (Fixed(offset), Rising(first))) => {
                let first = self.checked(operator, first, offset, fault);
                self.leave_when(first, IntCC::SignedGreaterThan, i64::MAX - TURNS_PER_POLL, fault);
                Some(Rising(first))
            }
            _ => None,
        }
    }
}
