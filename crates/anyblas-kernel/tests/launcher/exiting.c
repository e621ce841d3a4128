/* Stands in for NVRTC, which registers exit handlers during its first compile. Meanwhile another thread exits with 7. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static _Atomic int is_compiling;

static void destroy(void) {
    if (is_compiling) abort();
}

static void *leave(void *unused) { exit(7); }

int nvrtcCompileProgram(void) {
    is_compiling = 1;
    atexit(destroy);
    usleep(500000);
    pthread_create(&(pthread_t){0}, NULL, leave, NULL);
    usleep(500000);
    is_compiling = 0;
    return 1;
}

#define DOES_NOTHING(name) int nvrtc##name(void) { return 0; }
DOES_NOTHING(Version) DOES_NOTHING(CreateProgram) DOES_NOTHING(DestroyProgram)
DOES_NOTHING(GetProgramLogSize) DOES_NOTHING(GetProgramLog) DOES_NOTHING(GetCUBINSize) DOES_NOTHING(GetCUBIN)
