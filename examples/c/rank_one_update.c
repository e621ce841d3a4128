/* A += alpha x y^H on any device, from start to end.
 *
 *     cc rank_one_update.c $(pkg-config --cflags --libs anyblas) -o rank_one_update
 *     ./rank_one_update [cpu | cuda | hip | vulkan]
 */
#include <anyblas.h>
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) \
    do { \
        if ((call) != ANYBLAS_STATUS_SUCCESS) { \
            fprintf(stderr, "%s\n", anyblasGetLastError()); \
            exit(1); \
        } \
    } while (0)

enum { M = 300, N = 200 };

static float complex x[M], y[N], a[N][M], updated[N][M];

static void *upload(anyblasHandle_t handle, const void *values, size_t bytes) {
    void *copy;
    CHECK(anyblasMalloc(handle, &copy, bytes));
    CHECK(anyblasMemcpy(handle, copy, values, bytes, anyblasMemcpyHostToDevice));
    return copy;
}

int main(int argc, char **argv) {
    /* Small whole numbers multiply exactly, so the check below needs no tolerance. */
    const anyblasComplex alpha = {2, -1};
    for (int i = 0; i < M; i++) x[i] = i % 7 - 3 + i % 5 * I;
    for (int j = 0; j < N; j++) y[j] = j % 3 + (j % 11 - 5) * I;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++) a[j][i] = i - j * I;

    anyblasHandle_t handle;
    anyblasStream_t stream;
    anyblasDeviceProperties_t device;
    CHECK(anyblasCreate(&handle, argc > 1 ? argv[1] : NULL));
    CHECK(anyblasGetProperties(handle, &device));
    CHECK(anyblasStreamCreate(handle, &stream));
    CHECK(anyblasSetStream(handle, stream));

    anyblasComplex *device_x = upload(handle, x, sizeof x);
    anyblasComplex *device_y = upload(handle, y, sizeof y);
    anyblasComplex *device_a = upload(handle, a, sizeof a);
    CHECK(anyblasCgerc(handle, M, N, &alpha, device_x, 1, device_y, 1, device_a, M));
    CHECK(anyblasStreamSynchronize(stream));
    CHECK(anyblasMemcpy(handle, updated, device_a, sizeof updated, anyblasMemcpyDeviceToHost));

    int wrong = 0;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++) wrong += updated[j][i] != a[j][i] + (alpha.x + alpha.y * I) * x[i] * conjf(y[j]);
    printf("cgerc on %s (%s): %d of %d elements are wrong\n", device.name, device.model, wrong, M * N);

    CHECK(anyblasFree(handle, device_x));
    CHECK(anyblasFree(handle, device_y));
    CHECK(anyblasFree(handle, device_a));
    CHECK(anyblasStreamDestroy(stream));
    CHECK(anyblasDestroy(handle));
    return wrong != 0;
}
