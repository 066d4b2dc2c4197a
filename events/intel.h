/* What Skylake's table shares with those of Intel's later cores. */
#pragma once

#include "events/model.h"

extern const struct model_format intel_formats[];

/* The events and terms of every large core. */
extern const struct model_part intel_core_part;
/* Adds the floating-point instructions that are 512 bits wide. */
extern const struct model_part intel_avx512_part;
/* Top-down's second level, where no event counts its slots. */
extern const struct model_part intel_stall_cycles_part;
/* The memory controller of desktops and laptops up to Ice Lake. */
extern const struct model_part intel_client_memory_part;
/* Memory bandwidth from a server's events "unc_m_cas_count.rd" and "unc_m_cas_count.wr". */
extern const struct model_part intel_server_memory_part;
