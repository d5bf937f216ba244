// Fix128 against a reference that shares nothing with it: 256-bit two's complement, a bit at a
// time.
#include "tests/laws/law_rig.h"

#include <float.h>

TestSuite(fix, .timeout = 120);

// ---- The reference ------------------------------------------------------------------------------

enum { LIMBS = 8, BITS = 32 * LIMBS };

typedef struct big {
    uint32_t limbs[LIMBS];
} big;

static bool bit_of(big a, int index) {
    return a.limbs[index / 32] >> index % 32 & 1;
}

static big big_add(big a, big b) {
    uint64_t carried = 0;
    for (int i = 0; i < LIMBS; i++, carried >>= 32)
        a.limbs[i] = (uint32_t)(carried += (uint64_t)a.limbs[i] + b.limbs[i]);
    return a;
}

static big big_negate(big a) {
    for (int i = 0; i < LIMBS; i++)
        a.limbs[i] = ~a.limbs[i];
    return big_add(a, (big){{1}});
}

static bool is_negative(big a) {
    return bit_of(a, BITS - 1);
}

static big big_abs(big a) {
    return is_negative(a) ? big_negate(a) : a;
}

static big big_of(physd_fix a) {
    big out;
    memset(&out, a < 0 ? 0xff : 0, sizeof out);
    memcpy(&out, &a, sizeof a);
    return out;
}

// By 64 bits, of a number that is not negative.
static big big_shift(big a, bool up) {
    big out = {{0}};
    memcpy(out.limbs + (up ? 2 : 0), a.limbs + (up ? 0 : 2), (LIMBS - 2) * sizeof *a.limbs);
    return out;
}

static big big_times(big a, big b) {
    big product = {{0}};
    for (int i = 0; i < 130; i++, a = big_add(a, a))
        product = bit_of(b, i) ? big_add(product, a) : product;
    return product;
}

static big big_over(big a, big b) {
    const big less = big_negate(b);
    big quotient = {{0}}, rest = {{0}};
    for (int i = 193; i >= 0; i--) {
        rest = big_add(rest, rest);
        rest.limbs[0] |= bit_of(a, i);
        if (!is_negative(big_add(rest, less))) {
            rest = big_add(rest, less);
            quotient.limbs[i / 32] |= 1U << i % 32;
        }
    }
    return quotient;
}

// ---- Comparing ----------------------------------------------------------------------------------

#define HALVES(a) (unsigned long long)((a) >> 64), (unsigned long long)(a)

static void compare(const char *what, physd_fix a, physd_fix b, big exact, physd_fix plain,
                    physd_fix (*checked)(physd_fix, physd_fix, bool *)) {
    physd_fix wrapped;
    memcpy(&wrapped, &exact, sizeof wrapped);
    const big widened = big_of(wrapped);
    const bool fits = memcmp(&widened, &exact, sizeof exact) == 0;
    bool overflow = false, sticky = true;
    checked(a, b, &sticky);
    if (plain != wrapped || checked(a, b, &overflow) != wrapped || overflow == fits || !sticky)
        cr_assert_fail("%s of %llx.%016llx and %llx.%016llx", what, HALVES(a), HALVES(b));
}

static void compare_all(physd_fix a, physd_fix b) {
    const big x = big_of(a), y = big_of(b);
    const bool negative = is_negative(x) != is_negative(y);
    compare("sum", a, b, big_add(x, y), physd_fix_add(a, b), physd_fix_add_checked);
    compare("difference", a, b, big_add(x, big_negate(y)), physd_fix_sub(a, b),
            physd_fix_sub_checked);
    const big product = big_shift(big_times(big_abs(x), big_abs(y)), false);
    compare("product", a, b, negative ? big_negate(product) : product, physd_fix_mul(a, b),
            physd_fix_mul_checked);
    if (b == 0)
        return;
    const big quotient = big_over(big_shift(big_abs(x), true), big_abs(y));
    compare("quotient", a, b, negative ? big_negate(quotient) : quotient, physd_fix_div(a, b),
            physd_fix_div_checked);
}

static void check_root(physd_fix a) {
    const big root = big_of(physd_fix_sqrt(a)), next = big_add(root, (big){{1}});
    const big less = big_negate(big_shift(big_of(a > 0 ? a : 0), true));
    const big under = big_negate(big_add(big_times(root, root), less));
    const big over = big_negate(big_add(big_times(next, next), less));
    if (is_negative(under) || !is_negative(over))
        cr_assert_fail("the root of %llx.%016llx", HALVES(a));
}

// Of any size, and often with the long runs of equal bits that carries and estimates trip on.
static physd_fix roll_fix(dice *d) {
    physd_ufix bits = 0;
    for (int i = 0; i < 8; i++) {
        const uint32_t kind = roll_below(d, 4);
        bits = bits << 16 | (kind == 0 ? 0 : kind == 1 ? 0xffff : roll_below(d, 1 << 16));
    }
    return (physd_fix)bits >> roll_below(d, 128);
}

Test(fix, arithmetic_agrees_at_the_edges) {
    physd_fix edges[64];
    uint32_t count = 0;
    static const int shifts[] = {0, 32, 63, 64, 65, 95, 96, 126, 127};
    for (size_t i = 0; i < sizeof shifts / sizeof *shifts; i++) {
        for (int off = -1; off <= 1; off++) {
            edges[count] = physd_fix_add((physd_fix)((physd_ufix)1 << shifts[i]), off);
            edges[count + 1] = physd_fix_sub(0, edges[count]);
            count += 2;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        check_root(edges[i]);
        for (uint32_t k = 0; k < count; k++)
            compare_all(edges[i], edges[k]);
    }
    bool overflow = false;
    cr_expect(physd_fix_div_checked(PHYSD_FIX_ONE, 0, &overflow) == 0 && overflow);
}

Test(fix, arithmetic_agrees_on_seeded_values) {
    dice d = {5};
    for (int i = 0; i < 20000; i++) {
        const physd_fix a = roll_fix(&d), near = physd_fix_add(a, roll_below(&d, 5) - 2LL);
        compare_all(a, i % 8 ? roll_fix(&d) : near);
        check_root(i % 2 ? a : physd_fix_mul(a >> 32, a >> 32));
    }
}

Test(fix, exp_is_good_to_56_bits) {
    dice d = {6};
    for (int i = 0; i < 20000; i++) {
        const double x = (double)roll(&d, -46, 43.6f) * (i % 3 ? 1 : 1e-4);
        const physd_fix found = physd_fix_exp(physd_fix_from_double(x));
        const long double exact = expl((long double)physd_fix_from_double(x) * 0x1p-64L) * 0x1p64L;
        if (fabsl((long double)found - exact) > 1 + exact * 0x1p-56L)
            cr_assert_fail("exp(%.17g)", x);
    }
    cr_expect(physd_fix_exp(0) == PHYSD_FIX_ONE && physd_fix_exp(PHYSD_FIX_MIN) == 0);
    cr_expect(physd_fix_exp(PHYSD_FIX(43.67)) == PHYSD_FIX_MAX);
}

Test(fix, vectors_have_their_textbook_products) {
    const physd_fix3 a = physd_fix3_of(PHYSD_FIX(2), PHYSD_FIX(3), PHYSD_FIX(6));
    const physd_fix3 b = physd_fix3_of(PHYSD_FIX(1), PHYSD_FIX(-0.5), PHYSD_FIX(4));
    const physd_fix3 c = physd_fix3_cross(a, b);
    cr_expect(c.x == PHYSD_FIX(15) && c.y == PHYSD_FIX(-2) && c.z == PHYSD_FIX(-4));
    cr_expect(physd_fix3_dot(a, b) == PHYSD_FIX(24.5) && physd_fix3_length(a) == PHYSD_FIX(7));
}

Test(fix, conversions_and_the_stored_form) {
    const double values[] = {0,         1,          -1,    0.1,  -0.1, 0x1p-64,
                             0x1.8p-64, -0x1.8p-64, 1e-30, 9e18, -9e18};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        cr_expect(physd_fix_from_double(values[i]) == (physd_fix)(values[i] * 0x1p64), "%g",
                  values[i]);
    cr_expect(physd_fix_from_double(0x1p63) == PHYSD_FIX_MAX);
    cr_expect(physd_fix_from_double(-HUGE_VAL) == PHYSD_FIX_MIN);
    cr_expect(physd_fix_from_double((double)NAN) == 0 && physd_fix_from_double(DBL_MIN / 2) == 0);
    cr_expect_eq(physd_fix_floor(PHYSD_FIX(-1.25)), -2);

    unsigned char bytes[16];
    physd_put_fixes(&(physd_writer){bytes, sizeof bytes, 0}, &(physd_fix){PHYSD_FIX(-1.25)}, 1);
    cr_expect_arr_eq(bytes, "\xfe\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\xc0", 16);
    cr_expect(physd_get_fix(&(physd_reader){bytes, sizeof bytes, 0}) == PHYSD_FIX(-1.25));
}
