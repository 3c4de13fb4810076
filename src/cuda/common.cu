// The arithmetic of simd/math.rs and base/random.rs, operation for operation, and sums across a warp.

constexpr u32 WHOLE_WARP = 0xffffffff;
constexpr f64 LN_2 = 0.693147180559945309417;
constexpr f64 LOG2_E = 1.44269504088896340736;

template <class T>
__device__ T greater(T a, T b) {
  return a > b ? a : b;
}
template <class T>
__device__ T lesser(T a, T b) {
  return a < b ? a : b;
}

__device__ f64 infinity() { return __longlong_as_double(0x7ff0000000000000); }

// The thread's number within its launch.
__device__ u64 thread_number() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }

__device__ f32 own_exp(f32 x) {
  constexpr f32 ROUNDER = 3 << 22;
  constexpr f32 LN_2_HIGH = 355.0f / 512.0f;
  constexpr f32 LN_2_LOW = f32(LN_2 - 355.0 / 512.0);
  x = greater(x, -80.0f);
  f32 shifted = x * f32(LOG2_E) + ROUNDER;
  f32 twos = shifted - ROUNDER;
  f32 r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
  f32 tail = (1.0f / 24.0f + r * (1.0f / 120.0f)) + (r * r) * (1.0f / 720.0f + r * (1.0f / 5040.0f));
  f32 series = 1.0f + (r + (r * r) * ((0.5f + r * (1.0f / 6.0f)) + (r * r) * tail));
  return __uint_as_float(__float_as_uint(series) + (__float_as_uint(shifted) << 23));
}

__device__ f32 ln_1p(f32 x) {
  f32 z = x / (2.0f + x);
  f32 s = z * z;
  f32 tail = 1.0f / 7.0f + s * (1.0f / 9.0f + s * (1.0f / 11.0f + s * (1.0f / 13.0f)));
  return 2.0f * z * (1.0f + s * (1.0f / 3.0f + s * (1.0f / 5.0f + s * tail)));
}

__device__ f64 precise_ln(f64 x) {
  i64 bits = __double_as_longlong(x);
  i64 twos = (bits - __double_as_longlong(0.707106781186547524401)) >> 52;
  f64 near_one = __longlong_as_double(bits - twos * (i64(1) << 52));
  f64 z = (near_one - 1.0) / (near_one + 1.0);
  f64 series = 0.0;
#pragma unroll
  for (int term = 10; term >= 0; --term) series = 1.0 / (2 * term + 1) + z * z * series;
  return f64(twos) * LN_2 + 2.0 * z * series;
}

__device__ f64 log2_1p_over(f64 x) {
  f64 sum = 1.0 + x;
  return LOG2_E * (sum == 1.0 ? 1.0 : precise_ln(sum) / (sum - 1.0));
}

// 64 uniform bits, which also serve as the key of a substream.
__device__ u64 draw_at(u64 key, u64 index) {
  u64 bits = key + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

__device__ Cell operator+(Cell a, Cell b) { return {a.gradient + b.gradient, a.hessian + b.hessian, a.rows + b.rows}; }
__device__ Cell operator-(Cell a, Cell b) { return {a.gradient - b.gradient, a.hessian - b.hessian, a.rows - b.rows}; }

// One row in whole steps. A positive hessian never rounds to 0.
__device__ Cell rounded(Pair pair, Steps steps) {
  f64 hessian = f64(pair.hessian) * steps.hessian;
  f64 least = lesser(hessian * 1e100, 1.0);
  return {__double2ll_rn(f64(pair.gradient) * steps.gradient), __double2ll_rn(greater(hessian, least)), 1};
}

static_assert(BIN_WORDS * 64 == MOST_BINS);
__device__ bool has_bit(const u64* words, u32 bit) { return words[bit / 64] >> (bit % 64) & 1; }

__device__ void atomic_add(i64* total, i64 term) { atomicAdd(reinterpret_cast<u64*>(total), u64(term)); }

// Every thread gets what `combine` makes of all the warp's values.
template <class T, class Combine>
__device__ T across_warp(T value, Combine combine) {
  for (u32 distance = WARP / 2; distance > 0; distance /= 2) {
    value = combine(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
  }
  return value;
}

// The task that `block` belongs to, of some whose blocks follow each other.
template <class Task>
__device__ Task& task_of(Task* tasks, u32 count, u32 block) {
  u32 low = 0;
  while (count - low > 1) {
    u32 middle = (low + count) / 2;
    if (tasks[middle].first_block <= block)
      low = middle;
    else
      count = middle;
  }
  return tasks[low];
}
