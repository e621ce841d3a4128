/* Load and faults:
 *
 *     load DEVICE SCENARIO [COUNT]      or, for CBLAS, "drop-in" in place of a device
 *
 * The data are small integers, so every result is exact. A scenario that hangs is ended by an alarm. */
#define _GNU_SOURCE
/* A GPU's driver shuts down during `exit`, after which other threads rightly get errors. */
static _Atomic int is_exiting;
#define FAIL() (is_exiting ? pause() : (exit(3), 0))
#include "status.h"
#include <cblas.h>
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define EACH(i, len) for (long i = 0; i < (len); i++)
#define N ANYBLAS_OP_N
#define LOWER ANYBLAS_FILL_MODE_LOWER
#define UNIT ANYBLAS_DIAG_UNIT

static const float zero = 0, one = 1, two = 2;
static const char *device;
/* Null stands for the drop-in. */
static anyblasHandle_t shared;
static long count;

static anyblasHandle_t open_device(void) {
    anyblasHandle_t handle = NULL;
    if (strcmp(device, "drop-in") != 0) OK(anyblasCreate(&handle, device));
    return handle;
}

/* The operands of C = AB and of the triangular routines, in one array on the host and one where the calls run. */
typedef struct {
    anyblasHandle_t handle;
    int n, k;
    long len;
    float *host, *result, *memory;
} Problem;

static Problem prepare(anyblasHandle_t handle, unsigned seed, int n, int k) {
    Problem p = {handle, n, k, .len = 2l * n * k + (long)n * n + 2 * n};
    p.host = malloc(p.len * sizeof(float)), p.memory = p.result = malloc(p.len * sizeof(float));
    EACH(i, p.len) p.result[i] = p.host[i] = rand_r(&seed) % 3 - 1;
    if (handle) {
        OK(anyblasMalloc(handle, (void **)&p.memory, p.len * sizeof(float)));
        OK(anyblasMemcpy(handle, p.memory, p.host, p.len * sizeof(float), anyblasMemcpyHostToDevice));
    }
    return p;
}

/* Each triangular product is undone by a solve. The depth is at least the side. */
static void compute(const Problem *p) {
    const int n = p->n, k = p->k;
    float *a = p->memory, *b = a + (long)n * k, *c = b + (long)n * k, *x = c + (long)n * n, *y = x + n;
    if (!p->handle) {
        cblas_strmm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, n, n, 1, a, n, b, k);
        cblas_strsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasUnit, n, n, 1, a, n, b, k);
        cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, k, 1, a, n, b, k, 0, c, n);
        cblas_strmv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, n, a, n, x, 1);
        cblas_strsv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, n, a, n, x, 1);
        cblas_sgemv(CblasColMajor, CblasNoTrans, n, n, 1, c, n, x, 1, 0, y, 1);
        return;
    }
    OK(anyblasStrmm(p->handle, ANYBLAS_SIDE_LEFT, LOWER, N, UNIT, n, n, &one, a, n, b, k, b, k));
    OK(anyblasStrsm(p->handle, ANYBLAS_SIDE_LEFT, LOWER, N, UNIT, n, n, &one, a, n, b, k));
    OK(anyblasSgemm(p->handle, N, N, n, n, k, &one, a, n, b, k, &zero, c, n));
    OK(anyblasStrmv(p->handle, LOWER, N, UNIT, n, a, n, x, 1));
    OK(anyblasStrsv(p->handle, LOWER, N, UNIT, n, a, n, x, 1));
    OK(anyblasSgemv(p->handle, N, n, n, &one, c, n, x, 1, &zero, y, 1));
}

/* Checks y = Cx, and C by its product with weights that are all different. */
static void check(Problem *p) {
    const long n = p->n, k = p->k;
    const float *a = p->result, *b = a + n * k, *c = b + n * k, *x = c + n * n, *y = x + n;
    float squares = 0, dot;
    EACH(i, 2 * n * k) squares += p->host[i] != 0 && i < 1 << 24;
    if (p->handle) {
        OK(anyblasSdot(p->handle, 2 * n * k < 1 << 24 ? 2 * n * k : 1 << 24, p->memory, 1, p->memory, 1, &dot));
        OK(anyblasMemcpy(p->handle, p->result, p->memory, p->len * sizeof(float), anyblasMemcpyDeviceToHost));
        OK(anyblasFree(p->handle, p->memory));
        EXPECT(dot == squares);
    }
    EACH(i, 2 * n * k) EXPECT(a[i] == p->host[i]);
    double *weighted = calloc(k + 2 * n, sizeof *weighted), *difference = weighted + k, *product = difference + n;
    EACH(j, n)
        EACH(l, k) weighted[l] += b[l + j * k] * (j + 1.0);
    EACH(l, k)
        EACH(i, n) difference[i] += a[i + l * n] * weighted[l];
    EACH(j, n)
        EACH(i, n) difference[i] -= c[i + j * n] * (j + 1.0), product[i] += c[i + j * n] * x[j];
    EACH(i, n) EXPECT(difference[i] == 0 && product[i] == y[i] && x[i] == p->host[x - a + i]);
    free(weighted), free(p->host), free(p->result);
}

static void solve(anyblasHandle_t handle, unsigned seed, int n, int k) {
    Problem p = prepare(handle, seed, n, k);
    compute(&p);
    check(&p);
}

/* Tiny, deep enough to be split over a workspace, or large enough for the CPU's threads. */
static void solve_any(anyblasHandle_t handle, unsigned seed) {
    const int shapes[8][2] = {{3, 3}, {7, 9}, {16, 16}, {33, 40}, {24, 4096}, {24, 4096}, {65, 70}, {160, 160}};
    solve(handle, seed, shapes[seed % 8][0], shapes[seed % 8][1]);
}

static pthread_barrier_t start_line;

/* Runs threads that all start together, and waits for them if `join` is set. Each is given its number. */
static void run_threads(long threads, size_t stack_bytes, void *(*work)(void *), int join) {
    pthread_t ids[256];
    pthread_attr_t attributes;
    EXPECT(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack_bytes));
    EXPECT(!pthread_barrier_init(&start_line, NULL, threads + 1));
    EACH(i, threads) EXPECT(!pthread_create(&ids[i], &attributes, work, (void *)i));
    pthread_barrier_wait(&start_line);
    EACH(i, join ? threads : 0) EXPECT(!pthread_join(ids[i], NULL));
}

static void *on_the_shared_handle(void *number) {
    pthread_barrier_wait(&start_line);
    EACH(i, count) solve_any(shared, (long)number + 257 * i);
    return NULL;
}

static void *on_a_handle_and_stream_of_its_own(void *number) {
    anyblasStream_t stream;
    pthread_barrier_wait(&start_line);
    anyblasHandle_t handle = open_device();
    OK(anyblasStreamCreate(handle, &stream));
    OK(anyblasSetStream(handle, stream));
    EACH(i, count) solve_any(handle, (long)number + 257 * i);
    OK(anyblasDestroy(handle));
    OK(anyblasStreamDestroy(stream));
    return NULL;
}

static void *from_opening_the_device_on(void *unused) {
    pthread_barrier_wait(&start_line);
    anyblasHandle_t handle = open_device();
    EACH(seed, 8) solve_any(handle, seed);
    solve(handle, 0, count, count);
    return unused;
}

static atomic_long solved;

static void *for_ever(void *number) {
    pthread_barrier_wait(&start_line);
    for (unsigned seed = (long)number;; seed++, solved++) solve_any(shared, seed);
    return NULL;
}

static void one_handle(void) { run_threads(256, 1 << 20, on_the_shared_handle, 1); }

static void many_handles(void) { run_threads(256, 1 << 20, on_a_handle_and_stream_of_its_own, 1); }

static void small_stacks(void) { run_threads(2, 128 << 10, from_opening_the_device_on, 1); }

static void openmp(void) {
    omp_set_max_active_levels(2);
#pragma omp parallel for num_threads(4) schedule(dynamic)
    EACH(outer, count) {
#pragma omp parallel for num_threads(3)
        EACH(inner, 8) solve_any(shared, 8 * outer + inner);
    }
}

static void expect_success_of(pid_t child) {
    int status;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    if (status != 0) fprintf(stderr, "a child ended with the wait status %#x\n", status);
    EXPECT(status == 0);
}

static void *allocating_for_ever(void *pointer) {
    for (;;) OK(anyblasMalloc(shared, &pointer, 1) ?: anyblasFree(shared, pointer));
    return NULL;
}

/* The first children are made while the threads are still in their first call. */
static void forks(void) {
    if (shared) EXPECT(!pthread_create(&(pthread_t){0}, NULL, allocating_for_ever, NULL));
    run_threads(3, 1 << 20, for_ever, 0);
    EACH(i, count) {
        pid_t child = fork();
        if (child == 0) {
            alarm(60);
            solve(shared, i, 160, 160);
            _exit(0);
        }
        expect_success_of(child);
    }
    for (long before = solved; solved < before + 8;) usleep(1000);
}

static void *opening_and_then_for_ever(void *number) {
    shared = open_device();
    return for_ever(number);
}

/* Children are made while a thread opens the GPU, compiles and computes. One that is refused takes the CPU. */
static void forks_from_a_gpu(void) {
    EXPECT(!pthread_barrier_init(&start_line, NULL, 1));
    EXPECT(!pthread_create(&(pthread_t){0}, NULL, opening_and_then_for_ever, NULL));
    for (long children = 0; children < count || solved < 2; children++) {
        usleep(20000);
        pid_t child = fork();
        if (child == 0) {
            anyblasHandle_t handle;
            alarm(60);
            if (shared) EXPECT(ends(anyblasSynchronize(shared), ANYBLAS_STATUS_NOT_INITIALIZED, "fork first"));
            if (anyblasCreate(&handle, device) == ANYBLAS_STATUS_SUCCESS) {
                EXPECT(!shared);
            } else {
                EXPECT(strstr(anyblasGetLastError(), "fork first"));
                OK(anyblasCreate(&handle, "cpu"));
            }
            solve(handle, 0, 7, 9);
            _exit(0);
        }
        expect_success_of(child);
    }
    for (long before = solved; solved < before + 2;) usleep(1000);
    is_exiting = 1;
}

/* Runs after the handlers of drivers and compilers, and gives the other threads time to use what those destroyed. */
static void linger(void) { usleep(300000); }

/* Leaves with threads in calls and, on a GPU, with work queued. */
static void exits(void) {
    Problem p = prepare(shared, 0, 160, 160);
    run_threads(4, 1 << 20, for_ever, 0);
    while (solved < count) usleep(100);
    EACH(i, count ? 8 : 0) compute(&p);
    is_exiting = 1;
    exit(0);
}

static void solve_on_a_new_handle(void) { solve(open_device(), 0, 7, 9); }

/* The handler is either the first to use the device, or uses kernels that are loaded already. */
static void exit_handler(void) {
    EACH(i, count) solve_on_a_new_handle();
    atexit(solve_on_a_new_handle);
}

static long pages(int field) {
    long sizes[2];
    FILE *file = fopen("/proc/self/statm", "r");
    EXPECT(file && fscanf(file, "%ld %ld", &sizes[0], &sizes[1]) == 2 && !fclose(file));
    return sizes[field];
}

/* The heap in use, the resident memory, and the memory that CUDA has handed out. Lavapipe's is the host's. */
static void measure(long bytes[3]) {
    struct mallinfo2 heap = mallinfo2();
    size_t unused = 0, total = 0;
    if (strncmp(device, "cuda", 4) == 0) {
        int (*ask)(size_t *, size_t *) = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemGetInfo_v2");
        EXPECT(ask && ask(&unused, &total) == 0);
    }
    bytes[0] = heap.uordblks + heap.hblkhd, bytes[1] = pages(1) * getpagesize(), bytes[2] = total - unused;
}

static void mixed_calls(long calls) {
    Problem p = prepare(shared, 0, 7, 9);
    EACH(step, calls / 8) {
        float *a = p.memory, *c = a + 2 * 7 * 9;
        compute(&p);
        if (shared) {
            OK(anyblasSimatcopy(shared, ANYBLAS_OP_T, 3, 5, &one, c, 3, 5));
            INVALID(anyblasSgemm(shared, N, N, 7, 7, 7, &one, a, step % 7, a, 7, &one, c, 7), "lda");
        } else {
            cblas_ssyrk(CblasColMajor, CblasLower, CblasNoTrans, 7, 9, 1, a, 7, 0, c, 7);
            cblas_sgemm_batch_strided(CblasRowMajor, CblasTrans, CblasTrans, 2, 2, 2, 1, a, 2, 4, a, 2, 4, 0, c, 2, 4,
                                      9);
        }
        if (step % 256 != 0) continue;
        anyblasHandle_t handle = open_device();
        anyblasStream_t stream;
        anyblasEvent_t event;
        if (handle) {
            OK(anyblasStreamCreate(handle, &stream));
            OK(anyblasSetStream(handle, stream));
            OK(anyblasEventCreate(&event));
            OK(anyblasEventRecord(handle, event));
        }
        solve_any(handle, step / 256);
        if (handle) {
            OK(anyblasEventDestroy(event));
            OK(anyblasDestroy(handle));
            OK(anyblasStreamDestroy(stream));
        }
    }
    compute(&p);
    check(&p);
}

/* A leak of 4 bytes a call, or of one allocation in 300 calls, would show on the heap in a million of them. */
static void flat_memory(void) {
    long before[3], after[3];
    mixed_calls(8 * 8 * 256);
    measure(before);
    mixed_calls(count);
    measure(after);
    printf("grew by %ld bytes of heap, %ld resident, %ld on CUDA\n", after[0] - before[0], after[1] - before[1],
           after[2] - before[2]);
    EXPECT(after[0] - before[0] < 100000 && after[1] - before[1] < 8 << 20 && after[2] - before[2] <= 0);
}

/* RLIMIT_NPROC does not bind root, so the program takes the place of the C library. */
static atomic_long threads_left = 1 << 20, threads_refused;

int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*work)(void *), void *argument) {
    if (threads_left-- <= 0) {
        threads_refused++;
        return EAGAIN;
    }
    return ((typeof(&pthread_create))dlsym(RTLD_NEXT, "pthread_create"))(id, attributes, work, argument);
}

static void thread_limit(void) {
    threads_left = count;
    EACH(seed, 3) solve(shared, seed, 500, 500);
    EXPECT(threads_refused > 0);
}

/* Each child has less room for stacks and panels than the one before, and the last has none. */
static void address_space_limit(void) {
    for (long spare = 64 << 20; spare > 0; spare /= 4) {
        pid_t child = fork();
        if (child == 0) {
            struct rlimit old, limit;
            Problem p = prepare(shared, 0, 700, 700);
            EXPECT(!getrlimit(RLIMIT_AS, &old));
            limit = (struct rlimit){pages(0) * getpagesize() + spare, old.rlim_max};
            EXPECT(!setrlimit(RLIMIT_AS, &limit));
            compute(&p);
            EXPECT(!setrlimit(RLIMIT_AS, &old));
            check(&p);
            _exit(0);
        }
        expect_success_of(child);
    }
}

static void impossible_sizes(void) {
    const int64_t big = 1ll << 40, huge = 1ll << 47;
    Problem p = prepare(shared, 0, 7, 9);
    float *a = p.memory, *c = a + 64, sum;
    void *pointer;
    for (size_t bytes = huge; bytes; bytes *= 2) {
        const char *cause =
            strcmp(device, "cpu") == 0 || bytes > INT64_MAX ? "out of memory" : "the limit of one allocation is";
        EXPECT(ends(anyblasMalloc(shared, &pointer, bytes), ANYBLAS_STATUS_ALLOC_FAILED, cause));
    }
    EXPECT(ends(anyblasSimatcopy_64(shared, ANYBLAS_OP_T, 1 << 22, 1 << 23, &one, a, 1 << 22, 1 << 23),
                ANYBLAS_STATUS_ALLOC_FAILED, "allocate"));
    INVALID(anyblasSgemm_64(shared, N, N, big, big, big, &one, a, big, a, big, &zero, c, big), "needs");
    INVALID(anyblasSgemm_64(shared, N, N, INT64_MAX, 1, 1, &one, a, INT64_MAX, a, 1, &zero, c, INT64_MAX), "limit");
    INVALID(anyblasSgemmStridedBatched_64(shared, N, N, 1, 1, 1, &one, a, 1, 0, a, 1, 0, &zero, c, 1, big, big),
            "needs");
    INVALID(anyblasSgemmStridedBatched_64(shared, N, N, 1, 1, 1, &one, a, 1, 0, a, 1, 0, &zero, c, 1, -big, big),
            "needs");
    INVALID(anyblasSgbmv_64(shared, N, 1, 1, INT64_MAX, INT64_MAX, &one, a, INT64_MAX, a, 1, &zero, c, 1), "lda");
    INVALID(anyblasStpmv_64(shared, LOWER, N, UNIT, huge, a, c, 1), "needs");
    INVALID(anyblasSsum_64(shared, big, a, INT64_MIN, &sum), "limit");
    INVALID(anyblasSimatcopy_64(shared, N, big, big, &two, a, INT64_MAX, big), "limit");
    INVALID(anyblasSconvgemm_64(shared, 151, huge, 1, 1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1, a, a, c), "limit");
    INVALID(anyblasSconvgemm_64(shared, 151, 1, 4, 4, 1, 1, 0, 0, 1, 1, 1, 1, INT64_MAX, 1, a, a, c), "limit");
    compute(&p);
    check(&p);
}

/* Takes all but `count` MiB of a real GPU. */
static void full_gpu(void) {
    Problem p = prepare(shared, 0, 4096, 4096);
    void *spare, *pointer;
    OK(anyblasMalloc(shared, &spare, count << 20));
    for (size_t bytes = 16ul << 30; bytes >= 1 << 20; bytes /= 2)
        while (anyblasMalloc(shared, &pointer, bytes) == ANYBLAS_STATUS_SUCCESS) {}
    EXPECT(strstr(anyblasGetLastError(), "out of memory"));
    OK(anyblasFree(shared, spare));
    compute(&p);
    check(&p);
}

static void poke(float *address, float value) {
    OK(anyblasMemcpy(shared, address, &value, sizeof value, anyblasMemcpyHostToDevice));
}

static float peek(const float *address) {
    float value;
    OK(anyblasMemcpy(shared, &value, address, sizeof value, anyblasMemcpyDeviceToHost));
    return value;
}

/* A matrix of more than 2^32 elements, all zero but a few. On the CPU the rest takes no memory until it is written. */
static void huge_operands(void) {
    const int64_t n = (1 << 16) + 16, len = n * n, far = 1ll << 30, wrapped = len - 1 - (1ll << 32);
    const int on_host = strcmp(device, "cpu") == 0;
    float *a, *x, result;
    int64_t index;
    if (on_host) {
        a = mmap(NULL, len * sizeof *a, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        EXPECT(a != MAP_FAILED);
        madvise(a, len * sizeof *a, MADV_HUGEPAGE);
    } else {
        OK(anyblasMalloc(shared, (void **)&a, len * sizeof *a));
    }
    OK(anyblasMalloc(shared, (void **)&x, 4 * n * sizeof *x));
    float *y = x + 2 * n;
    poke(a + len - 1, 4), poke(a + wrapped, 3), poke(x + n - 1, 2), poke(x + 2 * n - 1, -1);

    OK(anyblasIsamax_64(shared, len, a, 1, &index));
    OK(anyblasSnrm2_64(shared, len, a, 1, &result));
    EXPECT(index == len && result > 4.99999 && result < 5.00001);
    OK(anyblasSgemv(shared, ANYBLAS_OP_T, n, n, &one, a, n, x, 1, &zero, y, 1));
    EXPECT(peek(y + n - 1) == 8);
    OK(anyblasSgemm(shared, N, N, n, 2, n, &one, a, n, x, n, &zero, y, n));
    EXPECT(peek(y + n - 1) == 8 && peek(y + 2 * n - 1) == -4 && peek(y + wrapped % n) == 0);

    /* A 5 x 5 matrix whose last column is 2^32 elements after its first. */
    float *corner = a + 4 * far + 4;
    EACH(i, 5) poke(x + i, i + 1);
    OK(anyblasSger(shared, 5, 5, &one, x, 1, x, 1, a, far));
    OK(anyblasSsyrk(shared, LOWER, N, 5, 1, &one, x, 5, &one, a, far));
    OK(anyblasSgemm(shared, N, N, 5, 5, 1, &one, x, 5, x, 1, &one, a, far));
    OK(anyblasStrsm(shared, ANYBLAS_SIDE_LEFT, LOWER, N, UNIT, 5, 5, &two, x + 8, 5, a, far));
    OK(anyblasSscal(shared, 5, &two, a + 4, far));
    OK(anyblasSgemmStridedBatched(shared, N, N, 1, 1, 1, &one, x, 1, 0, x, 1, 1, &one, a + 4, 1, far, 5));
    OK(anyblasSomatcopy(shared, ANYBLAS_OP_T, 5, 5, &one, a, far, y, 5));
    EXPECT(peek(corner) == 305 && peek(y + 24) == 305 && peek(a + 4) == 61);
    if (on_host) return;
    OK(anyblasSscal_64(shared, len, &two, a, 1));
    OK(anyblasSger(shared, n, n, &one, x, 1, x, 1, a, n));
    OK(anyblasSgemm(shared, N, ANYBLAS_OP_T, n, n, 2, &one, x, n, x, n, &one, a, n));
    EXPECT(peek(a + len - 1) == 17 && peek(a + wrapped) == 6);
}

int main(int argc, char **argv) {
#define SCENARIO(name) \
    { #name, name }
    const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(one_handle),       SCENARIO(many_handles), SCENARIO(small_stacks),
        SCENARIO(openmp),           SCENARIO(forks),        SCENARIO(exits),
        SCENARIO(flat_memory),      SCENARIO(thread_limit), SCENARIO(address_space_limit),
        SCENARIO(impossible_sizes), SCENARIO(full_gpu),     SCENARIO(huge_operands),
        SCENARIO(exit_handler),     SCENARIO(forks_from_a_gpu),
    };
    EXPECT(argc >= 3);
    device = argv[1], count = argc > 3 ? atol(argv[3]) : 0;
    alarm(600);
    EACH(i, (long)(sizeof scenarios / sizeof *scenarios)) {
        if (strcmp(scenarios[i].name, argv[2]) != 0) continue;
        void (*run)(void) = scenarios[i].run;
        if (run == exits) atexit(linger);
        if (run != small_stacks && run != many_handles && run != exit_handler && run != forks_from_a_gpu)
            shared = open_device();
        run();
        return 0;
    }
    return 2;
}
