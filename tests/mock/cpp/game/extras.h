// The arguments that a game update adds to StepMove, TryPlayerMove and ProcessMovement.
#pragma once
#include "../runtime.h"

// They fill every argument register. With TryPlayerMove's own they take 8 words of stack beyond the
// registers on 64-bit, and 12 in all on 32-bit Linux.
// clang-format off
#define EIGHT_EXTRAS(X, Real) \
    X(size_t, 1) X(Real, 2) X(size_t, 3) X(Real, 4) X(size_t, 5) X(Real, 6) X(size_t, 7) X(Real, 8)
#if !EXTRA_ARGUMENTS
#define EACH_EXTRA(X)
#elif defined(_WIN64)
#define EACH_EXTRA(X) EIGHT_EXTRAS(X, double)
#elif defined(__x86_64__)
#define EACH_EXTRA(X) EIGHT_EXTRAS(X, double) \
    X(size_t, 9) X(double, 10) X(size_t, 11) X(double, 12) X(size_t, 13) X(double, 14) X(size_t, 15) \
    X(double, 16) X(size_t, 17) X(size_t, 18)
#else
#define EACH_EXTRA(X) EIGHT_EXTRAS(X, float)
#endif
// clang-format on

// Every byte of it counts.
template <class T> constexpr T extra_value(int number) {
    return static_cast<T>(0x0123456789ABCDEFULL) / 3 * static_cast<T>(number);
}

#define AS_PARAMETER(Type, number) , Type extra##number
#define AS_DEFAULT(Type, number) , Type extra##number = extra_value<Type>(number)
#define AS_VALUE(Type, number) , extra_value<Type>(number)
#define AS_CHECK(Type, number)                                                                               \
    if (extra##number != extra_value<Type>(number))                                                          \
        say(Channel::Fatal, "added argument %d of %s was damaged", number, __func__);

#define EXTRA_PARAMETERS EACH_EXTRA(AS_PARAMETER)
#define EXTRA_DEFAULTS EACH_EXTRA(AS_DEFAULT)
#define EXTRA_VALUES EACH_EXTRA(AS_VALUE)
#define CHECK_EXTRAS() EACH_EXTRA(AS_CHECK)
