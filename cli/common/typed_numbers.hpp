// Holds numbers in one of the library's four scalar types, which is chosen at run time.
#pragma once

#include <complex>
#include <variant>
#include <vector>

#include "tenon.h"

namespace tenon::cli {

class TypedNumbers {
 public:
  /// A real type takes the real parts. `leading` is the leading dimension, where there are several vectors.
  template <class Number>
  TypedNumbers(const std::vector<Number> &numbers, bool complex, bool single, std::int64_t leading = 0)
      : leading_(leading) {
    if (complex) {
      single ? assign<std::complex<float>>(numbers) : assign<std::complex<double>>(numbers);
    } else {
      single ? assign<float>(numbers) : assign<double>(numbers);
    }
  }

  bool operator==(const TypedNumbers &) const = default;

  /// Calls `use` with the std::vector that holds the numbers.
  template <class Use>
  auto visit(Use use) const {
    return std::visit(use, elements_);
  }

  /// Describes the numbers to a call of the library that only reads them.
  tenon_array input() const { return const_cast<TypedNumbers *>(this)->array(); }

  TypedNumbers doubled() const {
    TypedNumbers twice = *this;
    std::visit(
        [](auto &all) {
          for (auto &number : all) number += number;
        },
        twice.elements_);
    return twice;
  }

  tenon_array array() {
    const int type = static_cast<int>(elements_.index()) + 1;
    return std::visit(
        [&](auto &all) {
          return tenon_array{sizeof(tenon_array), all.data(), std::ssize(all), leading_, type};
        },
        elements_);
  }

  std::vector<std::complex<double>> widened() const {
    return std::visit(
        [](const auto &all) { return std::vector<std::complex<double>>(all.begin(), all.end()); }, elements_);
  }

 private:
  template <class T, class Number>
  void assign(const std::vector<Number> &numbers) {
    auto &all = elements_.emplace<std::vector<T>>();
    all.reserve(numbers.size());
    for (const Number &number : numbers) {
      if constexpr (std::is_floating_point_v<T>) {
        all.push_back(static_cast<T>(std::real(number)));
      } else {
        all.emplace_back(std::complex<double>(number));
      }
    }
  }

  // The alternatives follow the order of tenon_scalar.
  std::variant<std::vector<double>, std::vector<float>, std::vector<std::complex<double>>,
               std::vector<std::complex<float>>>
      elements_;
  std::int64_t leading_;
};

}  // namespace tenon::cli
