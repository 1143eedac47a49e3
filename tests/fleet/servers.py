"""The servers of the tests, each in a directory of its own."""

import glob
import itertools
import os
import socket
import subprocess
import tempfile
import time
import urllib.error
import urllib.request

HERE = os.path.dirname(os.path.abspath(__file__))
TOP = os.path.dirname(os.path.dirname(HERE))
CACHE = f"{TOP}/build/fleet"
PASSWORD = "s3cret p@ss:word"

ports = itertools.count(20000)
running = []

USERS = f"""<yandex>
<profiles><default/></profiles>
<quotas><default/></quotas>
<users>
  <default><password/><profile>default</profile><quota>default</quota>
    <networks><ip>127.0.0.1</ip></networks></default>
  <pusher><password>{PASSWORD}</password><profile>default</profile><quota>default</quota>
    <networks><ip>127.0.0.1</ip></networks></pusher>
</users></yandex>"""


def write(path, text):
    with open(path, "w") as file:
        file.write(text)
    return path


def stop_all():
    while running:
        running.pop().kill()


class Server:
    def __init__(self):
        self.directory = tempfile.mkdtemp(dir=".")
        self.directory = os.path.abspath(self.directory)
        self.port = next(ports)
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None

    def spawn(self, command, **environment):
        with open(f"{self.directory}/log", "a") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env={**os.environ, **environment}
            )
        running.append(self)

    def is_serving(self, probe):
        return True

    def wait(self):
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)) and self.is_serving(probe):
                    return self
            time.sleep(0.02)
        raise AssertionError(f"the server has not started: {self.log()[-2000:]}")

    def log(self):
        with open(f"{self.directory}/log", errors="replace") as log:
            return log.read()

    def start(self):
        self.launch()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, statement):
        try:
            with urllib.request.urlopen(self.url, statement.encode(), timeout=300) as answer:
                return answer.read().decode(errors="surrogateescape")
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{statement}: {error.read().decode()}") from None

    def rows(self, statement):
        return [line.split("\t") for line in self.ask(statement).splitlines()]

    def number(self, statement):
        return int(self.ask(statement).replace("\\N", "0").strip() or 0)


class ClickHouse(Server):
    def __init__(self):
        super().__init__()
        self.native_port = next(ports)
        self.settings = ""
        self.later_ports = [self.native_port]
        self.has_keeper = False

    def is_serving(self, probe):
        """It opens its ports one after the other.

        A statement ON CLUSTER crashes it until its DDL worker has reached the keeper, which only
        the log tells.
        """
        for port in self.later_ports:
            with socket.socket() as other:
                if other.connect_ex(("127.0.0.1", port)):
                    return False
        return not self.has_keeper or "DDLWorker: Waiting a watch" in self.log()

    def launch(self):
        write(f"{self.directory}/users.xml", USERS)
        config = write(
            f"{self.directory}/config.xml",
            f"""<yandex>
<logger><level>{"debug" if self.has_keeper else "warning"}</level><console>1</console></logger>
<listen_host>127.0.0.1</listen_host>
<http_port>{self.port}</http_port><tcp_port>{self.native_port}</tcp_port>
<path>{self.directory}/data/</path><users_config>users.xml</users_config>
<default_profile>default</default_profile><mark_cache_size>5368709120</mark_cache_size>
<timezone>Asia/Tokyo</timezone>
{self.settings}</yandex>""",
        )
        self.spawn(
            [f"{CACHE}/root/usr/sbin/clickhouse-server", f"--config-file={config}"],
            LD_LIBRARY_PATH=":".join(glob.glob(f"{CACHE}/root/usr/lib/*-linux-gnu")),
        )


class Chdb(Server):
    def launch(self):
        self.spawn(
            ["node", f"{HERE}/chdb.js", self.directory, str(self.port)],
            NODE_PATH=f"{CACHE}/chdb/node_modules",
        )


class ZooKeeper(Server):
    def is_serving(self, probe):
        """It listens before that, and this ClickHouse crashes if it is turned away.

        Asked early enough, ZooKeeper 3.8 says that it is not serving, and then never closes the
        connection. So only the first line is read.
        """
        probe.sendall(b"srvr")
        return probe.makefile("rb").readline().startswith(b"Zookeeper version:")

    def launch(self):
        names = ("zookeeper", "zookeeper-jute", "slf4j-api", "metrics-core", "snappy-java")
        jars = [
            f"{root}/usr/share/java/{name}.jar" for name in names for root in (f"{CACHE}/root", "")
        ]
        self.spawn(
            ["java", "-cp", ":".join(jars), "-Dzookeeper.admin.enableServer=false"]
            + ["-Dzookeeper.forceSync=no", "org.apache.zookeeper.server.ZooKeeperServerMain"]
            + [str(self.port), self.directory]
        )


def start_cluster(keeper=None):
    """Two shards as the cluster "fleet", and the same two as replicas in "twins"."""
    shards = [ClickHouse(), ClickHouse()]
    replicas = [
        f"<replica><host>127.0.0.1</host><port>{shard.native_port}</port></replica>"
        for shard in shards
    ]
    settings = f"""<remote_servers>
<fleet><shard>{"</shard><shard>".join(replicas)}</shard></fleet>
<twins><shard>{"".join(replicas)}</shard></twins></remote_servers>"""
    if keeper:
        settings += f"""<zookeeper><node><host>127.0.0.1</host><port>{keeper.port}</port></node>
</zookeeper><distributed_ddl><path>/ddl</path></distributed_ddl>"""
    for shard in shards:
        shard.settings, shard.has_keeper = settings, bool(keeper)
        shard.launch()
    return [shard.wait() for shard in shards]
