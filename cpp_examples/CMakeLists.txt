cmake_minimum_required(VERSION 3.16)
project(ferroboost_examples LANGUAGES CXX)

get_filename_component(ROOT "${CMAKE_CURRENT_SOURCE_DIR}/.." ABSOLUTE)
set(FERROBOOST_LIBRARY_DIR "${ROOT}/target/release" CACHE PATH "The folder that holds libferroboost")
set(FLIGHTS_CSV "${ROOT}/data/flights.csv" CACHE FILEPATH "The data for flight_delays")

# Search afresh each time, or a changed folder would be ignored.
unset(FERROBOOST_LIBRARY CACHE)
find_library(FERROBOOST_LIBRARY ferroboost PATHS "${FERROBOOST_LIBRARY_DIR}" NO_DEFAULT_PATH)
if(NOT FERROBOOST_LIBRARY)
  message(FATAL_ERROR "No libferroboost in ${FERROBOOST_LIBRARY_DIR}: "
                      "run `cargo build --release`, or set FERROBOOST_LIBRARY_DIR.")
endif()
find_package(Threads REQUIRED)
enable_testing()

# Builds NAME.cpp and registers it as a test, which gets the other arguments.
function(add_example NAME)
  add_executable(${NAME} ${NAME}.cpp)
  target_compile_features(${NAME} PRIVATE cxx_std_17)
  target_compile_options(${NAME} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
  target_include_directories(${NAME} PRIVATE "${ROOT}/include")
  target_link_libraries(${NAME} PRIVATE "${FERROBOOST_LIBRARY}" Threads::Threads)
  add_test(NAME ${NAME} COMMAND ${NAME} ${ARGN})
endfunction()

add_example(flight_delays "${FLIGHTS_CSV}" flights.ferro)
add_example(serve_from_threads)
add_example(swap_models)
add_example(building_blocks)
add_example(rank_clicks)
add_example(sensor_grid)
