// Einstein summation, as a chain of matrix products.
#include <algorithm>
#include <array>

#include "ops/index/diagonal.h"
#include "trace/layers.h"

namespace ebb {
namespace {

// An axis's label is its letter. Those that "..." stands for are numbered from the right, from 1.
using Labels = std::string;

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

// The number of axes that a term names.
int letter_count(std::string_view term) { return static_cast<int>(std::ranges::count_if(term, is_letter)); }

Labels read_term(std::string_view term, int unnamed) {
  Labels labels;
  const size_t dots = term.find("...");
  for (size_t i = 0; i < term.size(); ++i) {
    if (i == dots) {
      for (int number = unnamed; number > 0; --number) labels += static_cast<char>(number);
      i += 2;
    } else {
      require(is_letter(term[i]), "subscripts {} must be letters and at most one '...'", quote(term));
      labels += term[i];
    }
  }
  return labels;
}

struct Term {
  Value value;
  Labels labels;

  // The axes of those of `wanted` that it has, in their order.
  Dims axes(std::string_view wanted) const {
    Dims found;
    for (const char label : wanted) {
      if (has(labels, label)) found.push_back(static_cast<int64_t>(labels.find(label)));
    }
    return found;
  }

  void take_diagonals() {
    for (size_t first = 0; first < labels.size();) {
      const char label = labels[first];
      const size_t second = labels.find(label, first + 1);
      if (second == Labels::npos) {
        ++first;
        continue;
      }
      require(value.shape()[first] == value.shape()[second], "the axes labelled {} in shape {} differ",
              quote({&label, 1}), value.shape());
      value = diagonal_of(value, 0, static_cast<int64_t>(first), static_cast<int64_t>(second));
      labels = labels.erase(second, 1).erase(first, 1) + label;
    }
  }

  // Sums over the axes that nothing else needs. Those of extent 1 go too, which is how they broadcast.
  void keep_only(std::string_view needed) {
    Labels kept;
    Dims summed;
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      if (value.shape()[axis] == 1) continue;
      has(needed, labels[axis]) ? kept.push_back(labels[axis]) : summed.push_back(static_cast<int64_t>(axis));
    }
    value = reshape(sum(value, summed), select_axes(value.shape(), axes(kept)));
    labels = kept;
  }

  Shape extents(std::string_view wanted) const { return select_axes(value.shape(), axes(wanted)); }

  // Three axes, each of which merges a group of labels.
  Value grouped(const Labels& batch, const Labels& rows, const Labels& columns) const {
    return reshape(transpose(value, axes(batch + rows + columns)),
                   {extents(batch).elements(), extents(rows).elements(), extents(columns).elements()});
  }
};

Term contract(Term a, Term b, const Labels& needed) {
  a.keep_only(needed + b.labels);
  b.keep_only(needed + a.labels);
  Labels batch;
  Labels rows;
  Labels inner;
  Labels columns;
  for (const char label : a.labels)
    (!has(b.labels, label) ? rows : has(needed, label) ? batch : inner) += label;
  for (const char label : b.labels) {
    if (!has(a.labels, label)) columns += label;
  }
  const Value left = a.grouped(batch, rows, inner);
  const Value right = b.grouped(batch, inner, columns);
  const Value product = inner.empty() ? Value(left * right) : matmul(left, right);
  return {reshape(product, splice(b.extents(columns), 0, 0, a.extents(batch + rows))),
          batch + rows + columns};
}

class Equation {
 public:
  Equation(std::string subscripts, std::span<const Value> operands) {
    extents_.fill(unknown_dim);
    std::erase(subscripts, ' ');
    const size_t arrow = subscripts.find("->");
    std::string_view inputs = std::string_view(subscripts).substr(0, arrow);
    require(std::ranges::count(inputs, ',') + 1 == std::ssize(operands),
            "subscripts {} do not describe {} operands", quote(subscripts), operands.size());
    for (const Value& operand : operands) {
      const std::string_view term = inputs.substr(0, inputs.find(','));
      add_term(term, operand);
      inputs.remove_prefix(std::min(term.size() + 1, inputs.size()));
    }
    output_ = read_term(arrow == std::string::npos ? "..." + lone_letters() : subscripts.substr(arrow + 2),
                        unnamed_);
    for (const char label : output_) {
      require(extent(label) != unknown_dim && std::ranges::count(output_, label) == 1,
              "the output's label {} must be there once, and in some operand", quote({&label, 1}));
    }
    require(unnamed_ == 0 || has(output_, 1), "the output of {} needs a '...' too", quote(subscripts));
  }

  Value evaluate() {
    for (Term& term : terms_) term.take_diagonals();
    while (terms_.size() > 1) contract_cheapest_pair();
    Term& result = terms_[0];
    result.keep_only(output_);
    Shape shape;
    for (const char label : output_) shape.push_back(extent(label));
    return reshape(transpose(result.value, result.axes(output_)), shape);
  }

 private:
  int64_t& extent(char label) { return extents_[static_cast<unsigned char>(label)]; }

  void add_term(std::string_view term, const Value& operand) {
    const int unnamed = operand.rank() - letter_count(term);
    const Labels labels = read_term(term, unnamed);
    require(std::ssize(labels) == operand.rank(), "subscripts {} do not fit an operand of shape {}",
            quote(term), operand.shape());
    unnamed_ = std::max(unnamed_, unnamed);
    for (int axis = 0; axis < operand.rank(); ++axis) {
      int64_t& known = extent(labels[axis]);
      if (known == unknown_dim || known == 1) known = operand.dim(axis);
      require(operand.dim(axis) == known || operand.dim(axis) == 1,
              "axis {} of shape {} must have extent {}, as it has in another operand", axis, operand.shape(),
              known);
    }
    terms_.push_back({operand, labels});
  }

  std::string lone_letters() const {
    Labels all;
    for (const Term& term : terms_) all += term.labels;
    std::string lone;
    for (char letter = 'A'; letter <= 'z'; ++letter) {
      if (std::ranges::count(all, letter) == 1) lone += letter;
    }
    return lone;
  }

  Labels needed_beyond(size_t first, size_t second) const {
    Labels needed = output_;
    for (size_t i = 0; i < terms_.size(); ++i) {
      if (i != first && i != second) needed += terms_[i].labels;
    }
    return needed;
  }

  // The first term goes with the partner that gives the smallest product.
  void contract_cheapest_pair() {
    size_t partner = 1;
    double least = 0;
    for (size_t i = 1; i < terms_.size(); ++i) {
      const Labels needed = needed_beyond(0, i);
      const Labels both = terms_[0].labels + terms_[i].labels;
      double size = 1;
      for (size_t k = 0; k < both.size(); ++k) {
        if (both.find(both[k]) == k && has(needed, both[k])) size *= static_cast<double>(extent(both[k]));
      }
      if (i == 1 || size < least) {
        partner = i;
        least = size;
      }
    }
    terms_[0] = contract(terms_[0], terms_[partner], needed_beyond(0, partner));
    terms_.erase(terms_.begin() + static_cast<ptrdiff_t>(partner));
  }

  std::vector<Term> terms_;
  Labels output_;
  int unnamed_ = 0;
  std::array<int64_t, 128> extents_{};
};

struct EinsumParams {
  int num_args;
  std::string subscripts;
  int optimize;  // the order of products is always chosen
};

constexpr int most_operands = 32;

const Registered einsum =
    define<EinsumParams>("_npi_einsum", "Sums products of the operands' elements, as the subscripts say.")
        .variadic("data", "num_args", &EinsumParams::num_args)
        .param("subscripts", &EinsumParams::subscripts, "")
        .param("optimize", &EinsumParams::optimize, "0")
        .check([](const EinsumParams& p) {
          require(p.num_args <= most_operands, "{} operands are past the limit of {}", p.num_args,
                  most_operands);
        })
        .lower([](const EinsumParams& p, const Call& call) {
          return Equation(p.subscripts, call.inputs).evaluate();
        });

}  // namespace
}  // namespace ebb
