// An example: ties the boost fix and the landing rule to bhoptimer's styles.
//
// In a style's section of configs/shavit-styles.cfg:
//     "nojump_boost"  "1"     // keep the engine's boost
//     "nojump_fix"    "1"     // remove it, whatever nojump_boost_fix and the map's rule say
//     "nojump_vrgi"   "1"     // Jedi Academy's landing rule

#include <sourcemod>
#include <shavit/core>
#include <nojump_boost_fix>

#pragma semicolon 1
#pragma newdecls required

public Plugin myinfo =
{
	name = "NoJump styles",
	description = "Sets NoJump Boost Fix by bhoptimer style",
	version = "1.1.0"
};

public void OnPluginStart()
{
	ApplyStyles();
}

// A reload of the extension resets every client.
public void OnLibraryAdded(const char[] name)
{
	if (StrEqual(name, "nojump_boost_fix"))
	{
		ApplyStyles();
	}
}

public void OnClientPostAdminCheck(int client)
{
	ApplyStyle(client, Shavit_GetBhopStyle(client));
}

public void Shavit_OnStyleChanged(int client, int oldstyle, int newstyle, int track, bool manual)
{
	ApplyStyle(client, newstyle);
	Tell(client);
}

public void NoJump_OnStateChanged(bool active)
{
	for (int client = 1; client <= MaxClients; client++)
	{
		Tell(client);
	}
}

void ApplyStyles()
{
	for (int client = 1; client <= MaxClients; client++)
	{
		if (IsClientInGame(client))
		{
			ApplyStyle(client, Shavit_GetBhopStyle(client));
		}
	}
}

void ApplyStyle(int client, int style)
{
	NoJumpFix fix = NoJumpFix_Default;
	if (Shavit_GetStyleSettingBool(style, "nojump_boost"))
	{
		fix = NoJumpFix_Off;
	}
	else if (Shavit_GetStyleSettingBool(style, "nojump_fix"))
	{
		fix = NoJumpFix_On;
	}
	NoJump_SetClientFix(client, fix);

	bool vrgi = Shavit_GetStyleSettingBool(style, "nojump_vrgi");
	NoJump_SetClientLandingRule(client, vrgi ? NoJumpLandingRule_On : NoJumpLandingRule_Default);
}

void Tell(int client)
{
	if (IsClientInGame(client))
	{
		PrintToChat(client, "No-jump boosts are %s for you.", NoJump_IsEnabledForClient(client) ? "removed" : "allowed");
	}
}
