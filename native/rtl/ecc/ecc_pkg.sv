// The types that the parts of the ECC block share. p is 2^255 - 19.
package ecc_pkg;
  localparam int ElementBits = 255;
  typedef logic [ElementBits-1:0] element_t;

  // Elements 0 to 31 are registers. The comb's table follows: 3 coordinates of 16 points each.
  localparam int Registers = 32;
  localparam int Elements = Registers + 3 * 16;
  typedef logic [4:0] register_t;
  typedef logic [6:0] index_t;

  // What a product has above bit 254.
  localparam int ExcessBits = 22;
  typedef logic [ExcessBits-1:0] excess_t;

  localparam int ValueBits = 17;
  typedef logic [ValueBits-1:0] value_t;

  typedef enum logic [3:0] {
    OpNothing,
    OpMultiply,  // d = a * b
    OpScale,     // d = a * b, where b < 2^17
    OpAdd,       // d = a + b
    OpSubtract,  // d = a - b, where b < p
    OpLoad,      // d = value
    OpSelect,    // d = b if the scalar's top bit is set, or else a
    OpSwitch,    // d = b if that bit differs from the one before it, or else a
    OpFetch,     // d = table[value + the top bits of the scalar's four quarters]
    OpShift,     // moves on to the scalar's next bit
    OpRepeat,    // runs what lies between here and OpNext value + 1 times; loops do not nest
    OpNext,
    OpCall,      // nor do calls
    OpReturn,
    OpStop
  } operation_e;

  typedef struct packed {
    operation_e operation;
    register_t d, a, b;
    value_t value;
  } instruction_t;

  localparam int AddressBits = 8;
  typedef logic [AddressBits-1:0] address_t;
endpackage
