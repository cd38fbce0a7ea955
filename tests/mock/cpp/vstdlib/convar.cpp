#include "convar.h"

static char* copy(const char* text) {
    const size_t size = __builtin_strlen(text) + 1;
    return static_cast<char*>(__builtin_memcpy(allocate(size), text, size));
}

ConVar::ConVar(const char* name, const char* value)
    : ConCommandBase(name, "", 0), default_text(value), text(copy(value)),
      capacity(static_cast<int>(__builtin_strlen(value)) + 1), number(static_cast<float>(atof(value))),
      integer(static_cast<int>(number)) {}

void ConVar::SetValue(float value) {
    char digits[64];
    format(digits, sizeof digits, "%f", static_cast<double>(value));
    SetValue(digits);
}

void ConVar::SetValue(int value) {
    char digits[16];
    format(digits, sizeof digits, "%d", value);
    SetValue(digits);
}

void ConVar::InternalSetValue(const char* value) {
    for (const size_t word : rest)
        if (word != 0) say(Channel::Fatal, "the callbacks of ConVar %s were overwritten", name);
    const float old_number = number;
    number = static_cast<float>(atof(value));
    char clamped[64];
    if ((has_min && number < min) || (has_max && number > max)) {
        number = has_min && number < min ? min : max;
        format(clamped, sizeof clamped, "%f", static_cast<double>(number));
        value = clamped;
    }
    integer = static_cast<int>(number);

    char* old_text = copy(text);
    const int size = static_cast<int>(__builtin_strlen(value)) + 1;
    if (size > capacity) {
        release(text);
        text = static_cast<char*>(allocate(size));
        capacity = size;
    }
    __builtin_memmove(text, value, size);
    if (IS_CSGO || !equal(old_text, text)) call_change_callbacks(this, old_text, old_number);
    release(old_text);
}
