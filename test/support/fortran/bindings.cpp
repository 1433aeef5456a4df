// Open MPI 4.1's mpi.h brings the C++ bindings, whose functions in libmpi_cxx this program calls.
#include <cassert>
#include <mpi.h>

static void append(const void *left, void *right, int count, const MPI::Datatype &datatype) {
    assert(count == 1 && datatype.Get_size() == sizeof(int));
    *static_cast<int *>(right) += 10 * *static_cast<const int *>(left);
}

int main() {
    MPI_Init(nullptr, nullptr);
    assert(MPI_Comm(MPI::Intracomm()) == MPI_COMM_NULL);
    MPI::Intracomm world(MPI_COMM_WORLD);
    MPI::Op op;
    op.Init(append, false);
    int digit = world.Get_rank() + 1, digits;
    world.Allreduce(&digit, &digits, 1, MPI_INT, op);
    assert(digits == 12);

    MPI::Datatype pair = MPI::Datatype(MPI_INT).Create_contiguous(2);
    pair.Free();
    MPI::Win win = MPI::Win::Create(&digit, sizeof digit, 1, MPI_INFO_NULL, world);
    win.Free();
    assert(MPI_Datatype(pair) == MPI_DATATYPE_NULL && MPI_Win(win) == MPI_WIN_NULL);
    return MPI_Finalize();
}
