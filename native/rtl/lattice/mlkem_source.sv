// Turns words into a polynomial's 128 pairs, one a cycle: sampling, or decoding and decompression.
// Only Uniform, whose seed is public, takes a time that depends on the words.
module mlkem_source
  import mlkem_pkg::*;
(
    input logic clk_i,

    input logic       start_i,   // forgets the last polynomial
    input logic       active_i,
    input source_e    source_i,
    input logic [3:0] bits_i,

    input  logic        word_valid_i,
    input  logic [31:0] word_i,
    output logic        word_ready_o,
    output logic        hungry_o,       // more words may be needed
    output logic        out_of_range_o, // a 12-bit coefficient was Q or more

    output logic         pair_valid_o,
    output pair_t        pair_o,
    output coefficient_t twisted_o,     // pair_o[1] times the root of its pair (algorithm 11)
    input  logic         pair_ready_i
);

  logic advances;
  assign advances = active_i && (!pair_valid_o || pair_ready_i);

  // Stage 1 cuts two fields from the words.
  logic [3:0] width;
  logic [7:0] cuts_q, pairs_q;
  logic cuts, cut_valid;
  logic [23:0] cut;
  logic [11:0] low_q, high_q;

  always_comb begin
    unique case (source_i)
      Encoded: width = bits_i;
      Uniform: width = 4'd12;
      Noise2:  width = 4'd4;
      Noise3:  width = 4'd6;
    endcase
  end

  assign hungry_o = active_i && !(source_i == Uniform ? pairs_q[7] : cuts_q[7]);

  field_cutter u_cutter (
      .clk_i,
      .start_i,
      .en_i   (advances),
      .wants_i(hungry_o),
      .bits_i ({width, 1'b0}),
      .word_valid_i,
      .word_i,
      .word_ready_o,
      .cuts_o (cuts),
      .valid_o(cut_valid),
      .field_o(cut)
  );

  always_ff @(posedge clk_i) begin
    if (start_i) cuts_q <= '0;
    else if (advances) cuts_q <= cuts_q + 8'(cuts);
  end

  // Stage 2 parts them. A compressed field moves to the top, where one rounding serves any width.
  logic fields_valid_q;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {fields_valid_q, low_q, high_q} <= '0;
    end else if (advances) begin
      fields_valid_q <= cut_valid;
      low_q <= cut[11:0] << 4'd12 - width;
      high_q <= 12'(cut >> width) << 4'd12 - width;
    end
  end

  // Algorithm 8, and equation 4.8.
  function automatic coefficient_t coefficient(logic [11:0] field);
    unique case (source_i)
      Noise2: return subtract(12'($countones(field[9:8])), 12'($countones(field[11:10])));
      Noise3: return subtract(12'($countones(field[8:6])), 12'($countones(field[11:9])));
      default: return bits_i == 4'd12 ? field : 12'(times_q(field) + 24'd2048 >> 12);
    endcase
  endfunction

  // Stage 3 makes the pair. Under rejection (algorithm 7) a lone coefficient waits for another.
  coefficient_t spare_q;
  logic has_spare_q;
  logic [4:0] valid_q;  // [4] meets the multiplier's result
  pair_t [4:0] pair_q;
  coefficient_t root_q;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {has_spare_q, valid_q, pairs_q, out_of_range_o, pair_q} <= '0;
    end else if (advances) begin
      logic low_fits, high_fits, completes;
      pair_t pair;
      low_fits  = low_q < 12'(Q);
      high_fits = high_q < 12'(Q);
      completes = fields_valid_q && !pairs_q[7];
      if (source_i == Uniform) begin
        pair = has_spare_q ? {low_fits ? low_q : high_q, spare_q} : {high_q, low_q};
        completes &= has_spare_q ? low_fits || high_fits : low_fits && high_fits;
        if (fields_valid_q && (low_fits || high_fits)) spare_q <= high_fits ? high_q : low_q;
        if (fields_valid_q) has_spare_q <= has_spare_q ^ low_fits ^ high_fits;
      end else begin
        pair = {coefficient(high_q), coefficient(low_q)};
        if (completes && width == 4'd12 && !(low_fits && high_fits)) out_of_range_o <= 1'b1;
      end
      valid_q <= {valid_q[3:0], completes};
      pair_q  <= {pair_q[3:0], pair};
      root_q  <= pairs_q[0] ? 12'(Q) - Zetas[{1'b1, pairs_q[6:1]}] : Zetas[{1'b1, pairs_q[6:1]}];
      pairs_q <= pairs_q + 8'(completes);
    end
  end

  logic [11:0] unused_quotient;

  mlkem_multiplier u_twist (
      .clk_i,
      .en_i       (advances),
      .a_i        (pair_q[0][1]),
      .b_i        (root_q),
      .c_i        ('0),
      .quotient_o (unused_quotient),
      .remainder_o(twisted_o)
  );

  assign pair_valid_o = valid_q[4];
  assign pair_o = pair_q[4];

endmodule
