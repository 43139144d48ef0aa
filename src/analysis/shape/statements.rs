//! Follows the statements of a block on unknowns: assignments, loops over short lists, and conditions.

use super::evaluate::Evaluator;
use super::linear::Region;
use super::lists::short_items;
use super::misfit;
use super::symbol::{Cases, Symbol, arithmetic, index_below, one, then};
use crate::base::math::integer::Operator;
use crate::front::tree::{Edit, Expr, Kind, LocalId, Place};
use crate::runtime::types::Type;

/// A block's own locals. Only they may change, so that every change ends with the block.
type Own = Vec<(LocalId, Symbol)>;

const NOT_FOLLOWED: &str = "it uses the state in a loop or an assignment";

impl Evaluator<'_> {
    pub fn value_of_block(&mut self, region: Region, statements: &[Expr]) -> Cases<Symbol> {
        let Some((tail, before)) = statements.split_last() else { return misfit(NOT_FOLLOWED) };
        then(self.perform_all(region, before, Own::new()), |region, own| {
            self.with(&own, |this| this.evaluate(region, tail))
        })
    }

    fn with<T>(&mut self, own: &Own, inside: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.locals.extend(own.iter().cloned());
            inside(this)
        })
    }

    fn perform_all(&mut self, region: Region, statements: &[Expr], own: Own) -> Cases<Own> {
        statements
            .iter()
            .fold(one(region, own), |cases, statement| then(cases, |region, own| self.perform(region, statement, own)))
    }

    fn perform(&mut self, region: Region, statement: &Expr, own: Own) -> Cases<Own> {
        self.spend()?;
        let bound = |this: &mut Self, mut own: Own, pattern, symbol| {
            let outer = this.locals.len();
            let result = this.bind(pattern, symbol);
            own.retain(|local| !pattern.binds(local.0));
            own.extend(this.locals.drain(outer..));
            result.map(|()| own)
        };
        match &statement.kind {
            Kind::Block(statements) => self.perform_all(region, statements, own),
            Kind::Let(pattern, value) => {
                then(self.with(&own, |this| this.evaluate(region, value)), |region, symbol| {
                    one(region, bound(self, own.clone(), pattern, symbol)?)
                })
            }
            Kind::For(binder, body) => {
                then(self.with(&own, |this| this.listed(region, &binder.source)), |region, items| {
                    items.into_iter().fold(one(region, own.clone()), |cases, item| {
                        then(cases, |region, own| {
                            let own = bound(self, own, &binder.pattern, item.clone())?;
                            self.perform(region, body, own)
                        })
                    })
                })
            }
            Kind::If(arms, otherwise) => {
                // Each case has the block that it takes, once that is known.
                let mut taken: Cases<Option<&Expr>> = one(region, None);
                for (condition, block) in arms {
                    taken = then(taken, |region, taken| match taken {
                        Some(_) => one(region, taken),
                        None => then(self.with(&own, |this| this.truth(region, condition)), |region, truth| {
                            one(region, truth.then_some(block))
                        }),
                    });
                }
                then(taken, |region, taken| match taken.or(otherwise.as_deref()) {
                    Some(block) => self.perform(region, block, own.clone()),
                    None => one(region, own.clone()),
                })
            }
            Kind::Assign(place, operator, value) if let Some(at) = own_place(place, &own) => {
                let changed = self.with(&own, |this| this.assigned(region, place, *operator, value));
                then(changed, |region, symbol| one(region, replaced(&own, at, symbol)))
            }
            Kind::Edit(Edit::Push, place, Some(item))
                if let (Some(at), []) = (own_place(place, &own), &place.path[..]) =>
            {
                then(self.with(&own, |this| this.evaluate(region, item)), |region, item| {
                    let items = [short_items(&own[at].1)?, vec![item]].concat();
                    one(region, replaced(&own, at, Symbol::of_items(items, &place.root.ty)))
                })
            }
            _ => misfit(NOT_FOLLOWED),
        }
    }

    /// The new value of the variable at a place's root.
    fn assigned(&mut self, region: Region, place: &Place, operator: Option<Operator>, value: &Expr) -> Cases<Symbol> {
        if operator.is_some() && value.ty != Type::Int {
            return misfit(NOT_FOLLOWED);
        }
        let updated = |this: &mut Self, region, old: &Symbol, new: &Symbol| {
            let cases = match operator {
                Some(operator) => arithmetic(region, operator, old, new)?,
                None => one(region, new.clone())?,
            };
            cases.iter().for_each(|(_, symbol)| this.note_size(symbol));
            Ok(cases)
        };
        match &place.path[..] {
            [] => {
                then(self.all(region, &[&place.root, value]), |region, both| updated(self, region, &both[0], &both[1]))
            }
            [(index, _)] if matches!(place.root.ty, Type::List(_)) => {
                then(self.all(region, &[&place.root, index, value]), |region, all| {
                    let items = short_items(&all[0])?;
                    then(index_below(region, &all[1], items.len()), |region, at| {
                        then(updated(self, region, &items[at], &all[2]), |region, item| {
                            let mut items = items.clone();
                            items[at] = item;
                            one(region, Symbol::of_items(items, &place.root.ty))
                        })
                    })
                })
            }
            _ => misfit(NOT_FOLLOWED),
        }
    }
}

fn own_place(place: &Place, own: &Own) -> Option<usize> {
    own.iter().position(|local| matches!(place.root.kind, Kind::Local(id) if id == local.0))
}

fn replaced(own: &Own, at: usize, symbol: Symbol) -> Own {
    let mut own = own.clone();
    own[at].1 = symbol;
    own
}
