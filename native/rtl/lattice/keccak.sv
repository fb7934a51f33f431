// The Keccak block: a sponge that the bus feeds, and that the bus or a sampler drains.
module keccak (
    input logic clk_i,
    input logic rst_ni,

    input  logic        req_i,
    input  logic        we_i,
    input  logic [15:0] addr_i,
    input  logic [31:0] wdata_i,
    output logic        gnt_o,
    output logic [31:0] rdata_o,

    // While a sampler claims the output, the bus waits. A word passes when valid and ready.
    input  logic        stream_claim_i,
    output logic        stream_valid_o,
    output logic [31:0] stream_data_o,
    input  logic        stream_ready_i
);

  localparam logic [15:0] AddrStart = 16'h00;
  localparam logic [15:0] AddrByte = 16'h04;  // a write to 4n absorbs n bytes, up to AddrData
  localparam logic [15:0] AddrData = 16'h10;
  localparam logic [15:0] AddrFinish = 16'h14;

  logic selected, feeds, drains, in_ready, finished;

  assign selected = req_i && !stream_claim_i;
  assign feeds = we_i && addr_i >= AddrByte && addr_i <= AddrFinish;
  assign drains = !we_i && addr_i == AddrData && finished;
  assign gnt_o = !stream_claim_i && (feeds ? in_ready : !drains || stream_valid_o);

  keccak_sponge u_sponge (
      .clk_i,
      .rst_ni,
      .start_i    (selected && we_i && addr_i == AddrStart),
      .mode_i     (keccak_pkg::mode_e'(wdata_i[1:0])),
      .in_valid_i (selected && feeds),
      .in_finish_i(addr_i == AddrFinish),
      .in_bytes_i (addr_i[4:2]),
      .in_data_i  (wdata_i),
      .in_ready_o (in_ready),
      .finished_o (finished),
      .out_valid_o(stream_valid_o),
      .out_data_o (stream_data_o),
      .out_ready_i(stream_claim_i ? stream_ready_i : req_i && drains)
  );

  always_ff @(posedge clk_i) begin
    if (req_i) rdata_o <= drains ? stream_data_o : '0;
  end

endmodule
