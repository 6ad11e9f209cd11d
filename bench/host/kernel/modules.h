/* Picks the modules that a guest needs, and lays them out for its init. */
#pragma once

#include "host/kernel/kernel.h"

/* What the QEMU back end's disk and shares need. Old kernels ask for crc32c only when mounting. */
#define QEMU_MODULES "virtio_pci virtio_blk crc32c_generic crc32c_intel ext4 9pnet_virtio 9p"

/* The disks and keyboards of QEMU, VirtualBox, Hyper-V, VMware and most PCs, then file systems. */
#define HARDWARE_MODULES                                                                           \
	"crct10dif_generic sd_mod virtio_pci virtio_blk virtio_scsi ahci ata_piix vmd nvme "       \
	"mptspi "                                                                                  \
	"mptsas mpt3sas megaraid_sas vmw_pvscsi hv_vmbus hv_storvsc xhci_pci ehci_pci ohci_pci "   \
	"uhci_hcd usb_storage uas sdhci_pci mmc_block i8042 atkbd hyperv_keyboard hid_generic "    \
	"usbhid crc32c_generic crc32c_intel ext4 nls_cp437 nls_ascii nls_iso8859_1 nls_utf8 vfat"

/*
 * Unpacks into `dir` those of the `wanted` names that the kernel has as modules, with all that
 * they depend on, and lists them in its file `order`. `hash` covers their contents.
 */
bool modules_stage(const struct kernel *kernel, const char *wanted, const char *dir,
		   struct hash *hash, struct error *error);
