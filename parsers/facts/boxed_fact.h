#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "parsers/facts/evidence.h"

namespace topotriage {

// A Fact that takes a pointer's room while it is unknown, for records that come by the thousand with most of
// their fields empty. A copy is a deep one.
template <typename Value>
class BoxedFact {
 public:
  BoxedFact() = default;
  BoxedFact(std::nullopt_t /*unknown*/) {}
  BoxedFact(Seen<Value> seen) : seen_(std::make_unique<Seen<Value>>(std::move(seen))) {}
  BoxedFact(Fact<Value> fact) : seen_(fact ? std::make_unique<Seen<Value>>(std::move(*fact)) : nullptr) {}
  BoxedFact(const BoxedFact& other) : BoxedFact(other.unboxed()) {}
  BoxedFact(BoxedFact&&) noexcept = default;
  ~BoxedFact() = default;

  BoxedFact& operator=(BoxedFact other) noexcept {
    seen_ = std::move(other.seen_);
    return *this;
  }

  Fact<Value> unboxed() const { return seen_ ? Fact<Value>(*seen_) : std::nullopt; }
  operator Fact<Value>() const { return unboxed(); }

  explicit operator bool() const { return has_value(); }
  bool has_value() const { return seen_ != nullptr; }
  void reset() { seen_.reset(); }

  const Seen<Value>& value() const {
    if (!seen_) {
      throw std::bad_optional_access();
    }
    return *seen_;
  }

  Seen<Value>& operator*() { return *seen_; }
  const Seen<Value>& operator*() const { return *seen_; }
  Seen<Value>* operator->() { return seen_.get(); }
  const Seen<Value>* operator->() const { return seen_.get(); }

 private:
  std::unique_ptr<Seen<Value>> seen_;
};

}  // namespace topotriage
