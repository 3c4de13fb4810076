// The draws of boost/sampling.rs, and the survey of learn/quantize.rs.

__device__ bool takes_part(const DrawRows& args, u32 row) {
  if (args.weights && args.weights[row] == 0.0f) return false;
  switch (args.method) {
    case BY_ROW:
      return draw_at(args.key, row) < args.thresholds[0];
    case BY_QUERY:
      return draw_at(args.key, args.query_ids[row]) < args.thresholds[0];
    case BY_CLASS:
      return draw_at(args.key, row) < args.thresholds[u32(args.labels[row])];
    case BY_CHANCE:
      return f32(u32(draw_at(args.key, row) >> 40)) < args.chances[row] * OUTCOMES;
    default:
      return args.method == EVERY_ROW;
  }
}

extern "C" __global__ void draw_rows(DrawRows args) {
  u32 rows[THREAD_ROWS], chosen = 0, largest[2] = {};
#pragma unroll
  for (u32 item = 0; item < THREAD_ROWS; ++item) {
    u32 row = rows[item] = place_of_item(blockIdx.x, item);
    if (row >= args.rows || !takes_part(args, row)) continue;
    chosen |= 1u << item;
    // Magnitudes order as their bits do, with NaN above them all.
    Pair pair = args.pairs[row];
    largest[0] = greater(largest[0], __float_as_uint(pair.gradient) & 0x7fffffff);
    largest[1] = greater(largest[1], __float_as_uint(pair.hessian) & 0x7fffffff);
  }
  append_rows(rows, chosen, args.list, &args.drawn->rows);
#pragma unroll
  for (u32 part = 0; part < 2; ++part) {
    u32 bits = across_warp(largest[part], [](u32 a, u32 b) { return greater(a, b); });
    if (threadIdx.x % WARP == 0) atomicMax(&args.drawn->largest[part], bits);
  }
}

__device__ void add_across_warp(i64* total, i64 term) {
  term = across_warp(term, [](i64 a, i64 b) { return a + b; });
  if (threadIdx.x % WARP == 0 && term != 0) atomic_add(total, term);
}

extern "C" __global__ void survey_rows(SurveyRows args) {
  Surveyed own{};
  for (u32 place = thread_number(); place < args.rows; place += gridDim.x * blockDim.x) {
    Pair pair = args.pairs[args.list[place]];
    Cell cell = rounded(pair, args.steps);
    i64 magnitude = greater(cell.gradient, -cell.gradient);
    own.gradient += cell.gradient, own.magnitude += magnitude, own.hessian += cell.hessian;
    if (magnitude < COARSE_GRADIENT && pair.gradient != 0.0f) own.coarse_hessian += cell.hessian;
    own.squares += __double2ll_rn(f64(pair.gradient) * f64(pair.gradient) * args.square_factor);
  }
  add_across_warp(&args.surveyed->gradient, own.gradient);
  add_across_warp(&args.surveyed->magnitude, own.magnitude);
  add_across_warp(&args.surveyed->hessian, own.hessian);
  add_across_warp(&args.surveyed->coarse_hessian, own.coarse_hessian);
  add_across_warp(&args.surveyed->squares, own.squares);
}
