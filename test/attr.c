// Attributes of communicators and datatypes, under their present and their old names.
// ranks: 2
#include "support/check.h"

/* The values that have been deleted, a decimal digit each. */
static long deleted;
static int refuse;

static int note_deletion(void *value, void *state) {
    CHECK(state == &deleted);
    if (refuse) return MPI_ERR_OTHER;
    deleted = 10 * deleted + (intptr_t)value;
    return MPI_SUCCESS;
}

static int copy_plus_one(void *in, void *out, int *flag) {
    *(intptr_t *)out = (intptr_t)in + 1;
    *flag = 1;
    return refuse ? MPI_ERR_OTHER : MPI_SUCCESS;
}

/* One body for each kind of object and each set of names. */
#define LIFE(name, Handle, original, dup, free, create_keyval, free_keyval, set, get, delete, NULL_COPY, DUP)          \
    static int name##_copy(Handle old, int key, void *state, void *in, void *out, int *flag) {                         \
        void *value;                                                                                                   \
        get(old, key, &value, flag);                                                                                   \
        CHECK(*flag && value == in && state == &deleted);                                                              \
        return copy_plus_one(in, out, flag);                                                                           \
    }                                                                                                                  \
    static int name##_delete(Handle object, int key, void *value, void *state) {                                       \
        CHECK(object != original && key != MPI_KEYVAL_INVALID);                                                        \
        return note_deletion(value, state);                                                                            \
    }                                                                                                                  \
    static intptr_t name##_value(Handle object, int key) {                                                             \
        intptr_t value;                                                                                                \
        int found;                                                                                                     \
        get(object, key, &value, &found);                                                                              \
        return found ? value : -1;                                                                                     \
    }                                                                                                                  \
    static void name(void) {                                                                                           \
        CASE(#name);                                                                                                   \
        int keys[3];                                                                                                   \
        create_keyval(name##_copy, name##_delete, &keys[0], &deleted);                                                 \
        create_keyval(NULL_COPY, name##_delete, &keys[1], &deleted);                                                   \
        create_keyval(DUP, name##_delete, &keys[2], &deleted);                                                         \
        Handle object, copy;                                                                                           \
        dup(original, &object);                                                                                        \
        EQUAL(name##_value(object, keys[0]), -1);                                                                      \
        deleted = 0;                                                                                                   \
        set(object, keys[0], (void *)9);                                                                               \
        for (intptr_t i = 0; i < 3; i++) set(object, keys[i], (void *)(2 * i + 1));                                    \
        EQUAL(deleted, 9);                                                                                             \
        refuse = 1;                                                                                                    \
        CHECK(dup(object, &copy) != MPI_SUCCESS);                                                                      \
        CHECK(delete(object, keys[0]) != MPI_SUCCESS);                                                                 \
        refuse = 0;                                                                                                    \
        dup(object, &copy);                                                                                            \
        for (int i = 0; i < 3; i++) EQUAL(name##_value(copy, keys[i]), ((int[]){2, -1, 5})[i]);                        \
        delete(object, keys[1]);                                                                                       \
        EQUAL(name##_value(object, keys[1]), -1);                                                                      \
        /* A key outlives its handle, and a copy of the handle, while an attribute has it. */                          \
        EQUAL(free_keyval(&(int){keys[0]}), MPI_SUCCESS);                                                              \
        for (int i = 0; i < 3; i++) EQUAL(free_keyval(&keys[i]), MPI_SUCCESS);                                         \
        EQUAL(keys[0], MPI_KEYVAL_INVALID);                                                                            \
        free(&copy);                                                                                                   \
        free(&object);                                                                                                 \
        EQUAL(deleted, 935251);                                                                                        \
    }

LIFE(of_comm, MPI_Comm, WORLD, MPI_Comm_dup, MPI_Comm_free, MPI_Comm_create_keyval, MPI_Comm_free_keyval,
     MPI_Comm_set_attr, MPI_Comm_get_attr, MPI_Comm_delete_attr, MPI_COMM_NULL_COPY_FN, MPI_COMM_DUP_FN)
LIFE(by_old_names, MPI_Comm, WORLD, MPI_Comm_dup, MPI_Comm_free, MPI_Keyval_create, MPI_Keyval_free, MPI_Attr_put,
     MPI_Attr_get, MPI_Attr_delete, MPI_NULL_COPY_FN, MPI_DUP_FN)
LIFE(of_type, MPI_Datatype, MPI_INT, MPI_Type_dup, MPI_Type_free, MPI_Type_create_keyval, MPI_Type_free_keyval,
     MPI_Type_set_attr, MPI_Type_get_attr, MPI_Type_delete_attr, MPI_TYPE_NULL_COPY_FN, MPI_TYPE_DUP_FN)

static int predefined(int key) { return *(int *)of_comm_value(WORLD, key); }

/* MPI still works in the callbacks of MPI_COMM_SELF. */
static int at_finalize(MPI_Comm comm, int key, void *value, void *state) {
    int finalized;
    MPI_Finalized(&finalized);
    CHECK(!finalized && comm == MPI_COMM_SELF && key != MPI_KEYVAL_INVALID);
    MPI_Barrier(WORLD);
    return note_deletion(value, state);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    of_comm();
    by_old_names();
    of_type();
    CHECK(predefined(MPI_TAG_UB) >= 32767 && predefined(MPI_UNIVERSE_SIZE) >= size);
    EQUAL(predefined(MPI_IO), MPI_ANY_SOURCE);
    EQUAL(predefined(MPI_APPNUM), 0);
    FAILS(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
    int key;
    for (intptr_t value = 1; value <= 3; value++) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, &deleted);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)value);
    }
    FAILS(MPI_Type_set_attr(MPI_INT, key, NULL), MPI_ERR_KEYVAL);
    deleted = 0;
    MPI_Finalize();
    EQUAL(deleted, 321);
}
