// The ML-DSA block: runs one command on whole polynomials at a time, while the bus goes on.
// The next command, a new limit and a read of the status wait until it is done.
module mldsa
  import mldsa_pkg::*;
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
  localparam logic [15:0] AddrLimit = 16'h0C;

  typedef enum logic [1:0] {
    Idle,
    Start,  // resets the units
    Run
  } state_e;

  state_e state_d, state_q;
  command_t command_q;
  logic [21:0] limit_q;
  logic exceeded_q;

  logic starts, runs, samples, accepts, engine_done, rounding_empty;
  logic word_ready, hungry, exceeds, packed_valid;
  logic [31:0] packed_word;

  assign starts = state_q == Start;
  assign runs = state_q == Run;
  assign samples = command_q.source == Sponge && takes_stream(command_q.action);
  assign accepts = req_i && we_i && addr_i == AddrCommand && state_q == Idle;

  always_comb begin
    state_d = state_q;
    unique case (state_q)
      Idle: if (accepts) state_d = Start;
      Start: state_d = Run;
      default: if (engine_done && rounding_empty && !packed_valid) state_d = Idle;
    endcase
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) state_q <= Idle;
    else state_q <= state_d;
  end

  // An access that the command has no use for waits for its end, and then does nothing.
  logic feeds, drains;

  assign feeds = req_i && addr_i == AddrData && we_i && !samples;
  assign drains = req_i && addr_i == AddrData && !we_i && runs;
  assign gnt_o = state_q == Idle || feeds && word_ready || drains && packed_valid;

  assign stream_claim_o = samples && (hungry || starts);
  assign stream_ready_o = samples && word_ready;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {command_q, limit_q, exceeded_q, rdata_o} <= '0;
    end else begin
      if (runs && command_q.checks && exceeds) exceeded_q <= 1'b1;
      if (req_i) begin
        rdata_o <= drains && packed_valid ? packed_word : '0;
        if (accepts) command_q <= wdata_i[$bits(command_t)-1:0];
        if (state_q == Idle && we_i && addr_i == AddrLimit) limit_q <= wdata_i[21:0];
        if (state_q == Idle && !we_i && addr_i == AddrStatus) begin
          rdata_o <= 32'(exceeded_q);
          exceeded_q <= 1'b0;
        end
      end
    end
  end

  logic in_valid, out_valid, out_mark, field_valid, has_room;
  coefficient_t in, out;
  logic [23:0] field;
  logic [ 4:0] bits;

  mldsa_source u_source (
      .clk_i,
      .start_i      (starts),
      .active_i     (runs && takes_stream(command_q.action) && command_q.source <= Sponge),
      .samples_i    (samples),
      .format_i     (command_q.format),
      .word_valid_i (samples ? stream_valid_i : feeds),
      .word_i       (samples ? stream_data_i : wdata_i),
      .word_ready_o (word_ready),
      .hungry_o     (hungry),
      .valid_o      (in_valid),
      .coefficient_o(in)
  );

  mldsa_engine u_engine (
      .clk_i,
      .start_i    (starts),
      .active_i   (runs),
      .en_i       (has_room),
      .action_i   (command_q.action),
      .source_i   (command_q.source),
      .home_i     (command_q.home),
      .slot_i     (command_q.slot),
      .other_i    (command_q.other),
      .done_o     (engine_done),
      .in_valid_i (in_valid),
      .in_i       (in),
      .out_valid_o(out_valid),
      .out_o      (out),
      .out_mark_o (out_mark)
  );

  mldsa_rounding u_rounding (
      .clk_i,
      .start_i      (starts),
      .en_i         (runs && has_room),
      .action_i     (command_q.action),
      .format_i     (command_q.format),
      .limit_i      (limit_q),
      .empty_o      (rounding_empty),
      .valid_i      (out_valid),
      .coefficient_i(out),
      .mark_i       (out_mark),
      .valid_o      (field_valid),
      .field_o      (field),
      .bits_o       (bits),
      .exceeds_o    (exceeds)
  );

  field_packer u_packer (
      .clk_i,
      .start_i     (starts),
      .bits_i      (bits),
      .valid_i     (field_valid),
      .field_i     (field),
      .ready_o     (has_room),
      .word_valid_o(packed_valid),
      .word_o      (packed_word),
      .word_ready_i(drains)
  );

endmodule
