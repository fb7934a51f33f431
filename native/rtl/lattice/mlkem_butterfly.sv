// One butterfly for both directions, products and compression. Results take six enabled cycles.
// Halving in each of the inverse's seven layers spares it a final division by 128.
module mlkem_butterfly
  import mlkem_pkg::*;
(
    input logic clk_i,
    input logic en_i,

    input  butterfly_e   mode_i,
    input  coefficient_t x_i,
    input  coefficient_t y_i,
    input  coefficient_t w_i,
    output coefficient_t first_o,
    output coefficient_t second_o
);

  coefficient_t y_q, w_q, addend_q, product;
  logic [11:0] quotient;
  // These pass beside the multiplier; [4] meets its result.
  coefficient_t [4:0] x_q;
  logic [4:0][1:0] mode_q;

  mlkem_multiplier u_multiplier (
      .clk_i,
      .en_i,
      .a_i        (y_q),
      .b_i        (w_q),
      .c_i        (addend_q),
      .quotient_o (quotient),
      .remainder_o(product)
  );

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      unique case (butterfly_e'(mode_q[4]))
        GentlemanSande: first_o <= halve(x_q[4]);
        Divide: first_o <= quotient;
        default: first_o <= add(mode_q[4] == Accumulate ? first_o : x_q[4], product);
      endcase
      second_o <= mode_q[4] == GentlemanSande ? halve(product) : subtract(x_q[4], product);

      mode_q <= {mode_q[3:0], mode_i};
      x_q <= {x_q[3:0], mode_i == GentlemanSande ? add(x_i, y_i) : x_i};
      y_q <= mode_i == GentlemanSande ? subtract(y_i, x_i) : y_i;
      w_q <= w_i;
      addend_q <= mode_i == Accumulate || mode_i == Divide ? x_i : '0;
    end
  end

endmodule
