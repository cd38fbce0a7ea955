// PADDING functions of about 400 bytes each, symbol included, to bring the library to a real game's size.
    .text
    .macro function
#ifdef __ELF__
    .type _ZN11CBaseEntity12Filler\@Ev, @function
    .size _ZN11CBaseEntity12Filler\@Ev, 352
#endif
_ZN11CBaseEntity12Filler\@Ev:
    .byte 0x55, 0x8B, 0xEC, 0xB8 // push ebp; mov ebp, esp; mov eax, the next word
    .long \@
    .fill 85, 4, 0x0C24448B      // mov eax, [esp+12]
    .byte 0x5D, 0xC3, 0xCC, 0xCC // pop ebp; ret
    .endm
    .rept PADDING
    function
    .endr
#ifdef __ELF__
    .section .note.GNU-stack, "", @progbits
#endif
