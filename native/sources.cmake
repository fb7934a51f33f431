# The kernels' source lists, shared by the wheel and by firmware builds.
#
#   FAMILY/*.c             portable and freestanding: the wheel and every board
#   FAMILY/host/*.c        portable, but for the host alone
#   FAMILY/x86/*_avx2.c    compiled with PQRIG_AVX2_FLAGS, and entered only after a CPU test
#   FAMILY/x86/*_avx512.c  the same, with PQRIG_AVX512_FLAGS
#   FAMILY/arm/*_neon.c    for AArch64, where every CPU has NEON

set(PQRIG_NATIVE_DIR ${CMAKE_CURRENT_LIST_DIR})
set(PQRIG_AVX2_FLAGS -mavx2 -mbmi -mbmi2 -mpopcnt)
set(PQRIG_AVX512_FLAGS ${PQRIG_AVX2_FLAGS} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
                       -mavx512vbmi2 -mavx512bitalg)

foreach(family common keccak mlkem saber mldsa falcon curve25519)
  file(GLOB portable ${PQRIG_NATIVE_DIR}/${family}/*.c)
  file(GLOB host ${PQRIG_NATIVE_DIR}/${family}/host/*.c)
  file(GLOB avx2 ${PQRIG_NATIVE_DIR}/${family}/x86/*_avx2.c)
  file(GLOB avx512 ${PQRIG_NATIVE_DIR}/${family}/x86/*_avx512.c)
  file(GLOB neon ${PQRIG_NATIVE_DIR}/${family}/arm/*_neon.c)
  list(APPEND PQRIG_PORTABLE_SOURCES ${portable})
  list(APPEND PQRIG_HOST_SOURCES ${host})
  list(APPEND PQRIG_AVX2_SOURCES ${avx2})
  list(APPEND PQRIG_AVX512_SOURCES ${avx512})
  list(APPEND PQRIG_NEON_SOURCES ${neon})
endforeach()
