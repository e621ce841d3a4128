//! The kernel: a block fetches its members, its warps leave their tiles of C in shared memory, and it delivers those.

use super::staged::{PIECE, Set, Staged};
use super::{Members, Shape};
use crate::matmul::instructions::*;
use crate::matmul::product::Product;
use crate::number::*;
use crate::threads::{overlapping, wait_for_previous_kernel};
use anyblas_core::ScalarType;
use anyblas_kernel::prelude::*;
use cubecl_cpp::cuda::ptx::generic_to_shared;

impl Kernel for Members {
    type Arguments = (Product, Shape);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: self.resident, ..overlapping(32 * self.warps(), target) }
    }

    fn define(&self, scope: &Scope, (product, shape): Expand<Self::Arguments>) {
        compute_in(scope, self.types.input);
        let expand = if self.types.input.is_half() { members::expand::<u32, f32> } else { members::expand::<f64, f64> };
        expand(scope, &product, &shape, *self);
    }
}

/// `Factor` is what a register of a fragment holds: an f64, or two elements of 16 bits.
#[cube]
fn members<Factor: Numeric, Sum: Float>(product: &Product, shape: &Shape, #[comptime] kernel: Members) {
    let (types, threads) = comptime!((kernel.types, 32 * kernel.warps()));
    let shared = Shared::<[u32]>::new_aligned_slice(comptime!(kernel.shared_bytes() as usize / 4), 128usize);
    let barrier = generic_to_shared::<u32>(shared.as_ptr());
    if UNIT_POS == 0 {
        barrier_init(barrier, threads);
        fence_copy_engine();
    }
    sync_cube();
    wait_for_previous_kernel();
    if product.is_idle(types) {
        terminate!();
    }
    let first = CUBE_POS_X * shape.members;
    let count = min(shape.members, product.count - first);
    let set = Set { first, count, room: barrier + PIECE, member_bytes: shape.member_bytes };
    let (depth, factors) = (product.depth_of(0u32, 1u32, 0u32, 1u32, types).1, product.factors(types));
    let (input, output) = comptime!((types.input.part(), types.output.part()));
    let mut expected = 0u32;
    // Each operand starts in another warp, so that none waits for the ends of another's runs.
    if depth > 0 {
        expected += shape.left.fetch(&product.left, &set, UNIT_POS, barrier, input);
        expected += shape.right.fetch(&product.right, &set, (UNIT_POS + 32) % threads, barrier, input);
    }
    if !equals(factors.1, 0i64) {
        expected += shape.output.fetch(&product.output, &set, (UNIT_POS + 64) % threads, barrier, output);
    }
    barrier_expect(barrier, expected);
    barrier_wait(barrier, 0u32);

    let tiles = count * shape.down.value * shape.across.value;
    for index in range_stepped(plane_broadcast(UNIT_POS / 32, 0u32), tiles, comptime!(kernel.warps())) {
        let (rest, across) = shape.across.split(index);
        let (member, down) = shape.down.split(rest);
        let corner = (down * comptime!(kernel.tile().rows), across * comptime!(kernel.tile().columns));
        let sums = sum_tile::<Factor, Sum>(product, shape, &set, member, corner, depth, kernel);
        let start = shape.output.corner(&product.output, &set, member);
        if equals(factors.1, 0i64) {
            finish_tile::<Sum>(product, shape, &sums, start, corner, factors, false, kernel);
        } else {
            finish_tile::<Sum>(product, shape, &sums, start, corner, factors, true, kernel);
        }
    }
    fence_copy_engine();
    sync_cube();
    shape.output.deliver(&product.output, &set, output);
    wait_for_stores(0u32);
}

/// Where this lane's rows of one input start in shared memory, and the bytes along them.
#[derive(CubeType)]
struct Reader {
    rows: Array<u32>,
    step: u32,
    /// What its parts are multiplied by.
    sign: Real,
}

#[cube]
impl Reader {
    /// A row past the edge is a copy of the last, whose sums nobody takes.
    fn new(staged: &Staged, start: u32, first: u32, end: u32, sign: Real, #[comptime] turns: u32) -> Reader {
        let mut rows = Array::<u32>::new(comptime!(turns as usize));
        #[unroll]
        for turn in 0..turns {
            rows[turn as usize] = start + min(first + turn * staged.order.turn, end - 1) * staged.row_step;
        }
        Reader { rows, step: staged.column_step, sign }
    }

    /// A register of one row, with the element at depth `at`, and in 16 bits the one 4 further on. If they are `tested`,
    /// those from `depth` on are zeros.
    fn load<Factor: Numeric>(
        &self,
        #[comptime] turn: u32,
        at: u32,
        depth: u32,
        #[comptime] tested: bool,
        #[comptime] input: ScalarType,
    ) -> Factor {
        let (row, last) = (self.rows[comptime!(turn as usize)], depth - 1);
        let first = row + select(tested.runtime(), min(at, last), at) * self.step;
        if comptime!(input.is_half()) {
            let second = row + select(tested.runtime(), min(at + 4, last), at + 4) * self.step;
            let mask = select(at + 4 < depth, u32::MAX, select(at < depth, 0xffffu32, 0u32));
            Factor::cast_from(load_shared_halves(first, second, 0u32) & select(tested.runtime(), mask, u32::MAX))
        } else {
            let part = load_shared(first, 0u32, comptime!(is_double(input)));
            Factor::cast_from(select(tested.runtime() & (at >= depth), real(0.0f32), part * self.sign))
        }
    }
}

/// Adds the product of the slice that starts at depth `start`. Any order of its depth gives the same sums.
#[cube]
fn add_slice<Factor: Numeric, Sum: Float>(
    sums: &mut Array<Quad<Sum>>,
    left: &Reader,
    right: &Reader,
    start: u32,
    depth: u32,
    #[comptime] tested: bool,
    #[comptime] kernel: Members,
) {
    let (input, strips, groups) = comptime!((kernel.types.input, kernel.strips, kernel.groups));
    let low = start + UNIT_POS % 4 / comptime!(parts(input));
    let high = low + comptime!(kernel.tile().depth / 2);
    let mut columns = Array::<Vector<Factor, Const<2>>>::new(comptime!(groups as usize));
    #[unroll]
    for group in 0..groups {
        let mut fragment = Vector::new(right.load::<Factor>(group, low, depth, tested, input));
        fragment.insert(1usize, right.load::<Factor>(group, high, depth, tested, input));
        columns[group as usize] = fragment;
    }
    #[unroll]
    for strip in 0..strips {
        let mut rows = Vector::new(Factor::from_int(0));
        #[unroll]
        for i in 0..4u32 {
            let (turn, at) = (comptime!(2 * strip + i % 2), select(i < 2, low, high));
            rows.insert(comptime!(i as usize), left.load::<Factor>(turn, at, depth, tested, input));
        }
        #[unroll]
        for group in 0..groups {
            let at = comptime!((strip * groups + group) as usize);
            sums[at] = multiply_fragments::<Factor, Sum>(rows, columns[group as usize], sums[at], input);
        }
    }
}

#[cube]
fn sum_tile<Factor: Numeric, Sum: Float>(
    product: &Product,
    shape: &Shape,
    set: &Set,
    member: u32,
    corner: (u32, u32),
    depth: u32,
    #[comptime] kernel: Members,
) -> Array<Quad<Sum>> {
    let (input, slice) = comptime!((kernel.types.input, kernel.tile().depth));
    let (a, b, lane_row) = (&product.left, &product.right, UNIT_POS % 32 / 4);
    let (own, size) = (complex_parts(input), comptime!(bytes(input.part())));
    let sign = complex_sign(u32::cast_from(a.is_conjugated()), u32::cast_from(b.is_conjugated()));
    let left = Reader::new(
        &shape.left,
        shape.left.corner(a, set, member) + own.0 * size,
        corner.0 + lane_row * shape.left.order.lane,
        a.rows,
        real(1.0f32),
        comptime!(2 * kernel.strips),
    );
    let right = Reader::new(
        &shape.right,
        shape.right.corner(b, set, member) + own.1 * size,
        corner.1 + lane_row / comptime!(parts(input)) * shape.right.order.lane,
        b.rows,
        if comptime!(input.is_complex()) { sign } else { real(1.0f32) },
        comptime!(kernel.groups),
    );
    let mut sums = zero_quads::<Sum>(comptime!(kernel.strips * kernel.groups));
    let whole = depth - depth % slice;
    // The unknown step keeps the compilers from unrolling the loop.
    for start in range_stepped(0u32, whole, slice + CUBE_POS_Z) {
        add_slice::<Factor, Sum>(&mut sums, &left, &right, start, depth, false, kernel);
    }
    if whole < depth {
        add_slice::<Factor, Sum>(&mut sums, &left, &right, whole, depth, true, kernel);
    }
    sums
}

/// Writes α·sum, and if it `adds` β·old, to a tile of the member of C that is at the shared address `start`.
#[cube]
fn finish_tile<Sum: Float>(
    product: &Product,
    shape: &Shape,
    sums: &Array<Quad<Sum>>,
    start: u32,
    corner: (u32, u32),
    factors: (Number, Number),
    #[comptime] adds: bool,
    #[comptime] kernel: Members,
) {
    let (output, parts) = comptime!((kernel.types.output, parts(kernel.types.input)));
    let (down, across) = (&shape.left.order, &shape.right.order);
    let first = (corner.0 + UNIT_POS % 32 / 4 * down.lane, corner.1 + UNIT_POS % 4 * 2 / parts * across.lane);
    #[unroll]
    for index in 0..comptime!(4 * kernel.strips * kernel.groups / parts) {
        let (quad, at) = comptime!((index * parts / 4, index * parts % 4));
        let row = first.0 + comptime!(quad / kernel.groups * 2 + at / 2) * down.turn;
        let column = first.1 + comptime!(quad % kernel.groups) * across.turn + comptime!(at % 2) * across.lane;
        let address = start + row * shape.output.row_step + column * shape.output.column_step;
        let four = sums[comptime!(quad as usize)];
        let pair = (four.extract(comptime!(at as usize)), four.extract(comptime!(at as usize | 1)));
        let mut value = scale(factors.0, number(Real::cast_from(pair.0), Real::cast_from(pair.1)));
        if (row < product.output.rows) & (column < product.output.columns) {
            if adds {
                value += scale(factors.1, read_shared(address, output));
            }
            write_shared(address, value, output);
        }
    }
}
