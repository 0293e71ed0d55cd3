// `tenon bench` chooses its cases and problems, runs them, and prints the times.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <utility>

#include "cli/bench/amgx.hpp"
#include "cli/bench/catalogue.hpp"
#include "cli/bench/modules.hpp"
#include "cli/bench/recorded.hpp"
#include "cli/common/client.hpp"
#include "cli/common/commands.hpp"
#include "cli/common/json.hpp"
#include "io/matrix_file.hpp"
#include "io/problems/problems.hpp"

namespace tenon::cli {
namespace {

/// The build embeds bench/recorded/amgx.json, so that a moved installation has no file to find.
constexpr std::string_view amgx_record =
#include "amgx_record.inc"
    ;

/// Returns null, and tells the user why, if Tenon would not run on a GPU.
std::unique_ptr<Vendor> load_vendor() {
  const System probe;
  probe.set("preset", "jacobi-cg");
  if (probe.text("device") != "cuda") {
    complain("timing the CPU, without NVIDIA's baselines, because " + probe.text("device_reason"));
    return nullptr;
  }
  return std::unique_ptr<Vendor>(entry_of_module<Vendor *()>("vendor")());
}

/// A folder stands for those of its files that hold a matrix.
void add_problem(std::vector<Run> &runs, const std::string &source) {
  if (std::error_code ignored; !std::filesystem::is_directory(source, ignored))
    return runs.push_back({source});
  std::set<std::string> files;
  for (const auto &file : std::filesystem::directory_iterator(source)) {
    if (file.is_regular_file()) files.insert(file.path());
  }
  const std::size_t before = runs.size();
  for (const std::string &file : files) {
    try {
      read_system_file(file);
      runs.push_back({file});
    } catch (const BadInput &error) {
      complain(std::string("skipping ") + error.what());
    }
  }
  if (runs.size() == before) throw BadInput(source + ": the folder holds no matrix");
}

/// A word that names no case is taken for a matrix. If no word names a case, the matrices go to spmv.
std::vector<Benchmark> chosen_benchmarks(const BenchArguments &arguments) {
  const std::vector<Benchmark> all = with_recorded_times(all_benchmarks(), amgx_record);
  const auto named = [&](const std::string &name) { return std::ranges::find(all, name, &Benchmark::name); };
  std::vector<Benchmark> chosen;
  std::vector<Run> runs;
  for (const std::string &word : arguments.cases) {
    if (named(word) != all.end()) {
      chosen.push_back(*named(word));
    } else if (std::error_code ignored; names_problem(word) || std::filesystem::exists(word, ignored)) {
      add_problem(runs, word);
    } else {
      std::string known;
      for (const Benchmark &benchmark : all) known += std::string(" ") + benchmark.name;
      throw BadInput("'" + word + "' is neither a file nor a case; the cases are" + known);
    }
  }
  const auto is_usual = [](const Benchmark &each) { return (each.traits & Benchmark::starts_ranks) == 0; };
  if (chosen.empty() && runs.empty()) std::ranges::copy_if(all, std::back_inserter(chosen), is_usual);
  if (chosen.empty()) chosen = {*named("spmv")};
  for (const std::string &problem : arguments.problems) add_problem(runs, problem);
  for (Benchmark &benchmark : chosen) {
    if (!runs.empty()) benchmark.runs = runs;
  }
  return chosen;
}

TestMatrix load_test_matrix(const std::string &source, const Benchmark &benchmark) {
  if (names_problem(source)) return {make_problem(source), {}, problem_coordinates(source), source};
  Entries entries = read_system_file(source).matrix;
  std::vector<double> imaginary;
  if ((benchmark.traits & Benchmark::takes_complex) != 0 && std::exchange(entries.is_complex, false)) {
    for (const Entry &entry : entries.list) imaginary.push_back(entry.value.imag());
  }
  return {entries.to_csr(), imaginary, {}, source};
}

Json as_object(const char *name, const Run &run, const Timing &timing, Vendor *vendor) {
  Json result{{"case", name},
              {"problem", run.problem},
              {"device", vendor ? "cuda" : "cpu"},
              {"tenon_ms", timing.tenon_ms},
              {"baseline_ms", nullptr}};
  if (vendor) result["device_name"] = vendor->gpu_name();
  if (timing.baseline_ms) {
    result["baseline_ms"] = *timing.baseline_ms;
    result["baseline"] = timing.is_recorded ? "recorded" : "measured";
    result["ratio"] = *timing.baseline_ms / timing.tenon_ms;
    if (run.target > 0) result["target"] = run.target;
  }
  if (!timing.layout.empty()) result["layout"] = timing.layout;
  if (!timing.baseline_configuration.empty())
    result["baseline_configuration"] = timing.baseline_configuration;
  for (const auto &[key, value] : timing.details) result[key] = value;
  return result;
}

void print_row(const char *name, const Run &run, const Timing &timing) {
  std::printf("%-15s %-18s %10.4g", name,
              printable(std::filesystem::path(run.problem).filename().string()).c_str(), timing.tenon_ms);
  if (timing.baseline_ms) {
    const double ratio = *timing.baseline_ms / timing.tenon_ms;
    std::printf(" %12.4g %6.2fx", *timing.baseline_ms, ratio);
    if (run.target > 0) std::printf(" %5.4gx %s", run.target, ratio >= run.target ? "met" : "MISSED");
    if (timing.is_recorded) std::printf(" (recorded baseline)");
  }
  std::printf("\n   ");
  if (!timing.layout.empty()) std::printf(" layout=%s", timing.layout.c_str());
  if (!timing.baseline_configuration.empty())
    std::printf(" baseline_configuration=%s", timing.baseline_configuration.c_str());
  for (const auto &[key, value] : timing.details) std::printf(" %s=%.4g", key, value);
  std::cout << '\n' << std::flush;
}

Timing time_run(const Benchmark &benchmark, const Run &run, const Platform &platform) {
  Timing timing = benchmark.time(load_test_matrix(run.problem, benchmark), platform);
  if (!timing.baseline_ms && platform.vendor) {
    timing.baseline_ms = run.recorded.on(platform.vendor->gpu_name());
    timing.is_recorded = timing.baseline_ms.has_value();
  }
  return timing;
}

void run_benchmark(const Benchmark &benchmark, Platform platform, Json *results) {
  const bool lacks_gpu = platform.vendor == nullptr && (benchmark.traits & Benchmark::always_on_cpu) == 0;
  if ((benchmark.traits & Benchmark::always_on_cpu) != 0) platform.vendor = nullptr;
  double logarithms = 0;
  int ratios = 0;
  for (Run run : benchmark.runs) {
    if (lacks_gpu && !run.suits_cpu) continue;
    if (lacks_gpu) run.target = 0;
    const Timing timing = time_run(benchmark, run, platform);
    results ? results->push_back(as_object(benchmark.name, run, timing, platform.vendor))
            : print_row(benchmark.name, run, timing);
    if (!timing.baseline_ms || run.target > 0) continue;
    logarithms += std::log(*timing.baseline_ms / timing.tenon_ms);
    ++ratios;
  }
  if (!results && ratios > 1)
    std::printf("%-15s geometric mean of %d ratios: %.2fx\n", benchmark.name, ratios,
                std::exp(logarithms / ratios));
}

}  // namespace

int run_bench(const BenchArguments &arguments, bool as_json) {
  const std::vector<Benchmark> chosen = chosen_benchmarks(arguments);
  unsetenv("TENON_CONFIG");  // The user's configuration must not change what the cases time.
  const bool wants_gpu = std::ranges::any_of(
      chosen, [](const Benchmark &each) { return (each.traits & Benchmark::always_on_cpu) == 0; });
  const std::unique_ptr<Vendor> vendor = wants_gpu ? load_vendor() : nullptr;
  const bool wants_amgx = std::ranges::any_of(
      chosen, [](const Benchmark &each) { return (each.traits & Benchmark::against_amgx) != 0; });
  const std::shared_ptr<const AmgxApi> amgx = wants_amgx ? load_amgx(vendor != nullptr) : nullptr;
  if (!as_json) {
    std::printf("%s\n%-15s %-18s %10s %12s %7s %6s\n", vendor ? vendor->gpu_name().c_str() : "CPU", "case",
                "problem", "Tenon ms", "baseline ms", "ratio", "target");
  }
  Json results = Json::array();
  for (const Benchmark &benchmark : chosen)
    run_benchmark(benchmark, {vendor.get(), arguments.settings, amgx.get()}, as_json ? &results : nullptr);
  if (as_json) print_json(results);
  return exit_success;
}

}  // namespace tenon::cli
