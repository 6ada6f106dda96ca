// The three forms of a report.
#pragma once

#include <string>

#include "report/report.h"

namespace ebb::watch {

// At most 24 lines of at most `columns` cells, with no control character from the target.
std::string summary_text(const Report& report, int columns, bool colour);
// One line for a terminal, without a newline, from the report so far. That has no symbols yet.
std::string live_line(const Report& report, int columns);

std::string json_text(const Report& report);
std::string html_text(const Report& report);

}  // namespace ebb::watch
