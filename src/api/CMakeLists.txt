# The public library. It holds the objects of the layers below, so that users link one file.
mlc_sources_of(sources .)
set(engine_without_reference "$<FILTER:$<TARGET_OBJECTS:mlc_engine>,EXCLUDE,[/_]reference[/_][^/]*$>")
add_library(MachineLearningCompiler ${sources} ${engine_without_reference})
add_library(mlc::MachineLearningCompiler ALIAS MachineLearningCompiler)
set(layers mlc_engine)
if(ISL_FOUND)
  list(APPEND layers mlc_loops)
  target_sources(MachineLearningCompiler PRIVATE $<TARGET_OBJECTS:mlc_loops>)
  target_link_libraries(MachineLearningCompiler PRIVATE ISL::isl)
else()
  target_compile_definitions(MachineLearningCompiler INTERFACE MLC_WITHOUT_LOOPS)
endif()
add_dependencies(MachineLearningCompiler ${layers})
mlc_configure_target(MachineLearningCompiler)

file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/MachineLearningCompiler/*.h)
target_sources(MachineLearningCompiler PUBLIC FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include
                                              FILES ${headers})
target_include_directories(MachineLearningCompiler PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_features(MachineLearningCompiler INTERFACE cxx_std_17)

find_package(Threads REQUIRED)
target_link_libraries(MachineLearningCompiler PRIVATE Threads::Threads)
if(MLC_USE_OPENMP)
  target_link_libraries(MachineLearningCompiler PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
endif()

# Position-independent even when static, so that it can go into a user's shared library or Python module.
set_target_properties(MachineLearningCompiler ${layers} PROPERTIES
                      POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
set_target_properties(MachineLearningCompiler PROPERTIES
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} DEBUG_POSTFIX d)
# As a subproject, the engine gets its user's sanitizers. This one reads a signature that lies before each function
# called through a pointer, and before a generated kernel there may be no page.
foreach(layer ${layers})
  target_compile_options(${layer} PRIVATE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-fno-sanitize=function>)
endforeach()
if(BUILD_SHARED_LIBS AND NOT APPLE)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(MachineLearningCompiler PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(MachineLearningCompiler PROPERTIES LINK_DEPENDS ${exports})
endif()
