// ML-DSA's field (FIPS 204), its encodings and the commands of its block.
package mldsa_pkg;

  localparam int Q = 8380417;  // 2^23 - 2^13 + 1

  typedef logic [22:0] coefficient_t;  // below Q

  // `slot` and `other` name polynomials in memory; the stream comes from the command's source.
  typedef enum logic [3:0] {
    Clear,        // slot = other = 0
    Forward,      // slot = NTT(slot), which overwrites other
    Inverse,      // slot = NTT^-1(slot), likewise
    Load,         // slot = stream
    Add,          // slot = slot + stream
    Subtract,     // slot = slot - stream
    Multiply,     // slot = stream * other, coefficient by coefficient
    MultiplyAdd,  // slot = slot + stream * other
    Emit,         // the bus reads the slot, encoded
    UseHint,      // the bus reads UseHint(other, slot), encoded
    MakeHint      // the bus reads MakeHint(other, slot), a bit for each coefficient
  } action_e;

  typedef enum logic [1:0] {
    Bus,     // decoded
    Sponge,  // by algorithm 30 for Whole, 31 for Eta2 and Eta4, and otherwise decoded
    Other,
    Own      // the slot itself
  } source_e;

  typedef enum logic [3:0] {
    Whole,
    Eta2,
    Eta4,
    T0,      // encodes the low part of Power2Round
    T1,      // encodes the high part, and decodes to t1 2^d
    Z18,
    Z20,
    High44,  // encodes HighBits, of which there are 44 values
    High16,
    Bit,
    Ternary  // a byte, which holds 1 - c
  } format_e;

  typedef struct packed {
    logic       checks;  // the results' norm, or that of their LowBits under a High format
    format_e    format;
    source_e    source;
    logic [3:0] other;   // in the RAM that does not hold the slot
    logic       home;    // the RAM that does
    logic [3:0] slot;
    action_e    action;
  } command_t;

  function automatic logic takes_stream(action_e action);
    return action >= Load && action <= MultiplyAdd;
  endfunction

  function automatic logic gives_stream(action_e action);
    return action >= Emit && action <= MakeHint;
  endfunction

  function automatic logic [4:0] field_bits(format_e format);
    unique case (format)
      Bit: return 5'd1;
      Eta2: return 5'd3;
      Eta4, High16: return 5'd4;
      High44: return 5'd6;
      Ternary: return 5'd8;
      T1: return 5'd10;
      T0: return 5'd13;
      Z18: return 5'd18;
      Z20: return 5'd20;
      default: return 5'd24;
    endcase
  endfunction

  // The b of BitPack (algorithm 17), whose field is b minus the coefficient. Zero if there is none.
  function automatic coefficient_t upper_bound(format_e format);
    unique case (format)
      Ternary: return 23'd1;
      Eta2: return 23'd2;
      Eta4: return 23'd4;
      T0: return 23'd1 << 12;
      Z18: return 23'd1 << 17;
      Z20: return 23'd1 << 19;
      default: return '0;
    endcase
  endfunction

  // From below 2Q.
  function automatic coefficient_t reduce(logic [23:0] a);
    logic [23:0] less;
    less = a - 24'(Q);
    return 23'(less[23] ? a : less);
  endfunction

  function automatic coefficient_t add(coefficient_t a, coefficient_t b);
    return reduce(24'(a) + 24'(b));
  endfunction

  function automatic coefficient_t subtract(coefficient_t a, coefficient_t b);
    logic [23:0] difference;
    difference = 24'(a) - 24'(b);
    return 23'(difference) + (difference[23] ? 23'(Q) : '0);
  endfunction

  function automatic coefficient_t halve(coefficient_t a);
    return (a >> 1) + (a[0] ? 23'((Q + 1) / 2) : '0);
  endfunction

  // Appendix B: 1753^BitRev8(i).
  function automatic logic [255:0][31:0] zeta_table();
    logic [256*32-1:0] zetas = '0;
    longint power = 1;
    for (int exponent = 0; exponent < 256; exponent++) begin
      int reversed = 0;
      for (int b = 0; b < 8; b++) reversed |= (exponent >> b & 1) << (7 - b);
      zetas[32*reversed+:32] = 32'(power);
      power = power * 1753 % 64'(Q);
    end
    return zetas;
  endfunction

  localparam logic [255:0][31:0] Zetas = zeta_table();

endpackage
