// A thread walks a row down a tree by its bins.

extern "C" __global__ void add_tree(AddTree args) {
  u32 row = thread_number();
  if (row >= args.rows) return;
  const BinnedNode* node = args.nodes;
  while (node->left_child != 0) {
    node = args.nodes + node->left_child + !has_bit(node->left_bins, bin_at(args.grid, row, node->column));
  }
  args.after[row] = args.before[row] + node->value;
}
