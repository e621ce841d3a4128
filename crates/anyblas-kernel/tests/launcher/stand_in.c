/* Stands in for AMD's runtime and NVIDIA's driver: two devices of 64 MiB in host memory. It refuses what they would
   refuse, and runs two kernels by models of them: Step, and the product that checks a new device. A launch on a null
   pointer fails at the next wait. */
#define _GNU_SOURCE
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID = 1, OUT_OF_MEMORY = 2, NO_DEVICE = 100, BAD_IMAGE = 200, BAD_HANDLE = 400, FAULT = 700 };
enum { LOST = 999 };
enum { CAPACITY = 64 << 20, SLOTS = 64 };

#define ALSO(cuda, hip) extern __typeof(hip) cuda __attribute__((alias(#hip)));

typedef struct { int device, is_product; uint64_t time; } Object;
static struct { char *start; size_t bytes; int device; } blocks[SLOTS];
static size_t used[2];
static int pending;
static uint64_t launches;
static __thread int current;
/* As in HIP 7, it outlasts the calls that succeed. */
static __thread int last_error;

/* Set by the test: the device then fails for good. */
int lost;
/* Set by the test: streams are then captured in a graph of one copy, which may own one object. */
int capturing;
static struct { void *to, *object; const void *from; size_t bytes; void (*destroy)(void *); } graph;

/* What the test reads. */
int live_objects;
void *last_stream;

static int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
static int hidden(void) { return setting("CUDA_VISIBLE_DEVICES", 0) < 0; }
static int foreign(const Object *object) { return object && object->device != current; }

static int outside(const void *start, size_t bytes) {
    for (int i = 0; i < SLOTS; i++)
        if (blocks[i].device == current && blocks[i].start <= (char *)start &&
            (char *)start + bytes <= blocks[i].start + blocks[i].bytes)
            return 0;
    return 1;
}

int cuDriverGetVersion(int *version) { return *version = setting("STAND_IN_VERSION", 99000), 0; }
int hipInit(unsigned flags) { return hidden() ? NO_DEVICE : setting("STAND_IN_INIT", 0); }
int hipDrvGetErrorString(int status, const char **text) {
    return *text = status == FAULT ? "illegal address" : "refused", 0;
}
int hipGetDeviceCount(int *count) { return hidden() ? NO_DEVICE : (*count = 2, 0); }
int hipDeviceGet(int *device, int index) { return *device = index, 0; }
int hipDeviceGetName(char *name, int size, int device) { return snprintf(name, size, "Stand-in %d", device), 0; }
int hipDeviceTotalMem(size_t *bytes, int device) { return *bytes = CAPACITY, 0; }
int hipDeviceGetAttribute(int *value, int attribute, int device) { return *value = 104, attribute == 63 ? 0 : INVALID; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == 16 ? 104 : attribute == 75 ? 8 : attribute == 76 ? 6 * device
           : attribute == 97 ? 99 << 10 : attribute == 38 ? 40 << 20 : -1;
    return *value < 0 ? INVALID : 0;
}

int hipGetDevicePropertiesR0600(char *properties, int device) {
    memset(properties, 0x55, 1472);
    return strcpy(properties + 1160, device ? "gfx1100" : "gfx90a:sramecc+:xnack-"), 0;
}

int hipGetDevice(int *device) { return *device = current, 0; }
int hipSetDevice(int device) { return current = device, 0; }
int cuDevicePrimaryCtxRetain(intptr_t *context, int device) { return *context = 1000 + device, 0; }
int cuCtxGetCurrent(intptr_t *context) { return *context = 1000 + current, 0; }
int cuCtxSetCurrent(intptr_t context) { return current = context - 1000, 0; }

int hipDeviceSynchronize(void) { int status = lost ? LOST : pending; return pending = 0, status; }
int hipStreamSynchronize(Object *stream) { return foreign(stream) ? BAD_HANDLE : hipDeviceSynchronize(); }

int hipMalloc(void **start, size_t bytes) {
    if (lost) return LOST;
    if (bytes == 0) return INVALID;
    for (int i = 0; i < SLOTS && bytes <= CAPACITY - used[current]; i++)
        if (!blocks[i].start) {
            blocks[i].start = *start = aligned_alloc(256, bytes + 256 - bytes % 256);
            blocks[i].bytes = bytes, blocks[i].device = current, used[current] += bytes, live_objects++;
            return 0;
        }
    return last_error = OUT_OF_MEMORY;
}

int hipGetLastError(void) { int status = last_error; return last_error = 0, status; }

int hipFree(void *start) {
    for (int i = 0; i < SLOTS; i++)
        if (blocks[i].start == start && blocks[i].device == current) {
            free(start), used[current] -= blocks[i].bytes, live_objects--;
            return blocks[i].start = NULL, blocks[i].bytes = 0, 0;
        }
    return INVALID;
}

int hipHostMalloc(void **start, size_t bytes, unsigned flags) { return *start = malloc(bytes), 0; }
int hipHostRegister(void *start, size_t bytes, unsigned flags) { return bytes ? (live_objects++, 0) : INVALID; }
int hipHostUnregister(void *start) { return live_objects--, 0; }

static int move(int wrong, void *to, const void *from, size_t bytes, Object *stream) {
    return lost ? LOST : wrong || foreign(stream) ? INVALID : (memcpy(to, from, bytes), 0);
}
int hipMemcpyHtoDAsync(void *to, void *from, size_t n, Object *s) {
    if (capturing) return graph.to = to, graph.from = from, graph.bytes = n, 0;
    return move(outside(to, n), to, from, n, s);
}
int hipMemcpyDtoHAsync(void *to, void *from, size_t n, Object *s) { return move(outside(from, n), to, from, n, s); }
int hipMemcpyDtoDAsync(void *to, void *from, size_t n, Object *s) {
    return move(outside(to, n) || outside(from, n), to, from, n, s);
}
int hipMemsetD8Async(void *to, uint8_t byte, size_t n, Object *s) {
    return outside(to, n) || foreign(s) ? INVALID : (memset(to, byte, n), 0);
}

static int create(Object **object) { return *object = malloc(sizeof **object), **object = (Object){current}, 0; }
int hipStreamCreateWithFlags(Object **stream, unsigned flags) { return live_objects++, create(stream); }
int hipStreamDestroy(Object *stream) { return foreign(stream) ? BAD_HANDLE : (free(stream), live_objects--, 0); }
int hipStreamIsCapturing(Object *stream, int *status) { return *status = capturing, foreign(stream) ? BAD_HANDLE : 0; }
int hipEventQuery(Object *event) { return lost ? LOST : foreign(event) ? BAD_HANDLE : 0; }
int hipEventRecord(Object *event, Object *stream) {
    return event->time = launches, foreign(event) || foreign(stream) ? BAD_HANDLE : 0;
}
int hipEventElapsedTime(float *milliseconds, Object *start, Object *end) {
    return *milliseconds = end->time - start->time, 0;
}

int hipStreamGetCaptureInfo_v2(Object *stream, int *status, uint64_t *id, void **found, void *nodes, size_t *count) {
    return *found = &graph, hipStreamIsCapturing(stream, status);
}
int hipUserObjectCreate(void **object, void *contents, void (*destroy)(void *), unsigned references, unsigned flags) {
    return *object = contents, graph.destroy = destroy, references == 1 && flags == 1 ? 0 : INVALID;
}
int hipGraphRetainUserObject(void *owner, void *object, unsigned references, unsigned flags) {
    return graph.object = object, owner == &graph && references == 1 && flags == 1 ? 0 : INVALID;
}

/* Runs the graph and destroys it. Returns whether it owned an object. */
int finish_graph(void) {
    int owned = graph.object != NULL;
    memcpy(graph.to, graph.from, graph.bytes);
    if (owned) graph.destroy(graph.object);
    return graph.object = NULL, capturing = 0, owned;
}

int hipModuleLoadData(Object **module, const Elf64_Ehdr *image) {
    int machine = image->e_flags & 0xff, ours = machine == (current ? 0x41 : 0x3f);
    if (memcmp(image, ELFMAG, SELFMAG) || !(image->e_machine == EM_CUDA || (image->e_machine == EM_AMDGPU && ours)))
        return BAD_IMAGE;
    return create(module);
}

int hipModuleGetFunction(Object **function, Object *module, const char *name) {
    module->is_product = !strcmp(name, "anyblas_Sample");
    return *function = module, module->is_product || !strcmp(name, "anyblas_Step") ? 0 : INVALID;
}
int cuFuncSetAttribute(Object *function, int attribute, int value) { return foreign(function) ? BAD_HANDLE : 0; }

/* An f16 that holds a whole number. */
static int whole(uint16_t bits) { return (bits >> 15 ? -1 : 1) * ((1024 + bits % 1024) >> (25 - bits / 1024 % 32)); }

/* The tiles lie end to end in one allocation, which gives their sizes. */
static int multiply(uint16_t *a, uint16_t *b, float *c) {
    size_t sums = 0, k = 1;
    while (!outside(c, (sums + 1) * sizeof *c)) sums++;
    while (k * k * sums < (b - a) * ((uint16_t *)c - b)) k++;
    size_t n = ((uint16_t *)c - b) / k;
    for (size_t at = setting("STAND_IN_SKIPPED_SUMS", 0); at < sums; at++)
        for (size_t l = 0; l < k; l++) c[at] += whole(a[at / n * k + l]) * whole(b[at % n * k + l]);
    return 0;
}

int hipModuleLaunchKernel(Object *function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned rows,
                          unsigned layers, unsigned shared, Object *stream, void **parameters, void **extra) {
    if (lost) return LOST;
    if (foreign(function) || foreign(stream)) return BAD_HANDLE;
    if (x * y * z != 1 || rows * layers != 1 || extra || *(void **)parameters[0]) return INVALID;
    uint64_t *words = parameters[1];
    if (function->is_product) return multiply((uint16_t *)words[0], (uint16_t *)words[1], (float *)words[2]);
    if (threads != 64 || shared) return INVALID;
    uint32_t *state = (uint32_t *)words[0];
    if (outside(state, 4)) pending = FAULT; else *state = *state * 31 + words[1];
    return last_stream = stream, launches++, 0;
}

ALSO(hipEventCreateWithFlags, hipStreamCreateWithFlags) ALSO(hipEventDestroy, hipStreamDestroy)
ALSO(hipEventSynchronize, hipStreamSynchronize) ALSO(hipStreamQuery, hipStreamSynchronize)
ALSO(cuStreamQuery, hipStreamSynchronize)
ALSO(cuInit, hipInit) ALSO(cuGetErrorString, hipDrvGetErrorString) ALSO(cuDeviceGetCount, hipGetDeviceCount)
ALSO(cuDeviceGet, hipDeviceGet) ALSO(cuDeviceGetName, hipDeviceGetName) ALSO(cuDeviceTotalMem_v2, hipDeviceTotalMem)
ALSO(cuCtxSynchronize, hipDeviceSynchronize) ALSO(cuStreamSynchronize, hipStreamSynchronize)
ALSO(cuMemAlloc_v2, hipMalloc) ALSO(cuMemFree_v2, hipFree) ALSO(cuMemsetD8Async, hipMemsetD8Async)
ALSO(cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync) ALSO(cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync)
ALSO(cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync) ALSO(cuStreamCreate, hipStreamCreateWithFlags)
ALSO(cuStreamDestroy_v2, hipStreamDestroy) ALSO(cuEventCreate, hipStreamCreateWithFlags)
ALSO(cuEventDestroy_v2, hipStreamDestroy) ALSO(cuEventRecord, hipEventRecord)
ALSO(cuEventSynchronize, hipStreamSynchronize) ALSO(cuEventElapsedTime, hipEventElapsedTime)
ALSO(cuModuleLoadData, hipModuleLoadData) ALSO(cuModuleGetFunction, hipModuleGetFunction)
ALSO(cuMemHostRegister_v2, hipHostRegister) ALSO(cuMemHostUnregister, hipHostUnregister)
ALSO(cuMemHostAlloc, hipHostMalloc) ALSO(cuLaunchKernel, hipModuleLaunchKernel)
ALSO(cuStreamIsCapturing, hipStreamIsCapturing) ALSO(cuEventQuery, hipEventQuery)
ALSO(cuStreamGetCaptureInfo_v2, hipStreamGetCaptureInfo_v2) ALSO(cuUserObjectCreate, hipUserObjectCreate)
ALSO(cuGraphRetainUserObject, hipGraphRetainUserObject)
