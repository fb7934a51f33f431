// A sponge that absorbs and squeezes a word a cycle, and permutes in 24 cycles.
module keccak_sponge
  import keccak_pkg::*;
(
    input logic clk_i,
    input logic rst_ni,

    // Zeroes the state and begins a hash, whatever was under way.
    input logic  start_i,
    input mode_e mode_i,

    // The low 1 to 4 bytes of a word or, with in_finish_i, the end of the input.
    // Input after the end is taken and dropped.
    input  logic        in_valid_i,
    input  logic        in_finish_i,
    input  logic [ 2:0] in_bytes_i,
    input  logic [31:0] in_data_i,
    output logic        in_ready_o,

    output logic        finished_o,  // the input has ended, so output will come
    output logic        out_valid_o,
    output logic [31:0] out_data_o,
    input  logic        out_ready_i
);

  typedef enum logic [1:0] {
    Absorb,
    Pad,
    Permute,
    Squeeze
  } state_e;

  state_e state_d, state_q;
  logic [5:0] position_d, position_q;  // the next word of the block
  logic [4:0] round_d, round_q;
  logic padded_d, padded_q;

  mode_e mode_q;
  logic [23:0] spare_q;  // input that does not yet fill a word
  logic [1:0] spare_bytes_q;
  logic [31:0] word_q;  // the word that enters the state next
  logic word_valid_q;
  logic [49:0][31:0] words_q;

  logic absorbs, squeezes;

  assign in_ready_o = finished_o || !word_valid_q || state_q == Absorb;
  assign absorbs = state_q == Absorb && word_valid_q || state_q == Pad;
  assign squeezes = state_q == Squeeze && (!out_valid_o || out_ready_i);

  always_comb begin
    state_d = state_q;
    position_d = position_q;
    round_d = round_q;
    padded_d = padded_q;
    if (start_i) begin
      state_d = Absorb;
      position_d = '0;
      round_d = '0;
      padded_d = 1'b0;
    end else if (state_q == Permute) begin
      round_d = round_q + 5'd1;
      if (round_q == 5'(Rounds - 1)) begin
        state_d = padded_q ? Squeeze : Absorb;
        round_d = '0;
      end
    end else if (absorbs && finished_o && !padded_q) begin  // this word holds the suffix
      state_d = Pad;
      position_d = last_word(mode_q);
      padded_d = 1'b1;
    end else if (absorbs || squeezes) begin
      position_d = position_q + 6'd1;
      if (position_q == last_word(mode_q)) begin
        state_d = Permute;
        position_d = '0;
      end
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= Absorb;
      position_q <= '0;
      round_q <= '0;
      padded_q <= 1'b0;
    end else begin
      state_q <= state_d;
      position_q <= position_d;
      round_q <= round_d;
      padded_q <= padded_d;
    end
  end

  // Gathers bytes into words.
  logic [31:0] fresh;
  logic [55:0] joined;
  logic [ 2:0] bytes;

  always_comb begin
    {fresh, joined, bytes} = '0;
    if (in_valid_i) begin
      fresh  = in_finish_i ? 32'(suffix(mode_q)) : in_data_i & ~('1 << {in_bytes_i, 3'b0});
      joined = 56'(fresh) << {spare_bytes_q, 3'b0} | 56'(spare_q);
      bytes  = 3'(spare_bytes_q) + in_bytes_i;
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      mode_q <= Shake128;
      {spare_q, spare_bytes_q, word_q, word_valid_q, finished_o} <= '0;
    end else if (start_i) begin
      mode_q <= mode_i;
      {spare_q, spare_bytes_q, word_q, word_valid_q, finished_o} <= '0;
    end else if (in_valid_i && in_ready_o && !finished_o) begin
      word_q <= joined[31:0];
      word_valid_q <= bytes[2] || in_finish_i;
      spare_q <= bytes[2] ? joined[55:32] : joined[23:0];
      spare_bytes_q <= bytes[1:0];
      finished_o <= in_finish_i;
    end else if (absorbs) begin
      word_q <= 32'h8000_0000;  // the padding's last bit, which only Pad takes
      word_valid_q <= 1'b0;
    end
  end

  // The round is computed under its condition, so that a simulator skips it while idle.
  always_ff @(posedge clk_i) begin
    if (start_i) begin
      words_q <= '0;
    end else if (state_q == Permute) begin
      words_q <= keccak_round(words_q, round_q);
    end else if (absorbs) begin
      for (int i = 0; i < MaxRateWords; i++) begin
        if (position_q == 6'(i)) words_q[i] <= words_q[i] ^ word_q;
      end
    end
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {out_valid_o, out_data_o} <= '0;
    end else if (start_i) begin
      {out_valid_o, out_data_o} <= '0;
    end else if (squeezes) begin
      out_valid_o <= 1'b1;
      out_data_o  <= words_q[position_q];
    end else if (out_ready_i) begin
      out_valid_o <= 1'b0;
    end
  end

endmodule
