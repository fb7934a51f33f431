// Receives 8N1. A byte without its stop bit is dropped.
module uart_rx #(
    parameter int Divider = 434  // cycles per bit, at least 4
) (
    input  logic       clk_i,
    input  logic       rst_ni,
    input  logic       rx_i,
    output logic       valid_o,  // for one cycle
    output logic [7:0] data_o
);
  localparam int TimerBits = $clog2(Divider);
  localparam logic [3:0] StartBit = 4'd10, StopBit = 4'd1;

  logic [2:0] line_q;  // two stages against metastability, and one to see an edge
  logic [3:0] bits_left_q;
  logic [TimerBits-1:0] timer_q;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      line_q <= '1;
      bits_left_q <= '0;
      timer_q <= '0;
      valid_o <= 1'b0;
      data_o <= '0;
    end else begin
      line_q  <= {line_q[1:0], rx_i};
      valid_o <= 1'b0;
      if (bits_left_q == 0) begin
        if (line_q[2:1] == 2'b10) begin
          bits_left_q <= StartBit;
          timer_q <= TimerBits'(Divider / 2 - 1);
        end
      end else if (timer_q != 0) begin
        timer_q <= timer_q - 1'b1;
      end else begin
        timer_q <= TimerBits'(Divider - 1);
        bits_left_q <= bits_left_q == StartBit && line_q[1] ? '0 : bits_left_q - 1'b1;
        if (bits_left_q == StopBit) valid_o <= line_q[1];
        else data_o <= {line_q[1], data_o[7:1]};
      end
    end
  end
endmodule
