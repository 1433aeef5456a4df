/* A file that is said to be on NFS is read and written under locks. */
// ranks: 1
#include <fcntl.h>
#include <unistd.h>

#include "support/check.h"

int main(void) {
    MPI_File file;
    MPI_Request request;
    char seen = 0;
    int done;
    start();
    EQUAL(MPI_File_open(WORLD, "nfs:nfs.dat", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file), 0);
    int other = open("nfs.dat", O_RDWR);
    EQUAL(lockf(other, F_LOCK, 0), 0);
    MPI_File_iwrite_at(file, 0, "x", 1, MPI_CHAR, &request);
    usleep(50000);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done && read(other, &seen, 1) == 0);
    EQUAL(lockf(other, F_ULOCK, 0), 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(read(other, &seen, 1) == 1 && seen == 'x');
    MPI_File_close(&file);
    return MPI_Finalize();
}
