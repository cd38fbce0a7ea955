// One tick of a player's movement: on the ground, in the air and in water.
#include "observer.h"
#include "slots.h"

constexpr float JUMP_SPEED = 301.993378F, STOP_SPEED = 75, AIR_DUCK_LIFT = 9;

void CGameMovement::ProcessMovement(CBasePlayer* mover, CMoveData* move EXTRA_PARAMETERS) {
    CHECK_EXTRAS();
    player = mover;
    mv = move;
    DiffPrint("start %f", static_cast<double>(mv->m_vecAbsOrigin.z));
    run_inside(Function::ProcessMovement);
    PlayerMove();
    mv->m_nOldButtons = mv->m_nButtons;
}

// Calls a filler directly and then through the vtable. Whatever is hooked there, both must agree.
template <class Direct, class Virtual>
static void compare(const void* movement, const char* name, Direct direct, Virtual hooked) {
    unsigned& last = last_digest(movement);
    const auto outcome = [&last](auto call) {
        last = 0;
        if constexpr (__is_same(decltype(call()), void)) {
            call();
            return last;
        } else {
            const auto result = call();
            return digest(last, result);
        }
    };
    if (outcome(direct) != outcome(hooked)) say(Channel::Fatal, "a call of %s was damaged", name);
}
#define CHECK_ON(movement, name, ...)                                                                        \
    compare(                                                                                                 \
        movement, #name, [&] { return movement->CCSGameMovement::name(__VA_ARGS__); },                       \
        [&] { return movement->name(__VA_ARGS__); })
#define CHECK(...) CHECK_ON(this, __VA_ARGS__)

static Storage<CCSGameMovement> other_storage;
const void* other_movement = &other_storage;

// Matches `Filler` in host/thread.rs.
struct Filler {
    const char* name;
    int slot;
    void (*check)(CCSGameMovement* movement);
};

// Lists the fillers that another thread may call, and returns the object to call them on.
EXPORT CCSGameMovement* mock_list_fillers(void (*found)(const Filler*)) {
    static CGameTrace trace;
    const auto list = [found](const Filler& filler) { found(&filler); };
#define LIST(name, ...)                                                                                      \
    list({#name, slot_of(&CCSGameMovement::name __VA_OPT__(, ) __VA_ARGS__),                                 \
          [](CCSGameMovement* other) { CHECK_ON(other, name, __VA_ARGS__); }})
    LIST(FullTossMove);
    LIST(LadderMove);
    LIST(OnLadder, trace);
    LIST(LadderDistance);
    LIST(CanUnduck);
    LIST(TestPlayerPosition, trace.endpos, COLLISION_GROUP_PLAYER_MOVEMENT, trace);
    LIST(GameHasLadders);
    LIST(PreventBunnyJumping);
    LIST(DuckUntilOnGround, 0.4F);
    LIST(StaminaCost, 1315.8F, 1);
    return other_storage.build();
}

// Every tick uses the slots around the ones that get hooked, so a hook on a wrong slot is really called.
void CCSGameMovement::PlayerMove() {
    const Vector& origin = mv->m_vecAbsOrigin;
    CGameTrace trace{};
    void* filter = &trace;
    CHECK(Reset);
    CHECK(DiffPrint, "%d", 1);
    CHECK(FinishTrackPredictionErrors, player);
    CHECK(GetPlayerViewOffset, true);
    CHECK(CalcRoll, mv->m_vecAngles, mv->m_vecVelocity, 0.5F, 200);
    CHECK(GetCheckInterval, 2);
    CHECK(AddGravity);
    CHECK(FullTossMove);
    CHECK(LadderMove);
    CHECK(OnLadder, trace);
    CHECK(LadderDistance);
    CHECK(LadderMask);
    CHECK(CanUnduck);
    CHECK(CategorizeGroundSurface, trace);
    CHECK(InWater);
    CHECK(TestPlayerPosition, origin, COLLISION_GROUP_PLAYER_MOVEMENT, trace);
    CHECK(LockTraceFilter, COLLISION_GROUP_PLAYER_MOVEMENT);
    CHECK(UnlockTraceFilter, filter);
    CHECK(GameHasLadders);
    CHECK(PreventBunnyJumping);
    CHECK(DuckUntilOnGround, 0.4F);
    CHECK(StaminaCost, 1315.8F, 1);
    CHECK(CheckForLadders, origin, mv->m_vecVelocity, true);
    CGameMovement::PlayerMove();
}

void CGameMovement::PlayerMove() {
    const bool walks = player->body.move_type == MOVETYPE_WALK;
    if (!walks || mv->m_bGameCodeMovedPlayer)
        CategorizePosition();
    else if (mv->m_vecVelocity.z > 250)
        SetGroundEntity(nullptr);
    Duck();
    if (walks)
        FullWalkMove();
    else
        FullLadderMove();
}

// Ladders and noclip alike: no gravity.
void CGameMovement::FullLadderMove() {
    move_through_air();
    report.after_move = state_of(*mv);
}

void CGameMovement::FullWalkMove() {
    const bool swims = CheckWater();
    if (!swims) StartGravity();
    if (mv->m_nButtons & IN_JUMP) CheckJumpButton();
    if (swims)
        WaterMove();
    else if (has_flag(FL_ONGROUND))
        WalkMove();
    else
        AirMove();
    report.after_move = state_of(*mv);
    CategorizePosition();
    if (!swims && !CheckWater()) FinishGravity();
    if (has_flag(FL_ONGROUND)) mv->m_vecVelocity.z = 0;
    CheckFalling();
}

void CGameMovement::StartGravity() {
    FinishGravity();
    mv->m_vecVelocity.z += player->body.base_velocity.z * world.frametime;
    player->body.base_velocity.z = 0;
}

void CGameMovement::FinishGravity() { mv->m_vecVelocity.z -= world.gravity * 0.5F * world.frametime; }

// Holding the key jumps again, as on a server with autohop.
bool CCSGameMovement::CheckJumpButton() {
    if (!has_flag(FL_ONGROUND) || player->body.water_level >= WATER_WAIST) return false;
    SetGroundEntity(nullptr);
    mv->m_vecVelocity.z += JUMP_SPEED;
    FinishGravity();
    mv->m_outJumpVel.z += JUMP_SPEED;
    mv->m_outStepHeight += 0.15F;
    OnJump(JUMP_SPEED);
    return true;
}

void CGameMovement::Duck() {
    const bool wants_to = (mv->m_nButtons & IN_DUCK) != 0;
    if (wants_to && !has_flag(FL_DUCKING))
        FinishDuck();
    else if (!wants_to && has_flag(FL_DUCKING))
        FinishUnDuck();
}

void CGameMovement::FinishDuck() {
    player->body.flags |= FL_DUCKING;
    if (!has_flag(FL_ONGROUND)) mv->m_vecAbsOrigin.z += AIR_DUCK_LIFT;
}

void CGameMovement::FinishUnDuck() {
    player->body.flags &= ~FL_DUCKING;
    if (has_flag(FL_ONGROUND)) return;
    CGameTrace trace;
    trace_player(mv->m_vecAbsOrigin, mv->m_vecAbsOrigin.raised(-AIR_DUCK_LIFT), trace);
    mv->m_vecAbsOrigin = trace.endpos;
}

void CGameMovement::Friction() {
    const float speed = mv->m_vecVelocity.length();
    if (speed < 0.1F) return;
    const float loss = (speed > STOP_SPEED ? speed : STOP_SPEED) * world.friction * world.frametime;
    mv->m_vecVelocity = mv->m_vecVelocity * (loss < speed ? (speed - loss) / speed : 0);
}

// Adds at most `gain` along a direction, until the speed along it is `limit`.
static void push(Vector& velocity, const Vector& direction, float limit, float gain) {
    const float room = limit - velocity.dot(direction);
    if (room > 0) velocity = velocity + direction * (gain < room ? gain : room);
}

void CGameMovement::Accelerate(Vector& direction, float speed, float acceleration) {
    push(mv->m_vecVelocity, direction, speed, acceleration * speed * world.frametime);
}

void CGameMovement::AirAccelerate(Vector& direction, float speed, float acceleration) {
    push(mv->m_vecVelocity, direction, GetAirSpeedCap(), acceleration * speed * world.frametime);
}

// The forward or the back key is always held.
static Vector wished_direction(const CGameMovement& movement) {
    return movement.player->body.facing * (movement.mv->m_flForwardMove < 0 ? -1.0F : 1.0F);
}

void CGameMovement::AirMove() {
    Vector direction = wished_direction(*this);
    AirAccelerate(direction, mv->m_flMaxSpeed, world.acceleration);
    mv->m_vecVelocity = mv->m_vecVelocity + player->body.base_velocity;
    move_through_air();
    mv->m_vecVelocity = mv->m_vecVelocity - player->body.base_velocity;
}

// What walking and swimming share. Base velocity counts only during the move itself.
static void advance(CGameMovement& movement, float speed, bool keeps_height) {
    CMoveData& move = *movement.mv;
    const Vector& base_velocity = movement.player->body.base_velocity;
    Vector direction = wished_direction(movement);
    movement.Friction();
    movement.Accelerate(direction, speed, world.acceleration);
    move.m_outWishVel = move.m_outWishVel + direction * speed;
    move.m_vecVelocity = move.m_vecVelocity + base_velocity;
    if (keeps_height && move.m_vecVelocity.length() < 1) move.m_vecVelocity = {};

    Vector dest = move.m_vecAbsOrigin + move.m_vecVelocity * world.frametime;
    if (keeps_height) dest.z = move.m_vecAbsOrigin.z;
    CGameTrace trace;
    movement.trace_player(move.m_vecAbsOrigin, dest, trace);
    if (trace.fraction == 1)
        move.m_vecAbsOrigin = trace.endpos;
    else if (movement.has_flag(FL_ONGROUND))
        observe_step_move(movement, dest, trace);
    else
        movement.move_through_air();
    move.m_vecVelocity = move.m_vecVelocity - base_velocity;
}

void CGameMovement::WaterMove() { advance(*this, mv->m_flMaxSpeed * 0.8F, false); }

void CGameMovement::WalkMove() {
    mv->m_vecVelocity.z = 0;
    advance(*this, mv->m_flMaxSpeed, true);
    StayOnGround();
}

void CGameMovement::StayOnGround() {
    Vector& origin = mv->m_vecAbsOrigin;
    CGameTrace above, below;
    trace_player(origin, origin.raised(2), above);
    trace_player(above.endpos, origin.raised(-player->step_size), below);
    const bool found = below.fraction > 0 && !below.startsolid && below.plane.normal.z >= WALKABLE_NORMAL_Z;
    if (found && __builtin_fabsf(origin.z - below.endpos.z) > SURFACE_GAP / 2) origin = below.endpos;
}

bool CGameMovement::CheckWater() {
    const float depth = world.water_height - mv->m_vecAbsOrigin.z;
    const float waist = GetPlayerMaxs().z / 2, eyes = GetPlayerViewOffset(has_flag(FL_DUCKING)).z;
    player->body.water_level = (depth > 1) + (depth > waist) + (depth > eyes);
    return player->body.water_level >= WATER_WAIST;
}

void CGameMovement::CategorizePosition() {
    CheckWater();
    CGameTrace trace;
    trace_player(mv->m_vecAbsOrigin, mv->m_vecAbsOrigin.raised(-2), trace);
    const float fastest_rise = player->body.move_type == MOVETYPE_LADDER ? 0 : SLIDE_SPEED;
    const bool stands = mv->m_vecVelocity.z <= fastest_rise && trace.plane.normal.z >= WALKABLE_NORMAL_Z;
    SetGroundEntity(stands ? &trace : nullptr);
}

void CGameMovement::SetGroundEntity(CGameTrace* trace) {
    if ((trace != nullptr) != has_flag(FL_ONGROUND)) {
        player->body.flags ^= FL_ONGROUND;
        player->body.base_velocity.z = 0;
    }
    if (trace) mv->m_vecVelocity.z = 0;
}
