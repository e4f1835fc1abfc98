/* Lets a test make an allocation fail. It needs the GNU C library. Written by focal. */
#include <errno.h>
#include <stddef.h>
#include <string.h>

#include "focal_test.h"

static unsigned countdown;

void focal_fail_allocation(unsigned nth) { countdown = nth; }

#define FOCAL_ALLOCATION_FAILS(size) (countdown && !--countdown && (errno = ENOMEM))
