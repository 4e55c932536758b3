/* A stand-in for libcuda.so.1, for machines without an NVIDIA card: one device, whose memory is malloc's and whose
 * streams do their work at once. It has what Framestay and FFmpeg call in order to fill an encoder's frames. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ffnvcodec/dynlink_cuda.h>

enum { OUT_OF_MEMORY = 2, NOT_SUPPORTED = 801, TEXTURE_ALIGNMENT = 14, ALIGNMENT = 512 };

/* The context, and every stream and event. */
static int handle;

#define SUCCEEDS(name) int name() { return 0; }
#define GIVES_HANDLE(name) int name(void **made) { *made = &handle; return 0; }
/* FFmpeg loads these, and an encoder never calls them. */
#define UNSUPPORTED(name) int name() { return NOT_SUPPORTED; }

SUCCEEDS(cuInit)
SUCCEEDS(cuCtxPushCurrent_v2)
SUCCEEDS(cuCtxSynchronize)
SUCCEEDS(cuStreamSynchronize)
SUCCEEDS(cuStreamDestroy_v2)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventQuery)
SUCCEEDS(cuEventDestroy_v2)
GIVES_HANDLE(cuDevicePrimaryCtxRetain)
GIVES_HANDLE(cuCtxPopCurrent_v2)
GIVES_HANDLE(cuStreamCreate)
GIVES_HANDLE(cuEventCreate)

int cuGetErrorName(int status, const char **name) {
    *name = status == NOT_SUPPORTED ? "CUDA_ERROR_NOT_SUPPORTED" : "CUDA_ERROR_UNKNOWN";
    return 0;
}

int cuGetErrorString(int status, const char **text) {
    return cuGetErrorName(status, text);
}

int cuDeviceGetCount(int *count) {
    *count = 1;
    return 0;
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return 0;
}

/* The other one that is asked for says whether the card is integrated. */
int cuDeviceGetAttribute(int *value, int attribute) {
    *value = attribute == TEXTURE_ALIGNMENT ? ALIGNMENT : 0;
    return 0;
}

int cuDeviceGetName(char *name, int length) {
    snprintf(name, length, "NVIDIA stand-in");
    return 0;
}

int cuDeviceGetPCIBusId(char *address, int length) {
    snprintf(address, length, "0000:fe:00.0");
    return 0;
}

int cuDeviceGetUuid_v2(CUuuid *uuid) {
    memset(uuid, 0x5a, sizeof *uuid);
    return 0;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total) {
    *free_bytes = *total = (size_t)8 << 30;
    return 0;
}

int cuMemHostAlloc(void **start, size_t bytes) {
    *start = aligned_alloc(ALIGNMENT, (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT);
    return *start ? 0 : OUT_OF_MEMORY;
}

int cuMemAlloc_v2(void **start, size_t bytes) {
    return cuMemHostAlloc(start, bytes);
}

int cuMemFreeHost(void *start) {
    free(start);
    return 0;
}

int cuMemFree_v2(void *start) {
    return cuMemFreeHost(start);
}

int cuMemcpyAsync(void *to, const void *from, size_t bytes) {
    memcpy(to, from, bytes);
    return 0;
}

int cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D *copy) {
    const char *from = copy->srcMemoryType == CU_MEMORYTYPE_HOST ? copy->srcHost : (void *)(uintptr_t)copy->srcDevice;
    char *to = copy->dstMemoryType == CU_MEMORYTYPE_HOST ? copy->dstHost : (void *)(uintptr_t)copy->dstDevice;
    for (size_t row = 0; row < copy->Height; row++) {
        memcpy(to + (copy->dstY + row) * copy->dstPitch + copy->dstXInBytes,
               from + (copy->srcY + row) * copy->srcPitch + copy->srcXInBytes, copy->WidthInBytes);
    }
    return 0;
}

/* The tests list here the rest of what FFmpeg's headers load. */
#include "unsupported.h"
