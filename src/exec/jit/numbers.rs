//! Built-ins on numbers that machine code calls as plain functions. Each answers -1 to leave the call to the VM.

use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::condcodes::IntCC;

use super::Compiling;
use super::translate::{Path, Translator};
use crate::base::math::number_theory;
use crate::exec::bytecode::{Register, Scalar};
use crate::runtime::builtins::{Builtin, Id};

/// With as many parameters as a helper has.
type Direct = extern "C" fn(i64, i64, i64, i64) -> i64;

extern "C" fn gcd(a: i64, b: i64, _: i64, _: i64) -> i64 {
    number_theory::gcd(a.unsigned_abs(), b.unsigned_abs()).try_into().unwrap_or(-1)
}

extern "C" fn is_prime(n: i64, _: i64, _: i64, _: i64) -> i64 {
    number_theory::is_prime(n.max(0) as u64).into()
}

extern "C" fn mul_mod(a: i64, b: i64, modulus: i64, _: i64) -> i64 {
    if a < 0 || b < 0 || modulus < 1 { -1 } else { number_theory::mul_mod(a as u64, b as u64, modulus as u64) as i64 }
}

extern "C" fn pow_mod(base: i64, exponent: i64, modulus: i64, _: i64) -> i64 {
    if exponent < 0 || modulus < 1 {
        return -1;
    }
    number_theory::pow_mod(base.rem_euclid(modulus) as u64, exponent as u64, modulus as u64) as i64
}

impl<W: Compiling> Translator<'_, '_, W> {
    /// Returns false, having written nothing, if it is no such built-in.
    pub fn call_on_numbers(&mut self, to: Register, builtin: &Builtin, arguments: &[Register]) -> bool {
        let function: Direct = match builtin.id {
            Some(Id::Gcd) => gcd,
            Some(Id::IsPrime) => is_prime,
            Some(Id::MulMod) => mul_mod,
            Some(Id::PowMod) => pow_mod,
            _ => return false,
        };
        let Register::Scalar(to) = to else { return false };
        let common = |this: &mut Self, general| {
            let values = [0, 1, 2, 3].map(|at| match arguments.get(at) {
                Some(&Register::Scalar(at)) => this.get(Scalar(at)),
                _ => this.int(0),
            });
            let function = this.int(function as usize as i64);
            let call = this.builder.ins().call_indirect(this.signatures[0], function, &values);
            let result = this.builder.inst_results(call)[0];
            this.leave_when(result, IntCC::SignedLessThan, 0, general);
            this.set(Scalar(to), result);
        };
        self.either(common, |this| _ = this.step(Path::Common));
        true
    }
}
