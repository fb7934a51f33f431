    .section .text.reset, "ax", @progbits
    .option norelax
    .option norvc
# Ibex jumps to address 0 on an exception, and starts at 0x80.
    la sp, pqrig_stack_top
    csrr a0, mcause
    csrr a1, mepc
    j pqrig_ibex_crash

    .org 0x80
    .globl _start
_start:
    la sp, pqrig_stack_top
    j pqrig_bare_main
