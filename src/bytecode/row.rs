//! A short list of small numbers is its own key (`Store::pack_lone`). A move's target is packed here as its items
//! come, so the list is never built.

use super::builder::{Builder, Slot};
use super::{Instruction, Place, Register, Scalar};
use crate::math::integer::{Comparison, Operator};
use crate::runtime::builtins::Fold;
use crate::runtime::list::Storage;
use crate::runtime::{NIBBLE_TAG, NIBBLES};
use crate::tree::{Edit, Expr, Game, Kind, Pattern};
use crate::types::{Field, Type};

/// The key of a row's first pieces, kept while only the innermost binder changes; 0 until it is computed.
#[derive(Clone, Copy)]
pub struct Prefix<'p> {
    pub key: Scalar,
    pub changing: &'p Pattern,
}

fn pieces(list: &Expr) -> Vec<&Expr> {
    if let Kind::Join(Edit::Append, left, right) = &list.kind {
        [pieces(left), pieces(right)].concat()
    } else {
        vec![list]
    }
}

impl Builder<'_> {
    /// Whether the present state is such a row; its options then mostly are too.
    pub fn test_short_row(&mut self, game: &Game, field: Register) -> Option<Scalar> {
        let [Field { ty: Type::List(item), .. }] = &game.layout.fields[..] else { return None };
        if !self.optimises || **item != Type::Int {
            return None;
        }
        let (is_short, long) = (self.counter(0), self.label());
        let (length, most, yes) =
            (self.list_length(Place::at(field), Storage::Ints), self.constant(NIBBLES as i64), self.constant(1));
        self.jump_if(length, Comparison::Greater, most, long);
        self.list_loop(Place::at(field), &Type::Int, &mut |this, item| {
            let item = this.as_scalar(&item);
            this.leave_unless_nibble(item, long);
        });
        self.emit(Instruction::Copy { to: is_short, from: yes });
        self.mark(long);
        Some(is_short)
    }

    fn leave_unless_nibble(&mut self, number: Scalar, long: u32) {
        let (mask, zero) = (self.constant(!15), self.constant(0));
        let excess = self.arithmetic(Operator::And, number, mask);
        self.jump_if(excess, Comparison::NotEqual, zero, long);
    }

    /// Goes to `long` if the list does not fit. Rules are pure, so it can be computed again there.
    pub fn row_key(&mut self, list: &Expr, prefix: Option<Prefix>, long: u32) -> Scalar {
        let (key, pieces, mut done) = (self.counter(1), pieces(list), 0);
        if let Some(Prefix { key: kept, changing }) = prefix {
            let changes = |piece: &Expr| piece.has(&mut |e| matches!(e.kind, Kind::Local(id) if changing.binds(id)));
            done = pieces.iter().take_while(|piece| !changes(piece)).count();
            let (known, zero) = (self.label(), self.constant(0));
            self.jump_if(kept, Comparison::NotEqual, zero, known);
            pieces[..done].iter().for_each(|piece| self.pack_piece(key, piece, long));
            self.emit(Instruction::Copy { to: kept, from: key });
            self.mark(known);
            self.emit(Instruction::Copy { to: key, from: kept });
        }
        pieces[done..].iter().for_each(|piece| self.pack_piece(key, piece, long));
        let tag = self.constant(NIBBLE_TAG as i64);
        self.shift_in(key, tag);
        key
    }

    fn shift_in(&mut self, key: Scalar, nibble: Scalar) {
        let b = self.constant(4);
        self.emit(Instruction::Arithmetic { operator: Operator::ShiftLeft, to: key, a: key, b, exact: true });
        self.update(key, Operator::Or, nibble);
    }

    fn pack_piece(&mut self, key: Scalar, piece: &Expr, long: u32) {
        let pack = |this: &mut Self, item: Slot| {
            // One branch serves for a large item and a full key, which alone has more than a nibble left after this shift.
            let (item, places) = (this.as_scalar(&item), this.constant(4 * (NIBBLES as i64 - 1)));
            let top = this.arithmetic(Operator::ShiftRight, key, places);
            let both = this.arithmetic(Operator::Or, item, top);
            this.leave_unless_nibble(both, long);
            this.shift_in(key, item);
        };
        let pack_value = |this: &mut Self, item: &Expr| {
            let item = this.expr(item);
            pack(this, item);
        };
        match &piece.kind {
            Kind::Items(items) => items.iter().for_each(|item| pack_value(self, item)),
            Kind::Fold(Fold::List, steps, item) => self.steps(steps, &mut |this| pack_value(this, item)),
            _ => self.items(piece, &mut { pack }),
        }
    }
}
