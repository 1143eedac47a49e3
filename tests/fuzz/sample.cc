/* The source of the ELF target's seeds: a little of each thing that a binary can tell. */
extern "C" int puts(const char *text);

int counter;

namespace sample
{
struct greeter {
	static inline int inner(const char *text)
	{
		return puts(text) + counter;
	}
};

template <typename T> __attribute__((noinline)) T outer(const char *text, T times)
{
	while (times--)
		counter += greeter::inner(text);
	return counter;
}
} // namespace sample

/* Its frame needs an expression, since it is both realigned and of no fixed size. */
int realigned(unsigned int size)
{
	alignas(64) char fixed[64] = "";

	return puts(fixed) +
	       puts(static_cast<char *>(__builtin_memset(__builtin_alloca(size), 0, size)));
}

int exported(int times)
{
	return sample::outer("text", times) + realigned(times);
}
