//! The values of one take-and-break game, heap by heap, until a period is proved.

use super::Code;
use super::splitting::Splitting;
use super::subtraction::Subtraction;
use crate::limits::{Limits, Stop};
use crate::solver::period::Period;

/// The values are as narrow as they allow: a byte doubles what one comparison covers.
enum Method {
    Subtraction(Subtraction),
    Bytes(Splitting<u8>),
    Shorts(Splitting<u16>),
    Longs(Splitting<u32>),
}

pub struct Heaps {
    pub code: Code,
    pub period: Option<Period>,
    /// About how many nanoseconds have been spent; counted, not timed, so that every run gives up at the same heap.
    pub work: u64,
    method: Method,
    next_proof: usize,
}

macro_rules! on_values {
    ($method:expr, $values:ident => $body:expr) => {
        match $method {
            Method::Subtraction(Subtraction { values: $values, .. }) => $body,
            Method::Bytes(Splitting { values: $values, .. }) => $body,
            Method::Shorts(Splitting { values: $values, .. }) => $body,
            Method::Longs(Splitting { values: $values, .. }) => $body,
        }
    };
}

impl Heaps {
    pub fn new(code: Code) -> Heaps {
        let mut heaps = Heaps {
            code: Code::default(),
            period: None,
            work: 0,
            method: Method::Bytes(Splitting::new(&code, Vec::new())),
            next_proof: 32,
        };
        heaps.recode(code);
        heaps
    }

    /// Takes a code with a further horizon; the values so far stand.
    pub fn recode(&mut self, code: Code) {
        let values: Vec<u32> = (0..self.len()).map(|heap| self.value(heap) as u32).collect();
        self.method = match values.iter().max() {
            _ if !code.splits() => Method::Subtraction(Subtraction::new(&code, values)),
            None | Some(..0x100) => Method::Bytes(Splitting::new(&code, values)),
            Some(..0x1_0000) => Method::Shorts(Splitting::new(&code, values)),
            Some(_) => Method::Longs(Splitting::new(&code, values)),
        };
        self.code = code;
    }

    pub fn len(&self) -> usize {
        on_values!(&self.method, values => values.len())
    }

    #[inline]
    pub fn value(&self, heap: usize) -> u64 {
        on_values!(&self.method, values => values[heap].into())
    }

    #[inline]
    pub fn known(&self, heap: u64) -> Option<u64> {
        match self.period {
            Some(period) => Some(self.value(period.reduce(heap))),
            None => (heap < self.len() as u64).then(|| self.value(heap as usize)),
        }
    }

    pub fn bytes(&self) -> usize {
        on_values!(&self.method, values => size_of_val(&values[..]))
    }

    pub fn method(&self) -> &'static str {
        match &self.method {
            Method::Subtraction(kernel) => kernel.method(),
            _ => "sparse-space kernel",
        }
    }

    /// Finds the first `count` values, which the code must describe, unless a period is proved sooner.
    pub fn extend(&mut self, count: usize, limits: &Limits) -> Result<(), Stop> {
        while self.len() < count && self.period.is_none() {
            let goal = count.min(self.next_proof);
            limits.reserve(goal - self.len(), 16)?;
            let too_wide = match &mut self.method {
                Method::Subtraction(kernel) => kernel.extend(&self.code, goal, &mut self.work, limits).map(|()| None),
                Method::Bytes(kernel) => kernel.extend(&self.code, goal, &mut self.work, limits),
                Method::Shorts(kernel) => kernel.extend(&self.code, goal, &mut self.work, limits),
                Method::Longs(kernel) => kernel.extend(&self.code, goal, &mut self.work, limits),
            }?;
            if let Some(value) = too_wide {
                let values = (0..self.len()).map(|heap| self.value(heap) as u32).chain([value]).collect();
                self.method = Method::Longs(Splitting::new(&Code::default(), values));
                self.recode(self.code.clone());
            }
            if self.len() >= self.next_proof {
                self.prove();
                self.next_proof = self.len() + self.len() / 4;
            }
        }
        Ok(())
    }

    pub fn prove(&mut self) {
        self.period = self.period.or_else(|| on_values!(&self.method, values => self.code.prove(values)));
    }
}
