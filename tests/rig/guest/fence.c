/*
 * fence COMMAND...: runs COMMAND without the means to change the shared kernel's
 * swap, modules, clock or log. Every process of a guest descends from this.
 */
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define REFUSE(call)                                 \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), \
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)

static int drop_capabilities(void)
{
    static const int dropped[] = {
        CAP_AUDIT_CONTROL, CAP_AUDIT_READ, CAP_MAC_ADMIN, CAP_MAC_OVERRIDE, CAP_SYSLOG,
        CAP_SYS_MODULE,    CAP_SYS_RAWIO,  CAP_SYS_TIME,  CAP_WAKE_ALARM,
    };

    for (size_t i = 0; i < COUNT(dropped); i++) {
        if (prctl(PR_CAPBSET_DROP, dropped[i]) != 0)
            return -1;
    }
    return 0;
}

/* Swap falls under CAP_SYS_ADMIN, which a guest needs, so it takes a filter. */
static int refuse_system_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        REFUSE(SYS_swapon),
        REFUSE(SYS_swapoff),
        REFUSE(SYS_init_module),
        REFUSE(SYS_finit_module),
        REFUSE(SYS_delete_module),
        REFUSE(SYS_kexec_load),
        REFUSE(SYS_kexec_file_load),
        REFUSE(SYS_syslog),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = { .len = COUNT(rules), .filter = rules };

    /* Root may install a filter without no_new_privs, which would break sudo. */
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: fence COMMAND...\n", stderr);
        return 2;
    }
    if (drop_capabilities() != 0 || refuse_system_calls() != 0) {
        perror("fence");
        return 1;
    }
    execvp(argv[1], argv + 1);
    perror(argv[1]);
    return 127;
}
