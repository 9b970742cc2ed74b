# All but main is a library, for the tests and the fuzzers.
mlc_sources_of(sources .)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(mlc_tools STATIC ${sources})
mlc_configure_target(mlc_tools)
target_include_directories(mlc_tools PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mlc_tools PUBLIC mlc_io mlc_stur PRIVATE mlc_cli11 mlc_json)
target_compile_definitions(mlc_tools PRIVATE MLC_VERSION="${PROJECT_VERSION}")
mlc_optimize_lightly(mlc_tools PRIVATE)

add_executable(mlc main.cpp)
mlc_configure_target(mlc)
target_link_libraries(mlc PRIVATE mlc_tools)
set_target_properties(mlc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
