// Divides a * b + c by Q exactly (Barrett), in four enabled cycles and two DSPs.
module mlkem_multiplier
  import mlkem_pkg::*;
(
    input logic clk_i,
    input logic en_i,

    input  coefficient_t a_i,
    input  coefficient_t b_i,
    input  coefficient_t c_i,
    output logic [11:0]  quotient_o,
    output coefficient_t remainder_o
);

  // The estimate loses under 0.31 to the dropped bits and under 0.48 to this rounding, so it is
  // the quotient or one less, and 13 bits hold the remainder that it leaves.
  localparam int Reciprocal = 2 ** 24 / Q;

  logic [23:0] product_q;
  logic [12:0] low_q, remainder_q;
  logic [11:0] estimate_q, quotient_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      quotient_o <= quotient_q + 12'(remainder_q >= 13'(Q));
      remainder_o <= 12'(remainder_q >= 13'(Q) ? remainder_q - 13'(Q) : remainder_q);

      quotient_q <= estimate_q;
      remainder_q <= low_q - 13'(times_q(estimate_q));

      estimate_q <= 12'(26'(product_q[23:10]) * 26'(Reciprocal) >> 14);
      low_q <= product_q[12:0];

      product_q <= 24'(a_i) * 24'(b_i) + 24'(c_i);
    end
  end

endmodule
