# Builds one shared library for each instruction set. Where that cannot be done it installs a note
# that says why, for jfft.show_config() to repeat.
cmake_minimum_required(VERSION 3.18...3.31)
project(jfft_kernels LANGUAGES NONE)

option(JFFT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(JFFT_WERROR "Treat compiler warnings as errors" OFF)
set(JFFT_ONLY "" CACHE STRING "For tests: the one instruction set to build beside the baseline")

set(destination jfft/_kernels)

macro(give_up reason)
  message(WARNING "jfft is installed without its CPU kernels: ${reason}")
  file(WRITE "${CMAKE_BINARY_DIR}/not_built.txt" "${reason}\n")
  install(FILES "${CMAKE_BINARY_DIR}/not_built.txt" DESTINATION ${destination})
  return()
endmacro()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  give_up("no working C++ compiler was found when jfft was installed")
endif()
enable_language(CXX)
if(WIN32 OR NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  give_up("they need GCC or Clang on Linux or macOS, and the compiler was ${CMAKE_CXX_COMPILER_ID}")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import jaxlib; print(jaxlib.__path__[0])"
  OUTPUT_VARIABLE jaxlib
  OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT EXISTS "${jaxlib}/include/xla/ffi/api/ffi.h")
  give_up("jaxlib's FFI headers were not found when jfft was installed")
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")  # The loops are unrolled and vectorised by hand.
add_compile_options(-ffp-contract=fast -fno-math-errno -Wall -Wextra $<$<BOOL:${JFFT_WERROR}>:-Werror>)
include_directories(src)
include_directories(SYSTEM "${jaxlib}/include")
find_package(Threads REQUIRED)

if(JFFT_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g1)
  add_compile_definitions(JFFT_SANITIZE)
  add_link_options(${sanitizers})
endif()

# XLA's ffi.h is slow to compile, so the handlers of all families are compiled as one file. Their
# function names therefore have to differ.
add_library(handlers OBJECT
  src/cosine/handlers.cc
  src/dft/handlers.cc
  src/filter_bank/handlers.cc
  src/fir/handlers.cc
  src/fourier_filter/handlers.cc
  src/median/handlers.cc
  src/recurrence/handlers.cc
  src/short_time/handlers.cc
  src/spread/handlers.cc
  src/vocoder/handlers.cc)
set_target_properties(handlers PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(support OBJECT
  src/support/library.cc
  src/support/scratch.cc
  src/support/table_cache.cc
  src/support/workers.cc)

# The handlers and the support code have no vector code, and all instruction sets share them.
function(add_kernels instruction_set)
  set(target jfft_${instruction_set})
  add_library(${target} MODULE
    src/cosine/cosine.cc
    src/dft/dft.cc
    src/dft/lane_fft.cc
    src/dft/radices.cc
    src/filter_bank/filter_bank.cc
    src/fir/blocks.cc
    src/fir/fir.cc
    src/fir/many.cc
    src/fourier_filter/fourier_filter.cc
    src/median/median.cc
    src/recurrence/all_pole.cc
    src/recurrence/pullback.cc
    src/recurrence/recurrence.cc
    src/recurrence/state_space.cc
    src/recurrence/varying_biquads.cc
    src/short_time/analysis.cc
    src/short_time/distance.cc
    src/short_time/levels_gradient.cc
    src/short_time/synthesis.cc
    src/spread/spread.cc
    src/vocoder/vocoder.cc)
  target_compile_options(${target} PRIVATE ${ARGN})
  target_link_libraries(${target} PRIVATE handlers support Threads::Threads)
  set_target_properties(${target} PROPERTIES PREFIX lib SUFFIX .so)
  install(TARGETS ${target} LIBRARY DESTINATION ${destination})
endfunction()

if(JFFT_SANITIZE AND JFFT_ONLY AND NOT JFFT_ONLY STREQUAL "baseline")
  # The loader only asks this one which instruction sets run, so it needs no kernels.
  add_library(jfft_baseline MODULE $<TARGET_OBJECTS:support>)
  target_link_libraries(jfft_baseline PRIVATE Threads::Threads)
  set_target_properties(jfft_baseline PROPERTIES PREFIX lib SUFFIX .so)
  install(TARGETS jfft_baseline LIBRARY DESTINATION ${destination})
else()
  add_kernels(baseline)
endif()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" targets_x86_64)
if(targets_x86_64)
  if(NOT JFFT_ONLY OR JFFT_ONLY STREQUAL "avx2")
    add_kernels(avx2 -mavx2 -mfma)
  endif()
  if(NOT JFFT_ONLY OR JFFT_ONLY STREQUAL "avx512")
    add_kernels(avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
  endif()
endif()
