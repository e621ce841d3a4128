/* Joins the sections that Rust makes for each function and constant: objcopy takes minutes over half a million. */
SECTIONS {
    .text : { *(.text .text.*) }
    .rodata : { *(.rodata .rodata.*) }
    .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }
    .data : { *(.data .data.*) }
    .bss : { *(.bss .bss.*) }
    .gcc_except_table : { *(.gcc_except_table .gcc_except_table.*) }
    /DISCARD/ : { *(.llvmbc .llvmcmd) }
}
