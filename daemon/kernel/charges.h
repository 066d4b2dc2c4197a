/* A CPU's buffer of records, while the BPF program is not filling it. */
#pragma once

#include "daemon/helper/bpf/maps.h"
#include "daemon/kernel/attribution.h"

/* Empties it, to be filled under this plan. */
void charges_reset(struct buffer_head *buffer, const struct plan *plan, uint64_t root_id);
/* `plan` is the one that it was filled under. */
void charges_visit(const struct buffer_head *buffer, const struct plan *plan,
                   kernel_charge_visitor *visit, void *context);
