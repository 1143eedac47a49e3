/* Containers and units are found in the layouts of their runtimes, here laid out as plain files. */
#include <errno.h>
#include <string.h>

#include "harness/command.h"
#include "record/target/by_name.h"
#include "record/target/container_names.h"
#include "unit/scene.h"

#define POD	  "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0"
#define POD_SLICE "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod0f1e_2d3c.slice"

/* 64 digits that begin so. */
static const char *id(const char *start)
{
	return test__format("%s%0*d", start, 64 - (int)strlen(start), 0);
}

/* A # in the path stands for the id. */
static const char *add_cgroup(const char *format, const char *id_start)
{
	const char *at = strchr(format, '#');
	const char *path = at ? test__format("%.*s%s%s", (int)(at - format), format, id(id_start),
					     at + 1) :
				format;

	RUN_OK("mkdir", "-p", test__format("cgroups%s", path));
	return path;
}

static void add_file(const char *path, const char *text)
{
	RUN_OK("install", "-D", "/dev/null", path);
	test__write_file(path, text, strlen(text));
}

static const char *find(int (*search)(const struct hierarchy *, const char *, char *),
			const char *name)
{
	const struct hierarchy hierarchy = { ".", "cgroups" };
	char path[PATH_MAX];
	const int err = search(&hierarchy, name, path);

	return err == -ENOTUNIQ ? "several" : err ? "none" : test__format("%s", path);
}

#define CONTAINER(name) find(hierarchy__find_container, name)
#define UNIT(name)	find(hierarchy__find_unit, name)

TEST(a_container_is_found_by_its_id_in_each_layout)
{
	static const char *const layouts[] = {
		"/system.slice/docker-#.scope",
		"/docker/#",
		POD_SLICE "/cri-containerd-#.scope",
		POD_SLICE "/crio-#.scope",
		"/kubepods/burstable/pod" POD "/#",
		"/kubepods/pod" POD "/crio-#",
		"/system.slice/containerd.service/kubepods-pod0f1e.slice:cri-containerd:#",
		"/system.slice/nerdctl-#.scope",
		"/machine.slice/libpod-#.scope",
		"/libpod_parent/libpod-#",
		"/system.slice/web.service/libpod-payload-#",
	};

	for (size_t i = 0; i < sizeof(layouts) / sizeof(*layouts); i++) {
		const char *start = test__format("abc%zx", i);
		const char *path = add_cgroup(layouts[i], start);

		add_cgroup(test__format("%s/container", path), "");
		add_cgroup("/machine.slice/libpod-conmon-#.scope", start);
		EXPECT_STREQ(path, CONTAINER(start));
		EXPECT_STREQ(path, CONTAINER(id(start)));
	}
	EXPECT_STREQ("none", CONTAINER("abc"));
	EXPECT_STREQ("none", CONTAINER("container"));
}

TEST(a_container_is_found_by_the_name_that_its_runtime_keeps)
{
	const char *docker = add_cgroup("/docker/#", "d0c4"),
		   *podman = add_cgroup("/libpod-#", "90d3");
	const char *nerdctl = add_cgroup("/default/#", "4e4d"), *crun = add_cgroup("/by-hand", "");

	add_file(test__format("var/lib/docker/containers/%s/config.v2.json", id("d0c4")),
		 "{\"Name\":\"/web\"}");
	add_file("var/lib/containers/storage/overlay-containers/containers.json", "cut sh");
	add_file("var/lib/containers/storage/overlay-containers/volatile-containers.json",
		 test__format("[{\"id\":\"1\"},{\"id\":\"%s\",\"names\":[\"d0c4\"]}]", id("90d3")));
	add_file(test__format("run/containerd/io.containerd.runtime.v2.task/default/%s/config.json",
			      id("4e4d")),
		 "{\"annotations\":{\"nerdctl/name\":\"cache\"}}");
	add_cgroup("/lxc.payload.old", "");
	add_file("run/crun/by-hand/status", "{}");
	EXPECT_STREQ(docker, CONTAINER("web"));
	EXPECT_STREQ(podman, CONTAINER("d0c4"));
	EXPECT_STREQ(nerdctl, CONTAINER("cache"));
	EXPECT_STREQ(crun, CONTAINER("by-hand"));
	EXPECT_STREQ("/lxc.payload.old", CONTAINER("old"));
	EXPECT_STREQ("none", CONTAINER("default"));
	EXPECT_STREQ("none", CONTAINER("*"));
}

static const char *add_to_pod(const char *cgroup, const char *log, const char *id_start)
{
	add_file(test__format("var/log/containers/%s-%s.log", log, id(id_start)), "");
	return add_cgroup(test__format("%s/crio-#.scope", cgroup), id_start);
}

TEST(a_pod_is_found_whole_and_each_of_its_containers_alone)
{
	const char *app = add_to_pod(POD_SLICE, "shop-7d9f_prod_app", "aaaa");
	char name[CONTAINER_NAME_SIZE];

	add_to_pod(POD_SLICE, "shop-7d9f_prod_side-car", "bbbb");
	EXPECT_STREQ(POD_SLICE, CONTAINER("shop-7d9f"));
	EXPECT_STREQ(app, CONTAINER("app"));
	EXPECT_STREQ("none", CONTAINER("prod"));

	add_to_pod("/kubepods/pod" POD, "shop-7d9f_test_app", "aaaa1");
	EXPECT_STREQ("several", CONTAINER("shop-7d9f"));
	EXPECT_STREQ("several", CONTAINER("app"));
	EXPECT_STREQ("several", CONTAINER("aaaa"));
	EXPECT_STREQ(POD_SLICE, CONTAINER("prod/shop-7d9f"));
	EXPECT_STREQ(app, CONTAINER("prod/shop-7d9f/app"));
	ASSERT_TRUE(container__name_around(".", test__format("%s/init.scope", app), name));
	EXPECT_STREQ("prod/shop-7d9f/app", name);
	EXPECT_FALSE(container__name_around(".", POD_SLICE, name));
}

TEST(a_unit_is_the_systems_before_a_users_or_a_guests)
{
	const char *nginx = add_cgroup("/system.slice/nginx.service", "");
	const char *tty = add_cgroup("/system.slice/system-getty.slice/getty@tty1.service", "");
	const char *own = add_cgroup("/user.slice/user@1000.service/app.slice/sync.service", "");

	add_cgroup("/lxc.payload.old/system.slice/nginx.service", "");
	add_cgroup("/system.slice/nginx-debug.service", "");
	EXPECT_STREQ(nginx, UNIT("nginx"));
	EXPECT_STREQ(nginx, UNIT("nginx.service"));
	EXPECT_STREQ(tty, UNIT("getty@tty1"));
	EXPECT_STREQ(own, UNIT("sync"));
	EXPECT_STREQ("/system.slice", UNIT("system.slice"));
	EXPECT_STREQ("none", UNIT("ngin"));
	add_cgroup("/user.slice/user@1001.service/app.slice/sync.service", "");
	EXPECT_STREQ("several", UNIT("sync"));
}

TEST(a_wait_for_a_cpu_names_the_container_of_the_neighbour)
{
	const uint64_t cgroup = 77;
	struct story *story = scene__new(ARGV("server"), 0);

	story__name(story, NAME_CONTAINER, cgroup, "prod/batch/worker");
	story__event(story, scene__time(1), 0, SCENE_HOG, EV_TASK, .text = "hog", .text_size = 4,
		     .info = { .cgroup = cgroup, .state = SCHED_SLEEP, .syscall = SYSCALL_NONE });
	scene__preempt(story, 1, 100, 900);
	scene__write(story, "weft.data");
	EXPECT_CONTAINS("behind hog of the container prod/batch/worker",
			WEFT_OK("why", "--task", "1")->out);
}
