/* A program that only computes: it sorts, counts primes and recurses. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define COUNT 200000

static unsigned int values[COUNT], spare[COUNT];

static unsigned int scramble(unsigned int value)
{
	for (int round = 0; round < 16; round++)
		value = (value ^ value >> 15) * 2654435761U + 1;
	return value;
}

static void fill(void)
{
	for (unsigned int i = 0; i < COUNT; i++)
		values[i] = scramble(i);
}

static unsigned int checksum(void)
{
	unsigned int sum = 0;

	for (int pass = 0; pass < 3; pass++) {
		for (size_t i = 0; i < COUNT; i++)
			sum = scramble(sum + values[i]);
	}
	return sum;
}

static void merge(unsigned int *items, size_t half, size_t count)
{
	size_t left = 0, right = half;

	for (size_t i = 0; i < count; i++) {
		if (right == count || (left < half && items[left] <= items[right]))
			spare[i] = items[left++];
		else
			spare[i] = items[right++];
	}
	memcpy(items, spare, count * sizeof(*items));
}

static void sort(unsigned int *items, size_t count)
{
	const size_t half = count / 2;

	if (!half)
		return;
	sort(items, half);
	sort(items + half, count - half);
	merge(items, half, count);
}

static bool is_prime(unsigned int number)
{
	for (unsigned int divisor = 2; divisor < number; divisor++) {
		if (number % divisor == 0)
			return false;
	}
	return true;
}

static unsigned int count_primes(unsigned int limit)
{
	unsigned int count = 0;

	for (unsigned int number = 2; number < limit; number++)
		count += is_prime(number);
	return count;
}

static unsigned int fib(unsigned int n)
{
	if (n < 2)
		return n;
	return fib(n - 1) + fib(n - 2);
}

int main(void)
{
	fill();
	sort(values, COUNT);
	printf("checksum %u\n", checksum());
	printf("primes %u\n", count_primes(40000));
	printf("fib %u\n", fib(31));
	return 0;
}
