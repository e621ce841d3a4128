//! The table itself: one row a family of routines, with its arguments in Netlib's order.

use super::Argument::*;
use super::Form::{General, Hermitian, Symmetric, Triangular};
use super::Format::{Band, Full, Packed};
use super::Formula::*;
use super::{Argument, Family, Form, Format, Formula, Variant};
use anyblas::ScalarType::{self, BF16, C32, C64, F16, F32, F64};

const fn of(prefix: &'static str, scalar: ScalarType) -> Variant {
    Variant { prefix, input: scalar, output: scalar }
}

const fn mixed(prefix: &'static str, input: ScalarType, output: ScalarType) -> Variant {
    Variant { prefix, input, output }
}

type Variants = &'static [&'static [Variant]];

const FLOATS: &[Variant] = &[of("s", F32), of("d", F64)];
const COMPLEXES: &[Variant] = &[of("c", C32), of("z", C64)];
const HALVES: &[Variant] = &[of("h", F16), of("b", BF16)];
const HALVES_TO_F32: &[Variant] = &[mixed("sh", F16, F32), mixed("sb", BF16, F32)];

const ALL: Variants = &[FLOATS, COMPLEXES, HALVES];
const ALL_AND_MIXED: Variants = &[FLOATS, COMPLEXES, HALVES, HALVES_TO_F32];
const REAL: Variants = &[FLOATS, HALVES];
const COMPLEX: Variants = &[COMPLEXES];
const COMPLEX_BY_REAL: Variants = &[&[of("cs", C32), of("zd", C64)]];
const REAL_RESULT: Variants = &[FLOATS, &[of("sc", C32), of("dz", C64)], HALVES];
const INDEX_RESULT: Variants =
    &[&[of("is", F32), of("id", F64), of("ic", C32), of("iz", C64), of("ih", F16), of("ib", BF16)]];

const fn on_vectors(name: &'static str, variants: Variants, formula: Formula, list: &'static [Argument]) -> Family {
    family(name, variants, formula, (General, Full), list)
}

const fn family(
    name: &'static str,
    variants: Variants,
    formula: Formula,
    (form, format): (Form, Format),
    arguments: &'static [Argument],
) -> Family {
    Family { name, variants, formula, form, format, arguments }
}

/// Every family, level by level.
#[rustfmt::skip]
pub static FAMILIES: &[Family] = &[
    on_vectors("swap",  ALL,                        Swap,            &[N, X, IncX, Y, IncY]),
    on_vectors("scal",  ALL,                        Scale,           &[N, Alpha, X, IncX]),
    on_vectors("scal",  COMPLEX_BY_REAL,            Scale,           &[N, RealAlpha, X, IncX]),
    on_vectors("copy",  ALL,                        Assign,          &[N, X, IncX, Y, IncY]),
    on_vectors("axpy",  ALL,                        Add,             &[N, Alpha, X, IncX, Y, IncY]),
    on_vectors("axpby", ALL,                        Add,             &[N, Alpha, X, IncX, Beta, Y, IncY]),
    on_vectors("dot",   REAL,                       Dot,             &[N, X, IncX, Y, IncY]),
    on_vectors("dot",   &[&[mixed("ds", F32, F64)]], WideDot,        &[N, X, IncX, Y, IncY]),
    on_vectors("dot",   &[&[of("sds", F32)]],       WideDot,         &[N, Alpha, X, IncX, Y, IncY]),
    on_vectors("dotu",  COMPLEX,                    Dot,             &[N, X, IncX, Y, IncY]),
    on_vectors("dotc",  COMPLEX,                    ConjugateDot,    &[N, X, IncX, Y, IncY]),
    on_vectors("nrm2",  REAL_RESULT,                Norm,            &[N, X, IncX]),
    on_vectors("asum",  REAL_RESULT,                AbsoluteSum,     &[N, X, IncX]),
    on_vectors("amax",  INDEX_RESULT,               Largest,         &[N, X, IncX]),
    on_vectors("rot",   REAL,                       Rotate,          &[N, X, IncX, Y, IncY, RealAlpha, RealBeta]),
    on_vectors("rot",   COMPLEX_BY_REAL,            Rotate,          &[N, X, IncX, Y, IncY, RealAlpha, RealBeta]),
    on_vectors("rotm",  REAL,                       RotateModified,  &[N, X, IncX, Y, IncY, Rotation]),
    on_vectors("rotg",  &[FLOATS, COMPLEXES],       Givens,          &[Cell(0), Cell(1), Cell(2), Cell(3)]),
    on_vectors("rotmg", &[FLOATS],                  ModifiedGivens,  &[Cell(0), Cell(1), Cell(2), Cell(3), Cell(4)]),

    family("gemv", ALL,     Matvec,      (General, Full),      &[TransA, M, N, Alpha, A, Lda, X, IncX, Beta, Y, IncY]),
    family("gbmv", ALL,     Matvec,      (General, Band),      &[TransA, M, N, Kl, Ku, Alpha, A, Lda, X, IncX, Beta, Y, IncY]),
    family("hemv", COMPLEX, Matvec,      (Hermitian, Full),    &[Uplo, N, Alpha, A, Lda, X, IncX, Beta, Y, IncY]),
    family("hbmv", COMPLEX, Matvec,      (Hermitian, Band),    &[Uplo, N, Ku, Alpha, A, Lda, X, IncX, Beta, Y, IncY]),
    family("hpmv", COMPLEX, Matvec,      (Hermitian, Packed),  &[Uplo, N, Alpha, A, X, IncX, Beta, Y, IncY]),
    family("symv", REAL,    Matvec,      (Symmetric, Full),    &[Uplo, N, Alpha, A, Lda, X, IncX, Beta, Y, IncY]),
    family("sbmv", REAL,    Matvec,      (Symmetric, Band),    &[Uplo, N, Ku, Alpha, A, Lda, X, IncX, Beta, Y, IncY]),
    family("spmv", REAL,    Matvec,      (Symmetric, Packed),  &[Uplo, N, Alpha, A, X, IncX, Beta, Y, IncY]),
    family("trmv", ALL,     Matvec,      (Triangular, Full),   &[Uplo, TransA, Diag, N, A, Lda, X, IncX]),
    family("tbmv", ALL,     Matvec,      (Triangular, Band),   &[Uplo, TransA, Diag, N, Ku, A, Lda, X, IncX]),
    family("tpmv", ALL,     Matvec,      (Triangular, Packed), &[Uplo, TransA, Diag, N, A, X, IncX]),
    family("trsv", ALL,     SolveVector, (Triangular, Full),   &[Uplo, TransA, Diag, N, A, Lda, X, IncX]),
    family("tbsv", ALL,     SolveVector, (Triangular, Band),   &[Uplo, TransA, Diag, N, Ku, A, Lda, X, IncX]),
    family("tpsv", ALL,     SolveVector, (Triangular, Packed), &[Uplo, TransA, Diag, N, A, X, IncX]),
    family("ger",  REAL,    Outer,       (General, Full),      &[M, N, Alpha, X, IncX, Y, IncY, A, Lda]),
    family("geru", COMPLEX, Outer,       (General, Full),      &[M, N, Alpha, X, IncX, Y, IncY, A, Lda]),
    family("gerc", COMPLEX, ConjugateOuter, (General, Full),   &[M, N, Alpha, X, IncX, Y, IncY, A, Lda]),
    family("her",  COMPLEX, ConjugateOuter, (Hermitian, Full),   &[Uplo, N, RealAlpha, X, IncX, A, Lda]),
    family("hpr",  COMPLEX, ConjugateOuter, (Hermitian, Packed), &[Uplo, N, RealAlpha, X, IncX, A]),
    family("her2", COMPLEX, ConjugateOuter, (Hermitian, Full),   &[Uplo, N, Alpha, X, IncX, Y, IncY, A, Lda]),
    family("hpr2", COMPLEX, ConjugateOuter, (Hermitian, Packed), &[Uplo, N, Alpha, X, IncX, Y, IncY, A]),
    family("syr",  REAL,    Outer,       (Symmetric, Full),    &[Uplo, N, Alpha, X, IncX, A, Lda]),
    family("spr",  REAL,    Outer,       (Symmetric, Packed),  &[Uplo, N, Alpha, X, IncX, A]),
    family("syr2", REAL,    Outer,       (Symmetric, Full),    &[Uplo, N, Alpha, X, IncX, Y, IncY, A, Lda]),
    family("spr2", REAL,    Outer,       (Symmetric, Packed),  &[Uplo, N, Alpha, X, IncX, Y, IncY, A]),

    family("gemm",   ALL_AND_MIXED, Matmul,      (General, Full),    &[TransA, TransB, M, N, K, Alpha, A, Lda, B, Ldb, Beta, C, Ldc]),
    family("gemmtr", ALL_AND_MIXED, Matmul,      (Triangular, Full), &[Uplo, TransA, TransB, N, K, Alpha, A, Lda, B, Ldb, Beta, C, Ldc]),
    family("symm",   ALL_AND_MIXED, SideMatmul,  (Symmetric, Full),  &[Side, Uplo, M, N, Alpha, A, Lda, B, Ldb, Beta, C, Ldc]),
    family("hemm",   COMPLEX,       SideMatmul,  (Hermitian, Full),  &[Side, Uplo, M, N, Alpha, A, Lda, B, Ldb, Beta, C, Ldc]),
    family("syrk",   ALL_AND_MIXED, RankK,       (Symmetric, Full),  &[Uplo, TransA, N, K, Alpha, A, Lda, Beta, C, Ldc]),
    family("herk",   COMPLEX,       RankK,       (Hermitian, Full),  &[Uplo, TransA, N, K, RealAlpha, A, Lda, RealBeta, C, Ldc]),
    family("syr2k",  ALL_AND_MIXED, RankK,       (Symmetric, Full),  &[Uplo, TransA, N, K, Alpha, A, Lda, B, Ldb, Beta, C, Ldc]),
    family("her2k",  COMPLEX,       RankK,       (Hermitian, Full),  &[Uplo, TransA, N, K, Alpha, A, Lda, B, Ldb, RealBeta, C, Ldc]),
    family("trmm",   ALL,           SideMatmul,  (Triangular, Full), &[Side, Uplo, TransA, Diag, M, N, Alpha, A, Lda, B, Ldb]),
    family("trsm",   ALL,           SolveMatrix, (Triangular, Full), &[Side, Uplo, TransA, Diag, M, N, Alpha, A, Lda, B, Ldb]),
];
