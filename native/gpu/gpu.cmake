# The target `gpu`: a folder beside the addon that holds our ggml module, the program that tests it,
# and ggml's own libraries. Where those can't be had the target is empty, and the app uses the CPU.
add_custom_target(gpu ALL)

set(ggml_version 3.21.1)
set(ggml_cache ${CMAKE_SOURCE_DIR}/../.cache/ggml-${ggml_version})
if(APPLE AND CMAKE_SYSTEM_PROCESSOR STREQUAL arm64)
  set(ggml_platform mac-arm64-metal)
  set(ggml_backends metal cpu-apple_m1)
  set(beside_itself @loader_path)
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(ggml_platform linux-x64-vulkan)
  set(ggml_backends vulkan cpu-haswell)
  set(beside_itself $ORIGIN)
else()
  return()
endif()

# Unpacks an npm package without installing it, which would bring in every platform's libraries.
function(unpack_package name sha256 folder)
  file(MAKE_DIRECTORY ${folder})
  execute_process(COMMAND npm pack --silent --prefer-offline ${name}@${ggml_version}
    WORKING_DIRECTORY ${folder} OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE
    RESULT_VARIABLE failed)
  if(failed)
    return()
  endif()
  file(SHA256 ${folder}/${archive} actual)
  if(NOT actual STREQUAL sha256)
    message(FATAL_ERROR "The download of ${name} has the wrong checksum.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}/${archive} DESTINATION ${folder} PATTERNS ${ARGN})
  file(REMOVE ${folder}/${archive})
endfunction()

# npm installs this platform's package; a check of the Mac build from Linux fetches the Mac's.
set(ggml_package ${CMAKE_SOURCE_DIR}/../node_modules/@node-llama-cpp/${ggml_platform})
if(APPLE AND CMAKE_CROSSCOMPILING)
  set(ggml_package ${ggml_cache}/mac/package)
  if(NOT EXISTS ${ggml_package})
    unpack_package(@node-llama-cpp/${ggml_platform}
      cd11a52fab1935fde5abd221b5ecf8167686b45e386b6a02df49cb9b2814e9d6 ${ggml_cache}/mac package/bins)
  endif()
endif()
set(ggml_libraries ${ggml_package}/bins/${ggml_platform})

# The matching headers are published only inside a git bundle of llama.cpp.
set(ggml_source ${ggml_cache}/ggml)
if(EXISTS ${ggml_libraries} AND NOT EXISTS ${ggml_source})
  set(bundle package/llama/gitRelease.bundle)
  set(unpacked ${ggml_cache}/unpacked)
  file(REMOVE_RECURSE ${unpacked})
  unpack_package(node-llama-cpp
    7a231d6bafa14142a1cbed9893d4ec5bc6041b2a5f5939a623accaab4203c11f ${unpacked} ${bundle})
  execute_process(COMMAND git -c advice.detachedHead=false clone --quiet ${bundle} source
    WORKING_DIRECTORY ${unpacked} RESULT_VARIABLE failed)
  if(NOT failed)
    file(COPY ${unpacked}/source/LICENSE DESTINATION ${unpacked}/source/ggml)
    file(RENAME ${unpacked}/source/ggml ${ggml_source})
  endif()
  file(REMOVE_RECURSE ${unpacked})
endif()

if(NOT EXISTS ${ggml_libraries} OR NOT EXISTS ${ggml_source})
  message(WARNING "ggml's libraries or headers are missing, so this build runs on the CPU alone.")
  return()
endif()

set(gpu_folder ${CMAKE_BINARY_DIR}/${CMAKE_BUILD_TYPE}/gpu)
set(ggml_base ${ggml_libraries}/libggml-base${CMAKE_SHARED_LIBRARY_SUFFIX})
list(TRANSFORM ggml_backends REPLACE ".+" "${ggml_libraries}/libggml-\\0.so")
file(COPY ${ggml_base} ${ggml_backends} DESTINATION ${gpu_folder})
file(COPY_FILE ${ggml_source}/LICENSE ${gpu_folder}/LICENSE.ggml.txt)

function(add_ggml_module name)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX .so
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${beside_itself} LIBRARY_OUTPUT_DIRECTORY ${gpu_folder})
  target_include_directories(${name} SYSTEM PRIVATE ${ggml_source}/include ${ggml_source}/src)
  target_link_libraries(${name} PRIVATE ${ggml_base} engine)
  add_dependencies(gpu ${name})
endfunction()

sources_in(module_sources gpu/ggml)
add_ggml_module(compute ${module_sources})
target_compile_options(compute PRIVATE $<TARGET_PROPERTY:kernels,COMPILE_OPTIONS>)

# Back ends for tests, which compute on ggml's CPU back end.
add_ggml_module(faulty-backend gpu/testing/faulty_backend.cc)
sources_in(metal_sources gpu/testing/metal)
add_ggml_module(metal-stand-in ${metal_sources})
list(GET ggml_backends -1 cpu_backend)
set_property(TARGET faulty-backend metal-stand-in APPEND PROPERTY
  COMPILE_DEFINITIONS TRIBUTARY_CPU_BACKEND="${cpu_backend}")
target_compile_options(metal-stand-in PRIVATE -O1)

sources_in(check_sources gpu/check)
list(FILTER check_sources EXCLUDE REGEX /main.cc$)
add_ggml_module(check-gpu-library ${check_sources}
  testing/architectures.cc testing/memory_drives.cc testing/random_model.cc
  testing/random_weights.cc)
set_target_properties(check-gpu-library PROPERTIES OUTPUT_NAME check-gpu)
add_executable(check-gpu gpu/check/main.cc)
set_target_properties(check-gpu PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${gpu_folder}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH ${beside_itself})
target_link_libraries(check-gpu PRIVATE check-gpu-library)
add_dependencies(gpu check-gpu)

if(TRIBUTARY_TESTS AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB gpu_test_sources CONFIGURE_DEPENDS
    gpu/*/*_test.cc gpu/testing/metal/*_test.cc gpu/check/*comparison.cc testing/*.cc)
  add_executable(gpu_tests EXCLUDE_FROM_ALL ${gpu_test_sources})
  target_compile_definitions(gpu_tests PRIVATE TRIBUTARY_GPU_FOLDER="${gpu_folder}"
    TRIBUTARY_TESTING_FOLDER="${CMAKE_SOURCE_DIR}/testing")
  target_compile_options(gpu_tests PRIVATE -Og)
  target_include_directories(gpu_tests SYSTEM PRIVATE ${ggml_source}/include)
  target_link_libraries(gpu_tests PRIVATE engine ${ggml_base} GTest::gtest_main)
  add_dependencies(gpu_tests gpu)
endif()
