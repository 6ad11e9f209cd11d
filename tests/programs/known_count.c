/* Executes a known number of instructions. usage: known_count loop|rep MILLIONS */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
#ifdef __x86_64__
	for (long left = atol(argv[2]); left > 0; left--) {
		static char bytes[10000];
		uint64_t count = 500000;

		if (strcmp(argv[1], "loop") == 0) {
			__asm__ volatile("1: dec %0; jnz 1b" : "+r"(count) : : "cc");
			continue;
		}
		/* A million rounds, in only 100 instructions. */
		for (int i = 0; i < 100; i++) {
			char *at = bytes;

			count = sizeof(bytes);
			__asm__ volatile("rep stosb" : "+D"(at), "+c"(count) : "a"(0) : "memory");
		}
	}
#endif
	return !*argv[1];
}
