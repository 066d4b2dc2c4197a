/* A command that waits before its exec, so that counting can be set up for its pid. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

/* What pmuctl changes for itself, as it found it. Its commands get this back. */
struct inherited_signals {
    sigset_t mask;
    sighandler_t on_child;
};

/* A zeroed child is none. */
struct child {
    /* 0 once it has ended. */
    pid_t pid;
    /* Its pid from then on. */
    pid_t zombie;
    const char *name;
    /* Lets it go on, and brings back the errno of a failed exec. */
    int gate;
    /* As a shell would give it. */
    int status;
    /* Ctrl-C was typed while it ran. */
    bool interrupted;
    /* pmuctl was asked to end while it ran, by Ctrl-C or the like. */
    bool told_to_end;
    /* pmuctl has sent it SIGTERM of its own accord. */
    bool timed_out;
    /* Of it and the children that it waited for, after child_finish(). */
    struct rusage usage;
};

bool child_prepare(struct child *child, char **argv, const struct inherited_signals *signals);
/* False if it could not be executed; it has then ended with 126 or 127. */
bool child_release(struct child *child);
/* For a signal that pmuctl got, with its si_code. */
void child_pass_signal(struct child *child, int number, int code);
/* Asks it to end. As in perf, dying of that is no failure. */
void child_time_out(struct child *child);
/* Collects its status if it has ended, and says whether it has. */
bool child_has_ended(struct child *child);
/* Ends a child that was never released, and reaps one that has ended. */
void child_finish(struct child *child);
/* The command's status, unless that would hide a failure of pmuctl's own. Call it last. */
int child_exit_status(const struct child *child, bool succeeded);
