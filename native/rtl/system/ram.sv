// A port for instructions and one for data. Each answers in the next cycle, and keeps that answer
// until its next read.
module ram #(
    parameter int AddrBits = 18
) (
    input logic clk_i,

    input  logic                fetch_i,
    input  logic [AddrBits-1:2] fetch_addr_i,
    output logic [        31:0] fetch_rdata_o,

    input  logic                req_i,
    input  logic [         3:0] we_i,    // a bit for each byte
    input  logic [AddrBits-1:2] addr_i,
    input  logic [        31:0] wdata_i,
    output logic [        31:0] rdata_o
);
  logic [31:0] words[2**(AddrBits-2)]  /* verilator public_flat_rw */;

  always_ff @(posedge clk_i) begin
    if (fetch_i) fetch_rdata_o <= words[fetch_addr_i];
  end

  always_ff @(posedge clk_i) begin
    if (req_i) begin
      for (int i = 0; i < 4; i++) begin
        if (we_i[i]) words[addr_i][8*i+:8] <= wdata_i[8*i+:8];
      end
      rdata_o <= words[addr_i];
    end
  end
endmodule
