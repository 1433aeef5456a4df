/* Arithmetic on the floating-point types that Rust lacks. Values travel by pointer, at any alignment. */
#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

#define LOAD(type)                                                                                                     \
    type x, y;                                                                                                         \
    memcpy(&x, a, sizeof x);                                                                                           \
    memcpy(&y, b, sizeof y)

/* An x87 value fills only ten of its bytes; the rest stay as the caller set them, so that results repeat. */
#define ARITHMETIC(type, name, bytes, operator)                                                                        \
    void name(void *out, const void *a, const void *b) {                                                               \
        LOAD(type);                                                                                                    \
        x = x operator y;                                                                                              \
        memcpy(out, &x, bytes);                                                                                        \
    }

#define FLOATING(type, prefix, bytes)                                                                                  \
    ARITHMETIC(type, prefix##_add, bytes, +)                                                                           \
    ARITHMETIC(type, prefix##_subtract, bytes, -)                                                                      \
    ARITHMETIC(type, prefix##_multiply, bytes, *)                                                                      \
    int prefix##_compare(const void *a, const void *b) {                                                               \
        LOAD(type);                                                                                                    \
        return x < y ? -1 : x > y ? 1 : x == y ? 0 : 2;                                                                \
    }

FLOATING(long double, oxmpi_long_double, LDBL_MANT_DIG == 64 ? 10 : sizeof(long double))
FLOATING(quad, oxmpi_quad, sizeof(quad))
