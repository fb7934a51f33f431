/* The layout of every bare image. It follows a chip's memory.ld, which says where RAM is.
 * The build names the kernels' objects kernel-*.o. */
ENTRY(_start)

PHDRS {
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
}

STACK_BYTES = 16K;

SECTIONS {
    /* Xtensa loads a literal only from an address below the instruction's. */
    .text CODE_START : SUBALIGN(4) {
        *(.literal .literal.* *.literal)
        KEEP(*(.text.reset))
        *(.text .text.*)
        . = ALIGN(4);
    } :code
    ASSERT(. <= CODE_END, "the code does not fit the chip's RAM")

    /* Whole pages, so that an emulator can tell code from data. */
    .data DATA_START + CODE_SHARES_DATA_RAM * ALIGN(SIZEOF(.text), 4K) : {
        pqrig_kernel_data_start = .;
        *kernel-*.o(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.* COMMON)
        pqrig_kernel_data_end = .;
        *(.data .data.* .sdata .sdata.* .rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(4);
        pqrig_accelerated_start = .;
        KEEP(*(.accelerated))
        pqrig_accelerated_end = .;
    } :data
    ASSERT(. <= LOAD_END, "the image would overwrite the ROM loader's own memory")

    .bss (NOLOAD) : {
        pqrig_bss_start = .;
        *(.bss .bss.* .sbss .sbss.* COMMON)
        . = ALIGN(16);
        pqrig_bss_end = .;
    } :data

    /* The work area takes what is left. A stack that overflows meets its least used end. */
    pqrig_work_start = pqrig_bss_end;
    pqrig_stack_top = DATA_END;
    pqrig_stack_limit = DATA_END - STACK_BYTES;
    ASSERT(pqrig_work_start < DATA_END - STACK_BYTES, "no RAM is left for the work area")

    /DISCARD/ : { *(.eh_frame .note.*) }
}
