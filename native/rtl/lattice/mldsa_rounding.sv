// Turns coefficients into the fields of their encoding, and tests their size, in four enabled
// cycles: Power2Round, Decompose, MakeHint and UseHint (algorithms 35, 36, 39 and 40).
module mldsa_rounding
  import mldsa_pkg::*;
(
    input logic clk_i,

    input  logic        start_i,
    input  logic        en_i,
    input  action_e     action_i,
    input  format_e     format_i,
    input  logic [21:0] limit_i,
    output logic        empty_o,

    input logic         valid_i,
    input coefficient_t coefficient_i,
    input logic         mark_i,         // see mldsa_engine

    output logic        valid_o,
    output logic [23:0] field_o,
    output logic [ 4:0] bits_o,
    output logic        exceeds_o  // the coefficient, or its LowBits, is limit_i or more from zero
);

  // 2 gamma2 is 2^9 times a divisor. Rounded up, the reciprocals divide any 15 bits exactly.
  localparam int Divisor44 = (Q - 1) / 44 >> 9;
  localparam int Divisor16 = (Q - 1) / 16 >> 9;

  logic decomposes;
  logic [5:0] values;
  logic [9:0] divisor;
  logic [16:0] reciprocal;

  assign decomposes = format_i == High44 || format_i == High16;
  assign values = format_i == High44 ? 6'd44 : 6'd16;
  assign divisor = 10'(format_i == High44 ? Divisor44 : Divisor16);
  assign reciprocal = 17'(format_i == High44 ? 2 ** 25 / Divisor44 + 1 : 2 ** 25 / Divisor16 + 1);
  assign bits_o = action_i == MakeHint ? 5'd1 : field_bits(format_i);

  logic [2:0] valid_q, mark_q;
  coefficient_t [2:0] value_q;
  logic [14:0] scaled_q;
  logic [5:0] quotient_q, high_q, last_high_q;
  logic signed [23:0] low_q;  // the centred coefficient, if it is not decomposed

  assign empty_o = valid_q == 0 && !valid_o;

  function automatic logic [5:0] hinted_high();
    if (action_i != UseHint || !mark_q[2]) return high_q;
    if (low_q > 0) return high_q == values - 6'd1 ? '0 : high_q + 6'd1;
    return (high_q == 0 ? values : high_q) - 6'd1;
  endfunction

  function automatic logic [23:0] field();
    if (action_i == MakeHint) return 24'(high_q != last_high_q);
    if (decomposes) return 24'(hinted_high());
    if (format_i == T1) return 24'(value_q[2]) + 24'd4095 >> 13;
    if (upper_bound(format_i) == 0) return 24'(value_q[2]);
    return 24'(upper_bound(format_i)) - (format_i == T0 ? 24'(value_q[2]) : low_q);
  endfunction

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {valid_q, valid_o, exceeds_o} <= '0;
    end else if (en_i) begin
      valid_q <= {valid_q[1:0], valid_i};
      valid_o <= valid_q[2] && gives_stream(action_i) && (action_i != MakeHint || mark_q[2]);
      exceeds_o <= valid_q[2] && $unsigned(low_q < 0 ? -low_q : low_q) >= 24'(limit_i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      logic wraps;
      logic [14:0] multiple;

      field_o <= field() & ~('1 << bits_o);
      last_high_q <= high_q;

      wraps = decomposes ? quotient_q == values : value_q[1] > 23'(Q / 2);
      multiple = decomposes ? 15'(quotient_q) * 15'(divisor) : '0;
      high_q <= wraps ? '0 : quotient_q;
      low_q <= 24'(value_q[1]) - (wraps ? 24'(Q) : {multiple, 9'b0});

      quotient_q <= 6'(32'(scaled_q) * 32'(reciprocal) >> 25);

      scaled_q <= 15'(24'(coefficient_i) + 24'({divisor - 10'd1, 8'hFF}) >> 9);  // + gamma2 - 1
      value_q <= {value_q[1:0], coefficient_i};
      mark_q <= {mark_q[1:0], mark_i};
    end
  end

endmodule
