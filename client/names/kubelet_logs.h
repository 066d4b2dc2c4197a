/*
 * The names of pods and containers, from the names of the kubelet's log files. No log is opened,
 * and no credentials are needed.
 */
#pragma once

#include <jansson.h>

#include "base/error.h"

#define KUBELET_LOGS_DEFAULT "/var/log"

/* Each value is an object with "namespace" and "pod", and for a container "container". */
struct kubelet_logs {
    json_t *pods_by_uid;
    json_t *containers_by_id;
};

/* For a folder that the user named. It may still be empty, as on a node that has had no pod. */
bool kubelet_logs_check(const char *folder, struct error *error);
/* What is missing or closed to this user gives no names. */
void kubelet_logs_read(struct kubelet_logs *logs, const char *folder);
void kubelet_logs_free(struct kubelet_logs *logs);

/* NULL if it is not known. */
json_t *kubelet_logs_pod(const struct kubelet_logs *logs, const char *uid);
json_t *kubelet_logs_container(const struct kubelet_logs *logs, const char *id);
