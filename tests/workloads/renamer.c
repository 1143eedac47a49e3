/* Usage: renamer NAME... Takes each name in turn. */
#include "workload.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		set_name(argv[i]);
	return 0;
}
