//! What the conformance tester cannot see of levels 1 and 2: exact bits, and sizes past its reach.

use crate::Accelerator;
use anyblas_core::primitives::*;
use anyblas_core::{Factor, Field, Fill, Layout, Matrix, Scalar, ScalarType, Source, Vector, c32, c64, f16};
use anyblas_kernel::Memory;
use itertools::iproduct;

fn device() -> Accelerator {
    Accelerator::open(std::env::var("ANYBLAS_DEVICE").as_deref().unwrap_or("vulkan").parse().unwrap()).unwrap()
}

fn vector(memory: &Memory, scalar: ScalarType) -> Vector {
    Vector {
        address: memory.address(),
        scalar,
        len: memory.bytes() as usize / scalar.size(),
        stride: 1,
        conjugate: false,
    }
}

fn reduced<T: bytemuck::Pod>(device: &Accelerator, reduction: Reduction, x: Vector) -> T {
    let mut value = T::zeroed();
    // SAFETY: the vectors are live, and each caller names the result's type.
    unsafe { device.reduce(&Reduce { reduction, x, result: Destination::Host((&raw mut value).cast()) }) }.unwrap();
    value
}

#[test]
fn a_copy_keeps_every_half_bit_pattern() {
    let (device, patterns) = (device(), (0..=u16::MAX).collect::<Vec<_>>());
    let [from, to] = [(); 2].map(|()| device.gpu.upload(&patterns).unwrap());
    let (x, y) = (vector(&from, ScalarType::F16), vector(&to, ScalarType::F16));
    for (x, first) in [(x.reverse(), u16::MAX), (x, 0)] {
        // SAFETY: both vectors are whole allocations.
        unsafe { device.map(&Map::Copy { x, y }) }.unwrap();
        assert!(device.gpu.download::<u16>(&to).unwrap().into_iter().eq(patterns.iter().map(|bits| bits ^ first)));
    }
}

#[test]
fn a_norm_merges_blocks_of_very_different_magnitudes() {
    let device = device();
    // Each pair lies on both sides of a border between two scales.
    for exponent in [-47, 41] {
        let mut values = vec![1e-30f32; 100_000];
        (values[7], values[99_000]) = (3.0 * 2f32.powi(exponent), 12.0 * 2f32.powi(exponent));
        values[50_000] = 4.0 * 2f32.powi(exponent);
        let memory = device.gpu.upload(&values).unwrap();
        let norm: f32 = reduced(&device, Reduction::Norm, vector(&memory, ScalarType::F32));
        assert!((norm / 2f32.powi(exponent) - 13.0).abs() < 1e-5, "{norm} at 2^{exponent}");
    }
}

/// The rows and columns of the elements on some diagonals.
fn places(layout: Layout, lowest: isize, highest: isize) -> impl Iterator<Item = (usize, usize)> {
    (0..layout.rows).flat_map(move |row| {
        let columns = row.saturating_add_signed(lowest)..row.saturating_add_signed(highest + 1).min(layout.columns);
        columns.map(move |column| (row, column))
    })
}

/// Multiplies small integers by `strategy`, and in place too if the layout allows. Elements not to be read are NaN.
fn check_product<T: Scalar>(device: &Accelerator, layout: Layout, strategy: Strategy) {
    let (mut random, (lowest, highest)) = (fastrand::Rng::with_seed(1), layout.diagonals());
    let imaginary = f64::from(T::TYPE.is_complex());
    let mut draw = || c64::new(random.i8(-2..=2).into(), imaginary * f64::from(random.i8(-2..=2)));
    let xs: Vec<_> = (0..layout.columns).map(|_| draw()).collect();
    let (mut stored, mut expected) = (Vec::new(), vec![c64::ZERO; layout.rows]);
    for (row, column) in places(layout, lowest, highest) {
        let element = match layout.source(row, column) {
            Source::Memory { offset, conjugate, real } => {
                stored.resize(stored.len().max(offset as usize + 1), None);
                let element = *stored[offset as usize].get_or_insert_with(&mut draw);
                match (real, conjugate) {
                    (true, _) => element.re.into(),
                    (_, true) => element.conj(),
                    _ => element,
                }
            }
            _ => c64::ONE,
        };
        expected[row] += element * xs[column];
    }
    let narrow = |values: Vec<c64>| values.into_iter().map(|it| T::narrow(Field::from_c64(it))).collect::<Vec<_>>();
    let nan = c64::new(f64::NAN, f64::NAN);
    let stored = stored.into_iter().map(|element| element.unwrap_or(nan));
    let [a, x, y] = [stored.collect(), xs, vec![nan; layout.rows]].map(|it| device.gpu.upload(&narrow(it)).unwrap());
    let may_overwrite = layout.rows == layout.columns && layout.fill == Fill::Zero && lowest * highest == 0;
    let (a, expected) = (Matrix::new(a.address(), T::TYPE, layout), narrow(expected));
    for output in [&y].into_iter().chain(may_overwrite.then_some(&x)) {
        let (x, y) = (vector(&x, T::TYPE), vector(output, T::TYPE));
        let job = Matvec { alpha: Factor::ONE, a, x, beta: Factor::ZERO, y };
        // SAFETY: each operand is a whole allocation.
        assert_eq!(unsafe { device.matvec(&job) }.unwrap(), strategy, "{layout:?}");
        assert!(device.gpu.download::<T>(output).unwrap() == expected, "{job:?}");
    }
}

#[test]
fn a_long_narrow_band_is_staged_whatever_its_structure() {
    let (device, side) = (device(), 20_011);
    for (lowest, highest, pad) in [(0, 0, 0), (-5, 0, 0), (0, 16, 3), (-3, 30, 1)] {
        let band =
            |rows, columns| Layout { lowest, highest, ..Layout::strided(rows, columns, 1, highest - lowest + pad) };
        let square = band(side, side);
        let structured = [Layout { fill: Fill::Mirror, ..square }, Layout { unit: true, ..square }];
        let structured = structured.into_iter().filter(|_| lowest * highest == 0 && lowest != highest);
        for layout in structured.chain([band(side + 700, side)]) {
            check_product::<f16>(&device, layout, "staged band");
            check_product::<f16>(&device, layout.transpose(), "staged band");
            check_product::<c32>(&device, Layout { conjugate: true, ..layout }, "staged band");
        }
    }
}

#[test]
fn a_large_matrix_is_read_in_strips_whatever_its_structure() {
    let (device, side) = (device(), 1501);
    let square = Layout::strided(side, side, 1, side as isize + 2);
    let packed = Layout { lowest: 0, column_stride: 1, column_growth: 1, ..square };
    let triangles = [Layout { highest: 0, unit: true, ..square }, Layout { lowest: 0, unit: true, ..square }, packed];
    let band = Layout { lowest: -700, highest: 650, ..square };
    for layout in triangles.into_iter().chain([square, band]) {
        check_product::<f16>(&device, layout, "dense strips");
        check_product::<f16>(&device, layout.transpose(), "dense strips");
        check_product::<c32>(&device, Layout { conjugate: true, ..layout }, "dense strips");
    }
}

#[test]
fn a_tall_matrix_with_short_rows_is_read_in_strips() {
    let (device, rows) = (device(), 400_003);
    check_product::<f16>(&device, Layout::strided(rows, 3, 1, rows as isize), "dense strips");
    check_product::<c32>(&device, Layout { conjugate: true, ..Layout::strided(rows, 3, 3, 1) }, "dense strips");
}

/// Adds an outer product of small integers to a matrix that starts `skip` parts into its memory. Nothing else may
/// change.
fn check_update<T: Scalar>(device: &Accelerator, layout: Layout, skip: usize, strategy: Strategy) {
    let (mut random, imaginary) = (fastrand::Rng::with_seed(1), f64::from(T::TYPE.is_complex()));
    let mut draw = |len| -> Vec<_> {
        (0..len).map(|_| c64::new(random.i8(-9..=9).into(), imaginary * f64::from(random.i8(-9..=9)))).collect()
    };
    let (xs, ys) = (draw(layout.rows), draw(layout.columns));
    let before = draw(layout.offset(layout.rows - 1, layout.columns - 1) as usize + 9);
    let mut expected = before.clone();
    for (row, column) in places(layout, layout.lowest, layout.highest) {
        expected[layout.offset(row, column) as usize] += xs[row] * ys[column];
    }
    let encode = |skipped: usize, values: Vec<c64>| {
        let values: Vec<_> = values.into_iter().map(|it| T::narrow(Field::from_c64(it))).collect();
        [&vec![0u8; skipped][..], bytemuck::cast_slice(&values)].concat()
    };
    let skipped = skip * T::TYPE.part().size();
    let [a, x, y] = [encode(skipped, before), encode(0, xs), encode(0, ys)].map(|it| device.gpu.upload(&it).unwrap());
    let (x, y, matrix) = (vector(&x, T::TYPE), vector(&y, T::TYPE), a.address() + skipped as u64);
    let job = RankUpdate { alpha: Factor::ONE, x, y, a: Matrix::new(matrix, T::TYPE, layout), symmetrize: false };
    // SAFETY: each operand lies in its allocation.
    assert_eq!(unsafe { device.rank_update(&job) }.unwrap(), strategy, "{layout:?}");
    assert!(device.gpu.download::<u8>(&a).unwrap() == encode(skipped, expected), "{job:?}");
}

#[test]
fn an_update_writes_each_stored_element_once_at_any_alignment() {
    let device = device();
    for (side, skip) in [(52, 0), (301, 2)] {
        let square = Layout::strided(side, side, 1, side as isize + 2);
        let packed = Layout { lowest: 0, column_stride: 1, column_growth: 1, ..square };
        let trapezoid = Layout { highest: 0, ..Layout::strided(side + 9, side, 1, side as isize + 9) };
        let band = Layout { lowest: -44, highest: 0, ..square };
        for layout in [square, Layout { highest: 0, ..square }, packed, trapezoid, band] {
            check_update::<f16>(&device, layout, skip + 1, "tracks in pieces");
            check_update::<c64>(&device, layout.transpose(), skip, "tracks in pieces");
            check_update::<c64>(&device, layout, skip + 1, "tracks");
        }
    }
    check_update::<c64>(&device, Layout::strided(270_001, 3, 1, 270_002), 0, "tracks in pieces");
}

#[test]
fn a_large_symmetric_matrix_is_read_once_in_wide_or_narrow_strips() {
    let device = device();
    for (side, band) in [(2203, 2202), (15_013, 300)] {
        let lower =
            Layout { lowest: -band, highest: 0, fill: Fill::Mirror, ..Layout::strided(side, side, 1, band + 1) };
        check_product::<f16>(&device, lower, "symmetric strips");
        check_product::<c32>(&device, Layout { fill: Fill::ConjugateMirror, ..lower.transpose() }, "symmetric strips");
    }
}

#[test]
fn aligned_half_rows_are_read_in_pieces() {
    let device = device();
    for (rows, columns) in [(300, 8), (77, 1000), (3, 100_008)] {
        check_product::<f16>(&device, Layout::strided(rows, columns, columns as isize + 8, 1), "rows in pieces");
    }
    check_product::<f16>(&device, Layout::strided(77, 1001, 1008, 1), "rows");
}

#[test]
fn a_large_half_transpose_writes_each_element_once_at_any_alignment() {
    let (device, rows, columns) = (device(), 1001, 163);
    let values = |len: usize| (0..len).map(|at| f16::from((at % 251) as u8)).collect::<Vec<_>>();
    for pitch in [rows, rows + 1, rows + 7] {
        let (from, mut expected) = (values(rows * columns), values(pitch * columns));
        let [a, b] = [&from, &expected].map(|it| device.gpu.upload(it).unwrap());
        let to = Matrix::new(b.address(), ScalarType::F16, Layout::strided(rows, columns, 1, pitch as isize));
        let a = Matrix::new(a.address(), ScalarType::F16, Layout::strided(rows, columns, columns as isize, 1));
        let job = Combine { alpha: Factor::MINUS_ONE, a, times: None, beta: Factor::ONE, b: to, to, count: 1 };
        // SAFETY: each matrix lies in its allocation.
        assert_eq!(unsafe { device.map(&Map::Combine(job)) }.unwrap(), "skewed tiles");
        for (row, column) in iproduct!(0..rows, 0..columns) {
            expected[row + column * pitch] -= from[row * columns + column];
        }
        assert!(device.gpu.download::<f16>(&b).unwrap() == expected, "columns {pitch} apart");
    }
}

#[test]
fn a_quotient_that_is_an_integer_is_exact() {
    let device = device();
    // A reciprocal gets many of these wrong: 41 × (1 / 41) is below 1 in f32.
    let diagonal: Vec<_> = (1..=200u16).map(f32::from).collect();
    let sides: Vec<_> = diagonal.iter().map(|element| element * 7.0).collect();
    let (a, x) = (device.gpu.upload(&diagonal).unwrap(), device.gpu.upload(&sides).unwrap());
    let layout = Layout { lowest: 0, highest: 0, ..Layout::strided(200, 200, 1, 0) };
    let job = SolveVector { a: Matrix::new(a.address(), ScalarType::F32, layout), x: vector(&x, ScalarType::F32) };
    // SAFETY: a band of one diagonal stores one element a column.
    unsafe { device.solve_vector(&job) }.unwrap();
    assert_eq!(device.gpu.download::<f32>(&x).unwrap(), [7.0; 200]);
}

#[test]
fn a_triangle_whose_inverse_is_huge_is_solved_exactly() {
    let (device, side) = (device(), 700);
    // The inverse of each tile grows by a third with each diagonal, and loses every digit of this solution.
    let element = |at: usize| [3.0f32, -4.0].get((at % side).wrapping_sub(at / side)).copied().unwrap_or(0.0);
    let a = device.gpu.upload(&(0..side * side).map(element).collect::<Vec<_>>()).unwrap();
    let x = device.gpu.upload(&[&[3.0f32], &vec![-1.0; side - 1][..]].concat()).unwrap();
    let layout = Layout { highest: 0, ..Layout::strided(side, side, 1, side as isize) };
    let job = SolveVector { a: Matrix::new(a.address(), ScalarType::F32, layout), x: vector(&x, ScalarType::F32) };
    // SAFETY: both operands are whole allocations.
    unsafe { device.solve_vector(&job) }.unwrap();
    assert_eq!(device.gpu.download::<f32>(&x).unwrap(), vec![1.0; side]);
}

#[test]
#[ignore = "needs a GPU that can allocate 9 GB at once: set ANYBLAS_DEVICE"]
fn a_vector_may_have_more_elements_than_32_bits_count() {
    let (device, len) = (device(), (1 << 32) + 100_000);
    let memory = device.gpu.allocate(2 * len as u64).unwrap();
    let whole = vector(&memory, ScalarType::F16);
    let far = whole.block(len - 9..len - 8);
    // SAFETY: all of these lie in the allocation.
    unsafe {
        device.gpu.zero(whole.address, memory.bytes()).unwrap();
        device.gpu.write(far.address, &f16::from_f32(3.0).to_ne_bytes()).unwrap();
    }
    for (x, index, value) in [(whole, len - 9, -3.0), (whole.block(1..len), len - 10, 3.0), (whole.reverse(), 8, -3.0)]
    {
        // SAFETY: as above.
        unsafe { device.map(&Map::Scale { alpha: Factor::MINUS_ONE, by_parts: true, x }) }.unwrap();
        assert_eq!(reduced::<u64>(&device, Reduction::Find(Extreme::Largest, IndexFormat::FromZero), x), index as u64);
        assert_eq!(reduced::<f32>(&device, Reduction::Dot(x), x), 9.0);
        let stored = device.gpu.upload(&[f16::ONE]).unwrap();
        assert_eq!(reduced::<f32>(&device, Reduction::Dot(vector(&stored, ScalarType::F16)), far), value);
    }
}
