//! Removes instructions that lowering could not yet know to be needless. The routine's targets are still labels.

use super::liveness::Liveness;
use super::rules::OUTPUT;
use super::{Instruction, Register, Routine};

pub fn simplify(routine: &mut Routine, labels: u32, has_output: bool) {
    let mut needless = vec![false; routine.code.len()];
    thread_jumps(&mut routine.code, labels, &mut needless);
    remove(routine, &needless);
    let mut needless = vec![false; routine.code.len()];
    coalesce(routine, labels, has_output, &mut needless);
    remove(routine, &needless);
}

fn remove(routine: &mut Routine, needless: &[bool]) {
    let [mut code, mut spans] = [needless.iter(), needless.iter()];
    routine.code.retain(|_| code.next() == Some(&false));
    routine.spans.retain(|_| spans.next() == Some(&false));
}

/// Makes one branch of `if c { break }`. What the loop holds is then dropped outside it, and its body is unbroken.
fn thread_jumps(code: &mut [Instruction], labels: u32, needless: &mut [bool]) {
    let (mut is_used, mut is_behind) = (vec![false; labels as usize], vec![false; labels as usize]);
    code.iter().filter_map(Instruction::target).for_each(|label| is_used[label as usize] = true);
    let label =
        |instruction: &Instruction| if let Instruction::Label(label) = *instruction { Some(label) } else { None };
    for at in 0..code.len() {
        label(&code[at]).into_iter().for_each(|label| is_behind[label as usize] = true);
        let Instruction::Branch { comparison, a, b, target: past } = code[at] else { continue };
        let jump =
            at + 1 + code[at + 1..].iter().map_while(label).take_while(|&label| !is_used[label as usize]).count();
        if let Some(&Instruction::Jump { target }) = code.get(jump)
            && !is_behind[target as usize]
            && code[jump + 1..].iter().map_while(label).any(|label| label == past)
        {
            code[at] = Instruction::Branch { comparison: comparison.negated(), a, b, target };
            needless[jump] = true;
        }
    }
}

/// Reads the original in place of a copy, if neither changes while the copy lives. A loop over a `var`, and a call
/// that is inlined, make such copies.
fn coalesce(routine: &mut Routine, labels: u32, has_output: bool, needless: &mut [bool]) {
    let mut originals: Vec<Register> = (0..routine.objects.len() as u32).map(Register::Object).collect();
    let mut is_pinned = vec![false; originals.len()];
    for register in routine.parameters.iter().copied().chain(has_output.then_some(OUTPUT)) {
        if let Register::Object(object) = register {
            is_pinned[object as usize] = true;
        }
    }
    let mut liveness = Liveness::of(routine, labels);
    for (at, instruction) in routine.code.iter().enumerate() {
        let Instruction::Move { to: to @ Register::Object(copy), from: Register::Object(from) } = *instruction else {
            continue;
        };
        let original = originals[from as usize];
        is_pinned[from as usize] = true;
        if is_pinned[copy as usize] || liveness.writes(copy).len() > 1 || (has_output && original == OUTPUT) {
            continue;
        }
        let spoils = |at: usize| routine.code[at].changes(to) || routine.code[at].changes(original);
        if !liveness.sweep(copy).into_iter().any(spoils) {
            (originals[copy as usize], needless[at]) = (original, true);
        }
    }
    for register in routine.code.iter_mut().flat_map(Instruction::objects_mut) {
        if let Register::Object(object) = *register {
            *register = originals[object as usize];
        }
    }
}
