#pragma once

/* "ENOSYS" for ENOSYS, since people search for the name; "errno" for a rare one. */
const char *errno_name(int number);
