"""The RISC-V system of native/rtl: its simulation, its synthesis and its boot loader."""
