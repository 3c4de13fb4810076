// A thread derives a row, as the loss of the same name in objective/ does.

__device__ Pair weighed(const Rows& rows, u32 row, Pair pair) {
  if (!rows.weights) return pair;
  f32 weight = rows.weights[row] * rows.per_weight_unit;
  return {pair.gradient * weight, pair.hessian * weight};
}

template <class Derive>
__device__ void derive_row(const Rows& rows, Derive derive) {
  u32 row = thread_number();
  if (row < rows.count) rows.pairs[row] = weighed(rows, row, derive(rows.scores[row], rows.labels[row]));
}

extern "C" __global__ void derive_squared_error(DeriveSquaredError args) {
  derive_row(args.rows, [&](f64 score, f32 label) {
    return Pair{f32(((args.rounds_scores ? f64(f32(score)) : score) - f64(label)) * args.per_unit), 1.0f};
  });
}

__device__ Pair logistic_pair(f32 score, f32 label) {
  f32 odds = own_exp(-fabsf(score));
  f32 likely = 1.0f / (1.0f + odds);
  f32 unlikely = odds * likely;
  return {score < 0.0f ? unlikely - label : (1.0f - label) - unlikely, greater(likely * unlikely, LEAST_PROBABILITY)};
}

extern "C" __global__ void derive_logistic(DeriveLogistic args) {
  derive_row(args.rows, [&](f64 score, f32 label) {
    if (args.slope == 1.0 && args.class_weights[0] == 1.0f && args.class_weights[1] == 1.0f) {
      return logistic_pair(f32(score), label);
    }
    f32 slope = args.slope, sloped = args.slope * score;
    f32 negative = slope * args.class_weights[0] * (1.0f - label), positive = slope * args.class_weights[1] * label;
    Pair if_negative = logistic_pair(sloped, 0.0f), if_positive = logistic_pair(sloped, 1.0f);
    return Pair{negative * if_negative.gradient + positive * if_positive.gradient,
                slope * (negative + positive) * if_negative.hessian};
  });
}

extern "C" __global__ void derive_log_link(DeriveLogLink args) {
  derive_row(args.rows, [&](f64 score, f32 given) {
    f32 exponent = greater(lesser(f32(score - args.shift), WIDEST_EXPONENT), -WIDEST_EXPONENT);
    f32 label = lesser(given * args.per_unit, GREATEST_RATIO);
    if (args.is_poisson) {
      f32 mean = own_exp(exponent);
      return Pair{mean - label, args.hessian_factor * mean};
    }
    f32 expected = args.rest * own_exp(args.up * exponent);
    f32 seen = args.rest * lesser(label * own_exp(-args.down * exponent), GREATEST_RATIO);
    return Pair{expected - seen, greater(args.up * expected + args.down * seen, 1e-33f)};
  });
}

extern "C" __global__ void derive_softmax(DeriveSoftmax args) {
  const Rows& rows = args.rows;
  u32 row = thread_number();
  if (row >= rows.count) return;
  auto place = [&](u32 output) { return u64(output) * rows.count + row; };
  f64 highest = -infinity();
  for (u32 output = 0; output < args.classes; ++output) highest = greater(rows.scores[place(output)], highest);
  auto share = [&](u32 output) { return own_exp(f32(rows.scores[place(output)] - highest)); };
  f32 total = 0.0f;
  for (u32 output = 0; output < args.classes; ++output) total += share(output);
  f32 scale = 1.0f / total, label = rows.labels[row];
  for (u32 output = 0; output < args.classes; ++output) {
    f32 chance = greater(share(output), LEAST_PROBABILITY) * scale;
    f32 hessian = args.hessian_factor * greater(chance * (1.0f - chance), LEAST_PROBABILITY);
    rows.pairs[place(output)] = weighed(rows, row, {chance - (label == f32(output) ? 1.0f : 0.0f), hessian});
  }
}
