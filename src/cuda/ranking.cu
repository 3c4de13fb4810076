// A block takes a query. The arithmetic, and the order of every sum, are those of objective/rank/.

// A larger query is sorted where it lies.
constexpr u32 SHARED_KEYS = 2048;
constexpr u32 ALL_LANES = (1u << LANES) - 1;

__device__ bool is_drawn(QuerySample sample, u64 id) {
  for (u64 tree = 0; tree < sample.count; ++tree) {
    if (draw_at(sample.keys[tree], id) < sample.threshold) return true;
  }
  return sample.count == 0;
}

__device__ f32 distance_in(u64 key) { return __uint_as_float(key >> 32); }

// A bitonic network in which every comparison points the same way, so that those past the end can be left out.
__device__ void sort_keys(u64* keys, u32 count) {
  for (u32 size = 2; size / 2 < count; size *= 2) {
    for (u32 distance = size / 2; distance > 0; distance /= 2) {
      __syncthreads();
      for (u32 comparison = threadIdx.x;; comparison += blockDim.x) {
        u32 first = 2 * comparison - (comparison & (distance - 1));
        if (first >= count) break;
        u32 second = first ^ (distance == size / 2 ? size - 1 : distance);
        if (second >= count) continue;
        u64 a = keys[first], b = keys[second];
        if (a > b) keys[first] = b, keys[second] = a;
      }
    }
  }
  __syncthreads();
}

__device__ f64 greatest_in_block(f64 value) {
  __shared__ f64 of_warps[MOST_SORT_THREADS / WARP];
  value = across_warp(value, [](f64 a, f64 b) { return fmax(a, b); });
  if (threadIdx.x % WARP == 0) of_warps[threadIdx.x / WARP] = value;
  __syncthreads();
  for (u32 warp = 0; warp < blockDim.x / WARP; ++warp) value = fmax(value, of_warps[warp]);
  return value;
}

// The prefix sums of MAP. One thread makes them, as each is rounded from the one before.
__device__ void discount_for_map(Ranked* ranked, u32 count) {
  f64 relevant = 0.0, reciprocal_ranks = 0.0;
  for (u32 rank = 0; rank < count; ++rank) {
    f64 place = rank + 1;
    if (ranked[rank].label > 0.0f) relevant += 1.0, reciprocal_ranks += 1.0 / place;
    ranked[rank].discount[0] = (relevant + 1.0) / place - reciprocal_ranks;
    ranked[rank].discount[1] = relevant / place - reciprocal_ranks;
  }
}

extern "C" __global__ void __launch_bounds__(MOST_SORT_THREADS) rank_queries(RankQueries args) {
  __shared__ u64 shared_keys[SHARED_KEYS];
  const Lists& lists = args.lists;
  Query query = lists.queries[blockIdx.x];
  if (!is_drawn(args.sample, query.id)) return;
  const Document* documents = lists.documents + query.first;
  auto score_of = [&](u32 index) {
    f64 score = args.slope * args.scores[documents[index].row];
    if (args.offset_count == 0) return score;
    return score + args.slope * args.offsets[lesser(documents[index].position, args.offset_count - 1)];
  };

  f64 best = -infinity();
  for (u32 index = threadIdx.x; index < query.count; index += blockDim.x) best = fmax(best, score_of(index));
  best = greatest_in_block(best);
  u64* keys = query.count <= SHARED_KEYS ? shared_keys : lists.keys + query.first;
  for (u32 index = threadIdx.x; index < query.count; index += blockDim.x) {
    keys[index] = u64(__float_as_uint(f32(fmin(fabs(best - score_of(index)), 1e30)))) << 32 | index;
  }
  sort_keys(keys, query.count);

  for (u32 rank = threadIdx.x; rank < query.count; rank += blockDim.x) {
    u64 key = keys[rank];
    Document document = documents[u32(key)];
    f32 score = -distance_in(key);
    Ranked ranked{score, own_exp(score), document.label, document.share, {args.discounts[rank], 0.0f}, 0.0f, 0.0f};
    if (document.position < args.reciprocal_count) {
      ranked.per_clicked = args.reciprocals[document.position][0];
      ranked.per_unclicked = args.reciprocals[document.position][1];
    }
    lists.keys[query.first + rank] = key;
    lists.ranked[query.first + rank] = ranked;
    lists.totals[query.first + rank] = {};
    if (lists.ranks) lists.ranks[query.first + u32(key)] = rank;
  }
  if (!args.is_map) return;
  __syncthreads();
  if (threadIdx.x == 0) discount_for_map(lists.ranked + query.first, query.count);
}

__device__ void operator+=(Totals& totals, Totals terms) {
  totals = {totals.gradient + terms.gradient, totals.hessian + terms.hessian, totals.clicked_cost + terms.clicked_cost,
            totals.unclicked_cost + terms.unclicked_cost};
}

struct PairTerms {
  Totals upper, lower;
};

// One query's pairs. The thread `rank % LANES` alone reads and writes the totals of `rank`.
struct Lambdas {
  const Ranked* ranked;
  Totals* totals;
  u32 count;
  bool is_map;
  // A pair's delta is divided by `gap * slope + offset`.
  f32 slope, offset, flat_delta;

  // `odds` is e^-`gap`.
  __device__ PairTerms terms(const Ranked& upper, const Ranked& lower, f32 gap, f32 odds) const {
    bool in_order = upper.label > lower.label;
    f32 fall =
        is_map && upper.label > 0.0f ? upper.discount[1] - lower.discount[1] : upper.discount[0] - lower.discount[0];
    f32 delta = upper.label == lower.label ? 0.0f : fabsf((upper.share - lower.share) * fall) + flat_delta;
    f32 divisor = gap * slope + offset;
    f32 per_both = 1.0f / (divisor * (1.0f + odds));
    f32 weight = delta * (1.0f + odds) * per_both;
    f32 likely = divisor * per_both;
    f32 unlikely = odds * likely;

    f32 per_clicked = in_order ? upper.per_clicked : lower.per_clicked;
    f32 per_unclicked = in_order ? lower.per_unclicked : upper.per_unclicked;
    f32 unbiased = weight, cost = 0.0f;
    if (per_clicked > 0.0f && per_unclicked > 0.0f) {
      unbiased = weight * per_clicked * per_unclicked;
      cost = weight * (ln_1p(odds) + (in_order ? gap : 0.0f));
    }
    f32 clicked = cost * per_unclicked, unclicked = cost * per_clicked;
    f32 gradient = unbiased * (in_order ? -unlikely : likely);
    f32 hessian = unbiased * greater(likely * unlikely, 1e-16f);
    if (in_order) return {{gradient, hessian, clicked, 0.0f}, {-gradient, hessian, 0.0f, unclicked}};
    return {{gradient, hessian, 0.0f, unclicked}, {-gradient, hessian, clicked, 0.0f}};
  }

  // Adds halves together, as the processor's vectors do. Addition commutes, so every lane gets the first one's bits.
  __device__ static f32 across_lanes(f32 value) {
    for (u32 half = LANES / 2; half > 0; half /= 2) value += __shfl_xor_sync(ALL_LANES, value, half);
    return value;
  }

  // Returns the sum of the pairs' pulls.
  __device__ f32 sum_top_pairs(u32 truncation, bool by_ratio, bool has_costs) const {
    u32 lane = threadIdx.x;
    f32 pull = 0.0f;
    for (u32 rank = 0; rank < lesser(truncation, count); ++rank) {
      Ranked upper = ranked[rank];
      f32 per_upper_exp = 1.0f / upper.exp_score;
      Totals own{};
      for (u32 below = rank + 1 + (lane - rank - 1) % LANES; below < count; below += LANES) {
        Ranked lower = ranked[below];
        if (lower.label == upper.label) continue;
        f32 gap = fabsf(upper.score - lower.score);
        f32 odds = by_ratio ? lesser(lower.exp_score * per_upper_exp, 1.0f) : own_exp(-gap);
        PairTerms pair = terms(upper, lower, gap, odds);
        own += pair.upper;
        totals[below] += pair.lower;
        pull += fabsf(pair.upper.gradient);
      }
      own.gradient = across_lanes(own.gradient), own.hessian = across_lanes(own.hessian);
      if (has_costs) {
        own.clicked_cost = across_lanes(own.clicked_cost), own.unclicked_cost = across_lanes(own.unclicked_cost);
      }
      if (rank % LANES == lane) totals[rank] += own;
    }
    return across_lanes(pull);
  }

  // The lanes work out a pair each, and then add up all those pairs in the order of the draws.
  __device__ void sum_drawn_pairs(const Peer* by_label, const u32* ranks, u32 partners, u64 key) const {
    __shared__ PairTerms drawn[LANES];
    __shared__ u32 uppers[LANES], lowers[LANES];
    if (by_label[0].peers == count) return;
    u32 lane = threadIdx.x;
    u64 pairs = u64(count) * partners;
    for (u64 start = 0; start < pairs; start += LANES) {
      if (u64 pair = start + lane; pair < pairs) {
        Peer peer = by_label[pair / partners];
        u32 other = __umul64hi(draw_at(key, u64(peer.index) * partners + pair % partners), count - peer.peers);
        u32 own = ranks[peer.index],
            partner = ranks[by_label[other < peer.first_peer ? other : other + peer.peers].index];
        u32 upper = uppers[lane] = lesser(own, partner), lower = lowers[lane] = greater(own, partner);
        f32 gap = ranked[upper].score - ranked[lower].score;
        drawn[lane] = terms(ranked[upper], ranked[lower], gap, own_exp(-gap));
      }
      __syncthreads();
      for (u32 turn = 0; turn < lesser<u64>(LANES, pairs - start); ++turn) {
        if (uppers[turn] % LANES == lane) totals[uppers[turn]] += drawn[turn].upper;
        if (lowers[turn] % LANES == lane) totals[lowers[turn]] += drawn[turn].lower;
      }
      __syncthreads();
    }
  }
};

// Adds without rounding, so that the order of the queries can't matter.
__device__ void add_exactly(i64* digits, f32 term) {
  if (term == 0.0f) return;
  u32 bits = __float_as_uint(term), exponent = bits >> 23 & 0xff, fraction = bits & 0x7fffff;
  if (exponent == 0xff) return atomic_add(digits + FINITE_DIGITS + (fraction ? 2 : bits >> 31), 1);
  u32 place = greater(exponent, 1u);
  i64 magnitude = i64(exponent ? fraction | 1 << 23 : fraction) << (place % DIGIT_BITS);
  atomic_add(digits + place / DIGIT_BITS, term < 0.0f ? -magnitude : magnitude);
}

extern "C" __global__ void sum_pairs(SumPairs args) {
  const Lists& lists = args.lists;
  Query query = lists.queries[blockIdx.x];
  if (!is_drawn(args.sample, query.id)) return;
  const u64* keys = lists.keys + query.first;
  f32 range = distance_in(keys[query.count - 1]);
  bool is_normed = args.norms_scores && range > 0.0f;
  Lambdas lambdas{lists.ranked + query.first,
                  lists.totals + query.first,
                  query.count,
                  args.is_map,
                  is_normed ? f32(1.0 / args.slope) : 0.0f,
                  is_normed ? 0.01f : 1.0f,
                  args.flat_delta};

  f64 factor = 1.0;
  if (lists.by_label) {
    u64 key = draw_at(args.partner_key, query.id);
    lambdas.sum_drawn_pairs(lists.by_label + query.first, lists.ranks + query.first, args.partners, key);
    if (args.norms_queries) factor = 1.0 / args.partners;
  } else {
    f32 pull = lambdas.sum_top_pairs(args.truncation, range <= WIDEST_FOR_RATIOS, args.sums_costs);
    f64 total = 2.0 * args.slope * f64(pull);
    if (args.norms_queries && total > 0.0) factor = log2_1p_over(total);
  }
  factor *= args.slope;
  f32 gradient_factor = factor, hessian_factor = factor * args.slope * args.hessian_factor;

  for (u32 rank = threadIdx.x; rank < query.count; rank += LANES) {
    Document document = lists.documents[query.first + u32(keys[rank])];
    Totals totals = lambdas.totals[rank];
    Pair pair{totals.gradient * gradient_factor * document.weight, totals.hessian * hessian_factor * document.weight};
    args.pairs[document.row] = pair;
    if (args.tracked_positions == 0) continue;
    // Under offsets, the later positions share the last.
    u32 position = args.sums_costs ? document.position : lesser(document.position, args.tracked_positions - 1);
    if (position >= args.tracked_positions) continue;
    PositionDigits& sums = args.by_position[position];
    add_exactly(sums.values[0], args.sums_costs ? totals.clicked_cost * document.weight : pair.gradient);
    add_exactly(sums.values[1], args.sums_costs ? totals.unclicked_cost * document.weight : pair.hessian);
    atomic_add(&sums.rows, 1);
  }
}
