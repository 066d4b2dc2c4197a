#include "daemon/kernel/uevents.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Group 2 carries udev's copies. */
#define KERNEL_GROUP 1

#define ONLINE "online@/devices/system/cpu/cpu"
#define OFFLINE "offline@/devices/system/cpu/cpu"
/* The module may have come with a mediated PMU, which changes how events have to be opened. */
#define KVM_LOADED "add@/module/kvm_"

/* Adds steps that accept a message which begins with `prefix`, and else fall through. */
static void accept_prefix(struct sock_fprog *program, const char *prefix)
{
    struct sock_filter *step = program->filter + program->len;
    size_t length = strlen(prefix);

    for (size_t i = 0; i < length; i++) {
        unsigned char steps_left = (unsigned char)(2 * (length - i) - 1);

        *step++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_B | BPF_ABS, (unsigned)i);
        *step++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned char)prefix[i],
                                               0, steps_left);
    }
    *step++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, ~0U);
    program->len = (unsigned short)(step - program->filter);
}

/* Without this, every container's network device and every disk would wake the daemon. */
static int attach_filter(int uevents)
{
    struct sock_filter steps[2 * (sizeof(ONLINE) + sizeof(OFFLINE) + sizeof(KVM_LOADED))];
    struct sock_fprog program = {.filter = steps};

    accept_prefix(&program, ONLINE);
    accept_prefix(&program, OFFLINE);
    accept_prefix(&program, KVM_LOADED);
    steps[program.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, 0);
    return setsockopt(uevents, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof(program));
}

int uevents_open(void)
{
    struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = KERNEL_GROUP};
    int uevents =
        socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

    if (uevents < 0)
        return -errno;
    if (attach_filter(uevents) == 0 &&
        bind(uevents, (const struct sockaddr *)&address, sizeof(address)) == 0)
        return uevents;

    int status = -errno;

    close(uevents);
    return status;
}

bool uevents_take(int uevents)
{
    bool changed = false;

    for (;;) {
        struct sockaddr_nl sender = {0};
        socklen_t size = sizeof(sender);
        char first;

        /* The filter has read the text, but cannot see the sender. Only the kernel's id is 0. */
        if (recvfrom(uevents, &first, 1, 0, (struct sockaddr *)&sender, &size) >= 0)
            changed |= sender.nl_pid == 0;
        else if (errno == ENOBUFS)
            changed = true;
        else
            return changed;
    }
}
