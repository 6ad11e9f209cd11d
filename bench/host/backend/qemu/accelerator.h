/* Chooses between KVM and emulation. */
#pragma once

#include "host/backend/qemu/guest.h"

/* Decides once for all guests: sides that ran in different ways could not be compared. */
bool accelerator_is_emulation(const struct plan *plan, const struct qemu_guest *guests);
