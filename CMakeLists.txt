cmake_minimum_required(VERSION 3.26)
project(pqrig LANGUAGES C)

if(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  message(FATAL_ERROR "pqrig needs GCC or Clang, not ${CMAKE_C_COMPILER_ID}")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)
find_package(Threads REQUIRED)
include(CheckCCompilerFlag)
include(CheckSymbolExists)
include(native/sources.cmake)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Falcon's sampler is analysed for separately rounded operations, so none may be fused or
# reordered. These follow the user's CFLAGS, and the first resets the other two.
set(kernel_flags -fno-fast-math -ffp-contract=off -fno-math-errno)
# GCC copies and clears a polynomial with REP instructions, which start up slower than a call.
check_c_compiler_flag(-mstringop-strategy=libcall has_stringop_strategy)
if(has_stringop_strategy)
  list(APPEND kernel_flags -mstringop-strategy=libcall)
endif()

# Our curve code is for boards: the host has libsodium's and OpenSSL's.
set(bound_sources ${PQRIG_PORTABLE_SOURCES})
list(FILTER bound_sources EXCLUDE REGEX "/curve25519/[^/]*$")
add_library(kernels OBJECT ${bound_sources} ${PQRIG_HOST_SOURCES}
            native/binding/batches.c native/binding/calls.c native/binding/dispatch.c
            native/binding/entropy.c)
target_include_directories(kernels PUBLIC native)
target_compile_options(kernels PRIVATE ${kernel_flags} -Wall -Wextra -Wvla)

check_symbol_exists(__x86_64__ "" target_is_x86_64)
if(target_is_x86_64)
  foreach(set AVX2 AVX512)
    target_sources(kernels PRIVATE ${PQRIG_${set}_SOURCES})
    set_source_files_properties(${PQRIG_${set}_SOURCES} PROPERTIES COMPILE_OPTIONS
                                "${PQRIG_${set}_FLAGS}")
  endforeach()
endif()
check_symbol_exists(__aarch64__ "" target_is_aarch64)
if(target_is_aarch64)
  target_sources(kernels PRIVATE ${PQRIG_NEON_SOURCES})
endif()

# Every run records which sources were measured and how they were compiled.
file(GLOB_RECURSE hashed RELATIVE ${PQRIG_NATIVE_DIR} native/*.c native/*.h)
list(FILTER hashed EXCLUDE REGEX "^firmware/")
foreach(name ${hashed})
  file(SHA256 ${PQRIG_NATIVE_DIR}/${name} digest)
  string(APPEND listing "${digest}  ${name}\n")
endforeach()
string(SHA256 source_hash "${listing}")
string(SUBSTRING ${source_hash} 0 16 source_hash)
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
string(JOIN " " recorded_flags ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${kernel_flags})
configure_file(native/binding/build.c.in build.c @ONLY ESCAPE_QUOTES)

add_custom_command(
  OUTPUT _kernels.c
  COMMAND Python::Interpreter -m cffi.gen_src read-sources pqrig._kernels
          ${PQRIG_NATIVE_DIR}/binding/binding.h ${PQRIG_NATIVE_DIR}/binding/module.h _kernels.c
  DEPENDS native/binding/binding.h native/binding/module.h
  VERBATIM)
Python_add_library(_kernels MODULE USE_SABI 3.11 WITH_SOABI _kernels.c build.c)
target_link_libraries(_kernels PRIVATE kernels m Threads::Threads)

install(TARGETS _kernels DESTINATION pqrig)
install(DIRECTORY native DESTINATION pqrig/_data)
install(DIRECTORY experiments DESTINATION pqrig/_data OPTIONAL)

add_subdirectory(native/firmware)
