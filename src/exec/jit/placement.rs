//! Chooses where in a 32-byte line a function starts.
//!
//! Processors from Skylake to Comet Lake decode a branch afresh each time if it touches the end of such a line (Intel's
//! "jump conditional code" erratum), which can halve the speed of a loop. Cranelift does not pad for that, so the whole
//! function is shifted to where the fewest branches of its inner loops do.

use cranelift_codegen::Context;
use cranelift_codegen::ir::SourceLoc;
use cranelift_codegen::ir::function::{Function, FunctionStencil};
use cranelift_frontend::FunctionBuilder;
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module, ModuleError, ModuleReloc, ModuleRelocTarget};

const LINE: u32 = 32;

/// The machine code of a branch and its comparison, and how many loops are around it.
struct Branch {
    start: u32,
    end: u32,
    depth: u32,
}

/// Compiles a function, and returns how far into its memory it starts.
pub fn define(module: &mut JITModule, id: FuncId, context: &mut Context) -> Result<usize, Box<ModuleError>> {
    unmark_all_but_common_branches(&mut context.func);
    context.compile(module.isa(), &mut Default::default()).map_err(ModuleError::from)?;
    let code = context.compiled_code().expect("it has just been compiled");
    let marked = code.buffer.get_srclocs_sorted().iter().filter(|span| !span.loc.is_default());
    let branches: Vec<_> =
        marked.map(|span| Branch { start: span.start, end: span.end, depth: span.loc.bits() }).collect();
    // On x86, only vector constants need their alignment.
    let may_shift = cfg!(target_arch = "x86_64") && code.buffer.alignment < 16;
    let shift = if may_shift { best_shift(&branches) } else { 0 };
    let shifted = |relocation| {
        let mut relocation = ModuleReloc::from_mach_reloc(relocation, &context.func, id);
        relocation.offset += shift;
        // A function names no other of ours: it calls those by address.
        if let ModuleRelocTarget::User { .. } | ModuleRelocTarget::FunctionOffset(..) = relocation.name {
            relocation.addend += i64::from(shift);
        }
        relocation
    };
    let relocations: Vec<_> = code.buffer.relocs().iter().map(shifted).collect();
    let bytes = [&[0; LINE as usize][..shift as usize], code.code_buffer()].concat();
    module.define_function_bytes(id, code.buffer.alignment.max(LINE).into(), &bytes, &relocations)?;
    Ok(shift as usize)
}

/// Says how many loops are around what is written next. That travels to the machine code as its source location.
pub fn set_depth(builder: &mut FunctionBuilder, depth: usize) {
    builder.func.params.ensure_base_srcloc(SourceLoc::new(0));
    builder.set_srcloc(SourceLoc::new(depth as u32));
}

fn unmark_all_but_common_branches(function: &mut Function) {
    let FunctionStencil { layout, srclocs, .. } = &mut function.stencil;
    for block in layout.blocks() {
        let branch = layout.last_inst(block).filter(|_| !layout.is_cold(block));
        layout.block_insts(block).filter(|&at| Some(at) != branch).for_each(|at| srclocs[at] = Default::default());
    }
}

fn best_shift(branches: &[Branch]) -> u32 {
    let cost = |shift: &u32| -> u64 {
        let slow = branches.iter().filter(|branch| (branch.start + shift) / LINE != (branch.end + shift) / LINE);
        slow.map(|branch| 8u64.pow(branch.depth.min(8))).sum()
    };
    (0..LINE).min_by_key(cost).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inner_loop_decides() {
        let branch = |start, end, depth| Branch { start, end, depth };
        assert_eq!(best_shift(&[branch(4, 13, 1)]), 0);
        assert_eq!(best_shift(&[branch(23, 32, 1)]), 9, "to end on the boundary is as slow as to cross it");
        assert_eq!(best_shift(&[branch(0, 31, 1), branch(60, 69, 2)]), 4);
    }
}
