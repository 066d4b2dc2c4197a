/*
 * Shares for a driver that gives each event the highest free counter that suits it, and never moves
 * one. An event that suits any counter may then take the only one that suits a later event, so a
 * share has to be what its consumer really gets. While a consumer is absent, later ones only move
 * up.
 */
#pragma once

#include "daemon/mux/divide.h"

/* Sets every consumer's share from its seats, or changes nothing and returns false. */
bool in_order_seat(struct consumer *consumers, size_t count, counter_mask available);
