function(mlc_layer_library name)
  mlc_sources_of(sources ${ARGN})
  add_library(mlc_${name} STATIC ${sources})
  mlc_configure_target(mlc_${name})
endfunction()

mlc_layer_library(engine support machine reference isa kernel exec op einsum runtime)
target_include_directories(mlc_engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mlc_engine PRIVATE mlc_xbyak)
target_compile_definitions(mlc_engine PRIVATE XBYAK64)
if(MLC_USE_OPENMP)
  target_link_libraries(mlc_engine PRIVATE OpenMP::OpenMP_CXX)
endif()

mlc_layer_library(loops loops)
mlc_optimize_lightly(mlc_loops PRIVATE)
target_link_libraries(mlc_loops PUBLIC mlc_engine ISL::isl)

add_subdirectory(api)

# Only the executable reads arrays and STUR programs, so the library needs no zlib.
if(MLC_BUILD_TOOLS)
  mlc_layer_library(io io)
  target_link_libraries(mlc_io PUBLIC mlc_engine PRIVATE ZLIB::ZLIB)
  mlc_layer_library(stur stur)
  mlc_optimize_lightly(mlc_stur PRIVATE)
  target_link_libraries(mlc_stur PUBLIC mlc_loops)
endif()
