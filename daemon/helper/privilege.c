#include "daemon/helper/privilege.h"

#include <errno.h>
#include <linux/securebits.h>
#include <stddef.h>
#include <sys/capability.h>
#include <sys/prctl.h>

struct capabilities {
    int count;
    cap_value_t values[2];
};

static const struct capabilities capabilities_of[] = {
    [PRIVILEGE_NONE] = {0},
    [PRIVILEGE_PERFMON] = {1, {CAP_PERFMON}},
    [PRIVILEGE_SYS_ADMIN] = {1, {CAP_SYS_ADMIN}},
    [PRIVILEGE_PERFMON_BPF] = {2, {CAP_PERFMON, CAP_BPF}},
};

/* Changes one set of `state` to hold only these capabilities, applies it, and frees it. */
static int apply(cap_t state, cap_flag_t set, const struct capabilities *capabilities)
{
    if (!state)
        return -errno;
    cap_clear_flag(state, set);
    if (capabilities->count)
        cap_set_flag(state, set, capabilities->count, capabilities->values, CAP_SET);
    if (set == CAP_PERMITTED)
        cap_fill(state, CAP_EFFECTIVE, CAP_PERMITTED);

    int status = cap_set_proc(state) < 0 ? -errno : 0;

    cap_free(state);
    return status;
}

bool privilege_try(enum privilege privilege)
{
    return apply(cap_get_proc(), CAP_EFFECTIVE, &capabilities_of[privilege]) == 0;
}

/*
 * A second lock, for a process that may turn it, such as root's: uid 0 stops being special to exec,
 * and no file can grant a capability. no_new_privs alone already keeps exec from adding any.
 */
static void empty_bounding_set(void)
{
    static const struct capabilities needed = {1, {CAP_SETPCAP}};

    if (apply(cap_get_proc(), CAP_EFFECTIVE, &needed) < 0)
        return;
    cap_set_secbits(cap_get_secbits() | SECBIT_NOROOT | SECBIT_NOROOT_LOCKED);
    for (cap_value_t capability = 0; capability < cap_max_bits(); capability++)
        cap_drop_bound(capability);
}

int privilege_keep_only(enum privilege privilege)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0)
        return -errno;
    empty_bounding_set();
    /* The inheritable set is left empty, which empties the ambient set too. */
    return apply(cap_init(), CAP_PERMITTED, &capabilities_of[privilege]);
}
