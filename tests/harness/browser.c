/* Speaks the DevTools protocol over --remote-debugging-pipe: JSON messages that end in a NUL. */
#include "harness/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COMMAND_FD 3
#define REPLY_FD   4
#define SHIFT_KEY  8
/* Nothing here waits for a time, so this only has to outlast a start on a crowded machine. */
#define TIMEOUT_S 180

struct browser {
	pid_t pid;
	int commands;
	FILE *replies;
	int last_id;
	const char *session; /* of the tab, once attached */
	const char *url;
	bool loaded;
	int modifiers; /* the keys that are held */
};

static json_t *receive(struct browser *browser)
{
	char *text = NULL;
	size_t capacity = 0;
	json_t *message;

	if (getdelim(&text, &capacity, '\0', browser->replies) <= 0)
		FAIL("Chromium has ended");
	message = json_loads(text, JSON_ALLOW_NUL, NULL);
	if (!message)
		FAIL("Chromium sent what is not JSON: %s", text);
	free(text);
	return test__keep(message);
}

static bool is_complaint(const char *level)
{
	return !strcmp(level, "error") || !strcmp(level, "warning") || !strcmp(level, "assert");
}

static bool is_foreign(const struct browser *browser, const char *url)
{
	return strncmp(url, browser->url, strcspn(browser->url, "#")) != 0 &&
	       strncmp(url, "data:", strlen("data:")) != 0;
}

static void handle_event(struct browser *browser, const char *method, const json_t *params)
{
	bool failed = false;

	if (!strcmp(method, "Page.loadEventFired"))
		browser->loaded = true;
	else if (!strcmp(method, "Runtime.consoleAPICalled"))
		failed = is_complaint(row__str(params, "type"));
	else if (!strcmp(method, "Log.entryAdded"))
		failed = is_complaint(row__str(row__get(params, "entry"), "level"));
	else if (!strcmp(method, "Network.requestWillBeSent"))
		failed = is_foreign(browser, row__str(row__get(params, "request"), "url"));
	else
		failed = !strcmp(method, "Runtime.exceptionThrown") ||
			 !strcmp(method, "Page.javascriptDialogOpening") ||
			 !strcmp(method, "Inspector.targetCrashed");
	if (failed)
		FAIL("%s: %s", method, json__text(params));
}

/* Returns the next message if it is a reply, and NULL if it was an event. */
static json_t *pump(struct browser *browser)
{
	json_t *message = receive(browser);

	if (json_object_get(message, "id"))
		return message;
	handle_event(browser, row__str(message, "method"), json_object_get(message, "params"));
	return NULL;
}

/* Takes the parameters, which may be NULL. */
static void send_command(struct browser *browser, const char *method, json_t *params)
{
	json_t *command = json_pack("{si ss so* ss*}", "id", ++browser->last_id, "method", method,
				    "params", params, "sessionId", browser->session);

	ASSERT_GT(dprintf(browser->commands, "%s%c", json__text(test__keep(command)), '\0'), 0);
}

static json_t *call(struct browser *browser, const char *method, json_t *params)
{
	json_t *reply = NULL;

	send_command(browser, method, params);
	while (!reply)
		reply = pump(browser);
	if (json_object_get(reply, "error"))
		FAIL("%s: %s", method, json__text(reply));
	return row__get(reply, "result");
}

/* Its end that Chromium gets must not be one of the numbers that it is moved to. */
static void open_pipe(int ends[2], int childs_end)
{
	int moved;

	ASSERT_EQ(0, pipe2(ends, O_CLOEXEC));
	moved = fcntl(ends[childs_end], F_DUPFD_CLOEXEC, REPLY_FD + 1);
	ASSERT_GE(moved, 0);
	close(ends[childs_end]);
	ends[childs_end] = moved;
}

static void launch(struct browser *browser)
{
	const char *const *argv =
		ARGV("chromium", "--headless", "--remote-debugging-pipe", "--disable-gpu",
		     "--disable-quic", "--no-first-run", "--disable-background-networking",
		     "--disable-component-update", "--disable-sync", "--no-proxy-server",
		     "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		     "--disable-smooth-scrolling",
		     test__format("--user-data-dir=%s", test__path("chromium")),
		     geteuid() ? NULL : "--no-sandbox");
	posix_spawn_file_actions_t actions;
	int commands[2], replies[2], err;

	open_pipe(commands, 0);
	open_pipe(replies, 1);
	ASSERT_EQ(0, posix_spawn_file_actions_init(&actions));
	ASSERT_EQ(0, posix_spawn_file_actions_adddup2(&actions, commands[0], COMMAND_FD));
	ASSERT_EQ(0, posix_spawn_file_actions_adddup2(&actions, replies[1], REPLY_FD));
	err = posix_spawnp(&browser->pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	if (err)
		FAIL("cannot run chromium: %s. Run scripts/install-packages test", strerror(err));
	posix_spawn_file_actions_destroy(&actions);
	close(commands[0]);
	close(replies[1]);
	browser->commands = commands[1];
	browser->replies = fdopen(replies[0], "r");
	ASSERT_TRUE(browser->replies);
}

static void await_frame(struct browser *browser)
{
	browser__eval(browser, "new Promise(done => requestAnimationFrame("
			       "() => requestAnimationFrame(() => done())))");
}

static void await_load(struct browser *browser)
{
	/* A load event may be that of the page before, so ask which one is there. */
	while (!browser->loaded)
		pump(browser);
	browser__eval(browser, "document.readyState == 'complete' ||"
			       "new Promise(done => addEventListener('load', () => done()))");
	await_frame(browser);
}

void browser__load(struct browser *browser, const char *path)
{
	json_t *result;

	browser->url = test__format("%s%s", *path == '/' ? "file://" : "", path);
	browser->loaded = false;
	result = call(browser, "Page.navigate", json_pack("{ss}", "url", browser->url));
	if (json_object_get(result, "errorText"))
		FAIL("cannot open %s: %s", path, row__str(result, "errorText"));
	await_load(browser);
}

void browser__reload(struct browser *browser)
{
	browser->loaded = false;
	call(browser, "Page.reload", NULL);
	await_load(browser);
}

void browser__prefer_dark(struct browser *browser, bool dark)
{
	call(browser, "Emulation.setEmulatedMedia",
	     json_pack("{s[{ss ss}]}", "features", "name", "prefers-color-scheme", "value",
		       dark ? "dark" : "light"));
	await_frame(browser);
}

struct browser *browser__open(const char *path)
{
	struct browser *browser = test__keep(calloc(1, sizeof(*browser)));
	json_t *tab;

	test__set_timeout(TIMEOUT_S);
	launch(browser);
	browser->url = "about:blank";
	tab = call(browser, "Target.createTarget", json_pack("{ss}", "url", browser->url));
	tab = call(browser, "Target.attachToTarget",
		   json_pack("{ss sb}", "targetId", row__str(tab, "targetId"), "flatten", true));
	browser->session = row__str(tab, "sessionId");
	call(browser, "Page.enable", NULL);
	call(browser, "Runtime.enable", NULL);
	call(browser, "Log.enable", NULL);
	call(browser, "Network.enable", NULL);
	call(browser, "Emulation.setDeviceMetricsOverride",
	     json_pack("{si si si sb}", "width", BROWSER_WIDTH, "height", BROWSER_HEIGHT,
		       "deviceScaleFactor", 1, "mobile", false));
	browser__load(browser, path);
	return browser;
}

void browser__close(struct browser *browser)
{
	/* Whatever the page has yet to complain of comes before this reply. */
	await_frame(browser);
	browser->session = NULL;
	send_command(browser, "Browser.close", NULL);
	while (fgetc(browser->replies) != EOF)
		;
	ASSERT_EQ(browser->pid, waitpid(browser->pid, NULL, 0));
	close(browser->commands);
	fclose(browser->replies);
}

json_t *browser__eval(struct browser *browser, const char *expression)
{
	json_t *reply = call(browser, "Runtime.evaluate",
			     json_pack("{ss sb sb}", "expression", expression, "returnByValue",
				       true, "awaitPromise", true));
	json_t *value = json_object_get(row__get(reply, "result"), "value");

	if (json_object_get(reply, "exceptionDetails"))
		FAIL("%s: %s", expression, json__text(row__get(reply, "result")));
	return value ? value : json_null();
}

const char *browser__string(struct browser *browser, const char *expression)
{
	const json_t *value = browser__eval(browser, expression);

	if (!json_is_string(value))
		FAIL("%s is %s, and not a string", expression, json__text(value));
	return json_string_value(value);
}

double browser__number(struct browser *browser, const char *expression)
{
	const json_t *value = browser__eval(browser, expression);

	if (!json_is_number(value))
		FAIL("%s is %s, and not a number", expression, json__text(value));
	return json_number_value(value);
}

struct point browser__locate(struct browser *browser, const char *expression)
{
	const char *box = test__format("(%s).getBoundingClientRect()", expression);

	browser__eval(browser, test__format("(%s).scrollIntoView({block: 'nearest'})", expression));
	await_frame(browser);
	return (struct point){
		browser__number(browser, test__format("%s.x + %s.width / 2", box, box)),
		browser__number(browser, test__format("%s.y + %s.height / 2", box, box)),
	};
}

static void mouse(struct browser *browser, const char *type, const char *button, struct point at)
{
	call(browser, "Input.dispatchMouseEvent",
	     json_pack("{ss ss sf sf si si}", "type", type, "button", button, "x", at.x, "y", at.y,
		       "clickCount", 1, "modifiers", browser->modifiers));
	await_frame(browser);
}

void browser__hover(struct browser *browser, struct point at)
{
	mouse(browser, "mouseMoved", "none", at);
}

void browser__click(struct browser *browser, struct point at)
{
	browser__hover(browser, at);
	mouse(browser, "mousePressed", "left", at);
	mouse(browser, "mouseReleased", "left", at);
}

void browser__drag(struct browser *browser, struct point from, struct point to)
{
	browser__hover(browser, from);
	mouse(browser, "mousePressed", "left", from);
	mouse(browser, "mouseMoved", "left", to);
	mouse(browser, "mouseReleased", "left", to);
}

void browser__shift_drag(struct browser *browser, struct point from, struct point to)
{
	browser->modifiers = SHIFT_KEY;
	browser__drag(browser, from, to);
	browser->modifiers = 0;
}

void browser__wheel(struct browser *browser, struct point at, double delta)
{
	/* The reply to a wheel event does not wait for the page. */
	browser__eval(browser, "void (window.testWheel = new Promise(done => addEventListener("
			       "'wheel', () => done(), {once: true, capture: true})))");
	browser__hover(browser, at);
	call(browser, "Input.dispatchMouseEvent",
	     json_pack("{ss sf sf sf sf}", "type", "mouseWheel", "x", at.x, "y", at.y, "deltaX",
		       0.0, "deltaY", delta));
	browser__eval(browser, "window.testWheel");
	await_frame(browser);
}

void browser__press(struct browser *browser, const char *key)
{
	call(browser, "Input.dispatchKeyEvent",
	     json_pack("{ss ss ss*}", "type", "keyDown", "key", key, "text", key[1] ? NULL : key));
	call(browser, "Input.dispatchKeyEvent", json_pack("{ss ss}", "type", "keyUp", "key", key));
	await_frame(browser);
}

void browser__type(struct browser *browser, const char *text)
{
	call(browser, "Input.insertText", json_pack("{ss}", "text", text));
	await_frame(browser);
}
