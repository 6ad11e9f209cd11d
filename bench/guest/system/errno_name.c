#include "guest/system/errno_name.h"

#include <errno.h>

#include "lib/base/alloc.h"

#define NAMED(number) [number] = #number

const char *errno_name(int number)
{
	static const char *const names[] = {
		NAMED(EPERM),	      NAMED(ENOENT),	   NAMED(ESRCH),
		NAMED(EINTR),	      NAMED(EIO),	   NAMED(ENOEXEC),
		NAMED(EBADF),	      NAMED(ECHILD),	   NAMED(EAGAIN),
		NAMED(ENOMEM),	      NAMED(EACCES),	   NAMED(EFAULT),
		NAMED(EBUSY),	      NAMED(EEXIST),	   NAMED(EXDEV),
		NAMED(ENODEV),	      NAMED(ENOTDIR),	   NAMED(EISDIR),
		NAMED(EINVAL),	      NAMED(ENFILE),	   NAMED(EMFILE),
		NAMED(ETXTBSY),	      NAMED(EFBIG),	   NAMED(ENOSPC),
		NAMED(EROFS),	      NAMED(EPIPE),	   NAMED(ENOSYS),
		NAMED(ENOTEMPTY),     NAMED(ENOPROTOOPT),  NAMED(EPROTONOSUPPORT),
		NAMED(EOPNOTSUPP),    NAMED(EAFNOSUPPORT), NAMED(EADDRINUSE),
		NAMED(EADDRNOTAVAIL), NAMED(ENETUNREACH),  NAMED(ECONNRESET),
		NAMED(ENOTCONN),      NAMED(ETIMEDOUT),	   NAMED(ECONNREFUSED),
		NAMED(ESTALE),	      NAMED(EDQUOT),
	};

	return number > 0 && (size_t)number < COUNT_OF(names) && names[number] ? names[number]
									       : "errno";
}
