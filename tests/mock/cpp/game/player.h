// A player, and the data that movement works on. GAME is CSS_2024, CSS or CSGO.
#pragma once
#include "world.h"

#define CSS_2024 1
#define CSS 2
#define CSGO 3

enum { FL_ONGROUND = 1, FL_DUCKING = 2, FL_BASEVELOCITY = 1 << 24 };
enum { IN_JUMP = 2, IN_DUCK = 4 };
enum { MOVETYPE_WALK = 2, MOVETYPE_LADDER = 9 };
enum { WATER_WAIST = 2 };

// The part of a player that the host reads and writes. Matches `Body` in host/game.rs.
struct Body {
    Vector origin, origin_after_last_move, velocity, base_velocity, facing;
    float yaw, forward_move;
    int flags, buttons;
    unsigned char move_type, water_level;
};

class CBasePlayer : public CBaseEntity {
public:
    explicit CBasePlayer(unsigned handle) : handle(handle) {}
    const datamap_t* GetDataDescMap() override;

    unsigned handle;
    unsigned char other_members[600]{};
    Body body{};
    float step_size = 18;
    bool steps_automatically = true;
};

struct CMoveData {
#if MOVE_DATA_SHIFT
    float added_by_update[MOVE_DATA_SHIFT / 4] = {0.5F};
#endif
    bool m_bFirstRunOfFunctions : 1 = true;
    bool m_bGameCodeMovedPlayer : 1 = false;
    unsigned m_nPlayerHandle = 0;
    int m_nImpulseCommand = 0;
    Vector m_vecViewAngles{}, m_vecAbsViewAngles{};
    int m_nButtons = 0, m_nOldButtons = 0;
    float m_flForwardMove = 0;
#if GAME == CSS
    float m_flOldForwardMove = 400;
#endif
    float m_flSideMove = 0, m_flUpMove = 0;
    float m_flMaxSpeed = 250, m_flClientMaxSpeed = 250;
    Vector m_vecVelocity{};
#if GAME == CSGO
    Vector m_vecTrailingVelocity{};
    float m_flTrailingVelocityTime = 12.5F;
#endif
    Vector m_vecAngles{}, m_vecOldAngles{};
    float m_outStepHeight = 0;
    Vector m_outWishVel{}, m_outJumpVel{};
    Vector m_vecConstraintCenter{};
    float m_flConstraintRadius = 0, m_flConstraintWidth = 0, m_flConstraintSpeedFactor = 1;
#if GAME == CSGO
    bool m_bConstraintPastRadius = false;
#endif
    Vector m_vecAbsOrigin{};
};
