/* Turns another processor's inline assembly into a call that does not return, as a stub's does not. Written by focal. */
#pragma GCC system_header

#if defined __x86_64__
#define FOCAL_TRAP "andq $-16, %rsp\n call focal_assembly_reached\n"
#define FOCAL_TRAP_AMONG_OPERANDS "andq $-16, %%rsp\n call focal_assembly_reached\n"
#elif defined __aarch64__
#define FOCAL_TRAP "bl focal_assembly_reached\n"
#else
#define FOCAL_TRAP "call focal_assembly_reached\n"
#endif
#ifndef FOCAL_TRAP_AMONG_OPERANDS
#define FOCAL_TRAP_AMONG_OPERANDS FOCAL_TRAP
#endif

#ifdef FOCAL_FOREIGN_INSTRUCTIONS
#define FOCAL_SPELT(...) #__VA_ARGS__
#define FOCAL_EXPANDED(...) FOCAL_SPELT(__VA_ARGS__)
__asm__(".irp name," FOCAL_EXPANDED(FOCAL_FOREIGN_INSTRUCTIONS) "\n.macro \\name operands:vararg\n" FOCAL_TRAP ".endm\n.endr");
#endif

#ifdef FOCAL_FOREIGN_ASSEMBLY
/* One with no instructions is only a barrier to the compiler. */
#define FOCAL_UNLESS_EMPTY(text) \
    (".if %c0\n" FOCAL_TRAP_AMONG_OPERANDS ".endif" : : "i"(__builtin_strncmp(text, "\"\"", 2) != 0) : "memory")
#define volatile(...) volatile FOCAL_UNLESS_EMPTY(#__VA_ARGS__)
#define __volatile(...) __volatile FOCAL_UNLESS_EMPTY(#__VA_ARGS__)
#define __volatile__(...) __volatile__ FOCAL_UNLESS_EMPTY(#__VA_ARGS__)
/* So that the name of a variable's register is ignored. */
#define register
#endif
