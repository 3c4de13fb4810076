// CUDA's blocks, threads, barriers and intrinsics for a C++ compiler. It goes ahead of the kernels' own source.
//
// A launch runs on the calling thread, a block at a time, and each CUDA thread is a fiber that runs until it must wait.
// Blocks, warps and lanes all take their turns in a shuffled order, so code that lacks a barrier gets wrong answers.

#include <math.h>
#include <setjmp.h>
#include <ucontext.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <memory>
#include <vector>

#define __global__
#define __device__
#define __shared__ thread_local
#define __launch_bounds__(threads)

struct Index {
  unsigned x;
};
static thread_local Index threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {
namespace {

constexpr unsigned kWarp = 32;
constexpr size_t kStackBytes = 32 << 10;

enum class State { kReady, kAtWarpBarrier, kAtBlockBarrier, kDone };

struct Fiber {
  // Unlike swapcontext, a jump makes no system call.
  jmp_buf place;
  std::unique_ptr<char[]> stack{new char[kStackBytes]};
  State state;
  // The lanes that it waits for, what it offers them, and what it offered when they last all met.
  unsigned mask;
  uint64_t offered, met;
};

struct Machine {
  jmp_buf scheduler;
  std::vector<std::unique_ptr<Fiber>> fibers;
  void (*kernel)(void*);
  void* parameter;
  uint64_t random = 1;
};
thread_local Machine machine;

[[gnu::noinline]] void yield(State state) {
  Fiber& own = *machine.fibers[threadIdx.x];
  own.state = state;
  if (_setjmp(own.place) == 0) _longjmp(machine.scheduler, 1);
}

[[gnu::noinline]] void resume(unsigned thread) {
  threadIdx.x = thread;
  if (_setjmp(machine.scheduler) == 0) _longjmp(machine.fibers[thread]->place, 1);
}

[[gnu::noinline]] void add_fiber() {
  threadIdx.x = machine.fibers.size();
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {machine.fibers.emplace_back(new Fiber)->stack.get(), 0, kStackBytes};
  void (*serve)() = [] {
    for (;;) yield(State::kDone), machine.kernel(machine.parameter);
  };
  makecontext(&context, serve, 0);
  if (_setjmp(machine.scheduler) == 0) setcontext(&context);
}

// Visits the numbers below `count` from a random one on, upward or downward.
template <class Visit>
void shuffled(unsigned count, Visit visit) {
  machine.random = machine.random * 6364136223846793005 + 1442695040888963407;
  uint64_t start = machine.random >> 32, step = machine.random >> 31 & 1 ? 1 : count - 1;
  for (uint64_t turn = 0; turn < count; ++turn) visit((start + turn * step) % count);
}

// Runs a warp up to the next block barrier. False if its lanes wait for others than those that are there.
bool run_warp(unsigned first, unsigned lanes) {
  auto fiber = [&](unsigned lane) -> Fiber& { return *machine.fibers[first + lane]; };
  for (;;) {
    shuffled(lanes, [&](unsigned lane) {
      if (fiber(lane).state == State::kReady) resume(first + lane);
    });
    unsigned waiting = 0;
    for (unsigned lane = 0; lane < lanes; ++lane)
      waiting |= unsigned(fiber(lane).state == State::kAtWarpBarrier) << lane;
    if (waiting == 0) return true;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (!(waiting >> lane & 1)) continue;
      if (fiber(lane).mask != waiting) return false;
      fiber(lane).met = fiber(lane).offered, fiber(lane).state = State::kReady;
    }
  }
}

// False if some threads end while others wait.
bool run_block() {
  for (;;) {
    bool is_sound = true;
    unsigned done = 0;
    for (unsigned thread = 0; thread < blockDim.x; ++thread) machine.fibers[thread]->state = State::kReady;
    shuffled((blockDim.x + kWarp - 1) / kWarp,
             [&](unsigned warp) { is_sound &= run_warp(warp * kWarp, std::min(kWarp, blockDim.x - warp * kWarp)); });
    for (unsigned thread = 0; thread < blockDim.x; ++thread) done += machine.fibers[thread]->state == State::kDone;
    if (!is_sound || done > 0) return is_sound && done == blockDim.x;
  }
}

template <class Parameter>
Parameter parameter_of(void (*)(Parameter));

template <auto kKernel>
bool launch(unsigned blocks, unsigned threads, unsigned most_threads, void* parameter) {
  machine.kernel = [](void* it) { kKernel(*static_cast<decltype(parameter_of(kKernel))*>(it)); };
  machine.parameter = parameter, gridDim.x = blocks, blockDim.x = threads;
  while (machine.fibers.size() < threads) add_fiber();
  bool is_sound = threads <= most_threads;
  shuffled(blocks, [&](unsigned block) { blockIdx.x = block, is_sound = is_sound && run_block(); });
  if (!is_sound) machine.fibers.clear();
  return is_sound;
}

template <class To, class From>
To bits_as(From from) {
  To to{};
  std::memcpy(&to, &from, std::min(sizeof to, sizeof from));
  return to;
}

void meet(unsigned mask, uint64_t offered) {
  Fiber& own = *machine.fibers[threadIdx.x];
  own.mask = mask, own.offered = offered;
  yield(State::kAtWarpBarrier);
}

uint64_t met_by(unsigned lane) { return machine.fibers[threadIdx.x / kWarp * kWarp + lane]->met; }

}  // namespace
}  // namespace emulator

static void __syncthreads() { emulator::yield(emulator::State::kAtBlockBarrier); }

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned lane) {
  if (!(mask >> lane & 1)) __builtin_trap();
  emulator::meet(mask, emulator::bits_as<uint64_t>(value));
  return emulator::bits_as<T>(emulator::met_by(lane));
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned bits) {
  return __shfl_sync(mask, value, (threadIdx.x % emulator::kWarp) ^ bits);
}

template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
  unsigned lane = threadIdx.x % emulator::kWarp;
  return __shfl_sync(mask, value, lane < distance ? lane : lane - distance);
}

static unsigned __ballot_sync(unsigned mask, bool vote) {
  emulator::meet(mask, vote);
  unsigned votes = 0;
  for (unsigned lane = 0; lane < emulator::kWarp; ++lane)
    votes |= mask >> lane & 1 ? emulator::met_by(lane) << lane : 0;
  return votes;
}

template <class T>
T atomicAdd(T* total, T term) {
  return (*total += term) - term;
}

template <class T>
T atomicMax(T* greatest, T value) {
  T before = *greatest;
  *greatest = std::max(before, value);
  return before;
}

static int __popc(unsigned bits) { return __builtin_popcount(bits); }
static unsigned long long __umul64hi(uint64_t a, uint64_t b) { return __uint128_t(a) * b >> 64; }
static long long __double2ll_rn(double value) { return llrint(value); }
static unsigned __float_as_uint(float value) { return emulator::bits_as<unsigned>(value); }
static float __uint_as_float(unsigned bits) { return emulator::bits_as<float>(bits); }
static long long __double_as_longlong(double value) { return emulator::bits_as<long long>(value); }
static double __longlong_as_double(long long bits) { return emulator::bits_as<double>(bits); }
