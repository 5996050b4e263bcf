from tests.cluster import chaos


def test_the_promises_hold_while_workers_redis_and_postgres_fail(tmp_path):
    figures, broken = chaos.run(tmp_path / "shop", "postgres+redis", rounds=1, seed=1)
    assert broken == []
    assert figures["effects"] >= 20
