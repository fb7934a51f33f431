# Waits for a byte, and then tells what the accelerators hold. For each of the ECC block's 32
# registers, ML-KEM's 8 slots and ML-DSA's 32, it sends 0 if that is all zero, and 1 if not.
# Last come 8 bytes from the sponge, which gets no new start.
    .option norelax

    .macro tell words, step
    li t0, \words
    li t1, 0
2:  lw t2, 0(a0)
    or t1, t1, t2
    addi a0, a0, \step
    addi t0, t0, -1
    bnez t0, 2b
    snez t1, t1
    sw t1, 0(s0)
    .endm

    .macro slots block, count, emit, words
    li a0, \block + 4
    li a1, \emit
    li a2, \emit + (\count << 4)
1:  sw a1, -4(a0)
    tell \words, 0
    addi a1, a1, 1 << 4
    bne a1, a2, 1b
    .endm

    .org 0x80
    .globl _start
_start:
    li s0, 0x20000000
    lw a0, 0(s0)

    li a0, 0x20010000
    li a2, 0x20010400
1:  tell 8, 4
    bne a0, a2, 1b

    slots 0x20030000, 8, 0xC008, 96
    slots 0x20040000, 32, 8, 192

    li a0, 0x20020000
    sw zero, 0x14(a0)
    .rept 2
    lw t1, 0x10(a0)
    .rept 4
    sw t1, 0(s0)
    srli t1, t1, 8
    .endr
    .endr
1:  lw a0, 0(s0)
    j 1b
