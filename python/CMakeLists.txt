# The extension module of mlc_einsum. pyproject.toml builds it, and the executable, into a wheel.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

mlc_sources_of(sources binding)
nanobind_add_module(mlc_python NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
mlc_configure_target(mlc_python)
set_target_properties(mlc_python PROPERTIES OUTPUT_NAME _native)
target_include_directories(mlc_python PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set(layers mlc_io)
if(ISL_FOUND)
  list(APPEND layers mlc_stur)
else()
  target_compile_definitions(mlc_python PRIVATE MLC_WITHOUT_LOOPS)
endif()
target_link_libraries(mlc_python PRIVATE ${layers} Python::NumPy)
set_target_properties(${layers} PROPERTIES
                      POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

if(SKBUILD)
  install(TARGETS mlc_python DESTINATION mlc_einsum)
  install(TARGETS mlc DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
