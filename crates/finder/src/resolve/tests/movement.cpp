// A movement class with CS:S's slots, for real compilers and linkers to lay out. It is never run.
//
// OLD: the TryPlayerMove of before 2025.    SHIFT: one more virtual before the two functions.
// TRACE: 0 virtual, 1 not virtual, 2 inlined.    CLASS: the most derived class's name.
// ODD: a StepMove that cannot be recognised.    TWIN: a second function shaped like StepMove.
// NOT_VIRTUAL: StepMove has no slot.    SPINS: StepMove loops back to its second byte.

#ifndef CLASS
#define CLASS CCSGameMovement
#endif
#ifdef OLD
#define MULTIPLIER(...)
#else
#define MULTIPLIER(...) , float multiplier __VA_ARGS__
#endif
#define INLINE __attribute__((always_inline)) inline

struct Vector {
    float x, y, z;
};
struct CGameTrace {
    Vector start, end, normal;
};
struct CMoveData {
    Vector origin, velocity;
};

int calls, plane_count;
Vector planes[64];

#define FILL1(name) virtual int name() { return calls += __COUNTER__; }
#define FILL2(name) FILL1(name##a) FILL1(name##b)
#define FILL4(name) FILL2(name##a) FILL2(name##b)
#define FILL8(name) FILL4(name##a) FILL4(name##b)
#define FILL16(name) FILL8(name##a) FILL8(name##b)

struct IGameMovement {
    virtual ~IGameMovement() = default;
    virtual void ProcessMovement(void* player, CMoveData* move) = 0;
};

struct CGameMovement : IGameMovement {
    void ProcessMovement(void* mover, CMoveData* move) override { player = mover, mv = move; }
    virtual void TracePlayerBBox(const Vector& end, CGameTrace& trace);
    FILL16(A) FILL8(B) FILL4(C) FILL1(D)
#ifdef SHIFT
    FILL1(Added)
#endif
    virtual int TryPlayerMove(Vector* dest = nullptr, CGameTrace* trace = nullptr MULTIPLIER(= 0));
    FILL16(E)
    // Each of these four lacks one of StepMove's traits.
    virtual void OwnTrace(Vector& dest, CGameTrace& trace);
    virtual void EitherMove(Vector& dest, CGameTrace& trace);
    virtual void NoNulls(Vector& dest, CGameTrace& trace);
    virtual void NoTraces(Vector& dest, CGameTrace& trace);
#ifndef NOT_VIRTUAL
    virtual
#endif
    void StepMove(Vector& dest, CGameTrace& trace);
#ifdef TWIN
    virtual void Twin(Vector& dest, CGameTrace& trace) { calls++, step(dest, trace); }
#endif
    FILL2(F)

    INLINE void sweep(const Vector& end, CGameTrace& trace) {
        trace.start = mv->origin, trace.end = end;
        for (int i = 0; i < plane_count && planes[i].x * end.x < end.z; i++) trace.normal = planes[i];
    }
    INLINE void probe(float height, CGameTrace& trace) {
        const Vector end = {mv->origin.x, mv->origin.y, mv->origin.z + height};
#if TRACE == 2
        sweep(end, trace);
#elif TRACE == 1
        CGameMovement::TracePlayerBBox(end, trace);
#else
        TracePlayerBBox(end, trace);
#endif
        if (__builtin_expect(trace.normal.z > 0, 0)) mv->origin = trace.end, calls++;
    }
    INLINE void step(Vector& dest, CGameTrace& trace) {
        const CMoveData start = *mv;
        Vector target = dest;
        TryPlayerMove(&target, &trace);
        const CMoveData down = *mv;
        *mv = start;
        probe(18, trace);
        TryPlayerMove();
        probe(-18, trace);
        if (down.origin.x > mv->origin.x) *mv = down;
    }

    void* player;
    CMoveData* mv;
};

__attribute__((noinline)) void CGameMovement::TracePlayerBBox(const Vector& end, CGameTrace& trace) { sweep(end, trace); }

// Small enough for GCC to inline it behind a test of the vtable's entry.
inline int CGameMovement::TryPlayerMove(Vector* dest, CGameTrace* trace MULTIPLIER()) {
    if (dest) mv->origin = trace->end;
    return calls += 42;
}

void CGameMovement::OwnTrace(Vector& dest, CGameTrace& trace) {
    CGameTrace own = trace;
    step(dest, own);
}

void CGameMovement::EitherMove(Vector& dest, CGameTrace& trace) {
    if (calls) TryPlayerMove(&dest, &trace), probe(1, trace);
    else TryPlayerMove(), probe(2, trace);
}

void CGameMovement::NoNulls(Vector& dest, CGameTrace& trace) {
    TryPlayerMove(&dest, &trace), probe(1, trace);
    TryPlayerMove(&dest, &trace), probe(2, trace);
}

void CGameMovement::NoTraces(Vector& dest, CGameTrace& trace) {
    TryPlayerMove(&dest, &trace), TryPlayerMove();
    calls++;
}

void CGameMovement::StepMove(Vector& dest, CGameTrace& trace) {
#ifdef SPINS
    __asm__ volatile("nop; 1: .nops 8; jz 1b");
#elif defined(ODD)
    TryPlayerMove(&dest, &trace), probe(3, trace);
#else
    step(dest, trace);
#endif
}

struct CLASS : CGameMovement {
    FILL2(G)
};

#ifdef CONSOLE
extern "C" const char* console() { return CONSOLE; }
#endif

extern "C" IGameMovement* create() {
    static CLASS movement;
    return &movement;
}
