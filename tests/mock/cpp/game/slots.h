// Asks the compiler for a method's slot, by calling it on an object whose vtable holds only probes.
#pragma once
#include "../runtime.h"

inline volatile bool probe_was_hit;
template <bool Hit, class R, class... A> R METHOD probe(void* /*self*/, A... /*arguments*/) {
    probe_was_hit = Hit;
    return R();
}

template <class C, class R, class... A, class... Given>
int slot_of(R (C::*method)(A...), Given&&... arguments) {
    void* vtable[256];
    void** object = vtable;
    auto* volatile fake = reinterpret_cast<C*>(&object);
    for (void*& entry : vtable) entry = reinterpret_cast<void*>(&probe<false, R, A...>);
    int slot = -1;
    do {
        vtable[++slot] = reinterpret_cast<void*>(&probe<true, R, A...>);
        (fake->*method)(arguments...);
    } while (!probe_was_hit);
    return slot;
}

template <class C, class R> int slot_of(R (C::*method)() const) {
    return slot_of(reinterpret_cast<R (C::*)()>(method));
}
