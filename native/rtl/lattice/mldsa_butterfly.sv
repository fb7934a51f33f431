// One butterfly for both directions, and for sums and products. Results take six enabled cycles.
// Halving in each of the inverse's eight layers spares it a final division by 256.
module mldsa_butterfly
  import mldsa_pkg::*;
(
    input logic clk_i,
    input logic en_i,

    // Cooley-Tukey gives x + wy and x - wy; Gentleman-Sande gives (x + y) / 2 and w (y - x) / 2.
    // The choice must hold until the last result is out.
    input  logic         is_gentleman_sande_i,
    input  coefficient_t x_i,
    input  coefficient_t y_i,
    input  coefficient_t w_i,
    output coefficient_t first_o,
    output coefficient_t second_o
);

  // Barrett's estimate, in shifts: 2^23 / Q is just above 1 + 2^-10 + 7 2^-23. The sum is in
  // eighths and falls short by less than four, so this is the quotient or one less.
  function automatic logic [22:0] quotient(logic [25:0] top);
    logic [8:0] sevenfold;
    sevenfold = {top[25:20], 3'b0} - 9'(top[25:20]);
    return 23'(top + (top >> 10) + (26'(sevenfold) >> 3) >> 3);
  endfunction

  coefficient_t y_q, w_q, product_q;
  coefficient_t [4:0] x_q;  // passes beside the multiplier; [4] meets product_q
  logic [45:0] wide_q;
  logic [22:0] quotient_q;
  logic [23:0] low_q, remainder_q;

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      first_o <= is_gentleman_sande_i ? halve(x_q[4]) : add(x_q[4], product_q);
      second_o <= is_gentleman_sande_i ? halve(product_q) : subtract(x_q[4], product_q);

      product_q <= reduce(remainder_q);
      remainder_q <= low_q - (24'(quotient_q) << 23) + (24'(quotient_q) << 13) - 24'(quotient_q);

      quotient_q <= quotient(wide_q[45:20]);
      low_q <= wide_q[23:0];

      wide_q <= 46'(y_q) * 46'(w_q);

      x_q <= {x_q[3:0], is_gentleman_sande_i ? add(x_i, y_i) : x_i};
      y_q <= is_gentleman_sande_i ? subtract(y_i, x_i) : y_i;
      w_q <= w_i;
    end
  end

endmodule
