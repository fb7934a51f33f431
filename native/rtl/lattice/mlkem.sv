// The ML-KEM block: runs one command on whole polynomials at a time, while the bus goes on.
// The next command, and a read of the status, wait until it is done.
module mlkem
  import mlkem_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    input  logic        req_i,
    input  logic        we_i,
    input  logic [15:0] addr_i,
    input  logic [31:0] wdata_i,
    output logic        gnt_o,
    output logic [31:0] rdata_o,

    output logic        stream_claim_o,
    input  logic        stream_valid_i,
    input  logic [31:0] stream_data_i,
    output logic        stream_ready_o
);

  localparam logic [15:0] AddrCommand = 16'h00;
  localparam logic [15:0] AddrData = 16'h04;
  localparam logic [15:0] AddrStatus = 16'h08;

  typedef enum logic [1:0] {
    Idle,
    Start,  // resets the units
    Run
  } state_e;

  state_e state_d, state_q;
  command_t command_q;
  logic out_of_range_q, differs_q;

  logic starts, runs, from_bus, accepts, engine_done, packer_empty;
  logic word_ready, hungry, out_of_range, packed_valid;
  logic [31:0] packed_word;

  assign starts = state_q == Start;
  assign runs = state_q == Run;
  assign from_bus = command_q.source == Encoded;
  assign accepts = req_i && we_i && addr_i == AddrCommand && state_q == Idle;

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Idle: if (accepts) state_d = Start;
      Start: state_d = Run;
      default: if (engine_done && packer_empty) state_d = Idle;
    endcase
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) state_q <= Idle;
    else state_q <= state_d;
  end

  // An access that the command has no use for waits for its end, and then does nothing.
  logic feeds, drains, reads_status;

  assign feeds = req_i && addr_i == AddrData && we_i && from_bus;
  assign drains = req_i && addr_i == AddrData && runs && we_i == (command_q.action == Compare);
  assign reads_status = req_i && addr_i == AddrStatus && !we_i && state_q == Idle;
  assign gnt_o = state_q == Idle || feeds && word_ready || drains && packed_valid;

  assign stream_claim_o = !from_bus && (hungry || starts && takes_stream(command_q.action));
  assign stream_ready_o = !from_bus && word_ready;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {command_q, out_of_range_q, differs_q, rdata_o} <= '0;
    end else begin
      if (runs && out_of_range) out_of_range_q <= 1'b1;
      if (req_i) begin
        rdata_o <= '0;
        if (accepts) command_q <= wdata_i[$bits(command_t)-1:0];
        if (drains && packed_valid) begin
          if (we_i) differs_q <= differs_q || packed_word != wdata_i;
          else rdata_o <= packed_word;
        end
        if (reads_status) begin
          rdata_o <= 32'({differs_q, out_of_range_q});
          {differs_q, out_of_range_q} <= '0;
        end
      end
    end
  end

  logic in_valid, in_ready, out_valid, out_ready;
  pair_t in_pair, out_pair;
  coefficient_t in_twisted;

  mlkem_source u_source (
      .clk_i,
      .start_i       (starts),
      .active_i      (runs && takes_stream(command_q.action)),
      .source_i      (command_q.source),
      .bits_i        (command_q.bits),
      .word_valid_i  (from_bus ? feeds : stream_valid_i),
      .word_i        (from_bus ? wdata_i : stream_data_i),
      .word_ready_o  (word_ready),
      .hungry_o      (hungry),
      .out_of_range_o(out_of_range),
      .pair_valid_o  (in_valid),
      .pair_o        (in_pair),
      .twisted_o     (in_twisted),
      .pair_ready_i  (in_ready)
  );

  mlkem_engine u_engine (
      .clk_i,
      .start_i     (starts),
      .active_i    (runs),
      .action_i    (command_q.action),
      .slot_i      (command_q.slot),
      .factor_i    (command_q.factor),
      .bits_i      (command_q.bits),
      .done_o      (engine_done),
      .in_valid_i  (in_valid),
      .in_pair_i   (in_pair),
      .in_twisted_i(in_twisted),
      .in_ready_o  (in_ready),
      .out_valid_o (out_valid),
      .out_pair_o  (out_pair),
      .out_ready_i (out_ready)
  );

  mlkem_packer u_packer (
      .clk_i,
      .start_i     (starts),
      .bits_i      (command_q.bits),
      .pair_valid_i(out_valid),
      .pair_i      (out_pair),
      .pair_ready_o(out_ready),
      .empty_o     (packer_empty),
      .word_valid_o(packed_valid),
      .word_o      (packed_word),
      .word_ready_i(drains)
  );

endmodule
