// The system on Digilent's Genesys 2: 50 MHz from its 200 MHz oscillator, and 115200 baud.
module genesys2 #(
    parameter logic [31:0] DesignHash = '0
) (
    input  logic clk_p_i,
    input  logic clk_n_i,
    input  logic button_ni,
    input  logic uart_rx_i,
    output logic uart_tx_o,
    output logic trigger_o,
    output logic running_o
);
  localparam int ClockHz = 50_000_000;
  localparam int Baud = 115_200;

  logic oscillator, feedback, divided, clk, is_locked, may_run;
  (* ASYNC_REG = "TRUE" *) logic [1:0] released_q;

  IBUFDS u_oscillator (
      .I (clk_p_i),
      .IB(clk_n_i),
      .O (oscillator)
  );

  // verilator lint_off PINCONNECTEMPTY
  MMCME2_BASE #(
      .CLKIN1_PERIOD(5.0),
      .CLKFBOUT_MULT_F(5.0),  // 1 GHz
      .CLKOUT0_DIVIDE_F(1.0e9 / ClockHz)
  ) u_mmcm (
      .CLKIN1  (oscillator),
      .CLKFBIN (feedback),
      .CLKFBOUT(feedback),
      .CLKOUT0 (divided),
      .LOCKED  (is_locked),
      .PWRDWN  (1'b0),
      .RST     (1'b0)
  );

  BUFG u_clock (
      .I(divided),
      .O(clk)
  );

  // Reset begins at once, and ends on a clock edge.
  assign may_run = button_ni && is_locked;
  always_ff @(posedge clk or negedge may_run) begin
    if (!may_run) released_q <= '0;
    else released_q <= {released_q[0], 1'b1};
  end

  system #(
      .ClockHz(ClockHz),
      .UartDivider(ClockHz / Baud),
      .DesignHash(DesignHash)
  ) u_system (
      .clk_i           (clk),
      .ecc_clk_i       (clk),
      .lattice_clk_i   (clk),
      .rst_ni          (released_q[1]),
      .uart_rx_i,
      .uart_tx_o,
      .trigger_o,
      .running_o,
      .preloaded_i     (1'b0),
      .rx_has_room_o   (),
      .waits_for_host_o(),
      .uses_ecc_o      (),
      .uses_lattice_o  ()
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
