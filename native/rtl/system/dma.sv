// Moves a word a cycle between RAM and a device. It owns both buses until it has finished.
//
// A stepping RAM address may have any alignment, since keys arrive at any. One more word of RAM is
// then touched, and each word that moves is cut from two neighbours.
module dma #(
    parameter int RamAddrBits = 18,
    parameter int DeviceAddrBits = 19
) (
    input logic clk_i,
    input logic rst_ni,

    // Setting the command starts the transfer, which uses up both addresses.
    input  logic        set_ram_i,
    input  logic        set_device_i,
    input  logic        set_command_i,
    input  logic [31:0] setting_i,
    output logic        busy_o,

    output logic                   ram_req_o,
    output logic [            3:0] ram_we_o,
    output logic [RamAddrBits-1:2] ram_addr_o,
    output logic [           31:0] ram_wdata_o,
    input  logic [           31:0] ram_rdata_i,

    output logic                      device_req_o,
    output logic                      device_we_o,
    output logic [DeviceAddrBits-1:2] device_addr_o,
    output logic [              31:0] device_wdata_o,
    input  logic                      device_gnt_i,
    input  logic [              31:0] device_rdata_i
);
  typedef struct packed {
    logic [15:0] words;
    logic fixed_ram, fixed_device, to_ram;
  } command_t;

  command_t command;
  logic to_ram_q, fixed_ram_q, fixed_device_q;
  logic [16:0] reads_left_q;
  logic [1:0] offset_q;
  logic has_word_q;  // the source's data lines hold a word that is not yet used
  logic is_first_q;
  logic has_tail_q;  // the last bytes for an unaligned place in RAM are still to be written
  logic [31:8] previous_q;

  logic [31:0] word, joined;
  logic [3:0] upper_bytes;
  logic is_priming, is_used, is_read, is_tail, unused_setting;

  assign command = setting_i[$bits(command)-1:0];
  assign unused_setting = ^setting_i[31:$bits(command)];
  assign busy_o = reads_left_q != 0 || has_word_q || has_tail_q;

  assign word = to_ram_q ? device_rdata_i : ram_rdata_i;
  always_comb begin
    unique case (to_ram_q ? -offset_q : offset_q)
      2'd1: joined = {word[7:0], previous_q[31:8]};
      2'd2: joined = {word[15:0], previous_q[31:16]};
      2'd3: joined = {word[23:0], previous_q[31:24]};
      default: joined = word;
    endcase
  end

  assign is_priming = is_first_q && offset_q != 0;
  assign is_used = has_word_q && (to_ram_q || is_priming || device_gnt_i);
  assign is_read = reads_left_q != 0 && (to_ram_q ? device_gnt_i : !has_word_q || is_used);
  assign is_tail = has_tail_q && reads_left_q == 0 && !has_word_q;
  assign upper_bytes = 4'hF << offset_q;

  assign ram_req_o = to_ram_q ? has_word_q || is_tail : is_read;
  assign ram_we_o = !to_ram_q ? '0 : is_tail ? ~upper_bytes : is_first_q ? upper_bytes : '1;
  assign ram_wdata_o = joined;
  assign device_req_o = to_ram_q ? reads_left_q != 0 : has_word_q && !is_priming;
  assign device_we_o = !to_ram_q;
  assign device_wdata_o = joined;

  logic is_unaligned;
  assign is_unaligned = offset_q != 0 && command.words != 0;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      reads_left_q <= '0;
      has_word_q   <= 1'b0;
      has_tail_q   <= 1'b0;
    end else if (set_command_i) begin
      reads_left_q <= 17'(command.words) + 17'(is_unaligned && !command.to_ram);
      has_tail_q   <= is_unaligned && command.to_ram;
    end else begin
      if (is_read) reads_left_q <= reads_left_q - 1'b1;
      has_word_q <= is_read || has_word_q && !is_used;
      if (is_tail) has_tail_q <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (set_ram_i) {ram_addr_o, offset_q} <= setting_i[RamAddrBits-1:0];
    else if (ram_req_o && !fixed_ram_q) ram_addr_o <= ram_addr_o + 1'b1;

    if (set_device_i) device_addr_o <= setting_i[DeviceAddrBits-1:2];
    else if (device_req_o && device_gnt_i && !fixed_device_q) device_addr_o <= device_addr_o + 1'b1;

    if (set_command_i) begin
      to_ram_q <= command.to_ram;
      fixed_ram_q <= command.fixed_ram;
      fixed_device_q <= command.fixed_device;
      is_first_q <= 1'b1;
    end else if (is_used) begin
      is_first_q <= 1'b0;
    end

    // Cleared between transfers, as it may hold part of a key.
    if (is_used) previous_q <= word[31:8];
    else if (!busy_o) previous_q <= '0;
  end
endmodule
