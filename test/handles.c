// Handles as integers, and back.
// ranks: 1
#include "support/check.h"

#define SURVIVES(Name, to, from, handle) (MPI_##Name##_##from(MPI_##Name##_##to(handle)) == (handle))
#ifdef OPEN_MPI
#define KEPT(Name, handle) (SURVIVES(Name, toint, fromint, handle) && SURVIVES(Name, c2f, f2c, handle))
#else
#define KEPT(Name, handle) SURVIVES(Name, toint, fromint, handle)
#endif
/* The two handles of one type keep their identities through each pair of calls. */
#define ROUND_TRIPS(Name, a, b) CHECK(KEPT(Name, a) && KEPT(Name, b))

static void no_handler(MPI_Comm *comm, int *code, ...) { EQUAL(comm && code, 0); }
static void no_op(void *in, void *inout, int *len, MPI_Datatype *type) { EQUAL(in && inout && len && type, 0); }

int main(void) {
    start();
    MPI_Comm comm;
    MPI_Datatype type, kind;
    MPI_Errhandler handler;
    MPI_Group group;
    MPI_Info info;
    MPI_Message message;
    MPI_Op op;
    MPI_Request request;
    MPI_Session session;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_create_f90_integer(5, &kind);
    MPI_Comm_create_errhandler(no_handler, &handler);
    MPI_Comm_group(WORLD, &group);
    MPI_Info_create(&info);
    MPI_Issend(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
    MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Op_create(no_op, 1, &op);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);

    ROUND_TRIPS(Comm, comm, MPI_COMM_NULL);
    ROUND_TRIPS(Comm, WORLD, MPI_COMM_SELF);
    ROUND_TRIPS(Type, type, MPI_DATATYPE_NULL);
    ROUND_TRIPS(Type, kind, MPI_DOUBLE);
    ROUND_TRIPS(Errhandler, handler, MPI_ERRORS_RETURN);
    ROUND_TRIPS(Group, group, MPI_GROUP_EMPTY);
    ROUND_TRIPS(Info, info, MPI_INFO_ENV);
    ROUND_TRIPS(Message, message, MPI_MESSAGE_NO_PROC);
    ROUND_TRIPS(Op, op, MPI_SUM);
    ROUND_TRIPS(Request, request, MPI_REQUEST_NULL);
    ROUND_TRIPS(Session, session, MPI_SESSION_NULL);
#ifdef OPEN_MPI
    // Open MPI's mpif.h has these.
    EQUAL(MPI_Comm_c2f(MPI_COMM_SELF), 1);
    EQUAL(MPI_Type_c2f(MPI_DOUBLE_PRECISION), 17);
#else
    EQUAL(MPI_Comm_toint(MPI_COMM_SELF), 0x102);
    EQUAL(MPI_Type_toint(MPI_DOUBLE_PRECISION), 0x21c);
#endif

    int stale = MPI_Comm_toint(comm);
    MPI_Comm_free(&comm);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_Comm_size(MPI_Comm_fromint(stale), &size), MPI_ERR_COMM);
    MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Session_finalize(&session);
    MPI_Finalize();
}
