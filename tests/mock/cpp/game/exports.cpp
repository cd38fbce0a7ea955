// The game's entry points: CreateInterface for the extension, the rest for the host.
#include "observer.h"

Report report;
void (*inside[3])(Function);
static Storage<CCSGameMovement> movement_storage;
static CGameMovement* movement;

struct GuardedMoveData {
    unsigned char before[64];
    CMoveData move;
    unsigned char after[128];
};
#ifdef MOVE_DATA_ON_HEAP
static GuardedMoveData& guarded = *new (allocate(sizeof(GuardedMoveData))) GuardedMoveData{};
#else
static GuardedMoveData guarded;
#endif

#if STACK_ALIGNMENT == 4
// Each use runs `call` with the stack at another multiple of 4. Compilers would round any padding
// that was asked for in C++.
template <class F> __attribute__((noinline)) static void shift_stack(F call) {
    static unsigned uses;
    unsigned shift = uses++ % 4 * 4;
    void (*run)(F*) = [](F* closure) { (*closure)(); };
    F* closure = &call;
    asm volatile("mov %%esp, %%esi; and $-16, %%esp; sub %0, %%esp; push %2; call *%1; mov %%esi, %%esp"
                 : "+a"(shift), "+c"(run), "+d"(closure)
                 :
                 : "esi", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "cc", "memory");
}
#else
template <class F> static void shift_stack(F call) { call(); }
#endif

EXPORT void* CreateInterface(const char* name, int* failed) {
    if (!movement) movement = movement_storage.build();
    const bool known = equal(name, "GameMovement001");
    if (failed) *failed = !known;
    return known ? movement : nullptr;
}

// A real game's file holds the name of the console that it asks for.
EXPORT const char* mock_console_name() {
    return GAME == CSGO || OTHER_ENGINE ? "VEngineCvar007" : "VEngineCvar004";
}

const datamap_t* CBasePlayer::GetDataDescMap() {
#define FIELD(type, name, member)                                                                            \
    { type, name, __builtin_offsetof(CBasePlayer, body.member) }
    static const typedescription_t entity_fields[] = {
        FIELD(FIELD_INTEGER, "m_fFlags", flags),
        FIELD(FIELD_CHARACTER, "m_MoveType", move_type),
        FIELD(FIELD_CHARACTER, "m_nWaterLevel", water_level),
        FIELD(FIELD_POSITION_VECTOR, "m_vecAbsOrigin", origin),
        FIELD(FIELD_VECTOR, "m_vecAbsVelocity", velocity),
        FIELD(FIELD_VECTOR, "m_vecBaseVelocity", base_velocity),
    };
    static const typedescription_t player_fields[] = {FIELD(FIELD_INTEGER, "m_nButtons", buttons)};
    static const datamap_t entity_map = {entity_fields, sizeof entity_fields / sizeof *entity_fields,
                                         "CBaseEntity", nullptr};
    static const datamap_t player_map = {player_fields, 1, "CBasePlayer", &entity_map};
    return &player_map;
}

EXPORT CBasePlayer* mock_new_player(unsigned client, unsigned serial) {
    return new (allocate(sizeof(CBasePlayer))) CBasePlayer(client | serial << (GAME == CSS_2024 ? 12 : 16));
}
EXPORT void mock_free_player(CBasePlayer* player) { release(player); }
EXPORT void mock_get_body(const CBasePlayer* player, Body* body) { *body = player->body; }
EXPORT void mock_set_body(CBasePlayer* player, const Body* body) { player->body = *body; }
EXPORT void mock_set_world(const World* next) { world = *next; }

static CMoveData& SetupMove(CBasePlayer& player) {
    __builtin_memset(guarded.before, 0xA5, sizeof guarded.before);
    __builtin_memset(guarded.after, 0xA5, sizeof guarded.after);
    const Body& body = player.body;
    CMoveData& move = guarded.move = {};
    move.m_bGameCodeMovedPlayer = body.origin != body.origin_after_last_move;
    move.m_nPlayerHandle = player.handle;
    move.m_vecViewAngles = move.m_vecAbsViewAngles = move.m_vecAngles = {7.5F, body.yaw, 0};
    move.m_vecOldAngles = {7.25F, body.yaw - 1.5F, 0};
    move.m_nButtons = body.buttons;
    move.m_nOldButtons = body.buttons & ~IN_JUMP;
    move.m_flForwardMove = body.forward_move;
    move.m_vecVelocity = body.velocity;
#if GAME == CSGO
    move.m_vecTrailingVelocity = body.velocity;
#endif
    move.m_vecAbsOrigin = body.origin;
    movement->StartTrackPredictionErrors(&player);
    return move;
}

static void FinishMove(CBasePlayer& player, const CMoveData& move) {
    player.body.origin_after_last_move = player.body.origin = move.m_vecAbsOrigin;
    player.body.velocity = move.m_vecVelocity;
    movement->FinishTrackPredictionErrors(&player);
}

static void run_tick(CBasePlayer& player) {
    Body& body = player.body;
    // A push that has ended becomes the player's own velocity.
    if (!(body.flags & FL_BASEVELOCITY)) {
        body.velocity = body.velocity + body.base_velocity * (1 + world.frametime / 2);
        body.base_velocity = {};
    }
    body.flags &= ~FL_BASEVELOCITY;
    CMoveData& move = SetupMove(player);
    shift_stack([&] { movement->ProcessMovement(&player, &move); });
    FinishMove(player, move);
}

static void set_state(CMoveData& move, const State& state) {
    move.m_vecAbsOrigin = state.origin;
    move.m_vecVelocity = state.velocity;
    move.m_outStepHeight = state.step_height;
}

// Runs `calls`, which may change no byte in or around the move data but the three that StepMove owns.
template <class Calls> static void watch_move_data(Calls calls) {
    GuardedMoveData expected;
    __builtin_memcpy(&expected, &guarded, sizeof guarded);
    calls();
    set_state(expected.move, state_of(guarded.move));
    const auto *was = reinterpret_cast<const char*>(&expected), *is = reinterpret_cast<const char*>(&guarded);
    if (__builtin_memcmp(was, is, sizeof guarded) == 0) return;
    int index = 0;
    while (was[index] == is[index]) index++;
    report.has_stray_write = true;
    report.stray_offset = index - static_cast<int>(sizeof guarded.before);
}

static void call_step_move(CGameMovement& mover, Vector& dest, CGameTrace& trace) {
#if INLINE_STEP
    shift_stack([&] { step_copy(mover, dest, trace); });
#else
    shift_stack([&] { mover.StepMove(dest, trace); });
#endif
}

void observe_step_move(CGameMovement& mover, Vector& dest, CGameTrace& trace) {
    report.start = state_of(guarded.move);
    watch_move_data([&] { call_step_move(mover, dest, trace); });
    report.result = state_of(guarded.move);
    if (!trace.startsolid && !trace.allsolid) report.up.origin = trace.endpos;
    report.step_moves++;
}

static void aim(CMoveData& move, Vector& dest, CGameTrace& trace) {
    movement->mv = &move;
    dest = move.m_vecAbsOrigin + move.m_vecVelocity * world.frametime;
    dest.z = move.m_vecAbsOrigin.z;
    movement->trace_player(move.m_vecAbsOrigin, dest, trace);
}

// Sets the scene as WalkMove has it just before StepMove.
static CMoveData& prepare_step(CBasePlayer& player, Vector& dest, CGameTrace& trace) {
    CMoveData& move = SetupMove(player);
    move.m_outWishVel = player.body.facing * move.m_flMaxSpeed;
    aim(move, dest, trace);
    return move;
}

EXPORT void mock_tick(CBasePlayer* player, Report* out) {
    report = {};
    run_tick(*player);
    *out = report;
}

// One StepMove by itself, against the world or with scripted answers.
EXPORT void mock_step(CBasePlayer* player, float step_height, const Script* answers, Report* out) {
    report = {};
    Vector dest;
    CGameTrace trace;
    CMoveData& move = prepare_step(*player, dest, trace);
    move.m_outStepHeight = step_height;
    if (answers) {
        // The game steps only when something is in the way.
        trace.fraction = 0.5F;
        trace.endpos = (trace.startpos + dest) * 0.5F;
        trace.plane.normal = player->body.facing * -1;
    }
    script = answers;
    observe_step_move(*movement, dest, trace);
    script = nullptr;
    FinishMove(*player, move);
    *out = report;
}

EXPORT void mock_set_inside(Function function, void (*run)(Function)) {
    inside[static_cast<int>(function)] = run;
}

// Forgets the move that an exception cut short.
EXPORT void mock_recover() { script = nullptr, multiplier_passed = 0; }

// From within a move, runs StepMove on other move data in another world. Then the outer move goes on.
EXPORT void mock_reenter(const World* inner_world, State* state) {
    const World outer_world = world;
    const Report outer_report = report;
    const Script* outer_script = script;
    CMoveData *outer_move = movement->mv, move = *outer_move;
    mock_recover();
    world = *inner_world;
    set_state(move, *state);
    Vector dest;
    CGameTrace trace;
    aim(move, dest, trace);
    movement->StepMove(dest, trace);
    *state = state_of(move);
    world = outer_world, report = outer_report, script = outer_script, movement->mv = outer_move;
}

// Matches `Call` in host/game.rs.
enum class Call { StepMove, TryPlayerMove, Tick };

EXPORT void mock_repeat(CBasePlayer* player, Call call, unsigned count, Report* out) {
    report = {};
    if (call == Call::Tick) {
        while (count-- > 0) run_tick(*player);
    } else {
        Vector first_dest;
        CGameTrace first_trace;
        CMoveData& move = prepare_step(*player, first_dest, first_trace);
        const State start = state_of(move);
        watch_move_data([&] {
            while (count-- > 0) {
                set_state(move, start);
                Vector dest = first_dest;
                CGameTrace trace = first_trace;
                if (call == Call::StepMove)
                    call_step_move(*movement, dest, trace);
                else
                    shift_stack([&] { movement->move_through_air(); });
            }
        });
    }
    *out = report;
}
