// Drops what is pushed while it is full.
module byte_fifo #(
    parameter int DepthBits = 6
) (
    input  logic       clk_i,
    input  logic       rst_ni,
    input  logic       push_i,
    input  logic [7:0] data_i,
    input  logic       pop_i,
    output logic [7:0] data_o,
    output logic       empty_o,
    output logic       half_full_o
);
  logic [7:0] bytes[2**DepthBits];
  logic [DepthBits:0] head_q, tail_q, level;
  logic is_pushed;

  assign level = tail_q - head_q;
  assign empty_o = level == 0;
  assign half_full_o = level[DepthBits-:2] != 0;
  assign is_pushed = push_i && !level[DepthBits];
  assign data_o = bytes[head_q[DepthBits-1:0]];

  always_ff @(posedge clk_i) begin
    if (is_pushed) bytes[tail_q[DepthBits-1:0]] <= data_i;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
    end else begin
      if (is_pushed) tail_q <= tail_q + 1'b1;
      if (pop_i && !empty_o) head_q <= head_q + 1'b1;
    end
  end
endmodule
