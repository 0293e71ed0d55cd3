# find_package(Tenon) gives Tenon::tenon, and with their components Tenon::fortran and Tenon::command.
include(${CMAKE_CURRENT_LIST_DIR}/TenonTargets.cmake)

foreach(Tenon_component IN LISTS Tenon_FIND_COMPONENTS)
  if(TARGET Tenon::${Tenon_component})
    set(Tenon_${Tenon_component}_FOUND ON)
  elseif(Tenon_FIND_REQUIRED_${Tenon_component})
    set(Tenon_FOUND OFF)
    set(Tenon_NOT_FOUND_MESSAGE "This Tenon was built without the component ${Tenon_component}")
  endif()
endforeach()
