// Two RAMs of polynomials, and one butterfly that carries out a command on them.
//
// A transform plays ping-pong: a layer reads through both ports of one RAM and writes through both
// of the other, and the next turns round once the pipeline is empty. The eighth ends where the
// first began. Every other command reads through port 1 of each RAM, and writes through port 0.
module mldsa_engine
  import mldsa_pkg::*;
(
    input logic clk_i,

    input  logic       start_i,
    input  logic       active_i,
    input  logic       en_i,      // the results can be taken
    input  action_e    action_i,
    input  source_e    source_i,
    input  logic       home_i,
    input  logic [3:0] slot_i,
    input  logic [3:0] other_i,
    output logic       done_o,

    input logic         in_valid_i,  // only comes in commands that never lower en_i
    input coefficient_t in_i,

    // For MakeHint a coefficient of the slot comes first, and then, marked, its sum with other's.
    // For UseHint the mark is the hint.
    output logic         out_valid_o,
    output coefficient_t out_o,
    output logic         out_mark_o
);

  localparam int Depth = 8;  // memory, operands, and the butterfly's six

  // A command is a count of steps: 128 for each layer, or one for each coefficient, or two for each
  // hint. Reads and writes count them apart, so no address travels down the pipeline.
  logic [10:0] steps, issued_q, retired_q;
  logic [Depth-1:0] valid_q;
  logic [Depth-1:1] mark_q;
  logic is_layered, advances, has_operands, issues, retires;

  assign is_layered = action_i == Forward || action_i == Inverse;
  assign steps = is_layered ? 11'd1024 : action_i == MakeHint ? 11'd512 : 11'd256;

  always_comb begin
    if (is_layered) has_operands = issued_q[7] == retired_q[7];
    else has_operands = in_valid_i || !takes_stream(action_i) || source_i >= Other;
  end

  assign advances = active_i && en_i;
  assign issues = issued_q != steps && has_operands;
  assign retires = valid_q[Depth-1];
  assign done_o = retired_q == steps;

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      {issued_q, retired_q, valid_q} <= '0;
    end else if (advances) begin
      issued_q  <= issued_q + 11'(issues);
      retired_q <= retired_q + 11'(retires);
      valid_q   <= {valid_q[Depth-2:0], issues};
    end
  end

  // The logarithm of the distance between a butterfly's coefficients, and the RAM they come from.
  logic [2:0] span;
  logic from;

  assign span = action_i == Forward ? ~retired_q[9:7] : retired_q[9:7];
  assign from = home_i ^ (is_layered && retired_q[7]);

  // The coefficient that a step has at each port.
  function automatic logic [1:0][7:0] indices(logic [8:0] step);
    logic [6:0] below;
    logic [7:0] first;
    below = ~('1 << span);
    first = {step[6:0] & ~below, 1'b0} | {1'b0, step[6:0] & below};
    if (is_layered) return {first | 8'd1 << span, first};
    return {2{action_i == MakeHint ? step[8:1] : step[7:0]}};
  endfunction

  logic [1:0][7:0] read_index, write_index;
  coefficient_t [1:0] results;
  coefficient_t [1:0][1:0] read;  // by RAM and port

  always_comb begin
    {read_index, write_index} = '0;
    if (active_i) {read_index, write_index} = {indices(issued_q[8:0]), indices(retired_q[8:0])};
  end

  for (genvar ram = 0; ram < 2; ram++) begin : g_ram
    logic is_home;
    logic [1:0] writes;
    logic [3:0] polynomial;

    assign is_home = home_i == 1'(ram);
    assign polynomial = is_home ? slot_i : other_i;
    assign writes = is_layered ? {2{from != 1'(ram)}}
                  : {1'b0, action_i == Clear || is_home && takes_stream(action_i)};

    mldsa_ram u_ram (
        .clk_i,
        .en_i(advances),
        .we_i(retires ? writes : '0),
        .addr_i({
          {polynomial, writes[1] ? write_index[1] : read_index[1]},
          {polynomial, writes[0] ? write_index[0] : read_index[0]}
        }),
        .wdata_i(results),
        .rdata_o(read[ram])
    );
  end

  // What goes with the memory's output, and then the butterfly's operands.
  logic is_odd_step_q;
  coefficient_t zeta_q, in_q, x_q, y_q, w_q;

  always_ff @(posedge clk_i) begin
    if (advances) begin
      coefficient_t own, other;
      own   = read[from][1];
      other = read[!from][1];
      x_q <= own;
      y_q <= source_i == Own ? own : source_i == Other ? other : in_q;
      w_q <= '0;
      unique case (action_i)
        Clear: x_q <= '0;
        Forward, Inverse: {x_q, y_q, w_q} <= {read[from][0], own, zeta_q};  // algorithms 41 and 42
        Load: {x_q, w_q} <= {23'd0, 23'd1};
        Add: w_q <= 23'd1;
        Subtract: w_q <= 23'(Q - 1);
        Multiply: {x_q, w_q} <= {23'd0, other};
        MultiplyAdd: w_q <= other;
        MakeHint: {y_q, w_q} <= {other, 23'(is_odd_step_q)};
        default: ;
      endcase
      mark_q <= {mark_q[Depth-2:1], action_i == UseHint ? other[0] : is_odd_step_q};

      is_odd_step_q <= issued_q[0];
      zeta_q <= 23'(Zetas[{1'b1, issued_q[6:0] ^ {7{action_i == Inverse}}}>>span]);
      in_q <= in_i;
    end
  end

  mldsa_butterfly u_butterfly (
      .clk_i,
      .en_i                (advances),
      .is_gentleman_sande_i(action_i == Inverse),
      .x_i                 (x_q),
      .y_i                 (y_q),
      .w_i                 (w_q),
      .first_o             (results[0]),
      .second_o            (results[1])
  );

  assign out_valid_o = retires && action_i >= Load;
  assign out_o = results[0];
  assign out_mark_o = mark_q[Depth-1];

endmodule
