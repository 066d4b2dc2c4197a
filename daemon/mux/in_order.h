/*
 * Shares for a driver that gives each event the highest free counter that suits it, and never moves
 * one. An event that suits any counter may then take the only one that suits a later event, so a
 * share has to be what its tenant really gets. While a tenant is absent, later ones only move up.
 */
#pragma once

#include "daemon/mux/divide.h"

/* Sets every tenant's share from its seats, or changes nothing and returns false. */
bool in_order_seat(struct tenant *tenants, size_t count, counter_mask available);
