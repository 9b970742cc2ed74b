#include "loops/affine/coalesce.h"

#include <algorithm>
#include <utility>

namespace mlc::ir::affine {

isl::set coalesced(const isl::set& set) {
  const isl::set merged = set.coalesce();
  const bool may_have_grown = merged.n_basic_set() < set.n_basic_set() && set.involves_locals();
  return may_have_grown && !merged.is_subset(set) ? set : merged;
}

std::vector<isl::pw_aff> split_by_formula(const isl::pw_aff& function) {
  std::vector<std::pair<isl::multi_aff, isl::set>> domains;
  function.foreach_piece([&](const isl::set& domain, const isl::multi_aff& formula) {
    const auto same =
        std::ranges::find_if(domains, [&](const auto& known) { return known.first.plain_is_equal(formula); });
    if (same == domains.end()) {
      domains.emplace_back(formula, domain);
    } else {
      same->second = same->second.unite(domain);
    }
  });
  std::vector<isl::pw_aff> parts;
  for (const auto& [formula, domain] : domains) {
    if (!domain.is_empty()) parts.push_back(isl::pw_aff(formula.at(0)).intersect_domain(coalesced(domain)));
  }
  return parts;
}

}  // namespace mlc::ir::affine
