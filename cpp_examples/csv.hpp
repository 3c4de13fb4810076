// Reads a comma-separated file that has a header and no quoting.

#pragma once

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

namespace csv {

struct Column {
  std::string name;
  // Numbers, or positions in `categories`. An empty or NA cell is NaN.
  std::vector<double> values;
  // A text column's distinct cells, in byte order. Empty for a column of numbers.
  std::vector<std::string> categories;
};

inline std::vector<std::string> split_line(std::string line) {
  if (!line.empty() && line.back() == '\r') line.pop_back();
  std::vector<std::string> cells(1);
  for (char letter : line) {
    if (letter == ',') {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  return cells;
}

inline bool is_missing(const std::string &cell) { return cell.empty() || cell == "NA"; }

inline bool is_text(const std::string &cell) {
  char *end = nullptr;
  std::strtod(cell.c_str(), &end);
  return *end != '\0' && !is_missing(cell);
}

inline double value_of(const std::string &cell, const std::vector<std::string> &categories) {
  if (is_missing(cell)) return std::numeric_limits<double>::quiet_NaN();
  if (categories.empty()) return std::strtod(cell.c_str(), nullptr);
  return static_cast<double>(std::lower_bound(categories.begin(), categories.end(), cell) - categories.begin());
}

inline Column parse_column(const std::string &name, const std::vector<std::string> &cells) {
  Column column{name, {}, {}};
  if (std::any_of(cells.begin(), cells.end(), is_text)) {
    for (const std::string &cell : std::set<std::string>(cells.begin(), cells.end())) {
      if (!is_missing(cell)) column.categories.push_back(cell);
    }
  }
  for (const std::string &cell : cells) column.values.push_back(value_of(cell, column.categories));
  return column;
}

inline std::vector<Column> read(const std::string &path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) throw std::runtime_error("could not read " + path);
  const std::vector<std::string> names = split_line(line);
  std::vector<std::vector<std::string>> cells(names.size());
  for (size_t number = 2; std::getline(file, line); ++number) {
    const std::vector<std::string> row = split_line(line);
    if (row.size() != names.size()) {
      throw std::runtime_error(path + ":" + std::to_string(number) + ": not as many cells as the header has");
    }
    for (size_t col = 0; col < names.size(); ++col) cells[col].push_back(row[col]);
  }
  std::vector<Column> columns;
  for (size_t col = 0; col < names.size(); ++col) columns.push_back(parse_column(names[col], cells[col]));
  return columns;
}

}  // namespace csv
