/* Preloaded, it stands for a limit on threads that has been reached. */

#include <errno.h>

int pthread_create(void *thread, const void *attributes, void *start, void *argument) { return EAGAIN; }
