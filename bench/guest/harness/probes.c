/* The probes' loops: in assembly and aligned, so that no compiler or linker changes their speed. */
#include "guest/harness/slices.h"

#ifdef __x86_64__
#define MULTIPLY "imul %[factor], %[product]\n"
#define ADD(sum) "add %[steps], %" #sum "\n"
#define REPEAT "dec %[steps]\n jnz 1b"
#else
#define MULTIPLY "mul %[product], %[product], %[factor]\n"
#define ADD(sum) "add %" #sum ", %" #sum ", %[steps]\n"
#define REPEAT "subs %[steps], %[steps], #1\n b.ne 1b"
#endif
#define LOOP ".p2align 6\n1:\n"

void probe_multiply(uint64_t steps)
{
	uint64_t product = 1;

	__asm__ volatile(LOOP MULTIPLY REPEAT
			 : [product] "+&r"(product), [steps] "+&r"(steps)
			 : [factor] "r"(6364136223846793005U)
			 : "cc");
}

void probe_add(uint64_t steps)
{
	uint64_t sums[8] = {0};

	__asm__ volatile(LOOP ADD(0) ADD(1) ADD(2) ADD(3) ADD(4) ADD(5) ADD(6) ADD(7) REPEAT
			 : "+&r"(sums[0]), "+&r"(sums[1]), "+&r"(sums[2]), "+&r"(sums[3]),
			   "+&r"(sums[4]), "+&r"(sums[5]), "+&r"(sums[6]),
			   "+&r"(sums[7]), [steps] "+&r"(steps)
			 :
			 : "cc");
}
