/* What kind of machine we run on. */
#pragma once

#include <stdbool.h>

enum platform {
	PLATFORM_BARE,
	PLATFORM_VM,
	PLATFORM_CONTAINER,
	PLATFORM_WSL1,
	PLATFORM_WSL2,
};

/* A container wins over what it runs on, WSL included. */
enum platform platform_detect(void);
/* "bare", "vm", "container", "wsl1" or "wsl2". */
const char *platform_name(enum platform platform);
/* "sandbox", "podman", "docker", ...; NULL outside a container. */
const char *platform_container_engine(void);
/* Whether software, not the processor, carries out our instructions. */
bool platform_is_emulated(void);
/* The kernel's release in the text of /proc/version, or NULL. The caller frees it. */
char *platform_release(const char *version);
/* "Microsoft Hv", "KVMKVMKVM", "TCGTCGTCGTCG", ... on x86, or NULL. The caller frees it. */
char *hypervisor_signature(void);
/* Hyper-V's version, such as "10.0.26100.4061". It can trail the build that Windows shows. */
char *hypervisor_windows_build(void);

static inline bool platform_is_wsl(enum platform platform)
{
	return platform == PLATFORM_WSL1 || platform == PLATFORM_WSL2;
}

/* What this program was built for, as uname spells it. */
#if defined(__x86_64__)
#define PLATFORM_ARCH "x86_64"
#elif defined(__aarch64__)
#define PLATFORM_ARCH "aarch64"
#else
#error "guestbench builds for x86-64 and aarch64"
#endif
