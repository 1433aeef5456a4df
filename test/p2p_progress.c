/* What completes while the other rank is outside MPI, and what happens where single copy is refused. */
// ranks: 2
#include "support/layouts.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static int other;
static sigset_t nudge;

/* The ranks meet by a signal, so that MPI makes no progress meanwhile. */
static void tell_other(void) { kill(other, SIGUSR1); }
static void await_other(void) { sigwait(&nudge, &(int){0}); }

static void small_sends_are_buffered(void) {
    array a = new_array(PLAIN, 512);
    if (rank == 1) await_other();
    for (int i = 0; i < 20; i++) {
        if (rank == 0) fill(&a, 0, a.words, i), MPI_Send(a.origin, a.words, a.type, 1, 0, WORLD);
        else MPI_Recv(a.origin, a.words, a.type, 0, 0, WORLD, MPI_STATUS_IGNORE), expect(&a, 0, a.words, i);
    }
    if (rank == 0) tell_other();
    free_array(&a);
}

/* The sender stays outside MPI until it is told, or else for a moment. */
static void large_message(int sender_waits) {
    array a = new_array(PLAIN, 700001);
    MPI_Request request;
    if (rank == 0) {
        fill(&a, 0, a.words, 7);
        MPI_Isend(a.origin, a.words, a.type, 1, 0, WORLD, &request);
        if (sender_waits) await_other();
        else usleep(20000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(a.origin, a.words, a.type, 0, 0, WORLD, MPI_STATUS_IGNORE);
        expect(&a, 0, a.words, 7);
        if (sender_waits) tell_other();
    }
    free_array(&a);
}

/* A sender that runs ahead cannot fill the receiver's memory: most of its 100 MB wait for their receives. */
static void a_flood_is_held_back(long words) {
    int count = 100000000 / (8 * words), done, complete = 0;
    array a = new_array(PLAIN, words);
    MPI_Request *requests = malloc(count * sizeof *requests);
    if (rank == 0) fill(&a, 0, words, 3);
    for (int i = 0; i < count; i++) {
        if (rank == 0) MPI_Isend(a.origin, words, a.type, 1, 5, WORLD, &requests[i]);
        MPI_Sendrecv(NULL, 0, MPI_INT, 1 - rank, 6, NULL, 0, MPI_INT, 1 - rank, 6, WORLD, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < count && rank == 0; i++) MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE), complete += done;
    CHECK(complete < count / 4);
    MPI_Barrier(WORLD);
    if (rank == 0) MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count && rank == 1; i++) MPI_Recv(a.origin, words, a.type, 0, 5, WORLD, MPI_STATUS_IGNORE);
    expect(&a, 0, words, 3);
    free(requests), free_array(&a);
}

static char state_of_other(void) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/stat", other);
    FILE *file = fopen(path, "r");
    EQUAL(fscanf(file, "%*d %*s %c", &state), 1);
    fclose(file);
    return state;
}

static void a_waiting_rank_sleeps_and_wakes(void) {
    for (int i = 0; i < 20; i++) {
        while (rank == 0 && state_of_other() != 'S') usleep(1000);
        if (i % 2) MPI_Barrier(WORLD);
        else if (rank == 0) MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        else MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
}

static int can_read_other(void) {
    void *address = &other;
    int seen;
    MPI_Sendrecv_replace(&address, sizeof address, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    return process_vm_readv(other, &(struct iovec){&seen, 4}, 1, &(struct iovec){address, 4}, 1, 0) == 4;
}

static void refuse_single_copy(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    EQUAL(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    EQUAL(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(rules), rules}), 0);
}

int main(void) {
    sigaddset(&nudge, SIGUSR1);
    sigprocmask(SIG_BLOCK, &nudge, NULL);
    start();
    other = getpid();
    MPI_Sendrecv_replace(&other, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    small_sends_are_buffered();
    large_message(can_read_other());
    a_flood_is_held_back(2000), a_flood_is_held_back(25000);
#ifdef OXMPI
    a_waiting_rank_sleeps_and_wakes();
    refuse_single_copy();
    CHECK(!can_read_other());
    large_message(0);
#else
    (void)a_waiting_rank_sleeps_and_wakes, (void)refuse_single_copy;
#endif
    return MPI_Finalize();
}
