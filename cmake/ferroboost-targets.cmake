# The targets that both find_package and FetchContent give: ferroboost::ferroboost is the shared library, and
# ferroboost::static the static one.

# A library whose path is false gets no target. Further arguments go to add_library.
function(_ferroboost_add_targets headers shared static)
  if(shared AND NOT TARGET ferroboost::ferroboost)
    add_library(ferroboost::ferroboost SHARED IMPORTED ${ARGN})
    set_target_properties(ferroboost::ferroboost PROPERTIES
      IMPORTED_LOCATION "${shared}"
      INTERFACE_INCLUDE_DIRECTORIES "${headers}")
  endif()
  if(static AND NOT TARGET ferroboost::static)
    add_library(ferroboost::static STATIC IMPORTED ${ARGN})
    set_target_properties(ferroboost::static PROPERTIES
      IMPORTED_LOCATION "${static}"
      INTERFACE_INCLUDE_DIRECTORIES "${headers}"
      INTERFACE_LINK_LIBRARIES "pthread;m;${CMAKE_DL_LIBS}")
  endif()
endfunction()
