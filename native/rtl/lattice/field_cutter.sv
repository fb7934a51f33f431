// Cuts words into fields of 1 to 24 bits, lowest first, one in an enabled cycle.
module field_cutter (
    input logic clk_i,

    input logic       start_i,  // drops what is left of the last word
    input logic       en_i,
    input logic       wants_i,
    input logic [4:0] bits_i,

    input  logic        word_valid_i,
    input  logic [31:0] word_i,
    output logic        word_ready_o,

    output logic        cuts_o,   // if this cycle is enabled, the next has a field
    output logic        valid_o,
    output logic [23:0] field_o   // bits above bits_i mean nothing
);

  logic [31:0] word_q;
  logic [4:0] left_q;  // the bits that remain, at the top of word_q
  logic needs_word;

  assign needs_word = left_q < bits_i;
  assign word_ready_o = en_i && wants_i && needs_word;
  assign cuts_o = wants_i && (word_valid_i || !needs_word);

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {word_q, left_q, valid_o, field_o} <= '0;
    end else if (en_i) begin
      valid_o <= cuts_o;
      if (cuts_o) begin
        field_o <= 24'({word_i, word_q} >> 1 >> ~left_q);
        left_q  <= left_q - bits_i;
        if (needs_word) word_q <= word_i;
      end
    end
  end

endmodule
