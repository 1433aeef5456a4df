/* When the kernel starts to refuse copies between processes, nothing is lost or applied twice. */
// ranks: 2 3
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/rma.h"

enum { LONGS = 30000 };

/* As a container's policy would, for this process alone. */
static void refuse(int call) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {LENGTH(steps), steps};
    EQUAL(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    EQUAL(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

static void work(Window *w, int round) {
    static long values[LONGS], got[LONGS];
    long one = 1, before = -1, after = -1, old = -1;
    MPI_Barrier(WORLD);
    /* The target is away at first, so that the origin tries the kernel. */
    if (rank) usleep(20000);
    if (rank) return;
    for (int i = 0; i < LONGS; i++) values[i] = mix(i + round);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
    MPI_Fetch_and_op(NULL, &before, MPI_LONG, 1, 0, MPI_NO_OP, w->win);
    MPI_Fetch_and_op(&one, &old, MPI_LONG, 1, 0, MPI_SUM, w->win);
    MPI_Fetch_and_op(NULL, &after, MPI_LONG, 1, 0, MPI_NO_OP, w->win);
    MPI_Put(values, LONGS, MPI_LONG, 1, sizeof(long), LONGS, MPI_LONG, w->win);
    MPI_Win_flush(1, w->win);
    MPI_Get(got, LONGS, MPI_LONG, 1, sizeof(long), LONGS, MPI_LONG, w->win);
    MPI_Win_unlock(1, w->win);
    CHECK(before == round && old == round && after == round + 1);
    EQUAL(memcmp(got, values, sizeof got), 0);
}

int main(void) {
    start();
    Window w = open_window(HEAP, (LONGS + 1) * sizeof(long));
    work(&w, 0);
    if (rank == 1) refuse(SYS_process_vm_writev);
    work(&w, 1);
    if (rank == 0) refuse(SYS_process_vm_writev);
    work(&w, 2);
    refuse(SYS_process_vm_readv);
    work(&w, 3);
    close_window(&w);

    w = open_window(HEAP, (LONGS + 1) * sizeof(long));
    work(&w, 0);
    close_window(&w);
    MPI_Finalize();
}
