/* Packing in external32: the standard's sizes and bytes. */
// ranks: 1
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stddef.h>
#include <wchar.h>

#include "support/check.h"

static const char REP[] = "external32";

static void sizes(void) {
    const struct {
        int size;
        MPI_Datatype types[20];
    } table[] = {
        {1, {MPI_PACKED, MPI_BYTE, MPI_CHAR, MPI_UNSIGNED_CHAR, MPI_SIGNED_CHAR, MPI_C_BOOL, MPI_CXX_BOOL, MPI_INT8_T,
             MPI_UINT8_T, MPI_CHARACTER, MPI_INTEGER1}},
        {2, {MPI_WCHAR, MPI_SHORT, MPI_UNSIGNED_SHORT, MPI_INT16_T, MPI_UINT16_T, MPI_INTEGER2}},
        {4, {MPI_INT, MPI_UNSIGNED, MPI_LONG, MPI_UNSIGNED_LONG, MPI_FLOAT, MPI_INT32_T, MPI_UINT32_T, MPI_LOGICAL,
             MPI_INTEGER, MPI_REAL, MPI_INTEGER4, MPI_REAL4}},
        {6, {MPI_SHORT_INT}},
        {8, {MPI_LONG_LONG, MPI_UNSIGNED_LONG_LONG, MPI_DOUBLE, MPI_INT64_T, MPI_UINT64_T, MPI_AINT, MPI_COUNT,
             MPI_OFFSET, MPI_C_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_DOUBLE_PRECISION, MPI_COMPLEX, MPI_INTEGER8,
             MPI_REAL8, MPI_COMPLEX8, MPI_LONG_INT, MPI_FLOAT_INT, MPI_2INT, MPI_2REAL}},
        {12, {MPI_DOUBLE_INT}},
        {16, {MPI_LONG_DOUBLE, MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_REAL16,
              MPI_COMPLEX16, MPI_2DOUBLE_PRECISION}},
        {20, {MPI_LONG_DOUBLE_INT}},
        {32, {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX, MPI_COMPLEX32}},
    };
    for (int row = 0; row < LENGTH(table); row++) {
        for (const MPI_Datatype *type = table[row].types; *type; type++) {
            MPI_Aint bytes;
            MPI_Count large;
            MPI_Type_get_name(*type, context, &(int){0});
            MPI_Pack_external_size(REP, 3, *type, &bytes);
            MPI_Pack_external_size_c(REP, 1LL << 33, *type, &large);
            EQUAL(bytes, 3 * table[row].size);
            EQUAL(large, (long long)table[row].size << 33);
        }
    }
}

/* The values pack to the bytes that `hex` gives, and those unpack to values that pack the same. */
static void packs(const void *values, int count, MPI_Datatype type, const char *hex, void *unpacked) {
    unsigned char packed[200], again[200];
    char text[400] = "";
    MPI_Aint end = 1, position = 1;
    MPI_Count large = 1;
    CASE("for %s", hex);
    FAILS(MPI_Pack_external(REP, values, count, type, packed, sizeof packed, &end), MPI_SUCCESS);
    for (int i = 1; i < end; i++) sprintf(text + 2 * (i - 1), "%02x", packed[i]);
    CHECK(strcmp(text, hex) == 0);
    MPI_Unpack_external(REP, packed, end, &position, unpacked, count, type);
    EQUAL(position, end);
    MPI_Pack_external_c(REP, unpacked, count, type, again, end, &large);
    CHECK(large == end && memcmp(again + 1, packed + 1, end - 1) == 0);
}

#define PACKS(c_type, type, hex, value)                                                                                \
    do {                                                                                                               \
        c_type given = value, back = 1;                                                                                \
        packs(&given, 1, type, hex, &back);                                                                            \
        CHECK(back == given);                                                                                          \
    } while (0)

static void scalars(void) {
    PACKS(char, MPI_CHAR, "41", 'A');
    PACKS(short, MPI_SHORT, "fffe", -2);
    PACKS(wchar_t, MPI_WCHAR, "f0ac", 0xf0ac);
    PACKS(long, MPI_LONG, "80000000", INT32_MIN);
    PACKS(unsigned long, MPI_UNSIGNED_LONG, "fffffffe", UINT32_MAX - 1);
    PACKS(long long, MPI_LONG_LONG, "0102030405060708", 0x0102030405060708);
    PACKS(double, MPI_DOUBLE, "c004000000000000", -2.5);
    PACKS(float complex, MPI_C_COMPLEX, "3f80000040000000", 1 + 2 * I);
    PACKS(long double, MPI_LONG_DOUBLE, "bfff8000000000000002000000000000", -1.5L - 0x1p-63L);
    PACKS(long double, MPI_LONG_DOUBLE, "00000000000000000000000000000000", 0);
    PACKS(long double, MPI_LONG_DOUBLE, "00004000000000000000000000000000", LDBL_MIN / 4);
    PACKS(long double, MPI_LONG_DOUBLE, "7fff0000000000000000000000000000", INFINITY);
}

/* The compiler's own conversion is the reference. */
static void binary128_is_rounded(void) {
#ifdef __x86_64__
    for (int trial = 0; trial < 20000; trial++) {
        uint64_t halves[] = {mix(seed++), mix(seed++)};
        if (below(2)) halves[0] = halves[0] >> 48 << 48;
        if (below(2)) halves[0] |= ~0ul << 49, halves[1] |= ~0ul >> 16;
        if (below(2)) halves[1] = (halves[1] & 0x8000ffffffffffff) | (uint64_t[]){0, 0x7ffe, 0x7fff}[below(3)] << 48;
        uint64_t packed[] = {__builtin_bswap64(halves[1]), __builtin_bswap64(halves[0])};
        __float128 exact;
        long double got;
        memcpy(&exact, halves, sizeof exact);
        MPI_Unpack_external_c(REP, packed, sizeof packed, &(MPI_Count){0}, &got, 1, MPI_LONG_DOUBLE);
        CASE("for %016lx%016lx", halves[1], halves[0]);
        CHECK(exact != exact ? isnan(got) : got == (long double)exact);
    }
#endif
}

static void records(void) {
    struct record {
        char letter;
        struct {
            long value;
            int index;
        } pairs[2];
        short number;
    } given[] = {{'a', {{-1, 2}, {3, 4}}, 5}, {'b', {{6, 7}, {8, 9}}, 10}}, back[2] = {0};
    MPI_Aint places[] = {0, offsetof(struct record, pairs), offsetof(struct record, number)};
    MPI_Datatype type;
    MPI_Type_create_struct(3, (int[]){1, 2, 1}, places, (MPI_Datatype[]){MPI_CHAR, MPI_LONG_INT, MPI_SHORT}, &type);
    MPI_Type_commit(&type);
    packs(given, 2, type, "61ffffffff000000020000000300000004000562000000060000000700000008" "00000009000a", back);
    CHECK(back[0].pairs[0].value == -1 && back[1].pairs[1].index == 9 && back[1].number == 10);
    MPI_Type_free(&type);
}

static void errors(void) {
    char packed[8];
    MPI_Aint position = 0;
    FAILS(MPI_Pack_external(REP, &(long){1L << 31}, 1, MPI_LONG, packed, 8, &position), MPI_ERR_CONVERSION);
    FAILS(MPI_Pack_external(REP, &(wchar_t){0x1f600}, 1, MPI_WCHAR, packed, 8, &position), MPI_ERR_CONVERSION);
    FAILS(MPI_Pack_external(REP, &rank, 1, MPI_INT, packed, 3, &position), MPI_ERR_TRUNCATE);
    FAILS(MPI_Unpack_external(REP, packed, 3, &position, &(int){0}, 1, MPI_INT), MPI_ERR_TRUNCATE);
    FAILS(MPI_Pack_external("external64", &rank, 1, MPI_INT, packed, 8, &position), MPI_ERR_UNSUPPORTED_DATAREP);
    EQUAL(position, 0);
    FAILS(MPI_Pack_external(REP, &rank, 1, MPI_INT, packed, 8, &(MPI_Aint){-1}), MPI_ERR_ARG);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    sizes();
    scalars();
    binary128_is_rounded();
    records();
    errors();
    return MPI_Finalize();
}
