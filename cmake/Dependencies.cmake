# Each dependency comes from the system if it is there, and otherwise from a pinned release.
include(FetchContent)

# Defines the target mlc_NAME. Looking for the header rather than the package also serves a cross build,
# to which the host's package files are closed.
function(mlc_header_library name header repository tag include_folder)
  string(TOUPPER "MLC_${name}_INCLUDE_DIR" variable)
  find_path(${variable} ${header})
  set(folder ${${variable}})
  if(NOT folder)
    # No such subdirectory exists, so the library's own CMake project stays out of ours.
    FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag}
                         GIT_SHALLOW ON SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    set(folder ${${name}_SOURCE_DIR}/${include_folder})
  endif()
  add_library(mlc_${name} INTERFACE IMPORTED)
  target_include_directories(mlc_${name} INTERFACE ${folder})
endfunction()

function(mlc_find_zlib)
  find_package(ZLIB QUIET)
  if(ZLIB_FOUND)
    return()
  endif()
  enable_language(C)
  FetchContent_Declare(zlib GIT_REPOSITORY https://github.com/madler/zlib.git GIT_TAG v1.3.1
                       GIT_SHALLOW ON SYSTEM)
  set(ZLIB_BUILD_EXAMPLES OFF CACHE BOOL "")
  set(SKIP_INSTALL_ALL ON)
  FetchContent_MakeAvailable(zlib)
  add_library(ZLIB::ZLIB ALIAS zlibstatic)
endfunction()

mlc_header_library(xbyak xbyak/xbyak.h herumi/xbyak v6.68 .)
mlc_header_library(json nlohmann/json.hpp nlohmann/json v3.11.2 include)
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
find_package(ISL)
if(NOT ISL_FOUND)
  message(NOTICE "mlc: building without loop nests (Loops.h) and STUR, which need isl 0.25 or later "
                 "(libisl-dev on Debian). Einsums do not need it.")
endif()
if(MLC_USE_OPENMP)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
endif()
if(MLC_BUILD_TOOLS)
  mlc_header_library(cli11 CLI/CLI.hpp CLIUtils/CLI11 v2.1.2 include)
  mlc_find_zlib()
endif()
if(MLC_BUILD_TESTS)
  mlc_header_library(doctest doctest/doctest.h doctest/doctest v2.4.9 .)
endif()
