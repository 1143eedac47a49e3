/* Sorts any number of records of one size in bounded memory, through a temporary file. */
#ifndef WEFT_BASE_BIG_SORT_H
#define WEFT_BASE_BIG_SORT_H

#include <stdio.h>

/* The caller fills in the first two, and zeroes the rest. */
struct big_sort {
	size_t size;
	int (*compare)(const void *a, const void *b);
	char *records;
	size_t count; /* in memory */
	FILE *file;
	size_t runs; /* in the file, all of one length */
};

/* Both report their own failures. */
int big_sort__add(struct big_sort *sort, const void *record);
/* Only once. It stops at the first result that is not 0, and returns that. */
int big_sort__visit(struct big_sort *sort, int (*visit)(void *ctx, const void *record), void *ctx);

void big_sort__clear(struct big_sort *sort);

#endif
