// The movement classes, with each game's virtuals in that game's order. The compiler picks the slots.
#pragma once
#include "extras.h"
#include "player.h"

#if GAME == CSGO
#define CSGO_VIRTUAL virtual
#define CSS_VIRTUAL
#else
#define CSGO_VIRTUAL
#define CSS_VIRTUAL virtual
#endif

// TryPlayerMove's third argument, new in February 2025.
#if GAME == CSS
#define SINCE_2025(...) , __VA_ARGS__
#else
#define SINCE_2025(...)
#endif

// A filler does no physics. It digests its arguments, so that its caller can tell if a hook damaged one.
// The object that another thread uses has a digest of its own.
extern const void* other_movement;
inline unsigned& last_digest(const void* movement) {
    static unsigned digests[2];
    return digests[movement == other_movement];
}
template <class... A> unsigned digest(unsigned sum, const A&... arguments) {
    const auto add = [&sum](const void* value, size_t size) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it cannot see a float's bytes
        for (size_t i = 0; i < size; i++) sum = sum * 31 + static_cast<const unsigned char*>(value)[i];
    };
    (add(&arguments, sizeof(A)), ...); // NOLINT(bugprone-sizeof-expression): pointers count by value
    return sum;
}
#define FILLER(kind, result, name, parameters, ...)                                                          \
    kind result name parameters {                                                                            \
        const unsigned sum = last_digest(this) = digest(__LINE__, this __VA_OPT__(, ) __VA_ARGS__);          \
        return static_cast<result>(sum);                                                                     \
    }

class IGameMovement {
public:
    virtual ~IGameMovement() = default;
    virtual void ProcessMovement(CBasePlayer* mover, CMoveData* move EXTRA_PARAMETERS) = 0;
    FILLER(CSGO_VIRTUAL, void, Reset, ())
    virtual void StartTrackPredictionErrors(CBasePlayer* mover) = 0;
    FILLER(virtual, void, FinishTrackPredictionErrors, (CBasePlayer * mover), mover)
    FILLER(virtual, void, DiffPrint, (const char* pattern, ...), pattern)
    virtual Vector GetPlayerMins(bool ducked) const = 0;
    virtual Vector GetPlayerMaxs(bool ducked) const = 0;
    virtual Vector GetPlayerViewOffset(bool ducked) const = 0;
    FILLER(CSGO_VIRTUAL, bool, IsMovingPlayerStuck, () const)
    FILLER(CSGO_VIRTUAL, size_t, GetMovingPlayer, () const)
    FILLER(CSGO_VIRTUAL, void, UnblockPusher, (CBasePlayer * mover, CBaseEntity* pusher), mover, pusher)
    FILLER(CSGO_VIRTUAL, void, SetupMovementBounds, (CMoveData * move), move)
};

// A game update that adds N virtuals. They share a name, and it does not matter that each hides the last.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverloaded-virtual"
template <int N> struct Update : Update<N - 1> {
    FILLER(virtual, int, AddedByUpdate, (const Update* other), other, N)
};
#pragma GCC diagnostic pop
template <> struct Update<0> : IGameMovement {};
#if EXTRA_VIRTUALS
using MovementBase = Update<EXTRA_VIRTUALS>;
#else
using MovementBase = IGameMovement;
#endif

class CGameMovement : public MovementBase {
public:
    void ProcessMovement(CBasePlayer* mover, CMoveData* move EXTRA_DEFAULTS) override;
    void StartTrackPredictionErrors(CBasePlayer* mover) override { player = mover; }
    Vector GetPlayerMins(bool /*ducked*/) const override { return {-16, -16, 0}; }
    Vector GetPlayerMaxs(bool ducked) const override { return {16, 16, ducked ? 54.0F : 72.0F}; }
    Vector GetPlayerViewOffset(bool ducked) const override { return {0, 0, ducked ? 46.0F : 64.0F}; }

    virtual void TracePlayerBBox(const Vector& start, const Vector& end, unsigned mask, int group,
                                 CGameTrace& trace);
    virtual void TryTouchGround(const Vector& start, const Vector& end, const Vector& mins,
                                const Vector& maxs, unsigned mask, int group, CGameTrace& trace);
    virtual unsigned PlayerSolidMask(bool brushes_only = false);
    virtual void PlayerMove();
    FILLER(virtual, float, CalcRoll, (const Vector& angles, const Vector& velocity, float angle, float speed),
           angles, velocity, angle, speed)
    FILLER(virtual, void, DecayPunchAngle, ())
    FILLER(virtual, void, CheckWaterJump, ())
    virtual void WaterMove();
    FILLER(CSGO_VIRTUAL, void, WaterJump, ())
    CSGO_VIRTUAL void Friction();
    virtual void AirAccelerate(Vector& direction, float speed, float acceleration);
    virtual void AirMove();
    CSS_VIRTUAL float GetAirSpeedCap() { return 30; }
    FILLER(virtual, bool, CanAccelerate, ())
    virtual void Accelerate(Vector& direction, float speed, float acceleration);
    virtual void WalkMove();
    CSGO_VIRTUAL void StayOnGround();
    virtual void FullWalkMove();
    FILLER(virtual, void, OnJump, (float impulse), impulse)
    FILLER(virtual, void, OnLand, (float speed), speed)
    FILLER(virtual, void, OnTryPlayerMoveCollision, (CGameTrace & trace), trace.fraction)
    virtual Vector GetPlayerMins() const { return GetPlayerMins(has_flag(FL_DUCKING)); }
    virtual Vector GetPlayerMaxs() const { return GetPlayerMaxs(has_flag(FL_DUCKING)); }
    FILLER(virtual, int, GetCheckInterval, (int type), type)
    CSGO_VIRTUAL void StartGravity();
    CSGO_VIRTUAL void FinishGravity();
    FILLER(CSGO_VIRTUAL, void, AddGravity, ())
    FILLER(virtual, bool, CheckJumpButton, ())
    FILLER(virtual, void, FullTossMove, ())
    virtual void FullLadderMove();
    virtual int TryPlayerMove(Vector* first_dest = nullptr,
                              CGameTrace* first_trace = nullptr SINCE_2025(float multiplier = 0)
                                  EXTRA_DEFAULTS);
    FILLER(virtual, bool, LadderMove, ())
    FILLER(virtual, bool, OnLadder, (CGameTrace & trace), trace.endpos)
    FILLER(virtual, float, LadderDistance, () const)
    FILLER(virtual, unsigned, LadderMask, () const)
    FILLER(virtual, float, ClimbSpeed, () const)
    FILLER(virtual, float, LadderLateralMultiplier, () const)
    CSGO_VIRTUAL int ClipVelocity(Vector& in, Vector& normal, Vector& out, float overbounce);
    FILLER(CSS_VIRTUAL, int, CheckStuck, ())
    virtual bool CheckWater();
    FILLER(CSGO_VIRTUAL, void, GetWaterCheckPosition, (int level, Vector* position), level, position)
    virtual void CategorizePosition();
    FILLER(virtual, void, CheckParameters, ())
    FILLER(virtual, void, ReduceTimers, ())
    FILLER(virtual, void, CheckFalling, ())
    FILLER(virtual, void, PlayerRoughLandingEffects, (float volume), volume)
    virtual void Duck();
    FILLER(virtual, void, HandleDuckingSpeedCrop, ())
    virtual void FinishUnDuck();
    virtual void FinishDuck();
    FILLER(virtual, bool, CanUnduck, ())
    FILLER(CSGO_VIRTUAL, void, UpdateDuckJumpEyeOffset, ())
    FILLER(CSGO_VIRTUAL, bool, CanUnDuckJump, (CGameTrace & trace), trace.startpos)
    FILLER(CSGO_VIRTUAL, void, StartUnDuckJump, ())
    FILLER(CSGO_VIRTUAL, void, FinishUnDuckJump, (CGameTrace & trace), trace.contents)
    FILLER(CSGO_VIRTUAL, void, SetDuckedEyeOffset, (float fraction), fraction)
    FILLER(CSGO_VIRTUAL, void, FixPlayerCrouchStuck, (bool upwards), upwards)
    FILLER(CSGO_VIRTUAL, void, CategorizeGroundSurface, (CGameTrace & trace), trace.plane.normal)
    FILLER(CSGO_VIRTUAL, bool, InWater, ())
    FILLER(virtual, unsigned, TestPlayerPosition, (const Vector& position, int group, CGameTrace& trace),
           position, group, trace.fraction)
    virtual void SetGroundEntity(CGameTrace* trace);
    virtual void StepMove(Vector& dest, CGameTrace& trace EXTRA_DEFAULTS);
    void step_in_disguise(Vector& dest, CGameTrace& trace);
    template <class F> void step(Vector& dest, CGameTrace& trace, F between_moves);
    FILLER(CSGO_VIRTUAL, size_t, LockTraceFilter, (int group), group)
    FILLER(CSGO_VIRTUAL, void, UnlockTraceFilter, (void*& filter), filter)
    FILLER(virtual, bool, GameHasLadders, () const)

    bool has_flag(int flag) const { return (player->body.flags & flag) != 0; }
    void trace_player(const Vector& start, const Vector& end, CGameTrace& trace);
    void move_through_air();

    CBasePlayer* player = nullptr;
    CMoveData* mv = nullptr;
};

class CCSGameMovement : public CGameMovement {
public:
    void PlayerMove() override;
    bool CheckJumpButton() override;
    FILLER(virtual, void, PreventBunnyJumping, ())
    FILLER(virtual, void, DuckUntilOnGround, (float time), time)
    FILLER(virtual, float, StaminaCost, (float stamina, int kind), stamina, kind)
    FILLER(virtual, bool, CheckForLadders, (const Vector& from, const Vector& to, bool grounded), from, to,
           grounded)
};

constexpr unsigned MASK_PLAYERSOLID = 0x201400B;
constexpr int COLLISION_GROUP_PLAYER_MOVEMENT = 8;

__attribute__((always_inline)) inline void CGameMovement::trace_player(const Vector& start, const Vector& end,
                                                                       CGameTrace& trace) {
    TracePlayerBBox(start, end, PlayerSolidMask(), COLLISION_GROUP_PLAYER_MOVEMENT, trace);
}
