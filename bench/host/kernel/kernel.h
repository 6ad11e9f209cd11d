/* A kernel to boot: its file, its modules, and the initramfs that goes with it. */
#pragma once

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/error.h"
#include "lib/base/hash.h"

enum architecture {
	ARCH_X86_64,
	ARCH_AARCH64,
};

struct kernel {
	char *path;	/* as it was given: a file, a package or a directory */
	char *image;	/* the unpacked copy to boot, which no build replaces */
	char *packages; /* where any were unpacked; it may go once the modules are staged */
	enum architecture architecture;
	char *release; /* NULL if the file does not say */
	char *modules; /* the directory of this release's modules, or NULL */
	bool modules_were_named;
	struct hash hash;
	json_t *config; /* NULL if none was found */
};

struct span {
	const char *start;
	size_t length;
};

/* False if the part does not lie within the whole. */
bool span_part(struct span whole, uint64_t offset, uint64_t length, struct span *part);
/* What a unified kernel image or an EFI zboot file holds. False for any other file. */
bool kernel_find_payload(struct span file, struct span *payload);
/* Sets the architecture and the release. False if QEMU could not boot the bytes. */
bool kernel_identify(struct span file, struct kernel *kernel, struct error *error);
/*
 * A NULL `path` means the host's own kernel, and NULL `modules` those beside it, if there are any.
 * Copies go to the empty directory `scratch`. The caller frees the kernel, after a failure too.
 */
bool kernel_open(const char *path, const char *modules, const char *scratch, struct kernel *kernel,
		 struct error *error);
void kernel_free(struct kernel *kernel);
/* Whether a driver is built in, by its name among the kernel's strings. It takes a second. */
bool kernel_has_driver(const struct kernel *kernel, const char *name);

/* What the QEMU back end's disk and shares need. Old kernels ask for crc32c only when mounting. */
#define QEMU_MODULES "virtio_pci virtio_blk crc32c_generic crc32c_intel ext4 9pnet_virtio 9p"

/* A counted guest has no disk, whose drivers would take seconds to load. */
#define COUNTED_MODULES "virtio_pci 9pnet_virtio 9p"

/* The disks and keyboards of QEMU, VirtualBox, Hyper-V, VMware and most PCs, then file systems. */
#define HARDWARE_MODULES                                                                           \
	"crct10dif_generic sd_mod virtio_pci virtio_blk virtio_scsi ahci ata_piix vmd nvme "       \
	"mptspi "                                                                                  \
	"mptsas mpt3sas megaraid_sas vmw_pvscsi hv_vmbus hv_storvsc xhci_pci ehci_pci ohci_pci "   \
	"uhci_hcd usb_storage uas sdhci_pci mmc_block i8042 atkbd hyperv_keyboard hid_generic "    \
	"usbhid crc32c_generic crc32c_intel ext4 nls_cp437 nls_ascii nls_iso8859_1 nls_utf8 vfat"

/*
 * Unpacks into machine/modules under `overlay` those of the `wanted` names that the kernel has as
 * modules, with all that they depend on, and lists them in its file `order`. `hash` covers their
 * contents.
 */
bool modules_stage(const struct kernel *kernel, const char *wanted, const char *overlay,
		   struct hash *hash, struct error *error);
/* A copy of a .modinfo field; NULL if it is absent, or the bytes are no 64-bit module. */
char *modinfo_field(const char *bytes, size_t length, const char *name);

/* Converts the image's tarball, by way of the directory `scratch`, which is made and removed. */
bool initramfs_from_image(const char *image, const char *scratch, const char *archive,
			  enum architecture *architecture, struct error *error);
/* Appends all that is in the directory. */
bool initramfs_append(const char *dir, const char *archive, struct error *error);
/* Refuses an image and a kernel that cannot run together. */
bool initramfs_suits(const char *image, enum architecture architecture, const struct kernel *kernel,
		     struct error *error);
