#include "core/plugins/loading/linking.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "core/plugins/loading/elf_object.hpp"
#include "core/support/shared_objects.hpp"
#include "core/support/shelter.hpp"
#include "kit/abi/libraries.hpp"

namespace tenon::core {
namespace {

using Objects = std::vector<ElfObject>;

bool any_contains(const Objects &objects, const void *address) {
  return std::ranges::any_of(objects, [&](const ElfObject &object) { return object.contains(address); });
}

template <class Test>
Objects those_of(Objects objects, Test is_wanted) {
  std::erase_if(objects, std::not_fn(is_wanted));
  return objects;
}

/// Redirects the references in `objects` to the symbols that the plugin finds in the libraries `own`.
void rebind(const Objects &objects, void *plugin, const Objects &own) {
  std::vector<void (*)()> constructors;
  for (const ElfObject &object : objects) {
    object.for_each_reference([&](const ElfObject::Reference &reference) {
      void *const ours = dlsym(plugin, reference.symbol);
      if (!any_contains(own, ours) || *reference.place == static_cast<std::byte *>(ours) + reference.offset)
        return;
      object.redirect(reference, ours);
      if (object.is_constructor(reference)) constructors.push_back(reinterpret_cast<void (*)()>(ours));
    });
  }
  // The loader has called another library's constructors of the same names instead, as happens between two
  // builds of OpenBLAS.
  for (const auto construct : constructors) construct();
}

/// Gives the libraries that came with the plugin its stand-ins for their routines. That of `name` is exported
/// as tenon_in_place_of_name.
void bind_stand_ins(const Objects &objects, void *plugin) {
  const void *const entry = dlsym(plugin, "tenon_plugin_entry");
  for (const ElfObject &object : objects) {
    if (object.contains(entry)) continue;  // A stand-in calls the routine itself.
    object.for_each_reference([&](const ElfObject::Reference &reference) {
      if (void *const ours = dlsym(plugin, text("tenon_in_place_of_", reference.symbol).c_str()))
        object.redirect(reference, ours);
    });
  }
}

void put_own_libraries_first(void *plugin, const Objects &needed, const Objects &came_with_plugins) {
  const auto defines = [&](const ElfObject &object, const char *symbol) {
    return object.contains(dlsym(plugin, symbol));
  };
  const auto is_blas = [&](const ElfObject &object) {
    return defines(object, "dgemm_") || defines(object, "dgetrf_") ||
           defines(object, "openblas_get_parallel");
  };
  // A process can have only one MPI.
  const auto is_ours = [&](const ElfObject &object) {
    return std::ranges::count(came_with_plugins, object) > 0 && !defines(object, "PMPI_Init");
  };
  // The libraries that the program has loaded too stay as they are, unless its BLAS cannot serve them.
  auto *const programs_idamax = reinterpret_cast<kit::Idamax *>(dlsym(RTLD_DEFAULT, "idamax_"));
  const bool has_unfit_blas = programs_idamax != nullptr && kit::has_wide_integers(programs_idamax);
  if (has_unfit_blas) rebind(needed, plugin, those_of(needed, is_blas));
  rebind(those_of(needed, is_ours), plugin,
         those_of(needed, [&](const ElfObject &object) { return is_ours(object) || is_blas(object); }));
  const auto calls_blas = [&](const ElfObject &object) { return is_ours(object) && !is_blas(object); };
  if (dlsym(plugin, "tenon_in_place_of_dgemm_")) bind_stand_ins(those_of(needed, calls_blas), plugin);
}

}  // namespace

void *load_plugin_library(const std::filesystem::path &file, Binding binding) {
  const Objects before = ElfObject::all_loaded();
  void *const plugin = load_library(file);
  const Objects needed = ElfObject::needed_by(plugin);
  auto &came_with_plugins = immortal<Objects>();
  std::ranges::copy_if(needed, std::back_inserter(came_with_plugins),
                       [&](const ElfObject &object) { return std::ranges::count(before, object) == 0; });

  if (binding == Binding::own_libraries_first) put_own_libraries_first(plugin, needed, came_with_plugins);
  for (const ElfObject &object : needed) {
    object.for_each_reference([&](const ElfObject::Reference &reference) {
      if (void *const ours = sheltered_generator(reference.symbol)) object.redirect(reference, ours);
    });
  }
  dlerror();  // Otherwise the program would find our failed searches in dlerror().
  return plugin;
}

}  // namespace tenon::core
