// Sixteen polynomials in block RAM with two ports, each of which reads or writes in a cycle.
module mldsa_ram
  import mldsa_pkg::*;
(
    input logic clk_i,
    input logic en_i,

    input  logic         [1:0]       we_i,
    input  logic         [1:0][11:0] addr_i,
    input  coefficient_t [1:0]       wdata_i,
    output coefficient_t [1:0]       rdata_o
);

  // The engine never uses a read of an address that is written in the same cycle.
  (* ram_style = "block", no_rw_check *) logic [22:0] memory[4096];

  for (genvar port = 0; port < 2; port++) begin : g_port
    always_ff @(posedge clk_i) begin
      if (en_i) begin
        if (we_i[port]) memory[addr_i[port]] <= wdata_i[port];
        else rdata_o[port] <= memory[addr_i[port]];
      end
    end
  end

endmodule
