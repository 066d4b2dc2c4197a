/*
 * Reads counts that were recorded on real hardware. A file is CSV: a row that names each column's
 * CPU, a row that names its event, and then a row of counts for each period.
 */
#pragma once

#include "tests/sim/kernel/sim.h"

/* The events of a recording, after cycles and instructions. */
#define RECORDED_EVENTS 3

struct recordings {
    /* One for each CPU that a program kept busy. */
    struct sim_recording *cpus;
    size_t count;
};

/* Reads each of the folder's .csv files. If it cannot, or none has a busy CPU, it says why and
 * exits. */
struct recordings recordings_read(const char *folder);
void recordings_free(struct recordings *recordings);
