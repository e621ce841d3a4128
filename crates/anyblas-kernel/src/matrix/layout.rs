//! Which lane holds which element.
//!
//! Every NVIDIA and AMD instruction deals out each axis of a tile block-cyclically, and so do software fragments. A lane
//! therefore holds a small dense matrix of its own, and a larger fragment is the same layout with longer axes.

use super::Combination;
use crate::ElementType;
use cubecl::prelude::*;

/// How a matrix lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, CubeType)]
#[cube(no_constructors)]
pub enum Order {
    /// The elements of a row are adjacent.
    RowMajor,
    /// The elements of a column are adjacent.
    ColumnMajor,
}

impl Order {
    /// Turns (row, column) into (line, place along the line), and back.
    pub(crate) fn arrange<T>(self, [row, column]: [T; 2]) -> [T; 2] {
        if self == Self::RowMajor { [row, column] } else { [column, row] }
    }
}

/// A fragment's part in a product.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    A,
    B,
    Accumulator,
}

impl Role {
    /// This role's rows and columns, out of anything that is given for m, n and k.
    pub fn pick<T>(self, [m, n, k]: [T; 3]) -> [T; 2] {
        match self {
            Self::A => [m, k],
            Self::B => [k, n],
            Self::Accumulator => [m, n],
        }
    }

    pub fn element(self, combination: Combination) -> ElementType {
        combination.types()[self as usize]
    }
}

/// The bits of an NVIDIA lane's number that say which group of four it is in, and which of the four it is.
pub const GROUP_LANES: u32 = 0b11100;
pub const QUAD_LANES: u32 = 0b00011;

/// The indices `0..len`, dealt out to lanes in runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub len: u32,
    /// How many consecutive indices a lane gets at a time. It is a power of two.
    pub run: u32,
    /// The bits of a lane's number that give its turn. Lanes that agree in them hold the same indices.
    pub lanes: u32,
}

impl Axis {
    /// The indices in one round of the deal.
    pub fn period(self) -> u32 {
        self.run << self.lanes.count_ones()
    }

    /// How many indices a lane holds.
    pub fn held(self) -> u32 {
        self.len >> self.lanes.count_ones()
    }

    /// Lane 0's `local`th index. Another lane's is [`lane_offset()`] further on.
    pub fn index(self, local: u32) -> u32 {
        local / self.run * self.period() + local % self.run
    }
}

/// The first index that a lane holds.
#[cube]
pub fn lane_offset(lane: u32, #[comptime] axis: Axis) -> u32 {
    let mut turn = 0u32;
    #[unroll]
    for bit in 0..comptime!(u32::BITS - axis.lanes.leading_zeros()) {
        if comptime!(axis.lanes >> bit & 1 == 1) {
            turn |= ((lane >> bit) & 1) << comptime!((axis.lanes & ((1 << bit) - 1)).count_ones());
        }
    }
    turn * axis.run
}

/// How a matrix is spread over a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The rows, then the columns.
    pub axes: [Axis; 2],
    /// How a lane keeps its own matrix. A's and B's depth is adjacent, since narrow types share a register along it.
    pub order: Order,
}

impl Layout {
    pub fn new(role: Role, axes: [Axis; 2]) -> Self {
        Self { axes, order: if role == Role::B { Order::ColumnMajor } else { Order::RowMajor } }
    }

    /// An outer product: the lanes form a grid over the sums, and each holds its rows of A and its columns of B whole.
    pub fn software(combination: Combination, role: Role, wave_size: u32) -> Self {
        let [m, n, k] = combination.sides();
        let wave_bits = wave_size.ilog2();
        let grids = (0..=wave_bits.min(m.trailing_zeros()))
            .map(|row_bits| (row_bits, (wave_bits - row_bits).min(n.trailing_zeros())));
        let cost = |&(rows, columns): &(u32, u32)| (wave_bits - rows - columns, (m >> rows) + (n >> columns));
        let (row_bits, column_bits) = grids.min_by_key(cost).expect("one lane is a grid");
        // NVIDIA's shared memory serves 16-byte loads twice as fast when lanes that differ in bit 0, or in bit 1, read
        // the same address. So the rows take one of those bits and the columns the other.
        let column_lanes = ((1 << column_bits) - 1) << row_bits.min(1);
        let row_lanes = ((1 << (row_bits + column_bits)) - 1) & !column_lanes;
        let axis = |len: u32, lanes: u32, longest_run: u32| {
            let run = 1 << (len >> lanes.count_ones()).trailing_zeros().min(longest_run.ilog2());
            Axis { len, run, lanes }
        };
        let run = 16 / combination.ctype.sum().size() as u32;
        Self::new(role, role.pick([axis(m, row_lanes, run), axis(n, column_lanes, run), axis(k, 0, 16)]))
    }

    /// The same deal over a larger matrix.
    pub fn resized(self, sides: [u32; 2]) -> Self {
        Self { axes: [0, 1].map(|i| Axis { len: sides[i], ..self.axes[i] }), ..self }
    }

    /// The rows and columns of a lane's own matrix.
    pub fn held(self) -> [u32; 2] {
        self.axes.map(Axis::held)
    }

    /// Where lane 0's `local` element is in the whole matrix.
    pub fn position(self, local: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|i| self.axes[i].index(local[i]))
    }

    /// Where a lane keeps its `local` element.
    pub fn slot(self, local: [u32; 2]) -> usize {
        let ([line, along], [_, len]) = (self.order.arrange(local), self.order.arrange(self.held()));
        (line * len + along) as usize
    }

    /// A lane's elements, slot by slot.
    pub fn locals(self) -> impl Iterator<Item = [u32; 2]> {
        let [lines, len] = self.order.arrange(self.held());
        (0..lines * len).map(move |slot| self.order.arrange([slot / len, slot % len]))
    }

    /// A lane's elements as an instruction takes them: the first run of every line, then the second, and so on.
    pub fn operand_order(self) -> Vec<[u32; 2]> {
        let run = self.order.arrange(self.axes)[1].run;
        let mut locals: Vec<_> = self.locals().collect();
        locals.sort_by_key(|&local| self.order.arrange(local)[1] / run);
        locals
    }
}
