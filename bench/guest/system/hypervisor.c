#include "guest/system/hypervisor.h"

#include "lib/base/text.h"

#ifdef __x86_64__
#include <cpuid.h>

#define HYPERVISOR_PRESENT (1U << 31)
#define LEAF_SIGNATURE 0x40000000U
#define LEAF_HYPERV_VERSION 0x40000002U

struct leaf {
	unsigned eax, ebx, ecx, edx;
};

static struct leaf read_leaf(unsigned number)
{
	struct leaf leaf;

	__cpuid(number, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}

char *hypervisor_signature(void)
{
	if (!(read_leaf(1).ecx & HYPERVISOR_PRESENT))
		return NULL;

	struct leaf leaf = read_leaf(LEAF_SIGNATURE);
	const unsigned letters[] = {leaf.ebx, leaf.ecx, leaf.edx, 0};

	return leaf.ebx ? xstrdup((const char *)letters) : NULL;
}

char *hypervisor_windows_build(void)
{
	AUTO_FREE char *signature = hypervisor_signature();

	if (!text_equal(signature, "Microsoft Hv"))
		return NULL;

	struct leaf leaf = read_leaf(LEAF_HYPERV_VERSION);

	return xformat("%u.%u.%u.%u", leaf.ebx >> 16, leaf.ebx & 0xFFFF, leaf.eax,
		       leaf.edx & 0xFFFFFF);
}
#else
char *hypervisor_signature(void)
{
	return NULL;
}

char *hypervisor_windows_build(void)
{
	return NULL;
}
#endif
