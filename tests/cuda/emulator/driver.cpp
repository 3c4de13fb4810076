// A stand-in for the CUDA driver, as far as the library uses it. EMULATED_DEVICES=0 leaves it without a device.

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace {

enum Status {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNoDevice = 100,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNotFound = 500,
  kLaunchFailed = 719,
};

// What a test may read and set. Each thread has its own, so that tests can run together.
struct Gauges {
  int64_t launches, waits, bytes_up, bytes_down, contexts;
  int64_t free_bytes = int64_t(1) << 40;
  // The number of the launch that is to fail.
  int64_t failing_launch = -1;
  // As after a real fault, nothing more comes back from the device.
  int64_t is_lost = 0;
};
thread_local Gauges gauges;
// Whether a kernel was launched since the last wait.
thread_local bool is_busy;

std::mutex mutex;
// By their ends.
std::map<uintptr_t, size_t> allocations;
int handle;

const size_t kPage = sysconf(_SC_PAGESIZE);

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

Status check(uintptr_t address, size_t bytes) {
  std::lock_guard lock(mutex);
  auto found = allocations.upper_bound(address);
  bool is_inside =
      found != allocations.end() && address >= found->first - found->second && address + bytes <= found->first;
  return gauges.contexts == 0 ? kInvalidContext : is_inside ? kSuccess : kInvalidValue;
}

}  // namespace

extern "C" {

Gauges* emulator_gauges() { return &gauges; }

Status cuInit(unsigned) {
  const char* devices = std::getenv("EMULATED_DEVICES");
  return devices && std::atoi(devices) == 0 ? kNoDevice : kSuccess;
}

Status cuGetErrorString(Status, const char** words) { return *words = "emulated failure", kSuccess; }
Status cuDriverGetVersion(int* version) { return *version = 12040, kSuccess; }
Status cuDeviceGetCount(int* count) { return *count = 1, kSuccess; }
Status cuDeviceGet(int* device, int) { return *device = 0, kSuccess; }

Status cuDeviceGetAttribute(int* value, int attribute, int) {
  constexpr int kMultiprocessors = 16, kMajor = 75, kMinor = 76;
  *value = attribute == kMultiprocessors ? 2 : attribute == kMajor ? 8 : 0;
  return attribute == kMultiprocessors || attribute == kMajor || attribute == kMinor ? kSuccess : kInvalidValue;
}

Status cuDevicePrimaryCtxRetain(void** context, int) { return *context = &handle, kSuccess; }
Status cuCtxPushCurrent_v2(void* context) { return ++gauges.contexts, context == &handle ? kSuccess : kInvalidContext; }
Status cuCtxPopCurrent_v2(void**) { return gauges.contexts-- > 0 ? kSuccess : kInvalidContext; }
Status cuStreamCreate(void** stream, unsigned) { return *stream = &handle, kSuccess; }

Status cuStreamSynchronize(void*) {
  gauges.waits += std::exchange(is_busy, false);
  return gauges.is_lost ? kLaunchFailed : kSuccess;
}

Status cuMemGetInfo_v2(size_t* free, size_t* total) { return *free = *total = gauges.free_bytes, kSuccess; }

// The memory is full of rubbish, and ends at a page that can't be touched.
Status cuMemAlloc_v2(uintptr_t* address, size_t bytes) {
  if (gauges.contexts == 0) return kInvalidContext;
  if (bytes == 0) return kInvalidValue;
  if (bytes > size_t(gauges.free_bytes)) return kOutOfMemory;
  size_t usable = round_up(bytes, kPage);
  void* pages = mmap(nullptr, usable + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return kOutOfMemory;
  std::memset(pages, 0xa5, usable);
  mprotect(static_cast<char*>(pages) + usable, kPage, PROT_NONE);
  *address = uintptr_t(pages) + usable - round_up(bytes, 16);
  gauges.free_bytes -= bytes;
  std::lock_guard lock(mutex);
  allocations[*address + bytes] = bytes;
  return kSuccess;
}

Status cuMemFree_v2(uintptr_t address) {
  if (Status status = check(address, 1)) return status;
  std::lock_guard lock(mutex);
  size_t bytes = allocations.extract(allocations.upper_bound(address)).mapped();
  gauges.free_bytes += bytes;
  munmap(reinterpret_cast<void*>(address / kPage * kPage), round_up(bytes, kPage) + kPage);
  return kSuccess;
}

Status cuMemcpyHtoDAsync_v2(void* to, const void* from, size_t bytes, void*) {
  if (Status status = check(uintptr_t(to), bytes)) return status;
  return gauges.bytes_up += bytes, std::memcpy(to, from, bytes), kSuccess;
}

Status cuMemcpyDtoHAsync_v2(void* to, const void* from, size_t bytes, void*) {
  if (Status status = check(uintptr_t(from), bytes)) return status;
  return gauges.bytes_down += bytes, std::memcpy(to, from, bytes), kSuccess;
}

Status cuMemsetD8Async(void* start, unsigned char value, size_t bytes, void*) {
  if (Status status = check(uintptr_t(start), bytes)) return status;
  return std::memset(start, value, bytes), kSuccess;
}

Status cuModuleLoadData(void** module, const char* path) {
  return (*module = dlopen(path, RTLD_NOW)) ? kSuccess : kInvalidImage;
}

Status cuModuleGetFunction(void** function, void* module, const char* name) {
  return (*function = dlsym(module, ("launch_" + std::string(name)).c_str())) ? kSuccess : kNotFound;
}

Status cuLaunchKernel(bool (*launch)(unsigned, unsigned, void*), unsigned blocks, unsigned grid_y, unsigned grid_z,
                      unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes, void*,
                      void** parameters, void**) {
  if (gauges.contexts == 0) return kInvalidContext;
  bool is_flat = grid_y * grid_z * block_y * block_z == 1 && shared_bytes == 0;
  if (!is_flat || blocks == 0 || blocks > INT32_MAX || threads == 0 || threads > 1024) return kInvalidValue;
  if (gauges.launches++ == gauges.failing_launch) return kLaunchFailed;
  is_busy = true;
  return launch(blocks, threads, parameters[0]) ? kSuccess : kLaunchFailed;
}
}
