/* What an x86 hypervisor says of itself. The caller frees each text; NULL if it says nothing. */
#pragma once

/* "Microsoft Hv", "KVMKVMKVM", "TCGTCGTCGTCG", ... */
char *hypervisor_signature(void);
/* Hyper-V's version, such as "10.0.26100.4061". It can trail the build that Windows shows. */
char *hypervisor_windows_build(void);
