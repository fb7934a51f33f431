// The Keccak block and the blocks whose samplers read it, behind one bus port.
module lattice (
    input logic clk_i,
    input logic rst_ni,

    input  logic        req_i,
    input  logic        we_i,
    input  logic [17:0] addr_i,
    input  logic [31:0] wdata_i,
    output logic        gnt_o,
    output logic [31:0] rdata_o
);

  // Bits 17 and 16 of each block's address in the system.
  localparam logic [1:0] WindowKeccak = 2'd2;
  localparam logic [1:0] WindowMlkem = 2'd3;
  localparam logic [1:0] WindowMldsa = 2'd0;

  logic [1:0] window, window_q;
  logic keccak_gnt, mlkem_gnt, mldsa_gnt;
  logic [31:0] keccak_rdata, mlkem_rdata, mldsa_rdata;

  logic stream_valid, mlkem_claim, mlkem_ready, mldsa_claim, mldsa_ready;
  logic [31:0] stream_data;

  assign window = addr_i[17:16];

  always_ff @(posedge clk_i) window_q <= window;

  always_comb begin
    unique case (window)
      WindowKeccak: gnt_o = keccak_gnt;
      WindowMlkem: gnt_o = mlkem_gnt;
      WindowMldsa: gnt_o = mldsa_gnt;
      default: gnt_o = 1'b1;
    endcase
  end

  always_comb begin
    unique case (window_q)
      WindowKeccak: rdata_o = keccak_rdata;
      WindowMlkem: rdata_o = mlkem_rdata;
      WindowMldsa: rdata_o = mldsa_rdata;
      default: rdata_o = '0;
    endcase
  end

  keccak u_keccak (
      .clk_i,
      .rst_ni,
      .req_i         (req_i && window == WindowKeccak),
      .we_i,
      .addr_i        (addr_i[15:0]),
      .wdata_i,
      .gnt_o         (keccak_gnt),
      .rdata_o       (keccak_rdata),
      .stream_claim_i(mlkem_claim || mldsa_claim),
      .stream_valid_o(stream_valid),
      .stream_data_o (stream_data),
      .stream_ready_i(mlkem_ready || mldsa_ready)
  );

  mlkem u_mlkem (
      .clk_i,
      .rst_ni,
      .req_i         (req_i && window == WindowMlkem),
      .we_i,
      .addr_i        (addr_i[15:0]),
      .wdata_i,
      .gnt_o         (mlkem_gnt),
      .rdata_o       (mlkem_rdata),
      .stream_claim_o(mlkem_claim),
      .stream_valid_i(stream_valid),
      .stream_data_i (stream_data),
      .stream_ready_o(mlkem_ready)
  );

  mldsa u_mldsa (
      .clk_i,
      .rst_ni,
      .req_i         (req_i && window == WindowMldsa),
      .we_i,
      .addr_i        (addr_i[15:0]),
      .wdata_i,
      .gnt_o         (mldsa_gnt),
      .rdata_o       (mldsa_rdata),
      .stream_claim_o(mldsa_claim),
      .stream_valid_i(stream_valid),
      .stream_data_i (stream_data),
      .stream_ready_o(mldsa_ready)
  );

endmodule
