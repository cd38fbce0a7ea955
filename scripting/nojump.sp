// !nojump for players, and a menu for admins. The extension decides and edits; this only asks it.

#include <sourcemod>
#include <sdktools>

#undef REQUIRE_PLUGIN
#include <adminmenu>

// This plugin must neither load the extension nor stand in the way of unloading it.
#undef AUTOLOAD_EXTENSIONS
#undef REQUIRE_EXTENSIONS
#include <nojump_boost_fix>

#pragma semicolon 1
#pragma newdecls required

// The name for admin_overrides.cfg, and the flag that it has by default.
#define ACCESS_NAME "sm_nojump_admin"
#define ACCESS_FLAG ADMFLAG_CONFIG

#define PREFIX "[SM] "
#define BEAM_SECONDS 20.0
#define WORLD_EDGE 16383.0

public Plugin myinfo =
{
	name = "NoJump",
	author = "The NoJump Boost Fix project",
	description = "Explains and steers NoJump Boost Fix from inside the game",
	version = "1.1.0"
};

// In the order of NoJumpReason.
char g_ReasonPhrases[][] =
{
	"Fix applies", "Reason off", "Reason rule", "Reason client", "Reason box", "Reason booster", "Reason fault"
};

TopMenu g_AdminMenu;
bool g_CameFromAdminMenu[MAXPLAYERS + 1];
int g_BeamSprite;

public void OnPluginStart()
{
	LoadTranslations("core.phrases");
	LoadTranslations("nojump.phrases");
	RegConsoleCmd("sm_nojump", Command_NoJump, "Tells whether no-jump boosts are removed for you. Admins get a menu.");

	TopMenu adminMenu;
	if (LibraryExists("adminmenu") && (adminMenu = GetAdminTopMenu()) != null)
	{
		OnAdminMenuReady(adminMenu);
	}
}

public void OnMapStart()
{
	g_BeamSprite = PrecacheModel("materials/sprites/laserbeam.vmt");
}

public void OnLibraryAdded(const char[] name)
{
	// SourceMod binds an extension's natives only while a plugin loads.
	if (StrEqual(name, "nojump_boost_fix") && !HasExtension())
	{
		char file[PLATFORM_MAX_PATH];
		GetPluginFilename(null, file, sizeof(file));
		ServerCommand("sm plugins reload \"%s\"", file);
	}
}

public void OnLibraryRemoved(const char[] name)
{
	if (StrEqual(name, "adminmenu"))
	{
		g_AdminMenu = null;
	}
}

bool HasExtension()
{
	return GetFeatureStatus(FeatureType_Native, "NoJump_GetReason") == FeatureStatus_Available;
}

bool IsAdmin(int client)
{
	return CheckCommandAccess(client, ACCESS_NAME, ACCESS_FLAG);
}

// Asked at every selection: a menu can stay open while access or the extension is taken away.
bool CanSteer(int client)
{
	if (IsAdmin(client) && HasExtension())
	{
		return true;
	}
	PrintToChat(client, PREFIX ... "%t", HasExtension() ? "No Access" : "Not loaded");
	return false;
}

// ServerCommandEx first runs whatever is queued, which may renumber the boxes or kick the admin.
bool CanEdit(int client)
{
	ServerExecute();
	return IsClientInGame(client) && CanSteer(client);
}

public Action Command_NoJump(int client, int arguments)
{
	if (!HasExtension())
	{
		ReplyToCommand(client, PREFIX ... "%t", "Not loaded");
	}
	else if (client == 0 || IsClientInGame(client))
	{
		ReplyToCommand(client, PREFIX ... "%t", g_ReasonPhrases[view_as<int>(NoJump_GetReason(client))]);
		if (client != 0 && IsAdmin(client))
		{
			g_CameFromAdminMenu[client] = false;
			ShowMainMenu(client);
		}
	}
	return Plugin_Handled;
}

public void OnAdminMenuReady(Handle handle)
{
	TopMenu adminMenu = TopMenu.FromHandle(handle);
	TopMenuObject category = adminMenu.FindCategory(ADMINMENU_SERVERCOMMANDS);
	if (adminMenu != g_AdminMenu && category != INVALID_TOPMENUOBJECT)
	{
		g_AdminMenu = adminMenu;
		adminMenu.AddItem(ACCESS_NAME, OnAdminMenuItem, category, ACCESS_NAME, ACCESS_FLAG);
	}
}

public void OnAdminMenuItem(TopMenu adminMenu, TopMenuAction action, TopMenuObject item, int client, char[] text, int size)
{
	if (action == TopMenuAction_DisplayOption)
	{
		Format(text, size, "%T", "Menu title", client);
	}
	else if (action == TopMenuAction_SelectOption && CanSteer(client))
	{
		g_CameFromAdminMenu[client] = true;
		ShowMainMenu(client);
	}
}

void ShowMainMenu(int client)
{
	Menu menu = new Menu(OnMainMenu);
	menu.SetTitle("%T\n%T", "Menu title", client, g_ReasonPhrases[view_as<int>(NoJump_GetReason())], client);
	AddPhrase(menu, client, "map on", "Map on");
	AddPhrase(menu, client, "map off", "Map off");
	AddPhrase(menu, client, "map default", "Map default");
	AddPhrase(menu, client, "exempt", "Exempt my spot");
	AddPhrase(menu, client, "show", "Show boxes", NoJump_GetBoxCount() > 0);
	AddPhrase(menu, client, "remove", "Remove a box", NoJump_GetBoxCount() > 0);
	menu.ExitBackButton = g_CameFromAdminMenu[client];
	menu.Display(client, MENU_TIME_FOREVER);
}

void AddPhrase(Menu menu, int client, const char[] choice, const char[] phrase, bool enabled = true)
{
	char text[128];
	Format(text, sizeof(text), "%T", phrase, client);
	menu.AddItem(choice, text, enabled ? ITEMDRAW_DEFAULT : ITEMDRAW_DISABLED);
}

public int OnMainMenu(Menu menu, MenuAction action, int client, int item)
{
	if (action == MenuAction_End)
	{
		delete menu;
	}
	else if (action == MenuAction_Cancel && item == MenuCancel_ExitBack && g_AdminMenu != null)
	{
		g_AdminMenu.Display(client, TopMenuPosition_LastCategory);
	}
	else if (action == MenuAction_Select && CanEdit(client))
	{
		char choice[32];
		menu.GetItem(item, choice, sizeof(choice));
		if (StrEqual(choice, "remove") && NoJump_GetBoxCount() > 0)
		{
			ShowBoxMenu(client);
			return 0;
		}
		if (StrEqual(choice, "show"))
		{
			DrawBoxesFrom(0, GetClientUserId(client));
		}
		else if (StrEqual(choice, "exempt"))
		{
			Format(choice, sizeof(choice), "exempt #%d", GetClientUserId(client));
			Edit(client, choice, "Did exempt");
		}
		else if (StrContains(choice, "map ") == 0)
		{
			char phrase[32];
			Format(phrase, sizeof(phrase), "Did %s", choice);
			Edit(client, choice, phrase);
		}
		ShowMainMenu(client);
	}
	return 0;
}

// Runs "sm nojump COMMAND" for an admin, and passes on the extension's answer.
void Edit(int client, const char[] command, const char[] activityPhrase)
{
	char output[2048];
	ServerCommandEx(output, sizeof(output) - 1, "sm nojump %s", command);
	StrCat(output, sizeof(output), "\n");

	// Log lines may come before and after the answer.
	int start = StrContains(output, "Done: ");
	bool done = start != -1;
	if (!done && (start = StrContains(output, "Not changed: ")) == -1)
	{
		LogAction(client, -1, "\"%L\" ran \"sm nojump %s\", and its answer was lost", client, command);
		PrintToChat(client, PREFIX ... "%t", "No answer");
		return;
	}

	char answer[512];
	SplitString(output[start], "\n", answer, sizeof(answer));
	TrimString(answer);
	if (done)
	{
		LogAction(client, -1, "\"%L\" ran \"sm nojump %s\" (%s)", client, command, answer);
		ReplySource source = SetCmdReplySource(SM_REPLY_TO_CHAT);
		ShowActivity2(client, PREFIX, "%t", activityPhrase);
		SetCmdReplySource(source);
	}
	PrintToChat(client, PREFIX ... "%s", answer);
}

// An edit renumbers the boxes, so a menu knows each by the exact bits of its corners.
void IdentifyBox(int box, char identity[64])
{
	identity[0] = '\0';
	for (int index = 0; index < 6; index++)
	{
		Format(identity, sizeof(identity), "%s %x", identity, NoJump_GetBoxCoordinate(box, index));
	}
}

void ShowBoxMenu(int client)
{
	Menu menu = new Menu(OnBoxMenu);
	menu.SetTitle("%T", "Remove a box", client);

	float here[3], mins[3], maxs[3], middle[3];
	char identity[64], text[128];
	GetClientAbsOrigin(client, here);
	for (int box = 0; box < NoJump_GetBoxCount(); box++)
	{
		NoJump_GetBox(box, mins, maxs);
		AddVectors(mins, maxs, middle);
		ScaleVector(middle, 0.5);
		Format(text, sizeof(text), "%T", "Box", client, middle[0], middle[1], middle[2], GetVectorDistance(here, middle));
		IdentifyBox(box, identity);
		menu.AddItem(identity, text);
	}
	menu.ExitBackButton = true;
	menu.Display(client, MENU_TIME_FOREVER);
}

public int OnBoxMenu(Menu menu, MenuAction action, int client, int item)
{
	if (action == MenuAction_End)
	{
		delete menu;
	}
	else if (action == MenuAction_Cancel && item == MenuCancel_ExitBack && CanSteer(client))
	{
		ShowMainMenu(client);
	}
	else if (action == MenuAction_Select && CanEdit(client))
	{
		char identity[64];
		menu.GetItem(item, identity, sizeof(identity));
		RemoveBox(client, identity);
		ShowMainMenu(client);
	}
	return 0;
}

void RemoveBox(int client, const char[] wanted)
{
	char identity[64], command[32];
	for (int box = 0; box < NoJump_GetBoxCount(); box++)
	{
		IdentifyBox(box, identity);
		if (StrEqual(identity, wanted))
		{
			Format(command, sizeof(command), "unexempt %d", box + 1);
			Edit(client, command, "Did unexempt");
			return;
		}
	}
	PrintToChat(client, PREFIX ... "%t", "Box is gone");
}

// The engine sends a client only 32 temporary entities at once, and a box takes 12.
void DrawBoxesFrom(int box, int userid)
{
	int client = GetClientOfUserId(userid);
	if (client != 0 && IsClientInGame(client) && HasExtension() && box < NoJump_GetBoxCount())
	{
		DrawBox(client, box);

		DataPack next;
		CreateDataTimer(0.1, OnNextBox, next, TIMER_FLAG_NO_MAPCHANGE);
		next.WriteCell(box + 1);
		next.WriteCell(userid);
	}
}

public Action OnNextBox(Handle timer, DataPack next)
{
	next.Reset();
	int box = next.ReadCell();
	DrawBoxesFrom(box, next.ReadCell());
	return Plugin_Stop;
}

void DrawBox(int client, int box)
{
	// Each bit of a corner's number chooses the low or the high side of one axis.
	float corners[8][3];
	for (int corner = 0; corner < 8; corner++)
	{
		for (int axis = 0; axis < 3; axis++)
		{
			float value = NoJump_GetBoxCoordinate(box, (corner & (1 << axis)) ? axis + 3 : axis);
			// A beam's end cannot be sent from outside the world.
			corners[corner][axis] = value > WORLD_EDGE ? WORLD_EDGE : (value < -WORLD_EDGE ? -WORLD_EDGE : value);
		}
	}

	int orange[4] = { 255, 160, 0, 255 };
	for (int corner = 0; corner < 8; corner++)
	{
		for (int bit = 1; bit < 8; bit <<= 1)
		{
			if (!(corner & bit))
			{
				TE_SetupBeamPoints(corners[corner], corners[corner | bit], g_BeamSprite, 0, 0, 0, BEAM_SECONDS, 2.0, 2.0, 0, 0.0, orange, 0);
				TE_SendToClient(client);
			}
		}
	}
}
