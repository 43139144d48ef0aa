//! Going on after a mistake. What failed is remembered, so that its uses fail too, but in silence.

use rustc_hash::FxHashSet;

use super::{Checker, Item};
use crate::base::diagnostic::{Diagnostic, Result, Severity, Span};
use crate::front::syntax::ast::{Name, Statement};
use crate::front::syntax::{MOST_MISTAKES, Parsed};
use crate::runtime::types::Type;

/// By default the first mistake ends the check, and nothing is collected.
#[derive(Default)]
pub struct Mistakes {
    pub(super) goes_on: bool,
    found: Vec<Diagnostic>,
    /// Whether the fault that is being passed up merely follows from an earlier one.
    is_echo: bool,
    /// The unknown types with lower numbers than this were there when a part failed, and it may have settled them.
    doubted_unknowns: usize,
    /// Whether a top-level statement did not parse. It may have settled any global's type.
    lost_statement: bool,
    /// Items whose type is not known.
    pub(super) failed: FxHashSet<Item>,
    /// The places at which local names were given a value that failed.
    pub(super) failed_locals: FxHashSet<Span>,
    /// Top-level names whose definitions could not be declared.
    pub(super) lost_names: FxHashSet<String>,
    /// After an import fails, any unknown name may be one of its own.
    pub(super) lost_import: bool,
}

impl Mistakes {
    /// Collects every independent mistake.
    pub fn all() -> Mistakes {
        Mistakes { goes_on: true, ..Mistakes::default() }
    }

    pub fn goes_on(&self) -> bool {
        self.goes_on
    }

    pub(super) fn any(&self) -> bool {
        !self.found.is_empty()
    }

    /// Takes over a file's syntax errors, and returns the statements that are sound.
    pub fn absorb(&mut self, parsed: Parsed) -> Result<Vec<Statement>> {
        self.lost_names.extend(parsed.lost_names);
        self.lost_import |= parsed.lost_import;
        self.lost_statement |= !parsed.mistakes.is_empty();
        parsed.mistakes.into_iter().try_for_each(|fault| self.record(fault))?;
        Ok(parsed.statements)
    }

    /// A fault to pass up that is never reported.
    pub(super) fn echo(&mut self) -> Diagnostic {
        self.is_echo = true;
        Diagnostic::error("this follows from an earlier mistake")
    }

    /// Fails if the check is to end here.
    pub(super) fn record(&mut self, fault: Diagnostic) -> Result<()> {
        if std::mem::take(&mut self.is_echo) && fault.severity() == Severity::Error {
            return Ok(());
        }
        if !self.goes_on || fault.severity() != Severity::Error {
            return Err(fault);
        }
        if self.found.len() == MOST_MISTAKES {
            let fault = Diagnostic::error(format!("there are more than {MOST_MISTAKES} mistakes"));
            return Err(fault.help("mend these, and check again"));
        }
        self.found.push(fault);
        Ok(())
    }

    /// The mistakes in the order of the text, and then whatever ended the check early.
    pub fn into_list(mut self, ending: Option<Diagnostic>) -> Vec<Diagnostic> {
        self.found.sort_by_key(|fault| fault.labels.first().map(|(span, _)| (span.source, span.start)));
        self.found.extend(ending.filter(|_| !self.is_echo));
        self.found
    }
}

impl Checker<'_, '_> {
    /// Checks a part that stands alone. `None` means that it failed, and that the check goes on.
    pub(super) fn attempt<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let loops = self.body.loops.len();
        match part(self) {
            Ok(checked) => Ok(Some(checked)),
            Err(fault) => {
                self.body.loops.truncate(loops);
                if let Type::Variable(next) = self.unifier.fresh() {
                    self.mistakes.doubted_unknowns = next;
                }
                self.mistakes.record(fault).map(|()| None)
            }
        }
    }

    /// Brings into sight the names of a local binding that failed.
    pub(super) fn bind_failed(&mut self, names: Vec<&Name>) {
        for name in names {
            self.mistakes.failed_locals.insert(name.span);
            self.bind(name, Type::Unit, None);
        }
    }

    /// The type of a name, unless a part that failed may have been the one to settle it, as for `var xs = []`.
    pub(super) fn trusted(&mut self, ty: Type, is_global: bool) -> Result<Type> {
        let doubted =
            if is_global && self.mistakes.lost_statement { usize::MAX } else { self.mistakes.doubted_unknowns };
        if doubted > 0 && ty.has(&|ty| matches!(ty, Type::Variable(number) if *number < doubted)) {
            return Err(self.mistakes.echo());
        }
        Ok(ty)
    }
}
