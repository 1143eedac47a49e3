/* Makes a text file, such as a script or a style sheet, part of the program. */
#ifndef WEFT_BASE_EMBED_H
#define WEFT_BASE_EMBED_H

/*
 * Defines name as the file's content with a NUL after it. It stands outside any function, and the
 * path starts at the top of the source tree. The Makefile finds its uses, for their dependencies.
 */
#define EMBED_TEXT(name, path)                                               \
	__asm__(".pushsection .rodata\n"                                     \
		".globl " #name "\n"                                         \
		".hidden " #name "\n" #name ":\n"                            \
		".incbin \"" path "\"\n"                                     \
		".byte 0\n"                                                  \
		".popsection");                                              \
	/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator */ \
	extern const char name[]

#endif
