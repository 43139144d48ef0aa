//! What every stage needs: limits, shared memory, mathematics and messages. It knows no game and no program.

pub mod diagnostic;
pub mod limits;
pub mod math;
pub mod memory;
