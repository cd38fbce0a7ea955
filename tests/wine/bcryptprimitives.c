// Rust's standard library imports ProcessPrng from this DLL, which Windows has and Wine 8 lacks.
// The stand-in goes into the tests' Wine prefix, and is never shipped.

#include <windows.h>

// Needs windows.h first.
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
    return RtlGenRandom(data, (ULONG)size);
}
