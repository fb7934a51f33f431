// Gives x + y + 2^255 * excess, or x - y, reduced to below p. Every result passes through here.
// It takes one operation in each cycle, and has the result four cycles later.
module ecc_adder
  import ecc_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic      start_i,
    input logic      subtract_i,  // needs y_i < p and excess_i = 0
    input element_t  x_i,
    input element_t  y_i,
    input excess_t   excess_i,
    input register_t target_i,

    output logic      done_o,
    output element_t  result_o,
    output register_t target_o
);
  // A signed multiple of 19, which stands for the same multiple of 2^255.
  localparam int FoldBits = ExcessBits + 6;
  typedef logic signed [FoldBits-1:0] fold_t;
  localparam fold_t Nineteen = 19;

  logic [3:0] is_valid_q;
  register_t [3:0] targets_q;
  element_t x_q, y_q, sum_q, low_q, result_q;
  logic subtract_q, carry_q;
  excess_t excess_q;
  fold_t excess_fold_q, fold_q;

  assign done_o   = is_valid_q[3];
  assign target_o = targets_q[3];
  assign result_o = result_q;

  // One more 19 if the folded sum would reach p, for that with the loss of bit 255 takes p away.
  // Only a sum whose upper bits are all ones can, so this needs no long carry chain.
  function automatic fold_t whole_fold(element_t sum, fold_t fold);
    logic [FoldBits:0] trial;
    trial = {1'b0, sum[FoldBits-1:0]} + {1'b0, fold + Nineteen};
    return &sum[ElementBits-1:FoldBits] && trial >> FoldBits != 0 ? fold + Nineteen : fold;
  endfunction

  function automatic fold_t times_19(fold_t x);
    return (x << 4) + (x << 1) + x;
  endfunction

  always_ff @(posedge clk_i) begin
    is_valid_q <= rst_ni ? {is_valid_q[2:0], start_i} : '0;
    targets_q  <= {targets_q[2:0], target_i};
    if (is_valid_q[2]) result_q <= low_q + element_t'(fold_q);
    if (is_valid_q[1]) begin
      low_q  <= sum_q;
      fold_q <= whole_fold(sum_q, carry_q ? excess_fold_q + Nineteen : excess_fold_q);
    end
    if (is_valid_q[0]) begin
      {carry_q, sum_q} <= {1'b0, x_q} + {1'b0, y_q} + 256'(subtract_q);
      // Adding the complement and 1 gives 2^255 too much.
      excess_fold_q <= subtract_q ? -Nineteen : times_19(fold_t'(excess_q));
    end
    if (start_i) begin
      x_q <= x_i;
      y_q <= subtract_i ? ~y_i : y_i;
      subtract_q <= subtract_i;
      excess_q <= excess_i;
    end
  end
endmodule
