libpmud(3) "pmud"

# NAME

libpmud - the client library of pmud

# SYNOPSIS

```
#include <pmud.h>

cc agent.c $(pkg-config --cflags --libs libpmud)
```

# DESCRIPTION

libpmud opens and reads the sessions of *pmud*(8). A _session_ is a request to
count some events on CPUs, in processes or in cgroups.

The library never exits, prints or
raises *SIGPIPE*. One thread at a time may use a connection. The comments in
_pmud.h_ describe each function.

*pmud_connect*(), *pmud_reconnect*(), *pmud_disconnect*()
	Make and end a connection, and set the time that each call on it may take.

*pmud_spec_new*(), *pmud_open*(), *pmud_close*(), *pmud_list*()
	Describe, open, close and list sessions. A session ends with its connection.

*pmud_read*(), *pmud_read_many*()
	Get a reading of one session, or of several in one batch.

*pmud_subscribe*(), *pmud_next_sample*(), *pmud_fd*()
	Get a reading each interval, and a descriptor that polls as readable when one
	is waiting.

*pmud_reading_find*(), *pmud_series_value*(), *pmud_series_status*()
	Look into a reading. A value that was not counted is NaN, never 0.

*pmud_call*()
	Call any method, with JSON text.

# ERRORS

A function that fails returns false or NULL and fills in a *struct pmud_error*,
whose _message_ names the cause and the remedy. Two values of its _code_ need
care:

*PMUD_ERROR_DISCONNECTED*
	The daemon stopped or restarted. Call *pmud_reconnect*() until it succeeds,
	then open the sessions again.

*PMUD_ERROR_TIMEOUT*
	The connection stays usable, and the late reply is dropped. The daemon may
	still have carried out the call.

# SEE ALSO

*pmud*(8), *pmuctl*(1)
