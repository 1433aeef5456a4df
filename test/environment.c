// What the library says of itself, before, while and after it runs.
// ranks: 2
#include <pthread.h>
#include <unistd.h>

#include "support/hints.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static void expect_stage(int initialized, int finalized) {
    int flag, major, minor, length;
    MPI_Initialized(&flag);
    EQUAL(flag, initialized);
    MPI_Finalized(&flag);
    EQUAL(flag, finalized);
    MPI_Get_version(&major, &minor);
    CHECK(major == MPI_VERSION && minor == MPI_SUBVERSION);
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &length);
    CHECK(strstr(text, "oxmpi") && length == (int)strlen(text));
#ifdef OPEN_MPI
    CHECK(strstr(text, "Open MPI v5.0.11") == text);
#else
    CHECK(!strstr(text, "Open MPI"));
#endif
}

static void *ask_if_main(void *flag) {
    MPI_Is_thread_main(flag);
    return NULL;
}

int main(void) {
    expect_stage(0, 0);
    int level, answer;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    expect_stage(1, 0);
    MPI_Query_thread(&answer);
    CHECK(level >= MPI_THREAD_SERIALIZED && answer == level);
    ask_if_main(&answer);
    EQUAL(answer, 1);
    pthread_t thread;
    pthread_create(&thread, NULL, ask_if_main, &answer);
    pthread_join(thread, NULL);
    EQUAL(answer, 0);

    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    MPI_Get_processor_name(name, &answer);
    gethostname(host, sizeof host);
    SAME_TEXT(name, host);
    EQUAL(answer, strlen(host));
    double before = MPI_Wtime();
    usleep(1000);
    CHECK(MPI_Wtime() > before && MPI_Wtick() > 0);
    EQUAL(MPI_Pcontrol(2, "for a profiler"), MPI_SUCCESS);
#ifdef OPEN_MPI
    EQUAL(MPIX_Query_cuda_support(), MPIX_CUDA_AWARE_SUPPORT);
    EQUAL(MPIX_Query_rocm_support(), MPIX_ROCM_AWARE_SUPPORT);
#endif

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_Init(NULL, NULL), MPI_ERR_OTHER);
    MPI_Finalize();
    expect_stage(1, 1);
}
