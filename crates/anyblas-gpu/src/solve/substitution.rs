//! Forward substitution by a team of lanes, with the right-hand side in their registers.
//!
//! Lane ℓ holds rows ℓ, ℓ + lanes and so on, one in each slot. The team solves for the rows of its first slot, a panel
//! of the triangle's columns at a time, and then moves every slot up by one. That keeps the loop short and rolled.

use crate::number::*;
use crate::operand::{Form, Operand};
use crate::scaling::Divisor;
use crate::threads::broadcast;
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;

/// The lanes in a team.
pub fn lanes(target: &Target) -> u32 {
    target.wave_size.min(32)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub lanes: u32,
    pub slots: u32,
    /// The columns in a panel.
    pub panel: u32,
    /// What each column is padded by in shared memory, to spread the elements of a row over the banks.
    pub padding: u32,
    /// Whether the triangle may be a band.
    pub banded: bool,
}

impl Shape {
    pub fn rows(self) -> u32 {
        self.lanes * self.slots
    }

    /// The step between columns in shared memory.
    pub fn pitch(self) -> u32 {
        self.rows() + self.padding
    }
}

/// The diagonal of a triangle in shared memory, made ready before the substitution needs it.
#[derive(CubeType)]
pub struct Diagonal {
    shared: Shared<[Number]>,
    pub unit: bool,
}

#[cube]
impl Diagonal {
    /// `rows` elements from row `top` on. All `threads` take part, and must then meet at a barrier.
    pub fn new(
        a: &Operand,
        top: u32,
        #[comptime] rows: u32,
        #[comptime] threads: u32,
        #[comptime] scalar: ScalarType,
    ) -> Diagonal {
        let mut shared = Shared::<[Number]>::new_aligned_slice(comptime!(3 * rows as usize), 16usize);
        for row in range_stepped(UNIT_POS, rows, threads) {
            let element = a.read(a.address, top + row, top + row, comptime!(Form::any(scalar)));
            let (divisor, at) = (Divisor::new(element), 3 * row as usize);
            shared[at] = divisor.factor;
            shared[at + 1] = divisor.high;
            shared[at + 2] = divisor.low;
        }
        Diagonal { shared, unit: a.is_unit() }
    }

    pub fn divisor(&self, row: u32) -> Divisor {
        let at = 3 * row as usize;
        Divisor { factor: self.shared[at], high: self.shared[at + 1], low: self.shared[at + 2] }
    }
}

/// What is left of the right-hand side, once the known unknowns have been taken out.
#[derive(CubeType)]
pub struct Residuals {
    values: Array<Number>,
    pub lane: u32,
    /// The diagonals that are stored under the main one.
    reach: u32,
    #[cube(comptime)]
    pub shape: Shape,
}

#[cube]
impl Residuals {
    pub fn new(reach: u32, #[comptime] shape: Shape) -> Residuals {
        let values = Array::new(comptime!(shape.slots as usize));
        Residuals { values, lane: UNIT_POS % shape.lanes, reach, shape }
    }

    pub fn set(&mut self, #[comptime] slot: u32, value: Number) {
        self.values[comptime!(slot as usize)] = value;
    }

    pub fn get(&self, #[comptime] slot: u32) -> Number {
        self.values[comptime!(slot as usize)]
    }

    /// Takes an unknown, times `element`, out of one residual, unless that element is absent.
    fn subtract(&mut self, element: Number, unknown: Number, pivot: u32, #[comptime] slot: u32) {
        let old = self.get(slot);
        let mut new = multiply_add(-element, unknown, old);
        if comptime!(slot == 0 || self.shape.banded) {
            // On and above the diagonal this wraps round.
            let gap = self.lane + comptime!(slot * self.shape.lanes) - pivot - 1;
            new = select(gap < self.reach, new, old);
        }
        self.set(slot, new);
    }

    /// Solves for the unknowns of one panel, whose first pivot is in lane `first`, and takes them out of every slot.
    /// The panel starts at `columns[corner]`, level with the first slot. A `unit` diagonal halves the chain of steps.
    pub fn eliminate(
        &mut self,
        columns: &[Number],
        corner: u32,
        first: u32,
        divisor: &Divisor,
        #[comptime] unit: bool,
    ) {
        let (shape, mine) = (comptime!(self.shape), corner + self.lane);
        #[unroll]
        for k in 0..shape.panel {
            let own = if comptime!(unit) { self.get(0u32) } else { divisor.divide(self.get(0u32)) };
            let unknown = broadcast(own, first + k, shape.lanes);
            #[unroll]
            for slot in 0..shape.slots {
                let element = columns[mine as usize + comptime!((k * shape.pitch() + slot * shape.lanes) as usize)];
                self.subtract(element, unknown, first + k, slot);
            }
        }
    }

    /// Turns the first slot into its unknowns, once all of its panels are eliminated.
    pub fn divide_first_slot(&mut self, divisor: &Divisor) {
        let unknown = divisor.divide(self.get(0u32));
        self.set(0u32, unknown);
    }

    /// Drops the first slot.
    pub fn move_up(&mut self) {
        #[unroll]
        for at in 0..comptime!(self.shape.slots as usize - 1) {
            self.values[at] = self.values[comptime!(at + 1)];
        }
    }
}
