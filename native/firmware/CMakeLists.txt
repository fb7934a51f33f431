# The `virtual` board: the firmware core and the portable kernels as a program in the wheel.

file(GLOB core_sources core/*.c)
file(GLOB firmware_files core/* ports/virtual/*)
foreach(path ${firmware_files})
  file(SHA256 ${path} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 firmware_hash "${digests}")
string(SUBSTRING ${firmware_hash} 0 16 firmware_hash)
configure_file(ports/virtual/build.h.in build.h @ONLY ESCAPE_QUOTES)

# The order matters: see ports/virtual/marks.h.
add_executable(pqrig-virtual
  ports/virtual/first_mark.c ${PQRIG_PORTABLE_SOURCES} ports/virtual/last_mark.c
  ports/virtual/main.c ${core_sources})
target_include_directories(pqrig-virtual PRIVATE ${PQRIG_NATIVE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(pqrig-virtual PRIVATE ${kernel_flags} -Wall -Wextra -Wvla)
# Binding memcpy at its first call would add the loader's time and stack to the first operation.
target_link_options(pqrig-virtual PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:-z,now>)

install(TARGETS pqrig-virtual DESTINATION pqrig/_data/bin)

# The chip around `emu:esp32c3`. It finds Unicorn when it runs, so the wheel builds without it.
add_executable(pqrig-esp32c3 emulator/esp32c3.c emulator/peripherals.c emulator/probe.c)
target_include_directories(pqrig-esp32c3 PRIVATE ${PQRIG_NATIVE_DIR})
target_compile_options(pqrig-esp32c3 PRIVATE -Wall -Wextra -Wvla)
target_link_libraries(pqrig-esp32c3 PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS pqrig-esp32c3 DESTINATION pqrig/_data/bin)
