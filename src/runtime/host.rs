//! The one door to the outside: all input and output pass through it.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::diagnostic::{Diagnostic, Halt};

pub fn output_fault(error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Diagnostic::new(Halt::OutputClosed, "nothing reads the output"),
        _ => Diagnostic::error(format!("the output cannot be written: {error}")),
    }
}

/// Where a program's output goes and its input comes from.
pub trait Host {
    /// Text that the program printed.
    fn write(&mut self, text: &str) -> io::Result<()>;

    /// A warning, ready to show.
    fn warn(&mut self, _text: &str) {}

    /// The text of each value that [`Session::run`](crate::Session::run) will report, in turn with what is printed.
    fn show(&mut self, _text: &str) {}

    /// The text of a `plot` that names no file, and a way to draw it as a PNG, which may fail.
    fn plotted(&mut self, _text: &str, _draw: &dyn Fn() -> Option<Vec<u8>>) {}

    /// Fills the start of the buffer with input and says how much, or 0 at its end. A host that has nothing yet may
    /// return [`io::ErrorKind::Interrupted`], to be asked again unless the program was stopped.
    fn read(&mut self, _buffer: &mut [u8]) -> io::Result<usize> {
        Ok(0)
    }

    /// Whether a person types the input, and sees it as it is typed.
    fn is_interactive(&self) -> bool {
        false
    }

    /// For `table`, `plot` and `dag`: writes a file, whole or not at all.
    fn save(&mut self, _path: &Path, _bytes: &[u8]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// For `import`: a name that is the same for every path to the file, and at most `limit` of its bytes.
    fn load(&mut self, _path: &Path, _limit: usize) -> io::Result<(PathBuf, Vec<u8>)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// A host with no input, whose output goes nowhere.
pub struct Discard;

impl Host for Discard {
    fn write(&mut self, _: &str) -> io::Result<()> {
        Ok(())
    }
}
