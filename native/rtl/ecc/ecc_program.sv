// The block's commands, as programs for its sequencer. Each is ordered to keep the multiplier busy.
module ecc_program
  import ecc_pkg::*;
(
    input  logic [31:0] command_i,
    output address_t    entry_o,

    input  address_t     address_i,
    output instruction_t instruction_o
);
  // The operands, and the point (X : Y : Z : T) in extended coordinates.
  localparam register_t U = 0, V = 1, TwoD = 2, X = 3, Y = 4, Z = 5, T = 6;
  localparam register_t Zero = 7, One = 8;
  localparam register_t A = 9, B = 10, C = 11, D = 12, E = 13, F = 14, G = 15, H = 16;
  // A point that is ready to be added: y + x, y - x and 2 d x y.
  localparam register_t Sum = 17, Difference = 18, Product = 19;
  localparam register_t BaseSum = 20, BaseDifference = 21, BaseProduct = 22;
  localparam register_t KeptSum = 23, KeptDifference = 24, KeptProduct = 25, KeptZ = 26;
  // The ladder has no use for those.
  localparam register_t X3 = Sum, Z3 = Difference, A24 = Product;

  localparam int Width = $bits(instruction_t);
  typedef logic [Width-1:0] word_t;

  function automatic word_t compute(operation_e operation, register_t d, a, b);
    return {operation, d, a, b, value_t'(0)};
  endfunction
  function automatic word_t mul(register_t d, a, b);
    return compute(OpMultiply, d, a, b);
  endfunction
  function automatic word_t add(register_t d, a, b);
    return compute(OpAdd, d, a, b);
  endfunction
  function automatic word_t sub(register_t d, a, b);
    return compute(OpSubtract, d, a, b);
  endfunction
  function automatic word_t with_value(operation_e operation, register_t d, value_t value);
    return {operation, d, d, d, value};
  endfunction
  function automatic word_t load(register_t d, value_t value);
    return with_value(OpLoad, d, value);
  endfunction
  function automatic word_t fetch(register_t d, value_t coordinate);
    return with_value(OpFetch, d, value_t'(Registers) + 16 * coordinate);
  endfunction
  function automatic word_t times(value_t count);
    return with_value(OpRepeat, 0, count - 1);
  endfunction
  function automatic word_t call(value_t address);
    return with_value(OpCall, 0, address);
  endfunction

  localparam word_t Shift = with_value(OpShift, 0, 0), Next = with_value(OpNext, 0, 0);
  localparam word_t Return = with_value(OpReturn, 0, 0), Stop = with_value(OpStop, 0, 0);

  // d = a^(2^squarings) * b, by way of H.
  function automatic logic [5*Width-1:0] raise(register_t d, a, value_t squarings, register_t b);
    return {mul(H, a, a), times(squarings - 1), mul(H, H, H), Next, mul(d, H, b)};
  endfunction

  // B = A^(2^252 - 3), which is A^((p - 5) / 8), and then C = A^(p - 2), which is 1 / A, or 0.
  localparam Powers = {
    mul(G, A, A), mul(G, G, A),  // G = A^3
    mul(B, G, G), mul(B, B, B), mul(B, B, G),
    mul(B, B, B), mul(B, B, A),  // A^(2^n - 1) for n = 5,
    raise(C, B, 5, B),           // 10,
    raise(B, C, 10, C),          // 20,
    raise(B, B, 20, B),          // 40,
    raise(C, B, 10, C),          // 50,
    raise(B, C, 50, C),          // 100,
    raise(B, B, 100, B),         // 200
    raise(B, B, 50, C),          // and 250
    raise(B, B, 2, A),
    raise(C, B, 3, G),
    Return
  };

  // RFC 8032, section 5.1.4. Both formulas hold for every point. Doubling runs on into adding.
  localparam Double = {
    mul(A, X, X), add(E, X, Y), mul(B, Y, Y), mul(E, E, E),
    add(H, A, B), sub(G, A, B), mul(C, Z, Z),
    sub(E, H, E), mul(Y, G, H),
    add(F, C, G), add(F, F, C), mul(X, E, F), mul(T, E, H), mul(Z, F, G)
  };
  localparam Add = {
    sub(A, Y, X), add(B, Y, X), mul(C, T, Product), mul(A, A, Difference),
    add(D, Z, Z), mul(B, B, Sum),
    sub(F, D, C), add(G, D, C), mul(Z, F, G),
    sub(E, B, A), add(H, B, A), mul(X, E, F), mul(Y, G, H), mul(T, E, H),
    Return
  };

  localparam value_t AtPowers = 1;
  localparam value_t AtDouble = AtPowers + value_t'($bits(Powers) / Width);
  localparam value_t AtAdd = AtDouble + value_t'($bits(Double) / Width);

  // RFC 7748, section 5. The sum of the two points is the same in either order, so in place of a
  // swap it is enough to choose which one is doubled.
  localparam Ladder = {
    load(Zero, 0), load(A24, 121665), load(X, 1), load(Z, 0), add(X3, U, Zero), load(Z3, 1),
    times(256),
      add(C, X3, Z3), sub(D, X3, Z3), add(A, X, Z), sub(B, X, Z),
      mul(G, D, A), compute(OpSwitch, A, A, C),
      mul(H, C, B), compute(OpSwitch, B, B, D),
      mul(A, A, A), sub(Z3, G, H), add(X3, G, H),
      mul(B, B, B),
      mul(Z3, Z3, Z3), sub(E, A, B),
      compute(OpScale, F, E, A24),
      mul(X3, X3, X3), add(F, F, A),
      mul(Z3, Z3, U),
      mul(X, A, B),
      mul(Z, E, F),
      Shift,
    Next,
    compute(OpSwitch, X, X, X3), compute(OpSwitch, A, Z, Z3), call(AtPowers), mul(X, X, C),
    Stop
  };

  localparam Neutral = {load(X, 0), load(Y, 1), load(Z, 1)};

  // Lim and Lee (1994): one doubling serves a bit from each quarter of the scalar.
  localparam Comb = {
    Neutral,
    times(64),
      fetch(Sum, 0), fetch(Difference, 1), fetch(Product, 2), Shift, call(AtDouble),
    Next,
    Stop
  };

  // A zero bit adds the neutral point. The kept point's Z enters its addition only in Z1 * Z2.
  localparam AddMultiple = {
    load(Zero, 0), load(One, 1),
    add(KeptSum, Y, X), sub(KeptDifference, Y, X), mul(KeptProduct, T, TwoD), add(KeptZ, Z, Zero),
    add(A, U, Zero), add(BaseSum, V, A), sub(BaseDifference, V, A),
    mul(A, U, V), mul(BaseProduct, A, TwoD),
    Neutral,
    times(256),
      compute(OpSelect, Sum, One, BaseSum),
      compute(OpSelect, Difference, One, BaseDifference),
      compute(OpSelect, Product, Zero, BaseProduct),
      Shift, call(AtDouble),
    Next,
    add(Sum, KeptSum, Zero), add(Difference, KeptDifference, Zero), add(Product, KeptProduct, Zero),
    mul(Z, Z, KeptZ), call(AtAdd),
    Stop
  };

  localparam ToAffine = {
    load(Zero, 0), add(A, Z, Zero), call(AtPowers), mul(X, X, C), mul(Y, Y, C), Stop
  };
  // RFC 7748, section 4.1: u = (1 + y) / (1 - y).
  localparam ToMontgomery = {sub(A, Z, Y), add(X, Z, Y), call(AtPowers), mul(X, X, C), Stop};

  localparam FieldAdd = {add(X, U, V), Stop};
  localparam FieldSubtract = {load(Zero, 0), add(A, V, Zero), sub(X, U, A), Stop};
  localparam FieldMultiply = {mul(X, U, V), Stop};
  localparam FieldPower = {load(Zero, 0), add(A, U, Zero), call(AtPowers), add(X, B, Zero), Stop};

  // The last product flushes the pipelines.
  localparam Wipe = {
    load(U, 0), load(V, 0), load(X, 0), load(Y, 0), load(Z, 0), load(T, 0),
    load(A, 0), load(B, 0), load(C, 0), load(D, 0), load(E, 0), load(F, 0), load(G, 0), load(H, 0),
    load(Sum, 0), load(Difference, 0), load(Product, 0),
    load(BaseSum, 0), load(BaseDifference, 0), load(BaseProduct, 0),
    load(KeptSum, 0), load(KeptDifference, 0), load(KeptProduct, 0), load(KeptZ, 0),
    mul(X, U, U),
    Stop
  };

  localparam Program = {
    Stop, Powers, Double, Add, Ladder, Comb, AddMultiple, ToAffine, ToMontgomery,
    FieldAdd, FieldSubtract, FieldMultiply, FieldPower, Wipe
  };

  localparam int Length = $bits(Program) / Width;
  localparam int AtLadder = int'(AtAdd) + $bits(Add) / Width;
  localparam int AtComb = AtLadder + $bits(Ladder) / Width;
  localparam int AtAddMultiple = AtComb + $bits(Comb) / Width;
  localparam int AtToAffine = AtAddMultiple + $bits(AddMultiple) / Width;
  localparam int AtToMontgomery = AtToAffine + $bits(ToAffine) / Width;
  localparam int AtFieldAdd = AtToMontgomery + $bits(ToMontgomery) / Width;
  localparam int AtFieldSubtract = AtFieldAdd + $bits(FieldAdd) / Width;
  localparam int AtFieldMultiply = AtFieldSubtract + $bits(FieldSubtract) / Width;
  localparam int AtFieldPower = AtFieldMultiply + $bits(FieldMultiply) / Width;
  localparam int AtWipe = AtFieldPower + $bits(FieldPower) / Width;

  always_comb begin
    case (command_i)
      1: entry_o = address_t'(AtLadder);
      2: entry_o = address_t'(AtComb);
      3: entry_o = address_t'(AtAddMultiple);
      4: entry_o = address_t'(AtToAffine);
      5: entry_o = address_t'(AtToMontgomery);
      6: entry_o = address_t'(AtFieldAdd);
      7: entry_o = address_t'(AtFieldSubtract);
      8: entry_o = address_t'(AtFieldMultiply);
      9: entry_o = address_t'(AtFieldPower);
      10: entry_o = address_t'(AtWipe);
      default: entry_o = '0;
    endcase
  end

  word_t words[2**AddressBits];
  for (genvar i = 0; i < 2 ** AddressBits; i++) begin : g_words
    if (i < Length) begin : g_used
      assign words[i] = Program[Width*(Length-1-i)+:Width];
    end else begin : g_spare
      assign words[i] = Stop;
    end
  end
  assign instruction_o = words[address_i];
endmodule
