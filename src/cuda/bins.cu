// Reading the bins, and turning staged columns into rows.

struct alignas(16) Tile {
  u64 low, high;

  __device__ u32 bin(u32 column) const { return (column < 8 ? low : high) >> (column % 8 * 8) & 0xff; }
};
static_assert(sizeof(Tile) == TILE_COLUMNS);

__device__ Tile& tile_at(Grid grid, u32 row, u32 tile) {
  return reinterpret_cast<Tile*>(grid.bins + row * grid.stride)[tile];
}

__device__ u32 bin_at(Grid grid, u32 row, u32 column) { return grid.bins[row * grid.stride + column]; }

extern "C" __global__ void pack_tile(PackTile args) {
  u32 row = thread_number();
  if (row >= args.rows) return;
  Tile tile{};
#pragma unroll
  for (u32 column = 0; column < TILE_COLUMNS; ++column) {
    u64 bin = column < args.columns ? args.staged[column * args.rows + row] : 0;
    (column < 8 ? tile.low : tile.high) |= bin << (column % 8 * 8);
  }
  tile_at(args.grid, row, 0) = tile;
}
