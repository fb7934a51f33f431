// ByteEncode (algorithm 5): joins pairs of 1- to 12-bit fields into words.
module mlkem_packer
  import mlkem_pkg::*;
(
    input logic clk_i,

    input logic       start_i,
    input logic [3:0] bits_i,

    input  logic  pair_valid_i,
    input  pair_t pair_i,        // bits above bits_i are dropped
    output logic  pair_ready_o,
    output logic  empty_o,

    output logic        word_valid_o,
    output logic [31:0] word_o,
    input  logic        word_ready_i
);

  logic joined_valid_q;
  logic [23:0] joined_q;

  assign empty_o = !joined_valid_q && !word_valid_o;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {joined_valid_q, joined_q} <= '0;
    end else if (pair_ready_o) begin
      joined_valid_q <= pair_valid_i;
      if (pair_valid_i) begin
        logic [11:0] mask;
        mask = ~('1 << bits_i);
        joined_q <= {12'b0, pair_i[1] & mask} << bits_i | {12'b0, pair_i[0] & mask};
      end
    end
  end

  field_packer u_packer (
      .clk_i,
      .start_i,
      .bits_i ({bits_i, 1'b0}),
      .valid_i(joined_valid_q),
      .field_i(joined_q),
      .ready_o(pair_ready_o),
      .word_valid_o,
      .word_o,
      .word_ready_i
  );

endmodule
