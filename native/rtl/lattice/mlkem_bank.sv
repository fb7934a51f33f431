// Half of each of eight polynomials: one block RAM, with a read and a write in each cycle.
module mlkem_bank (
    input logic clk_i,
    input logic en_i,

    input  logic [ 8:0] raddr_i,
    output logic [23:0] rdata_o,

    input logic        we_i,
    input logic [ 8:0] waddr_i,
    input logic [23:0] wdata_i
);

  // The engine never uses a read of the address that it writes in the same cycle.
  (* ram_style = "block", no_rw_check *) logic [23:0] memory[512];

  always_ff @(posedge clk_i) begin
    if (en_i) begin
      rdata_o <= memory[raddr_i];
      if (we_i) memory[waddr_i] <= wdata_i;
    end
  end

endmodule
