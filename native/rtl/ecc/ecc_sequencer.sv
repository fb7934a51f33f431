// Runs a program, and issues its arithmetic in order, as soon as operands and units are free.
//
// Neither the scalar nor any element enters this module, so no command's time can depend on them.
module ecc_sequencer
  import ecc_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic        start_i,
    input  logic [31:0] command_i,
    output logic        is_busy_o,

    input  logic         multiplier_is_ready_i,
    input  logic         adder_is_ready_i,
    output logic         issue_o,
    output instruction_t instruction_o,

    input logic      written_i,
    input register_t target_i
);
  logic is_busy_q, can_issue, is_arithmetic, has_operands, jumps;
  address_t entry, next_q, loop_q, return_q, destination;
  instruction_t fetched, current_q;
  logic [7:0] rounds_left_q;
  logic [Registers-1:0] is_pending_q;

  ecc_program u_program (
      .command_i,
      .entry_o(entry),
      .address_i(next_q),
      .instruction_o(fetched)
  );

  assign is_busy_o = is_busy_q;
  assign instruction_o = current_q;
  assign issue_o = is_busy_q && can_issue;
  assign has_operands = !(is_pending_q[current_q.a] || is_pending_q[current_q.b] ||
                          is_pending_q[current_q.d]);

  always_comb begin
    can_issue = 1'b1;
    is_arithmetic = 1'b0;
    jumps = 1'b0;
    destination = loop_q;
    case (current_q.operation)
      OpMultiply, OpScale: begin
        is_arithmetic = 1'b1;
        can_issue = has_operands && multiplier_is_ready_i;
      end
      OpAdd, OpSubtract, OpLoad, OpSelect, OpSwitch, OpFetch: begin
        is_arithmetic = 1'b1;
        can_issue = has_operands && adder_is_ready_i;
      end
      OpNext: jumps = rounds_left_q != 0;
      OpCall: begin
        jumps = 1'b1;
        destination = address_t'(current_q.value);
      end
      OpReturn: begin
        jumps = 1'b1;
        destination = return_q;
      end
      OpStop: can_issue = is_pending_q == 0;
      default: ;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      is_busy_q <= 1'b1;
      next_q <= entry;
      current_q.operation <= OpNothing;
    end else if (issue_o) begin
      current_q <= fetched;
      next_q <= jumps ? destination : next_q + 1'b1;
      if (jumps) current_q.operation <= OpNothing;
      if (is_arithmetic) is_pending_q[current_q.d] <= 1'b1;
      case (current_q.operation)
        OpRepeat: begin
          loop_q <= next_q;
          rounds_left_q <= 8'(current_q.value);
        end
        OpNext:  rounds_left_q <= rounds_left_q - 1'b1;
        OpCall:  return_q <= next_q;
        OpStop:  is_busy_q <= 1'b0;
        default: ;
      endcase
    end
    if (written_i) is_pending_q[target_i] <= 1'b0;
    if (!rst_ni) begin
      is_busy_q <= 1'b0;
      is_pending_q <= '0;
    end
  end
endmodule
