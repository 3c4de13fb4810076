// Moving rows into lists. A block keeps its own rows in order, so that later passes still read memory in runs.

// Where, among the rows of its launch or its task, a thread finds its `item`. A warp's are all together.
__device__ u32 place_of_item(u32 block, u32 item) {
  return block * BLOCK_ROWS + (threadIdx.x / WARP * THREAD_ROWS + item) * WARP + threadIdx.x % WARP;
}

// Appends to `list` those of each thread's `rows` that have their bit in `chosen`, with one atomic for the block.
__device__ void append_rows(const u32 (&rows)[THREAD_ROWS], u32 chosen, u32* list, u32* cursor) {
  constexpr u32 WARPS = MOVE_THREADS / WARP;
  __shared__ u32 counts[WARPS], block_start;
  u32 warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, votes[THREAD_ROWS], count = 0;
#pragma unroll
  for (u32 item = 0; item < THREAD_ROWS; ++item) {
    votes[item] = __ballot_sync(WHOLE_WARP, chosen >> item & 1);
    count += __popc(votes[item]);
  }
  if (lane == 0) counts[warp] = count;
  __syncthreads();
  u32 next = 0;
  for (u32 earlier = 0; earlier < warp; ++earlier) next += counts[earlier];
  if (threadIdx.x == MOVE_THREADS - 1) block_start = atomicAdd(cursor, next + count);
  __syncthreads();
  next += block_start;
#pragma unroll
  for (u32 item = 0; item < THREAD_ROWS; ++item) {
    if (chosen >> item & 1) list[next + __popc(votes[item] & ((1u << lane) - 1))] = rows[item];
    next += __popc(votes[item]);
  }
}

extern "C" __global__ void move_rows(MoveRows args) {
  Move& move = task_of(args.moves, args.count, blockIdx.x);
  u32 rows[THREAD_ROWS] = {}, left = 0, right = 0;
#pragma unroll
  for (u32 item = 0; item < THREAD_ROWS; ++item) {
    u32 place = place_of_item(blockIdx.x - move.first_block, item);
    if (place >= move.rows) continue;
    rows[item] = move.from[place];
    (has_bit(move.left_bins, bin_at(args.grid, rows[item], move.column)) ? left : right) |= 1u << item;
  }
  append_rows(rows, left, move.to, &move.cursors[0]);
  append_rows(rows, right, move.to, &move.cursors[1]);
}
