//! Containers whose layout is fixed, so that machine code can read and write them.
//!
//! Rust promises nothing about the layout of `Vec` or `Rc`. These stand in for them wherever machine code looks.
#![allow(unsafe_code)]

mod buffer;
mod counted;
mod list;

pub use buffer::Buffer;
pub use counted::Counted;
pub use list::{Header, List};
