"""Two shards, with and without a keeper."""

from common import answering_queries, captures, many_captures, thread_time, weft
from servers import TOP, ClickHouse, ZooKeeper, start_cluster
from test_tables import add_old_copies, counts, push_two_releases, schema_of

CLUSTER = ("--cluster", "fleet")


def fill(server, *options):
    push_two_releases(server, *options)
    weft("push", *options, server.url, *many_captures())


def init_each(shards):
    for shard in shards:
        weft("push", "--init", *CLUSTER, shard.url)
    return shards


def spread(shards):
    """Pushes more until each has a capture, since their ids decide."""
    number = 0
    while not all(shard.number("SELECT count() FROM weft.captures_shard") for shard in shards):
        number += 1
        weft("record", "-o", f"spread-{number}", "true")
        weft("push", *CLUSTER, shards[0].url, f"spread-{number}")
    return [f"spread-{at}" for at in range(1, number + 1)]


def test_two_shards_give_the_answers_of_one_server():
    with open(f"{TOP}/docs/fleet.md") as page:
        join = page.read().split("```sql\n")[-1].split("```")[0]
    single, shards = ClickHouse().start(), init_each(start_cluster())
    fill(single)
    fill(shards[0], *CLUSTER)
    for path in spread(shards):
        weft("push", single.url, path)
    assert "4 there already" in weft("push", *CLUSTER, shards[1].url, *captures()).stderr
    for shard in shards:
        assert counts(shard) == counts(single)
        for title, query in answering_queries():
            assert shard.ask(query) == single.ask(query), title
        assert shard.ask(join) == single.ask(join) != ""


def test_with_a_keeper_one_command_makes_upgrades_and_expires_all_shards():
    shards = start_cluster(ZooKeeper().start())
    weft("push", *CLUSTER, shards[0].url, *many_captures())
    spread(shards)
    whole, before = schema_of(shards[1]), counts(shards[1])
    for shard in shards:
        add_old_copies(shard, 9)
        shard.ask("DROP TABLE weft.threads")
        shard.ask("CREATE VIEW weft.threads AS SELECT capture FROM weft.threads_rows")
        shard.ask("TRUNCATE TABLE weft.settings")
    weft("push", "--init", "--retention", "7", *CLUSTER, shards[0].url)
    assert schema_of(shards[1]) == whole and counts(shards[1]) == before


def test_a_shard_that_is_away_fails_the_push_and_doubles_nothing():
    shards = init_each(start_cluster())
    shards[1].kill()
    weft("push", "--retries", "0", *CLUSTER, shards[0].url, *many_captures(), status=1)
    shards[1].start()
    weft("push", *CLUSTER, shards[0].url, *many_captures())
    expected = sum(map(thread_time, many_captures()))
    assert shards[1].number("SELECT sum(total_ns) FROM weft.threads") == expected


def test_what_does_not_fit_a_cluster_is_refused_with_the_cause():
    shards = start_cluster()

    def refusal(shard, *options):
        return weft("push", "--retries", "0", *options, shard.url, captures()[0], status=1).stderr

    assert "no cluster 'flee'" in refusal(shards[0], "--cluster", "flee")
    assert "has replicas" in refusal(shards[0], "--cluster", "twins")
    assert "each shard needs its own: weft push --init" in refusal(shards[0], *CLUSTER)
    assert "another cluster than 'twins'" in refusal(shards[0], "--cluster", "twins")
    assert "Name it with --cluster" in refusal(shards[0])
    weft("push", "--init", shards[1].url)
    assert "tables for one server" in refusal(shards[1], *CLUSTER)
    weft("push", "--cluster", "a`b", shards[0].url, status=2)
