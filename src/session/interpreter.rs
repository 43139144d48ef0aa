//! The simplest entry to the language: source in, text out.

use crate::runtime::Host;
use crate::session::{Error, Session, Settings, Source, Task};

/// Runs programs one after another. Each sees the definitions and solved values of those before it.
///
/// Values are printed to the host, and errors are text. A [`Session`] gives both as data.
pub struct Interpreter {
    pub(crate) session: Session,
}

impl Interpreter {
    /// An interpreter whose programs print to, and read from, a host.
    pub fn new(host: impl Host + 'static, settings: Settings) -> Interpreter {
        Interpreter { session: Session::new(host, settings) }
    }

    /// Checks a source and runs it. The name is for messages. A source that fails defines nothing.
    ///
    /// A panic, be it the host's or a bug's, is such a failure too.
    pub fn run(&mut self, name: &str, text: &str) -> Result<(), Error> {
        self.session.perform(Task::Attempt, Source::Text { name, text })
    }
}
