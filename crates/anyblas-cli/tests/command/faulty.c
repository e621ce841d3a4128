/* A wrapper around a correct BLAS, whose path is the macro CORRECT. Each routine but zaxpy has one fault. */

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CORRECTLY(name, ...) ((__typeof__(&name))dlsym(dlopen(CORRECT, RTLD_NOW), #name))(__VA_ARGS__)

/* The elements that a column-major matrix spans. */
static long span(int rows, int columns, int ld) { return rows > 0 && columns > 0 ? (long)(columns - 1) * ld + rows : 0; }

/* Right, but never returns at one length that the tester does not draw. */
void zaxpy_(int *n, void *alpha, void *x, int *incx, void *y, int *incy) {
    while (*n == 7777) pause();
    CORRECTLY(zaxpy_, n, alpha, x, incx, y, incy);
}

/* Drops the last term at odd depths from 65 to 127. */
void sgemm_(char *ta, char *tb, int *m, int *n, int *k, float *alpha, float *a, int *lda, float *b, int *ldb,
            float *beta, float *c, int *ldc) {
    int depth = *k - (*k > 64 && *k < 128 && *k % 2);
    CORRECTLY(sgemm_, ta, tb, m, n, &depth, alpha, a, lda, b, ldb, beta, c, ldc);
}

/* Drops the last term of long vectors, where it is far inside the bound on rounding. */
float sdot_(int *n, float *x, int *incx, float *y, int *incy) {
    int length = *n - (*n > 30000);
    return CORRECTLY(sdot_, &length, x, incx, y, incy);
}

/* Forgets to conjugate once the matrix has more than 16 rows. */
void cgemv_(char *trans, int *m, int *n, void *alpha, void *a, int *lda, void *x, int *incx, void *beta, void *y,
            int *incy) {
    CORRECTLY(cgemv_, *trans == 'C' && *m > 16 ? "T" : trans, m, n, alpha, a, lda, x, incx, beta, y, incy);
}

/* Adds zero to the first element of padding, as a vector store without a mask would. */
void dger_(int *m, int *n, double *alpha, double *x, int *incx, double *y, int *incy, double *a, int *lda) {
    CORRECTLY(dger_, m, n, alpha, x, incx, y, incy, a, lda);
    if (*m > 0 && *n > 1 && *lda > *m) *(volatile double *)&a[*m] += 0.0;
}

/* Multiplies by a beta of zero, and so keeps a NaN. */
void dsymv_(char *uplo, int *n, double *alpha, double *a, int *lda, double *x, int *incx, double *beta, double *y,
            int *incy) {
    double one = 1;
    for (int i = 0; *beta == 0 && *incy == 1 && i < *n; i++) y[i] *= *beta;
    CORRECTLY(dsymv_, uplo, n, alpha, a, lda, x, incx, *beta == 0 && *incy == 1 ? &one : beta, y, incy);
}

/* Computes in f32. */
void daxpy_(int *n, double *alpha, double *x, int *incx, double *y, int *incy) {
    CORRECTLY(daxpy_, n, alpha, x, incx, y, incy);
    for (int i = 0; *alpha != 0 && *incy == 1 && i < *n; i++) y[i] = (float)y[i];
}

/* Cuts its input to TF32, but only at depths of 128 and more. */
void ssyrk_(char *uplo, char *trans, int *n, int *k, float *alpha, float *a, int *lda, float *beta, float *c,
            int *ldc) {
    long length = *trans == 'N' ? span(*n, *k, *lda) : span(*k, *n, *lda);
    uint32_t *cut = malloc(4 * length + 4);
    memcpy(cut, a, 4 * length);
    for (long i = 0; *k >= 128 && i < length; i++) cut[i] = (cut[i] + 0x1000) & ~0x1fffu;
    CORRECTLY(ssyrk_, uplo, trans, n, k, alpha, (float *)cut, lda, beta, c, ldc);
    free(cut);
}

/* Reads a unit diagonal. */
void dtrsv_(char *uplo, char *trans, char *diag, int *n, double *a, int *lda, double *x, int *incx) {
    CORRECTLY(dtrsv_, uplo, trans, diag, n, a, lda, x, incx);
    if (*diag == 'U' && *n > 0) x[0] += 0 * a[0];
}

/* Reads one element past the end, and does nothing with it. */
void scopy_(int *n, float *x, int *incx, float *y, int *incy) {
    CORRECTLY(scopy_, n, x, incx, y, incy);
    if (*n > 0 && *incx == 1) (void)*(volatile float *)&x[*n];
}

/* Forgets one element in the middle of a long vector, as a bad cut between threads would. */
void dscal_(int *n, double *alpha, double *x, int *incx) {
    double *middle = *n > 100000 && *incx > 0 ? &x[(*n / 2 + 1) * *incx] : NULL, old = middle ? *middle : 0;
    CORRECTLY(dscal_, n, alpha, x, incx);
    if (middle) *middle = old;
}

/* Ends the process. */
void sswap_(void) { abort(); }

/* Accepts an increment of zero. */
void sspr_(char *uplo, int *n, float *alpha, float *x, int *incx, float *a) {
    if (*incx != 0) CORRECTLY(sspr_, uplo, n, alpha, x, incx, a);
}
