//! Function calls. The first few nest on the native stack, where machine code can make them; the rest are kept on the heap.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{Code, Exit, Frame, Machine, Registers, World, interpret};
use crate::bytecode::{Instruction, Register, lower_function};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits::CALLS;
use crate::runtime::Value;
use crate::tree::FunctionId;

const NATIVE_CALLS: usize = 64;

#[derive(Default)]
pub struct Callee {
    code: Option<Rc<Code>>,
    results: FxHashMap<Box<[Value]>, Value>,
}

impl Machine {
    pub fn memoised(&self, function: FunctionId, arguments: &[Value]) -> Option<Value> {
        self.functions[function.0].results.get(arguments).cloned()
    }
}

struct Activation {
    function: FunctionId,
    code: Rc<Code>,
    frame: Frame,
    at: usize,
    /// The arguments, if the result is to be kept.
    key: Option<Box<[Value]>>,
}

enum Begun {
    Known(Value),
    Running(Activation),
}

#[inline]
fn begin<W: World>(world: &mut W, function: FunctionId, arguments: &[Register], caller: &Registers) -> Result<Begun> {
    let machine = world.machine();
    let mut key = None;
    if machine.program.functions[function.0].memo {
        let values: smallvec::SmallVec<[Value; 4]> = arguments.iter().map(|&from| caller.get(from, machine)).collect();
        if let Some(result) = machine.memoised(function, &values) {
            return Ok(Begun::Known(result));
        }
        key = Some(values.into_boxed_slice());
    }
    machine.runtime.limits.poll()?;
    if machine.calls >= CALLS {
        let name = &machine.program.functions[function.0].name;
        return Err(Diagnostic::limit(format!("the limit of {CALLS} calls in progress was reached in `{name}`"))
            .help(format!("give `{name}` a base case, or write it as a loop")));
    }
    let code = machine.functions[function.0].code.clone().unwrap_or_else(|| {
        let code = Code::new(lower_function(world, function), world.machine().heat_wanted);
        world.machine().functions[function.0].code.insert(code).clone()
    });
    let (mut frame, machine) = (code.frame(), world.machine());
    for (&from, &to) in arguments.iter().zip(&code.routine.parameters) {
        let value = caller.get(from, machine);
        frame.registers().set(to, value, machine);
    }
    machine.calls += 1;
    Ok(Begun::Running(Activation { function, code, frame, at: 0, key }))
}

#[inline]
fn end(machine: &mut Machine, activation: Activation, result: &Value) {
    machine.calls -= 1;
    activation.code.recycle(activation.frame);
    if let Some(key) = activation.key {
        machine.functions[activation.function.0].results.insert(key, result.clone());
    }
}

pub fn call<W: World>(
    world: &mut W,
    function: FunctionId,
    arguments: &[Register],
    caller: &Registers,
) -> Result<Value> {
    let before = world.machine().calls;
    let result = match begin(world, function, arguments, caller)? {
        Begun::Known(result) => Ok(result),
        Begun::Running(activation) => drive(world, activation, before >= NATIVE_CALLS),
    };
    world.machine().calls = before;
    result
}

#[inline]
fn drive<W: World>(world: &mut W, mut top: Activation, flat: bool) -> Result<Value> {
    let mut waiting: Vec<Activation> = Vec::new();
    loop {
        let result = match interpret(world, &top.code, &mut top.frame, top.at, flat)? {
            Exit::Return(result) | Exit::Yield(result, _) => {
                end(world.machine(), top, &result);
                let Some(caller) = waiting.pop() else { return Ok(result) };
                top = caller;
                result
            }
            Exit::Call(at) => {
                top.at = at;
                let Instruction::Call { function, arguments, .. } = &top.code.routine.code[at] else { continue };
                let begun = begin(world, *function, arguments, &top.frame.registers());
                match begun.map_err(|fault| fault.at(top.code.routine.spans[at]))? {
                    Begun::Known(result) => result,
                    Begun::Running(callee) => {
                        waiting.push(std::mem::replace(&mut top, callee));
                        continue;
                    }
                }
            }
        };
        if let Some(to) = top.code.routine.code[top.at].result() {
            top.frame.registers().set(to, result, world.machine());
        }
        top.at += 1;
    }
}
