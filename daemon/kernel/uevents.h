/* The kernel's announcements of CPUs that go offline or come online. */
#pragma once

#include <stdbool.h>

/* Returns a socket that is readable while announcements wait, or a negative errno. */
int uevents_open(void);
/* Empties the socket. Returns whether a CPU changed, or such news may have been lost. */
bool uevents_take(int uevents);
