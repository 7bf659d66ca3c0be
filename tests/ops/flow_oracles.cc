#include "tests/ops/flow_oracles.h"

#include <algorithm>
#include <array>
#include <cmath>

#pragma STDC FP_CONTRACT OFF

namespace tilewire::test {
namespace {

struct Xy {
  int x;
  int y;

  Xy operator+(Xy other) const { return {x + other.x, y + other.y}; }
};

bool Inside(const Image& image, Xy p) {
  return p.x >= 0 && p.y >= 0 && p.x < image.spec().width && p.y < image.spec().height;
}

float At(const Image& image, Xy p) { return RealAt(image, p.x, p.y); }

const uint8_t* Rgbx(const Image& image, Xy p) {
  const auto [format, width, height, colour] = image.spec();
  return reinterpret_cast<const uint8_t*>(image.bytes().data()) +
         4 * (std::clamp(p.y, 0, height - 1) * width + std::clamp(p.x, 0, width - 1));
}

int Distance(const uint8_t* a, const uint8_t* b) {
  int sum = 0;
  for (int c = 0; c < 3; ++c) sum += (a[c] - b[c]) * (a[c] - b[c]);
  return sum;
}

std::vector<Xy> Offsets(int64_t radius, int64_t stride = 1) {
  std::vector<Xy> offsets;
  for (int64_t j = -radius; j <= radius; ++j) {
    for (int64_t i = -radius; i <= radius; ++i) offsets.push_back({int(i * stride), int(j * stride)});
  }
  return offsets;
}

float Real(const Call& call, const char* name) { return static_cast<float>(call.Get(name, 0.0)); }

auto Gaussian(const Call& call) {
  const auto factor = [](double sigma) { return static_cast<float>(1 / (16 * sigma * sigma)); };
  return [ks = factor(Real(call, "sigma_dist")), kc = factor(Real(call, "sigma_color"))](Xy t, int distance) {
    float g = std::max(0.0f, 1 - float(t.x * t.x + t.y * t.y) * ks - float(distance) * kc);
    for (int i = 0; i < 3; ++i) g *= g;
    return g;
  };
}

std::optional<Xy> Land(const Image& image, Xy p, float fx, float fy) {
  const float x = std::floor(float(p.x) + fx + 0.5f);
  const float y = std::floor(float(p.y) + fy + 0.5f);
  if (!(std::abs(x) < 1e6 && std::abs(y) < 1e6) || !Inside(image, {int(x), int(y)})) return std::nullopt;
  return Xy{int(x), int(y)};
}

using Triple = std::array<float, 3>;

std::vector<Image> DrawField(const Image& like, const std::function<Triple(Xy)>& pixel) {
  const int width = like.spec().width;
  std::vector<Triple> all;
  for (int i = 0; i < width * like.spec().height; ++i) all.push_back(pixel({i % width, i / width}));
  std::vector<Image> images;
  for (int part = 0; part < 3; ++part) {
    images.push_back(
        DrawReals(width, like.spec().height, [&](int x, int y) { return all[y * width + x][part]; }));
  }
  return images;
}

std::vector<Image> Halve(const Call& call) {
  const Image& source = call.inputs[0];
  Image half({Format::kRgbx, (source.spec().width + 1) / 2, (source.spec().height + 1) / 2});
  constexpr int kWeights[] = {6, 4, 1};
  const std::vector<Xy> window = Offsets(2);
  for (int i = 0; i < half.bytes().size(); ++i) {
    const Xy centre = {i / 4 % half.spec().width * 2, i / 4 / half.spec().width * 2};
    int sum = 128;
    for (Xy t : window)
      sum += kWeights[std::abs(t.x)] * kWeights[std::abs(t.y)] * Rgbx(source, centre + t)[i % 4];
    half.bytes()[i] = static_cast<std::byte>(i % 4 == 3 ? 255 : sum / 256);
  }
  return {half};
}

Triple SearchAround(const Call& call, Xy p, Xy centre) {
  const Image& from = call.inputs[0];
  const int64_t reach = call.Int("max_flow", 0);
  const std::vector<Xy> candidates = Offsets(reach);
  const auto gaussian = Gaussian(call);
  std::vector<int64_t> costs(candidates.size());
  int64_t total_weight = 0;
  for (Xy t : Offsets(call.Int("averaging_block_size", 0))) {
    const uint8_t* own = Rgbx(from, p + t);
    const auto weight =
        static_cast<int64_t>(std::floor(gaussian(t, Distance(Rgbx(from, p), own)) * 64 + 0.5f));
    total_weight += weight;
    for (int i = 0; i < costs.size(); ++i) {
      costs[i] += weight * Distance(own, Rgbx(call.inputs[1], centre + candidates[i] + t));
    }
  }
  const auto score = [&](int i) {
    return costs[i] + total_weight * (candidates[i].x * candidates[i].x + candidates[i].y * candidates[i].y);
  };
  int best = 0;
  for (int i = 0; i < costs.size(); ++i) best = score(i) < score(best) ? i : best;
  const Xy b = candidates[best];
  const auto e = [&](int i, int j) {
    const int u = std::abs(b.x + i) > reach ? b.x - i : b.x + i;
    const int v = std::abs(b.y + j) > reach ? b.y - j : b.y + j;
    return float(costs[(v + reach) * (2 * reach + 1) + u + reach]) / float(total_weight);
  };
  const float gx = (e(1, 0) - e(-1, 0)) / 2, hx = e(-1, 0) + e(1, 0) - 2 * e(0, 0);
  const float gy = (e(0, 1) - e(0, -1)) / 2, hy = e(0, -1) + e(0, 1) - 2 * e(0, 0);
  const float h = ((e(1, 1) - e(-1, 1)) - (e(1, -1) - e(-1, -1))) / 4, d = hx * hy - h * h;
  float sx = (h * gy - hy * gx) / d, sy = (h * gx - hx * gy) / d;
  if (!(hx > 0 && d > 0 && std::abs(sx) <= 2 && std::abs(sy) <= 2)) {
    sx = hx > 0 ? std::clamp(-gx / hx, -0.5f, 0.5f) : 0;
    sy = hy > 0 ? std::clamp(-gy / hy, -0.5f, 0.5f) : 0;
  }
  if (const float f = -(gx * sx + gy * sy) / 2; f > e(0, 0)) {
    sx *= std::sqrt(e(0, 0) / f);
    sy *= std::sqrt(e(0, 0) / f);
  }
  const float k = (hx - hy) / 2, m = std::max(0.0f, (hx + hy) / 2 - std::sqrt(k * k + h * h));
  return {float(centre.x + b.x - p.x) + sx, float(centre.y + b.y - p.y) + sy, 0x1p-10f + m / (m + 8)};
}

std::vector<Image> Search(const Call& call) {
  const int64_t spacing = call.Int("spacing", 0);
  const bool has_prior = call.inputs.size() > 2;
  return DrawField(call.inputs[0], [&](Xy p) -> Triple {
    const Xy coarse = {p.x / 2, p.y / 2};
    const float fx = has_prior ? 2 * At(call.inputs[2], coarse) : 0;
    const float fy = has_prior ? 2 * At(call.inputs[3], coarse) : 0;
    const bool wanted = (p.x % spacing == 0 && p.y % spacing == 0) ||
                        (has_prior && Pixels(call.inputs[4])(coarse.x, coarse.y) != 0);
    const std::optional<Xy> centre = Land(call.inputs[0], p, fx, fy);
    return wanted && centre ? SearchAround(call, p, *centre) : Triple{fx, fy, 0};
  });
}

std::vector<Image> Occlusion(const Call& call) {
  const std::vector<Image>& in = call.inputs;
  const auto nearest = [spacing = int(call.Int("spacing", 0))](int coordinate, int side) {
    int best = 0;
    for (int i = 0; i < side; i += spacing)
      best = std::abs(i - coordinate) <= std::abs(best - coordinate) ? i : best;
    return best;
  };
  return {DrawReals(in[0].spec().width, in[0].spec().height, [&](int x, int y) {
    const Xy p = {x, y};
    if (!(At(in[2], p) > 0)) return 1.0f / 1024;
    std::optional<Xy> q = Land(in[0], p, At(in[0], p), At(in[1], p));
    if (!q) return 0.0f;
    if (!(At(in[5], *q) > 0)) q = {nearest(q->x, in[0].spec().width), nearest(q->y, in[0].spec().height)};
    const float ex = At(in[0], p) + At(in[3], *q);
    const float ey = At(in[1], p) + At(in[4], *q);
    return ex * ex + ey * ey <= Real(call, "occ_thr") ? At(in[2], p) : 0.0f;
  })};
}

std::vector<Image> Smooth(const Call& call) {
  const std::vector<Image>& in = call.inputs;
  const std::vector<Xy> window = Offsets(call.Int("radius", 0), call.Int("stride", 0));
  const auto gaussian = Gaussian(call);
  return DrawField(in[0], [&](Xy p) -> Triple {
    float x = 0, y = 0, total = 0;
    for (Xy t : window) {
      if (!Inside(in[0], p + t)) continue;
      const float k = gaussian(t, Distance(Rgbx(in[0], p), Rgbx(in[0], p + t))) * At(in[3], p + t);
      x += k * At(in[1], p + t);
      y += k * At(in[2], p + t);
      total += k;
    }
    return total > 0x1p-60f ? Triple{x / total, y / total, total} : Triple{At(in[1], p), At(in[2], p), total};
  });
}

std::vector<Image> Irregularity(const Call& call) {
  const std::vector<Image>& in = call.inputs;
  const std::vector<Xy> window = Offsets(call.Int("averaging_block_size", 0));
  const float threshold = Real(call, "speed_up_thr");
  return {Draw({Format::kU8, in[0].spec().width, in[0].spec().height}, [&](int x, int y) {
    const Xy p = {x, y};
    return 255 * std::ranges::any_of(window, [&](Xy t) {
             if (!Inside(in[0], p + t)) return false;
             const float ex = At(in[0], p + t) - At(in[0], p);
             const float ey = At(in[1], p + t) - At(in[1], p);
             return ex * ex + ey * ey > threshold * threshold;
           });
  })};
}

std::vector<Image> ToColor(const Call& call) {
  Image picture({Format::kRgb, call.inputs[0].spec().width, call.inputs[0].spec().height});
  for (int i = 0; i < picture.bytes().size(); ++i) {
    const Xy p = {i / 3 % picture.spec().width, i / 3 / picture.spec().width};
    const float x = At(call.inputs[0], p);
    const float y = At(call.inputs[1], p);
    const float m = std::sqrt(x * x + y * y);
    if (!std::isfinite(m)) continue;
    const float k = 255 / std::max(m, Real(call, "max_flow"));
    const float u = x * k, v = y * k * 0.8660254f, s = m * k;
    const float projections[] = {u, v - u / 2, -v - u / 2};
    picture.bytes()[i] =
        static_cast<std::byte>(int(std::floor(255.5f - std::clamp(s / 2 - projections[i % 3], 0.0f, s))));
  }
  return {picture};
}

}  // namespace

Image DrawReals(int width, int height, const std::function<float(int x, int y)>& pixel) {
  Image image({Format::kF32, width, height});
  for (int i = 0; i < width * height; ++i) {
    const float value = pixel(i % width, i / width);
    std::memcpy(&image.bytes()[i * sizeof value], &value, sizeof value);
  }
  return image;
}

Oracles FlowOracles() {
  return {{"flow_halve", Halve},
          {"flow_search", Search},
          {"flow_occlusion", Occlusion},
          {"flow_smooth", Smooth},
          {"flow_irregularity", Irregularity},
          {"flow_to_color", ToColor}};
}

}  // namespace tilewire::test
