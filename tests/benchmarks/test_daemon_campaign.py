from benchmarks.daemon_campaign import deliveries, shared_cap


def test_every_message_gets_one_answer_through_kills():
    result = deliveries(messages=40, kills=3, seed=1)
    assert (result["acknowledged"], result["faults"]) == (40, [])


def test_looping_jobs_stay_under_a_shared_cap():
    result = shared_cap(cap=100_000, kills=1, seed=1)
    assert result["faults"] == []
    assert result["served"] > 0
