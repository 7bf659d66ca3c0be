#include "bench/serving/turns.h"

#include <deque>
#include <iostream>
#include <vector>

#include "absl/strings/str_join.h"
#include "bench/common/timing.h"
#include "core/base/status_macros.h"

namespace tilewire::bench {

absl::Status TakeTurns(Caller& caller) {
  int count = 0;
  std::streamsize bytes = 0;
  (std::cin >> count >> bytes).ignore();
  for (int index = 0; index < count; ++index) {
    std::string pixels(bytes, '\0');
    std::cin.read(pixels.data(), bytes);
    TW_RETURN_IF_ERROR(caller.Keep(std::move(pixels)));
  }
  int sent = 0;
  double seconds = 0;
  for (size_t in_flight = 0; (std::cin >> seconds >> in_flight).ignore();) {
    std::deque<Stopwatch> flying;
    std::vector<double> latencies;
    std::span<const std::byte> output;
    const Stopwatch turn;
    double elapsed = 0;
    while (elapsed < seconds || !flying.empty()) {
      while (elapsed < seconds && flying.size() < in_flight) {
        flying.emplace_back();
        TW_RETURN_IF_ERROR(caller.Send(sent++ % count));
      }
      TW_ASSIGN_OR_RETURN(output, caller.Receive());
      latencies.push_back(flying.front().Ms() / 1000);
      flying.pop_front();
      elapsed = turn.Ms() / 1000;
    }
    std::cout << (sent - 1) % count << ' ' << elapsed << ' ' << absl::StrJoin(latencies, " ") << '\n';
    std::cin.ignore();  // Reading flushes what was written.
    std::cout.write(reinterpret_cast<const char*>(output.data()), std::ssize(output));
  }
  return absl::OkStatus();
}

}  // namespace tilewire::bench
