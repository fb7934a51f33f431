// Listens to the UART at all times, so that even a firmware that hangs can be replaced:
//
//     00 FF "load" 00 | COBS( image | CRC-32, little-endian ) | 00
//
// The first seven bytes stop the system. They occur in no frame of the link and in no image, since
// in COBS an FF promises 254 bytes that are not zero. The image goes to address 0. The answer is
// ACK, and the system starts; or NAK, and it stays stopped.
module boot_loader #(
    parameter int AddrBits = 18
) (
    input logic clk_i,
    input logic rst_ni,
    input logic preloaded_i,  // RAM holds a firmware at reset, as only a simulator can arrange

    input logic       rx_valid_i,
    input logic [7:0] rx_data_i,

    output logic       tx_valid_o,
    output logic [7:0] tx_data_o,
    input  logic       tx_ready_i,

    output logic                write_o,
    output logic [AddrBits-1:0] addr_o,
    output logic [         7:0] wdata_o,

    output logic run_o
);
  localparam logic [55:0] Magic = {8'h00, 8'hFF, "load", 8'h00};
  localparam logic [7:0] Ack = 8'h06, Nak = 8'h15, FullBlock = 8'hFF;
  localparam logic [31:0] Polynomial = 32'hEDB8_8320;  // zlib's, reflected
  localparam logic [31:0] Residue = 32'hDEBB_20E3;  // what any data and its own CRC leave

  typedef enum logic [2:0] {
    Reset,
    Stopped,
    Loading,
    Accepting,
    Refusing,
    Running
  } state_e;

  state_e state_d, state_q;
  logic [47:0] recent_q;
  logic [AddrBits:0] count_q;  // its top bit stays set once RAM is full
  logic [31:0] crc_q;
  logic [7:0] block_left_q;
  logic owes_zero_q;
  logic is_magic, is_coded, is_whole;

  function automatic logic [31:0] crc_after(logic [31:0] crc, logic [7:0] data);
    crc_after = crc ^ 32'(data);
    for (int i = 0; i < 8; i++) crc_after = crc_after >> 1 ^ (crc_after[0] ? Polynomial : '0);
  endfunction

  assign is_magic = rx_valid_i && {recent_q, rx_data_i} == Magic;
  assign is_coded = state_q == Loading && rx_valid_i && rx_data_i != 0;
  assign is_whole = block_left_q == 0 && crc_q == Residue && !count_q[AddrBits];

  assign write_o = is_coded && (block_left_q != 0 || owes_zero_q) && !count_q[AddrBits];
  assign addr_o = count_q[AddrBits-1:0];
  assign wdata_o = block_left_q != 0 ? rx_data_i : '0;
  assign tx_valid_o = state_q == Accepting || state_q == Refusing;
  assign tx_data_o = state_q == Accepting ? Ack : Nak;

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Reset: state_d = preloaded_i ? Running : Stopped;
      Loading: if (rx_valid_i && rx_data_i == 0) state_d = is_whole ? Accepting : Refusing;
      Accepting: if (tx_ready_i) state_d = Running;
      Refusing: if (tx_ready_i) state_d = Stopped;
      default: ;
    endcase
    if (is_magic) state_d = Loading;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= Reset;
      run_o <= 1'b0;
      recent_q <= '1;
    end else begin
      state_q <= state_d;
      run_o   <= state_d == Running;  // a register of its own, since it drives resets
      if (rx_valid_i) recent_q <= {recent_q[39:0], rx_data_i};
    end
  end

  always_ff @(posedge clk_i) begin
    if (is_magic) begin
      count_q <= '0;
      crc_q <= '1;
      block_left_q <= '0;
      owes_zero_q <= 1'b0;
    end else if (is_coded) begin
      block_left_q <= (block_left_q != 0 ? block_left_q : rx_data_i) - 1'b1;
      if (block_left_q == 0) owes_zero_q <= rx_data_i != FullBlock;
      if (write_o) begin
        count_q <= count_q + 1'b1;
        crc_q   <= crc_after(crc_q, wdata_o);
      end
    end
  end
endmodule
