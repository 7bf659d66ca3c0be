// A contender's side of the race. Each is a process of its own, since peers bring libraries that clash.
//
// Its first argument is the descriptor of the memory that all share, whose start takes the output. It prints
// its version, and then answers each line of its standard input with one line, with tabs between the parts:
//   prepare PIPELINE WIDTH HEIGHT THREADS   The names of its variants; none if it cannot express the
//   pipeline. run VARIANT OFFSET...                   The ms of one frame for each offset, at which that
//   frame's inputs lie.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <functional>
#include <iostream>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "bench/common/timing.h"

namespace tilewire::bench {

struct Heat {
  std::string pipeline;
  int width = 0;
  int height = 0;
  int threads = 1;
  std::byte* output = nullptr;
};

struct Variant {
  std::string name;
  std::function<void(const std::byte* inputs)> run;
};

// Returns the exit code.
inline int TakeTurns(int descriptor, const std::string& version,
                     const std::function<std::vector<Variant>(const Heat&)>& prepare) {
  void* const memory =
      mmap(nullptr, lseek(descriptor, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory == MAP_FAILED) {
    std::perror("cannot map the race's memory");
    return 1;
  }
  Heat heat{.output = static_cast<std::byte*>(memory)};
  std::vector<Variant> variants;
  std::cout << version << '\n';
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string command;
    words >> command;
    const char* separator = "";
    const auto say = [&](const auto& part) { std::cout << std::exchange(separator, "\t") << part; };
    if (command == "prepare") {
      words >> heat.pipeline >> heat.width >> heat.height >> heat.threads;
      variants = prepare(heat);
      for (const Variant& variant : variants) say(variant.name);
    } else {
      size_t index = 0;
      words >> index;
      for (size_t offset = 0; words >> offset;)
        say(TimeMs([&] { variants.at(index).run(heat.output + offset); }));
    }
    std::cout << '\n';  // The next read flushes it.
  }
  return 0;
}

}  // namespace tilewire::bench
