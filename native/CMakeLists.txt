cmake_minimum_required(VERSION 3.24)
set(CMAKE_OSX_DEPLOYMENT_TARGET 14.0 CACHE STRING "")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(tributary CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Parsing the standard library is most of the build, so files are compiled in batches.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

# Contraction would let each compiler choose its own roundings.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra)
# Only in CI, so that a newer compiler's warning never stops a user's build.
if(DEFINED ENV{CI})
  add_compile_options(-Werror)
endif()
include_directories(.)

function(sources_in result)
  list(TRANSFORM ARGN APPEND /*.cc)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  list(FILTER files EXCLUDE REGEX "_test\\.cc$")
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Only the kernels use the wider instructions, so an older processor reaches our error message.
sources_in(kernel_sources kernels)
add_library(kernels OBJECT ${kernel_sources})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "arm64|aarch64")
  if(NOT APPLE)
    target_compile_options(kernels PRIVATE -march=armv8.1-a)
  endif()
else()
  target_compile_options(kernels PRIVATE -mavx2 -mfma -mf16c)
endif()

find_package(Threads REQUIRED)
sources_in(engine_sources support compute gpu storage models)
add_library(engine STATIC ${engine_sources} $<TARGET_OBJECTS:kernels>)
target_link_libraries(engine PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
option(TRIBUTARY_QUICK_BUILD "Optimise only the kernels in full, for a build that only runs tests")
if(TRIBUTARY_QUICK_BUILD)
  target_compile_options(engine PRIVATE -Og)
endif()

sources_in(binding_sources binding)
add_library(tributary SHARED ${binding_sources})
set_target_properties(tributary PROPERTIES
  PREFIX "" SUFFIX ".node" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/$<CONFIG>)
target_link_libraries(tributary PRIVATE engine)
target_compile_definitions(tributary PRIVATE
  NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL)
foreach(package node-addon-api node-api-headers)
  execute_process(COMMAND node -p "path.resolve(require('${package}').include_dir)"
    WORKING_DIRECTORY ${CMAKE_SOURCE_DIR} OUTPUT_VARIABLE headers
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  target_include_directories(tributary SYSTEM PRIVATE ${headers})
endforeach()
if(APPLE)
  # Node-API comes from whichever of Node and Electron loads the addon.
  target_link_options(tributary PRIVATE -undefined dynamic_lookup)
endif()

include(gpu/gpu.cmake)

option(TRIBUTARY_TESTS "Add the native_tests target")
if(TRIBUTARY_TESTS)
  include(FetchContent)
  set(BUILD_GMOCK OFF)
  FetchContent_Declare(GTest
    GIT_REPOSITORY https://github.com/google/googletest GIT_TAG v1.15.2 GIT_SHALLOW ON
    FIND_PACKAGE_ARGS)
  FetchContent_MakeAvailable(GTest)
  file(GLOB test_sources CONFIGURE_DEPENDS */*_test.cc testing/*.cc)
  add_executable(native_tests EXCLUDE_FROM_ALL ${test_sources})
  target_compile_definitions(native_tests PRIVATE
    TRIBUTARY_TESTING_FOLDER="${CMAKE_SOURCE_DIR}/testing")
  target_compile_options(native_tests PRIVATE -Og)
  target_link_libraries(native_tests PRIVATE engine GTest::gtest_main)

  add_executable(one_row EXCLUDE_FROM_ALL ../scripts/bench/one-row.cc testing/random_weights.cc)
  target_link_libraries(one_row PRIVATE engine)
endif()
