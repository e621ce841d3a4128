//! Copies a batch of matrices between any two storages, converting between a half type and f32 on the way.

use crate::catalogue::Catalogue;
use crate::cover::{Cover, RESIDENT, Tiling, share, turntable};
use crate::number::{Number, compute_in};
use crate::operand::{Form, Operand};
use crate::threads::{THREADS, in_batches, overlapping, wait_for_previous_kernel};
use anyblas_core::primitives::Strategy;
use anyblas_core::{Matrix, Result, ScalarType};
use anyblas_kernel::prelude::*;
use itertools::iproduct;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Convert {
    from: Form,
    to: Form,
}

/// Copies each element that `to` stores, for `count` matrices.
///
/// # Safety
/// The terms of [`Map::Convert`](anyblas_core::primitives::Map::Convert), for each matrix.
pub unsafe fn convert(gpu: &Gpu, from: &Matrix, to: &Matrix, count: usize) -> Result<Strategy> {
    let kernel = Convert::new(from, to);
    let (size, from, to) = (to.layout.rows * to.layout.columns, Operand::new(from)?, Operand::new(to)?);
    // SAFETY: the caller's terms.
    in_batches(count, size, |first, count| unsafe { kernel.launch(gpu, from.skip(first), to.skip(first), count) })
}

impl Convert {
    pub fn new(from: &Matrix, to: &Matrix) -> Self {
        Self::between(from.scalar, to.scalar, !from.layout.is_general() || !to.layout.is_general())
    }

    /// One variant serves every structure.
    fn between(from: ScalarType, to: ScalarType, structured: bool) -> Self {
        let [from, to] = [from, to].map(|scalar| Form { scalar, structured, packed: structured });
        Self { from, to }
    }

    /// Fills what `to` stores, with zeros where `from` has nothing.
    ///
    /// # Safety
    /// The operands are windows onto the kernel's matrices, and what `count` members of each store is live.
    pub unsafe fn launch(self, gpu: &Gpu, from: Operand, to: Operand, count: u32) -> Result<Strategy> {
        let cover = Cover::new(&to, &[from], count, self.from.scalar)?;
        // SAFETY: the kernel touches only what the operands store.
        unsafe { gpu.launch(&self, cover.grid(gpu), &(from, to, cover)) }.map(|()| cover.strategy())
    }
}

pub fn list_kernels(catalogue: &mut Catalogue) {
    for (own, structured) in iproduct!(ScalarType::COMMON, [false, true]) {
        for (from, to) in [(own, own), (own, own.sum()), (own.sum(), own)] {
            let kernel = Convert::between(from, to, structured);
            catalogue.add(format!("convert-{from}-{to}-{}", kernel.from.structure()), kernel);
        }
    }
    for from in [ScalarType::E4M3, ScalarType::E5M2] {
        catalogue.add(format!("convert-{from}-f16-general"), Convert::between(from, ScalarType::F16, false));
    }
}

impl Kernel for Convert {
    type Arguments = (Operand, Operand, Cover);

    fn block(&self, target: &Target) -> Block {
        Block { min_resident: RESIDENT, ..overlapping(THREADS, target) }
    }

    fn define(&self, scope: &Scope, (from, to, cover): Expand<Self::Arguments>) {
        compute_in(scope, self.from.scalar);
        copy_elements::expand(scope, &from, &to, &cover, *self);
    }
}

#[cube]
fn copy_elements(from: &Operand, to: &Operand, cover: &Cover, #[comptime] forms: Convert) {
    wait_for_previous_kernel();
    let (scalar, share) = comptime!((forms.from.scalar, share(forms.from.scalar)));
    let tiling = comptime!(Tiling { scalar, square: false });
    let (source, mut table) = (cover.of_input(0u32, tiling), turntable(scalar));
    let mut values = Array::<Number>::new(comptime!(share as usize));
    let all_stored =
        if comptime!(forms.from.structured) { !from.is_mirrored() && !from.is_unit() } else { true.runtime() };
    source.of(from, comptime!(forms.from)).fetch(all_stored, &mut values, false, share);
    if comptime!(forms.from.structured) {
        if !all_stored {
            #[unroll]
            for i in 0..share {
                let (row, column, member) = source.place(i);
                values[i as usize] = from.read(from.member(member), row, column, comptime!(forms.from));
            }
        }
    }
    if cover.turns(0u32) {
        cover.turn(&mut values, &mut table, tiling);
    }
    cover.mine(false, false, tiling).of(to, comptime!(forms.to)).put(&values, share);
}
