#include "support.hpp"

#include <fcntl.h>

#include <fstream>

namespace {

// Sends a descriptor to a file until the end of its scope.
class Redirect {
 public:
  Redirect(int descriptor, const std::string &path) : descriptor_(descriptor), saved_(dup(descriptor)) {
    std::fflush(nullptr);
    const int file = open(path.c_str(), O_WRONLY | O_APPEND);
    if (saved_ < 0 || dup2(file, descriptor) < 0) throw std::runtime_error("could not redirect to " + path);
    close(file);
  }
  Redirect(const Redirect &) = delete;
  ~Redirect() {
    std::fflush(nullptr);
    dup2(saved_, descriptor_);
    close(saved_);
  }

 private:
  int descriptor_;
  int saved_;
};

}  // namespace

Table random_table(size_t rows, size_t cols, uint64_t seed) {
  Random random(seed);
  Table table{cols, Doubles(rows * cols), Floats(rows)};
  for (double &value : table.x) value = random.between(-1, 1);
  for (size_t row = 0; row < rows; ++row) {
    table.y[row] = static_cast<float>(2 * table.at(row, 0) - table.at(row, 1) + random.between(-1, 1));
  }
  return table;
}

Table random_classes(size_t rows, size_t cols, uint64_t seed) {
  Table table = random_table(rows, cols, seed);
  for (float &label : table.y) label = label > 0 ? 1.0f : 0.0f;
  return table;
}

Model trained(const Dataset &data, const std::string &params, size_t rounds) {
  Booster booster(data, params);
  booster.train(rounds);
  return booster.model();
}

Doubles predict_each(const Model &model, const Doubles &values) {
  return model.predict(Matrix::dense_view(values.data(), values.size(), 1));
}

BinColumn column_of(const Sizes &bins, size_t bin_count, size_t default_bin) {
  const BinColumnBuilder builder(bins.size(), bin_count, default_bin);
  for (size_t row = 0; row < bins.size(); ++row) builder.push(row, bins[row]);
  return builder.finish();
}

testing::AssertionResult all_near(const Doubles &actual, const Doubles &expected, double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (size_t at = 0; at < actual.size(); ++at) {
    if (!(std::abs(actual[at] - expected[at]) <= tolerance)) {
      return testing::AssertionFailure() << "value " << at << " is " << actual[at] << ", not " << expected[at];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult refuses(int status, const std::string &words, const std::function<void()> &call) {
  Error outcome(FERRO_OK, "");
  const std::string printed = printed_by([&] {
    try {
      call();
    } catch (const Error &error) {
      outcome = error;
    }
  });
  if (!printed.empty()) return testing::AssertionFailure() << "it printed \"" << printed << '"';
  const std::string message = outcome.what();
  if (outcome.status() == status && message.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it gave status " << outcome.status() << " and \"" << message
                                     << "\", not status " << status << " and \"" << words << '"';
}

void expect_damage_is_refused(const Bytes &bytes, const std::function<void(const Bytes &)> &read) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_REFUSED(FORMAT, "cut short", read(Bytes(bytes.data(), bytes.data() + at))) << "cut at " << at;
    for (const int flipped_bits : {0x01, 0xff}) {
      Bytes altered = bytes;
      altered[at] = static_cast<uint8_t>(altered[at] ^ flipped_bits);
      EXPECT_REFUSED(FORMAT, "", read(altered)) << "altered at " << at;
    }
  }
  Bytes longer = bytes;
  longer.push_back(0);
  EXPECT_REFUSED(FORMAT, "followed by other data", read(longer));
}

std::string printed_by(const std::function<void()> &call) {
  const TempFile log;
  {
    const Redirect out(STDOUT_FILENO, log.path()), err(STDERR_FILENO, log.path());
    call();
  }
  const Bytes printed = read_file(log.path());
  return {printed.begin(), printed.end()};
}

Bytes read_file(const std::string &path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("could not read " + path);
  return Bytes(std::istreambuf_iterator<char>(file), {});
}

TempFile::TempFile(const Bytes &contents) : path_(testing::TempDir() + "ferroboost-XXXXXX") {
  const int file = mkstemp(path_.data());
  const bool written = write(file, contents.data(), contents.size()) == static_cast<ssize_t>(contents.size());
  close(file);
  if (!written) throw std::runtime_error("could not write " + path_);
}
