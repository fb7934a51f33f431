// The whole system: a core, its RAM, a UART with a boot loader, a DMA engine and the accelerators.
//
// A device moves a word in each cycle in which req and gnt are both high. It may hold gnt low to
// stall, and gives read data in the next cycle. The core's loads and stores wait while the DMA
// engine works, so the firmware never has to poll it.
module system
  import system_pkg::*;
#(
    parameter int ClockHz = 50_000_000,
    parameter int UartDivider = 434,
    parameter bit Simulated = 1'b0,
    parameter logic [31:0] DesignHash = '0
) (
    // An FPGA gives one clock to all three. The simulator rests an accelerator that is not in use.
    input logic clk_i,
    input logic ecc_clk_i,
    input logic lattice_clk_i,
    input logic rst_ni,

    input  logic uart_rx_i,
    output logic uart_tx_o,
    output logic trigger_o,
    output logic running_o,

    // For the simulator.
    input  logic preloaded_i,
    output logic rx_has_room_o,
    output logic waits_for_host_o,
    output logic uses_ecc_o,
    output logic uses_lattice_o
);
  // The serial line and the boot loader, which holds all the rest in reset until it has an image.

  logic running;
  logic rx_valid, rx_is_awaited, tx_ready, loader_tx_valid, cpu_tx_valid, loader_write;
  logic [7:0] rx_data, loader_tx_data, loader_wdata;
  logic [RamAddrBits-1:0] loader_addr;

  logic device_req, device_we, device_gnt;
  logic [DeviceAddrBits-1:0] device_addr;
  logic [31:0] device_wdata, device_rdata;

  uart_rx #(
      .Divider(UartDivider)
  ) u_rx (
      .clk_i,
      .rst_ni,
      .rx_i   (uart_rx_i),
      .valid_o(rx_valid),
      .data_o (rx_data)
  );

  uart_tx #(
      .Divider(UartDivider)
  ) u_tx (
      .clk_i,
      .rst_ni,
      .valid_i(loader_tx_valid || cpu_tx_valid),
      .data_i (loader_tx_valid ? loader_tx_data : device_wdata[7:0]),
      .ready_o(tx_ready),
      .tx_o   (uart_tx_o)
  );

  boot_loader #(
      .AddrBits(RamAddrBits)
  ) u_loader (
      .clk_i,
      .rst_ni,
      .preloaded_i,
      .rx_valid_i(rx_valid),
      .rx_data_i (rx_data),
      .tx_valid_o(loader_tx_valid),
      .tx_data_o (loader_tx_data),
      .tx_ready_i(tx_ready),
      .write_o   (loader_write),
      .addr_o    (loader_addr),
      .wdata_o   (loader_wdata),
      .run_o     (running)
  );

  assign running_o = running;
  assign waits_for_host_o = (rx_is_awaited || !running) && tx_ready && !loader_tx_valid;

  // The two masters. An access to no address, or to part of a device's word, is a bus error.

  logic fetch, cpu_req, cpu_we, is_for_ram, is_for_device, was_for_ram_q;
  logic [3:0] cpu_be;
  logic [31:0] fetch_addr, fetch_rdata, cpu_addr, cpu_wdata, ram_rdata;

  logic set_dma_ram, set_dma_device, set_dma_command, dma_busy;
  logic dma_ram_req, dma_device_req, dma_device_we;
  logic [3:0] dma_ram_we;
  logic [RamAddrBits-1:2] dma_ram_addr;
  logic [DeviceAddrBits-1:2] dma_device_addr;
  logic [31:0] dma_ram_wdata, dma_device_wdata;

  assign is_for_ram = cpu_addr[31:RamAddrBits] == 0;
  assign is_for_device = cpu_addr[31:DeviceAddrBits] == DeviceBase[31:DeviceAddrBits]
      && cpu_addr[18:16] <= WindowLast && cpu_be == '1;

  cpu u_cpu (
      .clk_i,
      .rst_ni       (running),
      .fetch_o      (fetch),
      .fetch_addr_o (fetch_addr),
      .fetch_rdata_i(fetch_rdata),
      .fetch_err_i  (fetch_addr[31:RamAddrBits] != 0),
      .req_o        (cpu_req),
      .we_o         (cpu_we),
      .be_o         (cpu_be),
      .addr_o       (cpu_addr),
      .wdata_o      (cpu_wdata),
      .gnt_i        (!dma_busy && (!is_for_device || device_gnt)),
      .err_i        (!is_for_ram && !is_for_device),
      .rdata_i      (was_for_ram_q ? ram_rdata : device_rdata)
  );

  dma #(
      .RamAddrBits(RamAddrBits),
      .DeviceAddrBits(DeviceAddrBits)
  ) u_dma (
      .clk_i,
      .rst_ni        (running),
      .set_ram_i     (set_dma_ram),
      .set_device_i  (set_dma_device),
      .set_command_i (set_dma_command),
      .setting_i     (cpu_wdata),
      .busy_o        (dma_busy),
      .ram_req_o     (dma_ram_req),
      .ram_we_o      (dma_ram_we),
      .ram_addr_o    (dma_ram_addr),
      .ram_wdata_o   (dma_ram_wdata),
      .ram_rdata_i   (ram_rdata),
      .device_req_o  (dma_device_req),
      .device_we_o   (dma_device_we),
      .device_addr_o (dma_device_addr),
      .device_wdata_o(dma_device_wdata),
      .device_gnt_i  (device_gnt),
      .device_rdata_i(device_rdata)
  );

  // RAM.

  logic ram_req, unused_addr;
  logic [3:0] ram_we;
  logic [RamAddrBits-1:2] ram_addr;
  logic [31:0] ram_wdata;

  assign unused_addr = ^{fetch_addr[1:0], cpu_addr[1:0]};

  always_comb begin
    ram_req = cpu_req && is_for_ram;
    ram_we = cpu_we ? cpu_be : '0;
    ram_addr = cpu_addr[RamAddrBits-1:2];
    ram_wdata = cpu_wdata;
    if (loader_write) begin
      ram_req = 1'b1;
      ram_we = 4'b0001 << loader_addr[1:0];
      ram_addr = loader_addr[RamAddrBits-1:2];
      ram_wdata = {4{loader_wdata}};
    end else if (dma_busy) begin
      ram_req = dma_ram_req;
      ram_we = dma_ram_we;
      ram_addr = dma_ram_addr;
      ram_wdata = dma_ram_wdata;
    end
  end

  ram #(
      .AddrBits(RamAddrBits)
  ) u_ram (
      .clk_i,
      .fetch_i      (fetch),
      .fetch_addr_i (fetch_addr[RamAddrBits-1:2]),
      .fetch_rdata_o(fetch_rdata),
      .req_i        (ram_req),
      .we_i         (ram_we),
      .addr_i       (ram_addr),
      .wdata_i      (ram_wdata),
      .rdata_o      (ram_rdata)
  );

  // The devices.

  logic [2:0] window, window_q;
  logic registers_gnt, ecc_gnt, lattice_gnt;
  logic [31:0] registers_rdata, ecc_rdata, lattice_rdata;

  assign device_req = dma_busy ? dma_device_req : cpu_req && is_for_device;
  assign device_we = dma_busy ? dma_device_we : cpu_we;
  assign device_addr = {dma_busy ? dma_device_addr : cpu_addr[DeviceAddrBits-1:2], 2'b00};
  assign device_wdata = dma_busy ? dma_device_wdata : cpu_wdata;

  assign window = device_addr[18:16];
  assign uses_ecc_o = device_req && window == WindowEcc;
  assign uses_lattice_o = device_req && window > WindowEcc;
  assign device_gnt = window == WindowSystem ? registers_gnt
                    : window == WindowEcc ? ecc_gnt : lattice_gnt;
  assign device_rdata = window_q == WindowSystem ? registers_rdata
                      : window_q == WindowEcc ? ecc_rdata : lattice_rdata;

  always_ff @(posedge clk_i) begin
    was_for_ram_q <= is_for_ram;
    window_q <= window;
  end

  system_registers #(
      .ClockHz(ClockHz),
      .Simulated(Simulated),
      .DesignHash(DesignHash)
  ) u_registers (
      .clk_i,
      .rst_ni           (running),
      .req_i            (device_req && window == WindowSystem),
      .we_i             (device_we),
      .addr_i           (device_addr[15:0]),
      .wdata_i          (device_wdata),
      .gnt_o            (registers_gnt),
      .rdata_o          (registers_rdata),
      .rx_valid_i       (rx_valid),
      .rx_data_i        (rx_data),
      .rx_has_room_o,
      .rx_is_awaited_o  (rx_is_awaited),
      .tx_valid_o       (cpu_tx_valid),
      .tx_ready_i       (tx_ready),
      .set_dma_ram_o    (set_dma_ram),
      .set_dma_device_o (set_dma_device),
      .set_dma_command_o(set_dma_command),
      .trigger_o
  );

  // The 25519 accelerator.
  ecc u_ecc (
      .clk_i  (ecc_clk_i),
      .rst_ni (running),
      .req_i  (uses_ecc_o),
      .we_i   (device_we),
      .addr_i (device_addr[15:0]),
      .wdata_i(device_wdata),
      .gnt_o  (ecc_gnt),
      .rdata_o(ecc_rdata)
  );

  // Keccak, ML-KEM and ML-DSA.
  lattice u_lattice (
      .clk_i  (lattice_clk_i),
      .rst_ni (running),
      .req_i  (uses_lattice_o),
      .we_i   (device_we),
      .addr_i (device_addr[17:0]),
      .wdata_i(device_wdata),
      .gnt_o  (lattice_gnt),
      .rdata_o(lattice_rdata)
  );
endmodule
