#include "runtime.h"

#ifdef _WIN32
#define vsnprintf _vsnprintf
extern "C" {
// The compiler refers to these two. The linker is told that the second is type_info's vtable.
int _fltused;
void* type_info_vtable[2];
void* __stdcall GetProcessHeap();
void* __stdcall HeapAlloc(void* heap, unsigned long flags, size_t size);
int __stdcall HeapFree(void* heap, unsigned long flags, void* block);
}
void* allocate(size_t size) { return HeapAlloc(GetProcessHeap(), 0, size); }
void release(void* block) { HeapFree(GetProcessHeap(), 0, block); }
void* operator new(size_t size) { return allocate(size); }
void operator delete(void* block) noexcept { release(block); }
#else
void* allocate(size_t size) { return __builtin_malloc(size); }
void release(void* block) { __builtin_free(block); }
#endif

#if defined(__linux__) && defined(__i386__) && defined(__clang__) && !defined(__PIC__)
// Clang calls these two through the PLT even without PIC, when no register holds the PLT's base.
extern "C" __attribute__((visibility("hidden"))) void* memcpy(void* to, const void* from, size_t size) {
    void* next = to;
    asm volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(size) : : "memory");
    return to;
}
extern "C" __attribute__((visibility("hidden"))) void* memset(void* to, int byte, size_t size) {
    void* next = to;
    asm volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(byte) : "memory");
    return to;
}
#endif

extern "C" int vsnprintf(char* buffer, size_t size, const char* pattern, va_list arguments);

static void (*host_hears)(Channel, const char*);

EXPORT void mock_attach(void (*hear)(Channel, const char*)) { host_hears = hear; }

size_t format_list(char* buffer, size_t size, const char* pattern, va_list arguments) {
    if (size == 0) return 0;
    vsnprintf(buffer, size, pattern, arguments);
    buffer[size - 1] = '\0';
    return __builtin_strlen(buffer);
}

size_t format(char* buffer, size_t size, const char* pattern, ...) {
    va_list arguments;
    __builtin_va_start(arguments, pattern);
    const size_t length = format_list(buffer, size, pattern, arguments);
    __builtin_va_end(arguments);
    return length;
}

void say(Channel channel, const char* pattern, ...) {
    FORMAT_ARGUMENTS(text, 3072, pattern);
    host_hears(channel, text);
}
