//! Finds where each object dies. A stale copy in a register would make the next `push` copy the whole list.

use super::rules::OUTPUT;
use super::{Instruction, Register, Routine};
use crate::runtime::Value;

/// Each instruction at which an object is dead that was live before, with that object; ascending.
pub fn needed(routine: &Routine, labels: u32, has_output: bool) -> Vec<(usize, u32)> {
    let code = &routine.code;
    let (mut places, mut jumps) = (vec![0; labels as usize], vec![Vec::new(); labels as usize]);
    let mut mentions = vec![(Vec::new(), Vec::new()); routine.objects.len()];
    for (at, instruction) in code.iter().enumerate() {
        if let Instruction::Label(label) = instruction {
            places[*label as usize] = at;
        }
        instruction.target().into_iter().for_each(|label| jumps[label as usize].push(at));
        for operand in instruction.operands() {
            if let Register::Object(object) = operand {
                mentions[object as usize].0.push(at);
            }
        }
        if let Some(Register::Object(object)) = instruction.result() {
            mentions[object as usize].1.push(at);
        }
    }
    let mut drops = Vec::new();
    let mut live_at = vec![usize::MAX; code.len()];
    for (object, (uses, writes)) in mentions.into_iter().enumerate() {
        let register = Register::Object(object as u32);
        if !matches!(routine.objects[object], Value::Unset) || (has_output && register == OUTPUT) {
            continue;
        }
        let (mut live, mut work) = (Vec::new(), uses);
        while let Some(at) = work.pop() {
            if std::mem::replace(&mut live_at[at], object) == object {
                continue;
            }
            live.push(at);
            let jumped = if let Instruction::Label(label) = code[at] { &jumps[label as usize][..] } else { &[] };
            let fell = at.checked_sub(1).filter(|&before| code[before].falls_through());
            work.extend(jumped.iter().copied().chain(fell).filter(|&before| code[before].result() != Some(register)));
        }
        let successors = |at: usize| {
            let jumped = code[at].target().map(|label| places[label as usize]);
            jumped.into_iter().chain(code[at].falls_through().then_some(at + 1))
        };
        let entry = routine.parameters.contains(&register).then_some(0);
        let reached = live.into_iter().chain(writes).flat_map(successors).chain(entry);
        drops.extend(reached.filter(|&at| live_at.get(at).is_some_and(|&o| o != object)).map(|at| (at, object as u32)));
    }
    drops.sort_unstable();
    drops.dedup();
    drops
}
