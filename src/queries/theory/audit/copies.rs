//! Shrunken copies of a state. A copy keeps the lengths of its lists and the signs and order of its numbers, so a claim
//! is not held to positions of a kind that nobody asks about.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use fastrand::Rng;
use rustc_hash::FxHasher;

use crate::base::math::grid::Grid;
use crate::runtime::Value;
use crate::runtime::list::Storage;
use crate::runtime::types::{Field, Type};

/// The numbers in a value, but for those in sets, which often name things and so are not made smaller.
fn visit_numbers(value: &Value, ty: &Type, visit: &mut dyn FnMut(i64)) {
    match ty {
        Type::Int => visit(value.int()),
        Type::List(item) => value.items().for_each(|value| visit_numbers(&value, item, visit)),
        Type::Tuple(types) => value.items().zip(types.iter()).for_each(|(value, ty)| visit_numbers(&value, ty, visit)),
        _ => {}
    }
}

/// A copy is no larger than its state, so a claim that held on a smaller field may still fail at once on a larger.
const SMALL_FIELD: u64 = 8;

/// What kind of position a state is, and how large. The kind is its lengths, its signs, and the size of each small field.
pub struct Outline {
    pub kind: u64,
    pub size: u64,
}

impl Outline {
    pub fn of(state: &[Value], fields: &[Field]) -> Outline {
        let mut kind = FxHasher::default();
        let mut size = 0u64;
        for (value, field) in state.iter().zip(fields) {
            let mut signs = [false; 3];
            let mut greatest = 0;
            visit_numbers(value, &field.ty, &mut |number| {
                signs[(number.signum() + 1) as usize] = true;
                size = size.saturating_add(number.unsigned_abs());
                greatest = greatest.max(number.unsigned_abs());
            });
            signs.hash(&mut kind);
            match field.ty {
                Type::Bool => value.int().hash(&mut kind),
                Type::List(_) => value.len().hash(&mut kind),
                Type::Set(_) | Type::Grid => {
                    greatest = value.len() as u64;
                    size = size.saturating_add(greatest);
                }
                _ => {}
            }
            greatest.min(SMALL_FIELD).hash(&mut kind);
        }
        Outline { kind: kind.finish(), size }
    }
}

/// No gap between the numbers of the copy is wider than the scale, and no set has more members.
pub fn shrunken(state: &[Value], fields: &[Field], scale: u64, random: &mut Rng) -> Vec<Value> {
    let mut magnitudes = BTreeMap::new();
    for (value, field) in state.iter().zip(fields) {
        visit_numbers(value, &field.ty, &mut |number| _ = magnitudes.insert(number.unsigned_abs(), 0));
    }
    let mut old_below = 0;
    let mut new_below = 0;
    for (&old, new) in magnitudes.iter_mut().filter(|entry| *entry.0 > 0) {
        let gap = old - old_below;
        new_below += if gap <= scale { gap } else { random.u64(scale.div_ceil(2)..=scale) };
        *new = new_below;
        old_below = old;
    }
    let mut shrinker = Shrinker { magnitudes, scale, random };
    state.iter().zip(fields).map(|(value, field)| shrinker.copy(value, &field.ty)).collect()
}

struct Shrinker<'a> {
    magnitudes: BTreeMap<u64, u64>,
    scale: u64,
    random: &'a mut Rng,
}

impl Shrinker<'_> {
    fn copy(&mut self, value: &Value, ty: &Type) -> Value {
        match ty {
            Type::Int => {
                let magnitude = self.magnitudes[&value.int().unsigned_abs()];
                Value::Int((magnitude as i64).wrapping_mul(value.int().signum()))
            }
            Type::List(item) => Storage::of(ty).collect(value.items().map(|value| self.copy(&value, item))),
            Type::Tuple(types) => {
                Storage::of(ty).collect(value.items().zip(types.iter()).map(|(value, ty)| self.copy(&value, ty)))
            }
            Type::Set(_) => Value::set(self.neighbours(value).into_iter()),
            Type::Grid => {
                let cell = |cell: &Value| (cell.at(0).int() as usize, cell.at(1).int() as usize);
                Value::grid(Grid::with_cells(&self.neighbours(value).iter().map(cell).collect::<Vec<_>>()))
            }
            _ => value.clone(),
        }
    }

    /// A run of a set's members. Neighbours are likelier to meet in a move than scattered members are.
    fn neighbours(&mut self, set: &Value) -> Vec<Value> {
        let count = set.len().min(self.scale as usize);
        set.items().skip(self.random.usize(..=set.len() - count)).take(count).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_keeps_lengths_signs_and_order() {
        let field = |ty| Field { name: String::new(), ty, natural: false };
        let fields = [field(Type::Int), field(Type::list(Type::Int))];
        let state = [Value::Int(i64::MIN), Value::ints(vec![900, 0, 17, 900, -17])];
        let copy = shrunken(&state, &fields, 1, &mut Rng::with_seed(1));
        assert_eq!(copy, [Value::Int(-3), Value::ints(vec![2, 0, 1, 2, -1])]);
        assert_eq!(shrunken(&state, &fields, u64::MAX >> 1, &mut Rng::with_seed(1)), state);
    }
}
