mlc_sources_of(sources support reference isa kernel op einsum runtime loops)
add_library(mlc_engine STATIC ${sources})
mlc_configure_target(mlc_engine)
target_include_directories(mlc_engine PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mlc_engine PUBLIC ISL::isl PRIVATE mlc_xbyak)
target_compile_definitions(mlc_engine PRIVATE XBYAK64)
if(MLC_USE_OPENMP)
  target_link_libraries(mlc_engine PRIVATE OpenMP::OpenMP_CXX)
endif()

add_subdirectory(api)

# Only the executable reads arrays and STUR programs, so the engine alone needs no zlib.
if(MLC_BUILD_TOOLS)
  mlc_sources_of(sources io stur)
  add_library(mlc_io STATIC ${sources})
  mlc_configure_target(mlc_io)
  target_link_libraries(mlc_io PUBLIC mlc_engine PRIVATE ZLIB::ZLIB)
endif()
