//! Packs a call's arguments into two words. The code is prefix-free for arguments of the same types.

use crate::base::math::grid::Grid;
use crate::base::math::integer::{unzigzag, zigzag};
use crate::runtime::Value;
use crate::runtime::list::Storage;
use crate::runtime::types::Type;
use crate::solver::RulesetId;

/// Not a `u128`, whose alignment would pad each entry of a table.
pub type Key = (u64, u64);

/// The bits that say how wide a number is.
const WIDTH: u32 = 7;

#[derive(Default)]
struct Packer {
    bits: u128,
    used: u32,
}

fn width(n: u64) -> u32 {
    u64::BITS - n.leading_zeros()
}

impl Packer {
    #[inline]
    fn bits(&mut self, bits: u64, count: u32) -> Option<()> {
        self.bits |= u128::from(bits) << self.used;
        self.used += count;
        (self.used < u128::BITS).then_some(())
    }

    #[inline]
    fn number(&mut self, n: u64) -> Option<()> {
        self.bits(width(n).into(), WIDTH)?;
        self.bits(n, width(n))
    }

    fn length(&mut self, length: usize) -> Option<()> {
        (length >> WIDTH == 0).then(|| self.bits(length as u64, WIDTH))?
    }

    /// All take the width of the widest.
    #[inline]
    fn numbers(&mut self, mut numbers: impl ExactSizeIterator<Item = u64> + Clone) -> Option<()> {
        self.length(numbers.len())?;
        let size = width(numbers.clone().fold(0, |all, n| all | n));
        self.bits(size.into(), WIDTH)?;
        numbers.try_for_each(|n| self.bits(n, size))
    }

    fn value(&mut self, value: &Value) -> Option<()> {
        match value {
            Value::Int(n) => self.number(zigzag(*n)),
            Value::Bits(bits) => self.number(*bits),
            Value::Part(ruleset, key) => [ruleset.0.into(), *key].into_iter().try_for_each(|n| self.number(n)),
            Value::Ints(items) if items.len() >> WIDTH == 0 => {
                // Counting from the least item makes letters as narrow as small numbers.
                let least = items.iter().copied().min().unwrap_or(0);
                self.number(zigzag(least))?;
                self.numbers(items.iter().map(|n| n.abs_diff(least)))
            }
            Value::Bools(items) => self.numbers(items.iter().map(|&truth| truth.into())),
            Value::Grid(grid) => self.numbers(grid.rows()?.iter().copied()),
            Value::List(items) => {
                self.length(items.len())?;
                items.iter().try_for_each(|item| self.value(item))
            }
            _ => None,
        }
    }

    fn key(self) -> Key {
        (self.bits as u64, (self.bits >> 64) as u64)
    }
}

#[inline]
pub fn pack(arguments: &[Value]) -> Option<Key> {
    let mut packer = Packer::default();
    arguments.iter().try_for_each(|argument| packer.value(argument))?;
    Some(packer.key())
}

/// The bits of a key that are still to be read.
struct Unpacker(u128);

impl Unpacker {
    fn new(key: Key) -> Unpacker {
        Unpacker(u128::from(key.1) << 64 | u128::from(key.0))
    }

    #[inline]
    fn bits(&mut self, count: u32) -> u64 {
        let bits = self.0 & ((1 << count) - 1);
        self.0 >>= count;
        bits as u64
    }

    #[inline]
    fn number(&mut self) -> u64 {
        let size = self.bits(WIDTH);
        self.bits(size as u32)
    }

    fn numbers(&mut self) -> impl Iterator<Item = u64> {
        let length = self.bits(WIDTH);
        let size = self.bits(WIDTH) as u32;
        (0..length).map(move |_| self.bits(size))
    }

    fn value(&mut self, ty: &Type) -> Value {
        match (ty, Storage::of(ty)) {
            _ if ty.is_scalar() => Value::Int(unzigzag(self.number())),
            (Type::Set(_), _) => Value::Bits(self.number()),
            (Type::Position, _) => Value::Part(RulesetId(self.number() as u32), self.number()),
            (Type::Grid, _) => Value::grid(Grid::from_rows(self.numbers())),
            (_, Storage::Ints) => {
                let least = unzigzag(self.number());
                Value::Ints(self.numbers().map(|n| least.wrapping_add_unsigned(n)).collect())
            }
            (_, Storage::Bools) => Value::Bools(self.numbers().map(|n| n != 0).collect()),
            (Type::Tuple(types), _) => {
                self.bits(WIDTH);
                Value::list(types.iter().map(|ty| self.value(ty)).collect())
            }
            _ => {
                let item = ty.item().unwrap_or(Type::Int);
                Value::list((0..self.bits(WIDTH)).map(|_| self.value(&item)).collect())
            }
        }
    }
}

/// For a key of scalars.
pub fn unpack(key: Key, point: &mut [i64]) {
    let mut unpacker = Unpacker::new(key);
    point.fill_with(|| unzigzag(unpacker.number()));
}

pub fn unpack_values(key: Key, types: &[Type], values: &mut [Value]) {
    let mut unpacker = Unpacker::new(key);
    values.iter_mut().zip(types).for_each(|(value, ty)| *value = unpacker.value(ty));
}
