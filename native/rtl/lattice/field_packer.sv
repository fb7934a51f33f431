// Joins fields of 1 to 24 bits into words, lowest first.
module field_packer (
    input logic clk_i,

    input logic       start_i,
    input logic [4:0] bits_i,

    input  logic        valid_i,
    input  logic [23:0] field_i,  // zero above bits_i
    output logic        ready_o,

    output logic        word_valid_o,
    output logic [31:0] word_o,
    input  logic        word_ready_i
);

  logic [31:0] partial_q;
  logic [ 4:0] filled_q;  // the bits of partial_q

  assign ready_o = !word_valid_o || word_ready_i;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {partial_q, filled_q, word_valid_o, word_o} <= '0;
    end else if (ready_o) begin
      word_valid_o <= 1'b0;
      if (valid_i) begin
        logic [63:0] wide;
        logic [ 5:0] filled;
        wide   = 64'(field_i) << filled_q | 64'(partial_q);
        filled = 6'(filled_q) + 6'(bits_i);
        word_valid_o <= filled[5];
        word_o <= wide[31:0];
        partial_q <= filled[5] ? wide[63:32] : wide[31:0];
        filled_q <= filled[4:0];
      end
    end
  end

endmodule
