// `mlc einsum --emit c`.

#pragma once

#include <optional>
#include <vector>

#include "io/write_file.h"
#include "job/job.h"
#include "report/report.h"

namespace mlc::cli {

/// The names of the function and its files, if the spec asks for an export. Throws Failure.
std::optional<Export> export_of(const Spec& spec);

std::vector<FileContent> export_files(const Job& job, const Plan& plan, const Export& names);

}  // namespace mlc::cli
