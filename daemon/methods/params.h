/*
 * Checked access to a request's parameters, which may be NULL. A getter leaves its output alone
 * when the parameter is absent. Strings last as long as the request.
 */
#pragma once

#include <jansson.h>

#include "daemon/catalog/definitions.h"

/* Appends the choices, which end in NULL, to an error's message, with commas between. */
void error_append_choices(struct error *error, const char *const *choices);

/* The first `required` of the names, which end in NULL, must be there, and no others may. */
bool params_check(json_t *params, const char *method, const char *const *names, size_t required,
                  struct error *error);

bool param_text(json_t *params, const char *name, const char **out, struct error *error);
bool param_bool(json_t *params, const char *name, bool *out, struct error *error);
bool param_number(json_t *params, const char *name, uint32_t least, uint32_t most, uint32_t *out,
                  struct error *error);
/* One id or a list of them. `ids` has room for PROTO_TASKS_MAX. */
bool param_ids(json_t *params, const char *name, pid_t *ids, size_t *count, struct error *error);
/* Gives an index into the choices, which end in NULL. */
bool param_choice(json_t *params, const char *name, const char *const *choices, unsigned *out,
                  struct error *error);

struct text_list {
    const char **items;
    size_t count;
};

void text_list_free(struct text_list *list);

/* Free the list also after a failure. */
bool param_cgroups(json_t *params, struct text_list *out, struct error *error);

/* The parameters "events" and "metrics", of which a request needs one. */
struct name_params {
    struct text_list events;
    struct catalog_definition *metrics;
    size_t metric_count;
};

/* Free them also after a failure. */
bool param_names(json_t *params, const char *method, struct name_params *out, struct error *error);
void name_params_free(struct name_params *names);
