// A stand-in for libamdhip64.so, for tests on machines with no AMD GPU. It has devices, memory and a code loader, but it
// cannot compute: a kernel does nothing, so every result is zeros.
//
//   STAND_IN_DEVICES   one MACHINE=CHIP for each device, with spaces between; MACHINE is the low byte of e_flags
//   STAND_IN_REFUSAL   what loading another chip's code returns: 209 (the default) or 303
//   STAND_IN_LAUNCH    "hang" or "fault": what a kernel does instead of nothing
//   STAND_IN_ONE_UUID  every device reports the same UUID, as consumer cards do
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SUCCESS = 0, NO_DEVICE = 100, NO_BINARY = 209, INIT_FAILED = 303, NOT_SUPPORTED = 801 };
enum { MAX_DEVICES = 8, ELF_FLAGS_OFFSET = 48 };

// The start of hipDeviceProp_tR0000.
typedef struct {
  char name[256];
  size_t memory;
  char between[132];
  char architecture[256];
} properties;

typedef struct {
  int machine;
  char chip[64];
} device;

static device devices[MAX_DEVICES];
static int device_count;
static __thread device *current;

static int is(const char *variable, const char *value) {
  const char *set = getenv(variable);
  return set && strcmp(set, value) == 0;
}

int hipInit(unsigned flags) {
  const char *rest = getenv("STAND_IN_DEVICES");
  int used = 0;
  device_count = 0;
  while (rest && device_count < MAX_DEVICES &&
         sscanf(rest, " %d=%63s%n", &devices[device_count].machine, devices[device_count].chip, &used) == 2) {
    rest += used;
    device_count++;
  }
  return device_count ? SUCCESS : NO_DEVICE;
}

const char *hipGetErrorName(int error) {
  switch (error) {
    case NO_DEVICE: return "hipErrorNoDevice";
    case NO_BINARY: return "hipErrorNoBinaryForGpu";
    case INIT_FAILED: return "hipErrorSharedObjectInitFailed";
    default: return "hipErrorNotSupported";
  }
}
const char *hipGetErrorString(int error) { return "refused by the stand-in"; }

int hipGetDeviceCount(int *count) { return *count = device_count, SUCCESS; }
int hipDeviceGet(int *handle, int index) { return *handle = index, SUCCESS; }
int hipDeviceGetName(char *name, int size, int index) { return snprintf(name, size, "Stand-in %d", index), SUCCESS; }
int hipDeviceGetAttribute(int *value, int attribute, int index) { return *value = 65536, SUCCESS; }
int hipDeviceCanAccessPeer(int *can, int index, int peer) { return *can = 0, SUCCESS; }

int hipDeviceGetUuid(char *uuid, int index) {
  memset(uuid, is("STAND_IN_ONE_UUID", "1") ? 0x58 : index + 1, 16);
  return SUCCESS;
}

int hipGetDeviceProperties(properties *out, int index) {
  memset(out, 0, sizeof *out);
  out->memory = (size_t)8 << 30;
  strcpy(out->architecture, devices[index].chip);
  return SUCCESS;
}

// A context is its device. The stack of contexts is one deep, which is all that one device at a time needs.
int hipDevicePrimaryCtxRetain(device **context, int index) { return *context = &devices[index], SUCCESS; }
int hipSetDevice(int index) { return current = &devices[index], SUCCESS; }
int hipCtxSetCurrent(device *context) { return current = context, SUCCESS; }
int hipCtxPushCurrent(device *context) { return current = context, SUCCESS; }
int hipCtxGetCurrent(device **context) { return *context = current, SUCCESS; }

int hipModuleLoadDataEx(void **module, const uint8_t *image) {
  if (image[ELF_FLAGS_OFFSET] != current->machine) return is("STAND_IN_REFUSAL", "303") ? INIT_FAILED : NO_BINARY;
  return *module = current, SUCCESS;
}
int hipFuncGetAttribute(int *value) { return *value = 0, SUCCESS; }

int hipModuleLaunchKernel(void) {
  while (is("STAND_IN_LAUNCH", "hang")) pause();
  if (is("STAND_IN_LAUNCH", "fault")) {
    fputs("Memory access fault by GPU node-1 (Agent handle: 0x1) on address 0x1000. Reason: Page not present.\n", stderr);
    abort();
  }
  return SUCCESS;
}

// Device memory is host memory, and every stream has always finished.
int hipMalloc(void **memory, size_t size) {
  *memory = memset(aligned_alloc(256, (size | 255) + 1), 0, size);
  return SUCCESS;
}
int hipFree(void *memory) { return free(memory), SUCCESS; }
int hipHostGetDevicePointer(void **memory, void *host) { return *memory = host, SUCCESS; }
int hipMemcpy(void *to, const void *from, size_t size) { return memmove(to, from, size), SUCCESS; }
int hipMemset(void *to, int value, size_t size) { return memset(to, value, size), SUCCESS; }
int hipLaunchHostFunc(void *stream, void (*function)(void *), void *data) { return function(data), SUCCESS; }

int hipMemsetD16Async(uint16_t *to, uint16_t value, size_t count) {
  while (count--) to[count] = value;
  return SUCCESS;
}

int hipMemsetD32Async(uint32_t *to, uint32_t value, size_t count) {
  while (count--) to[count] = value;
  return SUCCESS;
}

// Callers pass more arguments than these read, which the calling convention allows.
#define ALLOCATES(name) int name(void **memory, size_t size) { return hipMalloc(memory, size); }
#define FREES(name) int name(void *memory) { return hipFree(memory); }
#define COPIES(name) int name(void *to, const void *from, size_t size) { return hipMemcpy(to, from, size); }
#define FILLS(name) int name(void *to, int value, size_t size) { return hipMemset(to, value, size); }
#define GIVES_HANDLE(name) int name(void **handle) { return *handle = devices, SUCCESS; }
#define SUCCEEDS(name) int name(void) { return SUCCESS; }
#define REFUSES(name) int name(void) { return NOT_SUPPORTED; }

ALLOCATES(hipHostMalloc) ALLOCATES(hipMallocAsync) ALLOCATES(hipMallocFromPoolAsync) ALLOCATES(hipMallocManaged)
FREES(hipFreeAsync) FREES(hipHostFree)
COPIES(hipMemcpyAsync) COPIES(hipMemcpyHtoDAsync)
FILLS(hipMemsetAsync) FILLS(hipMemsetD8Async)
GIVES_HANDLE(hipEventCreate) GIVES_HANDLE(hipEventCreateWithFlags) GIVES_HANDLE(hipMemPoolCreate)
GIVES_HANDLE(hipModuleGetFunction) GIVES_HANDLE(hipStreamCreateWithFlags)
SUCCEEDS(hipCtxPopCurrent) SUCCEEDS(hipDeviceEnablePeerAccess) SUCCEEDS(hipDevicePrimaryCtxRelease)
SUCCEEDS(hipEventDestroy) SUCCEEDS(hipEventQuery) SUCCEEDS(hipEventRecord) SUCCEEDS(hipEventSynchronize)
SUCCEEDS(hipFuncSetAttribute) SUCCEEDS(hipGetLastError) SUCCEEDS(hipHostRegister) SUCCEEDS(hipHostUnregister)
SUCCEEDS(hipMemPoolDestroy) SUCCEEDS(hipMemPoolSetAttribute) SUCCEEDS(hipMemPoolTrimTo) SUCCEEDS(hipMemPrefetchAsync)
SUCCEEDS(hipModuleUnload) SUCCEEDS(hipStreamDestroy) SUCCEEDS(hipStreamSynchronize) SUCCEEDS(hipStreamWaitEvent)
REFUSES(hipEventElapsedTime) REFUSES(hipGraphAddEmptyNode) REFUSES(hipGraphAddEventRecordNode)
REFUSES(hipGraphAddKernelNode) REFUSES(hipGraphAddMemsetNode) REFUSES(hipGraphCreate) REFUSES(hipGraphDestroy)
REFUSES(hipGraphExecDestroy) REFUSES(hipGraphInstantiate) REFUSES(hipGraphLaunch) REFUSES(hipLaunchKernel)
REFUSES(hipMemPoolGetAttribute) REFUSES(hipModuleGetGlobal) REFUSES(hipModuleLoadData)
