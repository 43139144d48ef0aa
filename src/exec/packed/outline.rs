//! Sorted lists, packed as `Form::Outline`.

use cranelift_codegen::ir::{self, InstBuilder, condcodes::IntCC};

use super::held::{Bits, Held, Number};
use super::{Lowered, Lowering};
use crate::base::math::integer::Operator;
use crate::exec::bytecode::Bounds;
use crate::runtime::codec::Universe;

impl Lowering<'_, '_> {
    /// The index of the item that has so many smaller ones.
    fn sorted_place(&mut self, smaller: ir::Value, length: Number, descends: bool) -> ir::Value {
        let ahead = self.builder.ins().bnot(smaller);
        if descends { self.raw(Operator::Add, length.value, ahead) } else { smaller }
    }

    pub fn read_outline(&mut self, word: ir::Value, descends: bool) -> Lowered<Held> {
        let bits = Bits::new(vec![word], Universe::Numbers);
        let length = self.count_members(&bits);
        let data = self.stack_words(64);
        let smaller = self.variable_at(0);
        self.each_member(&bits, &mut |this, bit| {
            let index = this.builder.use_var(smaller);
            let item = this.raw(Operator::Subtract, bit.number().value, index);
            let place = this.sorted_place(index, length, descends);
            let address = this.word_at(data, place);
            this.store(item, address, 0);
            this.add_to(smaller, 1);
            Ok(())
        })?;
        Ok(Held::Span { data, length, items: Bounds(0, 63) })
    }

    pub fn outline(&mut self, list: &Held, descends: bool, bits: u32) -> Lowered<ir::Value> {
        let (data, length) = self.in_memory(list, 0)?;
        let word = self.variable_at(0);
        let zero = self.number(0);
        self.count_through(zero, length, &mut |this, smaller| {
            let place = this.sorted_place(smaller.number().value, length, descends);
            let address = this.word_at(data, place);
            let item = Number::any(this.load(address, 0));
            let item = this.confined(item, 0, 63);
            let places = this.raw(Operator::Add, item.value, smaller.number().value);
            this.decline_when(places, IntCC::UnsignedGreaterThanOrEqual, bits.into());
            let before = this.builder.use_var(word);
            let out_of_order = this.raw(Operator::ShiftRight, before, places);
            this.jump_if(out_of_order, this.declined);
            let one = this.int(1);
            let bit = this.raw(Operator::ShiftLeft, one, places);
            this.update(word, Operator::Or, bit);
            Ok(())
        })?;
        Ok(self.builder.use_var(word))
    }
}
