/* The handle API of anyblas: BLAS on a CPU or on an NVIDIA, AMD or Vulkan GPU.
 *
 * Routines have cuBLAS's names, arguments and enumerations with the prefix changed. Those that cuBLAS lacks have
 * Netlib's order. A name that ends in _64 takes int64_t. Calls are asynchronous, and ordered on the handle's stream.
 *
 * Any number of threads may call routines on one handle, but not while another sets its options or destroys it.
 */
#ifndef ANYBLAS_H
#define ANYBLAS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Types */

typedef struct anyblasContext *anyblasHandle_t;
typedef struct anyblasEvent *anyblasEvent_t;
/* NULL for the default stream, a result of anyblasStreamCreate, a cudaStream_t or a hipStream_t. */
typedef void *anyblasStream_t;

/* These are CUDA's own types if cuComplex.h was included first. */
#ifdef CU_COMPLEX_H_
typedef cuComplex anyblasComplex;
typedef cuDoubleComplex anyblasDoubleComplex;
#else
typedef struct { float x, y; } anyblasComplex;
typedef struct { double x, y; } anyblasDoubleComplex;
#endif

typedef enum {
    ANYBLAS_STATUS_SUCCESS = 0,
    ANYBLAS_STATUS_NOT_INITIALIZED = 1, /* The handle is null, or the device cannot be used. */
    ANYBLAS_STATUS_ALLOC_FAILED = 3,
    ANYBLAS_STATUS_INVALID_VALUE = 7, /* Nothing was written. */
    ANYBLAS_STATUS_ARCH_MISMATCH = 8, /* Never returned. */
    ANYBLAS_STATUS_MAPPING_ERROR = 11, /* Never returned. */
    ANYBLAS_STATUS_EXECUTION_FAILED = 13,
    ANYBLAS_STATUS_INTERNAL_ERROR = 14,
    ANYBLAS_STATUS_NOT_SUPPORTED = 15
} anyblasStatus_t;

typedef enum { ANYBLAS_OP_N = 0, ANYBLAS_OP_T = 1, ANYBLAS_OP_C = 2, ANYBLAS_OP_HERMITAN = 2 } anyblasOperation_t;
typedef enum { ANYBLAS_FILL_MODE_LOWER = 0, ANYBLAS_FILL_MODE_UPPER = 1 } anyblasFillMode_t;
typedef enum { ANYBLAS_DIAG_NON_UNIT = 0, ANYBLAS_DIAG_UNIT = 1 } anyblasDiagType_t;
typedef enum { ANYBLAS_SIDE_LEFT = 0, ANYBLAS_SIDE_RIGHT = 1 } anyblasSideMode_t;
typedef enum { ANYBLAS_POINTER_MODE_HOST = 0, ANYBLAS_POINTER_MODE_DEVICE = 1 } anyblasPointerMode_t;
typedef enum { ANYBLAS_LAYOUT_ROW_MAJOR = 101, ANYBLAS_LAYOUT_COLUMN_MAJOR = 102 } anyblasLayout_t;

/* How float and float complex products may use matrix cores. */
typedef enum {
    ANYBLAS_PRECISION_FULL = 0, /* All 24 bits of every input count. */
    ANYBLAS_PRECISION_FAST = 1, /* 22 bits */
    ANYBLAS_PRECISION_TF32 = 2, /* 11 bits */
    ANYBLAS_PRECISION_NATIVE = 3 /* Only the type's own multiply-add is used. */
} anyblasPrecision_t;

typedef enum {
    anyblasMemcpyHostToHost = 0,
    anyblasMemcpyHostToDevice = 1,
    anyblasMemcpyDeviceToHost = 2,
    anyblasMemcpyDeviceToDevice = 3
} anyblasMemcpyKind;

typedef struct {
    char name[32]; /* What anyblasCreate takes, such as "cuda:0". */
    char model[256];
    char architecture[64]; /* Such as "avx512", "sm_90" or "gfx90a". */
    uint64_t memoryBytes; /* 0 for the CPU. */
    int processors; /* Threads or multiprocessors; 0 if the driver does not say. */
    int isSoftware; /* A GPU that the host's processor emulates. */
    int hasDouble;
    int keepsFloatSubnormals;
} anyblasDeviceProperties_t;

/* Errors */

/* Why this thread's latest failed call failed, or "". The text lasts until its next failure. */
const char *anyblasGetLastError(void);
const char *anyblasGetStatusString(anyblasStatus_t status);

/* Devices and handles */

/* Counts the usable devices of every back end. The CPU is device 0. */
anyblasStatus_t anyblasGetDeviceCount(int *count);
anyblasStatus_t anyblasGetDeviceProperties(anyblasDeviceProperties_t *properties, int index);

/* The device is "cpu", "cuda[:N]", "hip[:N]" or "vulkan[:N]". NULL picks the one that ANYBLAS_DEVICE names, else the
 * best real GPU, else the CPU. On failure *handle is NULL. */
anyblasStatus_t anyblasCreate(anyblasHandle_t *handle, const char *device);
/* Waits for the default stream. Memory and streams outlive the handle that made them. */
anyblasStatus_t anyblasDestroy(anyblasHandle_t handle);
anyblasStatus_t anyblasGetProperties(anyblasHandle_t handle, anyblasDeviceProperties_t *properties);

/* The default is what ANYBLAS_PRECISION names, else full. */
anyblasStatus_t anyblasSetPrecision(anyblasHandle_t handle, anyblasPrecision_t precision);
anyblasStatus_t anyblasGetPrecision(anyblasHandle_t handle, anyblasPrecision_t *precision);
/* Where alpha, beta, results and the parameters of rotations are. The default is the host, where a result waits for
 * the stream. I?amax waits in either mode. */
anyblasStatus_t anyblasSetPointerMode(anyblasHandle_t handle, anyblasPointerMode_t mode);
anyblasStatus_t anyblasGetPointerMode(anyblasHandle_t handle, anyblasPointerMode_t *mode);
/* The default is column-major. Row-major band and packed storage are as in CBLAS. */
anyblasStatus_t anyblasSetLayout(anyblasHandle_t handle, anyblasLayout_t layout);
anyblasStatus_t anyblasGetLayout(anyblasHandle_t handle, anyblasLayout_t *layout);

/* Streams and events */

anyblasStatus_t anyblasStreamCreate(anyblasHandle_t handle, anyblasStream_t *stream);
/* These two take only a result of anyblasStreamCreate, and wait for its work. */
anyblasStatus_t anyblasStreamSynchronize(anyblasStream_t stream);
anyblasStatus_t anyblasStreamDestroy(anyblasStream_t stream);
/* A cudaStream_t or hipStream_t must belong to the handle's device, and stays the caller's. */
anyblasStatus_t anyblasSetStream(anyblasHandle_t handle, anyblasStream_t stream);
anyblasStatus_t anyblasGetStream(anyblasHandle_t handle, anyblasStream_t *stream);
/* Waits for the handle's stream, and returns any failure of its work. */
anyblasStatus_t anyblasSynchronize(anyblasHandle_t handle);

anyblasStatus_t anyblasEventCreate(anyblasEvent_t *event);
anyblasStatus_t anyblasEventDestroy(anyblasEvent_t event);
/* Marks the end of the work given so far to the handle's stream. */
anyblasStatus_t anyblasEventRecord(anyblasHandle_t handle, anyblasEvent_t event);
/* Waits for both events. */
anyblasStatus_t anyblasEventElapsedTime(float *milliseconds, anyblasEvent_t start, anyblasEvent_t end);

/* Memory. Routines also take pointers from cudaMalloc or hipMalloc, and on the CPU any pointer. */

/* The memory is zeroed. On failure *pointer is NULL. */
anyblasStatus_t anyblasMalloc(anyblasHandle_t handle, void **pointer, size_t bytes);
/* Waits for the device. Takes NULL, or a result of anyblasMalloc on the same device. */
anyblasStatus_t anyblasFree(anyblasHandle_t handle, void *pointer);
/* Is ordered on the handle's stream. Unless both ends are on the device, it has ended when it returns. */
anyblasStatus_t anyblasMemcpy(anyblasHandle_t handle, void *to, const void *from, size_t bytes, anyblasMemcpyKind kind);

/* Routines, written from the table in crates/anyblas-c/src/routines. */

anyblasStatus_t anyblasSswap(anyblasHandle_t handle, int n, float *x, int incx, float *y, int incy);
anyblasStatus_t anyblasDswap(anyblasHandle_t handle, int n, double *x, int incx, double *y, int incy);
anyblasStatus_t anyblasCswap(anyblasHandle_t handle, int n, anyblasComplex *x, int incx, anyblasComplex *y, int incy);
anyblasStatus_t anyblasZswap(anyblasHandle_t handle, int n, anyblasDoubleComplex *x, int incx, anyblasDoubleComplex *y,
    int incy);
anyblasStatus_t anyblasSscal(anyblasHandle_t handle, int n, const float *alpha, float *x, int incx);
anyblasStatus_t anyblasDscal(anyblasHandle_t handle, int n, const double *alpha, double *x, int incx);
anyblasStatus_t anyblasCscal(anyblasHandle_t handle, int n, const anyblasComplex *alpha, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZscal(anyblasHandle_t handle, int n, const anyblasDoubleComplex *alpha, anyblasDoubleComplex *x,
    int incx);
anyblasStatus_t anyblasCsscal(anyblasHandle_t handle, int n, const float *alpha, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZdscal(anyblasHandle_t handle, int n, const double *alpha, anyblasDoubleComplex *x, int incx);
anyblasStatus_t anyblasScopy(anyblasHandle_t handle, int n, const float *x, int incx, float *y, int incy);
anyblasStatus_t anyblasDcopy(anyblasHandle_t handle, int n, const double *x, int incx, double *y, int incy);
anyblasStatus_t anyblasCcopy(anyblasHandle_t handle, int n, const anyblasComplex *x, int incx, anyblasComplex *y,
    int incy);
anyblasStatus_t anyblasZcopy(anyblasHandle_t handle, int n, const anyblasDoubleComplex *x, int incx,
    anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasSaxpy(anyblasHandle_t handle, int n, const float *alpha, const float *x, int incx, float *y,
    int incy);
anyblasStatus_t anyblasDaxpy(anyblasHandle_t handle, int n, const double *alpha, const double *x, int incx, double *y,
    int incy);
anyblasStatus_t anyblasCaxpy(anyblasHandle_t handle, int n, const anyblasComplex *alpha, const anyblasComplex *x,
    int incx, anyblasComplex *y, int incy);
anyblasStatus_t anyblasZaxpy(anyblasHandle_t handle, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasSaxpby(anyblasHandle_t handle, int n, const float *alpha, const float *x, int incx,
    const float *beta, float *y, int incy);
anyblasStatus_t anyblasDaxpby(anyblasHandle_t handle, int n, const double *alpha, const double *x, int incx,
    const double *beta, double *y, int incy);
anyblasStatus_t anyblasCaxpby(anyblasHandle_t handle, int n, const anyblasComplex *alpha, const anyblasComplex *x,
    int incx, const anyblasComplex *beta, anyblasComplex *y, int incy);
anyblasStatus_t anyblasZaxpby(anyblasHandle_t handle, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasSdot(anyblasHandle_t handle, int n, const float *x, int incx, const float *y, int incy,
    float *result);
anyblasStatus_t anyblasDdot(anyblasHandle_t handle, int n, const double *x, int incx, const double *y, int incy,
    double *result);
anyblasStatus_t anyblasDsdot(anyblasHandle_t handle, int n, const float *x, int incx, const float *y, int incy,
    double *result);
anyblasStatus_t anyblasSdsdot(anyblasHandle_t handle, int n, const float *start, const float *x, int incx,
    const float *y, int incy, float *result);
anyblasStatus_t anyblasSnrm2(anyblasHandle_t handle, int n, const float *x, int incx, float *result);
anyblasStatus_t anyblasDnrm2(anyblasHandle_t handle, int n, const double *x, int incx, double *result);
anyblasStatus_t anyblasScnrm2(anyblasHandle_t handle, int n, const anyblasComplex *x, int incx, float *result);
anyblasStatus_t anyblasDznrm2(anyblasHandle_t handle, int n, const anyblasDoubleComplex *x, int incx, double *result);
anyblasStatus_t anyblasSasum(anyblasHandle_t handle, int n, const float *x, int incx, float *result);
anyblasStatus_t anyblasDasum(anyblasHandle_t handle, int n, const double *x, int incx, double *result);
anyblasStatus_t anyblasScasum(anyblasHandle_t handle, int n, const anyblasComplex *x, int incx, float *result);
anyblasStatus_t anyblasDzasum(anyblasHandle_t handle, int n, const anyblasDoubleComplex *x, int incx, double *result);
anyblasStatus_t anyblasIsamax(anyblasHandle_t handle, int n, const float *x, int incx, int *result);
anyblasStatus_t anyblasIdamax(anyblasHandle_t handle, int n, const double *x, int incx, int *result);
anyblasStatus_t anyblasIcamax(anyblasHandle_t handle, int n, const anyblasComplex *x, int incx, int *result);
anyblasStatus_t anyblasIzamax(anyblasHandle_t handle, int n, const anyblasDoubleComplex *x, int incx, int *result);
anyblasStatus_t anyblasSrot(anyblasHandle_t handle, int n, float *x, int incx, float *y, int incy, const float *c,
    const float *s);
anyblasStatus_t anyblasDrot(anyblasHandle_t handle, int n, double *x, int incx, double *y, int incy, const double *c,
    const double *s);
anyblasStatus_t anyblasCsrot(anyblasHandle_t handle, int n, anyblasComplex *x, int incx, anyblasComplex *y, int incy,
    const float *c, const float *s);
anyblasStatus_t anyblasZdrot(anyblasHandle_t handle, int n, anyblasDoubleComplex *x, int incx, anyblasDoubleComplex *y,
    int incy, const double *c, const double *s);
anyblasStatus_t anyblasSrotm(anyblasHandle_t handle, int n, float *x, int incx, float *y, int incy, const float *param);
anyblasStatus_t anyblasDrotm(anyblasHandle_t handle, int n, double *x, int incx, double *y, int incy,
    const double *param);
anyblasStatus_t anyblasSrotg(anyblasHandle_t handle, float *a, float *b, float *c, float *s);
anyblasStatus_t anyblasDrotg(anyblasHandle_t handle, double *a, double *b, double *c, double *s);
anyblasStatus_t anyblasCrotg(anyblasHandle_t handle, anyblasComplex *a, anyblasComplex *b, float *c, anyblasComplex *s);
anyblasStatus_t anyblasZrotg(anyblasHandle_t handle, anyblasDoubleComplex *a, anyblasDoubleComplex *b, double *c,
    anyblasDoubleComplex *s);
anyblasStatus_t anyblasSrotmg(anyblasHandle_t handle, float *d1, float *d2, float *x1, const float *y1, float *param);
anyblasStatus_t anyblasDrotmg(anyblasHandle_t handle, double *d1, double *d2, double *x1, const double *y1,
    double *param);
anyblasStatus_t anyblasCdotu(anyblasHandle_t handle, int n, const anyblasComplex *x, int incx, const anyblasComplex *y,
    int incy, anyblasComplex *result);
anyblasStatus_t anyblasZdotu(anyblasHandle_t handle, int n, const anyblasDoubleComplex *x, int incx,
    const anyblasDoubleComplex *y, int incy, anyblasDoubleComplex *result);
anyblasStatus_t anyblasCdotc(anyblasHandle_t handle, int n, const anyblasComplex *x, int incx, const anyblasComplex *y,
    int incy, anyblasComplex *result);
anyblasStatus_t anyblasZdotc(anyblasHandle_t handle, int n, const anyblasDoubleComplex *x, int incx,
    const anyblasDoubleComplex *y, int incy, anyblasDoubleComplex *result);
anyblasStatus_t anyblasSgemv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n, const float *alpha,
    const float *a, int lda, const float *x, int incx, const float *beta, float *y, int incy);
anyblasStatus_t anyblasDgemv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n, const double *alpha,
    const double *a, int lda, const double *x, int incx, const double *beta, double *y, int incy);
anyblasStatus_t anyblasCgemv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n,
    const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *x, int incx,
    const anyblasComplex *beta, anyblasComplex *y, int incy);
anyblasStatus_t anyblasZgemv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *x, int incx,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasSgbmv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n, int kl, int ku,
    const float *alpha, const float *a, int lda, const float *x, int incx, const float *beta, float *y, int incy);
anyblasStatus_t anyblasDgbmv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n, int kl, int ku,
    const double *alpha, const double *a, int lda, const double *x, int incx, const double *beta, double *y, int incy);
anyblasStatus_t anyblasCgbmv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n, int kl, int ku,
    const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *x, int incx,
    const anyblasComplex *beta, anyblasComplex *y, int incy);
anyblasStatus_t anyblasZgbmv(anyblasHandle_t handle, anyblasOperation_t trans, int m, int n, int kl, int ku,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *x, int incx,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasSsymv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha, const float *a,
    int lda, const float *x, int incx, const float *beta, float *y, int incy);
anyblasStatus_t anyblasDsymv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha,
    const double *a, int lda, const double *x, int incx, const double *beta, double *y, int incy);
anyblasStatus_t anyblasChemv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasComplex *alpha,
    const anyblasComplex *a, int lda, const anyblasComplex *x, int incx, const anyblasComplex *beta, anyblasComplex *y,
    int incy);
anyblasStatus_t anyblasZhemv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *beta,
    anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasSsbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, int k, const float *alpha,
    const float *a, int lda, const float *x, int incx, const float *beta, float *y, int incy);
anyblasStatus_t anyblasDsbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, int k, const double *alpha,
    const double *a, int lda, const double *x, int incx, const double *beta, double *y, int incy);
anyblasStatus_t anyblasChbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, int k, const anyblasComplex *alpha,
    const anyblasComplex *a, int lda, const anyblasComplex *x, int incx, const anyblasComplex *beta, anyblasComplex *y,
    int incy);
anyblasStatus_t anyblasZhbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, int k,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *x, int incx,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasSspmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha, const float *ap,
    const float *x, int incx, const float *beta, float *y, int incy);
anyblasStatus_t anyblasDspmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha,
    const double *ap, const double *x, int incx, const double *beta, double *y, int incy);
anyblasStatus_t anyblasChpmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasComplex *alpha,
    const anyblasComplex *ap, const anyblasComplex *x, int incx, const anyblasComplex *beta, anyblasComplex *y,
    int incy);
anyblasStatus_t anyblasZhpmv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *ap, const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *beta,
    anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasStrmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const float *a, int lda, float *x, int incx);
anyblasStatus_t anyblasDtrmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const double *a, int lda, double *x, int incx);
anyblasStatus_t anyblasCtrmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasComplex *a, int lda, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZtrmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasDoubleComplex *a, int lda, anyblasDoubleComplex *x, int incx);
anyblasStatus_t anyblasStbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const float *a, int lda, float *x, int incx);
anyblasStatus_t anyblasDtbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const double *a, int lda, double *x, int incx);
anyblasStatus_t anyblasCtbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const anyblasComplex *a, int lda, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZtbmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const anyblasDoubleComplex *a, int lda, anyblasDoubleComplex *x, int incx);
anyblasStatus_t anyblasStpmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const float *ap, float *x, int incx);
anyblasStatus_t anyblasDtpmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const double *ap, double *x, int incx);
anyblasStatus_t anyblasCtpmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasComplex *ap, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZtpmv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasDoubleComplex *ap, anyblasDoubleComplex *x, int incx);
anyblasStatus_t anyblasStrsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const float *a, int lda, float *x, int incx);
anyblasStatus_t anyblasDtrsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const double *a, int lda, double *x, int incx);
anyblasStatus_t anyblasCtrsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasComplex *a, int lda, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZtrsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasDoubleComplex *a, int lda, anyblasDoubleComplex *x, int incx);
anyblasStatus_t anyblasStbsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const float *a, int lda, float *x, int incx);
anyblasStatus_t anyblasDtbsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const double *a, int lda, double *x, int incx);
anyblasStatus_t anyblasCtbsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const anyblasComplex *a, int lda, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZtbsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, int k, const anyblasDoubleComplex *a, int lda, anyblasDoubleComplex *x, int incx);
anyblasStatus_t anyblasStpsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const float *ap, float *x, int incx);
anyblasStatus_t anyblasDtpsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const double *ap, double *x, int incx);
anyblasStatus_t anyblasCtpsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasComplex *ap, anyblasComplex *x, int incx);
anyblasStatus_t anyblasZtpsv(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int n, const anyblasDoubleComplex *ap, anyblasDoubleComplex *x, int incx);
anyblasStatus_t anyblasSger(anyblasHandle_t handle, int m, int n, const float *alpha, const float *x, int incx,
    const float *y, int incy, float *a, int lda);
anyblasStatus_t anyblasDger(anyblasHandle_t handle, int m, int n, const double *alpha, const double *x, int incx,
    const double *y, int incy, double *a, int lda);
anyblasStatus_t anyblasCgeru(anyblasHandle_t handle, int m, int n, const anyblasComplex *alpha, const anyblasComplex *x,
    int incx, const anyblasComplex *y, int incy, anyblasComplex *a, int lda);
anyblasStatus_t anyblasZgeru(anyblasHandle_t handle, int m, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *y, int incy, anyblasDoubleComplex *a, int lda);
anyblasStatus_t anyblasCgerc(anyblasHandle_t handle, int m, int n, const anyblasComplex *alpha, const anyblasComplex *x,
    int incx, const anyblasComplex *y, int incy, anyblasComplex *a, int lda);
anyblasStatus_t anyblasZgerc(anyblasHandle_t handle, int m, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *y, int incy, anyblasDoubleComplex *a, int lda);
anyblasStatus_t anyblasSsyr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha, const float *x,
    int incx, float *a, int lda);
anyblasStatus_t anyblasDsyr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha, const double *x,
    int incx, double *a, int lda);
anyblasStatus_t anyblasCher(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha,
    const anyblasComplex *x, int incx, anyblasComplex *a, int lda);
anyblasStatus_t anyblasZher(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha,
    const anyblasDoubleComplex *x, int incx, anyblasDoubleComplex *a, int lda);
anyblasStatus_t anyblasSspr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha, const float *x,
    int incx, float *ap);
anyblasStatus_t anyblasDspr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha, const double *x,
    int incx, double *ap);
anyblasStatus_t anyblasChpr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha,
    const anyblasComplex *x, int incx, anyblasComplex *ap);
anyblasStatus_t anyblasZhpr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha,
    const anyblasDoubleComplex *x, int incx, anyblasDoubleComplex *ap);
anyblasStatus_t anyblasSsyr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha, const float *x,
    int incx, const float *y, int incy, float *a, int lda);
anyblasStatus_t anyblasDsyr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha,
    const double *x, int incx, const double *y, int incy, double *a, int lda);
anyblasStatus_t anyblasCher2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasComplex *alpha,
    const anyblasComplex *x, int incx, const anyblasComplex *y, int incy, anyblasComplex *a, int lda);
anyblasStatus_t anyblasZher2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *y, int incy, anyblasDoubleComplex *a, int lda);
anyblasStatus_t anyblasSspr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const float *alpha, const float *x,
    int incx, const float *y, int incy, float *ap);
anyblasStatus_t anyblasDspr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const double *alpha,
    const double *x, int incx, const double *y, int incy, double *ap);
anyblasStatus_t anyblasChpr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasComplex *alpha,
    const anyblasComplex *x, int incx, const anyblasComplex *y, int incy, anyblasComplex *ap);
anyblasStatus_t anyblasZhpr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *y, int incy, anyblasDoubleComplex *ap);
anyblasStatus_t anyblasCsymv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasComplex *alpha,
    const anyblasComplex *a, int lda, const anyblasComplex *x, int incx, const anyblasComplex *beta, anyblasComplex *y,
    int incy);
anyblasStatus_t anyblasZsymv(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *beta,
    anyblasDoubleComplex *y, int incy);
anyblasStatus_t anyblasCsyr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasComplex *alpha,
    const anyblasComplex *x, int incx, anyblasComplex *a, int lda);
anyblasStatus_t anyblasZsyr(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, anyblasDoubleComplex *a, int lda);
anyblasStatus_t anyblasCsyr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasComplex *alpha,
    const anyblasComplex *x, int incx, const anyblasComplex *y, int incy, anyblasComplex *a, int lda);
anyblasStatus_t anyblasZsyr2(anyblasHandle_t handle, anyblasFillMode_t uplo, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int incx, const anyblasDoubleComplex *y, int incy, anyblasDoubleComplex *a, int lda);
anyblasStatus_t anyblasSgemm(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int m, int n,
    int k, const float *alpha, const float *a, int lda, const float *b, int ldb, const float *beta, float *c, int ldc);
anyblasStatus_t anyblasDgemm(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int m, int n,
    int k, const double *alpha, const double *a, int lda, const double *b, int ldb, const double *beta, double *c,
    int ldc);
anyblasStatus_t anyblasCgemm(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int m, int n,
    int k, const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *b, int ldb,
    const anyblasComplex *beta, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZgemm(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int m, int n,
    int k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *b,
    int ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasSgemmtr(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const float *alpha, const float *a, int lda, const float *b, int ldb,
    const float *beta, float *c, int ldc);
anyblasStatus_t anyblasDgemmtr(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const double *alpha, const double *a, int lda, const double *b, int ldb,
    const double *beta, double *c, int ldc);
anyblasStatus_t anyblasCgemmtr(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const anyblasComplex *alpha, const anyblasComplex *a, int lda,
    const anyblasComplex *b, int ldb, const anyblasComplex *beta, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZgemmtr(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda,
    const anyblasDoubleComplex *b, int ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasSgemmt(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const float *alpha, const float *a, int lda, const float *b, int ldb,
    const float *beta, float *c, int ldc);
anyblasStatus_t anyblasDgemmt(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const double *alpha, const double *a, int lda, const double *b, int ldb,
    const double *beta, double *c, int ldc);
anyblasStatus_t anyblasCgemmt(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const anyblasComplex *alpha, const anyblasComplex *a, int lda,
    const anyblasComplex *b, int ldb, const anyblasComplex *beta, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZgemmt(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int n, int k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda,
    const anyblasDoubleComplex *b, int ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasSsymm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int m, int n,
    const float *alpha, const float *a, int lda, const float *b, int ldb, const float *beta, float *c, int ldc);
anyblasStatus_t anyblasDsymm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int m, int n,
    const double *alpha, const double *a, int lda, const double *b, int ldb, const double *beta, double *c, int ldc);
anyblasStatus_t anyblasCsymm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int m, int n,
    const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *b, int ldb,
    const anyblasComplex *beta, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZsymm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int m, int n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *b, int ldb,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasChemm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int m, int n,
    const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *b, int ldb,
    const anyblasComplex *beta, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZhemm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int m, int n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *b, int ldb,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasSsyrk(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const float *alpha, const float *a, int lda, const float *beta, float *c, int ldc);
anyblasStatus_t anyblasDsyrk(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const double *alpha, const double *a, int lda, const double *beta, double *c, int ldc);
anyblasStatus_t anyblasCsyrk(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *beta, anyblasComplex *c,
    int ldc);
anyblasStatus_t anyblasZsyrk(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *beta,
    anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasCherk(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const float *alpha, const anyblasComplex *a, int lda, const float *beta, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZherk(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const double *alpha, const anyblasDoubleComplex *a, int lda, const double *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasSsyr2k(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const float *alpha, const float *a, int lda, const float *b, int ldb, const float *beta, float *c, int ldc);
anyblasStatus_t anyblasDsyr2k(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const double *alpha, const double *a, int lda, const double *b, int ldb, const double *beta, double *c, int ldc);
anyblasStatus_t anyblasCsyr2k(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *b, int ldb,
    const anyblasComplex *beta, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZsyr2k(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *b, int ldb,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasCher2k(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const anyblasComplex *alpha, const anyblasComplex *a, int lda, const anyblasComplex *b, int ldb, const float *beta,
    anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZher2k(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int n, int k,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *b, int ldb,
    const double *beta, anyblasDoubleComplex *c, int ldc);
anyblasStatus_t anyblasStrsm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const float *alpha, const float *a, int lda,
    float *b, int ldb);
anyblasStatus_t anyblasDtrsm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const double *alpha, const double *a, int lda,
    double *b, int ldb);
anyblasStatus_t anyblasCtrsm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const anyblasComplex *alpha,
    const anyblasComplex *a, int lda, anyblasComplex *b, int ldb);
anyblasStatus_t anyblasZtrsm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *a, int lda, anyblasDoubleComplex *b, int ldb);
anyblasStatus_t anyblasStrmm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const float *alpha, const float *a, int lda,
    const float *b, int ldb, float *c, int ldc);
anyblasStatus_t anyblasDtrmm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const double *alpha, const double *a, int lda,
    const double *b, int ldb, double *c, int ldc);
anyblasStatus_t anyblasCtrmm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const anyblasComplex *alpha,
    const anyblasComplex *a, int lda, const anyblasComplex *b, int ldb, anyblasComplex *c, int ldc);
anyblasStatus_t anyblasZtrmm(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int m, int n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *a, int lda, const anyblasDoubleComplex *b, int ldb, anyblasDoubleComplex *c, int ldc);

anyblasStatus_t anyblasSswap_64(anyblasHandle_t handle, int64_t n, float *x, int64_t incx, float *y, int64_t incy);
anyblasStatus_t anyblasDswap_64(anyblasHandle_t handle, int64_t n, double *x, int64_t incx, double *y, int64_t incy);
anyblasStatus_t anyblasCswap_64(anyblasHandle_t handle, int64_t n, anyblasComplex *x, int64_t incx, anyblasComplex *y,
    int64_t incy);
anyblasStatus_t anyblasZswap_64(anyblasHandle_t handle, int64_t n, anyblasDoubleComplex *x, int64_t incx,
    anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasSscal_64(anyblasHandle_t handle, int64_t n, const float *alpha, float *x, int64_t incx);
anyblasStatus_t anyblasDscal_64(anyblasHandle_t handle, int64_t n, const double *alpha, double *x, int64_t incx);
anyblasStatus_t anyblasCscal_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *alpha, anyblasComplex *x,
    int64_t incx);
anyblasStatus_t anyblasZscal_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *alpha,
    anyblasDoubleComplex *x, int64_t incx);
anyblasStatus_t anyblasCsscal_64(anyblasHandle_t handle, int64_t n, const float *alpha, anyblasComplex *x,
    int64_t incx);
anyblasStatus_t anyblasZdscal_64(anyblasHandle_t handle, int64_t n, const double *alpha, anyblasDoubleComplex *x,
    int64_t incx);
anyblasStatus_t anyblasScopy_64(anyblasHandle_t handle, int64_t n, const float *x, int64_t incx, float *y,
    int64_t incy);
anyblasStatus_t anyblasDcopy_64(anyblasHandle_t handle, int64_t n, const double *x, int64_t incx, double *y,
    int64_t incy);
anyblasStatus_t anyblasCcopy_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *x, int64_t incx,
    anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZcopy_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *x, int64_t incx,
    anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasSaxpy_64(anyblasHandle_t handle, int64_t n, const float *alpha, const float *x, int64_t incx,
    float *y, int64_t incy);
anyblasStatus_t anyblasDaxpy_64(anyblasHandle_t handle, int64_t n, const double *alpha, const double *x, int64_t incx,
    double *y, int64_t incy);
anyblasStatus_t anyblasCaxpy_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *alpha, const anyblasComplex *x,
    int64_t incx, anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZaxpy_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int64_t incx, anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasSaxpby_64(anyblasHandle_t handle, int64_t n, const float *alpha, const float *x, int64_t incx,
    const float *beta, float *y, int64_t incy);
anyblasStatus_t anyblasDaxpby_64(anyblasHandle_t handle, int64_t n, const double *alpha, const double *x, int64_t incx,
    const double *beta, double *y, int64_t incy);
anyblasStatus_t anyblasCaxpby_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *x, int64_t incx, const anyblasComplex *beta, anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZaxpby_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int64_t incx, const anyblasDoubleComplex *beta, anyblasDoubleComplex *y,
    int64_t incy);
anyblasStatus_t anyblasSdot_64(anyblasHandle_t handle, int64_t n, const float *x, int64_t incx, const float *y,
    int64_t incy, float *result);
anyblasStatus_t anyblasDdot_64(anyblasHandle_t handle, int64_t n, const double *x, int64_t incx, const double *y,
    int64_t incy, double *result);
anyblasStatus_t anyblasDsdot_64(anyblasHandle_t handle, int64_t n, const float *x, int64_t incx, const float *y,
    int64_t incy, double *result);
anyblasStatus_t anyblasSdsdot_64(anyblasHandle_t handle, int64_t n, const float *start, const float *x, int64_t incx,
    const float *y, int64_t incy, float *result);
anyblasStatus_t anyblasSnrm2_64(anyblasHandle_t handle, int64_t n, const float *x, int64_t incx, float *result);
anyblasStatus_t anyblasDnrm2_64(anyblasHandle_t handle, int64_t n, const double *x, int64_t incx, double *result);
anyblasStatus_t anyblasScnrm2_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *x, int64_t incx,
    float *result);
anyblasStatus_t anyblasDznrm2_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *x, int64_t incx,
    double *result);
anyblasStatus_t anyblasSasum_64(anyblasHandle_t handle, int64_t n, const float *x, int64_t incx, float *result);
anyblasStatus_t anyblasDasum_64(anyblasHandle_t handle, int64_t n, const double *x, int64_t incx, double *result);
anyblasStatus_t anyblasScasum_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *x, int64_t incx,
    float *result);
anyblasStatus_t anyblasDzasum_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *x, int64_t incx,
    double *result);
anyblasStatus_t anyblasIsamax_64(anyblasHandle_t handle, int64_t n, const float *x, int64_t incx, int64_t *result);
anyblasStatus_t anyblasIdamax_64(anyblasHandle_t handle, int64_t n, const double *x, int64_t incx, int64_t *result);
anyblasStatus_t anyblasIcamax_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *x, int64_t incx,
    int64_t *result);
anyblasStatus_t anyblasIzamax_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *x, int64_t incx,
    int64_t *result);
anyblasStatus_t anyblasSrot_64(anyblasHandle_t handle, int64_t n, float *x, int64_t incx, float *y, int64_t incy,
    const float *c, const float *s);
anyblasStatus_t anyblasDrot_64(anyblasHandle_t handle, int64_t n, double *x, int64_t incx, double *y, int64_t incy,
    const double *c, const double *s);
anyblasStatus_t anyblasCsrot_64(anyblasHandle_t handle, int64_t n, anyblasComplex *x, int64_t incx, anyblasComplex *y,
    int64_t incy, const float *c, const float *s);
anyblasStatus_t anyblasZdrot_64(anyblasHandle_t handle, int64_t n, anyblasDoubleComplex *x, int64_t incx,
    anyblasDoubleComplex *y, int64_t incy, const double *c, const double *s);
anyblasStatus_t anyblasSrotm_64(anyblasHandle_t handle, int64_t n, float *x, int64_t incx, float *y, int64_t incy,
    const float *param);
anyblasStatus_t anyblasDrotm_64(anyblasHandle_t handle, int64_t n, double *x, int64_t incx, double *y, int64_t incy,
    const double *param);
anyblasStatus_t anyblasSrotg_64(anyblasHandle_t handle, float *a, float *b, float *c, float *s);
anyblasStatus_t anyblasDrotg_64(anyblasHandle_t handle, double *a, double *b, double *c, double *s);
anyblasStatus_t anyblasCrotg_64(anyblasHandle_t handle, anyblasComplex *a, anyblasComplex *b, float *c,
    anyblasComplex *s);
anyblasStatus_t anyblasZrotg_64(anyblasHandle_t handle, anyblasDoubleComplex *a, anyblasDoubleComplex *b, double *c,
    anyblasDoubleComplex *s);
anyblasStatus_t anyblasSrotmg_64(anyblasHandle_t handle, float *d1, float *d2, float *x1, const float *y1,
    float *param);
anyblasStatus_t anyblasDrotmg_64(anyblasHandle_t handle, double *d1, double *d2, double *x1, const double *y1,
    double *param);
anyblasStatus_t anyblasCdotu_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *x, int64_t incx,
    const anyblasComplex *y, int64_t incy, anyblasComplex *result);
anyblasStatus_t anyblasZdotu_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *x, int64_t incx,
    const anyblasDoubleComplex *y, int64_t incy, anyblasDoubleComplex *result);
anyblasStatus_t anyblasCdotc_64(anyblasHandle_t handle, int64_t n, const anyblasComplex *x, int64_t incx,
    const anyblasComplex *y, int64_t incy, anyblasComplex *result);
anyblasStatus_t anyblasZdotc_64(anyblasHandle_t handle, int64_t n, const anyblasDoubleComplex *x, int64_t incx,
    const anyblasDoubleComplex *y, int64_t incy, anyblasDoubleComplex *result);
anyblasStatus_t anyblasSgemv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n,
    const float *alpha, const float *a, int64_t lda, const float *x, int64_t incx, const float *beta, float *y,
    int64_t incy);
anyblasStatus_t anyblasDgemv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n,
    const double *alpha, const double *a, int64_t lda, const double *x, int64_t incx, const double *beta, double *y,
    int64_t incy);
anyblasStatus_t anyblasCgemv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n,
    const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *x, int64_t incx,
    const anyblasComplex *beta, anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZgemv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda, const anyblasDoubleComplex *x,
    int64_t incx, const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasSgbmv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n, int64_t kl,
    int64_t ku, const float *alpha, const float *a, int64_t lda, const float *x, int64_t incx, const float *beta,
    float *y, int64_t incy);
anyblasStatus_t anyblasDgbmv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n, int64_t kl,
    int64_t ku, const double *alpha, const double *a, int64_t lda, const double *x, int64_t incx, const double *beta,
    double *y, int64_t incy);
anyblasStatus_t anyblasCgbmv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n, int64_t kl,
    int64_t ku, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *x,
    int64_t incx, const anyblasComplex *beta, anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZgbmv_64(anyblasHandle_t handle, anyblasOperation_t trans, int64_t m, int64_t n, int64_t kl,
    int64_t ku, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda,
    const anyblasDoubleComplex *x, int64_t incx, const anyblasDoubleComplex *beta, anyblasDoubleComplex *y,
    int64_t incy);
anyblasStatus_t anyblasSsymv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const float *a, int64_t lda, const float *x, int64_t incx, const float *beta, float *y, int64_t incy);
anyblasStatus_t anyblasDsymv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const double *a, int64_t lda, const double *x, int64_t incx, const double *beta, double *y, int64_t incy);
anyblasStatus_t anyblasChemv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *a, int64_t lda, const anyblasComplex *x, int64_t incx, const anyblasComplex *beta,
    anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZhemv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda, const anyblasDoubleComplex *x,
    int64_t incx, const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasSsbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, int64_t k,
    const float *alpha, const float *a, int64_t lda, const float *x, int64_t incx, const float *beta, float *y,
    int64_t incy);
anyblasStatus_t anyblasDsbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, int64_t k,
    const double *alpha, const double *a, int64_t lda, const double *x, int64_t incx, const double *beta, double *y,
    int64_t incy);
anyblasStatus_t anyblasChbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, int64_t k,
    const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *x, int64_t incx,
    const anyblasComplex *beta, anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZhbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, int64_t k,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda, const anyblasDoubleComplex *x,
    int64_t incx, const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasSspmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const float *ap, const float *x, int64_t incx, const float *beta, float *y, int64_t incy);
anyblasStatus_t anyblasDspmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const double *ap, const double *x, int64_t incx, const double *beta, double *y, int64_t incy);
anyblasStatus_t anyblasChpmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *ap, const anyblasComplex *x, int64_t incx, const anyblasComplex *beta, anyblasComplex *y,
    int64_t incy);
anyblasStatus_t anyblasZhpmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *ap, const anyblasDoubleComplex *x, int64_t incx,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasStrmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const float *a, int64_t lda, float *x, int64_t incx);
anyblasStatus_t anyblasDtrmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const double *a, int64_t lda, double *x, int64_t incx);
anyblasStatus_t anyblasCtrmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasComplex *a, int64_t lda, anyblasComplex *x, int64_t incx);
anyblasStatus_t anyblasZtrmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasDoubleComplex *a, int64_t lda, anyblasDoubleComplex *x,
    int64_t incx);
anyblasStatus_t anyblasStbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const float *a, int64_t lda, float *x, int64_t incx);
anyblasStatus_t anyblasDtbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const double *a, int64_t lda, double *x, int64_t incx);
anyblasStatus_t anyblasCtbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const anyblasComplex *a, int64_t lda, anyblasComplex *x,
    int64_t incx);
anyblasStatus_t anyblasZtbmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const anyblasDoubleComplex *a, int64_t lda, anyblasDoubleComplex *x,
    int64_t incx);
anyblasStatus_t anyblasStpmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const float *ap, float *x, int64_t incx);
anyblasStatus_t anyblasDtpmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const double *ap, double *x, int64_t incx);
anyblasStatus_t anyblasCtpmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasComplex *ap, anyblasComplex *x, int64_t incx);
anyblasStatus_t anyblasZtpmv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasDoubleComplex *ap, anyblasDoubleComplex *x, int64_t incx);
anyblasStatus_t anyblasStrsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const float *a, int64_t lda, float *x, int64_t incx);
anyblasStatus_t anyblasDtrsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const double *a, int64_t lda, double *x, int64_t incx);
anyblasStatus_t anyblasCtrsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasComplex *a, int64_t lda, anyblasComplex *x, int64_t incx);
anyblasStatus_t anyblasZtrsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasDoubleComplex *a, int64_t lda, anyblasDoubleComplex *x,
    int64_t incx);
anyblasStatus_t anyblasStbsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const float *a, int64_t lda, float *x, int64_t incx);
anyblasStatus_t anyblasDtbsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const double *a, int64_t lda, double *x, int64_t incx);
anyblasStatus_t anyblasCtbsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const anyblasComplex *a, int64_t lda, anyblasComplex *x,
    int64_t incx);
anyblasStatus_t anyblasZtbsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, int64_t k, const anyblasDoubleComplex *a, int64_t lda, anyblasDoubleComplex *x,
    int64_t incx);
anyblasStatus_t anyblasStpsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const float *ap, float *x, int64_t incx);
anyblasStatus_t anyblasDtpsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const double *ap, double *x, int64_t incx);
anyblasStatus_t anyblasCtpsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasComplex *ap, anyblasComplex *x, int64_t incx);
anyblasStatus_t anyblasZtpsv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans,
    anyblasDiagType_t diag, int64_t n, const anyblasDoubleComplex *ap, anyblasDoubleComplex *x, int64_t incx);
anyblasStatus_t anyblasSger_64(anyblasHandle_t handle, int64_t m, int64_t n, const float *alpha, const float *x,
    int64_t incx, const float *y, int64_t incy, float *a, int64_t lda);
anyblasStatus_t anyblasDger_64(anyblasHandle_t handle, int64_t m, int64_t n, const double *alpha, const double *x,
    int64_t incx, const double *y, int64_t incy, double *a, int64_t lda);
anyblasStatus_t anyblasCgeru_64(anyblasHandle_t handle, int64_t m, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *x, int64_t incx, const anyblasComplex *y, int64_t incy, anyblasComplex *a, int64_t lda);
anyblasStatus_t anyblasZgeru_64(anyblasHandle_t handle, int64_t m, int64_t n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int64_t incx, const anyblasDoubleComplex *y, int64_t incy, anyblasDoubleComplex *a,
    int64_t lda);
anyblasStatus_t anyblasCgerc_64(anyblasHandle_t handle, int64_t m, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *x, int64_t incx, const anyblasComplex *y, int64_t incy, anyblasComplex *a, int64_t lda);
anyblasStatus_t anyblasZgerc_64(anyblasHandle_t handle, int64_t m, int64_t n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *x, int64_t incx, const anyblasDoubleComplex *y, int64_t incy, anyblasDoubleComplex *a,
    int64_t lda);
anyblasStatus_t anyblasSsyr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const float *x, int64_t incx, float *a, int64_t lda);
anyblasStatus_t anyblasDsyr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const double *x, int64_t incx, double *a, int64_t lda);
anyblasStatus_t anyblasCher_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const anyblasComplex *x, int64_t incx, anyblasComplex *a, int64_t lda);
anyblasStatus_t anyblasZher_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const anyblasDoubleComplex *x, int64_t incx, anyblasDoubleComplex *a, int64_t lda);
anyblasStatus_t anyblasSspr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const float *x, int64_t incx, float *ap);
anyblasStatus_t anyblasDspr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const double *x, int64_t incx, double *ap);
anyblasStatus_t anyblasChpr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const anyblasComplex *x, int64_t incx, anyblasComplex *ap);
anyblasStatus_t anyblasZhpr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const anyblasDoubleComplex *x, int64_t incx, anyblasDoubleComplex *ap);
anyblasStatus_t anyblasSsyr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const float *x, int64_t incx, const float *y, int64_t incy, float *a, int64_t lda);
anyblasStatus_t anyblasDsyr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const double *x, int64_t incx, const double *y, int64_t incy, double *a, int64_t lda);
anyblasStatus_t anyblasCher2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *x, int64_t incx, const anyblasComplex *y, int64_t incy, anyblasComplex *a, int64_t lda);
anyblasStatus_t anyblasZher2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *x, int64_t incx, const anyblasDoubleComplex *y,
    int64_t incy, anyblasDoubleComplex *a, int64_t lda);
anyblasStatus_t anyblasSspr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const float *alpha,
    const float *x, int64_t incx, const float *y, int64_t incy, float *ap);
anyblasStatus_t anyblasDspr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const double *alpha,
    const double *x, int64_t incx, const double *y, int64_t incy, double *ap);
anyblasStatus_t anyblasChpr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *x, int64_t incx, const anyblasComplex *y, int64_t incy, anyblasComplex *ap);
anyblasStatus_t anyblasZhpr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *x, int64_t incx, const anyblasDoubleComplex *y,
    int64_t incy, anyblasDoubleComplex *ap);
anyblasStatus_t anyblasCsymv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *a, int64_t lda, const anyblasComplex *x, int64_t incx, const anyblasComplex *beta,
    anyblasComplex *y, int64_t incy);
anyblasStatus_t anyblasZsymv_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda, const anyblasDoubleComplex *x,
    int64_t incx, const anyblasDoubleComplex *beta, anyblasDoubleComplex *y, int64_t incy);
anyblasStatus_t anyblasCsyr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *x, int64_t incx, anyblasComplex *a, int64_t lda);
anyblasStatus_t anyblasZsyr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *x, int64_t incx, anyblasDoubleComplex *a,
    int64_t lda);
anyblasStatus_t anyblasCsyr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *x, int64_t incx, const anyblasComplex *y, int64_t incy, anyblasComplex *a, int64_t lda);
anyblasStatus_t anyblasZsyr2_64(anyblasHandle_t handle, anyblasFillMode_t uplo, int64_t n,
    const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *x, int64_t incx, const anyblasDoubleComplex *y,
    int64_t incy, anyblasDoubleComplex *a, int64_t lda);
anyblasStatus_t anyblasSgemm_64(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int64_t m,
    int64_t n, int64_t k, const float *alpha, const float *a, int64_t lda, const float *b, int64_t ldb,
    const float *beta, float *c, int64_t ldc);
anyblasStatus_t anyblasDgemm_64(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int64_t m,
    int64_t n, int64_t k, const double *alpha, const double *a, int64_t lda, const double *b, int64_t ldb,
    const double *beta, double *c, int64_t ldc);
anyblasStatus_t anyblasCgemm_64(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int64_t m,
    int64_t n, int64_t k, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *b,
    int64_t ldb, const anyblasComplex *beta, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZgemm_64(anyblasHandle_t handle, anyblasOperation_t transa, anyblasOperation_t transb, int64_t m,
    int64_t n, int64_t k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda,
    const anyblasDoubleComplex *b, int64_t ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int64_t ldc);
anyblasStatus_t anyblasSgemmtr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const float *alpha, const float *a, int64_t lda, const float *b,
    int64_t ldb, const float *beta, float *c, int64_t ldc);
anyblasStatus_t anyblasDgemmtr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const double *alpha, const double *a, int64_t lda, const double *b,
    int64_t ldb, const double *beta, double *c, int64_t ldc);
anyblasStatus_t anyblasCgemmtr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda,
    const anyblasComplex *b, int64_t ldb, const anyblasComplex *beta, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZgemmtr_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a,
    int64_t lda, const anyblasDoubleComplex *b, int64_t ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c,
    int64_t ldc);
anyblasStatus_t anyblasSgemmt_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const float *alpha, const float *a, int64_t lda, const float *b,
    int64_t ldb, const float *beta, float *c, int64_t ldc);
anyblasStatus_t anyblasDgemmt_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const double *alpha, const double *a, int64_t lda, const double *b,
    int64_t ldb, const double *beta, double *c, int64_t ldc);
anyblasStatus_t anyblasCgemmt_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda,
    const anyblasComplex *b, int64_t ldb, const anyblasComplex *beta, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZgemmt_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t transa,
    anyblasOperation_t transb, int64_t n, int64_t k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a,
    int64_t lda, const anyblasDoubleComplex *b, int64_t ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c,
    int64_t ldc);
anyblasStatus_t anyblasSsymm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int64_t m,
    int64_t n, const float *alpha, const float *a, int64_t lda, const float *b, int64_t ldb, const float *beta,
    float *c, int64_t ldc);
anyblasStatus_t anyblasDsymm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int64_t m,
    int64_t n, const double *alpha, const double *a, int64_t lda, const double *b, int64_t ldb, const double *beta,
    double *c, int64_t ldc);
anyblasStatus_t anyblasCsymm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int64_t m,
    int64_t n, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *b, int64_t ldb,
    const anyblasComplex *beta, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZsymm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int64_t m,
    int64_t n, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda,
    const anyblasDoubleComplex *b, int64_t ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int64_t ldc);
anyblasStatus_t anyblasChemm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int64_t m,
    int64_t n, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *b, int64_t ldb,
    const anyblasComplex *beta, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZhemm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo, int64_t m,
    int64_t n, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda,
    const anyblasDoubleComplex *b, int64_t ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int64_t ldc);
anyblasStatus_t anyblasSsyrk_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const float *alpha, const float *a, int64_t lda, const float *beta, float *c, int64_t ldc);
anyblasStatus_t anyblasDsyrk_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const double *alpha, const double *a, int64_t lda, const double *beta, double *c, int64_t ldc);
anyblasStatus_t anyblasCsyrk_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *beta,
    anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZsyrk_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda,
    const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int64_t ldc);
anyblasStatus_t anyblasCherk_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const float *alpha, const anyblasComplex *a, int64_t lda, const float *beta, anyblasComplex *c,
    int64_t ldc);
anyblasStatus_t anyblasZherk_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const double *alpha, const anyblasDoubleComplex *a, int64_t lda, const double *beta,
    anyblasDoubleComplex *c, int64_t ldc);
anyblasStatus_t anyblasSsyr2k_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const float *alpha, const float *a, int64_t lda, const float *b, int64_t ldb, const float *beta,
    float *c, int64_t ldc);
anyblasStatus_t anyblasDsyr2k_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const double *alpha, const double *a, int64_t lda, const double *b, int64_t ldb, const double *beta,
    double *c, int64_t ldc);
anyblasStatus_t anyblasCsyr2k_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *b, int64_t ldb,
    const anyblasComplex *beta, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZsyr2k_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda,
    const anyblasDoubleComplex *b, int64_t ldb, const anyblasDoubleComplex *beta, anyblasDoubleComplex *c, int64_t ldc);
anyblasStatus_t anyblasCher2k_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const anyblasComplex *alpha, const anyblasComplex *a, int64_t lda, const anyblasComplex *b, int64_t ldb,
    const float *beta, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZher2k_64(anyblasHandle_t handle, anyblasFillMode_t uplo, anyblasOperation_t trans, int64_t n,
    int64_t k, const anyblasDoubleComplex *alpha, const anyblasDoubleComplex *a, int64_t lda,
    const anyblasDoubleComplex *b, int64_t ldb, const double *beta, anyblasDoubleComplex *c, int64_t ldc);
anyblasStatus_t anyblasStrsm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const float *alpha, const float *a,
    int64_t lda, float *b, int64_t ldb);
anyblasStatus_t anyblasDtrsm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const double *alpha, const double *a,
    int64_t lda, double *b, int64_t ldb);
anyblasStatus_t anyblasCtrsm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *a, int64_t lda, anyblasComplex *b, int64_t ldb);
anyblasStatus_t anyblasZtrsm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *a, int64_t lda, anyblasDoubleComplex *b, int64_t ldb);
anyblasStatus_t anyblasStrmm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const float *alpha, const float *a,
    int64_t lda, const float *b, int64_t ldb, float *c, int64_t ldc);
anyblasStatus_t anyblasDtrmm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const double *alpha, const double *a,
    int64_t lda, const double *b, int64_t ldb, double *c, int64_t ldc);
anyblasStatus_t anyblasCtrmm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const anyblasComplex *alpha,
    const anyblasComplex *a, int64_t lda, const anyblasComplex *b, int64_t ldb, anyblasComplex *c, int64_t ldc);
anyblasStatus_t anyblasZtrmm_64(anyblasHandle_t handle, anyblasSideMode_t side, anyblasFillMode_t uplo,
    anyblasOperation_t trans, anyblasDiagType_t diag, int64_t m, int64_t n, const anyblasDoubleComplex *alpha,
    const anyblasDoubleComplex *a, int64_t lda, const anyblasDoubleComplex *b, int64_t ldb, anyblasDoubleComplex *c,
    int64_t ldc);

#ifdef __cplusplus
}
#endif

#endif
