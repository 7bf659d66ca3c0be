#include "core/transport/pool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <system_error>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "core/transport/pool_index.h"

namespace tilewire::transport {
namespace {

// Every pool of this process, by the address at which it ends.
struct Index {
  struct Entry {
    std::weak_ptr<Pool> pool;
    size_t bytes = 0;
    std::vector<std::function<void()>> last_actions;
  };

  absl::Mutex mu;
  std::map<const std::byte*, Entry> pools ABSL_GUARDED_BY(mu);
};

Index& TheIndex() {
  static auto* const index = new Index;
  return *index;
}

absl::Status NoMemory(const char* verb, size_t bytes) {
  return absl::ResourceExhaustedError(absl::StrFormat("cannot %s %d bytes of shared memory: %s", verb, bytes,
                                                      std::generic_category().message(errno)));
}

// Takes the pages now, so that a lack of memory is an error here and not a signal later.
bool Allocate(const UniqueFd& fd, size_t bytes) {
  while (fallocate(fd.get(), 0, 0, static_cast<off_t>(bytes)) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<std::shared_ptr<Pool>> Pool::Create(size_t bytes) {
  UniqueFd fd(memfd_create("tilewire", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!fd.valid() || !Allocate(fd, std::max<size_t>(bytes, 1)) ||
      fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return NoMemory("allocate", bytes);
  }
  return Map(std::move(fd));
}

absl::StatusOr<std::shared_ptr<Pool>> Pool::Map(UniqueFd fd) {
  const int seals = fcntl(fd.get(), F_GET_SEALS);
  struct stat file{};
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(fd.get(), &file) != 0) {
    return absl::InvalidArgumentError("a pool must be a memfd that is sealed with F_SEAL_SHRINK");
  }
  if (file.st_size == 0) return absl::InvalidArgumentError("a pool must not be empty");

  // Faulting in a sparse file would make this process pay for pages that its owner never took.
  const bool backed = file.st_blocks * S_BLKSIZE >= file.st_size;
  const size_t bytes = file.st_size;
  void* data =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | (backed ? MAP_POPULATE : 0), fd.get(), 0);
  if (data == MAP_FAILED) return NoMemory("map", bytes);
  std::shared_ptr<Pool> pool(new Pool(std::move(fd), {static_cast<std::byte*>(data), bytes}));
  Index& index = TheIndex();
  const absl::MutexLock lock(&index.mu);
  index.pools[pool->bytes().data() + bytes] = {pool, bytes};
  return pool;
}

Pool::~Pool() {
  Index::Entry entry;
  {
    Index& index = TheIndex();
    const absl::MutexLock lock(&index.mu);
    entry = std::move(index.pools.extract(bytes_.data() + bytes_.size()).mapped());
  }
  for (const std::function<void()>& action : entry.last_actions) action();
  munmap(bytes_.data(), bytes_.size());
}

std::shared_ptr<Pool> PoolContaining(const std::byte* address) {
  std::shared_ptr<Pool> pool;  // Outlasts the lock, which its destructor may need.
  Index& index = TheIndex();
  const absl::MutexLock lock(&index.mu);
  if (const auto next = index.pools.upper_bound(address); next != index.pools.end())
    pool = next->second.pool.lock();
  return pool != nullptr && pool->bytes().data() <= address ? pool : nullptr;
}

void BeforeUnmapping(const Pool& pool, std::function<void()> action) {
  Index& index = TheIndex();
  const absl::MutexLock lock(&index.mu);
  index.pools.at(pool.bytes().data() + pool.bytes().size()).last_actions.push_back(std::move(action));
}

PoolUse MappedPools() {
  Index& index = TheIndex();
  const absl::MutexLock lock(&index.mu);
  PoolUse use{.count = index.pools.size()};
  for (const auto& [end, entry] : index.pools) use.bytes += entry.bytes;
  return use;
}

}  // namespace tilewire::transport
