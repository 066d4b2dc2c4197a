/*
 * Why this machine or this build cannot attribute, or NULL. It does not ask the product, so that a
 * program that fails to load fails the tests instead of skipping them.
 */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

/*
 * Linux 6.12.122 has lost this helper function. The program is refused either way, since it passes
 * no arguments, but the verifier says for which reason.
 */
static inline bool kernel_lacks_perf_event_read_value(void)
{
    const struct bpf_insn program[] = {
        {.code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read_value},
        {.code = BPF_JMP | BPF_EXIT}};
    char log[1024] = "";
    union bpf_attr attributes;

    memset(&attributes, 0, sizeof(attributes));
    attributes.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
    attributes.insns = (uintptr_t)program;
    attributes.insn_cnt = 2;
    attributes.license = (uintptr_t) "GPL";
    attributes.log_level = 1;
    attributes.log_buf = (uintptr_t)log;
    attributes.log_size = sizeof(log);
    syscall(SYS_bpf, BPF_PROG_LOAD, &attributes, sizeof(attributes));
    return strstr(log, "cannot use helper") != NULL;
}

static inline const char *attribution_lack(void)
{
    struct utsname names;

    uname(&names);
    if (!HAVE_BPF)
        return "this build has no BPF program";
    if (strverscmp(names.release, "5.19") < 0 || access("/sys/kernel/btf/vmlinux", R_OK) < 0)
        return "it needs Linux 5.19 with BTF";
    if (access("/sys/kernel/realtime", F_OK) == 0)
        return "a real-time kernel does not attribute";
    if (geteuid() != 0)
        return "it needs root";
    if (kernel_lacks_perf_event_read_value())
        return "this kernel lacks bpf_perf_event_read_value";
    return NULL;
}
