// The system's own device: the UART's queue, the cycle counter, the trigger and the DMA's settings.
// Any other address reads as zero.
module system_registers #(
    parameter int ClockHz = 50_000_000,
    parameter bit Simulated = 1'b0,
    parameter logic [31:0] DesignHash = '0
) (
    input logic clk_i,
    input logic rst_ni,

    input  logic        req_i,
    input  logic        we_i,
    input  logic [15:0] addr_i,
    input  logic [31:0] wdata_i,
    output logic        gnt_o,
    output logic [31:0] rdata_o,

    input  logic       rx_valid_i,
    input  logic [7:0] rx_data_i,
    output logic       rx_has_room_o,
    output logic       rx_is_awaited_o,
    output logic       tx_valid_o,
    input  logic       tx_ready_i,

    output logic set_dma_ram_o,
    output logic set_dma_device_o,
    output logic set_dma_command_o,
    output logic trigger_o
);
  localparam logic [15:0] Uart = 16'h00;  // a read waits for a byte, and a write for the line
  localparam logic [15:0] UartFlush = 16'h04;  // a read waits for the line
  localparam logic [15:0] CyclesLow = 16'h08;  // a read also keeps the high word
  localparam logic [15:0] CyclesHigh = 16'h0C;
  localparam logic [15:0] Trigger = 16'h10;
  localparam logic [15:0] Clock = 16'h14;
  localparam logic [15:0] IsSimulated = 16'h18;
  localparam logic [15:0] Design = 16'h1C;
  localparam logic [15:0] DmaRam = 16'h20;
  localparam logic [15:0] DmaDevice = 16'h24;
  localparam logic [15:0] DmaCommand = 16'h28;

  logic [63:0] cycles_q;
  logic [31:0] cycles_high_q;
  logic [7:0] received;
  logic is_read, is_written, is_empty, is_half_full, unused_wdata;

  assign is_read = req_i && !we_i;
  assign is_written = req_i && we_i;
  assign unused_wdata = ^wdata_i[31:1];

  byte_fifo u_queue (
      .clk_i,
      .rst_ni,
      .push_i     (rx_valid_i),
      .data_i     (rx_data_i),
      .pop_i      (is_read && addr_i == Uart),
      .data_o     (received),
      .empty_o    (is_empty),
      .half_full_o(is_half_full)
  );

  assign gnt_o = addr_i == Uart && !we_i ? !is_empty
               : addr_i == Uart || addr_i == UartFlush ? tx_ready_i : 1'b1;
  assign rx_has_room_o = !is_half_full;
  assign rx_is_awaited_o = is_read && addr_i == Uart && is_empty;
  assign tx_valid_o = is_written && addr_i == Uart;
  assign set_dma_ram_o = is_written && addr_i == DmaRam;
  assign set_dma_device_o = is_written && addr_i == DmaDevice;
  assign set_dma_command_o = is_written && addr_i == DmaCommand;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      cycles_q  <= '0;
      trigger_o <= 1'b0;
    end else begin
      cycles_q <= cycles_q + 1'b1;
      if (is_written && addr_i == Trigger) trigger_o <= wdata_i[0];
    end
  end

  always_ff @(posedge clk_i) begin
    if (is_read) begin
      unique case (addr_i)
        Uart: rdata_o <= 32'(received);
        CyclesLow: {cycles_high_q, rdata_o} <= cycles_q;
        CyclesHigh: rdata_o <= cycles_high_q;
        Clock: rdata_o <= ClockHz;
        IsSimulated: rdata_o <= 32'(Simulated);
        Design: rdata_o <= DesignHash;
        default: rdata_o <= '0;
      endcase
    end
  end
endmodule
