/* Which userland a result was measured on. docs/image.md describes the id. */
#pragma once

#include "lib/result/result.h"

bool image_is_current_root(void);
/* Quick. Sets the image's id and version, and the fact image.name. */
void image_identify(struct result *result);
/* Reads every file of the image, so call it after measuring. A changed image gets another id. */
void image_verify(struct result *result);

/* image_verify for the image unpacked at `root`; `program` is the file that did the measuring. */
void image_verify_at(struct result *result, const char *root, const char *program);
