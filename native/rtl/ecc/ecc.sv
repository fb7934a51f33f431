// The ECC block: arithmetic modulo 2^255 - 19, and scalar multiplication on Curve25519 and
// Edwards25519. docs/fpga-ecc.md lists its registers and commands.
module ecc
  import ecc_pkg::*;
(
    input  logic        clk_i,
    input  logic        rst_ni,
    input  logic        req_i,
    input  logic        we_i,
    input  logic [15:0] addr_i,
    input  logic [31:0] wdata_i,
    output logic        gnt_o,
    output logic [31:0] rdata_o
);
  localparam int Words = 8;
  localparam logic [15:0] ElementsEnd = 16'(4 * Words * Elements);
  localparam logic [15:0] ScalarAddress = 16'h1000, CommandAddress = 16'h1020;

  logic is_busy, writes, reads_element, was_element_q;
  logic [2:0] word, word_q;
  index_t bus_index;

  // Every transfer waits for the running command, so there is no status to poll.
  assign gnt_o = !is_busy;
  assign writes = req_i && gnt_o && we_i;
  assign reads_element = req_i && gnt_o && !we_i && addr_i < ElementsEnd;
  assign {bus_index, word} = addr_i[11:2];

  logic issue, multiplier_is_ready, product_is_ending, has_product, has_result;
  instruction_t instruction;
  register_t product_target, result_target;

  ecc_sequencer u_sequencer (
      .clk_i,
      .rst_ni,
      .start_i(writes && addr_i == CommandAddress),
      .command_i(wdata_i),
      .is_busy_o(is_busy),
      .multiplier_is_ready_i(multiplier_is_ready),
      .adder_is_ready_i(!product_is_ending),
      .issue_o(issue),
      .instruction_o(instruction),
      .written_i(has_result),
      .target_i(result_target)
  );

  // The scalar leaves at the top, and each command clears what is left. Bit 256 is the last to
  // have left. Its only effect is on the address of a read, in a memory with no cache.
  logic [256:0] scalar_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || issue && instruction.operation == OpStop) begin
      scalar_q <= '0;
    end else if (issue && instruction.operation == OpShift) begin
      scalar_q <= scalar_q << 1;
    end else if (writes && addr_i[15:5] == ScalarAddress[15:5]) begin
      for (int i = 0; i < Words; i++) if (word == 3'(i)) scalar_q[32*i+:32] <= wdata_i;
    end
  end

  function automatic index_t first_index();
    logic [3:0] teeth;
    teeth = {scalar_q[255], scalar_q[191], scalar_q[127], scalar_q[63]};
    if (!is_busy) return bus_index;
    case (instruction.operation)
      OpFetch:  return {instruction.value[6:4], teeth};
      OpSelect: return {2'b0, scalar_q[255] ? instruction.b : instruction.a};
      OpSwitch: return {2'b0, scalar_q[255] ^ scalar_q[256] ? instruction.b : instruction.a};
      default:  return {2'b0, instruction.a};
    endcase
  endfunction

  // One memory for each word of the elements, so that the bus can write words.
  logic [255:0] a_q, b_q, whole_result;
  element_t result;
  assign whole_result = {1'b0, result};

  for (genvar i = 0; i < Words; i++) begin : g_memory
    localparam logic [31:0] Mask = i == Words - 1 ? 32'h7FFF_FFFF : '1;
    (* ram_style = "block", no_rw_check *) logic [31:0] words[Elements];

    always_ff @(posedge clk_i) begin
      if (issue || reads_element) begin
        a_q[32*i+:32] <= words[first_index()];
        b_q[32*i+:32] <= words[{2'b0, instruction.b}];
      end
      if (has_result || writes && addr_i < ElementsEnd && word == 3'(i)) begin
        words[has_result ? {2'b0, result_target} : bus_index] <=
            has_result ? whole_result[32*i+:32] : wdata_i & Mask;
      end
    end
  end

  // The instruction whose operands have just been read.
  operation_e operation_q;
  register_t target_q;
  value_t value_q;

  always_ff @(posedge clk_i) begin
    operation_q <= rst_ni && issue ? instruction.operation : OpNothing;
    target_q <= instruction.d;
    value_q <= instruction.value;
    was_element_q <= reads_element;
    word_q <= word;
  end

  assign rdata_o = was_element_q ? a_q[32*word_q+:32] : '0;

  element_t product_low, product_carries, x, y;
  excess_t product_excess;
  logic adds, unused_top_bit;
  assign unused_top_bit = b_q[255];

  ecc_multiplier u_multiplier (
      .clk_i,
      .rst_ni,
      .start_i(operation_q == OpMultiply || operation_q == OpScale),
      .is_short_i(operation_q == OpScale),
      .a_i(element_t'(a_q)),
      .b_i(element_t'(b_q)),
      .target_i(target_q),
      .is_ready_o(multiplier_is_ready),
      .is_ending_o(product_is_ending),
      .done_o(has_product),
      .low_o(product_low),
      .carries_o(product_carries),
      .excess_o(product_excess),
      .target_o(product_target)
  );

  // The multiplier's outputs are zero unless it has a product, and then nothing else was issued.
  always_comb begin
    adds = 1'b1;
    x = product_low;
    y = product_carries;
    case (operation_q)
      OpAdd, OpSubtract: begin
        x = element_t'(a_q);
        y = element_t'(b_q);
      end
      OpSelect, OpSwitch, OpFetch: x = element_t'(a_q);
      OpLoad: x = element_t'(value_q);
      default: adds = has_product;
    endcase
  end

  ecc_adder u_adder (
      .clk_i,
      .rst_ni,
      .start_i(adds),
      .subtract_i(operation_q == OpSubtract),
      .x_i(x),
      .y_i(y),
      .excess_i(product_excess),
      .target_i(has_product ? product_target : target_q),
      .done_o(has_result),
      .result_o(result),
      .target_o(result_target)
  );
endmodule
