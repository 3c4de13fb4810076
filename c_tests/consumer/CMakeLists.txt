# A user's project, for scripts/test-packages, which puts the manual's main.c and main.cpp beside it.

cmake_minimum_required(VERSION 3.16)
project(consumer LANGUAGES C CXX)

if(FROM_SOURCE)
  include(FetchContent)
  FetchContent_Declare(ferroboost SOURCE_DIR "${FROM_SOURCE}")
  FetchContent_MakeAvailable(ferroboost)
else()
  find_package(ferroboost 9999 QUIET)
  if(ferroboost_FOUND)
    message(FATAL_ERROR "Version ${ferroboost_VERSION} passed for 9999")
  endif()
  find_package(ferroboost 0.1 REQUIRED)
endif()

add_executable(shared main.c)
target_link_libraries(shared PRIVATE ferroboost::ferroboost)
add_executable(static main.c)
target_link_libraries(static PRIVATE ferroboost::static)
add_executable(wrapped main.cpp)
target_compile_features(wrapped PRIVATE cxx_std_17)
target_link_libraries(wrapped PRIVATE ferroboost::ferroboost)
