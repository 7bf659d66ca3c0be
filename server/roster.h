#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "server/call.h"

namespace tilewire::server {

// Who owns each open stream. Thread-safe.
class Roster {
 public:
  class Entry;

  bool Has(const std::string& id) const;

  // What holds the stream now, or null if it is unknown. PERMISSION_DENIED unless it is this client's, and
  // the ticket one of its own.
  absl::StatusOr<std::shared_ptr<CallHandle>> Holder(const std::string& id, const std::string& client,
                                                     const std::string& ticket) const;

 private:
  struct Owner {
    std::string client;
    std::shared_ptr<CallHandle> call;
    std::deque<std::string> ticket_hashes;  // The last few, since the newest may not have reached the client.
  };

  mutable absl::Mutex mu_;
  std::map<std::string, Owner> owners_ ABSL_GUARDED_BY(mu_);
};

// Lists a stream while it exists. Its id must not be listed yet.
class Roster::Entry {
 public:
  Entry(Roster& roster, std::string id, std::string client, std::shared_ptr<CallHandle> call);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry();

  const std::string& id() const { return id_; }
  void AddTicket(std::string sha256);

 private:
  Roster& roster_;
  const std::string id_;
};

}  // namespace tilewire::server
