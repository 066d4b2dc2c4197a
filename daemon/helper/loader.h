/* Loads and attaches the one BPF program, which is built in. It takes no input. */
#pragma once

#include <stdbool.h>

bool loader_is_built(void);
/* Sends a `struct loader_report`. Call it in a process that ends next: it frees nothing. */
void loader_run(int socket);
