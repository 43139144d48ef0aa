//! Values and outcomes: by a claim where one applies, and else by search.

use std::time::Instant;

use super::Engine;
use super::rules::Formula;
use super::shapes::Shape;
use crate::bytecode::Rule;
use crate::diagnostic::{Diagnostic, Result};
use crate::runtime::Value;
use crate::solver::{self, Failure, Game, Options, Part, Solver};

impl Engine {
    #[inline]
    pub(super) fn sg(&mut self, position: &Value) -> Result<u64> {
        if let Some(part) = position.as_part() {
            return self.value(part);
        }
        // Copies that cancel are solved all the same: they may hide a cycle.
        position.terms().try_fold(0, |sum, term| Ok(sum ^ (self.value(term.part)? * (term.copies % 2) as u64)))
    }

    #[inline]
    pub(super) fn wins(&mut self, position: &Value) -> Result<bool> {
        if let Some(part) = position.as_part().filter(|part| self.rules[part.family as usize].knows_losing)
            && let Some(loses) = self.claimed_losing(part)?
        {
            return Ok(!loses);
        }
        Ok(self.sg(position)? != 0)
    }

    fn claimed_losing(&mut self, part: Part) -> Result<Option<bool>> {
        let mut found = self.formula(Rule::Losing, part)?;
        if found.is_none() && self.rules[part.family as usize].reduces {
            let mut reduced = Options::default();
            self.emit(Rule::Reduce, part, &mut reduced)?;
            if let [entry] = reduced.entries[..]
                && self.rules[entry.part().family as usize].knows_losing
            {
                found = self.formula(Rule::Losing, entry.part())?;
            }
        }
        self.rules[part.family as usize].claimed += u64::from(found.is_some());
        Ok(found.map(|(_, loses)| loses != 0))
    }

    #[inline]
    pub(super) fn value(&mut self, part: Part) -> Result<u64> {
        match self.solver.known(part) {
            Some(value) => Ok(value),
            None if self.mode.measures && self.solver.line_length() == 0 => {
                let start = Instant::now();
                let value = self.find_value(part);
                self.rules[part.family as usize].time += start.elapsed();
                value
            }
            None => self.find_value(part),
        }
    }

    #[inline]
    fn find_value(&mut self, part: Part) -> Result<u64> {
        self.machine.runtime.limits.poll()?;
        if !self.rules[part.family as usize].reduces {
            let part = self.shortcut(part)?;
            return solver::value(self, part);
        }
        let mut parts = self.solver.take_options();
        self.settle(part, &mut parts)?;
        let value =
            parts.entries.iter().try_fold(0, |sum, entry| solver::value(self, entry.part()).map(|value| sum ^ value));
        self.solver.return_options(parts);
        value
    }

    /// The part's value as a nimber, where that is known without search; else the part.
    #[inline]
    fn shortcut(&mut self, part: Part) -> Result<Part> {
        let known = match self.rules[part.family as usize].formula {
            Formula::Never => self.by_shape(part)?,
            Formula::AtOnce => self.claimed_value(part)?,
            Formula::Kept => None,
        };
        Ok(known.map_or(part, Part::nimber))
    }

    fn claimed_value(&mut self, part: Part) -> Result<Option<u64>> {
        let found = self.formula(Rule::Sg, part)?;
        self.rules[part.family as usize].claimed += u64::from(found.is_some());
        Ok(found.map(|(_, value)| value))
    }

    /// Writes what is to be searched in place of a part. Only reduced parts are ever stored, so the tables stay small.
    fn settle(&mut self, part: Part, out: &mut Options) -> Result<()> {
        let (part, start) = (self.shortcut(part)?, out.entries.len());
        if part.as_nimber().is_some()
            || !self.rules[part.family as usize].reduces
            || self.emit(Rule::Reduce, part, out)? < 0
        {
            out.push(part);
            return Ok(());
        }
        for at in start..out.entries.len() {
            out.entries[at] = self.shortcut(out.entries[at].part())?.into();
        }
        Ok(())
    }

    fn is_searched(&self, part: Part) -> bool {
        self.rules.get(part.family as usize).is_none_or(|rules| {
            let shaped = !matches!(rules.shape, Shape::None(_)) && !self.mode.plain;
            !rules.reduces && rules.formula != Formula::AtOnce && !shaped
        })
    }

    fn list_options(&mut self, part: Part, options: &mut Options) -> Result<()> {
        self.emit(Rule::Options, part, options)?;
        if options.entries.iter().all(|entry| self.is_searched(entry.part())) {
            return Ok(());
        }
        let bare = std::mem::replace(options, self.solver.take_options());
        for entry in &bare.entries {
            self.machine.runtime.limits.poll()?;
            if self.is_searched(entry.part()) {
                options.push(entry.part())
            } else {
                self.settle(entry.part(), options)?
            }
            if entry.last {
                options.end_option();
            }
        }
        self.solver.return_options(bare);
        Ok(())
    }

    #[inline]
    fn expansion(&mut self, part: Part, options: &mut Options) -> Result<Option<u64>> {
        if self.rules[part.family as usize].formula == Formula::Kept
            && let Some(value) = self.claimed_value(part)?
        {
            return Ok(Some(value));
        }
        #[cfg(feature = "jit")]
        if let Some(value) = self.solve_natively(part)? {
            return Ok(Some(value));
        }
        self.list_options(part, options).map(|()| None)
    }
}

impl Game for Engine {
    type Error = Diagnostic;

    #[inline]
    fn solver(&mut self) -> &mut Solver {
        &mut self.solver
    }

    #[inline]
    fn expand(&mut self, part: Part, options: &mut Options) -> Result<Option<u64>> {
        // Machine code may call itself only where no unwinding can pass through it.
        #[cfg(feature = "jit")]
        let floor = self.jit.restrict_recursion(!self.solver.is_anchored());
        let result = self.expansion(part, options);
        #[cfg(feature = "jit")]
        self.jit.restore_recursion(floor);
        result.map_err(|fault| self.at_limit(fault, part))
    }

    fn error(&mut self, failure: Failure) -> Diagnostic {
        self.failure(failure)
    }
}
