/* One RAM holds everything, and the boot loader fills it from address 0. */
CODE_START = 0;
CODE_END = 256K;
DATA_START = 0;
CODE_SHARES_DATA_RAM = 1;
LOAD_END = 256K;
DATA_END = 256K;
