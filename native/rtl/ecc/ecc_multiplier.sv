// Multiplies modulo p by Horner's rule: all 15 limbs of a by one 17-bit digit of b in each cycle.
//
// A product may start every 15 cycles. 17 cycles after start_i it equals
// low_o + carries_o + 2^255 * excess_o, modulo p. With is_short_i, these are 1 and 3 cycles.
module ecc_multiplier
  import ecc_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input logic      start_i,
    input logic      is_short_i,  // b_i < 2^17
    input element_t  a_i,
    input element_t  b_i,
    input register_t target_i,

    output logic      is_ready_o,   // start_i may be high in the next cycle
    output logic      is_ending_o,  // done_o will be high in the next cycle
    output logic      done_o,
    output element_t  low_o,
    output element_t  carries_o,
    output excess_t   excess_o,
    output register_t target_o
);
  localparam int Limbs = 15;
  localparam int LimbBits = 17;
  // Column 0 is the largest: one product of limbs, and 14 that wrapped around and gained 19.
  localparam int ColumnBits = 43;
  typedef logic [LimbBits-1:0] limb_t;
  typedef logic [2*LimbBits-1:0] product_t;
  typedef logic [ColumnBits-1:0] column_t;

  element_t a_q, b_q;
  limb_t digit_q;
  logic [3:0] digits_left_q;
  logic is_first_digit_q, is_first_row_q, has_row_q, is_last_row_q, has_columns_q;
  product_t row_q[Limbs];
  column_t columns_q[Limbs];
  register_t digit_target_q, row_target_q, columns_target_q;

  assign is_ready_o  = start_i ? is_short_i : digits_left_q <= 4'd2;
  assign is_ending_o = is_last_row_q;
  assign done_o      = has_columns_q;
  assign target_o    = columns_target_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      digits_left_q <= '0;
      has_row_q <= 1'b0;
      is_last_row_q <= 1'b0;
      has_columns_q <= 1'b0;
    end else begin
      if (start_i) digits_left_q <= is_short_i ? 4'd1 : 4'(Limbs);
      else if (digits_left_q != 0) digits_left_q <= digits_left_q - 4'd1;
      has_row_q <= digits_left_q != 0;
      is_last_row_q <= digits_left_q == 1;
      has_columns_q <= is_last_row_q;
    end
  end

  // All arithmetic stands under a condition, so that a simulator skips it in an idle block.
  always_ff @(posedge clk_i) begin
    if (has_row_q) begin
      // Moving up a limb multiplies by 2^17, and 2^255 is 19.
      for (int j = 1; j < Limbs; j++) begin
        columns_q[j] <= column_t'(row_q[j]) + (is_first_row_q ? '0 : columns_q[j-1]);
      end
      columns_q[0] <= column_t'(row_q[0]) + (is_first_row_q ? '0 : times_19(columns_q[Limbs-1]));
      columns_target_q <= row_target_q;
    end
    if (digits_left_q != 0) begin
      for (int j = 0; j < Limbs; j++) row_q[j] <= a_q[LimbBits*j+:LimbBits] * digit_q;
      is_first_row_q <= is_first_digit_q;
      row_target_q <= digit_target_q;
    end
    if (start_i) begin
      a_q <= a_i;
      b_q <= b_i << LimbBits;
      digit_q <= is_short_i ? b_i[LimbBits-1:0] : b_i[ElementBits-1-:LimbBits];
      is_first_digit_q <= 1'b1;
      digit_target_q <= target_i;
    end else if (digits_left_q != 0) begin
      digit_q <= b_q[ElementBits-1-:LimbBits];
      b_q <= b_q << LimbBits;
      is_first_digit_q <= 1'b0;
    end
  end

  function automatic column_t times_19(column_t x);
    return (x << 4) + (x << 1) + x;
  endfunction

  // A column overlaps the next two limbs. Adding the three pieces of each limb leaves two carry
  // bits. The top column has never wrapped, so it is below 15 * 2^34.
  always_comb begin
    logic [LimbBits+1:0] sum;
    sum = '0;
    low_o = '0;
    carries_o = '0;
    excess_o = '0;
    if (has_columns_q) begin
      for (int j = 0; j < Limbs; j++) begin
        carries_o[LimbBits*j+:2] = sum[LimbBits+:2];
        sum = 19'(columns_q[j][0+:LimbBits]);
        if (j >= 1) sum += 19'(columns_q[(j+Limbs-1)%Limbs][LimbBits+:LimbBits]);
        if (j >= 2) sum += 19'(columns_q[(j+Limbs-2)%Limbs][ColumnBits-1:2*LimbBits]);
        low_o[LimbBits*j+:LimbBits] = sum[0+:LimbBits];
      end
      excess_o = columns_q[Limbs-1][LimbBits+:ExcessBits] + excess_t'(sum[LimbBits+:2]) +
          excess_t'(columns_q[Limbs-2][ColumnBits-1:2*LimbBits]);
    end
  end
endmodule
