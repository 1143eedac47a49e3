/* Containers of a real runtime as targets, and weft's own image as a container. */
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/attach.h"

#define ID "c0ffee00d15ea5e0123456789abcdef0123456789abcdef0123456789abcdef0"

/* The bundle's root is "root". The lists are JSON. The root of the guest cannot be pivoted. */
static const char *const *bundle_with(const char *namespaces, const char *id, const char *args,
				      const char *capabilities)
{
	const char *config = test__format(
		"{\"ociVersion\":\"1.0.0\",\"root\":{\"path\":\"root\"},"
		"\"process\":{\"cwd\":\"/\",\"args\":[%s],\"user\":{\"uid\":0,\"gid\":0},"
		"\"capabilities\":{\"bounding\":[%s],\"permitted\":[%s],\"effective\":[%s]}},"
		"\"mounts\":[{\"destination\":\"/proc\",\"type\":\"proc\",\"source\":\"proc\"},"
		"{\"destination\":\"/dev\",\"type\":\"tmpfs\",\"source\":\"tmpfs\"},"
		"{\"destination\":\"/sys\",\"type\":\"sysfs\",\"source\":\"sysfs\",\"options\":[\"ro\"]}],"
		"\"linux\":{\"namespaces\":[%s{\"type\":\"mount\"},{\"type\":\"cgroup\"}]}}",
		args, capabilities, capabilities, capabilities, namespaces);
	const char **argv = test__keep(calloc(6, sizeof(*argv)));

	test__write_file("config.json", config, strlen(config));
	memcpy((void *)argv, (const void *)ARGV("crun", "run", "--no-pivot", id),
	       4 * sizeof(*argv));
	return argv;
}

static const char *const *bundle(const char *id, const char *args, const char *capabilities)
{
	return bundle_with("{\"type\":\"pid\"},", id, args, capabilities);
}

static void unpack_image(void)
{
	RUN_OK("sh", "-c",
	       "mkdir root && tar -xf $0 && tar -C root -xf $(sed 's/.*\\[\"//; s/\".*//' manifest.json)",
	       test__built("static/weft-image.tar"));
}

static void add_program(const char *workload)
{
	RUN_OK("mkdir", "-p", "root");
	RUN_OK("cp", live__workload(workload), "root/program");
}

TEST_VM(a_container_is_found_by_its_id_and_has_names_after_it_has_gone)
{
	struct service service;
	struct command *weft;
	const json_t *row;

	add_program("service_static");
	service = service__start(bundle(ID, "\"/program\"", ""));
	EXPECT_CONTAINS("no process of the container",
			TRY_RECORD("--container", "c0ffee", "--ns-pid", "99")->err);
	weft = ATTACH("-g", "--container", "c0ffee");
	test__write_file("root/gate", "", 0);
	command__await_output(service.command, "worked");
	RUN_OK("crun", "kill", ID, "KILL");
	command__wait(service.command);
	RUN_OK("rm", "-r", "root");
	attach__finish(weft);

	EXPECT_EQ(400, live__syscall_count("getppid"));
	EXPECT_CONTAINS("run_reader",
			WEFT_OK("stacks", "--off-cpu", "--ns-pid", "1", "--comm", "reader")->out);
	EXPECT_CONTAINS("With the container c0ffee00d15e.", WEFT_OK("report")->out);
	row = rows__only(REPORT("cgroup"));
	EXPECT_STREQ("/" ID, row__str(row, "cgroup"));
	EXPECT_EQ(rows__count(REPORT("thread")), row__int(row, "threads"));
}

TEST_VM(the_functions_of_a_container_are_those_of_its_own_files)
{
	struct service service;
	struct command *weft;

	add_program("service_static");
	service = service__start(bundle(ID, "\"/program\"", ""));
	EXPECT_CONTAINS("The containers are: c0ffee", TRY_RECORD("--container", "tea")->err);
	EXPECT_CONTAINS("no process of the container has mapped libc",
			TRY_RECORD("--container", "c0ffee", "--calls", "libc:getppid")->err);
	RUN_OK("cp", live__workload("calls"), "root/unused");
	weft = ATTACH("--container", "c0ffee", "--calls", "program:getppid", "--calls",
		      "/unused:t_recurse");
	test__write_file("root/gate", "", 0);
	command__await_output(service.command, "worked");
	RUN_OK("crun", "kill", ID, "KILL");
	command__wait(service.command);
	attach__finish(weft);

	EXPECT_EQ(400, row__int(rows__only(WEFT_ROWS("calls")), "calls"));
}

TEST_VM(a_container_that_starts_in_the_capture_has_its_own_time)
{
	struct command *shell =
		command__start(ARGV("sh", "-c", AWAIT_GATE "exec crun run --no-pivot by-hand"));
	const json_t *inside;
	struct command *weft;

	bundle("by-hand", "\"/program\"", "");
	add_program("service_static");
	weft = ATTACH("-p", attach__id(shell->pid));
	live__open_gate();
	test__write_file("root/gate", "", 0);
	command__await_output(shell, "worked");
	attach__finish(weft);
	RUN_OK("crun", "kill", "by-hand", "KILL");
	command__wait(shell);

	inside = WEFT_ROWS("report", "--by", "thread", "--container", "by-hand");
	EXPECT_STREQ("by-hand", row__str(rows__find_str(inside, "comm", "program"), "container"));
	EXPECT_EQ(0, rows__count(rows__with_str(inside, "comm", "crun")));
	EXPECT_EQ(2, rows__count(REPORT("cgroup")));
	EXPECT_CONTAINS("<container by-hand>", WEFT_OK("ps")->out);
}

/* Its root has the image's one file, and the program that it records. */
TEST_VM(the_image_records_in_a_container_and_says_what_that_lacks)
{
	const char *enough = "\"CAP_BPF\",\"CAP_PERFMON\"";
	const char *out;

	unpack_image();
	add_program("poller_static");
	EXPECT_CONTAINS(
		"--cap-add BPF",
		command__wait(command__start(bundle("a", "\"/usr/bin/weft\",\"check\"", "")))->err);
	out = command__wait(command__start(bundle("b", "\"/usr/bin/weft\",\"check\"", enough)))
		      ->out;
	EXPECT_CONTAINS("the host's pid namespace", out);
	EXPECT_CONTAINS("a mount of cgroup2", out);
	EXPECT_CONTAINS("CAP_SYSLOG", out);
	EXPECT_CONTAINS("CAP_SYS_ADMIN", out);
	command__require_success(command__wait(command__start(
		bundle("c", "\"/usr/bin/weft\",\"record\",\"-g\",\"-F0\",\"/program\",\"child\"",
		       enough))));
	EXPECT_CONTAINS("\"main\"",
			WEFT_OK("stacks", "--off-cpu", "--json", "root/weft.data")->out);
}

/* As docker run --pid=host does it. The other container's files are out of its sight. */
TEST_VM(the_image_with_the_hosts_pids_records_another_container)
{
	const char *all =
		"\"CAP_SYS_ADMIN\",\"CAP_SYS_PTRACE\",\"CAP_SYSLOG\",\"CAP_DAC_READ_SEARCH\"";
	const char *args = "\"/usr/bin/weft\",\"record\",\"-g\",\"-d300ms\",\"--container=shop\"";
	struct service service;

	add_program("service_static");
	service = service__start(bundle("shop", "\"/program\"", ""));
	ASSERT_EQ(0, mkdir("tracer", 0755) || chdir("tracer"));
	unpack_image();
	command__require_success(command__wait(command__start(bundle_with("", "t", args, all))));
	RUN_OK("crun", "kill", "shop", "KILL");
	command__wait(service.command);

	ASSERT_EQ(0, chdir("root"));
	EXPECT_CONTAINS("With the container shop.", WEFT_OK("report")->out);
	EXPECT_CONTAINS("\"main\"", WEFT_OK("stacks", "--off-cpu", "--json", "--ns-pid", "1")->out);
	EXPECT_GT(row__int(rows__at(REPORT("thread"), 0), "pid"), 1);
}

TEST_VM(a_unit_on_cgroup_v1_is_recorded_as_its_processes)
{
	const struct service service = service__start(NULL);
	const char *pid = attach__id(service.command->pid);
	struct command *weft;

	ASSERT_EQ(0, mkdir("v1", 0755) || mount("none", "v1", "cgroup", 0, "none,name=systemd"));
	RUN_OK("sh", "-c", "mkdir v1/web.service && echo $0 >v1/web.service/cgroup.procs", pid);
	weft = ATTACH("--unit", "web");
	umount2("v1", MNT_DETACH);
	service__work(&service);
	EXPECT_CONTAINS("the unit 'web' is on cgroup v1", attach__finish(weft)->err);
	EXPECT_EQ(1, rows__count(WEFT_ROWS("ps", "--comm", "late-child")));
	EXPECT_CONTAINS("there is no running unit 'db'", TRY_RECORD("--unit", "db")->err);
}
