# Read by find_package(ferroboost) from PREFIX/share/cmake/ferroboost. It names no prefix, so the tree can be moved.

function(_ferroboost_find)
  get_filename_component(prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  set(folders "${prefix}/lib/${CMAKE_LIBRARY_ARCHITECTURE}" "${prefix}/lib64" "${prefix}/lib")
  find_library(ferroboost_SHARED_LIBRARY libferroboost${CMAKE_SHARED_LIBRARY_SUFFIX} PATHS ${folders} NO_DEFAULT_PATH)
  find_library(ferroboost_STATIC_LIBRARY libferroboost${CMAKE_STATIC_LIBRARY_SUFFIX} PATHS ${folders} NO_DEFAULT_PATH)
  _ferroboost_add_targets("${prefix}/include" "${ferroboost_SHARED_LIBRARY}" "${ferroboost_STATIC_LIBRARY}")
  if(NOT ferroboost_SHARED_LIBRARY AND NOT ferroboost_STATIC_LIBRARY)
    set(ferroboost_FOUND FALSE PARENT_SCOPE)
    set(ferroboost_NOT_FOUND_MESSAGE
      "There is no libferroboost in ${folders}. Set ferroboost_SHARED_LIBRARY to its path." PARENT_SCOPE)
  endif()
endfunction()

include("${CMAKE_CURRENT_LIST_DIR}/ferroboost-targets.cmake")
_ferroboost_find()
