// Ibex as zero-riscy was: RV32IMC, two stages, a multiplier of three cycles, no cache.
// It starts at address 0x80, and an exception jumps to 0. Interrupts and debugging are tied off.
module cpu (
    input logic clk_i,
    input logic rst_ni,

    // Every fetch is granted. Both buses answer in the cycle after a grant.
    output logic        fetch_o,
    output logic [31:0] fetch_addr_o,
    input  logic [31:0] fetch_rdata_i,
    input  logic        fetch_err_i,    // with the request

    output logic        req_o,
    output logic        we_o,
    output logic [ 3:0] be_o,
    output logic [31:0] addr_o,
    output logic [31:0] wdata_o,
    input  logic        gnt_i,
    input  logic        err_i,    // with the grant
    input  logic [31:0] rdata_i
);
  logic fetched_q, fetch_err_q, granted_q, err_q;
  logic [4:0] raddr_a, raddr_b, waddr;
  logic [31:0] rdata_a, rdata_b, wdata;
  logic we;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) {fetched_q, fetch_err_q, granted_q, err_q} <= '0;
    else {fetched_q, fetch_err_q, granted_q, err_q} <= {fetch_o, fetch_err_i, req_o && gnt_i, err_i};
  end

  // verilator lint_off PINCONNECTEMPTY
  ibex_core u_core (
      .clk_i,
      .rst_ni,
      .hart_id_i  ('0),
      .boot_addr_i('0),

      .instr_req_o   (fetch_o),
      .instr_gnt_i   (fetch_o),
      .instr_rvalid_i(fetched_q),
      .instr_addr_o  (fetch_addr_o),
      .instr_rdata_i (fetch_rdata_i),
      .instr_err_i   (fetch_err_q),

      .data_req_o   (req_o),
      .data_gnt_i   (req_o && gnt_i),
      .data_rvalid_i(granted_q),
      .data_we_o    (we_o),
      .data_be_o    (be_o),
      .data_addr_o  (addr_o),
      .data_wdata_o (wdata_o),
      .data_rdata_i (rdata_i),
      .data_err_i   (granted_q && err_q),

      .rf_raddr_a_o     (raddr_a),
      .rf_raddr_b_o     (raddr_b),
      .rf_waddr_wb_o    (waddr),
      .rf_we_wb_o       (we),
      .rf_wdata_wb_ecc_o(wdata),
      .rf_rdata_a_ecc_i (rdata_a),
      .rf_rdata_b_ecc_i (rdata_b),

      .ic_tag_rdata_i    ('{default: '0}),
      .ic_data_rdata_i   ('{default: '0}),
      .ic_scr_key_valid_i(1'b0),
      .irq_software_i    (1'b0),
      .irq_timer_i       (1'b0),
      .irq_external_i    (1'b0),
      .irq_fast_i        ('0),
      .irq_nm_i          (1'b0),
      .debug_req_i       (1'b0),
      .fetch_enable_i    (ibex_pkg::IbexMuBiOn),

      .dummy_instr_id_o      (),
      .dummy_instr_wb_o      (),
      .ic_tag_req_o          (),
      .ic_tag_write_o        (),
      .ic_tag_addr_o         (),
      .ic_tag_wdata_o        (),
      .ic_data_req_o         (),
      .ic_data_write_o       (),
      .ic_data_addr_o        (),
      .ic_data_wdata_o       (),
      .ic_scr_key_req_o      (),
      .irq_pending_o         (),
      .crash_dump_o          (),
      .double_fault_seen_o   (),
      .alert_minor_o         (),
      .alert_major_internal_o(),
      .alert_major_bus_o     (),
      .core_busy_o           ()
  );

  ibex_register_file_fpga u_registers (
      .clk_i,
      .rst_ni,
      .test_en_i       (1'b0),
      .dummy_instr_id_i(1'b0),
      .dummy_instr_wb_i(1'b0),
      .raddr_a_i       (raddr_a),
      .rdata_a_o       (rdata_a),
      .raddr_b_i       (raddr_b),
      .rdata_b_o       (rdata_b),
      .waddr_a_i       (waddr),
      .wdata_a_i       (wdata),
      .we_a_i          (we),
      .err_o           ()
  );
  // verilator lint_on PINCONNECTEMPTY
endmodule
