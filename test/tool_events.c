// MPI_T: events, their source, and what happens to those that no callback is safe enough for.
// ranks: 3
#include <pthread.h>

#include "support/hints.h"

#define OK(call) EQUAL(call, MPI_SUCCESS)

static int calls, values[3], freed;
static MPI_Count when, dropped;
static MPI_T_event_registration registration;

static void on_event(MPI_T_event_instance instance, MPI_T_event_registration from, MPI_T_cb_safety needed, void *level) {
    int source, first;
    CHECK(from == registration && needed <= (intptr_t)level);
    OK(MPI_T_event_copy(instance, values));
    OK(MPI_T_event_read(instance, 0, &first));
    EQUAL(first, values[0]);
    EQUAL(MPI_T_event_read(instance, 3, &first), MPI_T_ERR_INVALID_INDEX);
    OK(MPI_T_event_get_timestamp(instance, &when));
    OK(MPI_T_event_get_source(instance, &source));
    EQUAL(source, 0);
    calls++;
}

static void on_drop(MPI_Count count, MPI_T_event_registration from, int source, MPI_T_cb_safety needed, void *state) {
    (void)state;
    CHECK(from == registration && source == 0 && needed == MPI_T_CB_REQUIRE_THREAD_SAFE);
    dropped += count;
}

static void on_free(MPI_T_event_registration from, MPI_T_cb_safety needed, void *state) {
    CHECK(from == registration && needed <= MPI_T_CB_REQUIRE_THREAD_SAFE);
    ++*(int *)state;
}

static void listen_at(MPI_T_cb_safety level) {
    OK(MPI_T_event_register_callback(registration, level, MPI_INFO_NULL, (void *)(intptr_t)level, on_event));
}

static int listen_for(const char *name) {
    int index;
    OK(MPI_T_event_get_index(name, &index));
    OK(MPI_T_event_handle_alloc(index, NULL, MPI_INFO_NULL, &registration));
    listen_at(MPI_T_CB_REQUIRE_NONE);
    calls = 0;
    return index;
}

static void make_and_free(void) {
    MPI_Comm comm;
    MPI_Comm_split(WORLD, rank == 0, -rank, &comm);
    MPI_Comm_free(&comm);
}

static void expect_no_hints(MPI_Info *info) {
    int keys;
    MPI_Info_get_nkeys(*info, &keys);
    EQUAL(keys, 0);
    MPI_Info_free(info);
}

static void descriptions(int index) {
    MPI_Datatype types[4];
    MPI_Aint places[4];
    MPI_T_enum names;
    MPI_Info info, unknown = info_with("colour", "red");
    char name[40];
    int count = 4, length = sizeof name, bind;
    OK(MPI_T_event_get_info(index, NULL, NULL, NULL, types, places, &count, &names, &info, NULL, NULL, &bind));
    CHECK(count == 3 && types[2] == MPI_INT && places[2] == 8 && bind == MPI_T_BIND_NO_OBJECT);
    expect_no_hints(&info);
    OK(MPI_T_enum_get_item(names, 1, NULL, name, &length));
    SAME_TEXT(name, "size");
    OK(MPI_T_event_handle_set_info(registration, unknown));
    OK(MPI_T_event_handle_get_info(registration, &info));
    expect_no_hints(&info);
    OK(MPI_T_event_callback_set_info(registration, MPI_T_CB_REQUIRE_NONE, unknown));
    OK(MPI_T_event_callback_get_info(registration, MPI_T_CB_REQUIRE_NONE, &info));
    expect_no_hints(&info);
    EQUAL(MPI_T_event_callback_set_info(registration, 9, unknown), MPI_T_ERR_INVALID);
    MPI_Info_free(&unknown);

    MPI_Count rate, most;
    OK(MPI_T_source_get_num(&count));
    EQUAL(count, 1);
    length = sizeof name;
    OK(MPI_T_source_get_info(0, name, &length, NULL, NULL, NULL, &rate, &most, NULL));
    CHECK(!strcmp(name, "process") && rate == 1000000000 && most > when);
}

static void *second_thread(void *result) {
    MPI_Comm_rank(WORLD, result);
    return NULL;
}

int main(void) {
    int level;
    OK(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &level));
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    learn_place();
    for (int round = 0; round < 2; round++) {
        descriptions(listen_for(round ? "mpi_comm_freed" : "mpi_comm_created"));
        MPI_Count before, after;
        OK(MPI_T_source_get_timestamp(0, &before));
        make_and_free();
        OK(MPI_T_source_get_timestamp(0, &after));
        CHECK(calls == 1 && before <= when && when <= after);
        CHECK(values[0] == (rank == 1) && values[1] == (rank ? 2 : 1) && values[2] == 0);
        OK(MPI_T_event_handle_free(registration, &freed, on_free));
        make_and_free();
        CHECK(calls == 1 && freed == round + 1);
        EQUAL(MPI_T_event_handle_free(registration, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);
    }

    listen_for("mpi_error_raised");
    OK(MPI_T_event_set_dropped_handler(registration, on_drop));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Send(NULL, 0, MPI_INT, 0, -5, WORLD);
    CHECK(calls == 1 && values[0] == MPI_ERR_TAG);
    pthread_t thread;
    pthread_create(&thread, NULL, second_thread, &level);
    pthread_join(thread, NULL);
    for (int i = 0; i < 2; i++) MPI_Send(NULL, 0, MPI_INT, 0, -5, WORLD);
    listen_at(MPI_T_CB_REQUIRE_THREAD_SAFE);
    MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD);
    CHECK(calls == 2 && values[0] == MPI_ERR_RANK && dropped == 2);
    OK(MPI_T_finalize());
    MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD);
    EQUAL(calls, 2);
    MPI_Finalize();
}
