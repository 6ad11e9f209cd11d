/* Mounts the disks and shares that /machine/volumes lists. */
#pragma once

#include "command.h"

/* Each one that mounts adds its own arguments to the command. */
void volumes_mount(struct command *command);
