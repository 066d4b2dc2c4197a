/*
 * Why this machine or this build cannot attribute, or NULL. It does not ask the product, so that a
 * program that fails to load fails the tests instead of skipping them.
 */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static inline const char *attribution_lack(void)
{
    struct utsname names;

    uname(&names);
    if (!HAVE_BPF)
        return "this build has no BPF program";
    if (strverscmp(names.release, "5.19") < 0 || access("/sys/kernel/btf/vmlinux", R_OK) < 0)
        return "it needs Linux 5.19 with BTF";
    return geteuid() == 0 ? NULL : "it needs root";
}
