//! `why` for an ordinal sum, and for the selective and conjunctive compounds.

use super::Why;
use super::variants::LETTERS;
use crate::base::diagnostic::{Result, counted};
use crate::queries::theory::compounds::{Compound, can_move};
use crate::queries::views::names::{line_of, name_of};
use crate::runtime::Value;
use crate::runtime::position::Outcome;

/// Of one turn.
const MOVES_SHOWN: usize = 6;

impl Why<'_> {
    pub fn why_in_compound(
        &mut self,
        position: &Value,
        compound: Compound,
        outcome: Outcome,
        lines: &mut Vec<String>,
    ) -> Result<()> {
        let theory = self.theory;
        let letter =
            &mut |engine: &mut _, element: &Value| Ok(LETTERS[theory.outcome(engine, element)? as usize].into());
        let basis = match compound {
            Compound::Ordinal { base, top } => {
                lines.push("A move in the top leaves the base, and a move in the base removes the top.".into());
                lines.push("So it is lost (P) exactly when the base and the top both are:".into());
                self.explain_each(&[base, top], lines, letter)?;
                "Conway's colon principle"
            }
            Compound::Selective(elements) => {
                lines.push(
                    "A turn moves in any choice of the elements, so it can leave all the won ones (N) lost (P).".into(),
                );
                lines.push("The compound is lost exactly when every element is:".into());
                self.explain_each(&elements, lines, letter)?;
                "Smith's rule for selective compounds"
            }
            Compound::Conjunctive(elements) => {
                self.explain_race(&elements, lines)?;
                "Smith's rule for conjunctive compounds"
            }
        };
        if outcome == Outcome::Won {
            let turn = theory.winning_move(self.engine, position)?;
            let moves = turn.bound_moves();
            lines.extend([String::new(), "A winning turn:".into()]);
            lines.extend(moves.iter().take(MOVES_SHOWN).map(|made| format!("  {}", line_of(self.engine, made))));
            lines.extend((moves.len() > MOVES_SHOWN).then(|| format!("  and {} more", moves.len() - MOVES_SHOWN)));
            lines.push(format!("  It leaves {}, which is lost (P).", name_of(self.engine, &turn.result())));
        }
        lines.extend([String::new(), format!("This rests on {basis}, and on each element's own analysis.")]);
        Ok(())
    }

    fn explain_race(&mut self, elements: &[Value], lines: &mut Vec<String>) -> Result<()> {
        lines.push("A turn moves in every element, so the one that ends first decides.".into());
        for element in elements {
            if !can_move(self.engine, element)? {
                lines.push(format!("{} has no move, so play has ended.", name_of(self.engine, element)));
                return Ok(());
            }
        }
        let theory = self.theory;
        let lengths: Result<Vec<_>> = elements.iter().map(|element| theory.remoteness(self.engine, element)).collect();
        let Some(shortest) = lengths?.into_iter().flatten().min() else {
            lines.push("There is no element, and so no move.".into());
            return Ok(());
        };
        lines.push("The winner of each element hurries, and the loser delays:".into());
        self.explain_each(elements, lines, &mut |engine, element| {
            let lasts = |length: usize| format!("{}, and lasts {}", LETTERS[length % 2], counted(length, "move"));
            Ok(theory.remoteness(engine, element)?.map_or("D".into(), |length| lasts(length as usize)))
        })?;
        let last = if shortest % 2 == 1 { "makes" } else { "does not make" };
        let shortest = counted(shortest as usize, "move");
        lines.push(format!("The shortest lasts {shortest}, so the player to move {last} the last one."));
        Ok(())
    }
}
