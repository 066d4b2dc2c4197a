/* Small tables in the format of perf's, in a temporary folder. In their text, ' stands for ". */
#pragma once

#include "tests/sim/catalog/fixture.h"

/* Makes the folder, with tables for most of the simulator's CPUs, and returns its path. */
const char *tables_create(void);
/* Removes it, if there is one. */
void tables_remove(void);
/* Adds or replaces a file, and makes its folders. */
void tables_write(const char *file, const char *text);
/* Does what installation does. */
void tables_write_index(void);
/* As fixture_attach() and fixture_start(), with that folder. */
void tables_attach(void);
void tables_start(enum sim_model model);
