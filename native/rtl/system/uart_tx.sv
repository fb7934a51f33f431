// Sends 8N1.
module uart_tx #(
    parameter int Divider = 434  // cycles per bit
) (
    input  logic       clk_i,
    input  logic       rst_ni,
    input  logic       valid_i,
    input  logic [7:0] data_i,
    output logic       ready_o,  // the last stop bit has ended
    output logic       tx_o
);
  localparam int TimerBits = $clog2(Divider);

  logic [8:0] shift_q;
  logic [3:0] bits_left_q;
  logic [TimerBits-1:0] timer_q;

  assign ready_o = bits_left_q == 0;
  assign tx_o = shift_q[0];

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      shift_q <= '1;
      bits_left_q <= '0;
      timer_q <= '0;
    end else if (ready_o) begin
      if (valid_i) begin
        shift_q <= {data_i, 1'b0};
        bits_left_q <= 4'd10;
        timer_q <= TimerBits'(Divider - 1);
      end
    end else if (timer_q != 0) begin
      timer_q <= timer_q - 1'b1;
    end else begin
      shift_q <= {1'b1, shift_q[8:1]};
      bits_left_q <= bits_left_q - 1'b1;
      timer_q <= TimerBits'(Divider - 1);
    end
  end
endmodule
