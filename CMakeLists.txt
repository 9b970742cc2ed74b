cmake_minimum_required(VERSION 3.25)
project(MachineLearningCompiler VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "An einsum compiler with a JIT for AArch64 and x86-64")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(MLC_USE_OPENMP "Share work among threads with OpenMP" ON)
option(MLC_BUILD_TOOLS "Build the mlc executable" ${PROJECT_IS_TOP_LEVEL})
option(MLC_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(MLC_INSTALL "Add the rules that install and package mlc" ${PROJECT_IS_TOP_LEVEL})
option(MLC_BUILD_FUZZERS "Link the libFuzzer targets; needs Clang" OFF)
option(MLC_WARNINGS_AS_ERRORS "Stop at a compiler warning" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src)
if(MLC_BUILD_TOOLS)
  add_subdirectory(tools)
endif()
if(MLC_INSTALL)
  include(cmake/Package.cmake)
endif()
if(MLC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
