# Sends the cycles of one ML-DSA transform as four bytes, the lowest first. They run from the
# command to the status that waits for its end, so they include a few of the bus's.
    .equ SYSTEM, 0x20000000
    .equ UART, 0x00
    .equ CYCLES, 0x08
    .equ MLDSA, 0x20040000
    .equ COMMAND, 0x00
    .equ STATUS, 0x08
    .equ FORWARD, 1

    .option norelax
    .org 0x80
    .globl _start
_start:
    li s0, SYSTEM
    li s1, MLDSA
    li a1, FORWARD
    lw a2, CYCLES(s0)
    sw a1, COMMAND(s1)
    lw a1, STATUS(s1)
    lw a0, CYCLES(s0)
    sub a0, a0, a2
    .rept 4
    sw a0, UART(s0)
    srli a0, a0, 8
    .endr
1:  lw a0, UART(s0)
    j 1b
