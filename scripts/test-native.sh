#!/usr/bin/env bash
# Builds the engine for each named target and runs its tests there.
#   host      this machine, with the GPU module on a stand-in for Metal
#   neon      Arm, under qemu as a processor with no more than an M1's instructions
#   address   AddressSanitizer and UndefinedBehaviorSanitizer
#   thread    ThreadSanitizer
#   macos     links the addon and the GPU module for Apple Silicon with zig, and runs nothing
set -euo pipefail
cd "$(dirname "$0")/.."

# Sets $folder.
build() {
  folder=$1
  local target=$2
  shift 2
  cmake -S native -B "$folder" --log-level=WARNING "$@"
  cmake --build "$folder" --target "$target" --parallel "$(getconf _NPROCESSORS_ONLN)"
}

build_tests() { build "$1" native_tests -DTRIBUTARY_TESTS=ON "${@:2}"; }

build_sanitized() {
  build_tests ".cache/native/$1" -DCMAKE_BUILD_TYPE=Sanitized \
    -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=$2 -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
}

# Under the command given, if any. CI that has the reference files allows no skip.
run_tests() {
  "$@" "$folder/${program:-native_tests}" --gtest_brief=1 | tee "$folder/tests.log"
  if [[ ${CI:-} && ${TRIBUTARY_REFERENCE:-} ]] && grep -qE 'SKIPPED|DISABLED' "$folder/tests.log"; then
    echo "No test may skip in this CI." >&2
    return 1
  fi
}

# `-undefined dynamic_lookup` would hide a missing function, so all it covers must be Node-API's.
check_macos_symbols() {
  local unresolved
  unresolved=$(llvm-nm -m --undefined-only "$1" | grep -v '(from libSystem)')
  grep -q ' _napi_' <<<"$unresolved"
  if grep -v ' _napi_' <<<"$unresolved"; then
    echo "The addon needs the symbols above, which macOS does not have." >&2
    return 1
  fi
}

for target in "$@"; do
  echo "Native engine: $target"
  case $target in
    host)
      build_tests build
      run_tests
      # The folder is missing where ggml has no libraries, and CI must not pass by skipping.
      if [[ -d $folder/Release/gpu || ${CI:-} ]]; then
        build "$folder" gpu_tests
        program=gpu_tests run_tests
      fi
      ;;
    neon)
      build_tests .cache/native/neon --toolchain "$PWD/native/toolchains/linux-arm64.cmake" \
        -DTRIBUTARY_QUICK_BUILD=ON
      # qemu is slow, so it leaves out what does no arithmetic, and tests that other families repeat.
      # Every family still has to give its pinned bits.
      repeated='*Transaction*/Kimi:*SameBits.In*/Kimi:*SameBits.In*/Decoder:*SameBits.OnAny*/Decoder'
      GTEST_FILTER="-CachePolicy*:$repeated" run_tests qemu-aarch64 -cpu neoverse-n1
      ;;
    address)
      build_sanitized address address,undefined
      run_tests
      ;;
    thread)
      build_sanitized thread thread
      # GCC's runtime can't find room for its shadow memory under wide address randomisation.
      run_tests setarch -R
      ;;
    macos)
      # Nothing runs, so the optimiser is left out. With -O0, zig would add a sanitizer.
      build .cache/native/macos tributary --toolchain "$PWD/native/toolchains/macos-zig.cmake" \
        -DCMAKE_CXX_FLAGS_RELEASE='-O2 -DNDEBUG -g0 -Xclang -disable-llvm-passes'
      check_macos_symbols "$folder/Release/tributary.node"
      # Linked with no dynamic lookup, so every call to ggml must be in the Mac's libraries.
      cmake --build "$folder" --target compute check-gpu
      ;;
    *)
      echo "Unknown target: $target" >&2
      exit 2
      ;;
  esac
done
