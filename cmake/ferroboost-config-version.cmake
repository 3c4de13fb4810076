# The version is the installed header's. Any release serves a program that was written for an earlier one.

file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../../include/ferroboost.h" lines
  REGEX "^#define FERRO_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
string(REPLACE ";" "." PACKAGE_VERSION "${numbers}")

if(NOT PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
