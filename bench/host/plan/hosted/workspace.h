/* OLD */
#include "host/backend/linux.h"
#define workspace os_scratch
#define workspace_remove(scratch, error) os_scratch_remove(scratch, NULL, NULL, error)
