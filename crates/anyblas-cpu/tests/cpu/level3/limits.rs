//! Little memory, a small stack, and operands that span more than 2³² elements.

use super::operand::{Operand, Structure, product};
use super::{FIELDS, cases, check_product, check_solve, job, multiply};
use anyblas_core::primitives::{Matmul, Primitives, SolveBlock};
use anyblas_core::{Factor, Fill, Layout, Matrix, ScalarType};
use std::alloc::{self, GlobalAlloc, System};
use std::cell::Cell;

thread_local! {
    /// The largest workspace that this thread is given, and how many it has been refused.
    static LARGEST: Cell<usize> = const { Cell::new(usize::MAX) };
    static REFUSALS: Cell<usize> = const { Cell::new(0) };
}

/// Only workspace is aligned to a page.
struct Stingy;

#[global_allocator]
static ALLOCATOR: Stingy = Stingy;

// SAFETY: it is the system's allocator, except that it may fail.
unsafe impl GlobalAlloc for Stingy {
    unsafe fn alloc(&self, layout: alloc::Layout) -> *mut u8 {
        if layout.align() >= 4096 && layout.size() > LARGEST.get() {
            REFUSALS.set(REFUSALS.get() + 1);
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's terms.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: alloc::Layout) {
        // SAFETY: the caller's terms.
        unsafe { System.dealloc(start, layout) }
    }
}

#[test]
fn products_and_solves_do_with_a_small_stack_and_little_or_no_workspace() {
    let refusals = cases(60).map(|(cpu, mut rng)| {
        let check = move || {
            LARGEST.set(rng.choice([0, 0, 100 << 10, 1 << 20]).unwrap());
            let shape = [(); 3].map(|()| rng.usize(2..260));
            match rng.u8(..4) {
                0 => check_solve(cpu, &mut rng, [shape[0], shape[1]]),
                // Overwriting a half-precision operand takes room for the sums of a few whole columns.
                kind => _ = check_product(cpu, &mut rng, shape, kind > 1 && LARGEST.get() > 0),
            }
            REFUSALS.get()
        };
        std::thread::Builder::new().stack_size(128 << 10).spawn(check).unwrap().join().unwrap()
    });
    assert!(refusals.filter(|&count| count > 0).count() > 20);
}

#[test]
fn a_long_product_with_a_short_side_keeps_to_sixteen_mebibytes_a_thread() {
    let zeros = vec![0u16; 64 << 19];
    let mut results = vec![1u16; 2 << 19];
    for ((cpu, _), transposes) in cases(6).zip(0..) {
        let matrix = |address: *const u16, rows: usize, columns: usize, by_rows: bool| {
            let [row_stride, column_stride] = if by_rows { [columns as isize, 1] } else { [1, rows as isize] };
            Matrix::new(address as u64, ScalarType::F16, Layout::strided(rows, columns, row_stride, column_stride))
        };
        let (a, b) = (
            matrix(zeros.as_ptr(), 2, 64, transposes & 1 != 0),
            matrix(zeros.as_ptr(), 64, 1 << 19, transposes & 2 != 0),
        );
        let job = Matmul::new(Factor::ONE, a, b, Factor::ZERO, matrix(results.as_mut_ptr(), 2, 1 << 19, false));
        let refusals = std::thread::spawn(move || {
            LARGEST.set(cpu.threads() * (16 << 20));
            multiply(cpu, &job);
            REFUSALS.get()
        });
        assert_eq!(refusals.join().unwrap(), 0, "{cpu:?} {job:?}");
    }
    assert!(results.iter().all(|&bits| bits == 0));
}

/// A copy of an operand whose lines are so far apart that its second half is past 2³² elements.
struct Spread {
    matrix: Matrix,
    bytes: usize,
}

impl Spread {
    fn new(operand: &Operand, by_columns: bool) -> Self {
        let Matrix { scalar, layout, .. } = operand.matrix;
        let lines = if by_columns { layout.columns } else { layout.rows };
        let stride = (1 << 33) / lines as isize;
        let [row_stride, column_stride] = if by_columns { [1, stride] } else { [stride, 1] };
        let (bytes, flags) = (scalar.size() << 33, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
        // SAFETY: it is a fresh mapping, of which only the lines' pages are ever touched.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        assert_ne!(start, libc::MAP_FAILED);
        #[cfg(target_os = "linux")]
        // SAFETY: the advice changes no contents.
        unsafe {
            libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE)
        };
        let matrix = Matrix::new(start as u64, scalar, Layout { row_stride, column_stride, ..layout });
        copy(operand, &operand.matrix, &matrix);
        Self { matrix, bytes }
    }
}

impl Drop for Spread {
    fn drop(&mut self) {
        // SAFETY: `new` mapped it.
        unsafe { libc::munmap(self.matrix.address as _, self.bytes) };
    }
}

fn copy(like: &Operand, from: &Matrix, to: &Matrix) {
    for (i, j) in like.cells() {
        // SAFETY: both matrices have the element.
        unsafe { (to.at(i, j) as *mut u8).copy_from(from.at(i, j) as *const u8, to.scalar.size()) };
    }
}

#[test]
fn offsets_do_not_wrap_at_32_bits() {
    for (cpu, mut rng) in cases(24) {
        let rng = &mut rng;
        let scalar = rng.choice([ScalarType::I8, ScalarType::BF16, ScalarType::F32, ScalarType::C32]).unwrap();
        let [rows, columns] = [(); 2].map(|()| rng.choice([3, 20, 230]).unwrap());
        let is_triangular = FIELDS.contains(&scalar) && rng.bool();
        let triangle = Structure::Triangle { is_lower: rng.bool(), fill: Fill::Zero, unit: true };
        let a = Operand::random(rng, scalar, rows, rows, if is_triangular { triangle } else { Structure::General });
        let [b, c] =
            [scalar, scalar.sum()].map(|scalar| Operand::random(rng, scalar, rows, columns, Structure::General));
        let [far_a, far_b, far_c] = [&a, &b, &c].map(|x| Spread::new(x, rng.bool()));
        let job =
            Matmul { a: far_a.matrix, b: far_b.matrix, c: far_c.matrix, ..job(1.0.into(), &a, &b, 0.0.into(), &c) };
        multiply(cpu, &job);
        copy(&c, &job.c, &c.matrix);
        c.assert_holds(product(&a, &b), &(cpu, job));
        if is_triangular {
            // SAFETY: the operands are alive and apart.
            unsafe { cpu.solve_block(&SolveBlock { alpha: Factor::ONE, a: job.a, b: job.c, count: 1 }) }.unwrap();
            copy(&c, &job.c, &c.matrix);
            c.assert_holds(b.snapshot(), &(cpu, job));
        }
    }
}
