// Ranks a model's candidates, in memory that does not grow with their number.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "core/data/detections.h"

namespace tilewire::library {

struct Candidate {
  float score;
  int32_t box;
  int32_t class_id;

  Detection Labelled(const std::vector<std::string>& class_names) const {
    Detection detection{.score = score, .class_id = class_id};
    if (class_id < std::ssize(class_names)) detection.SetLabel(class_names[class_id]);
    return detection;
  }
};

class Shortlist {
 public:
  static size_t Room(int length) { return size_t{2} * length; }

  // Borrows `Room(length)` entries.
  Shortlist(Candidate* entries, int length) : entries_(entries), length_(length) {}

  // Ignores a score that is not finite, which no order could place.
  void Offer(const Candidate& candidate) {
    if (!std::isfinite(candidate.score)) return;
    if (size_ == Room(length_)) Trim();
    entries_[size_++] = candidate;
  }

  // By falling score, then by box and class.
  std::span<const Candidate> Ranked() {
    Trim();
    std::sort(entries_, entries_ + size_, Precedes);
    return {entries_, size_};
  }

 private:
  static bool Precedes(const Candidate& a, const Candidate& b) {
    return std::tie(b.score, a.box, a.class_id) < std::tie(a.score, b.box, b.class_id);
  }

  void Trim() {
    if (size_ <= length_) return;
    std::nth_element(entries_, entries_ + length_, entries_ + size_, Precedes);
    size_ = length_;
  }

  Candidate* const entries_;
  const int length_;
  size_t size_ = 0;
};

}  // namespace tilewire::library
