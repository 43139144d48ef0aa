//! What to say when an integer operation has no result.

use crate::base::diagnostic::Diagnostic;
use crate::base::math::integer::{Operator, Unary};

pub fn overflow(what: &str) -> Diagnostic {
    let mut fault = Diagnostic::error(format!("integer overflow in {what}"))
        .help("an int has 64 bits and ends near 9.2e18; `mul_mod`, `pow_mod` and `mul_sqrt` never overflow on the way");
    fault.is_overflow = true;
    fault
}

#[cold]
pub fn binary_fault(operator: Operator, a: i64, b: i64) -> Diagnostic {
    let written = format!("{a} {} {b}", operator.symbol());
    match operator {
        Operator::Divide | Operator::Remainder if b == 0 => {
            Diagnostic::error(format!("division by zero in {written}")).help("test the divisor with `if` first")
        }
        Operator::Power if b < 0 => Diagnostic::error(format!("the exponent is negative in {written}"))
            .help("there are no fractions; divide by the positive power instead"),
        Operator::ShiftLeft | Operator::ShiftRight if !(0..64).contains(&b) => {
            Diagnostic::error(format!("the shift is out of range in {written}")).help("a shift must lie in 0..64")
        }
        _ => overflow(&written),
    }
}

#[cold]
pub fn unary_fault(operator: Unary, a: i64) -> Diagnostic {
    let written = format!("{}({a})", operator.name());
    match operator {
        Unary::Negate | Unary::Abs => overflow(&written),
        Unary::TrailingZeros => Diagnostic::error(format!("{written} has no value")).help("test for 0 with `if` first"),
        _ => Diagnostic::error(format!("{written} has no value")).help("the argument must not be negative"),
    }
}
