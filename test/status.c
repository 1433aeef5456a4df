// Setting, reading and converting statuses.
// ranks: 1
#include "support/check.h"

static const MPI_Count MANY = 5000000001;

static void expect(MPI_Status *status) {
    int value;
    MPI_Count count;
    MPI_Status_get_source(status, &value);
    CHECK(value == 3 && status->MPI_SOURCE == 3);
    MPI_Status_get_tag(status, &value);
    CHECK(value == 4 && status->MPI_TAG == 4);
    MPI_Status_get_error(status, &value);
    CHECK(value == MPI_ERR_IO && status->MPI_ERROR == MPI_ERR_IO);
    MPI_Test_cancelled(status, &value);
    CHECK(value);
    MPI_Get_count(status, MPI_SHORT, &value);
    EQUAL(value, MPI_UNDEFINED);
    MPI_Get_count_c(status, MPI_SHORT, &count);
    EQUAL(count, MANY);
    memset(status, 0, sizeof *status);
}

static void conversions(void) {
    MPI_Status status;
    MPI_Status_set_source(&status, 3);
    MPI_Status_set_tag(&status, 4);
    MPI_Status_set_error(&status, MPI_ERR_IO);
    MPI_Status_set_cancelled(&status, 1);
    MPI_Status_set_elements_c(&status, MPI_SHORT, MANY);
#ifndef OPEN_MPI
    expect(&status);
#else
    MPI_Fint array[MPI_F_STATUS_SIZE], second_array[MPI_F_STATUS_SIZE];
    MPI_F08_status record, second_record;
    MPI_Status_c2f(&status, array);
    MPI_Status_c2f08(&status, &record);
    CHECK(array[MPI_F_SOURCE] == 3 && array[MPI_F_TAG] == 4 && array[MPI_F_ERROR] == MPI_ERR_IO);
    CHECK(record.MPI_SOURCE == 3 && record.MPI_TAG == 4 && record.MPI_ERROR == MPI_ERR_IO);
    expect(&status);
    MPI_Status_f2f08(array, &second_record);
    MPI_Status_f082c(&second_record, &status);
    expect(&status);
    MPI_Status_f082f(&record, second_array);
    MPI_Status_f2c(second_array, &status);
    expect(&status);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK(MPI_F_STATUS_IGNORE && MPI_F_STATUS_IGNORE != MPI_F_STATUSES_IGNORE);
    CHECK(MPI_Status_c2f(&status, MPI_F_STATUS_IGNORE) == MPI_SUCCESS && MPI_F_STATUS_IGNORE[MPI_F_TAG] == 0);
    FAILS(MPI_Status_f2c(MPI_F_STATUSES_IGNORE, &status), MPI_ERR_ARG);
    CHECK(MPI_Status_c2f08(&status, MPI_F08_STATUS_IGNORE) == MPI_SUCCESS && MPI_F08_STATUS_IGNORE->MPI_TAG == 0);
    FAILS(MPI_Status_f082c(MPI_F08_STATUSES_IGNORE, &status), MPI_ERR_ARG);
#endif
}

/* Basic elements are counted through a type of several kinds, whole or not. */
static void partial_elements(void) {
    MPI_Datatype mixed;
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE}, &mixed);
    MPI_Type_commit(&mixed);
    for (int elements = 0, count; elements < 8; elements++) {
        MPI_Status status;
        MPI_Count large, older;
        if (elements % 2) MPI_Status_set_elements(&status, mixed, elements);
        if (elements % 2 == 0) MPI_Status_set_elements_x(&status, mixed, elements);
        MPI_Get_elements(&status, mixed, &count);
        MPI_Get_elements_c(&status, mixed, &large);
        MPI_Get_elements_x(&status, mixed, &older);
        CHECK(count == elements && large == elements && older == elements);
        MPI_Get_count(&status, mixed, &count);
        EQUAL(count, elements % 3 ? MPI_UNDEFINED : elements / 3);
        MPI_Get_count(&status, MPI_BYTE, &count);
        EQUAL(count, elements / 3 * 17 + ((int[]){0, 1, 9})[elements % 3]);
    }
    MPI_Type_free(&mixed);
}

int main(void) {
    start();
    conversions();
    partial_elements();
    MPI_Finalize();
}
