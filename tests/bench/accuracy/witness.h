/*
 * The true count of a guest's user instructions, while other sessions multiplex them. Pinning them
 * directly would make every session's exact, so it pins all instructions and the kernel's.
 */
#pragma once

#include "tests/guest/guest.h"

#define WITNESS_COUNTERS 2

struct e2e_session witness_open(struct guest *guest);
uint64_t witness_read(struct guest *guest, const struct e2e_session *witness);
