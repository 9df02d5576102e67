/* A stand-in libvulkan.so.1, which passes calls on to REAL_LOADER and misbehaves on request:
 *
 *   FAULTY_RANK      the only rank under mpirun that misbehaves
 *   LOSE_AT_WAIT     the device is lost from this wait for a fence on, counted from 1
 *   LOSE_AT_SUBMIT   the same for a submission
 *   FAIL_ALLOCATION  this allocation fails
 *   FREE_KIB         the device has VK_EXT_memory_budget, and this much of it is free
 *   STALL_MS         every wait for a fence takes this much longer
 *   GROUPS_FILE      gets a line with the workgroups that cast rays in each submission
 *
 * It aborts if a submission does not end with a barrier to the host.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT_OF_DEVICE_MEMORY = -2, DEVICE_LOST = -4, MEMORY_BUDGET = 1000237000, HEAPS = 16, HOST_STAGE = 0x4000, MOST_DEVICES = 8 };
typedef struct { int type; void *next; uint32_t waits; void *semaphores, *stages; uint32_t count; void **commands; } Batch;
typedef struct { char name[256]; uint32_t version; } Extension;
typedef struct Chain { int type; struct Chain *next; uint64_t budget[HEAPS], usage[HEAPS]; } Chain;

static void *(*real_vkGetDeviceProcAddr)(void *, const char *);
static int (*real_vkWaitForFences)(void *, uint32_t, void *, uint32_t, uint64_t);
static int (*real_vkQueueSubmit)(void *, uint32_t, void *, void *);
static int (*real_vkQueueWaitIdle)(void *);
static int (*real_vkAllocateMemory)(void *, void *, void *, void *);
static void (*real_vkCmdDispatch)(void *, uint32_t, uint32_t, uint32_t);
static void (*real_vkCmdPushConstants)(void *, void *, uint32_t, uint32_t, uint32_t, void *);
static void (*real_vkCmdPipelineBarrier)(void *, uint32_t, uint32_t, uint32_t, uint32_t, void *, uint32_t, void *, uint32_t, void *);
static int (*real_vkEnumerateDeviceExtensionProperties)(void *, char *, uint32_t *, Extension *);
static void (*real_vkGetPhysicalDeviceMemoryProperties2)(void *, Chain *);
static long waits, submissions, allocations, groups;
static int is_lost, is_casting;
static void *barriers_to_host[MOST_DEVICES];
static int devices;

static long setting(const char *name) {
    const char *faulty = getenv("FAULTY_RANK"), *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (faulty && rank && strcmp(faulty, rank)) return 0;
    return getenv(name) ? atol(getenv(name)) : 0;
}

static int own_vkWaitForFences(void *device, uint32_t count, void *fences, uint32_t all, uint64_t ns) {
    int result = real_vkWaitForFences(device, count, fences, all, ns);
    usleep(1000 * setting("STALL_MS"));
    is_lost |= ++waits == setting("LOSE_AT_WAIT");
    return is_lost ? DEVICE_LOST : result;
}

static int own_vkQueueSubmit(void *queue, uint32_t count, Batch *batches, void *fence) {
    int has_barrier = 0;
    for (int at = 0; at < devices; at++) has_barrier |= batches->commands[batches->count - 1] == barriers_to_host[at];
    if (!has_barrier) abort();
    FILE *file = getenv("GROUPS_FILE") ? fopen(getenv("GROUPS_FILE"), "a") : NULL;
    if (file) {
        fprintf(file, "%ld\n", groups);
        fclose(file);
    }
    groups = 0;
    is_lost |= ++submissions == setting("LOSE_AT_SUBMIT");
    return is_lost ? DEVICE_LOST : real_vkQueueSubmit(queue, count, batches, fence);
}

static int own_vkQueueWaitIdle(void *queue) {
    return is_lost ? DEVICE_LOST : real_vkQueueWaitIdle(queue);
}

static int own_vkAllocateMemory(void *device, void *info, void *allocator, void *memory) {
    if (++allocations == setting("FAIL_ALLOCATION")) return OUT_OF_DEVICE_MEMORY;
    return real_vkAllocateMemory(device, info, allocator, memory);
}

static void own_vkCmdPipelineBarrier(void *commands, uint32_t from, uint32_t to, uint32_t flags, uint32_t memories,
                                     void *memory, uint32_t buffers, void *buffer, uint32_t images, void *image) {
    if (to & HOST_STAGE && devices < MOST_DEVICES) barriers_to_host[devices++] = commands;
    real_vkCmdPipelineBarrier(commands, from, to, flags, memories, memory, buffers, buffer, images, image);
}

/* Only the raycaster's constants have room for a camera. */
static void own_vkCmdPushConstants(void *commands, void *layout, uint32_t stages, uint32_t offset, uint32_t size, void *values) {
    is_casting = size > 48;
    real_vkCmdPushConstants(commands, layout, stages, offset, size, values);
}

static void own_vkCmdDispatch(void *commands, uint32_t x, uint32_t y, uint32_t z) {
    if (is_casting) groups += (long)x * y * z;
    real_vkCmdDispatch(commands, x, y, z);
}

static int own_vkEnumerateDeviceExtensionProperties(void *device, char *layer, uint32_t *count, Extension *out) {
    int result = real_vkEnumerateDeviceExtensionProperties(device, layer, count, out);
    if (setting("FREE_KIB")) {
        if (out) out[*count] = (Extension){"VK_EXT_memory_budget", 1};
        ++*count;
    }
    return result;
}

static void own_vkGetPhysicalDeviceMemoryProperties2(void *device, Chain *properties) {
    real_vkGetPhysicalDeviceMemoryProperties2(device, properties);
    Chain *memory = properties->next;
    if (!setting("FREE_KIB") || !memory || memory->type != MEMORY_BUDGET) return;
    for (int heap = 0; heap < HEAPS; heap++) {
        memory->usage[heap] = 100 << 20;
        memory->budget[heap] = memory->usage[heap] + 1024 * setting("FREE_KIB");
    }
}

static void *own_vkGetDeviceProcAddr(void *device, const char *name);

#define WRAP(function) \
    if (real && !strcmp(name, #function)) { real_##function = real; return own_##function; }

static void *wrap(const char *name, void *real) {
    WRAP(vkGetDeviceProcAddr)
    WRAP(vkWaitForFences)
    WRAP(vkQueueSubmit)
    WRAP(vkQueueWaitIdle)
    WRAP(vkAllocateMemory)
    WRAP(vkCmdPipelineBarrier)
    WRAP(vkCmdPushConstants)
    WRAP(vkCmdDispatch)
    WRAP(vkEnumerateDeviceExtensionProperties)
    WRAP(vkGetPhysicalDeviceMemoryProperties2)
    return real;
}

static void *own_vkGetDeviceProcAddr(void *device, const char *name) {
    return wrap(name, real_vkGetDeviceProcAddr(device, name));
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    void *(*real)(void *, const char *) = dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    return wrap(name, real(instance, name));
}
