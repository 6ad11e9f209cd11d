/* The end of a machine. */
#pragma once

/* Ends every process, leaves the disks clean, and powers off. */
_Noreturn void shut_down(void);
