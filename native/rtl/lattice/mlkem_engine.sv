// Eight polynomials in memory, and two butterflies that carry out one command on them.
//
// A pair lives in the bank that the parity of its index names. The two pairs of a butterfly
// differ in one bit of their index, so each bank is read once and written once in a cycle.
// A layer needs nothing that the layer before issued in its last 31 cycles, which is more than
// the pipeline holds, so layers follow each other without a pause.
module mlkem_engine
  import mlkem_pkg::*;
(
    input logic clk_i,

    input  logic       start_i,
    input  logic       active_i,
    input  action_e    action_i,
    input  logic [2:0] slot_i,
    input  logic [2:0] factor_i,
    input  logic [3:0] bits_i,
    output logic       done_o,

    input  logic         in_valid_i,
    input  pair_t        in_pair_i,
    input  coefficient_t in_twisted_i,
    output logic         in_ready_o,

    output logic  out_valid_o,
    output pair_t out_pair_o,
    input  logic  out_ready_i
);

  localparam int Depth = 8;  // memory, operands, and the butterfly's six

  // A command is a count of steps: 64 for each layer, one for each pair, or two for each pair
  // of a product. Reads and writes count them apart, so no address travels down the pipeline.
  logic [8:0] steps, issued_q, retired_q;
  logic [Depth-1:0] valid_q;
  logic is_layered, is_product, advances, issues;

  assign is_layered = action_i <= Inverse;
  assign is_product = action_i == Multiply || action_i == MultiplyAdd;

  always_comb begin
    unique case (action_i)
      Clear: steps = 9'd64;
      Forward, Inverse: steps = 9'd448;
      Multiply, MultiplyAdd: steps = 9'd256;
      default: steps = 9'd128;
    endcase
  end

  assign advances = active_i && out_ready_i;
  assign issues = issued_q != steps && (in_valid_i || !takes_stream(action_i));
  assign in_ready_o = !is_product || issued_q[0];
  assign done_o = retired_q == steps;

  // The logarithm of the distance between a butterfly's pairs.
  function automatic logic [2:0] span(logic [2:0] layer);
    return action_i == Forward ? 3'd6 - layer : layer;
  endfunction

  // The index of a step's first pair.
  function automatic logic [6:0] first_index(logic [8:0] step);
    logic [5:0] below;
    below = ~('1 << span(step[8:6]));
    if (is_layered) return {step[5:0] & ~below, 1'b0} | {1'b0, step[5:0] & below};
    return is_product ? step[7:1] : step[6:0];
  endfunction

  // Where a step is in each bank, and the bank of its first pair.
  typedef struct packed {
    logic            first_bank;
    logic [1:0][5:0] row;
  } place_t;

  function automatic place_t place(logic [8:0] step);
    logic [6:0] first;
    logic [5:0] second_row;
    first = first_index(step);
    second_row = first[6:1] | 6'(7'd1 << span(step[8:6]) >> 1);
    return {^first, ^first ? {first[6:1], second_row} : {second_row, first[6:1]}};
  endfunction

  place_t read_place, write_place;
  pair_t first, second;  // the butterflies' results
  pair_t [1:0] read;
  logic retires;

  assign retires = valid_q[Depth-1];

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {issued_q, retired_q, valid_q} <= '0;
    end else if (advances) begin
      issued_q  <= issued_q + 9'(issues);
      retired_q <= retired_q + 9'(retires);
      valid_q   <= {valid_q[Depth-2:0], issues};
    end
  end

  always_comb begin
    {read_place, write_place} = '0;
    if (active_i) {read_place, write_place} = {place(issued_q), place(retired_q)};
  end

  // A layer writes both of a step's pairs; the other commands write the first, once it is whole.
  logic writes_first;
  assign writes_first = takes_stream(action_i) && (!is_product || retired_q[0]);

  for (genvar bank = 0; bank < 2; bank++) begin : g_bank
    logic is_first;
    assign is_first = write_place.first_bank == 1'(bank);

    mlkem_bank u_bank (
        .clk_i,
        .en_i   (advances),
        .raddr_i({is_product && !issued_q[0] ? factor_i : slot_i, read_place.row[bank]}),
        .rdata_o(read[bank]),
        .we_i   (retires && (is_layered || is_first && writes_first)),
        .waddr_i({slot_i, write_place.row[bank]}),
        .wdata_i(is_first ? first : second)
    );
  end

  // What goes with the memory's output.
  logic first_bank_q, is_odd_step_q;
  coefficient_t zeta_q, twisted_q;
  pair_t stream_q;

  butterfly_e mode_q;
  pair_t x_q, y_q, w_q;

  always_ff @(posedge clk_i) begin
    if (advances) begin
      pair_t stored;
      stored = read[first_bank_q];
      mode_q <= CooleyTukey;
      x_q <= '0;
      y_q <= stored;
      w_q <= '0;
      unique case (action_i)
        Forward, Inverse: begin  // algorithms 9 and 10
          if (action_i == Inverse) mode_q <= GentlemanSande;
          x_q <= stored;
          y_q <= read[!first_bank_q];
          w_q <= {2{zeta_q}};
        end
        Load: {x_q, y_q} <= {stream_q, 24'b0};
        Add: {x_q, w_q} <= {stream_q, {2{12'd1}}};
        Subtract: {x_q, w_q} <= {stream_q, {2{12'(Q - 1)}}};
        Multiply, MultiplyAdd: begin  // algorithm 12, the even step with the factor's pair
          w_q <= {2{stream_q[0]}};
          if (is_odd_step_q) begin
            mode_q <= Accumulate;
            if (action_i == MultiplyAdd) x_q <= stored;
            y_q <= {y_q[0], y_q[1]};
            w_q <= {stream_q[1], twisted_q};
          end
        end
        Emit, Compare: begin
          w_q <= {2{12'd1}};
          if (bits_i != 4'd12) begin  // equation 4.7
            mode_q <= Divide;
            x_q <= {2{12'(Q / 2)}};
            w_q <= {2{12'd1 << bits_i}};
          end
        end
        default: y_q <= '0;
      endcase

      first_bank_q <= read_place.first_bank;
      is_odd_step_q <= issued_q[0];
      zeta_q <= Zetas[{1'b1, issued_q[5:0] ^ {6{action_i == Inverse}}}>>span(issued_q[8:6])];
      stream_q <= in_pair_i;
      twisted_q <= in_twisted_i;
    end
  end

  for (genvar lane = 0; lane < 2; lane++) begin : g_lane
    mlkem_butterfly u_butterfly (
        .clk_i,
        .en_i    (advances),
        .mode_i  (mode_q),
        .x_i     (x_q[lane]),
        .y_i     (y_q[lane]),
        .w_i     (w_q[lane]),
        .first_o (first[lane]),
        .second_o(second[lane])
    );
  end

  assign out_valid_o = active_i && retires && gives_stream(action_i);
  assign out_pair_o  = first;

endmodule
