/* A program that knows nothing of anyblas: two products of the given side, with their sums checked. */
#include "expect.h"

void sgemm_(const char *, const char *, const int *, const int *, const int *, const float *, const float *,
            const int *, const float *, const int *, const float *, float *, const int *);

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    const int n = atoi(argv[1]);
    const float one = 1;
    float *a = calloc(3 * n * n, sizeof *a), *b = a + n * n, *c = b + n * n;
    for (int i = 0; i < 2 * n * n; i++) a[i] = rand() % 9 - 4;
    for (int pass = 0; pass < 2; pass++) sgemm_("n", "transpose", &n, &n, &n, &one, a, &n, b, &n, &one, c, &n);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) {
            float sum = 0;
            for (int l = 0; l < n; l++) sum += a[i + l * n] * b[j + l * n];
            EXPECT(c[i + j * n] == 2 * sum);
        }
    return 0;
}
