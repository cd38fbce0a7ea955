// What every mock library needs. No system header is used, so the MSVC targets need no Microsoft file.
#pragma once

using size_t = __SIZE_TYPE__;
using va_list = __builtin_va_list;

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#define strcasecmp _stricmp
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

// Gives a free function the calling convention of a method.
#if defined(_WIN32) && !defined(_WIN64)
#define METHOD __thiscall
#else
#define METHOD
#endif

extern "C" double atof(const char* text);
extern "C" int strcasecmp(const char* left, const char* right);

// Objects are built in place, as a DLL without a C runtime runs no static constructors.
inline void* operator new(size_t /*size*/, void* place) noexcept { return place; }
template <class T> struct Storage {
    alignas(T) unsigned char bytes[sizeof(T)];
    template <class... A> T* build(A... arguments) { return new (bytes) T(arguments...); }
    T* get() { return reinterpret_cast<T*>(bytes); }
};

// The heap that SourceMod's C runtime uses.
void* allocate(size_t size);
void release(void* block);

// Where the host sends a text. Matches `Channel` in host/ffi.rs.
enum class Channel { Console, Fault, Fatal, Log, ErrorLog, Command };
void say(Channel channel, const char* pattern, ...);
size_t format(char* buffer, size_t size, const char* pattern, ...);
size_t format_list(char* buffer, size_t size, const char* pattern, va_list arguments);

inline bool equal(const char* left, const char* right) { return __builtin_strcmp(left, right) == 0; }

// Declares `text`, filled from a variadic function's arguments.
#define FORMAT_ARGUMENTS(text, size, pattern)                                                                \
    char text[size];                                                                                         \
    va_list arguments;                                                                                       \
    __builtin_va_start(arguments, pattern);                                                                  \
    format_list(text, size, pattern, arguments);                                                             \
    __builtin_va_end(arguments)

// Declares one virtual for each name, in order. Calling it stops the server.
#define UNIMPLEMENTED(...) RESCAN(RESCAN(RESCAN(RESCAN(EACH_NAME(__VA_ARGS__)))))
#define UNIMPLEMENTED_OVERLOAD(name, ...)                                                                    \
    virtual void name(__VA_ARGS__) { say(Channel::Fatal, "%s was called, which the mock lacks", #name); }
#define EACH_NAME(name, ...) UNIMPLEMENTED_OVERLOAD(name) __VA_OPT__(NEXT_NAME PARENTHESES(__VA_ARGS__))
#define NEXT_NAME() EACH_NAME
#define PARENTHESES ()
#define RESCAN(...) SCAN(SCAN(SCAN(SCAN(__VA_ARGS__))))
#define SCAN(...) __VA_ARGS__
