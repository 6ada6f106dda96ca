// The report as one page. Text from the target enters it only as JSON, and the script sets it only as text.
#include <fmt/format.h>

#include <random>

#include "ebb/json.h"
#include "report/frames.h"
#include "report/writers.h"

namespace ebb::watch {
namespace {

using cli::Json;

constexpr std::string_view style =
#include "report/page_style.inc"
    ;

constexpr std::string_view script =
#include "report/page_script.inc"
    ;

constexpr std::string_view page = R"html(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ebb watch: {verdict}</title>
<style nonce="{nonce}">{style}</style>
</head>
<body>
<main class="{verdict}">
<noscript><p class="card">The verdict is <b>{verdict}</b>. The rest of this page needs JavaScript.</p></noscript>
</main>
<script type="application/json" id="report">{report}</script>
<script type="application/json" id="labels">{labels}</script>
<script nonce="{nonce}">{script}</script>
</body>
</html>
)html";

// Without a "<", nothing can end the element or open a comment in it.
std::string embedded(std::string_view json) {
  std::string result;
  for (const char letter : json) result += letter == '<' ? "\\u003c" : std::string_view(&letter, 1);
  return result;
}

// For each site, what the JSON report lacks: its frames' short names, and which of them tell most.
Json labels_of(const std::vector<Site>& sites) {
  const auto short_texts = [](const auto& stack) {
    std::vector<std::string> texts;
    texts.reserve(stack.size());
    for (const auto& frame : stack) texts.push_back(short_text(frame));
    return texts;
  };
  std::vector<Json> labels;
  for (const Site& site : sites) {
    const std::vector<size_t> telling = telling_frames(site.native_stack);
    labels.push_back(Json::object({{"native_names", short_texts(site.native_stack)},
                                   {"managed_names", short_texts(site.managed_stack)},
                                   {"telling", std::vector<Json>(telling.begin(), telling.end())}}));
  }
  return labels;
}

}  // namespace

std::string html_text(const Report& report) {
  std::random_device random;
  const std::string nonce = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  const Json labels =
      Json::object({{"sites", labels_of(report.sites)}, {"settled", labels_of(report.settled)}});
  return fmt::format(fmt::runtime(page), fmt::arg("nonce", nonce),
                     fmt::arg("verdict", to_string(report.verdict)), fmt::arg("style", style),
                     fmt::arg("script", script), fmt::arg("report", embedded(json_text(report))),
                     fmt::arg("labels", embedded(labels.str())));
}

}  // namespace ebb::watch
