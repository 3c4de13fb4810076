// A thread walks one row down one output's trees, and adds their leaves in order, as predict/walk.rs does.

__device__ bool is_listed(const f64* codes, const Step& step, f64 value) {
  u32 low = step.codes[0], high = step.codes[1];
  while (low < high) {
    u32 middle = low + (high - low) / 2;
    if (codes[middle] == value) return true;
    if (codes[middle] < value)
      low = middle + 1;
    else
      high = middle;
  }
  return false;
}

__device__ bool goes_left(const f64* codes, const Step& step, f64 value) {
  if (value != value || (step.flags & ZERO_IS_MISSING && fabs(value) <= ZERO_BAND)) return step.flags & MISSING_LEFT;
  if (!(step.flags & (LISTS_LEFT | LISTS_RIGHT))) return value <= step.number;
  if (step.flags & TRUNCATES) value = trunc(value);
  if (step.flags & FLOORS_F32) value = floorf(f32(value));
  return is_listed(codes, step, value) == bool(step.flags & LISTS_LEFT);
}

extern "C" __global__ void score_rows(ScoreRows args) {
  u32 block = blockIdx.x / args.output_count, index = blockIdx.x % args.output_count;
  u32 row = block * BLOCK_ROWS + threadIdx.x;
  if (row >= args.rows) return;
  auto value_in = [&](u32 column) -> f64 {
    u64 place = (u64(block) * args.columns + column) * BLOCK_ROWS + threadIdx.x;
    return args.are_f32 ? reinterpret_cast<const f32*>(args.values)[place]
                        : reinterpret_cast<const f64*>(args.values)[place];
  };
  Output output = args.outputs[index];
  f64 score = output.start;
  for (u32 at = output.roots[0]; at < output.roots[1]; ++at) {
    Root root = args.roots[at];
    if (root.tree < args.trees[0] || root.tree >= args.trees[1]) continue;
    const Step* step = args.steps + root.step;
    while (!(step->flags & IS_LEAF)) {
      step = args.steps + step->children[!goes_left(args.codes, *step, value_in(step->column))];
    }
    score += step->number;
  }
  args.scores[u64(row) * args.output_count + index] = score;
}
