// MPI_T: control and performance variables, and the categories that hold them.
// ranks: 2
// one host
#include "support/hints.h"

#define OK(call) EQUAL(call, MPI_SUCCESS)

typedef unsigned long long number;

static char name[100], description[300];
static int name_length, description_length;
#define NAME name, (name_length = sizeof name, &name_length)
#define DESCRIPTION description, (description_length = sizeof description, &description_length)

static void expect_described(void) {
    CHECK(name_length == (int)strlen(name) + 1 && description_length == (int)strlen(description) + 1);
    CHECK(name_length > 1 && description_length > 10);
}

/* Everything is in exactly one category, and is found again by its name. */
static void catalog(void) {
    int categories, totals[4] = {0}, wanted[4], stamps[2], found, indexes[64], counts[3], class;
    OK(MPI_T_category_changed(&stamps[0]));
    OK(MPI_T_category_get_num(&categories));
    for (int category = 0, events; category < categories; category++) {
        OK(MPI_T_category_get_info(category, NAME, DESCRIPTION, &counts[0], &counts[1], &counts[2]));
        expect_described();
        OK(MPI_T_category_get_index(name, &found));
        EQUAL(found, category);
        OK(MPI_T_category_get_cvars(category, LENGTH(indexes), indexes));
        for (int i = 0; i < counts[0]; i++) {
            OK(MPI_T_cvar_get_info(indexes[i], NAME, NULL, NULL, NULL, DESCRIPTION, NULL, NULL));
            expect_described();
            OK(MPI_T_cvar_get_index(name, &found));
            EQUAL(found, indexes[i]);
        }
        OK(MPI_T_category_get_pvars(category, LENGTH(indexes), indexes));
        for (int i = 0; i < counts[1]; i++) {
            OK(MPI_T_pvar_get_info(indexes[i], NAME, NULL, &class, NULL, NULL, DESCRIPTION, NULL, NULL, NULL, NULL));
            expect_described();
            OK(MPI_T_pvar_get_index(name, class, &found));
            EQUAL(found, indexes[i]);
        }
        OK(MPI_T_category_get_num_events(category, &events));
        OK(MPI_T_category_get_events(category, LENGTH(indexes), indexes));
        for (int i = 0; i < events; i++) {
            OK(MPI_T_event_get_info(indexes[i], NAME, NULL, NULL, NULL, NULL, NULL, NULL, DESCRIPTION, NULL));
            expect_described();
            OK(MPI_T_event_get_index(name, &found));
            EQUAL(found, indexes[i]);
        }
        OK(MPI_T_category_get_categories(category, LENGTH(indexes), indexes));
        for (int i = 0; i < counts[2]; i++) CHECK(indexes[i] > category && indexes[i] < categories);
        for (int i = 0; i < 4; i++) totals[i] += i < 3 ? counts[i] : events;
    }
    OK(MPI_T_cvar_get_num(&wanted[0]));
    OK(MPI_T_pvar_get_num(&wanted[1]));
    wanted[2] = categories - 1;
    OK(MPI_T_event_get_num(&wanted[3]));
    for (int i = 0; i < 4; i++) CHECK(totals[i] == wanted[i] && totals[i] > 0);
    OK(MPI_T_category_changed(&stamps[1]));
    EQUAL(stamps[1], stamps[0]);
    EQUAL(MPI_T_cvar_get_index("no_such", &found), MPI_T_ERR_INVALID_NAME);
    EQUAL(MPI_T_category_get_num_events(categories, &found), MPI_T_ERR_INVALID_INDEX);
    EQUAL(MPI_T_cvar_get_num(NULL), MPI_T_ERR_INVALID);
}

static MPI_T_cvar_handle control(const char *called, MPI_Datatype wanted, MPI_T_enum *values) {
    int index, count;
    MPI_Datatype type;
    MPI_T_cvar_handle handle;
    OK(MPI_T_cvar_get_index(called, &index));
    OK(MPI_T_cvar_get_info(index, NULL, NULL, NULL, &type, values, NULL, NULL, NULL, NULL));
    OK(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count));
    CHECK(type == wanted && (count == 1) == (type != MPI_CHAR));
    return handle;
}

/* Turns the shared-memory collectives off, which `counters` then notices. */
static void controls(void) {
    MPI_T_enum values;
    MPI_T_cvar_handle after = control("coll_sm_after", MPI_UNSIGNED_LONG_LONG, &values), stale = after;
    number calls;
    OK(MPI_T_cvar_read(after, &calls));
    CHECK(calls == 0 && values == MPI_T_ENUM_NULL);
    OK(MPI_T_cvar_handle_free(&after));
    CHECK(after == MPI_T_CVAR_HANDLE_NULL);
    EQUAL(MPI_T_cvar_read(stale, &calls), MPI_T_ERR_INVALID_HANDLE);

    MPI_T_cvar_handle transports = control("btl", MPI_CHAR, NULL);
    OK(MPI_T_cvar_write(transports, "self,sm"));
    OK(MPI_T_cvar_read(transports, description));
    SAME_TEXT(description, "self,sm");

    MPI_T_cvar_handle shared = control("coll_sm_enable", MPI_INT, &values);
    int count, no = -1;
    OK(MPI_T_enum_get_info(values, &count, NAME));
    EQUAL(count, 2);
    OK(MPI_T_enum_get_item(values, 0, &no, NAME));
    SAME_TEXT(name, "false");
    name_length = 3;
    OK(MPI_T_enum_get_item(values, 1, NULL, name, &name_length));
    SAME_TEXT(name, "tr");
    OK(MPI_T_cvar_write(shared, &no));
    start();
    EQUAL(MPI_T_cvar_write(shared, &count), MPI_T_ERR_CVAR_SET_NEVER);
    OK(MPI_T_cvar_read(shared, &count));
    EQUAL(count, 0);
}

static MPI_T_pvar_session session;

static MPI_T_pvar_handle variable(const char *called, int class) {
    int index, count;
    MPI_T_pvar_handle handle;
    OK(MPI_T_pvar_get_index(called, class, &index));
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    EQUAL(count, 1);
    return handle;
}

static number value_of(MPI_T_pvar_handle handle) {
    number value;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void levels(void) {
    MPI_T_pvar_handle posted = variable("pml_posted_recvq_length", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = variable("pml_unexpected_msgq_length", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Request requests[3];
    for (int tag = 0; tag < 3; tag++) MPI_Irecv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
    EQUAL(value_of(posted), 3);
    for (int tag = 4; tag >= 0; tag--) MPI_Send(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    EQUAL(value_of(posted), 0);
    // The other rank may be ahead, by one message.
    CHECK(value_of(unexpected) == 2 || value_of(unexpected) == 3);
    EQUAL(MPI_T_pvar_stop(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    EQUAL(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
}

static void broadcast(void) { MPI_Bcast(description, 200, MPI_CHAR, 0, WORLD); }

static void counters(void) {
    MPI_T_pvar_handle bytes = variable("btl_sm_bytes_moved", MPI_T_PVAR_CLASS_AGGREGATE);
    number each = rank == 0 ? 200 : 0, value = 1000;
    MPI_Barrier(WORLD);
    broadcast();
    EQUAL(value_of(bytes), 0);
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    broadcast();
    OK(MPI_T_pvar_stop(session, bytes));
    broadcast();
    EQUAL(value_of(bytes), each);
    OK(MPI_T_pvar_write(session, bytes, &value));
    OK(MPI_T_pvar_start(session, bytes));
    broadcast();
    OK(MPI_T_pvar_readreset(session, bytes, &value));
    EQUAL(value, 1000 + each);
    broadcast();
    EQUAL(value_of(bytes), each);
    OK(MPI_T_pvar_reset(session, bytes));
    EQUAL(value_of(bytes), 0);
    OK(MPI_T_pvar_handle_free(session, &bytes));
    CHECK(bytes == MPI_T_PVAR_HANDLE_NULL);
}

int main(void) {
    int level, count;
    setenv("OMPI_MCA_coll_sm_after", "0", 1);
    EQUAL(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    for (int users = 0; users < 2; users++) OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &level));
    EQUAL(level, MPI_THREAD_MULTIPLE);
    OK(MPI_T_finalize());
    catalog();
    controls();
    OK(MPI_T_pvar_session_create(&session));
    levels();
    counters();
    MPI_Finalize();
    MPI_T_pvar_session stale = session;
    OK(MPI_T_pvar_session_free(&session));
    CHECK(session == MPI_T_PVAR_SESSION_NULL);
    EQUAL(MPI_T_pvar_start(stale, MPI_T_PVAR_ALL_HANDLES), MPI_T_ERR_INVALID_SESSION);
    OK(MPI_T_finalize());
    EQUAL(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
}
