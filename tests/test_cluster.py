"""The PostgreSQL server under the tests is one that can show collation faults."""


def test_postgresql_does_not_sort_text_by_code_point(postgres_target, client):
    with client(postgres_target()) as db:
        assert db.execute("SELECT 'a' < 'B'").fetchone() == (True,)
