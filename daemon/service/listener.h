/* The daemon's socket in the file system. */
#pragma once

#include <sys/types.h>

#include "daemon/config/config.h"

struct listener;

/*
 * Listens at the path, for this user and the configuration's `socket_group` only. Makes the folder
 * and replaces a stale socket, but never a live one or any other file. It changes the umask for a
 * moment, and giving the socket to a group that this user is not in takes CAP_CHOWN.
 */
struct listener *listener_new(const char *path, const struct config *config, struct error *error);
int listener_socket(const struct listener *listener);
/* Removes the socket's file, unless another has taken its place. */
void listener_free(struct listener *listener);

/* The id of `socket_group`, or this process's own group if that is not set. */
bool listener_find_group(const struct config *config, gid_t *group, struct error *error);
