// A warp searches one column of one node. The scores, and the breaking of ties, are those of learn/split/.

constexpr u32 LANE_BINS = MOST_BINS / WARP;

// What the splits of one node are worth, and which are allowed.
struct Judge {
  const Limits& limits;
  const Search& node;
  bool has_rules;
  // The node's rows for each step of its hessian.
  f64 rows_per_step;

  __device__ bool estimates_rows() const { return limits.min_estimated_rows >= 0; }

  __device__ i64 counted_rows(Cell part) const {
    return estimates_rows() ? __double2ll_rn(f64(part.hessian) * rows_per_step) : part.rows;
  }

  // Whether both sides make leaves, if the `left` one counts for so many `rows`.
  __device__ bool allows(Cell left, i64 rows) const {
    Cell right = node.total - left;
    return lesser(left.rows, right.rows) >= limits.min_rows &&
           lesser(left.hessian, right.hessian) >= limits.min_hessian &&
           (!estimates_rows() || lesser(rows, node.total.rows - rows) >= limits.min_estimated_rows);
  }

  __device__ f64 shrunk(Cell side) const { return greater(fabs(f64(side.gradient)) - limits.l1, 0.0); }

  __device__ f64 free_score(Cell side) const { return shrunk(side) * shrunk(side) / (f64(side.hessian) + limits.l2); }

  // Both sides' free scores, with one division.
  __device__ f64 threshold_score(Cell left) const {
    Cell right = node.total - left;
    f64 left_mass = f64(left.hessian) + limits.l2, right_mass = f64(right.hessian) + limits.l2;
    return (shrunk(left) * shrunk(left) * right_mass + shrunk(right) * shrunk(right) * left_mass) /
           (left_mass * right_mass);
  }

  __device__ bool values_are_free() const {
    return !has_rules || (node.smoothing == 0.0 && node.bounds[0] == -infinity() && node.bounds[1] == infinity());
  }

  // The score of a side whose value is held to the node's shape.
  __device__ f64 fit(Cell side, f64 l2, f64& value) const {
    auto clamp = [](f64 number, f64 low, f64 high) { return lesser(greater(number, low), high); };
    f64 gradient = side.gradient, mass = f64(side.hessian) + l2;
    value = (clamp(gradient, -limits.l1, limits.l1) - gradient) / mass;
    if (node.smoothing > 0.0) {
      value = clamp(value, -node.max_step, node.max_step);
      value += (node.value - value) * (node.smoothing / (f64(side.rows) + node.smoothing));
    }
    value = clamp(value, node.bounds[0], node.bounds[1]);
    return -(value * (2.0 * gradient + mass * value) + 2.0 * limits.l1 * fabs(value));
  }

  // Both sides' scores, unless their values are equal or against the `direction`.
  __device__ f64 shaped_score(Cell left, f64 l2, f64 direction) const {
    f64 left_value, right_value;
    f64 score = fit(left, l2, left_value) + fit(node.total - left, l2, right_value);
    return left_value != right_value && (right_value - left_value) * direction >= 0.0 ? score : -infinity();
  }
};

// The sum of the lanes before this one, and the `whole` warp's.
__device__ i64 sum_before(i64 own, i64& whole) {
  i64 sum = own;
  for (u32 distance = 1; distance < WARP; distance *= 2) {
    i64 earlier = __shfl_up_sync(WHOLE_WARP, sum, distance);
    if (threadIdx.x >= distance) sum += earlier;
  }
  whole = __shfl_sync(WHOLE_WARP, sum, WARP - 1);
  return sum - own;
}

// The least `place` among the lanes with the greatest `score`.
__device__ u32 winning_place(f64 score, u32 place) {
  f64 best = across_warp(score, [](f64 a, f64 b) { return greater(a, b); });
  return across_warp(score == best ? place : ~0u, [](u32 a, u32 b) { return lesser(a, b); });
}

// Each lane takes a run of thresholds. The one that has the best fills in `found`.
__device__ void search_thresholds(const Judge& judge, const Cell* cells, u32 bins, f64 direction, u32 column,
                                  Found& found) {
  u32 missing_bin = bins - 1, first = threadIdx.x * LANE_BINS, end = lesser(first + LANE_BINS, missing_bin);
  Cell own{}, present;
  i64 own_count = 0, present_count = 0;
  for (u32 bin = first; bin < end; ++bin) own = own + cells[bin], own_count += judge.counted_rows(cells[bin]);
  Cell before{sum_before(own.gradient, present.gradient), sum_before(own.hessian, present.hessian),
              sum_before(own.rows, present.rows)};
  i64 count_before = judge.estimates_rows() ? sum_before(own_count, present_count) : 0;
  Cell missing = judge.node.total - present, best_left{};
  bool is_free = judge.values_are_free() && direction == 0.0;

  f64 best = judge.node.bar;
  u32 best_place = ~0u;
  for (u32 missing_left = 0; missing_left <= (missing.rows > 0); ++missing_left) {
    Cell running = before, head_start = missing_left ? missing : Cell{};
    // What the estimates leave of the node's rows goes with the missing values, or left if there are none.
    i64 count = count_before + (missing.rows > 0 && !missing_left ? 0 : judge.node.total.rows - present_count);
    for (u32 bin = first; bin < end; ++bin) {
      // An empty bin's threshold only ties with the one before.
      if (cells[bin].rows == 0) continue;
      running = running + cells[bin], count += judge.counted_rows(cells[bin]);
      Cell left = running + head_start;
      if (!judge.allows(left, count)) continue;
      // Missing values have no place in a feature's order.
      bool sets_missing_apart = !missing_left && running.rows == present.rows;
      f64 score = is_free ? judge.threshold_score(left)
                          : judge.shaped_score(left, judge.limits.l2, sets_missing_apart ? 0.0 : direction);
      if (score > best) best = score, best_left = left, best_place = missing_left * MOST_BINS + bin;
    }
  }
  if (winning_place(best, best_place) != best_place || best_place == ~0u) return;
  u32 bin = best_place % MOST_BINS, next = bin + 1;
  while (next < missing_bin && cells[next].rows == 0) ++next;
  u32 side = missing.rows == 0 ? NONE_MISSING : best_place < MOST_BINS ? MISSING_RIGHT : MISSING_LEFT;
  found = {best, best_left, {}, {}, column, bin, next, side};
}

// The best so far of the runs of some categories' `order`.
struct BestRun {
  f64 score;
  Cell left;
  u32 first, count;

  __device__ void offer(f64 other_score, Cell other_left, u32 other_first, u32 other_count) {
    if (other_score > score) *this = {other_score, other_left, other_first, other_count};
  }
};

__device__ void try_priced_runs(const Judge& judge, const Cell* cells, const u8* order, u32 count, BestRun& best) {
  const Limits& limits = judge.limits;
  auto try_run = [&](u32 first, u32 size, Cell left, f64 cost) {
    if (!judge.allows(left, judge.counted_rows(left))) return;
    f64 children = judge.has_rules ? judge.shaped_score(left, limits.l2, 0.0)
                                   : judge.free_score(left) + judge.free_score(judge.node.total - left);
    f64 most_cost = size == 1 ? fmax(children - judge.node.parent_score, 0.0) * MOST_COST : infinity();
    best.offer(children - fmin(cost, most_cost), left, first, size);
  };
  if (count <= limits.max_one_hot) {
    for (u32 at = 0; at < count; ++at) try_run(at, 1, cells[order[at]], 0.0);
    return;
  }
  // No count of the subsets of a byte's worth of bins comes near the greatest that is kept as it is.
  static_assert(MOST_BINS <= 256 && MOST_SUBSETS > 1e78);
  Cell from_start{}, from_end{};
  f64 subsets = 1.0;
  for (u32 size = 1; size <= lesser<u64>(limits.max_split_categories, count / 2); ++size) {
    from_start = from_start + cells[order[size - 1]], from_end = from_end + cells[order[count - size]];
    subsets *= f64(count + 1 - size) / f64(size);
    f64 cost = limits.cost_per_nat * precise_ln(subsets);
    try_run(0, size, from_start, cost);
    try_run(count - size, size, from_end, cost);
  }
}

__device__ void try_grouped_runs(const Judge& judge, const Cell* cells, const u8* order, u32 count, bool is_sorted,
                                 BestRun& best) {
  const Limits& limits = judge.limits;
  if (!is_sorted) {
    for (u32 at = 0; at < count; ++at) {
      Cell left = cells[order[at]];
      if (judge.allows(left, judge.counted_rows(left)))
        best.offer(judge.shaped_score(left, limits.l2, 0.0), left, at, 1);
    }
    return;
  }
  for (u32 from_end = 0; from_end < 2; ++from_end) {
    Cell left{};
    i64 rows = 0, rows_at_last_try = 0;
    for (u32 size = 1; size <= lesser<u64>(limits.max_split_categories, (count + 1) / 2); ++size) {
      Cell added = cells[order[from_end ? count - size : size - 1]];
      left = left + added, rows += judge.counted_rows(added);
      bool is_whole = lesser(rows - rows_at_last_try, judge.node.total.rows - rows) >= limits.group_rows;
      if (!is_whole || !judge.allows(left, rows)) continue;
      rows_at_last_try = rows;
      best.offer(judge.shaped_score(left, limits.l2 + limits.group_l2, 0.0), left, from_end ? count - size : 0, size);
    }
  }
}

// An integer that orders as `number` does, with -0 before 0.
__device__ i64 ordered_bits(f64 number) {
  i64 bits = __double_as_longlong(number);
  return bits ^ i64(u64(bits >> 63) >> 1);
}

// The lanes put the categories in order, and the first of them tries the runs from each end.
__device__ void search_subsets(const Judge& judge, const Cell* cells, u32 bins, u32 column, Found& found) {
  constexpr i64 LEFT_OUT = 0x7fffffffffffffff;
  __shared__ i64 keys[MOST_BINS];
  __shared__ u8 order[MOST_BINS];
  const Limits& limits = judge.limits;
  bool is_grouped = limits.group_rows >= 0;
  auto takes_part = [&](u32 bin) {
    if (!is_grouped) return cells[bin].rows > 0;
    return bin < bins - 1 &&
           (bins <= limits.max_one_hot || f64(judge.counted_rows(cells[bin])) >= limits.category_smoothing);
  };
  u32 count = 0;
  for (u32 bin = threadIdx.x; bin < bins; bin += WARP) count += takes_part(bin);
  count = across_warp(count, [](u32 a, u32 b) { return a + b; });
  bool is_sorted = (is_grouped ? bins : count) > limits.max_one_hot;

  Cell total = judge.node.total;
  f64 prior = is_grouped ? limits.group_prior : limits.category_smoothing * f64(total.hessian) / f64(total.rows);
  for (u32 bin = threadIdx.x; bin < bins; bin += WARP) {
    f64 key = is_sorted ? f64(cells[bin].gradient) / fmax(f64(cells[bin].hessian) + prior, 1.0) : 0.0;
    keys[bin] = takes_part(bin) ? ordered_bits(key) : LEFT_OUT;
  }
  __syncthreads();
  for (u32 bin = threadIdx.x; bin < bins; bin += WARP) {
    u32 place = 0;
    for (u32 other = 0; other < bins; ++other)
      place += other < bin ? keys[other] <= keys[bin] : keys[other] < keys[bin];
    order[place] = bin;
  }
  __syncthreads();
  if (threadIdx.x > 0) return;

  BestRun best{judge.node.bar, {}, 0, 0};
  if (is_grouped)
    try_grouped_runs(judge, cells, order, count, is_sorted, best);
  else
    try_priced_runs(judge, cells, order, count, best);
  if (best.count == 0) return;
  found = {best.score, best.left, {}, {}, column, 0, 0, 0};
  for (u32 at = 0; at < count; ++at) {
    u64 bit = u64(1) << (order[at] % 64);
    found.seen[order[at] / 64] |= bit;
    if (at - best.first < best.count) found.chosen[order[at] / 64] |= bit;
  }
}

extern "C" __global__ void search_columns(SearchColumns args) {
  __shared__ Cell cells[MOST_BINS];
  u32 search = blockIdx.x / args.count, index = blockIdx.x % args.count;
  Search node = args.searches[search];
  Column column = args.columns[index];
  for (u32 bin = threadIdx.x; bin < column.bins; bin += WARP) {
    Cell& stored = node.cells[column.first_cell + bin];
    Cell cell = stored;
    if (node.sibling) stored = cell = cell - node.sibling[column.first_cell + bin];
    cells[bin] = cell;
  }
  Found& found = args.found[blockIdx.x];
  if (threadIdx.x == 0) found.column = NO_COLUMN;
  __syncthreads();

  bool has_rules = args.offered;
  if (has_rules && !has_bit(args.offered + u64(search) * ((args.count + 63) / 64), index)) return;
  Judge judge{args.limits, node, has_rules, f64(node.total.rows) / f64(greater<i64>(node.total.hessian, 1))};
  if (column.is_categorical)
    search_subsets(judge, cells, column.bins, index, found);
  else
    search_thresholds(judge, cells, column.bins, has_rules ? args.directions[index] : 0.0f, index, found);
}

extern "C" __global__ void pick_best(PickBest args) {
  const Found* found = args.found + u64(blockIdx.x) * args.count;
  f64 best = -infinity();
  u32 winner = NO_COLUMN;
  for (u32 column = threadIdx.x; column < args.count; column += WARP) {
    if (found[column].column != NO_COLUMN && found[column].score > best) best = found[column].score, winner = column;
  }
  winner = winning_place(best, winner);
  if (threadIdx.x > 0) return;
  if (winner == NO_COLUMN)
    args.best[blockIdx.x].column = NO_COLUMN;
  else
    args.best[blockIdx.x] = found[winner];
}
