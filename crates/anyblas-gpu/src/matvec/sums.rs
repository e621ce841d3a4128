//! The partial sums of a product with a vector, and the kernel that adds them up, always in one order.

use super::Product;
use crate::number::*;
use crate::operand::Operand;
use crate::sweep::{Sweep, TRIP};
use crate::threads::{THREADS, overlapping, sum_over_block, wait_for_previous_kernel};
use anyblas_core::{Result, ScalarType};
use anyblas_kernel::Workspace;
use anyblas_kernel::prelude::*;

/// The fewest rows that a block finishes, which makes its reads fill a sector of the cache.
const LEAST_ROWS: u32 = 8;
/// The trips of a thread. Fewer would take more threads, whose sums then have to be added too.
const TRIPS: u32 = 2;

arguments! {
    /// Planes of partial sums, each as long as y. An element of y has one for each slice of its row. Before those, in a
    /// symmetric product, it has one for each strip of rows that meets its column.
    pub struct Partials {
        address: u64,
        /// The most that an element has.
        planes: u32,
        /// The logarithms of the rows in a strip and of the columns in its slices, or 0 if there are no strips.
        strip_shift: u32,
        slice_shift: u32,
    }
}

impl Partials {
    /// For `slices` slices of each row. With none, the sums go straight to y.
    pub fn of_slices(slices: u32) -> Self {
        Self { address: 0, planes: slices, strip_shift: 0, slice_shift: 0 }
    }

    /// For strips of `strip` rows of `a` and at most `width` columns, in slices of `slice` columns.
    pub fn of_strips(a: &Operand, strip: u32, width: u32, slice: u32) -> Self {
        let planes = width.div_ceil(slice) + if a.is_mirrored() { width.div_ceil(strip) + 1 } else { 0 };
        Self { address: 0, planes, strip_shift: strip.ilog2(), slice_shift: slice.ilog2() }
    }

    /// Runs `launch` with room for these sums, and adds them up.
    ///
    /// # Safety
    /// `launch` writes each of them.
    pub unsafe fn launch(
        self,
        gpu: &Gpu,
        product: &Product,
        scalar: ScalarType,
        launch: impl Fn(Self) -> Result,
    ) -> Result {
        if !self.are_kept() {
            return launch(self);
        }
        let workspace = gpu.workspace(self.bytes(product, scalar))?;
        launch(self.at(&workspace))?;
        // SAFETY: the caller's terms.
        unsafe { self.at(&workspace).finish(gpu, product, scalar) }
    }

    pub fn bytes(&self, product: &Product, scalar: ScalarType) -> u64 {
        u64::from(self.planes) * u64::from(product.a.rows) * scalar.sum().size() as u64
    }

    pub fn at(self, workspace: &Workspace) -> Self {
        Self { address: workspace.address(), ..self }
    }

    /// # Safety
    /// A kernel that writes these sums for this product has just been launched.
    pub unsafe fn finish(self, gpu: &Gpu, product: &Product, scalar: ScalarType) -> Result {
        let most = THREADS / LEAST_ROWS.min(product.a.rows.next_power_of_two());
        let sweep = Sweep::of_groups(self.planes.div_ceil(TRIPS * TRIP).next_power_of_two().min(most), false);
        // SAFETY: the kernel reads those sums, and touches only y.
        unsafe { gpu.launch(&Finish(scalar), sweep.grid(gpu, product.a.rows), &(*product, sweep, self)) }
    }
}

#[cube]
impl Partials {
    pub fn are_kept(&self) -> bool {
        self.planes != 0
    }

    /// Takes the sum of one slice of a row.
    pub fn deliver(&self, product: &Product, row: u32, slice: u32, sum: Number, #[comptime] scalar: ScalarType) {
        if self.are_kept() {
            self.of_slice(&product.a, row, slice).store(sum);
        } else {
            product.finish(row, sum, scalar);
        }
    }

    /// The columns in a slice of a strip.
    pub fn slice_columns(&self) -> u32 {
        1u32 << self.slice_shift
    }

    fn in_plane(&self, a: &Operand, index: u32, plane: u32) -> Pointer<Number> {
        Pointer::<Number>::new(self.address)
            .offset(i64::cast_from(plane) * i64::cast_from(a.rows) + i64::cast_from(index))
    }

    /// The first strip that meets a column, and how many do.
    fn strips_of(&self, a: &Operand, column: u32) -> (u32, u32) {
        let first = (column - min(column, u32::cast_from(a.highest))) >> self.strip_shift;
        let last = min(column + u32::cast_from(-a.lowest), a.rows - 1) >> self.strip_shift;
        (first, select((self.strip_shift != 0) & a.is_mirrored(), last + 1 - first, 0u32))
    }

    /// Where one strip's part of a column's sum goes.
    pub fn of_strip(&self, a: &Operand, column: u32, strip: u32) -> Pointer<Number> {
        self.in_plane(a, column, strip - self.strips_of(a, column).0)
    }

    /// Where one slice's part of a row's sum goes.
    pub fn of_slice(&self, a: &Operand, row: u32, slice: u32) -> Pointer<Number> {
        self.in_plane(a, row, self.strips_of(a, row).1 + slice)
    }

    fn count(&self, a: &Operand, row: u32) -> u32 {
        let (start, end) = a.stored_columns(row >> self.strip_shift << self.strip_shift, 1u32 << self.strip_shift);
        let slices = (end - start + self.slice_columns() - 1) >> self.slice_shift;
        select(self.strip_shift == 0, self.planes, self.strips_of(a, row).1 + slices)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Finish(pub ScalarType);

impl Kernel for Finish {
    type Arguments = (Product, Sweep, Partials);

    fn block(&self, target: &Target) -> Block {
        // Left to itself, NVIDIA's compiler saves registers by putting off loads.
        Block { min_resident: 4, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (product, sweep, partials): Expand<Self::Arguments>) {
        compute_in(scope, self.0);
        wait_for_previous_kernel::expand(scope);
        add_partials::expand(scope, &product.unstacked(scope, &sweep), &sweep, &partials, self.0);
    }
}

#[cube]
fn add_partials(product: &Product, sweep: &Sweep, partials: &Partials, #[comptime] scalar: ScalarType) {
    let (a, row, members) = (&product.a, sweep.row(), sweep.members);
    let count = select(row < a.rows && product.has_terms(scalar), partials.count(a, row), 0u32);
    let mut sum = zero();
    for first in range_stepped(sweep.member(), count, members * TRIP) {
        #[unroll]
        for i in 0..TRIP {
            let plane = first + i * members;
            sum = select(plane < count, sum + partials.in_plane(a, row, min(plane, count - 1)).load(), sum);
        }
    }
    let total = sum_over_block(sum, sweep.group_mask());
    if sweep.member() == 0 && row < a.rows {
        product.finish(row, total, scalar);
    }
}
