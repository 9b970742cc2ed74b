# A project that uses mlc. Copy this folder anywhere, and build it against an installed mlc:
#
#     cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/example
#
# or let it fetch and build mlc, with -DMLC_REPOSITORY=URL in place of the prefix.
cmake_minimum_required(VERSION 3.25)
project(MlcExample LANGUAGES CXX)

set(MLC_REPOSITORY "" CACHE STRING "The git URL to fetch mlc from; empty to use an installed mlc")
set(MLC_REVISION main CACHE STRING "The branch, tag or commit to fetch")

if(MLC_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(MachineLearningCompiler GIT_REPOSITORY ${MLC_REPOSITORY} GIT_TAG ${MLC_REVISION})
  FetchContent_MakeAvailable(MachineLearningCompiler)
else()
  find_package(MachineLearningCompiler 0.1 REQUIRED)
endif()

add_executable(example main.cpp)
target_link_libraries(example PRIVATE mlc::MachineLearningCompiler)
