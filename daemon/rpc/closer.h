/*
 * Closes a client's descriptors in a thread. A close can wait for as long as the sender likes: that
 * of a FUSE file for its server, and that of a lingering socket for its peer.
 */
#pragma once

#include <sys/types.h>

#include "proto/protocol.h"

struct closer;

/* NULL while too many closes wait, of this user's or of all. Use it before asking for another. */
struct closer *closer_find(uid_t uid);
/* Takes over up to PROTO_PIDFDS_MAX descriptors. */
void closer_add(struct closer *closer, int fd);
void closer_start(struct closer *closer);
