//! Assignment to several places at once: `(a, b) = (b, a + b)`.

use super::Checker;
use crate::base::diagnostic::Result;
use crate::front::syntax::ast::{self, ExprKind};
use crate::front::tree::{Expr, Kind, Place};
use crate::runtime::types::Type;

enum Target {
    Ignore,
    One(Place),
    Several(Vec<Target>),
}

impl Checker<'_, '_> {
    /// All the indices run first, then the value; the places are then written from the left.
    pub(super) fn assign_several(&mut self, written: &ast::Expr, value: &ast::Expr) -> Result<Kind> {
        let mut statements = Vec::new();
        let (target, ty) = self.target(written, &mut statements)?;
        let mut value = self.expect(value, &ty)?;
        value.ty = self.unifier.resolve(&ty);
        let kept = self.body.keep(value, &mut statements);
        self.distribute(target, kept, &mut statements)?;
        Ok(Kind::Block(statements))
    }

    fn target(&mut self, written: &ast::Expr, statements: &mut Vec<Expr>) -> Result<(Target, Type)> {
        match &written.kind {
            ExprKind::Name(name) if name == "_" => Ok((Target::Ignore, self.unifier.fresh())),
            ExprKind::Tuple(items) => {
                let (targets, types): (Vec<Target>, Vec<Type>) =
                    items.iter().map(|item| self.target(item, statements)).collect::<Result<_>>()?;
                Ok((Target::Several(targets), Type::Tuple(types.into())))
            }
            _ => {
                let (mut place, ty) = self.place(written)?;
                for (index, _) in place.path.iter_mut().filter(|(index, _)| !matches!(index.kind, Kind::Int(_))) {
                    *index = self.body.keep(index.clone(), statements);
                }
                Ok((Target::One(place), ty))
            }
        }
    }

    fn distribute(&mut self, target: Target, value: Expr, statements: &mut Vec<Expr>) -> Result<()> {
        match target {
            Target::Ignore => {}
            Target::One(place) => {
                let span = place.root.span;
                statements.push(Expr::new(Kind::Assign(place, None, Box::new(value)), Type::Unit, span));
            }
            Target::Several(targets) => {
                let items = self.projections(&value, targets.len(), value.span)?;
                for (target, item) in targets.into_iter().zip(items) {
                    self.distribute(target, item, statements)?;
                }
            }
        }
        Ok(())
    }
}
