/* Holds a pod's namespaces open until it is told to stop. */
#include <signal.h>
#include <stddef.h>

int main(void)
{
    sigset_t stop;
    int received;

    /* Orphans in a shared pid namespace are then reaped by the kernel. */
    signal(SIGCHLD, SIG_IGN);

    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    return sigwait(&stop, &received);
}
