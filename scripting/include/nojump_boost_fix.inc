#if defined _nojump_boost_fix_included
 #endinput
#endif
#define _nojump_boost_fix_included

/**
 * NoJump Boost Fix: the boost fix and the landing rule, for each client.
 *
 * To depend on it optionally, #undef REQUIRE_EXTENSIONS before including this file, and test
 * LibraryExists("nojump_boost_fix") before calling a native. SourceMod does not bind the natives of
 * an extension that loads after the plugin: GetFeatureStatus tells, and a plugin reload cures it.
 *
 * A client's settings are reset when they disconnect, which includes a map change, and when the
 * extension is reloaded. OnLibraryAdded runs after each reload.
 *
 * After a reload that failed, the natives report a fault and change nothing.
 *
 * Forwards run at the start of the frame after the move that they report, never within a move.
 * They may teleport, kick or unload anything.
 */

/** Why a player keeps the engine's boost. */
enum NoJumpReason
{
	NoJumpReason_None = 0,  /**< They do not: the fix applies */
	NoJumpReason_Off,       /**< nojump_boost_fix is 0 */
	NoJumpReason_Rule,      /**< The map's rule says off */
	NoJumpReason_Client,    /**< A plugin has exempted the client */
	NoJumpReason_Box,       /**< They are in one of the map's exempt boxes */
	NoJumpReason_Booster,   /**< The map was pushing them. Only NoJump_OnBoostKept gives this */
	NoJumpReason_Fault      /**< The fix cannot work, or is unconfirmed: see "sm nojump status" */
};

/** A client's own setting for the boost fix. */
enum NoJumpFix
{
	NoJumpFix_Default = 0,  /**< As the ConVar and the map's rule say */
	NoJumpFix_Off,          /**< Never: the client is exempt */
	NoJumpFix_On            /**< Whatever the ConVar and the map's rule say. Boxes and boosters still keep the boost */
};

/** Whether Jedi Academy's landing rule applies to a client. */
enum NoJumpLandingRule
{
	NoJumpLandingRule_Default = 0,  /**< As nojump_vrgi says */
	NoJumpLandingRule_Off,          /**< Never */
	NoJumpLandingRule_On            /**< Always */
};

/**
 * Returns whether the boost fix is active, all reasons considered.
 *
 * For the server these are the ConVar, the map's rule and any fault. For a client they are also
 * the client's own setting, and whether they stand in one of the map's exempt boxes right now.
 *
 * @param client        Client index, or 0 for the server.
 * @return              True if a boost would be removed.
 * @error               Invalid client index, or client not connected.
 */
native bool NoJump_IsActive(int client = 0);

/**
 * Returns whether a client is exempt from the boost fix.
 *
 * @param client        Client index.
 * @return              What NoJump_SetClientExempt last set; false at first.
 * @error               Invalid client index, or client not connected.
 */
native bool NoJump_IsClientExempt(int client);

/**
 * Lets a client keep the engine's boost, from their next move on.
 *
 * @param client        Client index.
 * @param exempt        True to keep the boost, false to follow the server.
 * @error               Invalid client index, or client not connected.
 */
native void NoJump_SetClientExempt(int client, bool exempt);

/**
 * Returns whether the landing rule is in force: it is switched on, and has no fault.
 *
 * @param client        Client index, or 0 for the server.
 * @return              True if landings halve horizontal speed.
 * @error               Invalid client index, or client not connected.
 */
native bool NoJump_IsLandingRuleActive(int client = 0);

/**
 * Returns a client's own setting for the landing rule.
 *
 * @param client        Client index.
 * @return              What NoJump_SetClientLandingRule last set; the default at first.
 * @error               Invalid client index, or client not connected.
 */
native NoJumpLandingRule NoJump_GetClientLandingRule(int client);

/**
 * Chooses whether the landing rule applies to a client, from the next frame on.
 *
 * @param client        Client index.
 * @param rule          The client's setting.
 * @error               Invalid client index, client not connected, or invalid rule.
 */
native void NoJump_SetClientLandingRule(int client, NoJumpLandingRule rule);

/**
 * Returns why NoJump_IsActive is false.
 *
 * @param client        Client index, or 0 for the server.
 * @return              The first reason that holds, or NoJumpReason_None if the fix is active.
 * @error               Invalid client index, or client not connected.
 */
native NoJumpReason NoJump_GetReason(int client = 0);

/**
 * Returns whether the fix is active for a client, wherever they stand.
 *
 * @param client        Client index.
 * @return              As NoJump_IsActive, but without regard to exempt boxes.
 * @error               Invalid client index, or client not connected.
 */
native bool NoJump_IsEnabledForClient(int client);

/**
 * Returns a client's own setting for the boost fix.
 *
 * @param client        Client index.
 * @return              What NoJump_SetClientFix or NoJump_SetClientExempt last set; the default at first.
 * @error               Invalid client index, or client not connected.
 */
native NoJumpFix NoJump_GetClientFix(int client);

/**
 * Chooses whether the boost fix applies to a client, from their next move on.
 *
 * @param client        Client index.
 * @param fix           The client's setting.
 * @error               Invalid client index, client not connected, or invalid setting.
 */
native void NoJump_SetClientFix(int client, NoJumpFix fix);

/**
 * Returns how many exempt boxes this map's rule has.
 */
native int NoJump_GetBoxCount();

/**
 * Returns one number of an exempt box. NoJump_GetBox fetches all six.
 *
 * @param box           From 0 to NoJump_GetBoxCount() - 1. "sm nojump boxes" counts from 1.
 * @param index         0 to 2 for the lowest corner, 3 to 5 for the highest.
 * @error               Invalid box or index.
 */
native float NoJump_GetBoxCoordinate(int box, int index);

/**
 * Fetches the corners of an exempt box.
 *
 * @param box           From 0 to NoJump_GetBoxCount() - 1.
 * @param mins          Gets the lowest corner.
 * @param maxs          Gets the highest corner.
 * @error               Invalid box.
 */
stock void NoJump_GetBox(int box, float mins[3], float maxs[3])
{
	for (int axis = 0; axis < 3; axis++)
	{
		mins[axis] = NoJump_GetBoxCoordinate(box, axis);
		maxs[axis] = NoJump_GetBoxCoordinate(box, axis + 3);
	}
}

/**
 * Called when the ConVar, a map's rule or a fault has changed what NoJump_IsActive() returns for
 * the server.
 *
 * @param active        The new state.
 */
forward void NoJump_OnStateChanged(bool active);

/**
 * Called after a boost was removed. Both velocities include base velocity.
 *
 * @param client        Client index.
 * @param engine        The velocity that the engine would have given.
 * @param velocity      The velocity that the client got.
 */
forward void NoJump_OnBoostRemoved(int client, const float engine[3], const float velocity[3]);

/**
 * Called after a client kept a boost that the fix would have removed. Both velocities include
 * base velocity. It is not called while the fix has a fault, as moves cannot be followed then.
 *
 * @param client        Client index.
 * @param reason        Why it was kept. A box or a booster is given before any other reason.
 * @param engine        The velocity that the client got.
 * @param fixed         The velocity that the fix would have given.
 */
forward void NoJump_OnBoostKept(int client, NoJumpReason reason, const float engine[3], const float fixed[3]);

/**
 * Called after a landing that the landing rule is about to halve.
 *
 * @param client        Client index.
 * @return              Plugin_Handled or higher to spare this landing.
 */
forward Action NoJump_OnLanding(int client);

public Extension __ext_nojump_boost_fix =
{
	name = "nojump_boost_fix",
	file = "nojump_boost_fix.ext",
#if defined AUTOLOAD_EXTENSIONS
	autoload = 1,
#else
	autoload = 0,
#endif
#if defined REQUIRE_EXTENSIONS
	required = 1,
#else
	required = 0,
#endif
};

#if !defined REQUIRE_EXTENSIONS
public void __ext_nojump_boost_fix_SetNTVOptional()
{
	MarkNativeAsOptional("NoJump_IsActive");
	MarkNativeAsOptional("NoJump_IsClientExempt");
	MarkNativeAsOptional("NoJump_SetClientExempt");
	MarkNativeAsOptional("NoJump_IsLandingRuleActive");
	MarkNativeAsOptional("NoJump_GetClientLandingRule");
	MarkNativeAsOptional("NoJump_SetClientLandingRule");
	MarkNativeAsOptional("NoJump_GetReason");
	MarkNativeAsOptional("NoJump_IsEnabledForClient");
	MarkNativeAsOptional("NoJump_GetClientFix");
	MarkNativeAsOptional("NoJump_SetClientFix");
	MarkNativeAsOptional("NoJump_GetBoxCount");
	MarkNativeAsOptional("NoJump_GetBoxCoordinate");
}
#endif
