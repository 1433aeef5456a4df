// Error handlers, and the classes, codes and strings that a program adds.
// ranks: 1
#include "support/hints.h"

static MPI_Comm heard_on;
static int heard;

static void listen(MPI_Comm *comm, int *code, ...) { heard_on = *comm, heard = *code; }

static const char *text_of(int code) {
    static char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    EQUAL(length, strlen(text));
    return text;
}

static void handlers(int old_names) {
    MPI_Errhandler handler, got;
    MPI_Comm parent, child;
    MPI_Comm_dup(WORLD, &parent);
    (old_names ? MPI_Errhandler_get : MPI_Comm_get_errhandler)(parent, &got);
    CHECK(got == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&got);
    (old_names ? MPI_Errhandler_create : MPI_Comm_create_errhandler)(listen, &handler);
    (old_names ? MPI_Errhandler_set : MPI_Comm_set_errhandler)(parent, handler);
    MPI_Comm_split(parent, 0, 0, &child);
    MPI_Comm_get_errhandler(child, &got);
    CHECK(got == handler);
    MPI_Errhandler_free(&got);
    MPI_Errhandler_free(&handler);
    CHECK(handler == MPI_ERRHANDLER_NULL);
    MPI_Comm_free(&parent);

    FAILS(MPI_Send(NULL, 0, MPI_INT, size, 0, child), MPI_ERR_RANK);
    CHECK(heard_on == child && class_of(heard) == MPI_ERR_RANK);
    EQUAL(MPI_Comm_call_errhandler(child, MPI_ERR_IO), MPI_SUCCESS);
    EQUAL(heard, MPI_ERR_IO);
    MPI_Comm_free(&child);
}

static void additions(void) {
    int class, code, *last, found;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    CHECK(class > MPI_ERR_LASTCODE && code != class);
    EQUAL(class_of(code), class);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(found && *last >= class);
    SAME_TEXT(text_of(code), "");
    MPI_Add_error_string(code, "the mesh is tangled");
    SAME_TEXT(text_of(code), "the mesh is tangled");

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_Add_error_string(MPI_ERR_TAG, "mine"), MPI_ERR_ARG);
    CHECK(MPI_Remove_error_code(code) != MPI_SUCCESS && MPI_Remove_error_class(class) != MPI_SUCCESS);
    EQUAL(MPI_Remove_error_string(code), MPI_SUCCESS);
    SAME_TEXT(text_of(code), "");
    EQUAL(MPI_Remove_error_code(code), MPI_SUCCESS);
    EQUAL(MPI_Remove_error_class(class), MPI_SUCCESS);
    FAILS(MPI_Error_class(code, &found), MPI_ERR_ARG);
    FAILS(MPI_Add_error_code(class, &code), MPI_ERR_ARG);
}

int main(void) {
    for (int class = MPI_SUCCESS; class <= MPI_ERR_ERRHANDLER; class++) {
        EQUAL(class_of(class), class);
        CHECK(*text_of(class));
    }
    start();
    handlers(0);
    handlers(1);
    additions();
    MPI_Finalize();
}
