// A vector that keeps its first few elements inline, so that shapes and operand lists cost no allocation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <new>
#include <span>
#include <utility>

namespace ebb {

template <class T, size_t Inline>
class SmallVector {
 public:
  using value_type = T;

  SmallVector() {}  // NOLINT(modernize-use-equals-default): "= default" would zero the inline bytes
  explicit SmallVector(size_t count, const T& value = T()) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) { append(values.begin(), values.end()); }
  template <std::forward_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    append(first, last);
  }
  SmallVector(const SmallVector& other) {
    if (!copy_inline_bytes(other)) append(other.begin(), other.end());
  }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this == &other || (capacity_ == Inline && copy_inline_bytes(other))) return *this;
    clear();
    append(other.begin(), other.end());
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this == &other) return *this;
    release();
    take(other);
    return *this;
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void push_back(T value) {
    if (size_ == capacity_) grow(size_t{2} * capacity_);
    new (slot(size_++)) T(std::move(value));
  }
  void pop_back() { data_[--size_].~T(); }
  template <class Iterator>
  void append(Iterator first, Iterator last) {
    reserve(size_ + static_cast<size_t>(std::distance(first, last)));
    for (; first != last; ++first) {
      new (slot(size_)) T(*first);
      ++size_;
    }
  }
  void insert(const T* position, T value) {
    const ptrdiff_t index = position - data_;
    push_back(std::move(value));
    std::rotate(begin() + index, end() - 1, end());
  }
  void erase(const T* position) {
    T* target = data_ + (position - data_);
    std::move(target + 1, end(), target);
    pop_back();
  }
  void resize(size_t count, const T& value = T()) {
    while (size_ > count) pop_back();
    reserve(count);
    for (; size_ < count; ++size_) new (slot(size_)) T(value);
  }
  void reserve(size_t count) {
    if (count > capacity_) grow(std::max(count, size_t{2} * capacity_));
  }
  void clear() {
    std::destroy(begin(), end());
    size_ = 0;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size_ != b.size_) return false;
    for (size_t i = 0; i < a.size_; ++i) {
      if (!(a[i] == b[i])) return false;
    }
    return true;
  }

 private:
  void* slot(size_t index) { return static_cast<void*>(data_ + index); }
  T* inline_data() { return reinterpret_cast<T*>(inline_); }

  [[gnu::noinline]] void grow(size_t capacity) {
    T* larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), larger);
    release();
    data_ = larger;
    capacity_ = static_cast<uint32_t>(capacity);
  }
  void release() {
    std::destroy(begin(), end());
    if (capacity_ > Inline) std::allocator<T>().deallocate(data_, capacity_);
  }
  // Copying all of a short buffer is quicker than a loop over the part in use. Shapes are copied all the
  // time.
  bool copy_inline_bytes(const SmallVector& other) {
    if constexpr (std::is_trivially_copyable_v<T> && sizeof inline_ <= 128) {
      if (other.capacity_ > Inline) return false;
      std::memcpy(inline_, other.inline_, sizeof inline_);
      size_ = other.size_;
      return true;
    }
    return false;
  }

  // Expects that this vector owns nothing.
  void take(SmallVector& other) {
    size_ = other.size_;
    capacity_ = other.capacity_;
    if (capacity_ > Inline) {
      data_ = std::exchange(other.data_, other.inline_data());
      other.capacity_ = Inline;
      other.size_ = 0;
      return;
    }
    data_ = inline_data();
    if (!copy_inline_bytes(other)) {
      for (size_t i = 0; i < size_; ++i) new (slot(i)) T(std::move(other[i]));
    }
    other.clear();
  }

  T* data_ = inline_data();
  uint32_t size_ = 0;
  uint32_t capacity_ = Inline;
  alignas(T) std::byte inline_[Inline * sizeof(T)];  // NOLINT(bugprone-sizeof-expression)
};

}  // namespace ebb
