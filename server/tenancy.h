#pragma once

#include <memory>
#include <string>
#include <utility>

#include "server/account.h"
#include "server/deployment.h"
#include "server/planning.h"
#include "server/roster.h"

namespace tilewire::server {

// All that one stream holds in the coordinator. For one thread at a time.
struct Tenancy {
  // `owner` is woken when the stream's standing changes, and holds nothing once it is interrupted.
  Tenancy(std::string id, CheckedSpec checked, Account& account, Roster& roster, Planning& planning,
          const std::shared_ptr<CallHandle>& owner)
      : spec(std::move(checked)),
        entry(roster, std::move(id), account.name(), owner),
        lease(account, owner),
        booking(planning, spec, owner) {}

  const CheckedSpec spec;
  Roster::Entry entry;
  Account::Lease lease;
  Planning::Booking
      booking;  // Outlasts the epochs, so that no room is offered before the workers have freed it.
  cluster::v1::StreamRecord record;  // For the next coordinator. Each epoch adds its ticket and its chart.
  std::unique_ptr<Deployment> current;
};

}  // namespace tilewire::server
