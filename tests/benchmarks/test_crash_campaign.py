from benchmarks.crash_campaign import campaign


def test_a_short_campaign_finds_no_fault():
    assert [failure for _, _, failure in campaign(kills=8, seed=1)] == [None] * 8
