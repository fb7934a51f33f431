// Keccak-f[1600] and the four sponges of FIPS 202.
package keccak_pkg;

  localparam int Rounds = 24;
  localparam int MaxRateWords = 42;

  typedef logic [63:0] lane_t;
  typedef lane_t [24:0] lanes_t;  // by x + 5y, so that bit i is bit i of the standard's string

  typedef enum logic [1:0] {
    Shake128,
    Shake256,
    Sha3With256,
    Sha3With512
  } mode_e;

  // The index of a block's last 32-bit word.
  function automatic logic [5:0] last_word(mode_e mode);
    unique case (mode)
      Shake128: return 6'd41;
      Sha3With512: return 6'd17;
      default: return 6'd33;
    endcase
  endfunction

  // The domain bits, with the first bit of the padding.
  function automatic logic [7:0] suffix(mode_e mode);
    return mode == Shake128 || mode == Shake256 ? 8'h1F : 8'h06;
  endfunction

  // Algorithm 5: seven bits of a shift register's output for each round.
  function automatic logic [Rounds-1:0][7:0] iota_bits();
    logic [7:0] shifter = 8'h01;
    logic [Rounds*8-1:0] bits = '0;
    for (int round = 0; round < Rounds; round++) begin
      for (int j = 0; j < 7; j++) begin
        bits[8*round+j] = shifter[0];
        shifter = {shifter[6:0], 1'b0} ^ (shifter[7] ? 8'h71 : 8'h00);
      end
    end
    return bits;
  endfunction

  localparam logic [Rounds-1:0][7:0] IotaBits = iota_bits();

  // Table 2, modulo 64.
  localparam int RhoOffsets[25] = '{
      0, 1, 62, 28, 27,
      36, 44, 6, 55, 20,
      3, 10, 43, 25, 39,
      41, 45, 15, 21, 8,
      18, 2, 61, 56, 14
  };

  function automatic lane_t rotate(lane_t lane, int bits);
    return lane << bits | lane >> (64 - bits);
  endfunction

  // Section 3.3.
  function automatic lanes_t keccak_round(lanes_t lanes, logic [4:0] round);
    lane_t parity[5], moved[25], constant;
    lanes_t result;
    for (int x = 0; x < 5; x++) begin
      parity[x] = lanes[x] ^ lanes[x+5] ^ lanes[x+10] ^ lanes[x+15] ^ lanes[x+20];
    end
    for (int x = 0; x < 5; x++) begin
      for (int y = 0; y < 5; y++) begin  // theta, rho and pi
        moved[y+5*((2*x+3*y)%5)] =
            rotate(lanes[x+5*y] ^ parity[(x+4)%5] ^ rotate(parity[(x+1)%5], 1), RhoOffsets[x+5*y]);
      end
    end
    for (int x = 0; x < 5; x++) begin
      for (int y = 0; y < 5; y++) begin  // chi
        result[x+5*y] = moved[x+5*y] ^ (~moved[(x+1)%5+5*y] & moved[(x+2)%5+5*y]);
      end
    end
    constant = '0;
    for (int j = 0; j < 7; j++) constant[2**j-1] = IotaBits[round][j];
    result[0] ^= constant;
    return result;
  endfunction

endpackage
