// Turns words into a polynomial's 256 coefficients, one a cycle: sampling, or decoding.
// Only rejection takes a time that depends on the words, and only on the candidates that it drops.
module mldsa_source
  import mldsa_pkg::*;
(
    input logic clk_i,

    input logic    start_i,    // forgets the last polynomial
    input logic    active_i,
    input logic    samples_i,  // the words are the sponge's
    input format_e format_i,

    input  logic        word_valid_i,
    input  logic [31:0] word_i,
    output logic        word_ready_o,
    output logic        hungry_o,      // more words may be needed

    output logic         valid_o,
    output coefficient_t coefficient_o
);

  logic is_small, rejects, cuts, field_valid, unused_top;
  logic [4:0] bits;
  logic [8:0] cuts_q, taken_q;
  logic [22:0] field;

  assign is_small = samples_i && (format_i == Eta2 || format_i == Eta4);
  assign rejects = is_small || samples_i && format_i == Whole;
  assign bits = is_small ? 5'd4 : field_bits(format_i);
  assign hungry_o = active_i && !(rejects ? taken_q[8] : cuts_q[8]);

  field_cutter u_cutter (
      .clk_i,
      .start_i,
      .en_i   (active_i),
      .wants_i(hungry_o),
      .bits_i (bits),
      .word_valid_i,
      .word_i,
      .word_ready_o,
      .cuts_o (cuts),
      .valid_o(field_valid),
      .field_o({unused_top, field})
  );

  logic valid_q;
  logic [22:0] field_q;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {cuts_q, taken_q, valid_q, field_q, valid_o, coefficient_o} <= '0;
    end else if (active_i) begin
      logic [22:0] candidate;
      logic fits, takes;
      candidate = field & ~('1 << bits);
      fits = !rejects || candidate < 23'(Q);  // algorithm 14
      if (is_small) begin  // algorithm 15
        fits = field[3:0] < (format_i == Eta2 ? 4'd15 : 4'd9);
        if (format_i == Eta2) candidate[3:0] = field[3:0] % 4'd5;
      end
      takes = field_valid && fits && !taken_q[8];
      cuts_q  <= cuts_q + 9'(cuts);
      taken_q <= taken_q + 9'(takes);
      valid_q <= takes;
      field_q <= candidate;

      valid_o <= valid_q;
      if (upper_bound(format_i) != 0) coefficient_o <= subtract(upper_bound(format_i), field_q);
      else coefficient_o <= format_i == T1 ? field_q << 13 : field_q;
    end
  end

endmodule
