// ML-KEM's field (FIPS 203) and the commands of its block.
package mlkem_pkg;

  localparam int Q = 3329;

  typedef logic [11:0] coefficient_t;  // below Q
  // Coefficients 2i and 2i + 1. The transform treats both alike and a product mixes only
  // these two, so the pair is the unit of memory and of every stream.
  typedef coefficient_t [1:0] pair_t;

  // `slot` and `factor` name polynomials in memory; the stream comes from the command's source.
  typedef enum logic [3:0] {
    Clear,        // slot = 0
    Forward,      // slot = NTT(slot)
    Inverse,      // slot = NTT^-1(slot)
    Load,         // slot = stream
    Add,          // slot = stream + slot
    Subtract,     // slot = stream - slot
    Multiply,     // slot = stream * factor, in the transform's domain
    MultiplyAdd,  // slot = stream * factor + slot
    Emit,         // the bus reads the slot, compressed and encoded
    Compare       // the bus writes what Emit should give
  } action_e;

  typedef enum logic [1:0] {
    Encoded,  // from the bus, decoded and decompressed
    Uniform,  // from the sponge, by SampleNTT
    Noise2,   // from the sponge, by SamplePolyCBD with eta = 2
    Noise3    // and with eta = 3
  } source_e;

  typedef struct packed {
    logic [3:0] bits;  // of an encoded coefficient: 1 to 11 are compressed, and 12 is not
    source_e    source;
    logic [2:0] factor;
    logic [2:0] slot;
    action_e    action;
  } command_t;

  typedef enum logic [1:0] {
    CooleyTukey,     // x + wy, x - wy
    GentlemanSande,  // (x + y) / 2, w (y - x) / 2
    Accumulate,      // x + wy + the first result of the cycle before
    Divide           // floor((x + wy) / Q), as integers
  } butterfly_e;

  function automatic logic takes_stream(action_e action);
    return action >= Load && action <= MultiplyAdd;
  endfunction

  function automatic logic gives_stream(action_e action);
    return action == Emit || action == Compare;
  endfunction

  function automatic coefficient_t add(coefficient_t a, coefficient_t b);
    logic [12:0] sum, reduced;
    sum = 13'(a) + 13'(b);
    reduced = sum - 13'(Q);
    return 12'(reduced[12] ? sum : reduced);
  endfunction

  function automatic coefficient_t subtract(coefficient_t a, coefficient_t b);
    logic [12:0] difference;
    difference = 13'(a) - 13'(b);
    return 12'(difference) + (difference[12] ? 12'(Q) : '0);
  endfunction

  function automatic coefficient_t halve(coefficient_t a);
    return (a >> 1) + (a[0] ? 12'((Q + 1) / 2) : '0);
  endfunction

  // In shifts, so that it takes no DSP: Q = 2^11 + 2^10 + 2^8 + 1.
  function automatic logic [23:0] times_q(logic [11:0] a);
    return (24'(a) << 11) + (24'(a) << 10) + (24'(a) << 8) + 24'(a);
  endfunction

  // Appendix A: 17^BitRev7(i).
  function automatic logic [127:0][11:0] zeta_table();
    logic [128*12-1:0] zetas = '0;
    int power = 1;
    for (int exponent = 0; exponent < 128; exponent++) begin
      int reversed = 0;
      for (int b = 0; b < 7; b++) reversed |= (exponent >> b & 1) << (6 - b);
      zetas[12*reversed+:12] = 12'(power);
      power = power * 17 % Q;
    end
    return zetas;
  endfunction

  localparam logic [127:0][11:0] Zetas = zeta_table();

endpackage
