#pragma once

#include "core/data/image.h"

namespace tilewire::server {

// The tags of `parsed`, which came from `proto`. One that the message leaves out is that of `declared`.
template <typename Proto>
ColourTags TagsOr(const ImageSpec& declared, const ImageSpec& parsed, const Proto& proto) {
  if (parsed.format != declared.format) return parsed.colour;
  return {(proto.color_matrix().empty() ? declared : parsed).colour.matrix,
          (proto.color_range().empty() ? declared : parsed).colour.range};
}

}  // namespace tilewire::server
