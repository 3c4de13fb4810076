// A block sums some of one node's rows for one tile of columns, in shared memory.
//
// Shared memory has fast atomics only for 32 bits, so it holds just the low word of each sum. What a term or a carry
// has beyond that word is rare, and goes straight to the histogram in global memory.

constexpr u32 TILE_CELLS = MOST_BINS * TILE_COLUMNS;
// A sum of gradients wanders to both sides of its start, so this is as far as can be from a carry.
constexpr u32 GRADIENT_START = 1u << 31;

extern "C" __global__ void clear_cells(ClearCells args) {
  u64 number = thread_number(), build = number / args.cells;
  if (build < args.count) args.builds[build].cells[number % args.cells] = {};
}

// Adds the low word of `term`, and returns the rest of it with the carry.
__device__ i64 add_low_word(u32* word, i64 term) {
  u32 before = atomicAdd(word, u32(term));
  return term - (i64(before + u32(term)) - i64(before));
}

extern "C" __global__ void __launch_bounds__(SUM_THREADS) sum_rows(SumRows args) {
  // By bin and then by column, so that different columns are in different banks.
  __shared__ u32 gradients[TILE_CELLS], hessians[TILE_CELLS], counts[TILE_CELLS];
  // The blocks that read the same rows run together, and so share them in the cache.
  u32 tile = blockIdx.x % args.tiles, block = blockIdx.x / args.tiles, used = args.used[tile];
  if (used == 0) return;
  Build build = task_of(args.builds, args.count, block);
  auto cell_of = [&](u32 column, u32 bin) {
    return build.cells + args.columns[tile * TILE_COLUMNS + column].first_cell + bin;
  };
  for (u32 at = threadIdx.x; at < TILE_CELLS; at += SUM_THREADS) {
    gradients[at] = GRADIENT_START, hessians[at] = counts[at] = 0;
  }
  __syncthreads();

  u32 first = (block - build.first_block) * args.block_rows, end = first + lesser(args.block_rows, build.rows - first);
  for (u32 place = first + threadIdx.x; place < end; place += SUM_THREADS) {
    u32 row = build.list[place];
    Tile bins = tile_at(args.grid, row, tile);
    Cell terms = rounded(args.pairs[row], args.steps);
    // Unrolled in full, it takes so many registers that only half the threads fit.
#pragma unroll 2
    for (u32 turn = 0; turn < TILE_COLUMNS; ++turn) {
      // Neighbouring threads are at different columns, so they don't collide even where most rows share a bin.
      u32 column = (turn + threadIdx.x) % TILE_COLUMNS;
      if (!(used >> column & 1)) continue;
      u32 bin = bins.bin(column), at = bin * TILE_COLUMNS + column;
      i64 gradient = add_low_word(gradients + at, terms.gradient), hessian = add_low_word(hessians + at, terms.hessian);
      atomicAdd(counts + at, 1u);
      if (gradient != 0) atomic_add(&cell_of(column, bin)->gradient, gradient);
      if (hessian != 0) atomic_add(&cell_of(column, bin)->hessian, hessian);
    }
  }
  __syncthreads();

  for (u32 at = threadIdx.x; at < TILE_CELLS; at += SUM_THREADS) {
    if (counts[at] == 0) continue;
    Cell* cell = cell_of(at % TILE_COLUMNS, at / TILE_COLUMNS);
    atomic_add(&cell->gradient, i64(gradients[at]) - GRADIENT_START);
    atomic_add(&cell->hessian, hessians[at]);
    atomic_add(&cell->rows, counts[at]);
  }
}
