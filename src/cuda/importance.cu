// The passes of boost/importance.rs.

extern "C" __global__ void rate_rows(RateRows args) {
  const Rated& rated = args.rated;
  u32 row = thread_number();
  if (row >= rated.rows) return;
  f64 sum = 0.0;
  for (u32 output = 0; output < rated.outputs; ++output) {
    Pair pair = rated.pairs[u64(output) * rated.rows + row];
    f64 gradient = args.factors[0] * pair.gradient, hessian = args.factors[1] * pair.hessian;
    sum += args.is_norm ? gradient * gradient + hessian * hessian : fabs(gradient * hessian);
  }
  rated.per_row[row] = fminf(f32(args.is_norm ? sqrt(sum) : sum), GREATEST_F32);
}

extern "C" __global__ void tally_rows(TallyRows args) {
  __shared__ u32 counts[MOST_TALLIES], low_bits[MOST_TALLIES];
  for (u32 digit = threadIdx.x; digit < args.digits; digit += blockDim.x) counts[digit] = low_bits[digit] = 0;
  __syncthreads();
  u32 first = blockIdx.x * TALLIED_ROWS, end = lesser(first + TALLIED_ROWS, args.rated.rows);
  for (u32 row = first + threadIdx.x; row < end; row += blockDim.x) {
    u32 rest = __float_as_uint(args.rated.per_row[row]) ^ args.prefix, digit = rest >> args.shift;
    if (digit >= args.digits) continue;
    atomicAdd(counts + digit, 1u);
    atomicAdd(low_bits + digit, rest & ((1u << args.shift) - 1));
  }
  __syncthreads();
  for (u32 digit = threadIdx.x; digit < args.digits; digit += blockDim.x) {
    if (counts[digit] == 0) continue;
    atomicAdd(&args.tallies[digit][0], u64(counts[digit]));
    atomicAdd(&args.tallies[digit][1], u64(low_bits[digit]));
  }
}

extern "C" __global__ void apply_odds(ApplyOdds args) {
  const Rated& rated = args.rated;
  u32 row = thread_number();
  if (row >= rated.rows) return;
  f32 importance = rated.per_row[row];
  f32 tier = importance > args.edge ? 1.0f : importance == args.edge ? args.tied : args.low;
  f32 chance = rated.per_row[row] = args.has_tiers ? tier : fminf(importance / args.edge, 1.0f);
  f32 factor = 1.0f / fmaxf(chance, 1.0f / OUTCOMES);
  for (u32 output = 0; output < rated.outputs; ++output) {
    Pair& pair = rated.pairs[u64(output) * rated.rows + row];
    pair = {pair.gradient * factor, pair.hessian * factor};
  }
}
