/* The filter on uevents. In a network namespace of its own, a test's messages reach nobody else. */
#include <linux/netlink.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/kernel/uevents.h"
#include "tests/e2e/privilege/parts.h"
#include "tests/e2e/privilege/world.h"

static bool wakes(int listener, const char *message)
{
    struct sockaddr_nl group = {.nl_family = AF_NETLINK, .nl_groups = 1};
    int sender = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_KOBJECT_UEVENT);

    ck_assert_int_gt(
        sendto(sender, message, strlen(message) + 1, 0, (struct sockaddr *)&group, sizeof(group)),
        0);
    close(sender);
    return poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 0) == 1;
}

START_TEST(only_news_of_cpus_wakes_the_daemon_and_only_the_kernels_counts)
{
    ck_assert_int_eq(unshare(CLONE_NEWNET), 0);

    int listener = uevents_open();

    ck_assert_int_ge(listener, 0);
    ck_assert(!wakes(listener, "add@/devices/virtual/net/veth0123456789/queues/rx-0"));
    ck_assert(!wakes(listener, "online@/devices/system/memory/memory32"));
    ck_assert(!wakes(listener, "change@/devices/system/cpu/cpu1"));
    ck_assert(!wakes(listener, "on"));
    ck_assert(wakes(listener, "online@/devices/system/cpu/cpu1"));
    ck_assert(!uevents_take(listener));
    ck_assert(!wakes(listener, "offline@/devices/system/memory/memory32"));
    ck_assert(!wakes(listener, "add@/module/ext4"));
    ck_assert(wakes(listener, "add@/module/kvm_intel"));
    ck_assert(!uevents_take(listener));
    ck_assert(wakes(listener, "offline@/devices/system/cpu/cpu1023"));
    close(listener);
}
END_TEST

void add_uevent_tests(TCase *tests)
{
    add_namespace_test(tests, only_news_of_cpus_wakes_the_daemon_and_only_the_kernels_counts,
                       CLONE_NEWNET);
}
