/* The TCP socket that scrapes arrive on. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Listens on "HOST:PORT" or "[IPV6]:PORT", without blocking. Returns the socket, or -1. */
int listener_open(const char *address, struct error *error);
/* Appends the address that it really has, in the same form. */
void listener_describe(int listener, struct buffer *out);
