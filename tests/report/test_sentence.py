"""The sentence that reads a model aloud."""

from support import linear_data

import regress_cli as regress


def test_the_sentence_reads_an_interaction_at_the_means():
    frame = linear_data(200, 1, labels=2).assign(x0=lambda f: f.x0 - f.x0.mean() + 30)
    frame["y"] = (frame.g == "l1") * (frame.x0 - 20)
    reading = regress.fit(frame, formula="y ~ x0 * g", test_size=0).to_dict()["reading"]
    assert 'g "l1" in place of "l0" goes with y being 10 higher' in reading
