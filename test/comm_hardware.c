// Splitting by hardware. Each rank confines itself to one of two processors.
// ranks: 1 4
// one host
#include <sched.h>

#include "support/hints.h"
#include "support/members.h"

static MPI_Comm split(int type, const char *key, const char *value) {
    MPI_Comm made;
    MPI_Info info = key ? info_with(key, value) : MPI_INFO_NULL;
    MPI_Comm_split_type(WORLD, type, rank, info, &made);
    if (key) MPI_Info_free(&info);
    return made;
}

static const char *confinement(const char *resource) {
    MPI_Info info;
    MPI_Get_hw_resource_info(&info);
    const char *value = hint(info, resource);
    MPI_Info_free(&info);
    return value;
}

/* Returns on how many processors the ranks are. */
static int confine(void) {
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, WORLD);
    sched_setaffinity(0, sizeof allowed, &allowed);
    int used = CPU_COUNT(&allowed) > 1 ? 2 : 1, cpu = -1;
    if (used > 1) {
        SAME_TEXT(confinement("hwloc://PU"), "false");
#ifdef OPEN_MPI
        CHECK(split(OMPI_COMM_TYPE_HWTHREAD, NULL, NULL) == MPI_COMM_NULL);
#endif
    }
    for (int seen = 0; seen <= rank % used;) cpu++, seen += CPU_ISSET(cpu, &allowed) != 0;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    EQUAL(sched_setaffinity(0, sizeof one, &one), 0);
    return size > 1 ? used : 1;
}

int main(void) {
    start();
    const char *key = "mpi_hw_resource_type";
    MPI_Comm made;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &made);
    expect_peers(&made, size, size - 1, -1);
    made = split(rank % 2 ? MPI_UNDEFINED : MPI_COMM_TYPE_HW_GUIDED, key, "mpi_shared_memory");
    if (rank % 2 == 0) expect_peers(&made, of_parity(0), 0, 2);
    CHECK(made == MPI_COMM_NULL);
    CHECK(split(MPI_COMM_TYPE_HW_GUIDED, key, "abacus") == MPI_COMM_NULL);
    CHECK(split(MPI_COMM_TYPE_RESOURCE_GUIDED, NULL, NULL) == MPI_COMM_NULL);
    made = split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF");
    expect_peers(&made, 1, rank, 0);
    made = split(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD");
    expect_peers(&made, size, 0, 1);

    int used = confine();
    SAME_TEXT(confinement("hwloc://PU"), "true");
    SAME_TEXT(confinement("hwloc://Core"), "true");
    SAME_TEXT(confinement("hwloc://Package"), "true");
#ifdef OPEN_MPI
    made = split(OMPI_COMM_TYPE_HWTHREAD, NULL, NULL);
    expect_peers(&made, size / used, rank % used, used);
#endif
    made = split(MPI_COMM_TYPE_RESOURCE_GUIDED, key, "hwloc://PU");
    expect_peers(&made, size / used, rank % used, used);
    made = split(MPI_COMM_TYPE_HW_UNGUIDED, NULL, NULL);
    if (used > 1) {
        // The resource that it reports divides the ranks in the same way.
        MPI_Comm again = split(MPI_COMM_TYPE_HW_GUIDED, key, comm_hint(made, key));
        expect_peers(&again, size / used, rank % used, used);
        expect_peers(&made, size / used, rank % used, used);
    }
    CHECK(made == MPI_COMM_NULL);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    FAILS(MPI_Comm_split_type(WORLD, 99, 0, MPI_INFO_NULL, &made), MPI_ERR_ARG);
    MPI_Finalize();
}
