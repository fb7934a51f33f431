// The memory map. docs/fpga.md lists the registers, and firmware/ports/ibex/system.h repeats them.
package system_pkg;
  localparam int RamAddrBits = 18;  // 256 KiB at address 0

  // Devices have windows of 64 KiB from DeviceBase on, so address bits 18:16 choose one.
  localparam logic [31:0] DeviceBase = 32'h2000_0000;
  localparam int DeviceAddrBits = 19;
  localparam logic [2:0] WindowSystem = 3'd0;
  localparam logic [2:0] WindowEcc = 3'd1;
  localparam logic [2:0] WindowLast = 3'd4;  // 2 to 4 are Keccak, ML-KEM and ML-DSA
endpackage
