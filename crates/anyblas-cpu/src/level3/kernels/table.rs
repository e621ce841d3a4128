//! Builds the tables of kernels when compiling, and picks one for a machine.

use super::{Common, Kernels, MAX_HEIGHT, MAX_WIDTH, OfSize, Reader, TileKernel};
use super::{copy, dots, epilogue, expand, store, substitute, tile, words};
use crate::simd::{self, Dot, Isa, Portable, ShortPairs, lane_count, with_isa};
use crate::transpose::{transpose, transpose_or_weave};
use crate::{Cpu, InstructionSet, patches};
use anyblas_core::{Field, Scalar, ScalarType, Storable, bf16, c32, c64, e4m3, e5m2, f16};

/// The registers down a tile and the columns across it. Its sums take three quarters of the registers. The rest hold a
/// column of A and an element of B, and, where products are not fused, a product. A complex column of B counts as two.
pub const fn tile_shape<S: Isa, T: Field>() -> [usize; 2] {
    let [height, width] = match (S::REGISTERS, S::FUSES) {
        (32, _) => [3, 8],
        (_, true) => [2, 6],
        (_, false) => [2, 4],
    };
    [height, if T::TYPE.is_complex() { width / 2 } else { width }]
}

/// A type of sums, with its table for each instruction set.
pub trait Sum: Field {
    fn kernels(cpu: Cpu) -> &'static Kernels<Self>;
}

/// Code that is inlined into another crate may name a static without compiling what it points to.
macro_rules! sum {
    ($($sum:ty: $table:ident),+) => {$(
        impl Sum for $sum {
            #[inline(always)]
            fn kernels(cpu: Cpu) -> &'static Kernels<Self> {
                static TABLES: [&Kernels<$sum>; InstructionSet::ALL.len()] = {
                    let mut tables = [&const { Kernels::$table::<Portable>() }; _];
                    #[cfg(target_arch = "aarch64")]
                    {
                        tables[InstructionSet::Neon as usize] = &const { Kernels::$table::<simd::Neon>() };
                    }
                    #[cfg(target_arch = "x86_64")]
                    {
                        tables[InstructionSet::Avx2 as usize] = &const { Kernels::$table::<simd::Avx2>() };
                        tables[InstructionSet::Avx512 as usize] = &const { Kernels::$table::<simd::Avx512>() };
                    }
                    tables
                };
                TABLES[cpu.instruction_set() as usize]
            }
        }
    )+};
}
sum!(f32: with_narrow_types, f64: new, c32: new, c64: new);

impl Kernels<f32> {
    /// For plain matrices of a type that this machine multiplies best in words. Any machine does so with i8.
    #[allow(unused_variables, reason = "on other architectures")]
    pub fn of_words(cpu: Cpu, input: ScalarType, [rows, columns, depth]: [usize; 3]) -> Option<&'static Self> {
        #[cfg(target_arch = "x86_64")]
        {
            use crate::simd::{Bf16Pairs, ByteQuads, Token, amx::Amx};
            /// With a shorter side, bf16 gains less from pairs than their packing costs.
            const SHORTEST: usize = 16;
            let is_thick = rows.min(columns).min(depth) >= SHORTEST;
            let fills_squares = depth >= SHORTEST && rows.saturating_mul(columns) >= SHORTEST * SHORTEST;
            match (Token::of(cpu), input) {
                (Token::Avx512(_), ScalarType::BF16) if fills_squares && Amx::is_available() => {
                    return Some(&const { Self::of_squares::<Bf16Pairs>() });
                }
                (Token::Avx512(_), ScalarType::I8) if fills_squares && Amx::is_available() => {
                    return Some(&const { Self::of_squares::<ByteQuads>() });
                }
                (Token::Avx512(isa), ScalarType::BF16) if is_thick && Bf16Pairs::is_faster() => {
                    return Some(Self::of_dot(isa, Bf16Pairs));
                }
                (Token::Avx512(isa), ScalarType::I8) if is_x86_feature_detected!("avx512vnni") => {
                    return Some(Self::of_dot(isa, ByteQuads));
                }
                (Token::Avx2(isa), ScalarType::I8) if is_x86_feature_detected!("avxvnni") => {
                    return Some(Self::of_dot(isa, ByteQuads));
                }
                _ => {}
            }
        }
        (input == ScalarType::I8).then(|| with_isa!(cpu, isa => Self::of_dot(isa, ShortPairs)))
    }

    pub fn of_dot<S: Isa, D: Dot<S>>(_: S, _: D) -> &'static Self {
        &const {
            let heights: [TileKernel<f32>; MAX_HEIGHT] =
                [words::tile::<S, D, 1>, words::tile::<S, D, 2>, words::tile::<S, D, 3>];
            let tallest = heights[tile_shape::<S, f32>()[0] - 1];
            Self {
                group: D::GROUP,
                sums: D::Input::TYPE.sum(),
                any_tile: [[heights[0]; MAX_WIDTH], [heights[1]; MAX_WIDTH], [tallest; MAX_WIDTH]],
                packed_tile: tallest,
                pack_words: Some([words::pack::<S, D>; 2]),
                cycles_per_term: 0.5 / (lane_count::<S, f32>() * D::GROUP) as f32,
                store_integers: Some(words::store_integers),
                ..Self::with_narrow_types::<S>()
            }
        }
    }

    #[cfg(target_arch = "x86_64")]
    const fn of_squares<D: Dot<simd::Avx512>>() -> Self {
        use super::squares;
        use simd::amx::{SQUARE, WIDTH};
        Self {
            rows: WIDTH,
            columns: WIDTH,
            group: D::GROUP,
            round: SQUARE,
            // Half of the registers' rate, because the level-2 cache cannot keep up with them.
            cycles_per_term: 2.0 / (SQUARE * SQUARE * D::GROUP) as f32,
            sums: D::Input::TYPE.sum(),
            block: Some(squares::sweep::<D>),
            pack_words: Some([squares::pack::<D, false>, squares::pack::<D, true>]),
            store_integers: Some(words::store_integers),
            ..Self::with_narrow_types::<simd::Avx512>()
        }
    }

    const fn with_narrow_types<S: Isa>() -> Self {
        let own = Self::new::<S>();
        let [f16, bf16] = [Reader::new::<S, f16>(), Reader::new::<S, bf16>()];
        Self {
            readers: [own.readers[0], f16, bf16, Reader::new::<S, e4m3>(), Reader::new::<S, e5m2>()],
            common: [own.common[0], Common::new::<S, f16>(), Common::new::<S, bf16>()],
            ..own
        }
    }
}

impl<T: Field> Kernels<T> {
    const fn new<S: Isa>() -> Self {
        match tile_shape::<S, T>() {
            [3, 8] => Self::with_tile::<S, 3, 8>(),
            [3, _] => Self::with_tile::<S, 3, 4>(),
            [_, 6] => Self::with_tile::<S, 2, 6>(),
            [_, 4] => Self::with_tile::<S, 2, 4>(),
            [_, 3] => Self::with_tile::<S, 2, 3>(),
            _ => Self::with_tile::<S, 2, 2>(),
        }
    }

    const fn with_tile<S: Isa, const HEIGHT: usize, const WIDTH: usize>() -> Self {
        let tallest = OfSize::all_widths::<S, HEIGHT>(WIDTH);
        let heights = [OfSize::all_widths::<S, 1>(WIDTH), OfSize::all_widths::<S, 2>(WIDTH), tallest];
        let (mut any_tile, mut index) = ([[tallest[0].any; MAX_WIDTH]; MAX_HEIGHT], 0);
        while index < MAX_HEIGHT * MAX_WIDTH {
            any_tile[index / MAX_WIDTH][index % MAX_WIDTH] = heights[index / MAX_WIDTH][index % MAX_WIDTH].any;
            index += 1;
        }
        Self {
            lanes: lane_count::<S, T>(),
            rows: HEIGHT * lane_count::<S, T>(),
            columns: WIDTH,
            group: 1,
            round: 1,
            // A core does two registers of real multiply-adds in a cycle.
            cycles_per_term: (if T::TYPE.is_complex() { 1.0 } else { 0.5 }) / lane_count::<S, T>() as f32,
            sums: T::TYPE,
            any_tile,
            tallest,
            lines_across: [heights[0][WIDTH - 1].line, heights[1][WIDTH - 1].line, tallest[WIDTH - 1].line],
            packed_tile: tile::packed::<S, T, HEIGHT, WIDTH>,
            block: None,
            // The sums take half of the registers.
            dots: match (S::REGISTERS, T::TYPE.is_complex()) {
                (32, false) => dots::dots::<S, T, 4, 4>,
                (32, true) | (_, false) => dots::dots::<S, T, 2, 4>,
                (_, true) => dots::dots::<S, T, 2, 2>,
            },
            readers: [Reader { transpose: transpose_or_weave::<S, T>, ..Reader::new::<S, T>() }; 5],
            common: [Common::new::<S, T>(); 3],
            expand_registers: [
                expand::by_columns::<S, T>,
                if lane_count::<S, T>() >= 8 { expand::by_squares::<S, T> } else { expand::by_elements::<T> },
            ],
            pack_words: None,
            store_integers: None,
        }
    }
}

impl<T: Field> OfSize<T> {
    const fn new<S: Isa, const HEIGHT: usize, const WIDTH: usize>() -> Self {
        Self {
            any: tile::any::<S, T, HEIGHT, WIDTH>,
            line: tile::line::<S, T, HEIGHT, WIDTH>,
            substitute: substitute::substitute::<S, T, HEIGHT, WIDTH>,
        }
    }

    /// Only the kernels that end up in a table are compiled, so those past `width` are replaced.
    const fn all_widths<S: Isa, const HEIGHT: usize>(mut width: usize) -> [Self; MAX_WIDTH] {
        let mut all = [
            Self::new::<S, HEIGHT, 1>(),
            Self::new::<S, HEIGHT, 2>(),
            Self::new::<S, HEIGHT, 3>(),
            Self::new::<S, HEIGHT, 4>(),
            Self::new::<S, HEIGHT, 5>(),
            Self::new::<S, HEIGHT, 6>(),
            Self::new::<S, HEIGHT, 7>(),
            Self::new::<S, HEIGHT, 8>(),
        ];
        while width < MAX_WIDTH {
            all[width] = all[0];
            width += 1;
        }
        all
    }
}

impl<T: Field> Reader<T> {
    const fn new<S: Isa, E: Storable<Sum = T>>() -> Self {
        Self {
            copy_columns: copy::copy_columns::<S, T, E>,
            gather: copy::gather::<T, E>,
            transpose: transpose::<S, E, T>,
        }
    }
}

impl<T: Field> Common<T> {
    const fn new<S: Isa, E: Scalar<Sum = T>>() -> Self {
        Self {
            expand: expand::by_elements::<E>,
            read_patches: patches::read::<S, E, T>,
            store: store::store::<S, E>,
            finish: epilogue::finish::<S, E>,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::level3::matmul::multiply;
    use anyblas_core::primitives::Matmul;
    use anyblas_core::{Factor, Layout, Matrix};

    /// A machine with VNNI would never pick these kernels.
    #[test]
    fn pairs_of_shorts_are_exact_on_every_instruction_set() {
        const SIDE: usize = 77;
        let mut rng = fastrand::Rng::with_seed(1);
        let x: Vec<i8> = (0..SIDE * SIDE).map(|_| rng.choice([-128, -128, 127, 3]).unwrap()).collect();
        let square = |address, scalar| Matrix::new(address, scalar, Layout::strided(SIDE, SIDE, 1, SIDE as isize));
        let sum = |i, j| (0..SIDE).map(|p| i32::from(x[i + p * SIDE]) * i32::from(x[p + j * SIDE])).sum();
        let expected: Vec<i32> = (0..SIDE * SIDE).map(|index| sum(index % SIDE, index / SIDE)).collect();
        for cpu in InstructionSet::available().into_iter().map(|set| Cpu::default().with_instruction_set(set)) {
            let mut sums = vec![0i32; SIDE * SIDE];
            let (a, c) = (square(x.as_ptr() as u64, ScalarType::I8), square(sums.as_mut_ptr() as u64, ScalarType::I32));
            let (kernels, job) = (
                with_isa!(cpu, isa => Kernels::of_dot(isa, ShortPairs)),
                Matmul::new(Factor::ONE, a, a, Factor::ZERO, c),
            );
            // SAFETY: the matrices are alive, and the output is apart.
            unsafe { multiply(cpu, kernels, &job, kernels.one(), 0.0) }.unwrap();
            assert_eq!(sums, expected, "{cpu:?}");
        }
    }
}
