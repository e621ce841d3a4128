//! Seeded jobs on small integers, with the exact result of each.

use crate::matmul::panels::{Method, Panel};
use crate::matmul::product::{Structure, Types};
use anyblas_core::primitives::{Activation, Epilogue, Matmul, Patches};
use anyblas_core::{
    Batch, Factor, Field, Fill, Layout, Matrix, Scalar, ScalarType, Source, Storable, Window, c64, e4m3, e5m2,
    with_scalar,
};
use anyblas_kernel::{Gpu, Memory};
use itertools::iproduct;

pub const COUNT: usize = 2;

/// Integers have no NaN, and take a value that no test expects in its place.
pub fn to_bytes(values: &[c64], scalar: ScalarType) -> Vec<u8> {
    fn cast<T: bytemuck::Pod>(values: &[c64], convert: impl Fn(c64) -> T) -> Vec<u8> {
        bytemuck::cast_slice(&values.iter().map(|value| convert(*value)).collect::<Vec<_>>()).to_vec()
    }
    let integer = |value: c64| if value.is_nan() { -99 } else { value.re as i32 };
    match scalar {
        ScalarType::E4M3 => cast(values, |value| e4m3::from_f64(value.re)),
        ScalarType::E5M2 => cast(values, |value| e5m2::from_f64(value.re)),
        ScalarType::I8 => cast(values, |value| integer(value) as i8),
        ScalarType::I32 => cast(values, integer),
        _ => with_scalar!(scalar, T => cast(values, |value| T::narrow(Field::from_c64(value)))),
    }
}

pub fn from_bytes(bytes: &[u8], scalar: ScalarType) -> Vec<c64> {
    fn values<T: Storable>(bytes: &[u8]) -> Vec<c64> {
        bytemuck::pod_collect_to_vec::<u8, T>(bytes).into_iter().map(T::value).collect()
    }
    if scalar == ScalarType::I32 { values::<i32>(bytes) } else { with_scalar!(scalar, T => values::<T>(bytes)) }
}

/// A batch on the host and on the device, with NaN wherever nothing is stored.
pub struct Batched {
    pub values: Vec<c64>,
    pub memory: Memory,
    pub matrix: Matrix,
    stride: usize,
}

impl Batched {
    pub fn new(gpu: &Gpu, scalar: ScalarType, layout: Layout, random: &mut fastrand::Rng) -> Self {
        // The second member is as misaligned as the lines are.
        let skew = layout.row_stride.max(layout.column_stride) as usize % 8;
        let stride = (layout.offset(layout.rows - 1, layout.columns - 1) as usize + 9).next_multiple_of(16) + skew;
        let mut values = vec![c64::new(f64::NAN, f64::NAN); COUNT * stride];
        for (member, row, column) in iproduct!(0..COUNT, 0..layout.rows, 0..layout.columns) {
            if let Source::Memory { offset, .. } = layout.source(row, column) {
                let im = if scalar.is_complex() { random.i32(-4..=4) } else { 0 };
                values[member * stride + offset as usize] = c64::new(random.i32(-4..=4).into(), im.into());
            }
        }
        let memory = gpu.upload(&to_bytes(&values, scalar)).unwrap();
        let matrix = Matrix { batch: Batch::Stride(stride as isize), ..Matrix::new(memory.address(), scalar, layout) };
        Self { values, memory, matrix, stride }
    }

    pub fn get(&self, member: usize, row: usize, column: usize) -> c64 {
        match self.matrix.layout.source(row, column) {
            Source::Absent => c64::ZERO,
            Source::One => c64::ONE,
            Source::Memory { offset, conjugate, real } => {
                let value = self.values[member * self.stride + offset as usize];
                c64::new(
                    value.re,
                    if real {
                        0.0
                    } else if conjugate {
                        -value.im
                    } else {
                        value.im
                    },
                )
            }
        }
    }
}

/// The operands of an epilogue: the addend, the bias, and the scales of the rows and of the columns. Then its activation,
/// and which scales it uses.
struct Fused([Batched; 4], Activation, [bool; 2]);

impl Fused {
    fn new(gpu: &Gpu, c: &Matrix, random: &mut fastrand::Rng) -> Self {
        let Layout { rows, columns, .. } = c.layout;
        let by_rows = isize::from(random.bool());
        let (bias, scales) =
            (Layout::strided(rows, columns, by_rows, 1 - by_rows), |len| Layout::strided(len, 1, 2, 0));
        let real = c.scalar.sum().part();
        let operands = [(c.scalar, c.layout), (c.scalar, bias), (real, scales(rows)), (real, scales(columns))];
        let activation = if c.scalar.is_complex() || random.bool() { Activation::Identity } else { Activation::Relu };
        Self(
            operands.map(|(scalar, layout)| Batched::new(gpu, scalar, layout, random)),
            activation,
            [random.bool(), random.bool()],
        )
    }

    fn epilogue(&self) -> Epilogue {
        let [addend, bias, rows, columns] = self.0.each_ref().map(|operand| operand.matrix);
        let scales = [0, 1].map(|side| self.2[side].then(|| [rows, columns][side].column(0)));
        Epilogue { addend, bias: Some(bias), scales, activation: self.1 }
    }

    fn apply(&self, product: c64, beta: c64, [member, row, column]: [usize; 3]) -> c64 {
        let [addend, bias, rows, columns] = &self.0;
        let scales = [rows.get(0, row, 0), columns.get(0, column, 0)];
        let scale: c64 = (0..2).filter(|&side| self.2[side]).map(|side| scales[side]).product();
        let value = product * scale + beta * addend.get(member, row, column) + bias.get(member, row, column);
        if self.1 == Activation::Relu { value.re.max(0.0).into() } else { value }
    }
}

/// The channel and the pixel of an element of the patches, unless it is padding.
fn pixel_of(window: &Window, tap: usize, position: usize) -> Option<(usize, usize)> {
    let ([height, width], across) = (window.kernel, window.output()[1]);
    let along = |axis: usize, tap: usize, position: usize| {
        let tap = if window.flipped { window.kernel[axis] - 1 - tap } else { tap };
        let padded = tap * window.dilation[axis] + position * window.stride[axis];
        padded.checked_sub(window.padding[axis]).filter(|&index| index < window.image[axis])
    };
    let (line, column) =
        (along(0, tap / width % height, position / across)?, along(1, tap % width, position % across)?);
    Some((tap / (height * width), line * window.image[1] + column))
}

/// A job with its operands, and what C must become.
pub struct Case {
    pub job: Matmul,
    operands: [Batched; 3],
    _fusion: Option<Fused>,
    expected: Vec<c64>,
    /// The most that [specks](Self::with_specks) add to a result.
    specks: f64,
}

impl Case {
    /// A seeded choice of orientations, alignment, structure and β, at about `side` in each direction.
    pub fn new(gpu: &Gpu, types: Types, side: usize, seed: u64) -> Self {
        Self::symmetrized_if(false, gpu, types, side, seed)
    }

    pub fn symmetrized_if(symmetrize: bool, gpu: &Gpu, types: Types, side: usize, seed: u64) -> Self {
        let gap = if seed.is_multiple_of(3) { 3 * (seed as usize % 2) } else { 16 };
        Self::with_gaps(gap, symmetrize, gpu, types, side, seed)
    }

    /// A case with `gap` elements between its lines.
    pub fn with_gaps(gap: usize, symmetrize: bool, gpu: &Gpu, types: Types, side: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let aligned = !seed.is_multiple_of(3);
        let mut sides =
            [(); 3].map(|()| random.usize(side..side * 3 / 2).next_multiple_of(if aligned { 16 } else { 1 }));
        if seed % 6 == 2 && !types.has_triangle() {
            // A is stored by rows, so its lines stay aligned with one row in the last strip.
            sides[0] -= 15;
        }
        let structured = match types.structure {
            Structure::Input => Some(random.usize(0..2)),
            Structure::Output => Some(2),
            _ => None,
        };
        let patches = if let Structure::Patches(side) = types.structure { Some(side) } else { None };
        let window = Window {
            padding: [2, 1],
            stride: [1, 2],
            dilation: [2, 1],
            flipped: random.bool(),
            ..Window::new(sides[2] / 6 + 1, [sides[0] / 5 + 1, 9], [3, 2])
        };
        if let Some(side) = patches {
            (sides[side], sides[2]) = (window.positions(), window.taps());
        }
        let axes = [[0, 2], [2, 1], [0, 1]];
        if let Some(operand) = structured {
            sides[axes[operand][1]] = sides[axes[operand][0]];
        }
        let operands = [0, 1, 2].map(|operand| {
            let sides =
                if patches == Some(operand) { [window.pixels(), window.pixels(), window.channels] } else { sides };
            let [rows, columns] = axes[operand].map(|axis| sides[axis]);
            let (input, scalar) = (operand < 2, [types.input, types.right, types.output][operand]);
            let mut layout = match input && seed >> operand & 1 == 1 {
                true => Layout::strided(rows, columns, 1, (rows + gap) as isize),
                false => Layout::strided(rows, columns, (columns + gap) as isize, 1),
            };
            layout.conjugate = input && scalar.is_complex() && random.bool();
            if structured == Some(operand) {
                *(if random.bool() { &mut layout.lowest } else { &mut layout.highest }) = 0;
                layout.fill = [Fill::Zero, Fill::Mirror, Fill::ConjugateMirror]
                    [random.usize(usize::from(symmetrize)..2 + usize::from(scalar.is_complex()))];
                layout.unit = input && layout.fill == Fill::Zero && random.bool();
            }
            Batched::new(gpu, scalar, layout, &mut random)
        });
        let alpha = c64::new(2.0, if types.input.is_complex() && seed % 4 != 2 { -1.0 } else { 0.0 });
        let beta = c64::from(if random.bool() { -3.0 } else { 0.0 });
        let [a, b, c] = &operands;
        let has_epilogue = types.structure == Structure::Fused && !types.input.is_integer();
        let fusion = has_epilogue.then(|| Fused::new(gpu, &c.matrix, &mut random));
        let input = |side: usize, member: usize, row: usize, k: usize| {
            let place = if patches == Some(side) { pixel_of(&window, k, row) } else { Some((k, row)) };
            place.map_or(c64::ZERO, |(k, row)| if side == 0 { a.get(member, row, k) } else { b.get(member, k, row) })
        };
        let mut expected = c.values.clone();
        for member in 0..COUNT {
            let left: Vec<_> = iproduct!(0..sides[0], 0..sides[2]).map(|(row, k)| input(0, member, row, k)).collect();
            let right: Vec<_> =
                iproduct!(0..sides[1], 0..sides[2]).map(|(column, k)| input(1, member, column, k)).collect();
            let product = |row: usize, column: usize| {
                let terms = left[row * sides[2]..].iter().zip(&right[column * sides[2]..][..sides[2]]);
                alpha * terms.map(|(a, b)| a * b).sum::<c64>()
            };
            let hermitian = c.matrix.layout.fill == Fill::ConjugateMirror;
            for column in 0..sides[1] {
                for row in c.matrix.layout.stored_rows(column) {
                    let mirror = if symmetrize { product(column, row) } else { c64::ZERO };
                    let sum = product(row, column) + if hermitian { mirror.conj() } else { mirror };
                    let value = match &fusion {
                        Some(fusion) => fusion.apply(sum, beta, [member, row, column]),
                        None => sum + beta * c.get(member, row, column),
                    };
                    let real = row == column && hermitian;
                    expected[member * c.stride + c.matrix.layout.offset(row, column) as usize] =
                        if real { value.re.into() } else { value };
                }
            }
        }
        let mut inputs = [a.matrix, b.matrix.transpose()];
        if let Some(side) = patches {
            let Layout { row_stride, column_stride, conjugate, .. } = inputs[side].layout;
            inputs[side].layout =
                Layout { conjugate, ..Layout::strided(sides[side], sides[2], row_stride, column_stride) };
        }
        let job = Matmul {
            count: COUNT,
            symmetrize,
            epilogue: fusion.as_ref().map(Fused::epilogue),
            patches: patches.map(|side| Patches { window, in_a: side == 0 }),
            ..Matmul::new(Factor::Host(alpha), inputs[0], inputs[1].transpose(), Factor::Host(beta), c.matrix)
        };
        Self {
            job,
            expected: from_bytes(&to_bytes(&expected, types.output), types.output),
            operands,
            _fusion: fusion,
            specks: 0.0,
        }
    }

    /// The same with up to `count` zeros of each input replaced by a value that no planes can carry.
    pub fn with_specks(self, gpu: &Gpu, count: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        for input in &self.operands[..2] {
            let mut values = input.values.clone();
            let zeros = values.iter_mut().filter(|value| **value == c64::ZERO);
            let count = random.usize(..=count);
            random.choose_multiple(zeros, count).into_iter().for_each(|value| value.re = 1e-35);
            // SAFETY: the bytes are as many as the memory was made from.
            unsafe { gpu.write(input.memory.address(), &to_bytes(&values, input.matrix.scalar)).unwrap() };
        }
        Self { specks: 1e-30, ..self }
    }

    /// Checks a plan in one panel, and in the least budget from `least` up that it can work in.
    pub fn check_with_budgets(&self, gpu: &Gpu, job: &Matmul, plan: &dyn Method, least: u64) {
        for least in [1 << 40, least] {
            // SAFETY: the case owns the job's memory.
            let run = |shift| unsafe { plan.run(gpu, job, least << shift) }.unwrap();
            self.check(gpu, plan, || assert!((0..6).any(run)));
        }
    }

    /// Checks a plan in two panels of depth, which a case is too shallow to be cut into otherwise.
    pub fn check_cut_at(&self, gpu: &Gpu, job: &Matmul, plan: &dyn Method, depth: usize) {
        self.check(gpu, plan, || {
            for depth in [0..depth, depth..job.shape().2] {
                let panel = Panel { depth, ..Panel::whole(job) };
                let workspace = gpu.workspace(plan.workspace_bytes(job, &panel)).unwrap();
                // SAFETY: the case owns the job's memory, and the workspace is the panel's.
                unsafe { plan.run_panel(gpu, job, &panel, workspace.address()) }.unwrap();
            }
        });
    }

    /// Runs `multiply` on a fresh C, and compares all of C's memory.
    fn check(&self, gpu: &Gpu, what: impl std::fmt::Debug, multiply: impl FnOnce()) {
        let (c, scalar) = (&self.operands[2], self.job.c.scalar);
        // SAFETY: the bytes are as many as the memory was made from.
        unsafe { gpu.write(c.memory.address(), &to_bytes(&c.values, scalar)).unwrap() };
        multiply();
        let actual = from_bytes(&gpu.download(&c.memory).unwrap(), scalar);
        let wrong = |&(_, (actual, expected)): &(usize, (&c64, &c64))| {
            let is_near = actual == expected || (actual - expected).l1_norm() < self.specks;
            !(is_near || actual.is_nan() && expected.is_nan())
        };
        let mistakes: Vec<_> = actual.iter().zip(&self.expected).enumerate().filter(wrong).collect();
        let first = &mistakes[..mistakes.len().min(4)];
        assert!(
            mistakes.is_empty(),
            "{} are wrong, first (at, (actual, expected)) {first:?}\n{what:?}\n{:?}",
            mistakes.len(),
            self.job
        );
    }
}
