/* Each predefined operation on each type that it is defined for, at every length and alignment, against C. */
// ranks: 1
#include "support/check.h"

#include <complex.h>
#include <stdbool.h>

enum { MOST = 150 };
__extension__ typedef __int128 int128;

/* `a` and `b` are the operands in `result`. Integers take any bits, so that sums and products wrap. */
#define TRY(type, datatype, op, random, same, result)                                                                  \
    for (int count = 0; count < MOST; count += 1 + count / 16) {                                                       \
        static char left[MOST * sizeof(type) + 16], right[MOST * sizeof(type) + 16];                                   \
        type wanted[MOST], a, b;                                                                                       \
        char *in = left + below(16), *inout = right + below(16);                                                       \
        CASE("%s on %d of %s", #op, count, #datatype);                                                                 \
        for (int i = 0; i <= count; i++) {                                                                             \
            a = random, b = random;                                                                                    \
            memcpy(in + i * sizeof a, &a, sizeof a), memcpy(inout + i * sizeof b, &b, sizeof b);                       \
            wanted[i] = i < count ? (result) : b;                                                                      \
        }                                                                                                              \
        if (count % 2) MPI_Reduce_local(in, inout, count, datatype, op);                                               \
        else MPI_Reduce_local_c(in, inout, count, datatype, op);                                                       \
        for (int i = 0; i <= count; i++) {                                                                             \
            a = wanted[i], memcpy(&b, inout + i * sizeof b, sizeof b);                                                 \
            CHECK(same);                                                                                               \
        }                                                                                                              \
    }

#define BITS(type) (type)(below(4) ? mix(seed++) : 0)
#define SMALL(type) ((type)(below(2001) - 1000) / 8)
#define ORDERED(type, datatype, random)                                                                                \
    TRY(type, datatype, MPI_MAX, random, a == b, a > b ? a : b)                                                        \
    TRY(type, datatype, MPI_MIN, random, a == b, a < b ? a : b)
#define ARITHMETIC(type, datatype, random)                                                                             \
    TRY(type, datatype, MPI_SUM, random, a == b, a + b)                                                                \
    TRY(type, datatype, MPI_PROD, random, a == b, a * b)
#define LOGICAL(type, datatype, random)                                                                                \
    TRY(type, datatype, MPI_LAND, random, a == b, (type)(a && b))                                                      \
    TRY(type, datatype, MPI_LOR, random, a == b, (type)(a || b))                                                       \
    TRY(type, datatype, MPI_LXOR, random, a == b, (type)(!a != !b))
#define BITWISE(type, datatype)                                                                                        \
    TRY(type, datatype, MPI_BAND, BITS(type), a == b, (type)(a & b))                                                   \
    TRY(type, datatype, MPI_BOR, BITS(type), a == b, (type)(a | b))                                                    \
    TRY(type, datatype, MPI_BXOR, BITS(type), a == b, (type)(a ^ b))

/* Each defines a function that tries one C type under the datatype that it is given. */
#define INTEGER(name, type)                                                                                            \
    static void name(MPI_Datatype datatype, int logical) {                                                             \
        ORDERED(type, datatype, BITS(type)) BITWISE(type, datatype)                                                    \
        TRY(type, datatype, MPI_SUM, BITS(type), a == b, (type)((__uint128_t)a + (__uint128_t)b))                      \
        TRY(type, datatype, MPI_PROD, BITS(type), a == b, (type)((__uint128_t)a * (__uint128_t)b))                     \
        if (logical) { LOGICAL(type, datatype, BITS(type)) }                                                           \
    }
#define FLOATING(name, type)                                                                                           \
    static void name(MPI_Datatype datatype) { ORDERED(type, datatype, SMALL(type) / 3) ARITHMETIC(type, datatype, SMALL(type) / 3) }
#define COMPLEX(name, type)                                                                                            \
    static void name(MPI_Datatype datatype) { ARITHMETIC(type complex, datatype, SMALL(type) + SMALL(type) * I) }
#define PAIR(name, value_type, index_type)                                                                             \
    static void name(MPI_Datatype datatype) {                                                                          \
        typedef struct { value_type value; index_type index; } pair;                                                   \
        for (int most = 0; most < 2; most++) {                                                                         \
            TRY(pair, datatype, most ? MPI_MAXLOC : MPI_MINLOC, ((pair){below(5) - 2, below(100)}),                    \
                a.value == b.value && a.index == b.index,                                                              \
                a.value == b.value ? (a.index < b.index ? a : b) : (a.value > b.value) == most ? a : b)                \
        }                                                                                                              \
    }

INTEGER(i8, int8_t) INTEGER(i16, int16_t) INTEGER(i32, int32_t) INTEGER(i64, int64_t) INTEGER(i128, int128)
INTEGER(u8, uint8_t) INTEGER(u16, uint16_t) INTEGER(u32, uint32_t) INTEGER(u64, uint64_t)
FLOATING(f32, float) FLOATING(f64, double) FLOATING(extended, long double) FLOATING(f128, _Float128)
COMPLEX(c32, float) COMPLEX(c64, double) COMPLEX(c_extended, long double) COMPLEX(c128, _Float128)
PAIR(short_int, short, int) PAIR(int_int, int, int) PAIR(long_int, long, int) PAIR(float_int, float, int)
PAIR(double_int, double, int) PAIR(extended_int, long double, int) PAIR(floats, float, float) PAIR(doubles, double, double)

static void booleans(MPI_Datatype datatype) { LOGICAL(bool, datatype, below(2)) }
static void logicals(MPI_Datatype datatype) { LOGICAL(int, datatype, below(2)) }
static void bytes(void) { BITWISE(uint8_t, MPI_BYTE) }

static void never(void *in, void *inout, int *count, MPI_Datatype *type) { CHECK(!in && !inout && !count && !type); }

int main(void) {
    start();
    i8(MPI_SIGNED_CHAR, 1), i8(MPI_INT8_T, 1), i8(MPI_INTEGER1, 0), u8(MPI_UNSIGNED_CHAR, 1), u8(MPI_UINT8_T, 1);
    i16(MPI_SHORT, 1), i16(MPI_INT16_T, 1), i16(MPI_INTEGER2, 0), u16(MPI_UNSIGNED_SHORT, 1), u16(MPI_UINT16_T, 1);
    i32(MPI_INT, 1), i32(MPI_INT32_T, 1), i32(MPI_INTEGER, 0), i32(MPI_INTEGER4, 0), u32(MPI_UNSIGNED, 1), u32(MPI_UINT32_T, 1);
    i64(MPI_LONG, 1), i64(MPI_LONG_LONG, 1), i64(MPI_INT64_T, 1), i64(MPI_INTEGER8, 0), i128(MPI_INTEGER16, 0);
    i64(MPI_AINT, 1), i64(MPI_OFFSET, 1), i64(MPI_COUNT, 1);
    u64(MPI_UNSIGNED_LONG, 1), u64(MPI_UNSIGNED_LONG_LONG, 1), u64(MPI_UINT64_T, 1);
    f32(MPI_FLOAT), f32(MPI_REAL), f32(MPI_REAL4), f64(MPI_DOUBLE), f64(MPI_DOUBLE_PRECISION), f64(MPI_REAL8);
    extended(MPI_LONG_DOUBLE), f128(MPI_REAL16), c128(MPI_COMPLEX32);
    c32(MPI_C_FLOAT_COMPLEX), c32(MPI_CXX_FLOAT_COMPLEX), c32(MPI_COMPLEX), c32(MPI_COMPLEX8);
    c64(MPI_C_DOUBLE_COMPLEX), c64(MPI_CXX_DOUBLE_COMPLEX), c64(MPI_DOUBLE_COMPLEX), c64(MPI_COMPLEX16);
    c_extended(MPI_C_LONG_DOUBLE_COMPLEX), c_extended(MPI_CXX_LONG_DOUBLE_COMPLEX);
    short_int(MPI_SHORT_INT), int_int(MPI_2INT), int_int(MPI_2INTEGER), long_int(MPI_LONG_INT), float_int(MPI_FLOAT_INT);
    double_int(MPI_DOUBLE_INT), extended_int(MPI_LONG_DOUBLE_INT), floats(MPI_2REAL), doubles(MPI_2DOUBLE_PRECISION);
    booleans(MPI_C_BOOL), booleans(MPI_CXX_BOOL), logicals(MPI_LOGICAL), bytes();

    for (int commutes = 0, answer; commutes < 2; commutes++) {
        MPI_Op op;
        MPI_Op_create(never, commutes, &op);
        MPI_Op_commutative(op, &answer);
        EQUAL(answer, commutes);
        MPI_Op_free(&op);
        CHECK(op == MPI_OP_NULL);
    }
    return MPI_Finalize();
}
