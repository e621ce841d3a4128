//! Routines between a matrix and vectors. A real Hermitian matrix is a symmetric one, so both share a row.

use super::*;

routines! { [fortran cblas_layout handle]
    fn<T: Field> [s d c z] gemv (
        call, trans: Op, m: Size, n: Size, alpha: Factor<T>, a: In<T>, lda: Step, x: In<T>, incx: Step,
        beta: Factor<T>, y: Out<T>, incy: Step
    ) {
        matvec(call, alpha, trans.of(call.full(a, m, n, lda)?), (x, incx), beta, (y, incy))
    }

    fn<T: Field> [s d c z] gbmv (
        call, trans: Op, m: Size, n: Size, kl: Size, ku: Size, alpha: Factor<T>, a: In<T>, lda: Step,
        x: In<T>, incx: Step, beta: Factor<T>, y: Out<T>, incy: Step
    ) {
        matvec(call, alpha, trans.of(call.band(a, [m, n], [kl, ku], lda)?), (x, incx), beta, (y, incy))
    }

    fn<T: Field> [s d] symv, [c z] hemv (
        call, uplo: Uplo, n: Size, alpha: Factor<T>, a: In<T>, lda: Step, x: In<T>, incx: Step,
        beta: Factor<T>, y: Out<T>, incy: Step
    ) {
        matvec(call, alpha, call.triangle(uplo, a, n, lda)?.hermitian(), (x, incx), beta, (y, incy))
    }

    fn<T: Field> [s d] sbmv, [c z] hbmv (
        call, uplo: Uplo, n: Size, k: Size, alpha: Factor<T>, a: In<T>, lda: Step, x: In<T>, incx: Step,
        beta: Factor<T>, y: Out<T>, incy: Step
    ) {
        matvec(call, alpha, call.half_band(uplo, a, n, k, lda)?.hermitian(), (x, incx), beta, (y, incy))
    }

    fn<T: Field> [s d] spmv, [c z] hpmv (
        call, uplo: Uplo, n: Size, alpha: Factor<T>, ap: In<T>, x: In<T>, incx: Step,
        beta: Factor<T>, y: Out<T>, incy: Step
    ) {
        matvec(call, alpha, call.packed(uplo, ap, n)?.hermitian(), (x, incx), beta, (y, incy))
    }

    fn<T: Field> [s d c z] trmv
    (call, uplo: Uplo, trans: Op, diag: Diag, n: Size, a: In<T>, lda: Step, x: Out<T>, incx: Step) {
        call.device.matvec_in_place(trans.of(diag.of(call.triangle(uplo, a, n, lda)?)), call.vector(x, n, incx)?)
    }

    fn<T: Field> [s d c z] tbmv
    (call, uplo: Uplo, trans: Op, diag: Diag, n: Size, k: Size, a: In<T>, lda: Step, x: Out<T>, incx: Step) {
        call.device.matvec_in_place(trans.of(diag.of(call.half_band(uplo, a, n, k, lda)?)), call.vector(x, n, incx)?)
    }

    fn<T: Field> [s d c z] tpmv (call, uplo: Uplo, trans: Op, diag: Diag, n: Size, ap: In<T>, x: Out<T>, incx: Step) {
        call.device.matvec_in_place(trans.of(diag.of(call.packed(uplo, ap, n)?)), call.vector(x, n, incx)?)
    }

    fn<T: Field> [s d c z] trsv
    (call, uplo: Uplo, trans: Op, diag: Diag, n: Size, a: In<T>, lda: Step, x: Out<T>, incx: Step) {
        call.device.solve(trans.of(diag.of(call.triangle(uplo, a, n, lda)?)), call.vector(x, n, incx)?)
    }

    fn<T: Field> [s d c z] tbsv
    (call, uplo: Uplo, trans: Op, diag: Diag, n: Size, k: Size, a: In<T>, lda: Step, x: Out<T>, incx: Step) {
        call.device.solve(trans.of(diag.of(call.half_band(uplo, a, n, k, lda)?)), call.vector(x, n, incx)?)
    }

    fn<T: Field> [s d c z] tpsv (call, uplo: Uplo, trans: Op, diag: Diag, n: Size, ap: In<T>, x: Out<T>, incx: Step) {
        call.device.solve(trans.of(diag.of(call.packed(uplo, ap, n)?)), call.vector(x, n, incx)?)
    }

    fn<T: Field> [s d] ger, [c z] geru
    (call, m: Size, n: Size, alpha: Factor<T>, x: In<T>, incx: Step, y: In<T>, incy: Step, a: Out<T>, lda: Step) {
        let (x, y) = (call.vector(x, m, incx)?, call.vector(y, n, incy)?);
        call.device.rank_update(alpha, x, y, call.full(a, m, n, lda)?)
    }

    fn<T: Field> [c z] gerc
    (call, m: Size, n: Size, alpha: Factor<T>, x: In<T>, incx: Step, y: In<T>, incy: Step, a: Out<T>, lda: Step) {
        let (x, y) = (call.vector(x, m, incx)?, call.vector(y, n, incy)?);
        call.device.rank_update(alpha, x, y.conj(), call.full(a, m, n, lda)?)
    }

    fn<T: Field> [s d] syr, [c z] her
    (call, uplo: Uplo, n: Size, alpha: Factor<Re<T>>, x: In<T>, incx: Step, a: Out<T>, lda: Step) {
        let x = call.vector(x, n, incx)?;
        call.device.rank_update(alpha.as_complex::<T>(), x, x.conj(), call.triangle(uplo, a, n, lda)?.hermitian())
    }

    fn<T: Field> [s d] spr, [c z] hpr
    (call, uplo: Uplo, n: Size, alpha: Factor<Re<T>>, x: In<T>, incx: Step, ap: Out<T>) {
        let x = call.vector(x, n, incx)?;
        call.device.rank_update(alpha.as_complex::<T>(), x, x.conj(), call.packed(uplo, ap, n)?.hermitian())
    }

    fn<T: Field> [s d] syr2, [c z] her2
    (call, uplo: Uplo, n: Size, alpha: Factor<T>, x: In<T>, incx: Step, y: In<T>, incy: Step, a: Out<T>, lda: Step) {
        let (x, y) = (call.vector(x, n, incx)?, call.vector(y, n, incy)?);
        call.device.rank_update_symmetrized(alpha, x, y.conj(), call.triangle(uplo, a, n, lda)?.hermitian())
    }

    fn<T: Field> [s d] spr2, [c z] hpr2
    (call, uplo: Uplo, n: Size, alpha: Factor<T>, x: In<T>, incx: Step, y: In<T>, incy: Step, ap: Out<T>) {
        let (x, y) = (call.vector(x, n, incx)?, call.vector(y, n, incy)?);
        call.device.rank_update_symmetrized(alpha, x, y.conj(), call.packed(uplo, ap, n)?.hermitian())
    }
}

// cuBLAS has complex symmetric ones too. Their Fortran names are LAPACK's.
routines! { [handle]
    fn<T: Field> [c z] symv (
        call, uplo: Uplo, n: Size, alpha: Factor<T>, a: In<T>, lda: Step, x: In<T>, incx: Step,
        beta: Factor<T>, y: Out<T>, incy: Step
    ) {
        matvec(call, alpha, call.triangle(uplo, a, n, lda)?.symmetric(), (x, incx), beta, (y, incy))
    }

    fn<T: Field> [c z] syr (call, uplo: Uplo, n: Size, alpha: Factor<T>, x: In<T>, incx: Step, a: Out<T>, lda: Step) {
        let x = call.vector(x, n, incx)?;
        call.device.rank_update(alpha, x, x, call.triangle(uplo, a, n, lda)?.symmetric())
    }

    fn<T: Field> [c z] syr2
    (call, uplo: Uplo, n: Size, alpha: Factor<T>, x: In<T>, incx: Step, y: In<T>, incy: Step, a: Out<T>, lda: Step) {
        let (x, y) = (call.vector(x, n, incx)?, call.vector(y, n, incy)?);
        call.device.rank_update_symmetrized(alpha, x, y, call.triangle(uplo, a, n, lda)?.symmetric())
    }
}
