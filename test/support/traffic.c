/* traffic [ACTION]: every pair talks at once, by messages, collectives and a window. Rank 0 then prints the transports
 * that carried its bytes. "pause" first prints its process and waits for a line; "forever" never stops talking. */
#include <unistd.h>

#include "check.h"

static void talk(int each) {
    int *out = malloc(size * each * sizeof *out), *in = malloc(size * each * sizeof *in), *exposed;
    MPI_Win win;
    for (int i = 0; i < size * each; i++) out[i] = rank + i;
    MPI_Alltoall(out, each, MPI_INT, in, each, MPI_INT, WORLD);
    for (int i = 0; i < size * each; i++) EQUAL(in[i], i / each + rank * each + i % each);
    MPI_Win_allocate(each * sizeof *out, 1, MPI_INFO_NULL, WORLD, &exposed, &win);
    MPI_Win_fence(0, win);
    MPI_Put(out, each, MPI_INT, (rank + 1) % size, 0, each, MPI_INT, win);
    MPI_Win_fence(0, win);
    EQUAL(exposed[each - 1], (rank + size - 1) % size + each - 1);
    MPI_Win_free(&win);
    free(out), free(in);
}

static void print_if_used(const char *transport, unsigned long long least, MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    unsigned long long bytes;
    MPI_T_pvar_read(session, handle, &bytes);
    if (bytes) printf("%s%s\n", transport, bytes >= least ? "" : " (in part)");
}

int main(int count, char **words) {
    const char *action = count > 1 ? words[1] : "", *transports[] = {"sm", "tcp", "ofi"};
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handles[LENGTH(transports)];
    start();
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0}), MPI_T_pvar_session_create(&session);
    for (int i = 0, index; i < LENGTH(transports); i++) {
        char name[64];
        snprintf(name, sizeof name, "btl_%s_bytes_moved", transports[i]);
        EQUAL(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_AGGREGATE, &index), MPI_SUCCESS);
        MPI_T_pvar_handle_alloc(session, index, NULL, &handles[i], &(int){0}), MPI_T_pvar_start(session, handles[i]);
    }
    if (!strcmp(action, "pause") && rank == 0) printf("%d\n", getpid()), fflush(stdout), getchar();
    for (int round = 0; round < 10; round++) talk(1);
    if (!strcmp(action, "forever")) printf("%d\n", getpid()), fflush(stdout);
    while (!strcmp(action, "forever")) talk(1);
    talk(1 << 18);
    /* Its blocks for the others, and its put. */
    for (int i = 0; i < LENGTH(transports) && rank == 0; i++) print_if_used(transports[i], size << 20, session, handles[i]);
    return MPI_Finalize();
}
