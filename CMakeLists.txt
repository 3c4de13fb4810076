# For FetchContent and add_subdirectory: Cargo builds the library, and this gives it the installed package's targets.

cmake_minimum_required(VERSION 3.16)
project(ferroboost LANGUAGES C)

find_program(FERROBOOST_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin")
if(NOT FERROBOOST_CARGO)
  message(FATAL_ERROR "Building ferroboost needs Rust's cargo, from https://rustup.rs")
endif()

# Always the release profile: a program's debug build should not train ten times as slowly.
set(shared "${PROJECT_BINARY_DIR}/cargo/release/libferroboost${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(static "${PROJECT_BINARY_DIR}/cargo/release/libferroboost${CMAKE_STATIC_LIBRARY_SUFFIX}")
add_custom_target(ferroboost_cargo
  COMMAND "${FERROBOOST_CARGO}" build --locked --release --package ferroboost --lib
          --target-dir "${PROJECT_BINARY_DIR}/cargo"
  BYPRODUCTS "${shared}" "${static}"
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  USES_TERMINAL
  VERBATIM)

include(cmake/ferroboost-targets.cmake)
_ferroboost_add_targets("${PROJECT_SOURCE_DIR}/include" "${shared}" "${static}" GLOBAL)
set_target_properties(ferroboost::ferroboost PROPERTIES IMPORTED_NO_SONAME TRUE)
add_dependencies(ferroboost::ferroboost ferroboost_cargo)
add_dependencies(ferroboost::static ferroboost_cargo)
